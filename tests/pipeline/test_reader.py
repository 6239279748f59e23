"""A model reader from end to end, against the loopback server."""

import asyncio
import json
import re

import pytest

import explain_eval
from explain_eval.errors import UserError
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.summary import summarise
from explain_eval.scoring.dispatch.suite import SUITE
from explain_eval.scoring.model_reader.request import PROMPT
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import find_mentions
from tests.loopback import Reply, error
from tests.own_data import truthful
from tests.running import cli, query

READER = "openai:reader"
BILL = {"services": [{"name": "Storage", "cost": 1250.5}, {"name": "Compute", "cost": 310}]}
STORAGE = "[s['cost'] for s in data['services'] if s['name'] == 'Storage']"


def leaves(value, path="data"):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}[{key!r}]")
    elif type(value) in (int, float):
        yield path, value


def dispatch_claims(data, reply):
    """A reader that knows the template's own sentences, and leaves any other to the offline reader."""
    template = next(iter(SUITE.templates.values()))(data)
    for field, text in reply.items():
        for sentence in re.split(r"(?<=\.) ", text):
            for figure in find_mentions(sentence) if sentence in template[field] else ():
                if isinstance(figure, Figure):
                    path, value = min(leaves(data), key=lambda leaf: abs(abs(leaf[1]) - abs(figure.value)))
                    if abs(value) == abs(figure.value):
                        quote = sentence[max(0, figure.start - 15) : figure.end]
                        yield {"quote": quote, "query": path, "comparison": "=", "value": str(value)}


def is_reading(call):
    return PROMPT in (call.body.get("system"), call.body["messages"][0]["content"])


def respond(call):
    if not is_reading(call):
        return truthful(call)
    asked = json.loads(call.user)
    if "services" in asked["data"]:
        figure = re.search(r"[\d.]+,\d\d", asked["reply"])
        value = figure and figure[0].replace(".", "").replace(",", ".")
        claims = [{"quote": figure[0], "query": STORAGE, "comparison": "=", "value": value}] if figure else []
    else:
        claims = list(dispatch_claims(asked["data"], asked["reply"]))
    return Reply(json.dumps({"claims": claims}))


