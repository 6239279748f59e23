"""`explain_eval.evaluate`, and the refusal to spend unasked that it shares with `run`."""

import asyncio

import pytest

from explain_eval import UserError, evaluate
from tests.loopback import Reply
from tests.own_data import write_prices
from tests.running import cli


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_prices(tmp_path / "data", days=12)
    return {"suites": "dispatch", "data": "data", "cases": 4}


def test_it_works_inside_a_running_event_loop_and_shows_as_a_table(small, model_server):
    async def cell():
        return evaluate(["openai:<b>", "template"], **small, yes=True, min_rate=0.3)

    results = asyncio.run(cell())
    assert (results.passed, results.report.is_file(), len(results.comparisons)) == (True, True, 1)
    assert results.to_pandas().set_index("model")["passed"].to_dict() == {"openai:<b>": 4, "template": 4}
    assert "<td>4/4</td>" in results._repr_html_()
    assert "<b>" not in results._repr_html_()
    assert "4/4" in repr(results)


def test_it_spends_only_with_a_yes_or_a_cap_and_a_failed_gate_is_no_error(small, model_server, tmp_path):
    model_server.respond = lambda call: Reply(text="{}")
    with pytest.raises(UserError, match=r"4 calls.*yes=True.*max_cost_usd="):
        evaluate("openai:m", **small)
    assert (model_server.calls, (tmp_path / "results").exists()) == ([], False)
    assert evaluate("openai:m", **small, max_calls=3).exit_code == 3
    assert evaluate("openai:m", **small, max_calls=4, min_rate=0.3).exit_code == 1
    # With nothing left to pay for, there is nothing to confirm.
    assert evaluate("openai:m", **small).passed


def test_outside_a_terminal_run_refuses_to_spend_unasked(small, model_server, tmp_path):
    done = cli(
        "run", "--suite", "dispatch", "--data", "data", "--cases", 4, "--model", "openai:m", cwd=tmp_path
    )
    assert (done.returncode, model_server.calls) == (2, [])
    assert "--yes" in done.stderr.splitlines()[-1]
