"""A Hugging Face token classifier as an entity stage."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from pydantic import Field

from slabwork.dsl import Annotator, Settings
from slabwork.extras import require
from slabwork.slabs import Batch, Slab
from slabwork.stages.nlp.annotations import Entity, ScoredEntity
from slabwork.stages.nlp.errors import UnavailableModelError

if TYPE_CHECKING:
    from slabwork.stages.nlp.classifier import Classifier


class ClassifyTokens(Settings, Annotator[Slab[str], Slab[str, ScoredEntity]], frozen=True):
    """Marks entities, in place of any earlier ones. A long document is read in overlapping windows."""

    model: str
    """A name on the Hugging Face hub, or a model's folder. Code that comes with a model is never run."""
    revision: str = "main"
    device: str = "cpu"
    window: int = Field(default=192, ge=16)
    """In the model's own tokens, up to its limit. Models trained on sentences miss names late in a full window."""
    batch_size: int = Field(default=8, ge=1)
    """Windows at a time."""

    def resource_key(self) -> Hashable:
        return ClassifyTokens, self.model, self.revision, self.device

    def setup(self) -> "Classifier":
        require("huggingface", UnavailableModelError)
        from slabwork.stages.nlp.classifier import Classifier

        return Classifier(self.model, self.revision, self.device)

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, ScoredEntity]]:
        found = self.resource().entities(batch.contents(), self.window, self.batch_size)
        return batch.put(Entity, found).add(ScoredEntity, [()] * len(batch))
