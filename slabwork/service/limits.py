"""How much the service takes on. docs/service.md states each of these, and `/api/limits` gives them."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 1024 * MEGABYTE
    body_bytes: int = MEGABYTE
    """Of any request that is not an upload."""
    silent_seconds: float = 60
    """How long a request's body may stall."""
    free_disk_bytes: int = 256 * MEGABYTE
    """Uploads leave this much."""
    files: int = 200_000
    collections: int = 100
    queued_jobs: int = 8
    job_seconds: float = 6 * 3600
    kept_jobs: int = 200
    page_items: int = 1000
    hits: int = 1000
    query_characters: int = 10_000
    text_characters: int = 200_000
    sparql_seconds: float = 10
    sparql_rows: int = 100_000
    result_bytes: int = 64 * MEGABYTE
    task_seconds: float = 120
    task_memory_bytes: int = 2048 * MEGABYTE
    waiting_tasks: int = 64


DEFAULTS = Limits()
