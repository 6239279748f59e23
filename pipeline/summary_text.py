"""A summary as tables and sentences that fit an 80-column terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from explain_eval.pipeline.summary import Summary
from explain_eval.pipeline.summary_words import heading, labels, pair_rows, ranking_rows, remarks
from explain_eval.pipeline.terminal import printable

WIDEST_TEXT = 100


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit 1, which means a failed gate."""
        raise BrokenPipeError


def print_summary(summary: Summary) -> None:
    # Model and case names come from users, so nothing may be read as markup.
    console = _Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, WIDEST_TEXT)
    for suite in summary.suites:
        if suite is not summary.suites[0]:
            console.print()
        console.print(heading(suite), style="bold")
        console.print(_table(ranking_rows(suite)))
        if pairs := pair_rows(suite):
            console.print()
            console.print(_table(pairs))
        if sentences := [printable(remark) for remark in remarks(suite)]:
            console.print("", *sentences, sep="\n")
    if summary.gate:
        console.print()
        console.print(f"Gate {summary.status}", style="bold green" if summary.exit_code == 0 else "bold red")
        console.print(_rulings(summary))


def _table(rows: Sequence[Sequence[str]]) -> Table:
    header, *body = rows
    columns = (
        Column(name, overflow="fold")
        if name in ("Run", "Pair", "Result")
        else Column(name, justify="right", no_wrap=True)
        for name in header
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in body:
        table.add_row(*map(printable, row), style=None if row[0] else "dim")
    return table


def _rulings(summary: Summary) -> Table:
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for suite in summary.suites:
        names = labels(suite)
        for ruling in suite.rulings:
            table.add_row(ruling.status, printable(f"{suite.suite}, {names[ruling.run_id]}: {ruling.reason}"))
    return table
