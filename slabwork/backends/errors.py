"""What goes wrong with a backend, as opposed to the work that it runs."""

from slabwork.errors import SlabworkError


class BackendError(SlabworkError):
    """A backend cannot start, cannot send something, or has lost a worker."""
