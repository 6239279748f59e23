"""A team's own function or endpoint, asked as a model."""

import json
import textwrap
import time

import pytest
from pydantic import ValidationError

from explain_eval.errors import UserError
from explain_eval.providers.models import resolve_model
from explain_eval.providers.settings import ModelSettings
from tests.loopback import APP_PATH, Reply, error


@pytest.fixture
def write(tmp_path):
    def write_file(name, source):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(source).lstrip())

    return write_file


@pytest.fixture
def app(asker_for, write):
    def load(source):
        write("app.py", source)
        return asker_for("python:app:explain")

    return load


@pytest.fixture
def endpoint(asker_for, server):
    return lambda **settings: asker_for(
        "service", service=ModelSettings(**{"url": server.url + APP_PATH, "version": "1"} | settings)
    )


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("def explain(data): print('noise'); return f'é {data[\"n\"]}'", "é 0"),
        ("async def explain(data): return {'summary': [data['n']]}", '{"summary":[0]}'),
        ("class App:\n async def __call__(self, data): return 'called'\nexplain = App()", "called"),
        (
            "import pydantic\nclass R(pydantic.BaseModel): n: int\ndef explain(data): return R(**data)",
            '{"n":0}',
        ),
    ],
)
def test_a_function_takes_the_value_and_gives_text_or_an_object(app, capfd, source, reply):
    ask = app(source)
    assert ask(1, batch=True) is None
    assert [(each.reply, each.answered_by) for each in ask.attempts] == [(reply, ask.model.version)]
    assert not capfd.readouterr().out


@pytest.mark.parametrize("kind", ["plain", "async"])
def test_calls_to_a_function_overlap(app, kind):
    ask = app(
        f"""
        import asyncio, threading
        plain_wave, async_wave = threading.Barrier(4), asyncio.Barrier(4)
        def plain(data): return str(data["n"] and plain_wave.wait())
        async def async_(data): return str(data["n"] and await async_wave.wait())
        explain = {kind.replace("async", "async_")}
        """
    )
    ask(9, concurrency=4, timeout_s=20)
    assert ask.outcomes == ["ok"] * 9


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        ("return json.loads('{')", "app.py, line 4, in explain: JSONDecodeError"),
        ("raise ValueError(os.environ['APP_KEY'])", "app.py, line 4, in explain: ValueError: [hidden]"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("next(iter([]))", "StopIteration"),
        ("return None", "returned None"),
        ("return object()", "Unable to serialize"),
        ("return 'x' * 17_000_000", "over 16 MB"),
        ("os._exit(7)", "ended with code 7"),
    ],
)
def test_a_failure_is_retried_and_not_graded_and_loses_no_other_case(app, monkeypatch, line, detail):
    monkeypatch.setenv("APP_KEY", "the-applications-secret")
    ask = app(f"import json, os\ndef explain(data):\n  if data['n']: return 'fine'\n  {line}")
    ask(2, concurrency=1)
    assert [(each.outcome, each.answered) for each in ask.attempts] == [("app_error", False)] * 2 + [
        ("ok", True)
    ]
    assert detail in ask.attempts[0].detail


def test_a_function_that_hangs_times_out_and_does_not_hold_up_the_end(app):
    ask = app("import time\ndef explain(data): time.sleep(0 if data['n'] else 600); return 'fine'")
    started = time.monotonic()
    ask(2, concurrency=1, retries=0, timeout_s=2)
    assert ask.outcomes == ["timeout", "ok"]
    assert time.monotonic() - started < 30


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nx = 1\nimport absent_module", "app.py, line 2, in <module>: ModuleNotFoundError"),
        ("def explain(:", "SyntaxError"),
        ("def other(): pass", "no attribute 'explain'"),
        ("explain = 3", "not a function"),
    ],
)
def test_a_function_that_cannot_be_loaded_stops_before_any_call(app, source, cause):
    ask = app(source)
    assert cause in ask(3).message
    assert not ask.attempts


@pytest.mark.parametrize(
    "spec", ["python", "python:app", "python:absent:f", "python:app.absent:f", "python:.a:f"]
)
def test_a_spec_that_names_no_function_is_refused(write, tmp_path, spec):
    write("app.py", "")
    with pytest.raises(UserError, match=r"no function|no module"):
        resolve_model(spec, {}, tmp_path)


