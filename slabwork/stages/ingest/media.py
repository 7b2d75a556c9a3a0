"""Tells a document's type. The table is our own, so that every machine agrees."""

import re
from collections.abc import Container, Mapping
from typing import Final

from slabwork.errors import InputError, NoTextError

_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
DOCX: Final = f"{_OFFICE}wordprocessingml.document"
XLSX: Final = f"{_OFFICE}spreadsheetml.sheet"
PPTX: Final = f"{_OFFICE}presentationml.presentation"
ODT, ODS, ODP = f"{_OPEN}text", f"{_OPEN}spreadsheet", f"{_OPEN}presentation"
FLAT_ODF: Final = f"{_OPEN}text-flat-xml"
ROW: Final = "text/plain; charset=utf-8"
MAIL, CSV, JSONL, PARQUET = "message/rfc822", "text/csv", "application/jsonl", "application/vnd.apache.parquet"
ZIP, TAR, MBOX = "application/zip", "application/x-tar", "application/mbox"
GZIP, BZIP2, XZ, ZSTD = "application/gzip", "application/x-bzip2", "application/x-xz", "application/zstd"
ARCHIVES = frozenset({ZIP, TAR, MBOX, GZIP, BZIP2, XZ, ZSTD})
IMAGES = {f"image/{name}" for name in ("png", "jpeg", "tiff", "gif", "bmp", "webp", "jp2", "x-portable-anymap")}
_OLE = "application/x-ole-storage"

_SUFFIXES = {
    "text/plain": "txt text",
    "text/html": "html htm xhtml shtml",
    "text/markdown": "md markdown mdx mdown mkd",
    "application/xml": "xml svg rss atom",
    "application/pdf": "pdf",
    "application/rtf": "rtf",
    DOCX: "docx docm dotx",
    XLSX: "xlsx xlsm xltx",
    PPTX: "pptx pptm ppsx potx",
    ODT: "odt ott",
    ODS: "ods ots",
    ODP: "odp otp odg",
    FLAT_ODF: "fodt fods fodp",
    MAIL: "eml mht mhtml",
    MBOX: "mbox",
    CSV: "csv tsv",
    JSONL: "jsonl ndjson",
    PARQUET: "parquet",
    ZIP: "zip",
    TAR: "tar",
    GZIP: "gz tgz",
    BZIP2: "bz2 tbz2",
    XZ: "xz txz",
    ZSTD: "zst tzst",
    "image/png": "png",
    "image/jpeg": "jpg jpeg",
    "image/tiff": "tif tiff",
    "image/gif": "gif",
    "image/bmp": "bmp",
    "image/webp": "webp",
    "image/jp2": "jp2",
    "image/x-portable-anymap": "pbm pgm ppm pnm",
    # These hold text that no built-in reader can get at.
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls xlsb",
    "application/vnd.ms-powerpoint": "ppt pps",
    "application/vnd.ms-outlook": "msg pst ost",
    "application/onenote": "one",
    "application/vnd.wordperfect": "wpd",
    "application/vnd.apple.pages": "pages",
    "application/vnd.apple.numbers": "numbers",
    "application/epub+zip": "epub",
    "application/x-mobipocket-ebook": "mobi azw3",
    "application/postscript": "ps",
    "application/x-7z-compressed": "7z",
    "application/vnd.rar": "rar",
    "application/warc": "warc",
    "application/vnd.apache.arrow.file": "arrow feather",
    "image/vnd.djvu": "djvu",
    "image/heic": "heic heif avif",
    # These hold none.
    "application/java-archive": "jar whl apk",
}
_BY_SUFFIX: Mapping[str, str] = {f".{suffix}": kind for kind, own in _SUFFIXES.items() for suffix in own.split()}
KNOWN = frozenset(_SUFFIXES)
_BY_START: Mapping[bytes, str] = {
    b"%PDF-": "application/pdf",
    b"{\\rtf": "application/rtf",
    b"PK\3\4": ZIP,
    b"\x1f\x8b\x08": GZIP,
    b"\xd0\xcf\x11\xe0": _OLE,
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"II*\0": "image/tiff",
    b"MM\0*": "image/tiff",
    b"\0\5\x16\7": "application/applefile",
}
SIGNATURES = tuple(_BY_START)
_PACKAGE_PARTS = {"word/document.xml": DOCX, "xl/workbook.xml": XLSX, "ppt/presentation.xml": PPTX, "content.xml": ODT}
_LITTER = ("~$", ".~lock.", "desktop.ini", "Desktop.ini")
_HEAD = 1024
_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def media_type(name: str) -> str:
    """Empty where the name does not tell."""
    return _BY_SUFFIX.get(suffix_of(name), "")


def suffixes_of(kinds: Container[str]) -> tuple[str, ...]:
    return tuple(suffix for suffix, kind in _BY_SUFFIX.items() if kind in kinds)


def is_binary(data: bytes) -> bool:
    """So is UTF-16 without a byte order mark, which `decode` would take for UTF-8 full of NULs."""
    if data.find(0, 0, _HEAD) < 0:
        return False
    import chardet

    return not chardet.detect(data[: 64 * _HEAD].rstrip(b"\0") or b"\0", exclude_encodings=_UNMARKED)["encoding"]


def is_page(data: bytes) -> bool:
    return _PAGE_START.match(data) is not None


def is_litter(data: bytes, name: str) -> bool:
    """Whether a file manager or an office program left it beside the documents."""
    return len(data) < 1024 and name[name.rfind("/") + 1 :].startswith(_LITTER)


def by_signature(data: bytes, named: str, name: str) -> str:
    """The type of data that starts with one of the `SIGNATURES`, which outranks its name."""
    kind = next(kind for start, kind in _BY_START.items() if data.startswith(start))
    if kind == "application/applefile" or named == "application/java-archive" or name.lower().endswith("thumbs.db"):
        raise NoTextError("It is a file for the system or a program.")
    if kind == _OLE and "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError("The document is encrypted. Save a copy without the password.")
    if kind == ZIP:
        from slabwork.stages.ingest.readers.package import Package

        names = Package(data).names
        if found := [kind for part, kind in _PACKAGE_PARTS.items() if part in names]:
            return found[0]
    is_named_well = kind == ZIP or (kind == _OLE and ("vnd.ms-" in named or named == "application/msword"))
    return named if named and is_named_well else kind
