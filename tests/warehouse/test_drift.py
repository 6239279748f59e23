import json

import pytest

from explain_eval.warehouse.alerts import deliver
from explain_eval.warehouse.drift import update_history
from explain_eval.warehouse.store import Store
from tests.loopback import Loopback, Reply
from tests.running import query
from tests.scored_home import ScoredHome


class Nights(ScoredHome):
    def night(self, failing=0, **options):
        return self.run("model", failing=range(failing), origin="reference", **options)

    def history(self, *busy):
        return update_history(Store(self.path), "dispatch", busy)["model"]

    def statuses(self, *busy):
        self.history(*busy)
        return [
            row[0] for row in query(self.path, "SELECT status FROM reference_history ORDER BY started_at")
        ]


@pytest.fixture
def home(tmp_path):
    made = Nights(tmp_path)
    made.first = made.night()
    return made


def test_a_drop_stays_open_and_alerts_once_until_the_model_recovers(home):
    opened = home.night(8)
    # Neither night would raise the alarm by itself.
    home.night(8), home.night(5)
    assert [night.run.run_id for night in home.history().alerts] == [opened]
    home.night(errors=range(20))
    assert "Not recovered" in next(home.history().drop_problems())
    home.night()
    assert home.statuses() == ["baseline", "drop", "drop", "drop", "incomplete", "steady"]
    assert not list(home.history().drop_problems())


@pytest.mark.parametrize("change", [{"cases": 25}, {"prompt": "new"}, {"snapshots": "all new"}])
@pytest.mark.parametrize("already_open", [True, False])
def test_a_new_set_does_not_make_a_bad_model_the_baseline(home, change, already_open):
    home.night(24 * already_open)
    home.use_set(**change)
    home.night(24)
    assert home.statuses()[-1] == "drop"
    assert home.history().nights[-1].row["baseline_run_id"] == home.first


def test_a_baseline_outlasts_a_small_change_of_set_but_not_a_new_prompt(home):
    home.use_set(cases=25)
    home.night()
    home.use_set(prompt="new")
    reworded = home.night()
    home.night()
    assert [night.row.get("baseline_run_id") for night in home.history().nights] == [
        None,
        home.first,
        home.first,
        reworded,
    ]


def test_only_pinning_a_run_since_the_drop_accepts_it(home):
    bad = home.night(24)
    home.pin(home.first)
    assert home.history().open_drop
    home.pin(bad)
    assert not home.history().open_drop
    home.night(24)
    assert home.statuses() == ["baseline", "drop", "steady"]


def test_a_run_that_is_still_being_asked_is_not_judged(home):
    home.night(errors=range(3))
    home.night(24)
    assert home.statuses(("launch-2", None)) == ["baseline", "drop"]
    assert home.statuses() == ["baseline", "incomplete", "drop"]


@pytest.fixture
def webhook():
    with Loopback() as server:
        server.posts, server.answer = [], Reply(body={})

        def route(method, path, query, headers, content):
            server.posts.append((method, headers, json.loads(content)))
            return server.answer

        server.route = route
        yield server


@pytest.fixture
def send(home, webhook, monkeypatch):
    home.night(24)
    nights = home.history().alerts

    def sending(path="/secret", send=True):
        monkeypatch.setenv("HOOK", webhook.url + path)
        return deliver(Store(home.path), nights, "HOOK", send)

    return sending


def test_a_redirect_or_a_refusal_is_explained_and_tried_again(send, webhook):
    assert "next scheduled run" in send(send=False)[0] and not webhook.posts
    for status, words in ((302, "302 Found, and a redirect is not followed"), (403, "403 Forbidden; check")):
        webhook.answer = Reply(status=status, body={}, headers={"Location": "/secret/moved"})
        [problem] = send()
        assert words in problem and "secret" not in problem
    webhook.answer = Reply(body={})
    assert send() == send() == send(send=False) == []
    assert [method for method, _, _ in webhook.posts] == ["POST"] * 3
    _, headers, body = webhook.posts[-1]
    assert (headers["user-agent"], body["status"], body["model"]) == ("explain-eval", "drop", "model")


@pytest.mark.parametrize(
    ("path", "keys", "words"),
    [
        ("/api/webhooks/123/to-ken", {"content", "allowed_mentions"}, "p <0.0001"),
        ("/workflows/ab12/triggers/manual/paths/invoke?sig=x", {"type", "attachments"}, "AdaptiveCard"),
        ("/services/T01/B02/token", {"text"}, "p &lt;0.0001"),
    ],
)
def test_chat_services_get_their_own_bodies(send, webhook, path, keys, words):
    assert send(path) == []
    [(_, _, body)] = webhook.posts
    assert set(body) == keys
    assert words in str(body) and "Significant drop" in str(body)
