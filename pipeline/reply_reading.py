"""Having a model read one reply, for `check`."""

import uuid
from pathlib import Path

from explain_eval.assets.budget import Budget
from explain_eval.assets.readings import Terms, ToRead, reader_for
from explain_eval.assets.settings import load_settings
from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import home_and_settings
from explain_eval.scoring.model_reader.judging import with_reading
from explain_eval.scoring.suite import Reply, Snapshot, Suite
from explain_eval.warehouse import views
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.store import Store

# One for the whole process, so that the caps under [limits] hold for a loop of checks.
_BUDGET = Budget(uuid.uuid4().hex[:12])


def as_read_by(spec: str, suite: Suite, snapshot: Snapshot, reply: Reply, home: str | Path | None) -> Suite:
    """The suite with the reply's reading, which is paid for unless the home has it."""
    folder, settings_file = home_and_settings(home, None)
    store, settings, replies = Store(folder), load_settings(settings_file), [ToRead(snapshot, reply)]
    if (reader := reader_for(store, settings, suite, spec)) is None:
        return suite
    repair(store)
    seal_abandoned(store)
    stop = None
    if jobs := reader.missing(replies):
        reader.require_ready(settings.limits)
        views.prepare(store)
        stop = reader.read(jobs, Terms(settings.limits, _BUDGET))
    [reading] = reader.readings(replies)
    if reading is None:
        raise UserError(f"The reply is not graded. {stop.message if stop else reader.last_error()}")
    return with_reading(suite, reading)
