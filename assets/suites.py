"""The suites that the settings give: the two built in, and the user's own."""

from dataclasses import replace

from explain_eval.assets.settings import Settings
from explain_eval.errors import UserError
from explain_eval.scoring.sets import short_hash
from explain_eval.scoring.suite import Snapshot, Suite

# The keys by which a built-in suite's snapshot is known.
_SNAPSHOT_KEYS = {
    "dispatch": {"charging", "selling", "battery", "totals"},
    "search": {"query", "tree", "totals", "trace"},
}


def built_in_suite_of(snapshot: Snapshot) -> str | None:
    keys = snapshot.keys() if isinstance(snapshot, dict) else set()
    return next((name for name, needed in _SNAPSHOT_KEYS.items() if needed <= keys), None)


def load_suite(settings: Settings, name: str) -> Suite:
    suite = _suite_named(settings, name)
    if settings.strict_json:
        return replace(suite, strict_json=True, version=short_hash([suite.version, "strict"]))
    return suite


def _suite_named(settings: Settings, name: str) -> Suite:
    if name == "dispatch":
        from explain_eval.scoring.dispatch.suite import SUITE as DISPATCH

        return DISPATCH
    if name == "search":
        from explain_eval.scoring.search.suite import SUITE as SEARCH

        return SEARCH
    require_suite(settings, name)
    if name not in settings.suites:
        from explain_eval.scoring.text import text_suite

        return text_suite(name)
    from explain_eval.scoring.custom.suite import load_suite as load_own

    return load_own(name, settings.suites[name], settings.folder)


def require_suite(settings: Settings, name: str) -> None:
    if name not in settings.suite_names:
        raise UserError(
            f"There is no suite {name!r}. Use one of {', '.join(settings.suite_names)}, "
            f"or add [suites.{name}] to the settings."
        )
