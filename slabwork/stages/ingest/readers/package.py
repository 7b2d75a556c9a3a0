"""The zip file of XML parts that an office document is."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from urllib.parse import unquote

from slabwork.errors import InputError
from slabwork.stages.ingest import limits
from slabwork.stages.ingest.readers.xml import Element, name_of, parse

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)
"""What `zipfile` raises on a damaged file."""
_FACTS = {name: name for name in ("title", "subject", "description", "keywords", "created", "language")}
_FACTS |= {"creator": "author", "keyword": "keywords", "creation-date": "created"}


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except DAMAGE:
            raise InputError("The file is damaged: it is not the zip package that its type calls for.") from None
        self.names = set(self._zip.namelist())
        self._bytes_left = limits.LARGEST_MARKUP

    def check_size(self) -> None:
        """For a library that opens the parts itself. `zipfile` gives no more than the stated sizes."""
        parts = [part for part in self._zip.infolist() if not part.filename.startswith("xl/media/")]
        limits.check(sum(part.file_size for part in parts), limits.LARGEST_MARKUP, "bytes of XML")

    def read(self, name: str) -> bytes:
        try:
            size = self._zip.getinfo(name).file_size
            self._bytes_left -= size
            limits.check(limits.LARGEST_MARKUP - self._bytes_left, limits.LARGEST_MARKUP, "bytes of XML")
            with self._zip.open(name) as part:
                return part.read(size)
        except KeyError:
            raise InputError(f"The file is damaged: it has no part {name}.") from None
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"The file is damaged: {error}") from None

    def xml(self, name: str) -> Element:
        return parse(self.read(name))

    def relations(self, name: str) -> dict[str, tuple[str, str]]:
        """By id, the kind of each of a part's relations, and the part or the address that it points to."""
        folder, file = posixpath.split(name)
        found = {}
        if (listing := posixpath.join(folder, "_rels", f"{file}.rels")) in self.names:
            for relation in self.xml(listing):
                target = relation.get("Target", "")
                if relation.get("TargetMode") != "External":
                    target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
                found[relation.get("Id", "")] = relation.get("Type", "").rpartition("/")[2], target
        return found

    def related(self, name: str, *kinds: str) -> list[str]:
        relations = self.relations(name).values()
        return [target for wanted in kinds for kind, target in relations if kind == wanted and target in self.names]

    def main(self) -> str:
        for part in self.related("", "officeDocument"):
            return part
        raise InputError("The file is damaged: it has no main part.")

    def facts(self) -> Iterator[tuple[str, str | None]]:
        for part in sorted(self.names & {"docProps/core.xml", "meta.xml"}):
            yield from facts_in(self.xml(part))


def facts_in(part: Element) -> Iterator[tuple[str, str | None]]:
    return ((_FACTS[name_of(fact)], fact.text) for fact in part.iter() if name_of(fact) in _FACTS)
