"""Measures whether a language model's explanations of computed results are true.

The names below are the public interface. Each is imported when it is first used, so that `check` does not
wait for Dagster or DuckDB.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explain_eval.asserting import assert_truthful as assert_truthful
    from explain_eval.checking import check as check
    from explain_eval.connecting import connect as connect
    from explain_eval.errors import UserError as UserError
    from explain_eval.evaluating import evaluate as evaluate
    from explain_eval.pipeline.definitions import build_defs as build_defs
    from explain_eval.pipeline.results import Results as Results
    from explain_eval.scoring.custom.hook import with_check as with_check
    from explain_eval.scoring.suite import Fault as Fault
    from explain_eval.scoring.suite import Finding as Finding
    from explain_eval.scoring.suite import Suite as Suite
    from explain_eval.scoring.verdicts import Verdict as Verdict

_MODULES = {
    "assert_truthful": "asserting",
    "build_defs": "pipeline.definitions",
    "check": "checking",
    "connect": "connecting",
    "evaluate": "evaluating",
    "Fault": "scoring.suite",
    "Finding": "scoring.suite",
    "Results": "pipeline.results",
    "Suite": "scoring.suite",
    "UserError": "errors",
    "Verdict": "scoring.verdicts",
    "with_check": "scoring.custom.hook",
}
__all__ = list(_MODULES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return value
