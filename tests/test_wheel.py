"""An installed wheel: the walk-through in docs/logs.md as written, and a read-only install."""

import os
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.running import query

ROOT = Path(__file__).parents[1]
# A block that is not shell is the file named just before it.
BLOCK = re.compile(r"(?:`(?P<file>[\w.]+)`:)?\n\n```(?P<language>\w+)\n(?P<body>.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's `bin` folder, and its package. The dependencies are borrowed from this environment."""
    folder, pip = tmp_path_factory.mktemp("wheel"), [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    venv.create(folder / "env", symlinks=True)
    [wheel], [packages] = folder.glob("*.whl"), folder.glob("env/lib/*/site-packages")
    subprocess.run([*pip, "--python", folder / "env/bin/python", "install", "--no-deps", wheel], check=True)
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return folder / "env/bin", packages / "explain_eval"


@pytest.mark.slow
def test_a_log_becomes_a_report_and_a_gate_on_the_users_function(installed, tmp_path):
    def run(command):
        program, *arguments = shlex.split(command)
        return subprocess.run(
            [installed[0] / program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    outputs = {}
    for block in BLOCK.finditer((ROOT / "docs/logs.md").read_text("utf-8").split("\n## ")[1]):
        if block["file"]:
            (tmp_path / block["file"]).write_text(block["body"])
            continue
        for command in block["body"].splitlines():
            done = run(command)
            assert done.returncode == 0, f"{command}\n{done.stderr}"
            outputs[command.split()[1]] = done.stdout

    assert re.search(r"v2 +8 +\$945", outputs["sql"])
    assert "Gate passed" in outputs["run"]
    rates = "SELECT model, passed, graded FROM runs WHERE latest AND NOT stale ORDER BY model"
    assert query(tmp_path / "results", rates) == [("python:app:explain", 6, 6), ("v1", 6, 6), ("v2", 1, 2)]
    assert "python:app:explain" in (tmp_path / "results/report.html").read_text("utf-8")

    app = tmp_path / "app.py"
    app.write_text(app.read_text().replace("bill['total_usd']", "bill['total_usd'] * 3"))
    assert run(command).returncode == 1


@pytest.mark.slow
def test_a_copy_with_nowhere_to_cache_still_solves(installed, tmp_path):
    """A file in the place of each folder stands for a read-only one, as rights do not stop root."""
    programs, package = installed
    for folder in (package / "solvers", package / "spatial"):
        subprocess.run(["rm", "-r", folder / "__pycache__"], check=True)
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    nowhere = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/cache")}
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | nowhere
    subprocess.run([programs / "explain-eval", "run"], cwd=tmp_path, env=environment, check=True)
    assert query(tmp_path / "results", "SELECT count(*) FROM runs WHERE graded > 0") == [(4,)]
