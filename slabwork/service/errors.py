"""Why a request is turned down."""

from slabwork.errors import SlabworkError


class RefusedError(SlabworkError):
    """An error with its HTTP status. Any other `SlabworkError` is a 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message
