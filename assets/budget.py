"""What has been spent under one budget, by any process, read from the records of the calls themselves.

A call is on record before it is sent: in a batch's note or in a journal, and later in `calls`. Nothing else
keeps a total, so no crash can leave one wrong. A call counts at its worst case until its cost is known.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explain_eval.providers.batch_state import NOTES, read_note
from explain_eval.providers.cost import Allowance
from explain_eval.providers.models import Model
from explain_eval.providers.pricing import Tariff
from explain_eval.providers.requests import stored_request
from explain_eval.providers.settings import Limits
from explain_eval.scoring.baselines import BASELINES
from explain_eval.warehouse.audit import INTENT, JournalReader, seal_abandoned
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS, REQUESTS, RUNS

_COLUMNS = ("call_id", "run_id", "budget_id", "model", "request_hash", "cost_usd", "worst_cost_usd")


@dataclass(frozen=True)
class Budget:
    """The calls that share the caps: those made under `id`, and all that were ever made for `run_ids`.

    `models` price the earlier calls that were stored with neither a cost nor a worst case.
    """

    id: str
    run_ids: Collection[str] = ()
    models: Collection[Model] = ()


def batch_folder(store: Store, series_id: str) -> Path:
    return store.home / "batches" / series_id


class Spending:
    """A running count of a budget's calls and dollars. With no cap set, it reads nothing."""

    def __init__(self, store: Store, budget: Budget, limits: Limits, asking: Model) -> None:
        self._store = store
        self._budget_id = budget.id
        self._run_ids = set(budget.run_ids)
        self._models = {model.name: model for model in budget.models}
        self._asking = asking
        self._limits = limits
        self._lock = store.lock("spending")
        self._journals = JournalReader(store)
        self._notes: dict[Path, dict[str, float]] = {}
        self._sealed_files: set[str] = set()
        self._usd_by_call: dict[str, float] = {}
        self._usd = 0.0
        self._in_flight: set[str] = set()

    @contextmanager
    def allowance(self) -> Iterator[Allowance]:
        if self._limits.max_calls is None and self._limits.max_cost_usd is None:
            yield Allowance(self._limits)
            return
        with self._lock:
            self._catch_up()
            pending = [
                usd
                for items in self._notes.values()
                for call_id, usd in items.items()
                if call_id not in self._usd_by_call
            ]
            yield Allowance(self._limits, len(self._usd_by_call) + len(pending), self._usd + sum(pending))

    def any_in_flight(self) -> bool:
        """Whether a living process was waiting for one of these calls when the allowance was last taken."""
        if self._in_flight:
            seal_abandoned(self._store)
        return bool(self._in_flight)

    def _catch_up(self) -> None:
        """A call moves from a note to a journal to the table, so reading in that order cannot miss one."""
        paths = (self._store.home / "batches").glob(f"*/{NOTES}")
        self._notes = {
            path: self._notes[path] if path in self._notes else self._items(path) for path in paths
        }
        for call in self._journals.new_records():
            self._count(call)
        files = {part.file for part in self._store.manifest().live(CALLS)}
        if files != self._sealed_files:
            self._count_sealed()
            self._sealed_files = files

    def _count_sealed(self) -> None:
        calls = self._store.read(CALLS, _COLUMNS, budget_id=self._budget_id).to_pylist()
        calls += self._store.read(CALLS, _COLUMNS, run_id=list(self._run_ids)).to_pylist()
        unpriced = [call for call in calls if call["cost_usd"] is None and call["worst_cost_usd"] is None]
        if unpriced and self._limits.max_cost_usd is not None:
            self._price(unpriced)
        for call in calls:
            self._count(call)

    def _price(self, calls: list[dict[str, Any]]) -> None:
        stored = self._store.read(REQUESTS, request_hash=[call["request_hash"] for call in calls])
        requests = {
            row["request_hash"]: stored_request(row["request"].encode()) for row in stored.to_pylist()
        }
        names = {call["model"] for call in calls}
        tariffs = {name: Tariff(self._models.get(name, self._asking)) for name in names}
        for call in calls:
            if request := requests.get(call["request_hash"]):
                call["worst_cost_usd"] = tariffs[call["model"]].worst_usd(request)

    def _count(self, call: Mapping[str, Any]) -> None:
        call_id = call["call_id"]
        if not self._covers(call) or (call.get(INTENT) and call_id in self._usd_by_call):
            return
        usd = (call.get("worst_cost_usd") or 0.0) if call["cost_usd"] is None else call["cost_usd"]
        self._usd += usd - self._usd_by_call.get(call_id, 0.0)
        self._usd_by_call[call_id] = usd
        if call.get(INTENT):
            self._in_flight.add(call_id)
        else:
            self._in_flight.discard(call_id)

    def _covers(self, call: Mapping[str, Any]) -> bool:
        if call.get("model") in BASELINES:
            return False
        return call.get("budget_id") == self._budget_id or call.get("run_id") in self._run_ids

    def _items(self, note: Path) -> dict[str, float]:
        """The worst case of each of the batch's items that the budget covers."""
        try:
            batch = read_note(note)
        except FileNotFoundError:
            return {}
        # A note from format 1 names no run, but its folder names the series.
        runs = [] if batch.columns else self._store.read(RUNS, series_id=note.parent.name).to_pylist()
        whole = any(map(self._covers, runs))
        return {
            call_id: item.worst_usd or 0.0
            for call_id, item in batch.items_by_id().items()
            if whole or self._covers(batch.columns | item.columns)
        }
