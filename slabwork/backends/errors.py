"""What goes wrong with a backend, as opposed to the work that it runs."""

from importlib.util import find_spec

from slabwork.errors import SlabworkError


class BackendError(SlabworkError):
    """A backend cannot start, cannot send something, or has lost a worker."""


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in ("cloudpickle", *modules) if find_spec(module) is None]:
        raise BackendError(
            f'The {extra} backend needs {" and ".join(missing)}. In the checkout, run: pip install ".[{extra}]"'
        )
