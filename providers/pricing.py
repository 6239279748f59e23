"""What tokens cost: by the settings, or else by the list that ships inside genai-prices."""

from decimal import Decimal
from functools import lru_cache

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice

from explain_eval.providers.attempts import GRADED, UNANSWERED, Answer
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Request
from explain_eval.providers.settings import Price

_PRICED_OPTIONS = ("service_tier", "speed")


class Tariff:
    """One model's prices. Every cost is None when the price is not known."""

    def __init__(self, model: Model, batch: bool) -> None:
        price, self._per_call_usd = model.settings.price, model.settings.cost_per_call_usd
        self._prices = _set_prices(price, batch) if price else _list_prices(model, batch)
        self.known = self._prices is not None or self._per_call_usd is not None
        self.cost_usd = lru_cache(maxsize=4096)(self._cost_usd)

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

    def _cost_usd(
        self, input_tokens: int, output_tokens: int, cache_read_tokens: int = 0, cache_write_tokens: int = 0
    ) -> float | None:
        if self._prices is None:
            return self._per_call_usd
        usage = Usage(
            # The library refuses parts that exceed their whole, which a careless server can report.
            input_tokens=max(input_tokens, cache_read_tokens + cache_write_tokens),
            output_tokens=output_tokens,
            cache_read_tokens=cache_read_tokens,
            cache_write_tokens=cache_write_tokens,
        )
        return float(self._prices.calc_price(usage)["total_price"])


def _set_prices(price: Price, batch: bool) -> ModelPrice:
    factor = Decimal(str(price.batch_factor)) if batch else 1
    rates = {
        "input_mtok": price.input_per_mtok,
        "output_mtok": price.output_per_mtok,
        "cache_read_mtok": price.cached_input_per_mtok,
    }
    return ModelPrice(
        **{name: Decimal(str(rate)) * factor for name, rate in rates.items() if rate is not None}
    )


def _list_prices(model: Model, batch: bool) -> ModelPrice | None:
    if not model.hosted:
        return None
    chosen = {name: str(model.options.get(name)) for name in _PRICED_OPTIONS}
    context = {"processing": "batch"} if batch else chosen
    try:
        listed = calc_price(Usage(), model.model_id, provider_id=model.provider, price_context=context)
    except LookupError:
        return None
    # Some entries name a model without pricing it.
    return listed.model_price if listed.model_price.output_mtok is not None else None
