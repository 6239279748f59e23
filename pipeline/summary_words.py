"""What a summary says, as rows and sentences. The terminal and the Markdown file lay them out."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from explain_eval.pipeline.summary import SuiteSummary
from explain_eval.scoring.statistics.wording import NO_DIFFERENCE, p_text, paired_sentence, percent, points
from explain_eval.warehouse.choosing import Run
from explain_eval.warehouse.comparing import Pair, Result, Tally

FLIPS_SHOWN = 12
# With more runs than this, each gets one line, and only the leader's first pairs are shown.
RUNS_IN_FULL = 6
PAIRS_SHOWN = RUNS_IN_FULL * (RUNS_IN_FULL - 1) // 2
# Failures that say nothing of whether the model tells the truth, each with its remedy.
UNREAD = {
    "cut_off": "cut off (raise max_tokens under [request] in the settings)",
    "bad_json": "not JSON (ask for JSON alone in the prompt, or use a server that enforces the schema)",
    "off_schema": "off the reply schema (describe it in the prompt, or use a server that enforces it)",
    "refusal": "refused (read them in the report, and reword the prompt)",
}


def labels(suite: SuiteSummary) -> dict[str, str]:
    """A run goes by its model's name, unless that model has several here."""
    runs = [result.run for result in suite.results]
    models = Counter(run.model for run in runs)
    return {run.run_id: run.model if models[run.model] == 1 else run.run_id for run in runs}


def heading(suite: SuiteSummary) -> str:
    runs = [result.run for result in suite.results]
    hashes = list(dict.fromkeys(run.set_hash for run in runs))
    sets = f"set{'s' * (len(hashes) > 1)} {', '.join(hashes)}"
    fewest, most = min(run.cases for run in runs), max(run.cases for run in runs)
    cases = f"{fewest:,} to " * (fewest < most) + f"{most:,} case{'s' * (most != 1)}"
    return f"{suite.suite}: {cases}, {sets}{', GENERATED sample data' * runs[0].generated}"


def ranking_rows(suite: SuiteSummary) -> list[list[str]]:
    """The header comes first. A row with no place is part of the run above it."""
    models, names = any(not result.run.rule_written for result in suite.results), labels(suite)
    rows = [["#", "Run", "Passed", "Rate", "95% interval", *(("$/reply", "Latency") if models else ())]]
    for place, result in enumerate(suite.results, 1):
        run = result.run
        marks = {"rule-written": run.rule_written, "incomplete": not run.complete}
        name = names[run.run_id] + "".join(f" ({mark})" for mark, applies in marks.items() if applies)
        rows.append([str(place), name, *_tally_cells(result.overall), *_spending_cells(run)])
        if run.corrected_rate is not None:
            rows.append(
                [
                    "",
                    "  after review",
                    "",
                    *_rate_cells(run.corrected_rate, run.corrected_low, run.corrected_high),
                ]
            )
        if result.edge.graded and len(suite.results) <= RUNS_IN_FULL:
            typical = "typical days" if suite.suite == "dispatch" else "typical cases"
            rows.append(["", f"  {typical}", *_tally_cells(result.typical)])
            rows.append(["", "  edge cases", _tally_cells(result.edge)[0]])
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def pair_rows(suite: SuiteSummary) -> list[list[str]]:
    """The header comes first. A lone pair has no table, as it gets a sentence."""
    if len(suite.pairs) < 2:
        return []
    places = {result.run: f"#{place}" for place, result in enumerate(suite.results, 1)}
    rows = [["Pair", "Cases", "Points", "95% interval", "Holm p", "Result"]]
    for pair in _shown_pairs(suite):
        name, test = f"{places[pair.a]} - {places[pair.b]}", pair.test
        if test.difference is None or test.low is None or test.high is None:
            rows.append([name, "0", "-", "-", "-", "no case in common"])
            continue
        cases, bounds = (
            str(test.cases) if test.paired else "unpaired",
            f"{points(test.low)} to {points(test.high)}",
        )
        result = f"{places[pair.ahead]} is ahead" if pair.ahead else NO_DIFFERENCE
        rows.append([name, cases, points(test.difference), bounds, p_text(pair.p_holm), result])
    return rows


def remarks(suite: SuiteSummary) -> Iterator[str]:
    names = labels(suite)
    yield from _pair_remarks(suite, names)
    troubled = {ruling.run_id for ruling in suite.rulings if ruling.status != "passed"}
    for result in sorted(suite.results, key=lambda result: result.run.run_id not in troubled)[:RUNS_IN_FULL]:
        yield from _run_remarks(result, names[result.run.run_id])
    if len(suite.results) > RUNS_IN_FULL:
        yield f"Details are given for {RUNS_IN_FULL} runs. Name others to see theirs, or add --json."
    yield from suite.notes


