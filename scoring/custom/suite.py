"""A user's suite, put together from its folder and settings."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from explain_eval.errors import UserError
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.custom.checks import check_docs, check_names, judge
from explain_eval.scoring.custom.files import (
    instruction_files,
    read_prompt,
    read_schema,
    read_text,
    suite_folder,
)
from explain_eval.scoring.custom.hook import extended
from explain_eval.scoring.custom.schema import field_names, has_field
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.custom.template import write_reply
from explain_eval.scoring.suite import Fault, Suite
from explain_eval.scoring.text import PROMPT
from explain_eval.scoring.text_template import FAULTS
from explain_eval.scoring.version import scorer_version
from explain_eval.source_files import digest, own_imports

_CHECK_SETTINGS = {"grounded", "attributed", "glossary", "min_words", "max_words", "equal", "stated"}


def load_suite(name: str, settings: SuiteSettings, base_dir: Path) -> Suite:
    """`base_dir` is where the settings file lies. With no schema file, a reply is plain text."""
    prompt, schema_file = instruction_files(name, settings, base_dir)
    schema = read_schema(schema_file) if schema_file else None
    for field in (*settings.equal, *(field for fields in settings.stated.values() for field in fields)):
        if schema is None or not has_field(schema, field):
            lacking = (
                f"{schema_file}; its fields are {', '.join(field_names(schema))}"
                if schema
                else "a reply of plain text; add a schema.json"
            )
            raise UserError(f"[suites.{name}] checks the reply field {field!r}, which is not in {lacking}.")
    hook_file = suite_folder(name, settings, base_dir) / settings.hook if settings.hook else None
    hook = read_text(hook_file) if hook_file else ""
    imported = digest(own_imports(hook_file)) if hook_file else ""
    suite = Suite(
        name=name,
        version=scorer_version(
            Path(__file__).parent,
            settings=settings.model_dump_json(include=_CHECK_SETTINGS) + hook + imported,
        ),
        prompt=read_prompt(prompt) if prompt else PROMPT,
        schema=schema,
        checks=check_names(settings),
        check_docs=check_docs(settings),
        judge=partial(judge, settings, Glossary(**dict(settings.glossary))),
    )
    whole = extended(suite, hook, hook_file) if hook_file else suite
    # No rule can tell what would pass a hook's own checks.
    if whole.templates or whole.checks != suite.checks:
        return replace(whole, faults=tuple(_also_attributed(fault, whole) for fault in whole.faults))
    faults = tuple(fault for fault in FAULTS if set(fault.aimed) <= set(suite.checks) and not settings.stated)
    return replace(whole, templates={"plain": partial(write_reply, settings, whole.schema)}, faults=faults)


def _also_attributed(fault: Fault, suite: Suite) -> Fault:
    """An invented figure may by chance be some other value of the data, and then it fails `attributed`."""
    is_either = "grounded" in fault.aimed and "attributed" in suite.checks
    return replace(fault, aimed=tuple(dict.fromkeys((*fault.aimed, "attributed")))) if is_either else fault
