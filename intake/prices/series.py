"""Tables with several prices for each interval: choosing one series, or saying how to choose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explain_eval.errors import UserError
from explain_eval.intake.columns import Column, Mask
from explain_eval.intake.header import name_key
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.prices.layouts import PriceLayout
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.tables import Table


def rows_with(column: Column, value: str) -> Mask:
    """The rows that have this value, whatever its case and punctuation."""
    texts, codes = column.as_names().distinct()
    wanted = name_key(value) or value
    return np.array([(name_key(text) or text) == wanted for text in texts], dtype=bool)[codes]


def chosen_rows(column: Column, value: str, fmt: PriceFormat) -> Mask:
    """The rows that `where` keeps."""
    keep = rows_with(column, value)
    if len(column) and not keep.any():
        raise UserError(
            f"{column.source}: no row has {quoted(value)} in {quoted(column.name)}, only "
            f"{listed(column.distinct()[0])}; correct {fmt.setting('where')}"
        )
    return keep


def with_region_columns(
    tables: Sequence[Table[PriceLayout]], fmt: PriceFormat
) -> Sequence[Table[PriceLayout]]:
    """Whatever its name, a column that holds the chosen region in one table is that of regions in all."""
    region = fmt.region
    if region is None or fmt.region_column or any(table.layout.column_region for table in tables):
        return tables
    columns = (column for table in tables for column in _other_columns(table))
    name = next((column.name for column in columns if rows_with(column, region).any()), None)

    def settled(table: Table[PriceLayout]) -> Table[PriceLayout]:
        names = [cell.strip() for cell in table.header.cells]
        return (
            replace(table, layout=replace(table.layout, region=names.index(name))) if name in names else table
        )

    return list(map(settled, tables))


def _other_columns(table: Table[PriceLayout]) -> list[Column]:
    """Those that are neither time nor price, the usual one of regions first."""
    layout = table.layout
    others = set(range(len(table.header.cells))) - {layout.time, layout.price, layout.date}
    columns = table.read(*others)
    return [columns[at] for at in sorted(columns, key=lambda at: at != layout.region) if columns[at].name]


def telling_column(rows: Sequence[tuple[Table[PriceLayout], int]], fmt: PriceFormat) -> str | None:
    """Advice that names a column in which two rows differ, given as their tables and lines.

    A column of names is preferred to one of numbers. One whose values hardly repeat names no series.
    """
    (first_table, first_line), (second_table, second_line) = rows
    firsts = {column.name: column for column in _other_columns(first_table)}
    seconds = firsts.values() if second_table is first_table else _other_columns(second_table)
    found = []
    for second in seconds:
        first = firsts.get(second.name)
        if first and _cell(first, first_line) != _cell(second, second_line):
            values = list(dict.fromkeys(first.cells + second.cells))
            if 2 * len(values) <= len(first):
                found.append((first.all_match(r"^[-+\d.,]*$"), len(values), first.name, values))
    if not found:
        return None
    *_, name, values = min(found)
    if first_table.layout.region is None and not first_table.layout.column_region:
        how = fmt.setting("region")
    else:
        how = f"{fmt.setting('where')}, such as --where {quoted(f'{name}={values[0]}')}"
    return f"the column {quoted(name)} tells them apart, with {listed(values)}; choose one with {how}"


def _cell(column: Column, line: int) -> str:
    return column.cells[int(np.searchsorted(column.lines, line))]