def test_the_version_follows_the_source_what_it_imports_and_its_files(write, tmp_path):
    names = ["shop/__init__.py", "shop/words.py", "shop/deep/tone.py", "helper.py", "prompts/a.md"]
    for name in (*names, "unrelated.py"):
        write(name, "")
    write("shop/app.py", "import json, helper\nfrom . import words\ndef f(x):\n from .deep.tone import y")
    named = {"app": ModelSettings(function="shop.app:f", files=["prompts"])}
    versions = [resolve_model("app", named, tmp_path).version]
    for name in (*names, "unrelated.py"):
        write(name, "# edited")
        versions.append(resolve_model("app", named, tmp_path).version)
    assert len(set(versions)) == len(names) + 1
    assert versions[-1] == versions[-2]


def test_an_edit_is_asked_afresh_and_nothing_else_is(app):
    ask = app("def explain(data): return 'old'")
    ask(1)
    ask(1)
    stale = ask.model
    ask.model = app("def explain(data): return 'new'").model
    ask(1)
    assert [each.reply for each in ask.attempts] == ["old", "new"]
    ask.model = stale
    assert "changed while" in ask(2).message


def test_a_function_may_be_named_by_its_file(asker_for, write):
    write("src/words.py", "WORD = 'near'")
    write("src/app.py", "from words import WORD\ndef explain(data): return WORD")
    ask = asker_for("python:src/app.py:explain")
    ask(1)
    assert ask.attempts[0].reply == "near"


def test_an_endpoint_gets_its_template_headers_and_query(endpoint, server, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "the-applications-token")
    ask = endpoint(
        body={"data": "{{input}}", "n": "{{ input.n }}", "ask": ['{{system}} "{{input}}"']},
        headers={"Authorization": "Bearer ${APP_TOKEN}"},
        query={"language": "en"},
        reply_path="results[0].text",
    )
    server.script(error(429), Reply(body={"results": [{"text": "with the-applications-token"}]}))
    assert ask(1) is None
    call = server.calls[-1]
    assert call.body == {"data": {"n": 0}, "n": 0, "ask": ['Explain. "{"n":0}"']}
    assert call.headers["authorization"] == "Bearer the-applications-token"
    assert call.headers["query"] == {"language": "en"}
    assert [(each.outcome, each.reply) for each in ask.attempts] == [
        ("rate_limit", None),
        ("ok", "with [hidden]"),
    ]


@pytest.mark.parametrize(
    ("path", "body", "reply"),
    [
        ("", b"Plain text.", "Plain text."),
        ("", b'"A JSON string."', "A JSON string."),
        ("", {"summary": "a"}, '{"summary": "a"}'),
        ("out", {"out": {"summary": "é"}}, '{"summary": "é"}'),
        ("out", {"out": None}, None),
        ("out.1", {"out": ["a"]}, None),
        ("out", b"<html>", None),
    ],
)
def test_the_reply_is_found_at_its_path_or_is_not_graded(endpoint, server, path, body, reply):
    server.script(Reply(body=body))
    ask = endpoint(reply_path=path)
    ask(1, retries=0)
    assert server.calls[0].body == {"n": 0}
    assert [(each.reply, each.answered) for each in ask.attempts] == [(reply, reply is not None)]


def test_whatever_may_change_an_endpoints_replies_changes_its_requests(endpoint, monkeypatch):
    monkeypatch.setenv("GIT_SHA", "abc")
    changes = [
        {},
        {"version": "${GIT_SHA}"},
        {"reply_path": "a"},
        {"headers": {"X-Variant": "literal-secret"}},
    ]
    requests = [endpoint(**change).jobs(1)[0].request for change in changes]
    assert len({request.hash for request in requests}) == len(changes)
    assert json.loads(requests[1].body)["version"] == "abc"
    assert b"literal-secret" not in requests[3].body


def test_a_cost_cap_holds_for_an_application_with_a_cost(endpoint, server):
    server.respond = lambda call: Reply(body=b"Fine.")
    assert "cost_per_call_usd" in endpoint()(9, max_cost_usd=1).message
    assert endpoint(cost_per_call_usd=0.25)(9, max_cost_usd=1).reason == "max_cost"
    assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"version": None}, "needs a version"),
        ({"provider": "openai", "model": "m"}, "cannot go with"),
        ({"body": {"a": "input"}}, "same for every case"),
        ({"body": "{{snapshot}}"}, "a case does not have"),
        ({"files": ["absent/*"]}, "no file"),
        ({"headers": {"Authorization": "${OPENAI_API_KEY}"}}, "not set for"),
        ({"url": "http://127.0.0.1:1/?key=x"}, "not a plain address"),
    ],
)
def test_a_mistake_in_an_endpoints_settings_is_named(endpoint, settings, cause):
    with pytest.raises((UserError, ValidationError), match=cause):
        endpoint(**settings).jobs(1)
