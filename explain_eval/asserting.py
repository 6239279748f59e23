"""An assertion for test suites, whose failure shows each wrong claim in its sentence."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from explain_eval.checking import check
from explain_eval.pipeline.terminal import printable
from explain_eval.scoring.plain_data import plain_data
from explain_eval.scoring.replies import parse_reply, texts_of
from explain_eval.scoring.suite import Finding, Suite
from explain_eval.scoring.verdicts import Verdict

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?![a-z\d\s])|\n")
_CONTEXT_CHARACTERS = 120


def assert_truthful(
    reply: object,
    data: object,
    suite: Suite | str | None = None,
    *,
    reader: str | None = None,
    home: str | Path | None = None,
) -> Verdict:
    """Raise `AssertionError` unless `check` passes the reply. The arguments are those of `check`."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    verdict = check(reply, data, suite, reader=reader, home=home)
    if verdict.passed:
        return verdict
    texts = _texts(plain_data(reply, "reply"))
    counts = ", ".join(f"{count} {status}" for status, count in verdict.counts.items())
    lines = [f"The reply fails {', '.join(verdict.failed_checks)}. Claims: {counts}."]
    for finding in verdict.findings:
        lines += ["", *map(printable, _described(finding, texts))]
    raise AssertionError("\n".join(lines))


def _texts(reply: object) -> dict[str, str]:
    """Each field that a finding can name. Raw text may be a JSON object, with a fence around it."""
    as_object = parse_reply(reply, {}).reply if isinstance(reply, str) else None
    return dict([*texts_of(reply), *texts_of(as_object)])


def _described(finding: Finding, texts: Mapping[str, str]) -> Iterator[str]:
    text = texts.get(finding.field, "")
    spanned = finding.start < finding.end <= len(text)
    said = _in_sentence(text, finding.start, finding.end) if spanned else finding.claimed
    yield f"  said:  {': '.join(filter(None, (finding.field, said))) or 'nothing'}"
    yield f"  truth: {finding.truth}" + (f" (at {finding.path})" if finding.path else "")
    yield f"  check: {finding.check} ({finding.kind})"


def _in_sentence(text: str, start: int, end: int) -> str:
    """The span in brackets, with the rest of its sentence around it."""
    before = _SENTENCE_BREAK.split(text[:start] + "[")[-1].lstrip()
    after = _SENTENCE_BREAK.split(text[end - 1 :], maxsplit=1)[0][1:].rstrip()
    if len(before) > _CONTEXT_CHARACTERS:
        before = f"...{before[-_CONTEXT_CHARACTERS:]}"
    if len(after) > _CONTEXT_CHARACTERS:
        after = f"{after[:_CONTEXT_CHARACTERS]}..."
    return f"{before}{text[start:end]}]{after}"
