"""What one launch of the pipeline asks for, whether from the command line, the UI or a schedule."""

import uuid
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from explain_eval.assets.settings import MAX_CASES, MAX_REPEATS, Section, Settings, with_changes
from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.store import Store


class Selection(Section):
    """The choices that decide a suite's set and that a launch may make itself."""

    data: Path | None = None
    cases: int | None = Field(default=None, ge=1, le=MAX_CASES)
    seed: int | None = Field(default=None, ge=0)
    prompt: Path | None = None


class Launch(Section):
    """No `models` means the baselines. `selection` is laid over the settings, or with `keep_choices` over
    the choices that the home was last built with. No `repeats` keeps those of the run that is continued.

    Launches with one `id` share their runs and their caps: a launch and its retries, or the Dagster runs of
    one command, tick or backfill. `suites` and `models` are those of all of them.
    """

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    suites: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    selection: Selection = Selection()
    keep_choices: bool = False
    repeats: int | None = Field(default=None, ge=1, le=MAX_REPEATS)
    again: bool = False
    moved: bool = False
    batch: bool = False
    # With none, each suite's setting applies. `also_read` names earlier runs that are to share the reader.
    reader: str | None = None
    also_read: tuple[str, ...] = ()
    reference: bool = False
    # Each model has a Dagster run of its own, which asks for its partition alone.
    by_model: bool = True
    needs_cap: bool = False


class _Remembered(Section):
    declared: Selection
    chosen: Selection


_FILE = TypeAdapter(dict[str, _Remembered])


def select(store: Store, settings: Settings, suite: str, launch: Launch) -> Selection:
    """The launch's choices over the settings.

    The UI and the daemon put the last launch's in between, so that they do not swap the data after
    `run --data DIR`. Each of those holds until the setting that it overrode is edited.
    """
    base = _declared(settings, suite)
    if launch.keep_choices and (last := _remembered(store).get(suite)):
        kept = {
            name: value for name, value in last.chosen if getattr(last.declared, name) == getattr(base, name)
        }
        base = base.model_copy(update=kept)
    return with_changes(base, "The options", **launch.selection.model_dump())


def remember(store: Store, settings: Settings, suite: str, chosen: Selection) -> None:
    entry = _Remembered(declared=_declared(settings, suite), chosen=chosen)
    with store.lock("selections"):
        entries = _remembered(store)
        if entries.get(suite) != entry:
            with replacing(store.home / "selections.json") as scratch:
                scratch.write_bytes(_FILE.dump_json(entries | {suite: entry}, indent=2))


def _declared(settings: Settings, suite: str) -> Selection:
    prompt = settings.prompts.get(suite)
    return Selection(
        data=settings.data and settings.folder / settings.data.expanduser(),
        cases=settings.cases,
        seed=settings.seed,
        prompt=prompt and settings.folder / prompt.expanduser(),
    )


def _remembered(store: Store) -> dict[str, _Remembered]:
    path = store.home / "selections.json"
    try:
        return _FILE.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError:
        raise UserError(
            f"{path} is damaged. Delete it: it holds only the last choice of data, cases, seed and prompt."
        ) from None
