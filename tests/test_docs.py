"""The docs' Python examples, run as they are written, and their links."""

import re
from pathlib import Path

import pytest

import explain_eval

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def follow(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def test_the_page_on_python_works_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = follow("python.md")
    assert "claimed" in capsys.readouterr().out
    with pytest.raises(AssertionError) as raised:
        names["test_the_summary_is_true"]()
    [shown] = blocks("python.md", "text")
    assert shown.rstrip() in str(raised.value)


def test_the_page_names_the_whole_public_interface():
    page = (DOCS / "python.md").read_text("utf-8")
    assert [name for name in explain_eval.__all__ if not re.search(rf"[`.]{name}\b", page)] == []


def test_the_readme_prints_what_it_says(capsys):
    follow("../README.md")
    [block] = blocks("../README.md", "python")
    assert capsys.readouterr().out == block.rpartition("# ")[2]


@pytest.mark.parametrize("page", ["dispatch.md", "search.md"])
def test_the_libraries_work_as_shown(page, capsys):
    follow(page)
    assert capsys.readouterr().out


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in (DOCS.parent / "README.md", *DOCS.glob("*.md"))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
        for target in [page.parent / (file or page.name)]
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
