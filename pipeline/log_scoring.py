"""A verdict for each row of a file of logged replies, with nothing stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from explain_eval.assets.parallel import FEWEST_REPLIES, chunks, in_processes
from explain_eval.assets.settings import Settings
from explain_eval.assets.suites import built_in_suite_of, load_suite
from explain_eval.errors import UserError
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import LoggedReply, read_log
from explain_eval.intake.sheets import BadRow
from explain_eval.scoring.logged import score_logged
from explain_eval.scoring.suite import Suite
from explain_eval.scoring.text import text_suite
from explain_eval.scoring.verdicts import Verdict

_ROWS_A_TASK = 250
_TEXT = "text"


class ScoredRow(NamedTuple):
    row: LoggedReply
    suite: str
    scorer_version: str
    verdict: Verdict
    reader: str = "rules"


class Unread(NamedTuple):
    """A row that is not graded, as its reader gave no reading of it."""

    row: LoggedReply
    suite: str
    reader: str


def scored_rows(path: Path, settings: Settings, fmt: LogFormat | None = None) -> Iterator[ScoredRow | BadRow]:
    """In the file's order. A short file is done before other processes could have started."""
    rows = read_log(path, fmt or LogFormat())
    yield from _score_rows(settings, islice(rows, FEWEST_REPLIES))
    if more := list(islice(rows, 1)):
        tasks = chunks(chain(more, rows), _ROWS_A_TASK)
        yield from chain.from_iterable(in_processes(lambda task: list(_score_rows(settings, task)), tasks))


def _score_rows(settings: Settings, rows: Iterable[LoggedReply | BadRow]) -> Iterator[ScoredRow | BadRow]:
    suite_named = cache(partial(load_named, settings))
    for row in rows:
        yield row if isinstance(row, BadRow) else _score_row(row, suite_named, list(settings.suites))


def load_named(settings: Settings, name: str) -> Suite:
    return text_suite() if name == _TEXT and name not in settings.suites else load_suite(settings, name)


def _score_row(
    row: LoggedReply, suite_named: Callable[[str], Suite], own: Sequence[str]
) -> ScoredRow | BadRow:
    try:
        suite = suite_named(str(row.value("suite") or built_in_suite_of(row.snapshot) or _only(own)))
        return ScoredRow(row, suite.name, suite.version, score_logged(suite, row.snapshot, row.reply))
    except UserError as error:
        return row.bad(str(error))


def _only(own_suites: Sequence[str]) -> str:
    if len(own_suites) > 1:
        raise UserError(
            f'cannot tell the suite from the snapshot; add "suite" to the row, or "{_TEXT}" for none'
        )
    return own_suites[0] if own_suites else _TEXT
