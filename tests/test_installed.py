"""The product as users get it: installed outside the checkout."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.running import query
from tests.serving import dagster_ui, run_statuses

ROOT = Path(__file__).parents[1]
THEIR_CODE = "raise SystemExit('a package of the project was imported')"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_its_suites_and_the_ui_beside_a_project(tmp_path, source, monkeypatch):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+file://{ROOT}"
    if source == "wheel":
        # With no options, this makes the sdist and then the wheel from the sdist.
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/explain-eval"
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    folder = tmp_path / "project"
    theirs = [place / name / "__init__.py" for place in (packages, folder) for name in ("assets", "pipeline")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text(THEIR_CODE)
    before = set(packages.iterdir())
    subprocess.run([*pip, "--python", python, "install", "--no-deps", package], check=True)
    assert {path.name.partition("-")[0] for path in set(packages.iterdir()) - before} == {"explain_eval"}
    # The dependencies are borrowed. A path added this way brings none of its own links to the checkout.
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    monkeypatch.setenv("PYTHONPATH", ".")
    where = subprocess.check_output(
        [python, "-c", "import explain_eval; print(explain_eval.__file__)"], cwd=folder
    )
    assert where.startswith(bytes(packages))

    subprocess.run([program, "init"], cwd=folder, check=True)
    subprocess.run([program, "run"], cwd=folder, check=True)
    passing = "SELECT suite FROM runs WHERE model = 'template' AND pass_rate = 1 ORDER BY 1"
    assert query(folder / "results", passing) == [("dispatch",), ("invoice",), ("search",)]
    assert ("148e8bdf4761",) in query(folder / "results", "SELECT set_hash FROM sets")
    with dagster_ui([program, "ui"], folder) as url:
        assert set(run_statuses(url)) == {"SUCCESS"}

    subprocess.run([*pip, "--python", python, "uninstall", "--yes", "explain-eval"], check=True)
    assert [path.read_text() for path in theirs] == [THEIR_CODE] * len(theirs)
