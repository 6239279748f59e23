"""What tokens cost: by the settings, or else by the list that ships inside genai-prices."""

from decimal import Decimal
from typing import Any, NamedTuple

from explain_eval.providers.attempts import GRADED, UNANSWERED, Answer
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Request
from explain_eval.providers.settings import Price

_PRICED_OPTIONS = ("service_tier", "speed")


class _Rates(NamedTuple):
    """Dollars per million tokens, for calls of more than `above` input tokens."""

    above: int
    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal


class Tariff:
    """One model's prices. Every cost is None when the price is not known."""

    def __init__(self, model: Model, batch: bool = False) -> None:
        price, self._per_call_usd = model.settings.price, model.settings.cost_per_call_usd
        self._tiers = [_set_rates(price, batch)] if price else _list_rates(model, batch)
        self.known = bool(self._tiers) or self._per_call_usd is not None

    def worst_usd(self, request: Request) -> float | None:
        """The most that a call can cost: no token is shorter than a byte, and the output is capped."""
        return self.cost_usd(len(request.body), request.max_output_tokens)

    def billed_usd(self, answer: Answer) -> float | None:
        """An error response is free. A reply without token counts, or no response, has an unknown cost."""
        free = not (answer.outcome in GRADED or answer.outcome in UNANSWERED or answer.maybe_billed)
        if self._per_call_usd is not None:
            return 0.0 if free or answer.input_tokens == 0 else self._per_call_usd
        if answer.input_tokens is not None and answer.output_tokens is not None:
            cached = answer.cache_read_tokens or 0, answer.cache_write_tokens or 0
            return self.cost_usd(answer.input_tokens, answer.output_tokens, *cached)
        return 0.0 if free and self.known else None

    def cost_usd(
        self, input_tokens: int, output_tokens: int, cache_read_tokens: int = 0, cache_write_tokens: int = 0
    ) -> float | None:
        if not self._tiers:
            return self._per_call_usd
        # A careless server can report parts that exceed their whole.
        uncached = max(0, input_tokens - cache_read_tokens - cache_write_tokens)
        rates = next(rates for rates in self._tiers if input_tokens > rates.above)
        cached = cache_read_tokens * rates.cache_read + cache_write_tokens * rates.cache_write
        return float((uncached * rates.input + cached + output_tokens * rates.output) / 1_000_000)


def _set_rates(price: Price, batch: bool) -> _Rates:
    factor = Decimal(str(price.batch_factor)) if batch else 1
    cached = price.input_per_mtok if price.cached_input_per_mtok is None else price.cached_input_per_mtok
    rates = (price.input_per_mtok, price.output_per_mtok, cached, price.input_per_mtok)
    return _Rates(-1, *(Decimal(str(rate)) * factor for rate in rates))


def _list_rates(model: Model, batch: bool) -> list[_Rates]:
    """Highest tier first. They are read once, as the library is slow to price each call."""
    if not model.hosted:
        return []
    from genai_prices import Usage, calc_price

    chosen = {name: str(model.options.get(name)) for name in _PRICED_OPTIONS}
    context = {"processing": "batch"} if batch else chosen
    try:
        listed = calc_price(
            Usage(), model.model_id, provider_id=model.provider, price_context=context
        ).model_price
    except LookupError:
        return []
    if listed.output_mtok is None:
        return []  # Some entries name a model without pricing it.
    cached = [
        listed.input_mtok if each is None else each
        for each in (listed.cache_read_mtok, listed.cache_write_mtok)
    ]
    prices = [listed.input_mtok, listed.output_mtok, *cached]
    starts = {-1, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
    return [
        _Rates(start, *(_rate(price, start) for price in prices)) for start in sorted(starts, reverse=True)
    ]


def _rate(price: Any, above: int) -> Decimal:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return Decimal(reached[-1] if reached else getattr(price, "base", price) or 0)