def _shown_pairs(suite: SuiteSummary) -> list[Pair]:
    if len(suite.results) <= RUNS_IN_FULL:
        return suite.pairs
    return [pair for pair in suite.pairs[:PAIRS_SHOWN] if pair.a == suite.results[0].run]


def _tally_cells(tally: Tally) -> list[str]:
    return [
        f"{tally.passed}/{tally.graded}",
        *_rate_cells(tally.rate.estimate, tally.rate.low, tally.rate.high),
    ]


def _rate_cells(rate: float | None, low: float | None, high: float | None) -> list[str]:
    if rate is None or low is None or high is None:
        return ["-", "-"]
    return [percent(rate), f"{percent(low).rstrip('%')}-{percent(high)}"]


def _spending_cells(run: Run) -> list[str]:
    if run.rule_written:
        return []
    cost, latency_ms = run.cost_per_reply_usd, run.latency_median_ms
    return [
        "unknown" if cost is None else f"{cost:.5f}",
        "-" if latency_ms is None else f"{latency_ms / 1000:.2f} s",
    ]


def _pair_remarks(suite: SuiteSummary, names: dict[str, str]) -> Iterator[str]:
    shown = _shown_pairs(suite)
    if len(suite.pairs) == 1:
        (pair,) = shown
        yield paired_sentence(
            names[pair.a.run_id],
            names[pair.b.run_id],
            cases=pair.test.cases,
            difference=pair.test.difference,
            low=pair.test.low,
            high=pair.test.high,
            p_value=pair.p_holm,
            paired=pair.test.paired,
        )
        return
    if len(shown) < len(suite.pairs):
        others = [pair for pair in suite.pairs if pair.a == suite.results[0].run]
        beaten = sum(pair.ahead == pair.a for pair in others)
        yield (
            f"#1 is ahead of {beaten:,} of the other {len(others):,} runs. "
            f"Of the {len(suite.pairs):,} pairs, {len(shown)} are shown; --json has them all."
        )
    if any(not pair.test.paired for pair in shown):
        yield "Unpaired runs share too few snapshots to pair, so a gap may come from their cases."
    if any(pair.test.difference is not None and not pair.ahead for pair in shown):
        yield (
            "The test decides, not the interval. Where no difference is shown, the order may be chance, or "
            "the gap too small for this many cases; `explain-eval plan` says how many it would take."
        )


def _run_remarks(result: Result, label: str) -> Iterator[str]:
    run = result.run
    if not run.complete:
        errors = ", ".join(f"{attempts:,} {outcome}" for outcome, attempts in result.errors.items())
        yield (
            f"{label} has {run.not_graded:,} of its replies not graded, and left out of every rate"
            + (f" (failed attempts: {errors})." if errors else ".")
        )
    if sentences := list(_reply_sentences(result)):
        yield f"{label}: {' '.join(sentences)}"
    if flips := result.flips:
        shown = [f"{case}={passed}/{asked}" for case, (passed, asked) in islice(flips.items(), FLIPS_SHOWN)]
        more = f" and {len(flips) - FLIPS_SHOWN:,} more (see --json)" * (len(flips) > FLIPS_SHOWN)
        yield f"Cases whose verdict flips between repeats for {label}: {', '.join(shown)}{more}."


def _reply_sentences(result: Result) -> Iterator[str]:
    run = result.run
    if run.claims_supported or run.claims_contradicted or run.claims_unchecked:
        yield (
            f"{run.claims_supported:,} claims supported, {run.claims_contradicted:,} contradicted, "
            f"{run.claims_unchecked:,} unchecked."
        )
    if run.reader_id:
        cost = f", for ${run.reading_cost_usd:,.4f}" if run.reading_cost_usd else ""
        yield f"Read by {run.reader}{cost}."
    checks = ", ".join(f"{check} {replies:,}" for check, replies in result.failed_checks.items())
    reasons = UNREAD | {"ok": f"for what they say ({checks})"}
    if failures := [
        f"{count:,} {reasons.get(outcome, outcome)}" for outcome, count in result.failures.items()
    ]:
        yield f"Failed replies: {'; '.join(failures)}."
    if run.wrapped:
        yield f"Replies whose JSON was wrapped, as in a code fence, and read anyway: {run.wrapped:,}."
