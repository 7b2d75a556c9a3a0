"""Gives each cell its place in its table's grid, after the spans of the cells before it."""

import numpy as np

from slabwork.kernels import kernel
from slabwork.slabs.arrays import Ints, Mask, Rows
from slabwork.stages.ingest import limits
from slabwork.stages.ingest.flow import BEGIN, CELL, END, FIRST, KIND, ROW, SECOND, TABLE, THIRD


def place_cells(records: Ints) -> Ints:
    """The fields of tables, rows and cells, from their records in the order that they open."""
    kinds = records[:, KIND]
    is_table, is_row = kinds == TABLE, kinds == ROW
    tables = _owners(is_table, records[:, BEGIN].copy(), records[:, END].copy())
    order = np.argsort(tables, kind="stable")
    heights = np.bincount(tables[is_row], minlength=len(records) + 1)[tables]
    # Row, column, rows, columns and header. Spans of 0 and huge ones are read as browsers read them.
    fields = np.zeros((len(records), 5), np.int32)
    fields[:, 2] = np.where(records[:, SECOND] > 0, records[:, SECOND], heights)
    fields[:, 3], fields[:, 4] = records[:, THIRD].clip(1, 1000) * (kinds == CELL), records[:, FIRST]
    limits.check(_place(order, tables, is_row, heights, fields, limits.WIDEST_TABLE), limits.WIDEST_TABLE, "columns")
    return fields


@kernel
def _owners(is_table: Mask, begins: Ints, ends: Ints) -> Rows:
    """For each record, the innermost table that holds it, by its record's number from 1."""
    owners, outer = np.zeros(len(begins), np.int64), np.zeros(len(begins) + 1, np.int64)
    table = 0
    for number in range(len(begins)):
        while table and ends[number] > ends[table - 1]:
            table = int(outer[table])
        if is_table[number]:
            outer[number + 1], table = table, number + 1
        owners[number] = table
    return owners


@kernel
def _place(order: Rows, tables: Rows, is_row: Mask, heights: Rows, fields: Ints, widest: int) -> int:
    """Fills in `fields`, and gives the greatest width. It stops once that passes `widest`."""
    taken_until = np.zeros(widest + 1, np.int64)  # Rows are counted on through all the tables.
    table, rows_seen, first_row, column, width = -1, 0, 0, 0, 0
    for number in order:
        if tables[number] != table:
            table, first_row, column = int(tables[number]), rows_seen + 1, 0
        if is_row[number]:
            rows_seen, column = rows_seen + 1, 0
        row, columns = max(rows_seen - first_row, 0), int(fields[number, 3])
        while columns and taken_until[column] > rows_seen:
            column += 1
        rows = max(min(int(fields[number, 2]), int(heights[number]) - row), 1)
        fields[number, 0], fields[number, 1], fields[number, 2] = row, column, rows
        width = max(width, column + columns)
        if width > widest:
            break
        if rows > 1:
            taken_until[column : column + columns] = rows_seen + rows
        column += columns
    return width
