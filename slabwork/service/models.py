"""Open models, and the searches of all clients on them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TypeVar

from slabwork.errors import SlabworkError
from slabwork.service.errors import RefusedError
from slabwork.service.folder import Version
from slabwork.service.texts import Texts
from slabwork.slabs.arrays import Rows
from slabwork.stages.lsa import Hit, LsaModel
from slabwork.stages.lsa.ranking import Mode

R = TypeVar("R")
_Options = tuple[int, Mode, bool]
_MOST_HITS_AT_A_TIME = 1000


@dataclass(frozen=True, eq=False, repr=False)
class _ModelWithTexts(LsaModel):
    kept: Texts

    def texts(self, numbers: Rows) -> list[str | None]:
        return [self.kept.get(id) for id in self.documents.pick(numbers)]


def load_model(version: Version) -> LsaModel:
    model = LsaModel.load(version.path)
    if not version.texts:
        return model
    return _ModelWithTexts(
        **{part.name: getattr(model, part.name) for part in fields(model)}, kept=Texts(version.texts)
    )


def known(model: LsaModel, id: str) -> str:
    if id not in model.document_numbers:
        raise RefusedError(404, f"The model has no document {id!r}.")
    return id


def text_of(id: str, model: LsaModel) -> tuple[str, str]:
    """A document's text, and where it was read from."""
    if (text := model.text(known(model, id))) is None:
        raise RefusedError(404, f"The file of {id!r} has been moved or changed since the model was built.")
    return text, model.locations[model.document_number(id)]


class OpenModel:
    """One thread answers for a model. It takes the queries that came meanwhile together, which is much faster."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._thread = ThreadPoolExecutor(1)
        self._waiting: dict[_Options, list[tuple[str, asyncio.Future[list[Hit]]]]] = {}
        self._answering: asyncio.Task[None] | None = None

    @cached_property
    def _model(self) -> LsaModel:
        return load_model(self.version)

    async def run(self, function: Callable[[LsaModel], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._thread, lambda: function(self._model))

    async def search(self, query: str, top: int, mode: Mode, passages: bool) -> list[Hit]:
        hits: asyncio.Future[list[Hit]] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault((top, mode, passages), []).append((query, hits))
        self._answering = self._answering or asyncio.create_task(self._answer())
        return await hits

    async def _answer(self) -> None:
        while self._waiting:
            options = next(iter(self._waiting))
            waiting, size = self._waiting.pop(options), max(1, _MOST_HITS_AT_A_TIME // options[0])
            if waiting[size:]:
                self._waiting[options] = waiting[size:]
            queries, futures = zip(*waiting[:size], strict=True)
            try:
                results = await self.run(partial(_search, queries, options))
            except Exception as error:
                results = [error] * len(futures)
            for future, result in zip(futures, results, strict=True):
                if not future.done():
                    future.set_exception(result) if isinstance(result, Exception) else future.set_result(result)
        self._answering = None


def _search(queries: tuple[str, ...], options: _Options, model: LsaModel) -> list[list[Hit] | Exception]:
    top, mode, passages = options
    try:
        return [*model.search_all(queries, top=top, mode=mode, passages=passages)]
    except SlabworkError as error:  # One client's query must not fail the others'.
        return [_search((query,), options, model)[0] for query in queries] if len(queries) > 1 else [error]
