"""A user's suite, put together from its folder and settings."""

from functools import partial
from pathlib import Path

from explain_eval.errors import UserError
from explain_eval.scoring.custom.checks import check_docs, check_names, judge
from explain_eval.scoring.custom.files import read_prompt, read_schema, read_text, suite_folder
from explain_eval.scoring.custom.hook import extended
from explain_eval.scoring.custom.schema import field_names, has_field
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.suite import Suite
from explain_eval.scoring.version import scorer_version

_CHECK_SETTINGS = {"grounded", "min_words", "max_words", "equal", "stated"}


def load_suite(name: str, settings: SuiteSettings, base_dir: Path) -> Suite:
    """`base_dir` is where the settings file lies."""
    folder = suite_folder(name, settings, base_dir)
    schema = read_schema(folder / settings.reply_schema)
    for field in (*settings.equal, *(field for fields in settings.stated.values() for field in fields)):
        if not has_field(schema, field):
            raise UserError(
                f"[suites.{name}] checks the reply field {field!r}, which is not in "
                f"{folder / settings.reply_schema}; its fields are {', '.join(field_names(schema))}."
            )
    hook = read_text(folder / settings.hook) if settings.hook else ""
    rules = settings.model_dump_json(include=_CHECK_SETTINGS) + hook
    suite = Suite(
        name=name,
        version=scorer_version(Path(__file__).parent, settings=rules),
        prompt=read_prompt(folder / settings.prompt),
        schema=schema,
        checks=check_names(settings),
        check_docs=check_docs(settings),
        judge=partial(judge, settings),
    )
    return extended(suite, hook, folder / settings.hook) if settings.hook else suite
