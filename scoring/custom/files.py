"""Reading the files of a user's suite, with a plain error for each way in which one can be wrong."""

from pathlib import Path
from typing import Any

import orjson

from explain_eval.errors import UserError
from explain_eval.scoring.custom.checks import snapshot_problems
from explain_eval.scoring.custom.schema import Schema, check_schema
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.suite import Snapshot

MAX_NESTING = 32
# No model's context holds more than this of one prompt, schema or snapshot.
MAX_CHARACTERS = 4_000_000
MAX_ID_CHARACTERS = 100


def suite_folder(name: str, settings: SuiteSettings, base_dir: Path) -> Path:
    folder = base_dir / (settings.folder or Path(name)).expanduser()
    if not folder.is_dir():
        raise UserError(
            f"Suite {name} has no folder at {folder}; create it, or set folder in [suites.{name}]."
        )
    return folder


def source_files(name: str, settings: SuiteSettings, base_dir: Path) -> list[Path]:
    """The files that define the suite. Each of them exists."""
    folder = suite_folder(name, settings, base_dir)
    files = [settings.prompt, settings.reply_schema, settings.snapshots, settings.hook]
    return [_existing(folder / file) for file in files if file]


def read_text(file: Path) -> str:
    try:
        return _existing(file).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8 text (byte {error.start:,}); save it as UTF-8.") from error
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}; check its permissions.") from error


def read_prompt(file: Path) -> str:
    prompt = read_text(file)
    if not prompt.strip():
        raise UserError(f"{file} is empty; write the model's instructions in it.")
    _check_size(prompt, str(file))
    return prompt


def read_schema(file: Path) -> Schema:
    schema = _json_object(read_text(file), file, 1)
    # Editors add this, but it only names the dialect, and providers have their own.
    schema.pop("$schema", None)
    check_schema(schema, file)
    return schema


def load_cases(name: str, settings: SuiteSettings, base_dir: Path) -> dict[str, Snapshot]:
    """Snapshots by case id, in the file's order.

    A line is a snapshot, or holds one under `snapshot` as the input of `score` does. Its `id` names the
    case, and failing that its line number does.
    """
    file = suite_folder(name, settings, base_dir) / settings.snapshots
    cases: dict[str, Snapshot] = {}
    # Unlike splitlines(), this leaves alone the Unicode line separators that JSON strings may hold.
    for number, line in enumerate(read_text(file).split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        record = _json_object(line, file, number)
        case_id = _case_id(record.get("id", f"L{number:04d}"), place)
        if case_id in cases:
            raise UserError(f"{place}: the id {case_id!r} is used twice; give each case its own.")
        cases[case_id] = record["snapshot"] if isinstance(record.get("snapshot"), dict) else record
        for problem in snapshot_problems(cases[case_id], settings):
            raise UserError(f"{place}: {problem}; mend the line, or [suites.{name}].")
    if not cases:
        raise UserError(f"{file} holds no snapshots; write one JSON object on each line.")
    return cases


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise UserError(f"{file} is missing; create it, or give its name in the suite's settings.")
    return file


def _case_id(value: object, place: str) -> str:
    case_id = str(value)
    if (
        type(value) not in (str, int)
        or not 0 < len(case_id) <= MAX_ID_CHARACTERS
        or not case_id.isprintable()
    ):
        raise UserError(
            f"{place}: the id cannot name a case; use a whole number, or up to {MAX_ID_CHARACTERS} "
            "printable characters."
        )
    return case_id


def _check_size(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{place}: over {MAX_CHARACTERS:,} characters, too long to send; shorten it.")


def _json_object(text: str, file: Path, first_line: int) -> dict[str, Any]:
    place = f"{file}, line {first_line}"
    _check_size(text, place)
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise UserError(
            f"{file}, line {first_line + error.lineno - 1}, column {error.colno}: not JSON ({error.msg}); "
            "mend it. A schema is one object, and a snapshot is one object on one line."
        ) from error
    if not isinstance(value, dict):
        raise UserError(f"{place}: not a JSON object; write it as {{...}}, and not within a list.")
    if _is_too_deep(value):
        raise UserError(f"{place}: nested over {MAX_NESTING} levels deep; flatten it.")
    return value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
    return any(isinstance(inner, dict | list) for inner in level)
