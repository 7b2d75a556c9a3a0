"""Leaves a page's menus out of its terms."""

import numpy as np

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Batch, Layers, Slab, Table
from slabwork.stages.ingest.annotations import Navigation
from slabwork.stages.text.annotations import Term
from slabwork.stages.text.refine import refined


class DropNavigation(Settings, Annotator[Slab[str, Term], Slab[str, Term]], frozen=True):
    """Drops the terms in menus, banners and footers. Documents that have none pass unchanged."""

    def annotate_batch(self, batch: Batch[Slab[str, Term]]) -> Batch[Slab[str, Term]]:
        menus = batch.get(Navigation)
        if menus is None or not len(menus.table):
            return batch

        def outside(words: Table) -> Table:
            kept = np.ones(len(words), np.bool_)
            kept[Layers[Term](Term, [words]).join("covered_by", menus).rows] = False
            return words.keep(kept)

        return refined(batch, outside)
