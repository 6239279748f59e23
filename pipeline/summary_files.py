"""A summary as files for a CI job: Markdown for a pull request, and JUnit XML for a test report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from explain_eval.errors import UserError
from explain_eval.pipeline.summary import SuiteSummary, Summary
from explain_eval.pipeline.summary_words import heading, labels, pair_rows, ranking_rows, remarks
from explain_eval.pipeline.terminal import printable
from explain_eval.warehouse.comparing import FailingCase

# These keep a file short enough to read, and to post as a comment.
FINDINGS_SHOWN, LONGEST_QUOTE = 3, 200
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def clear_files(*paths: Path | None) -> None:
    """Done first, so that a bad path costs no run, and an old result does not outlive an error."""
    for path in filter(None, paths):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}. Give another path.") from None


def write_files(summary: Summary, markdown: Path | None, junit: Path | None) -> None:
    if markdown:
        markdown.write_text("\n\n".join(_markdown(summary)) + "\n", encoding="utf-8")
    if junit:
        junit.write_bytes(_junit(summary))


def _markdown(summary: Summary) -> Iterator[str]:
    yield f"## explain-eval: gate {summary.status}" if summary.gate else "## explain-eval"
    for suite in summary.suites:
        names = labels(suite)
        yield f"### {_text(heading(suite))}"
        yield _table(ranking_rows(suite))
        if summary.gate:
            rulings = [(each.status, names[each.run_id], each.reason) for each in suite.rulings]
            yield _table([("Gate", "Run", "Reason"), *rulings])
        if pairs := pair_rows(suite):
            yield _table(pairs)
        yield from map(_text, remarks(suite))
        for run_id, (count, cases) in suite.failing.items():
            if count:
                yield f"#### {_text(f'{names[run_id]}: {_failing_title(suite, count, cases)}')}"
                yield _table([("Case", "Check", "Claimed", "True"), *_finding_rows(cases)])


def _junit(summary: Summary) -> bytes:
    """A test for each ruling, so that the report fails exactly when the command does."""
    root = ElementTree.Element("testsuites", name="explain-eval")
    for suite in summary.suites:
        group, names = ElementTree.SubElement(root, "testsuite", name=suite.suite), labels(suite)
        for result in suite.results:
            run_id, rate = result.run.run_id, result.overall
            if run_id not in suite.failing:
                continue
            count, cases = suite.failing[run_id]
            lines = [f"{rate.passed}/{rate.graded} passed", _failing_title(suite, count, cases)]
            lines += ["{}: {}: claimed {}; true: {}".format(*row) for row in _finding_rows(cases)]
            detail = "\n".join(map(_xml, lines))
            rulings = [
                (each.rule, each.status, each.reason) for each in suite.rulings if each.run_id == run_id
            ]
            for rule, status, reason in rulings or [("complete", "passed", "every reply was graded")]:
                name = _xml(f"{names[run_id]}: {rule}")
                test = ElementTree.SubElement(group, "testcase", classname=suite.suite, name=name)
                if status == "passed":
                    ElementTree.SubElement(test, "system-out").text = f"{_xml(reason)}\n{detail}"
                else:
                    tag = "failure" if status == "failed" else "error"
                    ElementTree.SubElement(test, tag, message=_xml(reason)).text = detail
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _failing_title(suite: SuiteSummary, count: int, shown: Sequence[FailingCase]) -> str:
    title = f"{count:,} {'newly ' * bool(suite.baseline)}failing case{'s' * (count != 1)}"
    return title + f", of which these are the first {len(shown)}" * (len(shown) < count)


def _finding_rows(cases: Iterable[FailingCase]) -> Iterator[tuple[str, str, str, str]]:
    for case in cases:
        name = case.case_id + f" ({case.passed}/{case.graded} passed)" * (case.graded > 1)
        for check, claimed, truth in case.findings[:FINDINGS_SHOWN] or [("", "", "")]:
            yield name, check, _short(claimed), _short(truth)


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…"


def _table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ("| " + " | ".join(map(_text, row)) + " |" for row in rows)
    return "\n".join([header, "|" + "---|" * len(rows[0]), *body])


def _text(text: str) -> str:
    """A model's words must not become a link, an image, a table cell or, through @, a call to someone."""
    escaped = _MARKUP.sub(lambda found: "\\" + found[0], printable(" ".join(text.split())))
    return escaped.replace("@", "@\u2060")


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))
