"""All that a running server holds."""

import asyncio
import shutil
from typing import Annotated

from fastapi import Depends, Request

from slabwork.service.children import Pool
from slabwork.service.folder import DataFolder
from slabwork.service.jobs import Jobs
from slabwork.service.models import OpenModel


class State:
    def __init__(self, data: DataFolder) -> None:
        self.data, self.limits = data, data.limits
        self.jobs = Jobs(data)
        self.tasks = Pool(data.limits)
        self.queries = Pool(data.limits)
        """Apart from `tasks`, so that runaway SPARQL holds up nothing else."""
        self._models: dict[str, OpenModel] = {}

    def model(self, collection: str) -> OpenModel:
        """The current one, even where a command has just replaced it."""
        version = self.data.model(collection)
        if collection not in self._models or self._models[collection].version != version:
            self._models[collection] = OpenModel(version)
        return self._models[collection]

    async def delete(self, collection: str) -> None:
        leftovers = self.data.discard(collection)
        self.jobs.drop(collection)
        self._models.pop(collection, None)
        await asyncio.to_thread(shutil.rmtree, leftovers, ignore_errors=True)

    async def close(self) -> None:
        await asyncio.gather(self.jobs.close(), self.tasks.close(), self.queries.close())


async def _state(request: Request) -> State:
    state: State = request.app.state.slabwork
    return state


Service = Annotated[State, Depends(_state)]
