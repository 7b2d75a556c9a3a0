"""The chains that a study can run on a corpus of files."""

from typing import Any

from slabwork.dsl import Stage, each, pipeline
from slabwork.errors import PipelineError
from slabwork.slabs import Slab
from slabwork.stages.pipelines import PIPELINES, named_pipeline, on_files


def workload(what: str | Stage, *, rank: int = 200) -> Stage:
    """`lsa`, `sla`, a named pipeline, or your own stages, over documents or over a whole corpus."""
    if what == "lsa":
        from slabwork.stages.lsa import BuildDictionary, CountTerms, LogEntropy, TruncatedSvd
        from slabwork.stages.text import DropStopWords, FoldCase, MakeTerms, Stem, Tokenize

        words = pipeline(Slab[str]) >> Tokenize() >> MakeTerms() >> FoldCase() >> DropStopWords() >> Stem()
        terms: Any = workload(words)
        chain: Stage = terms >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=rank)
        return chain
    if what == "sla":
        from slabwork.stages.sla import extractor

        return workload(extractor())
    if isinstance(what, str):
        if what not in PIPELINES:
            raise PipelineError(f"There is no pipeline {what!r}. Use lsa, sla, {', '.join(PIPELINES)} or module:name.")
        return workload(named_pipeline(what))
    return what if what.signature().needs.documents() else each(on_files(what), on_error="skip")
