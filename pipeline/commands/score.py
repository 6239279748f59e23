"""`explain-eval score`: verdicts for replies that were logged elsewhere."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import ERROR_EXIT, SettingsOption
from explain_eval.pipeline.terminal import note
from explain_eval.scoring.suite import Suite

if TYPE_CHECKING:
    from explain_eval.assets.settings import Settings

Scored = tuple[int, dict[str, Any] | UserError]

_LINES_A_TASK = 250
# The keys by which a built-in suite's snapshot is known, for a line that names no suite.
_SNAPSHOT_KEYS = {"dispatch": {"charging", "selling"}, "search": {"query", "trace"}}


def score(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(
            metavar="FILE", help="JSON Lines of id, snapshot, reply and optional suite; - for stdin."
        ),
    ],
    settings_file: SettingsOption = None,
) -> None:
    """Score replies that were logged elsewhere.

    Prints a JSON line for each, with id, passed, checks and findings. A line that cannot be scored is
    reported with its number; the others are still scored, and the exit code is 2.
    """
    from explain_eval.assets.settings import load_settings

    scored = passed = bad = 0
    for number, result in _results(file, load_settings(settings_file)):
        if isinstance(result, UserError):
            note(f"Line {number}: {result}")
            bad += 1
        else:
            sys.stdout.write(json.dumps(result) + "\n")
            scored += 1
            passed += result["passed"]
    note(f"{passed:,} of {scored:,} replies passed." + (f" Lines not scored: {bad:,}." if bad else ""))
    if bad:
        raise typer.Exit(ERROR_EXIT)


def _results(file: Iterable[bytes], settings: "Settings") -> Iterator[Scored]:
    """In the file's order. A short file is done before other processes could have started."""
    from explain_eval.assets.parallel import FEWEST_REPLIES, chunks, in_processes

    lines = ((number, line) for number, line in enumerate(file, start=1) if line.strip())
    yield from _score_lines(settings, islice(lines, FEWEST_REPLIES))
    if more := list(islice(lines, 1)):
        tasks = chunks(chain(more, lines), _LINES_A_TASK)
        yield from chain.from_iterable(in_processes(lambda task: list(_score_lines(settings, task)), tasks))


def _score_lines(settings: "Settings", lines: Iterable[tuple[int, bytes]]) -> Iterator[Scored]:
    from explain_eval.assets.suites import load_suite

    suite_named = cache(partial(load_suite, settings))
    for number, line in lines:
        try:
            yield number, _score_line(_read_line(line), suite_named, list(settings.suites))
        except UserError as error:
            yield number, error


def _read_line(line: bytes) -> Mapping[str, Any]:
    """Lenient JSON, so that a reply holding a NaN or a lone surrogate gets its verdict and is not skipped."""
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        raise UserError(f"not JSON ({cause}). Give one JSON object a line, in UTF-8.") from None
    if not isinstance(entry, dict):
        raise UserError("not a JSON object. Give one with id, snapshot and reply.")
    if missing := [key for key in ("id", "snapshot", "reply") if key not in entry]:
        raise UserError(f"no {' or '.join(missing)}. Each line needs id, snapshot and reply.")
    if not isinstance(entry["id"], str | int) or not isinstance(entry["snapshot"], dict):
        raise UserError("id must be text or a whole number, and snapshot a JSON object.")
    return entry


def _score_line(
    entry: Mapping[str, Any], suite_named: Callable[[str], Suite], own_suites: Sequence[str]
) -> dict[str, Any]:
    from explain_eval.scoring.verdicts import score_reply

    suite = suite_named(str(entry.get("suite") or _infer_suite(entry["snapshot"], own_suites)))
    try:
        verdict = score_reply(suite, entry["snapshot"], entry["reply"])
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UserError(
            f"not a snapshot of suite {suite.name} ({error!r}). Give it as it was sent."
        ) from None
    return {
        "id": entry["id"],
        "passed": verdict.passed,
        "checks": verdict.checks,
        "findings": [asdict(finding) for finding in verdict.findings],
        "suite": suite.name,
        "scorer_version": suite.version,
    }


def _infer_suite(snapshot: Mapping[str, Any], own_suites: Sequence[str]) -> str:
    fitting = [name for name, keys in _SNAPSHOT_KEYS.items() if keys <= snapshot.keys()] or own_suites
    if len(fitting) != 1:
        raise UserError('cannot tell the suite from the snapshot. Add "suite" to the line.')
    return fitting[0]
