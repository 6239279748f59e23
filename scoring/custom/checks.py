"""The checks that settings can ask for in a user's suite."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from explain_eval.errors import UserError
from explain_eval.scoring.claims.agreement import agrees
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.length import check_length
from explain_eval.scoring.reading.mentions import Mention, find_mentions
from explain_eval.scoring.replies import texts_of
from explain_eval.scoring.suite import Claim, Finding, Judgement, Reply, Snapshot
from explain_eval.scoring.text import CHECKS, judge_text

_MISSING = object()


def check_names(settings: SuiteSettings) -> tuple[str, ...]:
    asked_for = {
        "grounded": settings.grounded,
        "attributed": settings.grounded and settings.attributed,
        "length": settings.min_words is not None or settings.max_words is not None,
        "equal": settings.equal,
        "stated": settings.stated,
    }
    return tuple(name for name, asked in asked_for.items() if asked)


def check_docs(settings: SuiteSettings) -> dict[str, str]:
    pairs = "; ".join(f"{field} equals {path}" for field, path in settings.equal.items())
    return {
        "equal": f"These fields of the reply match the data: {pairs}.",
        "stated": f"It states these values from the data: {', '.join(settings.stated)}.",
    }


def snapshot_problems(snapshot: Snapshot, settings: SuiteSettings) -> Iterator[str]:
    """What keeps the checks from being made against this snapshot."""
    for path in (*settings.equal.values(), *settings.stated):
        if value_at(snapshot, path) is _MISSING:
            yield f"the snapshot has no field {path!r}, which a check needs"
    for path in settings.stated:
        figure = value_at(snapshot, path)
        is_figure = type(figure) in (int, float) or (
            isinstance(figure, str) and len(find_mentions(figure)) == 1
        )
        if not (is_figure or figure is None):
            yield f"{path!r} must be stated, but is not one number, date or time"


def judge(settings: SuiteSettings, glossary: Glossary, reply: Reply, snapshot: Snapshot) -> Judgement:
    for problem in snapshot_problems(snapshot, settings):
        raise UserError(f"Cannot score the reply: {problem}; mend the snapshot, or the suite's settings.")
    texts = dict(texts_of(reply))
    checks = [check for check in CHECKS if check in check_names(settings)]
    prose = judge_text(glossary, checks, reply, snapshot) if checks else Judgement()
    # A field that must equal a value is checked as a whole.
    findings = [finding for finding in prose.findings if finding.field not in settings.equal]
    claims = [claim for claim in prose.claims if claim.field not in settings.equal]
    for field, path in settings.equal.items():
        claimed, truth = value_at(reply, field), value_at(snapshot, path)
        is_equal, end = _are_equal(claimed, truth), len(_shown(claimed))
        claims.append(
            Claim(field, 0, end, "supported" if is_equal else "contradicted", (path,), _shown(truth))
        )
        if not is_equal:
            findings.append(
                Finding("equal", "wrong_value", field, 0, end, _shown(claimed), _shown(truth), path)
            )
    findings += check_length(texts.values(), settings.min_words or 0, settings.max_words)
    figures = {path: figure for path in settings.stated if (figure := value_at(snapshot, path)) is not None}
    for path, figure in figures.items():
        findings += _unstated(texts, settings.stated[path], path, figure)
    return Judgement(findings, claims, frozenset(["stated"] if settings.stated and not figures else []))


def value_at(value: Any, path: str) -> Any:
    """What a dotted path such as `lines.0.amount` leads to, or `_MISSING`."""
    for key in path.split("."):
        if isinstance(value, Mapping):
            value = value.get(key, _MISSING)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return _MISSING
    return value


def _are_equal(claimed: Any, truth: Any) -> bool:
    if {type(claimed), type(truth)} in ({float}, {float, int}):
        # A sum of cents can be a last binary digit away from the decimal that a model writes.
        return math.isclose(claimed, truth, rel_tol=1e-14)
    return type(claimed) is type(truth) and bool(claimed == truth)


def _shown(value: Any) -> str:
    if value is _MISSING:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unstated(texts: Mapping[str, str], fields: tuple[str, ...], path: str, figure: Any) -> Iterator[Finding]:
    truth = find_mentions(figure)[0] if isinstance(figure, str) else Figure(0, 0, "number", figure, 0)
    within = tuple(f"{field}." for field in fields)
    for field, text in texts.items():
        if (not fields or f"{field}.".startswith(within)) and any(
            _states(said, truth) for said in find_mentions(text)
        ):
            return
    yield Finding(
        "stated", "not_stated", next(iter(fields or texts), ""), 0, 0, "", f"{path}: {figure}", path
    )


def _states(said: Mention, truth: Mention) -> bool:
    """A month alone does not state a date.

    A figure's unit is for the other checks, and so is a sign left out.
    """
    if isinstance(said, Date):
        return (
            isinstance(truth, Date)
            and bool(said.readings[0].day or not truth.readings[0].day)
            and any(map(said.could_be, truth.readings))
        )
    if isinstance(said, Clock):
        return isinstance(truth, Clock) and said.within(truth.readings) is not None
    if not isinstance(truth, Figure) or said.value < 0 < truth.value:
        return False
    sizes = {1.0, said.unit_size, 100.0 if said.kind == "share" else 1.0}
    return any(agrees(abs(said.value), said.step, said.hedge, abs(truth.value) * size) for size in sizes)
