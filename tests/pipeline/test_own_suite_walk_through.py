import re
import shlex
from pathlib import Path

import pytest

from tests.running import cli, query

PAGE = Path(__file__).parents[2] / "docs" / "own-suite.md"
# A block that is not shell is added to the file named just before it.
BLOCK = re.compile(r"(?:`(?P<file>[\w./-]+)`:)?\n\n```(?P<language>\w+)\n(?P<body>.*?)```", re.DOTALL)


def follow(folder):
    for block in BLOCK.finditer(PAGE.read_text("utf-8")):
        if block["language"] == "sh":
            for command in block["body"].splitlines():
                result = cli(*shlex.split(command)[1:], cwd=folder)
                assert result.returncode == 0, f"{command}\n{result.stderr}"
        else:
            (folder / block["file"]).parent.mkdir(exist_ok=True)
            with (folder / block["file"]).open("a") as file:
                file.write(block["body"])


@pytest.mark.slow
def test_the_walk_through_works_as_written(tmp_path):
    follow(tmp_path)

    home = tmp_path / "results"
    passed = "SELECT passed, graded FROM runs WHERE model = 'template' AND latest AND NOT stale"
    assert query(home, passed) == [(3, 3)]
    assert query(home, "SELECT ok FROM self_test WHERE name = 'no carrier'") == [(True,)] * 3
    assert "parcel" in (home / "report.html").read_text("utf-8")
