import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from explain_eval.assets.budget import Budget
from explain_eval.providers.attempts import Answer
from explain_eval.providers.cost import estimate
from explain_eval.providers.models import resolve_model
from explain_eval.providers.pricing import Tariff
from explain_eval.providers.settings import ModelSettings, Price
from tests.loopback import Reply, error

PRICE = Price(input_per_mtok=1, output_per_mtok=10, cached_input_per_mtok=0.1)


@pytest.fixture
def priced(asker_for):
    return asker_for("priced", priced=ModelSettings(provider="openai", model="mine", price=PRICE))


def test_a_set_price_covers_cached_and_batched_tokens(priced):
    answer = Answer("ok", input_tokens=1000, output_tokens=100, cache_read_tokens=600, cache_write_tokens=100)
    expected = (400 * 1 + 600 * 0.1 + 100 * 10) / 1e6
    assert Tariff(priced.model).billed_usd(answer) == pytest.approx(expected)
    assert Tariff(priced.model, batch=True).billed_usd(answer) == pytest.approx(expected / 2)


def test_a_hosted_model_has_its_list_price(asker_for):
    ask = asker_for("anthropic:claude-haiku-4-5")
    ask(1)
    assert ask.attempts[0].cost_usd == pytest.approx((1000 * 1 + 200 * 5) / 1e6)


@pytest.mark.parametrize("batch", [False, True])
def test_every_list_price_is_the_librarys_own(provider, batch):
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    context = {"processing": "batch"} if batch else None
    listed = next(each for each in providers if each.id == provider).models
    tariffs = {each.id: Tariff(resolve_model(f"{provider}:{each.id}", {}), batch) for each in listed}
    priced = {name: tariff for name, tariff in tariffs.items() if tariff.known}
    assert len(priced) > 10
    for name, tariff in priced.items():
        for counts in (900, 70, 300, 200), (200_000, 70, 0, 0), (200_001, 70, 9, 0), (900_000, 70, 300, 200):
            usage = Usage(**dict(zip(names, counts, strict=True)))
            expected = calc_price(usage, name, provider_id=provider, price_context=context).total_price
            assert tariff.cost_usd(*counts) == float(expected), name


def test_an_unknown_price_is_unknown_not_zero(asker_for, server):
    elsewhere = ModelSettings(provider="anthropic", model="claude-haiku-4-5", base_url=server.url)
    for ask in asker_for("openai:no-such-model"), asker_for("elsewhere", elsewhere=elsewhere):
        server.script(error(500))
        ask(1)
        assert [attempt.cost_usd for attempt in ask.attempts] == [None, None]
        assert estimate(ask.model, ask.jobs(2)).cost_usd is None


def test_an_error_is_free_and_a_reply_without_counts_is_not(priced, server):
    server.script(error(500), Reply(body={"choices": [{"message": {"content": "{}"}}]}))
    priced(1)
    assert [attempt.cost_usd for attempt in priced.attempts] == [0, None]


def test_the_estimate_counts_what_would_be_sent(priced, server):
    jobs = priced.jobs(3, max_tokens=1000)
    guess = estimate(priced.model, jobs)
    assert (guess.calls, guess.request_bytes) == (3, 3 * len(jobs[0].request.body))
    assert guess.cost_usd == pytest.approx((guess.input_tokens + 10 * guess.output_tokens) / 1e6)
    assert guess.worst_cost_usd == pytest.approx((guess.request_bytes + 10 * 3000) / 1e6)
    assert not server.requests


def test_the_cap_on_calls_counts_retries_and_spans_asks(priced, server):
    budget = Budget("both asks")
    server.script(error(500))
    assert priced(3, budget=budget, max_calls=7) is None
    assert priced(50, budget=budget, max_calls=7, concurrency=32).reason == "max_calls"
    assert len(server.calls) == len(priced.attempts) == 7


def test_a_cap_that_is_just_enough_does_not_stop_the_run(priced):
    assert priced(4, max_calls=4) is None


@pytest.mark.parametrize("output_tokens", [20, 200, 2000], ids=["cheap", "worst case", "limit ignored"])
def test_the_cap_on_cost_is_used_but_never_passed(priced, server, output_tokens):
    server.respond = lambda call: Reply(input_tokens=100, output_tokens=output_tokens)
    stop = priced(priced.jobs(500, max_tokens=200), concurrency=32, max_cost_usd=0.025)
    assert stop.reason == "max_cost"
    assert 0.02 < sum(attempt.cost_usd for attempt in priced.attempts) <= 0.025


def test_a_call_that_got_no_answer_may_have_been_billed_in_full(priced, server):
    server.respond = lambda call: Reply(hang_up=True)
    assert priced(priced.jobs(10, max_tokens=1000), max_cost_usd=0.025).reason == "max_cost"
    assert len(server.calls) == 2


@pytest.mark.parametrize("batch", [False, True])
def test_a_cost_cap_without_a_price_is_refused(asker_for, server, batch):
    assert "needs a price" in asker_for("openai:no-such-model")(1, batch=batch, max_cost_usd=5).message
    assert not server.requests
