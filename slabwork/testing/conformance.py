"""One call that holds a stage to what pipelines and backends expect of it."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any, TypeAlias

import cloudpickle

from slabwork.dsl import Annotator, Converter, Stage
from slabwork.dsl.chain import stages_of
from slabwork.dsl.running import Report, Step, run_steps
from slabwork.dsl.signature import absent, fits
from slabwork.errors import SlabworkError
from slabwork.slabs import Batch, SlabOf
from slabwork.slabs.slab import assemble
from slabwork.stages.text import MakeTerms, Sentence, SplitSentences, Term, Token, Tokenize

AnySlab: TypeAlias = SlabOf[Any, Any]
Results: TypeAlias = list[AnySlab | None]
"""`None` stands for a document that a filter dropped, or that was skipped."""

TEXTS = {
    "plain text": "Ann Lee of Acme Inc. paid $1,250.50 in May. Is the API up?\n\nIt was up 99.9% of the time.",
    "empty text": "",
    "blank text": " \r\n\t",
    "punctuation alone": "... (?)",
    "non-ASCII text": "Ship 🚀 by noon to the cafe\u0301 on Weißstraße, İzmir.\r\n服务器今天停机。किताब है। هنا؟",
}


class StageCheckError(SlabworkError, AssertionError):
    """A stage failed `check_stage`."""


def check_stage(
    stage: Annotator[Any, Any] | Converter[Any, Any], samples: Iterable[object] = (), *, after: Stage | None = None
) -> None:
    """Raises `StageCheckError` at the first way in which a stage would fail, or mislead, in a pipeline.

    `samples` are contents or slabs on which the stage finds something. They are tried with some awkward texts.
    `after` is the pipeline that adds the layers that the stage needs. Sentences, tokens and terms need none.
    """
    if isinstance(samples, str | bytes):
        samples = [samples]
    name, slabs = stage.stage_name, _inputs(stage, samples, after)
    with _blaming(f"{name} fails"):
        alone = _alone(stage, slabs)
    if isinstance(stage, Annotator):
        _check_declarations(stage, slabs, alone)
    with _blaming(f"{name} fails when it is run again"):
        _compare(f"{name} is not deterministic", slabs, alone, _alone(stage, slabs[::-1])[::-1])
    with _blaming(f"{name} fails in a batch"):
        _compare(f"{name} gives another result in a batch than alone", slabs, alone, _run(stage, slabs))
    with _blaming(f"{name} does not survive pickling, so it cannot go to a worker. Open resources in setup()"):
        _compare(f"{name} gives another result once pickled", slabs, alone, _run(_repickled(stage), slabs))
    with _blaming(f"The annotations of {name} do not survive pickling"):
        _compare(f"The annotations of {name} change when pickled", slabs, alone, _repickled(alone))


def _inputs(stage: Stage, samples: Iterable[object], after: Stage | None) -> list[AnySlab]:
    needs, content = stage.signature().needs, (after or stage).signature().needs.content
    given = [sample if isinstance(sample, SlabOf) else SlabOf(sample) for sample in samples]
    slabs: list[AnySlab] = [
        assemble(s.content, s.id or f"sample {n}", s._tables, s._edits) for n, s in enumerate(given, 1)
    ]
    samples_given = len(slabs)
    if fits(str, content) or fits(bytes, content):
        slabs += [SlabOf(text if fits(str, content) else text.encode(), id=name) for name, text in TEXTS.items()]
    prepared = []
    for number, slab in enumerate(slabs):
        for earlier in [after] if after else _makers(absent(needs.layers, slab.kinds), slab):
            slab = _run(earlier, [slab])[0] or slab
        if not (missing := absent(needs.layers, slab.kinds)):
            prepared.append(slab)
        elif number < samples_given or not samples_given:
            raise StageCheckError(
                f"{stage.stage_name} needs {missing[0].__name__}. Give the pipeline for it as after=."
            )
        else:  # The samples came with their layers. The awkward texts get empty ones.
            for kind in missing:
                slab = slab.add(kind, ())
            prepared.append(slab)
    if not prepared:
        raise StageCheckError(f"{stage.stage_name} needs {needs}. Give samples of that content.")
    return prepared


def _makers(missing: Sequence[type], slab: AnySlab) -> Iterator[Stage]:
    if Sentence in missing:
        yield SplitSentences()
    if Token in missing or (Term in missing and slab.get(Token) is None):
        yield Tokenize()
    if Term in missing:
        yield MakeTerms()


def _check_declarations(stage: Stage, slabs: Sequence[AnySlab], results: Results) -> None:
    name, (needs, gives) = stage.stage_name, stage.signature()
    for slab, result in zip(slabs, results, strict=True):
        for kind in result.kinds if result else ():
            declared = any(issubclass(kind, layer) or issubclass(layer, kind) for layer in gives.layers)
            if kind not in slab.kinds and not declared:
                raise StageCheckError(f"{name} adds {kind.__name__}, which its signature does not declare.")
        needed = {kind: table for kind, table in slab._tables.items() if issubclass(kind, needs.layers)}
        with _blaming(f"{name} fails with only the layers that it declares"):
            _run(stage, [assemble(slab.content, slab.id, needed, slab._edits)])


def _run(stage: Stage, slabs: Sequence[AnySlab]) -> Results:
    steps = [Step(inner) for inner in stages_of(stage)]
    batch, places = run_steps(steps, Batch.of(slabs), range(len(slabs)), Report())
    return list(map(dict(zip(places, batch, strict=True)).get, range(len(slabs))))


def _alone(stage: Stage, slabs: Sequence[AnySlab]) -> Results:
    return [_run(stage, [slab])[0] for slab in slabs]


def _repickled(value: Any) -> Any:
    return pickle.loads(cloudpickle.dumps(value))


def _compare(problem: str, slabs: Sequence[AnySlab], first: Results, second: Results) -> None:
    for slab, one, other in zip(slabs, first, second, strict=True):
        if one != other:
            raise StageCheckError("{}. On {}: {!r}, then {!r}.".format(problem, slab.id, *_difference(one, other)))


def _difference(one: AnySlab | None, other: AnySlab | None) -> tuple[object, object]:
    if one is None or other is None:
        return one, other
    pairs = (pair for kind in one.kinds for pair in zip_longest(one.get(kind) or (), other.get(kind) or ()))
    return next((pair for pair in pairs if pair[0] != pair[1]), (one, other))


@contextmanager
def _blaming(problem: str) -> Iterator[None]:
    try:
        yield
    except StageCheckError:
        raise
    except Exception as error:
        raise StageCheckError(f"{problem}: {error}") from error
