"""One budget, however many askers share it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from explain_eval.assets.budget import Budget
from explain_eval.assets.paid_calls import store_requests
from explain_eval.providers.settings import ModelSettings, Price
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables.calls import CALLS
from tests.loopback import Reply, error


@pytest.fixture
def priced(asker_for):
    """A model whose worst case, at 1,000 tokens, is `usd`."""

    def asker(usd):
        price = Price(input_per_mtok=0, output_per_mtok=usd * 1000)
        return asker_for(
            f"at-{usd}", **{f"at-{usd}": ModelSettings(provider="openai", model="m", price=price)}
        )

    return asker


def test_a_call_is_on_record_before_the_server_sees_it(ask, server):
    seen = []
    journals = ask.store.home / "journal"
    server.respond = lambda call: seen.append(call.user in next(journals.iterdir()).read_text()) or Reply()
    ask(5)
    assert seen == [True] * 5


@pytest.mark.parametrize("batches", [[False] * 3, [True] * 3, [False, True, False]])
def test_askers_at_work_together_share_a_cap_on_calls(priced, server, batches):
    server.respond = lambda call: Reply(delay_s=0.01)
    with ThreadPoolExecutor() as pool:
        stops = pool.map(lambda batch: priced(1)(30, batch=batch, budget=Budget("b"), max_calls=25), batches)
    assert {stop.reason for stop in stops} == {"max_calls"}
    assert len(server.calls) == 25


def test_an_asker_waits_for_what_another_will_give_back(priced, server):
    server.respond = lambda call: Reply(output_tokens=10, delay_s=0.05)
    with ThreadPoolExecutor() as pool:
        stops = pool.map(
            lambda ask: ask(ask.jobs(5, max_tokens=1000), budget=Budget("b"), max_cost_usd=1.5),
            [priced(1), priced(1)],
        )
    assert list(stops) == [None, None]
    assert server.most_in_flight == 1


def test_a_pending_batch_counts_for_a_later_command_on_its_run_alone(priced, server):
    server.intercept = lambda method, path, reply: error(500) if method == "GET" else reply
    first, second, third = priced(1), priced(1), priced(1)
    first(4, batch=True)
    assert second(9, budget=Budget("later", [first.series_id]), max_calls=6).reason == "max_calls"
    assert third(6, max_calls=6) is None
    assert len(server.calls) == 4 + 2 + 6


def test_a_call_stored_with_no_worst_case_is_priced_as_its_own_model(priced, server):
    dear, cheap = priced(1), priced(0.25)
    (job,) = dear.jobs(1, max_tokens=1000)
    store_requests(dear.store, [job])
    row = {"call_id": "old", "run_id": "earlier", "model": dear.model.name, "request_hash": job.request.hash}
    dear.store.commit(Write(CALLS, CALLS.of([row])))
    server.respond = lambda call: Reply(output_tokens=1000)
    cheap(cheap.jobs(9, max_tokens=1000), budget=Budget("b", ["earlier"], [dear.model]), max_cost_usd=1.5)
    assert len(server.calls) == 2


CHOICES = [{"message": {"content": "{}"}}]


@pytest.mark.parametrize(
    ("body", "cost_usd"),
    [
        ({"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 700}}, 0.7),
        ({"error": {"code": 502}, "usage": {"prompt_tokens": 5, "completion_tokens": 700}}, 0.7),
        (
            {"choices": CHOICES, "usage": {"prompt_tokens": 5, "completion_tokens": 10, "total_tokens": 905}},
            0.9,
        ),
        ({"choices": CHOICES, "usage": {"total_tokens": 900}}, 0.9),
        ({"choices": CHOICES, "usage": {"prompt_tokens": -1}}, None),
        ({"choices": []}, None),
        ({"error": {"code": 429}}, 0),
    ],
)
def test_a_200_is_billed_by_its_usage_and_is_free_only_if_it_names_an_error(priced, server, body, cost_usd):
    server.script(Reply(body=body))
    ask = priced(1)
    ask(1, retries=0)
    assert ask.attempts[0].cost_usd == pytest.approx(cost_usd)


def test_fast_mode_has_its_own_price(asker_for):
    costs = []
    for options in ({}, {"speed": "fast"}):
        ask = asker_for("m", m=ModelSettings(provider="anthropic", model="claude-opus-5-5", options=options))
        ask(1)
        costs.append(ask.attempts[0].cost_usd)
    assert costs[1] == pytest.approx(2 * costs[0]) != 0
