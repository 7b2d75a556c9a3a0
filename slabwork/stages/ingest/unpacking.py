"""The documents inside a file: members of archives, attachments of mails, and rows of tables, however they nest."""

import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, media
from slabwork.stages.ingest.archives import MEMBERS, Member, attachments, decompress
from slabwork.stages.ingest.files import File, Unreadable
from slabwork.stages.ingest.rows import ROWS, Fields, NoTextFieldError
from slabwork.stages.ingest.streams import BLOCK, Budget, PastBudgetError, metered, read_all, seekable

CONTAINERS = frozenset({*media.ARCHIVES, *ROWS, media.MAIL})
_TAR_SUFFIXES = (".tgz", ".tbz2", ".txz", ".tzst")


class Unpacked(NamedTuple):
    id: str
    size: int
    location: str
    data: bytes
    media_type: str
    metadata: Sequence[tuple[str, str]] = ()


class _Place(NamedTuple):
    id: str
    location: str
    name: str
    """Less the suffixes of the compression that has been undone."""
    is_input: bool
    """Named by the user, not found in a folder or an archive."""
    depth: int = 0


def unpack(
    file: File, fields: Fields, *, is_input: bool, wanted: Collection[str] | None = None
) -> Iterator[Unpacked | Unreadable]:
    """With `wanted` locations, most other documents are passed over."""
    try:
        with open(file.location, "rb", BLOCK) as stream:
            unpacker = _Unpacker(fields, Budget(lambda: 0 if stream.closed else stream.tell()), wanted)
            place = _Place(file.id, file.location, file.location, is_input)
            yield from unpacker.guarded(Member(file.id, lambda: stream), place)
    except (OSError, PastBudgetError) as error:
        yield Unreadable(file.id, error)


@dataclass
class _Unpacker:
    fields: Fields
    budget: Budget
    wanted: Collection[str] | None

    def guarded(self, member: Member, place: _Place) -> Iterator[Unpacked | Unreadable]:
        """Whatever goes wrong within a member is its own failure."""
        try:
            kind = media.media_type(place.name) or member.media_type * (member.media_type in media.KNOWN)
            stream = member.open()
            yield from self._documents(metered(stream, self.budget) if place.depth else stream, kind, place)
        except PastBudgetError:
            raise
        except InputError as error:
            yield Unreadable(place.id, error)
        except NotImplementedError as error:
            yield Unreadable(place.id, InputError(f"It is packed in a way that cannot be read: {error}"))
        except Exception as error:  # Each library has its own, and several are not exported.
            yield Unreadable(place.id, InputError(f"It is damaged: {error or type(error).__name__}"))

    def _documents(self, stream: io.BufferedReader, kind: str, place: _Place) -> Iterator[Unpacked | Unreadable]:
        if kind in CONTAINERS and stream.peek(4).startswith(b"\0\5\x16\7"):  # What macOS keeps beside a file.
            kind = ""
        if kind in media.ARCHIVES or kind == media.MAIL:
            limits.check(place.depth + 1, limits.DEEPEST_ARCHIVE, "levels of archives")
        if kind in MEMBERS:
            yield from self._members(
                MEMBERS[kind](stream, self.budget), place, "" if place.is_input else f"{place.id}/"
            )
        elif kind in media.ARCHIVES:
            name = place.name.rpartition(".")[0] + ".tar" * place.name.lower().endswith(_TAR_SUFFIXES)
            inner = metered(decompress(stream, kind), self.budget)
            inner_kind = media.TAR if inner.peek(262)[257:262] == b"ustar" else media.media_type(name)
            yield from self._documents(inner, inner_kind, place._replace(name=name, depth=place.depth + 1))
        elif kind in ROWS:
            yield from self._rows(stream, kind, place)
        else:
            data = read_all(stream)
            yield Unpacked(place.id, len(data), place.location, data, kind)
            if kind == media.MAIL and len(data) <= limits.LARGEST_MARKUP:
                yield from self._members(attachments(data), place, f"{place.id}/")

    def _members(self, members: Iterator[Member], place: _Place, prefix: str) -> Iterator[Unpacked | Unreadable]:
        times = Counter[str]()
        for member in members:
            parts = [part for part in member.name.split("/") if part not in ("", ".", "..")] or ["unnamed"]
            if any(folder.startswith(".") or folder == "__MACOSX" for folder in parts[:-1]):
                continue
            times[name := "/".join(parts)] += 1
            own = name if times[name] == 1 else f"{name} ({times[name]})"
            location = f"{place.location}/{own}"
            if self.wanted is None or any(other.startswith(location) for other in self.wanted):
                yield from self.guarded(member, _Place(prefix + own, location, name, False, place.depth + 1))

    def _rows(self, stream: Any, kind: str, place: _Place) -> Iterator[Unpacked | Unreadable]:
        numbers = None
        if self.wanted is not None:
            ends = (other.removeprefix(f"{place.location}:") for other in self.wanted)
            numbers = {int(end) for end in ends if end.isdecimal()}
        with ExitStack() as stack:
            stream = stack.enter_context(seekable(stream)) if kind == media.PARQUET else metered(stream, None)
            try:
                for number, row in ROWS[kind](stream, self.fields, self.budget, numbers):
                    self.budget.spend(64)
                    if isinstance(row, InputError):
                        yield Unreadable(f"{place.id}:{number}", row)
                    else:
                        data, id = row.text.encode(errors="replace"), row.id or f"{place.id}:{number}"
                        size = len(data) + sum([len(value) for _, value in row.metadata])
                        yield Unpacked(id, size, f"{place.location}:{number}", data, media.ROW, row.metadata)
            except NoTextFieldError:
                if place.is_input:
                    raise
                data = read_all(stream)
                yield Unpacked(place.id, len(data), place.location, data, kind)
