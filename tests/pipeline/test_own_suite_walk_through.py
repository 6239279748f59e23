import json
import re
import shlex
from pathlib import Path

import pytest

from tests.running import cli, query

PAGE = Path(__file__).parents[2] / "docs" / "own-suite.md"
# A block that is not shell is added to the file named just before it.
BLOCK = re.compile(r"(?:`(?P<file>[\w./-]+)`:)?\n\n```(?P<language>\w+)\n(?P<body>.*?)```", re.DOTALL)


def follow(folder):
    """Does as the page says, and gives the output of each command by its text."""
    outputs = {}
    for block in BLOCK.finditer(PAGE.read_text("utf-8")):
        if block["language"] == "sh":
            for command in block["body"].splitlines():
                result = cli(*shlex.split(command)[1:], cwd=folder)
                assert result.returncode == 0, f"{command}\n{result.stderr}"
                outputs[command] = result.stdout
        else:
            (folder / block["file"]).parent.mkdir(exist_ok=True)
            with (folder / block["file"]).open("a") as file:
                file.write(block["body"])
    return outputs


@pytest.mark.slow
def test_the_walk_through_works_as_written(tmp_path):
    outputs = follow(tmp_path)

    checks = json.loads(outputs["explain-eval score replies.jsonl"])["checks"]
    assert [check for check, result in checks.items() if result == "fail"] == ["grounded", "equal"]
    home = tmp_path / "results"
    passed = "SELECT suite, passed, graded FROM runs WHERE model = 'template' AND NOT stale ORDER BY suite"
    assert query(home, passed) == [("invoice", 12, 12), ("parcel", 3, 3)]
    assert query(home, "SELECT count(*) > 0 FROM findings WHERE suite = 'invoice'") == [(True,)]
    assert query(home, "SELECT ok FROM self_test WHERE name = 'carrier dropped'") == [(True,)] * 3
    assert "parcel" in (home / "report.html").read_text("utf-8")
