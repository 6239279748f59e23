"""A user's Python hook: a file whose `extend(suite)` returns the suite with more to it."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, replace
from inspect import isfunction
from pathlib import Path
from types import ModuleType
from typing import Any

from explain_eval.errors import UserError
from explain_eval.scoring.suite import Fault, Finding, Judgement, Reply, Snapshot, Suite

Check = Callable[[Reply, Snapshot], Iterable[Finding] | None]


def with_check(suite: Suite, name: str, check: Check) -> Suite:
    """`suite` with one more check, which gives its findings, or None where it does not apply.

    The report explains the check with the first paragraph of its docstring.
    """

    def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
        judgement = suite.judge(reply, snapshot)
        findings: object = check(reply, snapshot)
        if findings is None:
            return replace(judgement, not_applicable=judgement.not_applicable | {name})
        if not isinstance(findings, Iterable):
            raise TypeError(f"the check {name!r} gave {findings!r}, but must give its findings, or None")
        return replace(judgement, findings=[*judgement.findings, *findings])

    doc = (check.__doc__ or "").strip().partition("\n\n")[0] if isfunction(check) else ""
    return replace(
        suite, checks=(*suite.checks, name), judge=judge, check_docs={**suite.check_docs, name: doc}
    )


def extended(suite: Suite, source: str, file: Path) -> Suite:
    """Run the hook. Whenever its code fails, now or later, the error names the line."""
    module = ModuleType(f"explain_eval_hook_{suite.name}")
    module.__file__ = str(file)
    # Dataclasses look their module up here.
    sys.modules[module.__name__] = module
    with _blaming(file):
        # Importing it could run stale bytecode after a quick edit, and the version is this source's hash.
        exec(compile(source, file, "exec"), vars(module))
        if not callable(getattr(module, "extend", None)):
            raise UserError(f"{file} has no function extend(suite); add one that returns the suite.")
        result: Suite = _guarded(module.extend, file, "extend", Suite)(suite)
        for problem in _problems(result):
            raise UserError(f"{file}: {problem}.")
        reply_types = (str if result.schema is None else Mapping, type(None))
        return replace(
            result,
            name=suite.name,
            version=suite.version,
            checks=tuple(result.checks),
            judge=_with_sound_findings(_guarded(result.judge, file, "judge", Judgement), result, file),
            render=_guarded(result.render, file, "render", str),
            templates={
                name: _guarded(write, file, f"the template {name!r}", *reply_types)
                for name, write in result.templates.items()
            },
            faults=tuple(
                replace(fault, plant=_guarded(fault.plant, file, f"the fault {fault.name!r}", *reply_types))
                for fault in result.faults
            ),
        )


def _problems(suite: Suite) -> Iterator[str]:
    checks = ("valid_reply", *suite.checks)
    if len(set(checks)) < len(checks):
        yield f"two checks share a name among {', '.join(checks)}; rename yours"
    if not isinstance(suite.templates, Mapping):
        yield 'templates must be named; write templates={"plain": your_function}'
    if suite.faults and not suite.templates:
        yield "faults are planted in a template; add one, or remove the faults"
    for fault in suite.faults:
        if not isinstance(fault, Fault):
            yield f"{fault!r:.60} is no Fault; write from explain_eval import Fault"
        elif not fault.aimed or not set(fault.aimed) <= set(checks):
            yield f"{fault!r:.60} is not aimed at a known check; give a tuple from {', '.join(checks)}"


def _with_sound_findings(
    judge: Callable[[Reply, Snapshot], Judgement], suite: Suite, file: Path
) -> Callable[[Reply, Snapshot], Judgement]:
    """Catches a finding that would be counted under no check, or that could not be stored."""

    def checked(reply: Reply, snapshot: Snapshot) -> Judgement:
        judgement = judge(reply, snapshot)
        for finding in judgement.findings:
            if not isinstance(finding, Finding) or finding.check not in suite.checks:
                raise UserError(
                    f"{file}: a check gave {finding!r:.60}; give a Finding that names one of "
                    f"{', '.join(suite.checks)}."
                )
            if tuple(map(type, astuple(finding))) != (str, str, str, int, int, str, str, str):
                raise UserError(
                    f"{file}: in {finding!r:.200}, make start and end integers, and the rest text."
                )
        return judgement

    return checked


def _guarded(function: Callable[..., Any], file: Path, what: str, *returns: type) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        with _blaming(file):
            result = function(*arguments)
        if not isinstance(result, returns):
            raise UserError(
                f"{file}: {what} returned {type(result).__name__}; return a {returns[0].__name__}."
            )
        return result

    return call


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"{file}{lines[-1] if lines else ''}: {cause:.300}; mend the hook.") from error
