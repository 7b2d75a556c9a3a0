"""A model's matrices, as files that NumPy and SciPy read."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from slabwork.errors import ModelError
from slabwork.stages.lsa.model import LsaModel


def export(model: LsaModel, path: str | os.PathLike[str]) -> None:
    """Writes six files into a folder, and touches no others. None is in place until all are written."""
    from scipy.sparse import save_npz

    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".slabwork-", dir=folder) as name:
            unfinished = Path(name)
            save_npz(unfinished / "weights.npz", model.weights(), compressed=False)
            (unfinished / "terms.json").write_text(json.dumps(list(model.terms)))
            (unfinished / "documents.json").write_text(json.dumps(list(model.documents)))
            np.save(unfinished / "singular_values.npy", model.singular_values)
            np.save(unfinished / "term_vectors.npy", model.term_vectors())
            np.save(unfinished / "document_vectors.npy", model.document_vectors)
            for file in list(unfinished.iterdir()):
                file.replace(folder / file.name)
    except OSError as error:
        raise ModelError(f"The model could not be exported to {folder}: {error.strerror or error}.") from error
