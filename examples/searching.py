"""Builds an LSA model of the sample notes, searches it, adds a note, and finds the themes."""

from slabwork import Corpus, Slab, each
from slabwork.stages.ingest import read
from slabwork.stages.lsa import (
    BuildDictionary,
    CountTerms,
    LogEntropy,
    LsaModel,
    TruncatedSvd,
    clusters,
    words_pipeline,
)

lsa = each(words_pipeline()) >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=6)
model = LsaModel.of(lsa(read("examples/notes")))

for hit in model.search("failing disks", top=3, passages=True):
    print(f"{hit.score:.2f} {hit.id}")
    if hit.passage:
        print("    ", *"".join(piece.upper() if marked else piece for piece, marked in hit.passage.pieces()).split())

model, _ = model.add(Corpus.of([Slab[str]("Bake the focaccia dough in a hot oven.", id="focaccia")]))
print("Nearest to the new note:", model.similar("focaccia")[0].id)

for cluster in clusters(model, 4):
    print(f"{cluster.label}: {' '.join(cluster.documents)}")
