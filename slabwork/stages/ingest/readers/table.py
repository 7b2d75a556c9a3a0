"""A CSV or Parquet file that is one document, since it has no text field."""

import csv
import io
from collections.abc import Iterable, Iterator

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, writing
from slabwork.stages.ingest.decoding import decode
from slabwork.stages.ingest.dialects import csv_reader, delimiter_of, is_quoted
from slabwork.stages.ingest.document import Document, from_html
from slabwork.stages.ingest.rows import text_of


def read(data: bytes) -> Document:
    text = decode(data)
    try:
        delimiter = delimiter_of(text[: 1 << 16])
        return _table(
            csv_reader(io.StringIO(text, newline=""), delimiter, strict=False, quoted=is_quoted(text, delimiter))
        )
    except csv.Error as error:
        raise InputError(f"The table is damaged: {error}") from None


def read_parquet(data: bytes) -> Document:
    from pyarrow import parquet

    table = parquet.ParquetFile(io.BytesIO(data))
    limits.check(table.metadata.num_rows * table.metadata.num_columns, limits.MOST_CELLS, "cells")

    def rows() -> Iterator[Iterable[str]]:
        yield table.schema_arrow.names
        size = 0
        for batch in table.iter_batches(256):
            limits.check(size := size + batch.nbytes, limits.LARGEST_MARKUP, "bytes in its cells")
            yield from (map(text_of, row.values()) for row in batch.to_pylist())

    return _table(rows())


def _table(rows: Iterable[Iterable[str]]) -> Document:
    def cells() -> Iterator[list[writing.TableCell]]:
        count = 0
        for row in map(list, rows):
            if "".join(row).strip() and not row[0].startswith("sep="):
                yield [writing.TableCell(writing.lines(value), header=not count) for value in row]
                limits.check(count := count + len(row), limits.MOST_CELLS, "cells")

    return from_html(writing.table(cells()))