@pytest.fixture
def server(model_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_server.respond = respond
    return model_server


@pytest.fixture
def home(tmp_path):
    return tmp_path / "results"


def run(*models, **options):
    return explain_eval.evaluate(models, **{"suites": "dispatch", "cases": 5, "yes": True} | options)


def readings(server):
    return [call.user for call in server.calls if is_reading(call)]


def write_log(file, replies):
    rows = [{"id": at, "snapshot": BILL, "reply": reply} for at, reply in enumerate(replies)]
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def test_a_run_is_read_once_and_its_cost_is_kept_apart(server, home):
    (home.parent / "explain-eval.toml").write_text(
        '[models.judge]\nprovider = "openai"\nmodel = "reader"\n'
        "price = {input_per_mtok = 1, output_per_mtok = 5}\n"
    )
    [result] = run("anthropic", reader="judge").runs
    assert (result["reader"], result["graded"], result["passed"]) == ("judge", 5, 5)
    paid = readings(server)
    assert len(paid) == len(set(paid)) >= 5
    assert result["reading_cost_usd"] == pytest.approx(len(paid) * 0.002)
    assert query(home, "SELECT attempts FROM runs") == [(5,)]
    assert query(home, "SELECT count(*), bool_or(stale) FROM calls WHERE purpose = 'reading'") == [
        (len(paid), False)
    ]
    assert query(home, "SELECT DISTINCT reader, query IS NULL FROM claims ORDER BY ALL") == [
        ("judge", False),
        ("rules", True),
    ]
    assert query(
        home, "SELECT bool_and(len(paths) > 0 AND truth <> '') FROM claims WHERE reader = 'judge'"
    ) == [(True,)]

    assert run("anthropic").runs[0]["reader"] == "rules"
    assert query(home, "SELECT DISTINCT reader FROM claims") == [("rules",)]
    assert run("anthropic", reader="judge", yes=False).runs == [result]
    assert readings(server) == paid


@pytest.mark.slow
def test_readings_need_consent_and_are_in_the_estimate(server, home):
    with pytest.raises(UserError, match="nothing was asked or spent"):
        run("template", reader=READER, yes=False)
    dry = cli(
        "run", "--suite=dispatch", "--cases=5", "--reader", READER, "--dry-run", "--json", cwd=home.parent
    )
    quoted = sum(each["calls"] for each in json.loads(dry.stdout)["dry_run"] if each["purpose"] == "reading")
    assert not server.calls
    run(reader=READER)
    assert 10 <= len(server.calls) <= quoted <= 19


@pytest.mark.slow
@pytest.mark.parametrize("model", ["template", "openai:writer"])
def test_replies_and_readings_share_a_cap_and_what_is_unread_is_not_graded(server, model):
    for _ in range(2):
        capped = run(model, reader=READER, max_calls=7, yes=False)
        assert (len(server.calls), capped.exit_code) == (7, 3)
        assert capped.runs[0]["not_graded"] > 0
    assert run(model, reader=READER).passed
    assert len(readings(server)) == len(set(readings(server)))


@pytest.mark.slow
def test_a_failed_reading_is_not_graded_and_is_asked_for_again(server, home):
    run("template", reader=READER, cases=3)
    server.script(Reply('{"claims": [{"quo', stop="cut_off"), Reply("It all looks right."), error(400))
    first = run("template", reader=READER, cases=8, concurrency=1)
    assert (first.exit_code, first.runs[0]["graded"], first.runs[0]["passed"]) == (3, 5, 5)
    before = len(server.calls)
    assert run("template", reader=READER, cases=8).runs[0]["passed"] == 8
    assert len(server.calls) == before + 3


@pytest.mark.slow
def test_readings_go_in_batches(server):
    assert run("template", reader="anthropic", batch=True).passed
    assert server.batches
    assert not [path for _, path, _ in server.requests if path == "/v1/messages"]


@pytest.mark.slow
def test_a_reader_that_lists_nothing_fails_its_test_and_scores_nothing(server, home):
    server.respond = lambda call: Reply('{"claims": []}')
    for _ in range(2):
        results = run(reader=READER, cases=20)
        assert results.exit_code == 2
        assert "it settled 0 of" in results.stops["template"].message
        assert len(server.calls) == 9
    assert query(home, "SELECT passed FROM reader_tests") == [(False,)]
    assert query(home, "SELECT sum(graded) FROM runs") == [(0,)]
    assert run(cases=20).passed


@pytest.mark.slow
def test_runs_are_compared_only_once_they_share_a_reader(server, home):
    [old] = run("openai:old").runs
    run("openai:new", reader=READER)
    assert query(home, "FROM comparisons") == []
    assert "different readers" in summarise(home).as_json()["notes"][0]
    with pytest.raises(UserError, match="cannot be compared"):
        summarise(home, ["openai:old", "openai:new"])
    with pytest.raises(UserError, match="cannot be compared"):
        summarise(home, ["openai:new"], Gate(baseline="openai:old"))
    before = len(server.calls)
    with pytest.raises(UserError, match="read by another reader"):
        run("openai:new", reader=READER, again=True, baseline="openai:old")
    assert len(server.calls) == before

    assert run("openai:new", reader=READER, baseline=old["run_id"]).passed
    assert len(query(home, "FROM comparisons")) == 1


@pytest.mark.slow
def test_the_launchpad_and_the_setting_choose_the_reader_and_the_sensor_never_pays(server, home):
    import dagster as dg

    settings = home.parent / "explain-eval.toml"
    settings.write_text(f'cases = 3\n[readers]\ndispatch = "{READER}"\n')
    defs = explain_eval.build_defs(["dispatch"], home=home, settings=settings)
    job = defs.resolve_job_def("evaluate")
    with dg.instance_for_test() as instance:
        [request] = defs.resolve_sensor_def("rebuild_on_change")(dg.build_sensor_context(instance))
        assert dg.AssetKey("dispatch_readings") not in request.asset_selection
        for config, reader in (({"reader": "rules"}, "rules"), ({}, READER)):
            assert not server.calls
            run_config = {"resources": {"evaluation": {"config": config}}}
            job.execute_in_process(run_config, instance, partition_key="template")
            assert query(home, "SELECT reader, passed FROM runs") == [(reader, 3)]


@pytest.mark.slow
def test_score_stores_readings_and_leaves_an_unread_row_not_graded(server, home):
    log = write_log(
        home.parent / "log.jsonl", ["Speicher: 1.250,50 Euro.", "Speicher: 310,00 Euro.", "Neu: 7,00."]
    )
    command = "score", log, "--reader", READER
    assert cli(*command, cwd=home.parent).returncode == 2
    assert not server.calls

    server.respond = lambda call: Reply("no") if "Neu" in call.user else respond(call)
    scored = cli(*command, "--yes", cwd=home.parent)
    rows = [json.loads(line) for line in scored.stdout.splitlines()]
    assert (scored.returncode, [row["passed"] for row in rows]) == (3, [True, False, None])
    [finding] = rows[1]["findings"]
    assert (finding["path"], finding["truth"]) == ("services.0.cost", "1250.5")

    server.respond = respond
    assert cli(*command, "--max-calls=1", cwd=home.parent).returncode == 0
    assert len(server.calls) == 4


@pytest.mark.slow
def test_import_reads_new_rows_alone(server, home):
    run("template", cases=6)
    rows = query(
        home, "SELECT snapshot, raw_reply FROM calls JOIN set_cases USING (suite, set_hash, case_id)"
    )
    lines = [
        json.dumps({"snapshot": json.loads(data), "reply": json.loads(reply)}) + "\n" for data, reply in rows
    ]
    log, runs = home.parent / "log.jsonl", "SELECT reader, graded, not_graded FROM runs WHERE origin = 'log'"

    def imported(count, *options):
        log.write_text("".join(lines[:count]))
        return cli("import", log, *options, cwd=home.parent).returncode, *query(home, runs)

    assert imported(4, "--reader", READER) == (2, ("rules", 4, 0))
    assert not server.calls
    assert imported(4, "--reader", READER, "--yes") == (0, (READER, 4, 0))
    before = len(server.calls)
    assert imported(6, "--reader", READER, "--max-calls=1") == (3, (READER, 5, 1))
    assert imported(6, "--reader", READER, "--yes") == (0, (READER, 6, 0))
    assert imported(6) == (0, ("rules", 6, 0))
    assert len(server.calls) == before + 2


def test_check_reads_a_reply_once_even_inside_an_event_loop(server):
    async def in_notebook(reply):
        return explain_eval.check(reply, BILL, reader=READER)

    for _ in range(2):
        assert asyncio.run(in_notebook("Speicher: 1.250,50 Euro.")).passed
    assert len(server.calls) == 1
    assert (
        explain_eval.check("Speicher: 310,00 Euro.", BILL, reader=READER).claims[0].query
        == f"{STORAGE} = 310.00"
    )
    server.script(Reply(stop="refusal"))
    with pytest.raises(UserError, match="not graded"):
        explain_eval.check("Speicher: 9,00 Euro.", BILL, reader=READER)


@pytest.mark.slow
def test_score_says_when_the_readers_queries_do_not_run(server, home):
    claim = {"quote": "310", "query": "310 dollars for Compute.", "comparison": "=", "value": "310 dollars"}
    server.respond = lambda call: Reply(json.dumps({"claims": [claim]}))
    log = write_log(home.parent / "log.jsonl", ["Compute cost 310."])
    scored = cli("score", log, "--reader", READER, "--yes", cwd=home.parent)
    assert "1 of its 1 claims could not be checked" in scored.stderr
