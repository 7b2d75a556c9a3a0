"""The members of archives, mailboxes and mails. Nothing is ever unpacked to a path that an archive names."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from slabwork.errors import InputError, NoTextError
from slabwork.stages.ingest import limits, media
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.streams import Budget, seekable

_UTF8_NAME, _ENCRYPTED = 0x800, 1
_MAY_HAVE_ATTACHMENTS = re.compile(rb"name\*?\d*\*?\s*=|attachment|content-type:\s*(?!text/[ph]|multipart/|\s)", re.I)
_MAIL_START = re.compile(rb"From \S* .*\d\d:\d\d")


class Member(NamedTuple):
    name: str
    open: Callable[[], Any]
    """Gives a stream, which lasts until the next member is asked for."""
    media_type: str = ""
    """For where the name does not tell."""


def _refuse(error: Exception) -> None:
    raise error


def decompress(stream: IO[bytes], kind: str) -> Any:
    if kind == media.GZIP:
        import gzip

        return gzip.GzipFile(fileobj=stream, mode="rb")
    if kind == media.BZIP2:
        import bz2

        return bz2.BZ2File(stream)
    if kind == media.XZ:
        import lzma

        return lzma.LZMAFile(stream)
    import pyarrow

    return pyarrow.CompressedInputStream(pyarrow.PythonFile(stream, "r"), "zstd")


def zip_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    import zipfile

    def open_member(entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & _ENCRYPTED:
            raise InputError("It is encrypted. Unpack the archive with its password first.")
        if entry.file_size > budget.left + limits.UNPACKED_RATIO * entry.compress_size:
            raise InputError(budget.refusal())  # Before it is read, so that the other members lose nothing.
        return archive.open(entry)

    with seekable(stream) as file, zipfile.ZipFile(file) as archive:
        file.seek(0)
        for entry in archive.infolist():
            budget.spend(512)
            name = entry.filename
            if not entry.flag_bits & _UTF8_NAME and not name.isascii():  # macOS writes UTF-8 and does not say so.
                name = decode(name.encode("cp437", "replace"), "utf-8", "ibm437")
            if not name.endswith(("/", "\\")):
                yield Member(name.replace("\\", "/"), partial(open_member, entry))


def tar_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    import tarfile

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
            try:
                return super().fromtarfile(archive)
            except tarfile.HeaderError as error:  # `tarfile` would take a broken header for the end.
                if type(error).__name__ == "EOFHeaderError":
                    raise
                raise tarfile.ReadError(error) from None

    with tarfile.open(fileobj=stream, mode="r|", tarinfo=Header, encoding="utf-8") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            if entry.isfile():
                yield Member(entry.name, partial(archive.extractfile, entry))
            elif not entry.isdir():
                yield Member(entry.name, partial(_refuse, NoTextError("It is a link or a device.")))


def mbox_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    mail, count = io.BytesIO(), 0
    while True:
        line = stream.readline(limits.LARGEST_MARKUP)
        if line and not _MAIL_START.match(line):
            mail.write(line[1:] if line.startswith(b">From ") else line)
            limits.check(mail.tell(), limits.LARGEST_MARKUP, "bytes in one mail")
        elif mail.tell():
            budget.spend(512)
            yield Member(f"{(count := count + 1)}.eml", partial(io.BytesIO, mail.getvalue()))
            mail = io.BytesIO()
        if not line:
            return


def attachments(mail: bytes) -> Iterator[Member]:
    if _MAY_HAVE_ATTACHMENTS.search(mail):  # Parsing costs far more than this search.
        from slabwork.stages.ingest.readers.mail import attachments

        for name, kind, content in attachments(mail):
            yield Member(name.replace("\\", "/").rpartition("/")[2], partial(io.BytesIO, content), kind)


MEMBERS = {media.ZIP: zip_members, media.TAR: tar_members, media.MBOX: mbox_members}
