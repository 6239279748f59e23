"""Reading the files of a user's suite, with a plain error for each way in which one can be wrong."""

from pathlib import Path
from typing import Any

import orjson

from explain_eval.errors import UserError
from explain_eval.scoring.custom.schema import Schema, check_schema
from explain_eval.scoring.custom.settings import SuiteSettings

MAX_NESTING = 32
# No model's context holds more than this of one prompt, schema or snapshot.
MAX_CHARACTERS = 4_000_000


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
    named = [None if settings.query else settings.snapshots, settings.hook]
    files = [
        *instruction_files(name, settings, base_dir),
        *(file and existing(folder / file) for file in named),
    ]
    return [file for file in files if file]


def instruction_files(name: str, settings: SuiteSettings, base_dir: Path) -> tuple[Path | None, Path | None]:
    """The prompt and the schema. A suite of plain text has no schema, and may do without a prompt."""
    folder = suite_folder(name, settings, base_dir)
    prompt, schema, named = (
        folder / settings.prompt,
        folder / settings.reply_schema,
        settings.model_fields_set,
    )
    if schema.exists() or "reply_schema" in named:
        return existing(prompt), existing(schema)
    return existing(prompt) if prompt.exists() or "prompt" in named else None, None


def read_text(file: Path) -> str:
    try:
        return existing(file).read_text(encoding="utf-8-sig")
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
    schema = _json_object(read_text(file), file)
    # Editors add this, but it only names the dialect, and providers have their own.
    schema.pop("$schema", None)
    check_schema(schema, file)
    return schema


def existing(file: Path) -> Path:
    if not file.is_file():
        raise UserError(f"{file} is missing; create it, or give its name in the suite's settings.")
    return file


def _check_size(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{place}: over {MAX_CHARACTERS:,} characters, too long to send; shorten it.")


def check_extent(text: str, value: object, place: str) -> None:
    _check_size(text, place)
    if _is_too_deep(value):
        raise UserError(f"{place}: nested over {MAX_NESTING} levels deep; flatten it.")


def _json_object(text: str, file: Path) -> dict[str, Any]:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise UserError(
            f"{file}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}); mend it."
        ) from error
    if not isinstance(value, dict):
        raise UserError(f"{file}: not a JSON object; write it as {{...}}, and not within a list.")
    check_extent(text, value, str(file))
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
