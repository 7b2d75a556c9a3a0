"""Runs a token classifier over windows, and gathers its labels into entities."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import category

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForTokenClassification, AutoTokenizer

from slabwork.dsl.worker import worker
from slabwork.stages.nlp.annotations import ScoredEntity
from slabwork.stages.nlp.errors import UnavailableModelError
from slabwork.stages.text.scripts import UNSPACED

_USUAL_WINDOW = 512
_loading = threading.Lock()  # Transformers swaps out parts of torch while it loads a model.


class _Window(NamedTuple):
    document: int
    first: int
    beyond: int
    trusted: range
    """The tokens that no other window has nearer to its middle."""


def _windows(document: int, length: int, size: int) -> Iterator[_Window]:
    margin, done = size // 8, 0
    while done < length:
        first = max(0, min(done - margin, length - size))
        beyond = min(length, first + size)
        trusted = range(done, length if beyond == length else beyond - margin)
        yield _Window(document, first, beyond, trusted)
        done = trusted.stop


class Classifier:
    def __init__(self, name: str, revision: str, device: str) -> None:
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        try:
            with _loading:
                self._tokenizer: Any = AutoTokenizer.from_pretrained(name, **options)
                model, report = AutoModelForTokenClassification.from_pretrained(
                    name, output_loading_info=True, **options
                )
                self._model: Any = model.to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise UnavailableModelError(f"Cannot load {name} on {device}: {error}") from error
        if report["missing_keys"]:
            raise UnavailableModelError(f"{name} is not trained to classify tokens, so its labels would be random.")
        if not self._tokenizer.is_fast:
            raise UnavailableModelError(f"The tokenizer of {name} gives no offsets. Choose a model with a fast one.")
        sample = self._tokenizer("a")
        inner = [place for place, word in enumerate(sample.word_ids()) if word is not None]
        self._opening, self._closing = sample.input_ids[: inner[0]], sample.input_ids[inner[-1] + 1 :]
        positions = getattr(model.config, "max_position_embeddings", None) or _USUAL_WINDOW
        stated = self._tokenizer.model_max_length
        # Where the tokenizer states no limit, leave room for the two positions that RoBERTa reserves.
        self._longest: int = stated if stated <= positions else positions - 2

    def entities(self, texts: Sequence[str], window: int, batch_size: int) -> list[list[ScoredEntity]]:
        readable = [text.encode(errors="replace").decode() for text in texts]  # A lone surrogate becomes one `?`.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        encodings = self._tokenizer(readable, **options).encodings
        ids = [encoding.ids for encoding in encodings]
        size = min(window, self._longest) - len(self._opening) - len(self._closing)
        windows = [part for number, own in enumerate(ids) for part in _windows(number, len(own), size)]
        windows.sort(key=lambda window: window.beyond - window.first)  # Like lengths need less padding.
        chances = [np.zeros((len(own), self._model.config.num_labels), np.float32) for own in ids]
        for start in range(0, len(windows), batch_size):
            worker.check_cancelled()
            group = windows[start : start + batch_size]
            found = self._classify([ids[number][first:beyond] for number, first, beyond, _ in group])
            for (number, first, _, trusted), rows in zip(group, found, strict=True):
                chances[number][trusted.start : trusted.stop] = rows[trusted.start - first : trusted.stop - first]
        return [list(self._gather(*document)) for document in zip(texts, encodings, chances, strict=True)]

    def _classify(self, windows: list[list[int]]) -> NDArray[np.float32]:
        rows = [torch.tensor(self._opening + ids + self._closing) for ids in windows]
        pad, device = torch.nn.utils.rnn.pad_sequence, self._model.device
        ids = pad(rows, batch_first=True, padding_value=self._tokenizer.pad_token_id or 0)
        mask = pad([torch.ones_like(row) for row in rows], batch_first=True)
        with torch.inference_mode():
            logits = self._model(input_ids=ids.to(device), attention_mask=mask.to(device)).logits
        chances: NDArray[np.float32] = logits[:, len(self._opening) :].float().softmax(-1).cpu().numpy()
        return chances

    def _gather(self, text: str, encoding: Any, chances: NDArray[np.float32]) -> Iterator[ScoredEntity]:
        """Reads IO, BIO, BIOES and BILOU labels."""
        label, begin, end, scores = "", 0, 0, list[float]()
        closed = True
        for first, beyond, token in _words(text, encoding):
            name: str = self._model.config.id2label[int(chances[token].argmax())]
            place, kind = (name[0], name[2:]) if name[1:2] in ("-", "_") and name[0] in "BIESLU" else ("I", name)
            if closed or kind != label or place in "BSU":
                if scores and label != "O":
                    yield ScoredEntity(begin, end, label, sum(scores) / len(scores))
                label, begin, scores = kind, first, []
            end, closed = beyond, place in "ESLU"
            scores.append(float(chances[token].max()))
        if scores and label != "O":
            yield ScoredEntity(begin, end, label, sum(scores) / len(scores))


def _words(text: str, encoding: Any) -> list[list[int]]:
    """Each word's edges and its first piece, which is the one that models are trained to label."""
    words: list[list[int]] = []
    previous = None
    for token, (word, (begin, end)) in enumerate(zip(encoding.word_ids, encoding.offsets, strict=True)):
        begin = end - len(text[begin:end].lstrip())  # Some tokenizers count the space before a word.
        if begin == end:
            continue
        # To SentencePiece all between two spaces is one word, with its punctuation, or a whole Chinese clause.
        if words and (begin < words[-1][1] or (word == previous and _runs_on(text[begin - 1], text[begin]))):
            words[-1][1] = max(end, words[-1][1])
        else:
            words.append([begin, end, token])
        previous = word
    return words


def _runs_on(left: str, right: str) -> bool:
    return all(category(side)[0] in "LNM" and not UNSPACED.match(side) for side in (left, right))
