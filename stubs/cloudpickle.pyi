import pickle
from collections.abc import Callable
from typing import IO, Any

class Pickler(pickle.Pickler):
    def __init__(
        self, file: IO[bytes], protocol: int | None = ..., buffer_callback: Callable[[pickle.PickleBuffer], Any] = ...
    ) -> None: ...

def dumps(obj: object) -> bytes: ...
