"""The product as users get it: installed outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.running import query
from tests.serving import dagster_ui, run_statuses

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_its_suites_and_the_ui_in_an_empty_folder(tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/explain-eval"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", package], check=True)
    # The dependencies are borrowed. A path added this way brings none of its own links to the checkout.
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    folder = tmp_path / "empty"
    folder.mkdir()
    where = subprocess.check_output(
        [python, "-c", "import explain_eval; print(explain_eval.__file__)"], cwd=folder
    )
    assert where.startswith(bytes(packages))

    subprocess.run([program, "init"], cwd=folder, check=True)
    subprocess.run([program, "run"], cwd=folder, check=True)
    passing = "SELECT suite FROM runs WHERE model = 'template' AND pass_rate = 1 ORDER BY 1"
    assert query(folder / "results", passing) == [("dispatch",), ("invoice",), ("search",)]
    with dagster_ui([program, "ui"], folder) as url:
        assert run_statuses(url) == ["SUCCESS"]
