"""Verdicts for a file's rows when a model reads them. Only the readings are stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from explain_eval.assets.readings import Reader, Terms, ToRead, reader_for
from explain_eval.assets.settings import Settings
from explain_eval.intake.sheets import BadRow
from explain_eval.pipeline.log_scoring import ScoredRow, Unread, load_named
from explain_eval.providers.attempts import Stop
from explain_eval.scoring.logged import score_logged
from explain_eval.scoring.model_reader.judging import with_reading
from explain_eval.warehouse import views
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS


class FileReading:
    """`rows` are the offline reader's results, which have already told the suites and the bad rows."""

    def __init__(
        self, rows: Sequence[ScoredRow | BadRow], home: Path, settings: Settings, spec: str | None
    ) -> None:
        self._rows = rows
        self._store = Store(home)
        self._places: dict[str, list[int]] = {}
        for at, row in enumerate(rows):
            if isinstance(row, ScoredRow):
                self._places.setdefault(row.suite, []).append(at)
        readers = (
            reader_for(self._store, settings, load_named(settings, name), spec) for name in self._places
        )
        self.readers = list(filter(None, readers))

    def read(self, terms: Terms) -> Stop | None:
        """Pay for the readings that the home lacks."""
        if not self.readers:
            return None
        repair(self._store)
        seal_abandoned(self._store)
        wanted = [(reader, reader.missing(self._replies(reader))) for reader in self.readers]
        for reader, jobs in wanted:
            if jobs:
                reader.require_ready(terms.limits)
        terms.agree([reader.quote(jobs, terms.batch) for reader, jobs in wanted])
        views.prepare(self._store)
        stop = next(filter(None, (reader.read(jobs, terms) for reader, jobs in wanted)), None)
        for reader, jobs in wanted:
            if jobs and not stop and reader.missing(self._replies(reader)):
                terms.say(reader.last_error())
        calls = self._store.read(CALLS, ["cost_usd"], budget_id=terms.budget.id)[0]
        if len(calls):
            cost = "an unknown cost" if calls.null_count else f"${sum(calls.to_pylist()):,.4f}"
            terms.say(
                f"Calls to the reader: {len(calls):,}, for {cost}. They are kept in {self._store.home}."
            )
        if stop:
            terms.say(stop.message)
        return stop

    def results(self) -> Iterator[ScoredRow | BadRow | Unread]:
        readings = {
            at: (reader, reading)
            for reader in self.readers
            for at, reading in zip(
                self._places[reader.suite.name], reader.readings(self._replies(reader)), strict=True
            )
        }
        for at, scored in enumerate(self._rows):
            if isinstance(scored, BadRow) or at not in readings:
                yield scored
                continue
            (reader, reading), row = readings[at], scored.row
            if reading is None:
                yield Unread(row, scored.suite, reader.model.name)
            else:
                verdict = score_logged(with_reading(reader.suite, reading), row.snapshot, row.reply)
                yield scored._replace(verdict=verdict, reader=reader.model.name)

    def _replies(self, reader: Reader) -> list[ToRead]:
        rows = (self._rows[at] for at in self._places[reader.suite.name])
        return [ToRead(each.row.snapshot, each.row.reply) for each in rows if isinstance(each, ScoredRow)]
