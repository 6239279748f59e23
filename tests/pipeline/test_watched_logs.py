import json

import dagster as dg

from explain_eval import build_defs
from tests.pipeline.commands.test_import import row, write
from tests.running import query


def test_the_schedule_imports_a_folder_and_alerts_once_on_a_drop(tmp_path, monkeypatch):
    posted = []
    monkeypatch.setattr("explain_eval.warehouse.alerts._post", lambda _, night: posted.append(night.news))
    settings, home, folder = tmp_path / "explain-eval.toml", tmp_path / "home", tmp_path / "logs"
    folder.mkdir()
    settings.write_text(
        '[reference]\nwebhook_url_env = "HOOK"\n[logs.seats]\nfolder = "logs"\ntime_column = "when"\n'
    )
    defs = build_defs(["seats"], home=home, settings=settings)
    assert defs.resolve_schedule_def("logs_schedule").default_status == dg.DefaultScheduleStatus.RUNNING

    def tick(day, true_replies):
        rows = [row(40 * day + n, n < true_replies, when=f"2026-03-0{day}") for n in range(40)]
        write(folder / f"{day}.jsonl", rows)
        result = defs.resolve_job_def("watch_logs").execute_in_process()
        return {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}

    write(folder / "0.jsonl", [row(n, when="2026-03-01") for n in range(40)])
    assert tick(2, 15) == {"no_drop"}
    (folder / "notes.csv").write_text(json.dumps("no header"))
    assert tick(3, 15) == {"no_drop", "every_row_read"}
    assert query(home, "SELECT status FROM log_history ORDER BY day") == [("baseline",), ("drop",), ("drop",)]
    [[text]] = posted
    assert text.startswith("logged on seats, 2026-03-02: Significant drop: 37.5% of 40 cases")
    assert (home / "report.html").exists()
