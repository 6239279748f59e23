"""Batches that no run will resume, as after `--again` or a change of model. They are still paid for."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from filelock import Timeout

from explain_eval.assets.budget import batch_folder
from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.paid_calls import Calls, collect_abandoned
from explain_eval.assets.run_choice import resolve
from explain_eval.errors import UserError
from explain_eval.providers.batch_state import NOTES, pending_batches
from explain_eval.warehouse.tables.calls import RUNS
from explain_eval.warehouse.tables.sets import SETS


def settle_batches(evaluation: Evaluation, resumed: Collection[str]) -> None:
    """Put the ended batches of all but the `resumed` series on the bill, and name those still open."""
    for series_id in {note.parent.name for note in evaluation.store.home.glob(f"batches/*/{NOTES}")}:
        if series_id not in resumed:
            with suppress(Timeout):  # Another process is waiting for them.
                evaluation.once(("batches", series_id), partial(_settle, evaluation, series_id))


def _settle(evaluation: Evaluation, series_id: str) -> None:
    folder = batch_folder(evaluation.store, series_id)
    try:
        for batch in list(pending_batches(folder))[:1]:
            calls = _calls(evaluation, series_id, batch.columns)
            stop = collect_abandoned(evaluation.store, calls, evaluation.settings.limits)
            if stop and any(pending_batches(folder)):
                raise UserError(stop.message)
    except UserError as error:
        evaluation.progress.say(f"The batch noted in {folder} is missing from the bill. {error}")
        return
    if count := sum(len(batch.items) for batch in pending_batches(folder)):
        evaluation.progress.say(
            f"An earlier batch of {count:,} calls, noted in {folder}, has not ended. "
            "A later run will add it to the bill."
        )


def _calls(evaluation: Evaluation, series_id: str, columns: Mapping[str, str]) -> Calls:
    from explain_eval.scoring.model_reader.request import SCHEMA

    store = evaluation.store
    # A note from format 1 names no run, but its folder names the series.
    columns = columns or next(reversed(store.read(RUNS, series_id=series_id).to_pylist()), {})
    model = resolve(evaluation.settings, columns["model"]) if columns else None
    # Today's key is for today's address, and is never sent to another.
    if model is None or model.is_application or columns.get("address", model.address) != model.address:
        raise UserError("Run its model once more at the address that it had, or delete the note.")
    if columns.get("purpose") == "reading":
        return Calls(series_id, model, (), {}, SCHEMA, "reading")
    schemas = store.read(SETS, ["reply_schema"], suite=columns["suite"], set_hash=columns["set_hash"])[0]
    return Calls(series_id, model, (), {}, json.loads(next(iter(schemas.to_pylist()), "null")))
