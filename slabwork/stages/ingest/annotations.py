"""What is known of a document besides its text."""

from slabwork.slabs import Annotation


class Origin(Annotation):
    """Where `read` found a document. `ExtractText` passes it on, for `slab.get(Origin)`."""

    location: str
    """The file's path, with `:line` after it for a row."""
    media_type: str
    """Empty where the name does not tell."""
