"""The inputs that no asset builds, and how each is hashed: files, settings and the home's logs."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from explain_eval.assets.runs import answers_by_series, readings_by_reader, stored_runs
from explain_eval.assets.settings import BUILT_IN_SUITES
from explain_eval.assets.versions import Source
from explain_eval.errors import UserError
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import RUNS
from explain_eval.warehouse.tables.logs import LOG_SET
from explain_eval.warehouse.tables.results import BASELINE_PINS, RUN_STATISTICS
from explain_eval.warehouse.tables.sets import SETS

if TYPE_CHECKING:
    from explain_eval.assets.evaluation import Evaluation

MAX_PROMPT_BYTES = 1_000_000
# Inputs that have no node in the graph: every table, and those that reference runs are judged from.
ALL_TABLES, RESULTS = "all tables", "results"


@dataclass(frozen=True)
class Observed:
    """A source that shows in the graph."""

    name: str
    doc: str
    content: Callable[["Evaluation", str], object]


def observed(suite: str) -> list[Observed]:
    own = {
        "dispatch": [
            Observed("price_files", "The files in prices/, or else the generated sample.", _price_files),
            Observed("battery_settings", "The battery and the solver.", _battery),
        ],
        "search": [
            Observed("point_files", "The files in points/, or else the generated sample.", _point_files)
        ],
    }
    return [
        *own.get(suite, [Observed(f"{suite}_suite_files", "The files in the suite's folder.", _suite_files)]),
        Observed(f"{suite}_draw_settings", "How many cases to draw, and with which seed.", _draw),
        Observed(f"{suite}_instructions", "The prompt, reply schema and request settings.", _instructions),
        Observed(f"{suite}_scorer", "The scorer. A change scores again, and calls no model.", _scorer),
    ]


def source_readers(evaluation: "Evaluation") -> Callable[[str], Source | None]:
    """A function from an input's name to its source, or to None if an asset builds it."""
    store = evaluation.store
    named = {
        source.name: Source(partial(source.content, evaluation, suite))
        for suite in evaluation.settings.suite_names
        for source in observed(suite)
    }
    named[ALL_TABLES] = Source(lambda: _live_files(store), live=True)
    named[RESULTS] = Source(partial(_results, evaluation), live=True)

    def find(name: str) -> Source | None:
        # Calls and readings are a log, which stays true whatever happens to the assets above it.
        asset, bracket, model = name.removesuffix("]").partition("[")
        if bracket and asset.endswith("_calls"):
            return Source(partial(_calls, store, asset.removesuffix("_calls"), model), live=True)
        if bracket and asset.endswith("_readings"):
            return Source(partial(_readings, store, asset.removesuffix("_readings"), model), live=True)
        return named.get(name)

    return find


def logged_case_count(store: Store, suite: str) -> int:
    return sum(store.read(SETS, ["cases"], suite=suite, set_hash=LOG_SET)["cases"].to_pylist())


def has_logged_cases(evaluation: "Evaluation", suite: str) -> bool:
    """Whether the suite's cases are the snapshots of its imported logs, for want of any others."""
    settings = evaluation.settings
    if (own := settings.suites.get(suite)) is None:
        return True
    file = settings.folder / (own.folder or Path(suite)).expanduser() / own.snapshots
    has_own = own.query or "snapshots" in own.model_fields_set or file.exists()
    return not has_own and logged_case_count(evaluation.store, suite) > 0


def system_prompt(evaluation: "Evaluation", suite: str) -> str:
    path = evaluation.selection(suite).prompt
    if path is None:
        return evaluation.suite(suite).prompt
    try:
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise UserError(f"The prompt {path} is over the limit of 1 MB. Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read the prompt {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"The prompt {path} is not UTF-8. Save it again as UTF-8.") from None
    if not text.strip():
        raise UserError(f"The prompt {path} is empty. Write the model's instructions in it.")
    return text


def _price_files(evaluation: "Evaluation", suite: str) -> object:
    if (folder := evaluation.data_folder(suite, "prices")) is None:
        return None
    from explain_eval.intake.prices.files import price_files

    return [_hashes(price_files([folder])), evaluation.settings.prices.model_dump(mode="json")]


def _point_files(evaluation: "Evaluation", suite: str) -> object:
    if (folder := evaluation.data_folder(suite, "points")) is None:
        return None
    from explain_eval.spatial.point_files import point_files

    return [_hashes(point_files(folder)), evaluation.settings.points.model_dump(mode="json")]


def _suite_files(evaluation: "Evaluation", suite: str) -> object:
    from explain_eval.scoring.custom.cases import load_cases
    from explain_eval.scoring.custom.files import source_files

    if has_logged_cases(evaluation, suite):
        return logged_case_count(evaluation.store, suite)  # They are only ever added to.
    own, folder = evaluation.settings.suites[suite], evaluation.settings.folder
    # What a query reads cannot be known, so its result is hashed.
    queried = own.query and load_cases(suite, own, folder)
    return [_hashes(source_files(suite, own, folder)), own.model_dump(mode="json"), queried]


def _battery(evaluation: "Evaluation", suite: str) -> object:
    return [evaluation.settings.battery.model_dump(), evaluation.settings.solver]


def _draw(evaluation: "Evaluation", suite: str) -> object:
    selection = evaluation.selection(suite)
    return selection.cases and [selection.cases, selection.seed]


def _instructions(evaluation: "Evaluation", name: str) -> object:
    suite = evaluation.suite(name)
    # A user's hook may change how snapshots are written out.
    hook = None if name in BUILT_IN_SUITES else suite.version
    request = evaluation.settings.request.model_dump()
    return [system_prompt(evaluation, name), json.dumps(suite.schema), request, hook]


def _scorer(evaluation: "Evaluation", suite: str) -> object:
    return evaluation.suite(suite).version


def _calls(store: Store, suite: str, model: str) -> object:
    """Calls are only ever added, so their counts stand for them."""
    runs = stored_runs(store, suite=suite, model=model)
    return [[(run.run_id, run.repeats) for run in runs], answers_by_series(store, runs)]


def _readings(store: Store, suite: str, model: str) -> object:
    runs = [run for run in stored_runs(store, suite=suite, model=model) if run.reader_id]
    return [[(run.run_id, run.reader, run.reader_id) for run in runs], readings_by_reader(store, runs)]


def _results(evaluation: "Evaluation") -> object:
    tables = {table.name for table in (RUNS, RUN_STATISTICS, BASELINE_PINS)}
    files = [file for file in _live_files(evaluation.store) if file[0] in tables]
    return [files, evaluation.settings.reference.model_dump()]


def _live_files(store: Store) -> list[tuple[str, str]]:
    """Stored files never change, so their names stand for what they hold."""
    return [(part.table, part.file) for part in store.manifest().parts if part.until is None]


def _hashes(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """Each file's name and content hash. Where it lies, and when it was touched, do not count."""
    return sorted((path.name, _file_hash(path, path.stat().st_ctime_ns)) for path in paths)


@lru_cache(maxsize=4096)
def _file_hash(path: Path, changed_ns: int) -> str:
    """`changed_ns` is here for the cache, which spares the daemon reading every file on every tick."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
