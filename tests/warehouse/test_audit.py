import orjson

from explain_eval.warehouse.audit import journal, seal_abandoned
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS


def call(call_id):
    return {"call_id": call_id, "series_id": "s", "started_at": utc_now()}


def logged(home):
    return Store(home).read(CALLS)["call_id"].to_pylist()


def test_an_attempt_is_in_the_file_at_once_and_in_calls_afterwards(tmp_path):
    with journal(Store(tmp_path), "s") as log:
        log.append(call("a"))
        assert b'"a"' in next((tmp_path / "journal").iterdir()).read_bytes()
        seal_abandoned(Store(tmp_path))
        assert logged(tmp_path) == []
    assert logged(tmp_path) == ["a"]


def test_a_crash_leaves_neither_a_torn_nor_a_doubled_row(tmp_path):
    with journal(Store(tmp_path), "s") as log:
        log.append(call("a"))
    left = [orjson.dumps(call(call_id)) for call_id in "abc"]
    (tmp_path / "journal" / "s.jsonl").write_bytes(b"\n".join(left)[:-9])
    with journal(Store(tmp_path), "s") as log:
        log.append(call("d"))
    assert logged(tmp_path) == ["a", "b", "d"]
