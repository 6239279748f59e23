"""A summary as tables and sentences that fit an 80-column terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Column, Table

from explain_eval.pipeline.summary import SuiteSummary, Summary
from explain_eval.scoring.statistics.wording import NO_DIFFERENCE, p_text, paired_sentence, percent, points
from explain_eval.warehouse.choosing import Run
from explain_eval.warehouse.comparing import Result, Tally

FLIPS_SHOWN = 12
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
        labels = _labels(suite)
        console.print(_heading(suite), style="bold")
        console.print(_ranking(suite, labels))
        if len(suite.pairs) > 1:
            console.print()
            console.print(_pairs(suite))
        if remarks := list(_remarks(suite, labels)):
            console.print("", *remarks, sep="\n")
    if summary.gate:
        console.print()
        console.print(f"Gate {summary.status}", style="bold green" if summary.exit_code == 0 else "bold red")
        console.print(_rulings(summary))


def _labels(suite: SuiteSummary) -> dict[Run, str]:
    """A run goes by its model's name, unless that model has several here."""
    runs = [result.run for result in suite.results]
    models = Counter(run.model for run in runs)
    return {run: run.model if models[run.model] == 1 else run.run_id for run in runs}


def _heading(suite: SuiteSummary) -> str:
    run = suite.results[0].run
    hashes = list(dict.fromkeys(result.run.set_hash for result in suite.results))
    sets = f"set{'s' * (len(hashes) > 1)} {', '.join(hashes)}"
    cases = f"{run.cases:,} case{'s' * (run.cases != 1)}"
    return f"{suite.suite}: {cases}, {sets}{', GENERATED sample data' * run.generated}"


def _table(*columns: Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _figures(*headers: str) -> list[Column]:
    return [Column(header, justify="right", no_wrap=True) for header in headers]


def _ranking(suite: SuiteSummary, labels: Mapping[Run, str]) -> Table:
    models = any(not run.rule_written for run in labels)
    figures = _figures("Passed", "Rate", "95% interval", *(("$/reply", "Latency") if models else ()))
    table = _table(*_figures("#"), Column("Run", overflow="fold"), *figures)
    for place, result in enumerate(suite.results, 1):
        run = result.run
        marks = {"rule-written": run.rule_written, "incomplete": not run.complete}
        name = labels[run] + "".join(f" ({mark})" for mark, applies in marks.items() if applies)
        table.add_row(str(place), name, *_rate_cells(result.overall), *_spending_cells(run))
        if result.edge.graded:
            typical = "typical days" if suite.suite == "dispatch" else "typical cases"
            table.add_row("", f"  {typical}", *_rate_cells(result.typical), style="dim")
            table.add_row("", "  edge cases", _rate_cells(result.edge)[0], style="dim")
    return table


def _rate_cells(tally: Tally) -> list[str]:
    count, rate = f"{tally.passed}/{tally.graded}", tally.rate
    if rate.estimate is None or rate.low is None or rate.high is None:
        return [count, "-", "-"]
    return [count, percent(rate.estimate), f"{percent(rate.low).rstrip('%')}-{percent(rate.high)}"]


def _spending_cells(run: Run) -> list[str]:
    if run.rule_written:
        return []
    cost, latency_ms = run.cost_per_reply_usd, run.latency_median_ms
    return [
        "unknown" if cost is None else f"{cost:.5f}",
        "-" if latency_ms is None else f"{latency_ms / 1000:.2f} s",
    ]


def _pairs(suite: SuiteSummary) -> Table:
    places = {result.run: f"#{place}" for place, result in enumerate(suite.results, 1)}
    table = _table(Column("Pair"), *_figures("Cases", "Points", "95% interval", "Holm p"), Column("Result"))
    for pair in suite.pairs:
        name, test = f"{places[pair.a]} - {places[pair.b]}", pair.paired
        if test.difference is None or test.low is None or test.high is None:
            table.add_row(name, "0", "-", "-", "-", "no case in common")
            continue
        table.add_row(
            name,
            str(test.cases),
            points(test.difference),
            f"{points(test.low)} to {points(test.high)}",
            p_text(pair.p_holm),
            f"{places[pair.ahead]} is ahead" if pair.ahead else NO_DIFFERENCE,
        )
    return table


def _remarks(suite: SuiteSummary, labels: Mapping[Run, str]) -> Iterator[str]:
    if len(suite.pairs) == 1:
        (pair,) = suite.pairs
        test = pair.paired
        yield paired_sentence(
            labels[pair.a],
            labels[pair.b],
            cases=test.cases,
            difference=test.difference,
            low=test.low,
            high=test.high,
            p_value=pair.p_holm,
        )
    elif any(pair.paired.cases and not pair.ahead for pair in suite.pairs):
        yield (
            "The test decides, not the interval. Where no difference is shown, the order may be chance, or "
            "the gap too small for this many cases; `explain-eval plan` says how many it would take."
        )
    for result in suite.results:
        yield from _run_remarks(result, labels[result.run])
    yield from suite.notes


def _run_remarks(result: Result, label: str) -> Iterator[str]:
    if not result.run.complete:
        errors = ", ".join(f"{attempts:,} {outcome}" for outcome, attempts in result.errors.items())
        yield (
            f"{label} has {result.run.not_graded:,} of its replies not graded, and left out of every rate"
            + (f" (failed attempts: {errors})." if errors else ".")
        )
    if flips := result.flips:
        shown = [f"{case}={passed}/{asked}" for case, (passed, asked) in islice(flips.items(), FLIPS_SHOWN)]
        more = f" and {len(flips) - FLIPS_SHOWN:,} more (see --json)" * (len(flips) > FLIPS_SHOWN)
        yield f"Cases whose verdict flips between repeats for {label}: {', '.join(shown)}{more}."


def _rulings(summary: Summary) -> Table:
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for suite in summary.suites:
        labels = {run.run_id: label for run, label in _labels(suite).items()}
        for ruling in suite.rulings:
            table.add_row(ruling.status, f"{suite.suite}, {labels[ruling.run_id]}: {ruling.reason}")
    return table
