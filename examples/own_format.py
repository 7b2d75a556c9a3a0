"""Adds a file format: one word a line, and a blank line after each document."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from slabwork import Slab, SlabOf, pipeline
from slabwork.formats import Expected, Losses, StreamFormat, load, reading, save
from slabwork.stages.text import Token, Tokenize


class Vertical(StreamFormat):
    """Defining the class is enough: `save`, `load` and `annotate --pipeline this_module:...` then know the suffix."""

    name = "vertical"
    suffixes = (".vrt",)

    def write(self, slabs: Iterator[SlabOf[Any, Any]], file: BinaryIO, losses: Losses) -> None:
        for slab in slabs:
            for kind in set(slab.kinds) - {Token}:
                losses.cannot_hold(kind, "it has only words")
            words = [slab.text(token) for token in slab.get(Token) or ()]
            losses.changed("The text between words became one space", slab.content != " ".join(words))
            file.write("".join(f"{word}\n" for word in [*words, ""]).encode())

    def read(self, path: Path, expected: Expected) -> Iterator[Slab[str, Token]]:
        text, tokens = "", []
        with reading(path) as place, self.open(path) as file:
            for number, line in enumerate(file, 1):
                place.number = number
                if word := line.decode().strip():
                    tokens.append(Token(len(text), len(text) + len(word)))
                    text += f"{word} "
                else:
                    yield Slab[str](text.rstrip()).add(Token, tokens)
                    text, tokens = "", []
            if tokens:
                raise EOFError("the last document has no blank line after it")


if __name__ == "__main__":
    original = (pipeline(Slab[str]) >> Tokenize())(Slab[str]("Disks fail daily"))
    with TemporaryDirectory() as folder:
        save(original, Path(folder, "words.vrt"))
        (loaded,) = load(Path(folder, "words.vrt"), Slab[str, Token])
    assert loaded == original
    print([loaded.text(token) for token in loaded[Token]])
