"""Slabs to and from spaCy's `Doc`."""

from typing import TYPE_CHECKING, Any, TypeVar, overload

from slabwork.dsl import Shape
from slabwork.errors import SlabError
from slabwork.slabs import Batch, Slab, SlabOf, Table
from slabwork.stages.nlp.annotations import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.text import NounPhrase, Sentence, Token

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

S = TypeVar("S", bound=SlabOf[str, Any])


def to_doc(slab: Slab[str, Token], nlp: "Language") -> "Doc":
    """A `Doc` with the slab's tokens, and any sentences, tags, lemmas, dependencies and entities that it has."""
    from slabwork.stages.nlp.aligned import Aligned

    batch = Batch.of([slab])
    aligned = Aligned.of(nlp, [slab.content], batch[Token].table)
    if sentences := batch.get(Sentence):
        aligned.write_starts(aligned.starts_of(sentences.table))
    if tags := batch.get(PartOfSpeech):
        aligned.write_tags(tags.table)
    if lemmas := batch.get(Lemma):
        aligned.write_lemmas(lemmas.table)
    if dependencies := batch.get(Dependency):
        aligned.write_dependencies(dependencies.table, aligned.read_starts())
    doc = aligned.docs[0]
    if (entities := slab.get(Entity)) is not None:
        spans = [span for entity in entities if (span := doc.char_span(entity.begin, entity.end, entity.label))]
        if len(spans) < len(entities) or (entities.begins[1:] < entities.ends[:-1]).any():
            raise SlabError("A Doc cannot hold entities that overlap, or that begin or end inside a token.")
        doc.set_ents(spans)
    return doc


@overload
def from_doc(doc: "Doc", *, id: str = "") -> Slab[str, Token]: ...
@overload
def from_doc(doc: "Doc", expected: type[S], *, id: str = "") -> S: ...
def from_doc(doc: "Doc", expected: Any = Slab[str, Token], *, id: str = "") -> Any:
    """A slab with a layer for each kind of annotation that the `Doc` has. `expected` names those that it must have."""
    from slabwork.stages.nlp.aligned import Aligned

    def put(table: Table) -> Batch[Any]:
        return batch.put_columns(table.kind, table.bounds, **table.columns)

    aligned, has = Aligned([doc]), doc.has_annotation
    batch: Batch[Any] = Batch.of_contents([doc.text], [id])
    batch = put(aligned.tokens())
    if has("SENT_START"):
        batch = put(aligned.sentences(aligned.read_starts()))
    if has("POS") or has("TAG"):
        batch = put(aligned.tags(aligned.read("POS"), aligned.read("TAG"), aligned.read("MORPH")))
    if has("LEMMA"):
        batch = put(aligned.lemmas(aligned.read("LEMMA")))
    if has("DEP"):
        batch = put(aligned.dependencies(aligned.read("HEAD"), aligned.read("DEP"), batch[Token]))
    if has("DEP") and has("POS") and doc.vocab.get_noun_chunks:
        batch = batch.put(NounPhrase, aligned.noun_phrases())
    if has("ENT_IOB"):
        batch = batch.put(Entity, aligned.entities())
    if missing := Shape(str, tuple(batch.kinds)).lacks(Shape.of(expected)):
        raise SlabError(f"The Doc has no {missing[0].__name__} annotations. Run a spaCy component that adds them.")
    return batch.slab(0)
