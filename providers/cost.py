"""Money before it is spent: an estimate for some jobs, and the caps that calls must fit under."""

from collections.abc import Sequence
from dataclasses import dataclass

from explain_eval.errors import UserError
from explain_eval.providers.attempts import Stop
from explain_eval.providers.models import Model
from explain_eval.providers.pricing import Tariff
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits

# Snapshots are mostly digits and punctuation, which take more tokens than prose does.
_TOKENS_PER_BYTE = 0.4
_USUAL_OUTPUT_TOKENS = 400


@dataclass(frozen=True)
class Estimate:
    """Tokens and `cost_usd` are guesses, and `worst_cost_usd` is a bound for one attempt at each job."""

    calls: int
    request_bytes: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    worst_cost_usd: float | None


def estimate(
    model: Model, jobs: Sequence[Job], batch: bool = False, usual_output: int = _USUAL_OUTPUT_TOKENS
) -> Estimate:
    tariff = Tariff(model, batch)
    requests = [job.request for job in jobs]
    inputs = [round(len(request.body) * _TOKENS_PER_BYTE) for request in requests]
    outputs = [min(usual_output, request.max_output_tokens) for request in requests]
    return Estimate(
        calls=len(jobs),
        request_bytes=sum(len(request.body) for request in requests),
        input_tokens=sum(inputs),
        output_tokens=sum(outputs),
        cost_usd=sum(filter(None, map(tariff.cost_usd, inputs, outputs)), 0.0) if tariff.known else None,
        worst_cost_usd=sum(filter(None, map(tariff.worst_usd, requests)), 0.0) if tariff.known else None,
    )


def require_price(model: Model, limits: Limits) -> None:
    if limits.max_cost_usd is not None and not Tariff(model).known:
        setting = "cost_per_call_usd" if model.is_application else "price"
        raise UserError(
            f"A cost cap needs a price, and none is known for {model.name}. "
            f"Give it a {setting} under [models] in the settings, or use --max-calls."
        )


class Allowance:
    """The caps in `limits`, and the calls and dollars that count against them so far."""

    def __init__(self, limits: Limits, calls: int = 0, spent_usd: float = 0.0) -> None:
        self.max_calls = limits.max_calls
        self.max_cost_usd = limits.max_cost_usd
        self.calls = calls
        self.spent_usd = spent_usd

    def refusal(self, worst_usd: float | None) -> Stop | None:
        """Why one more call does not fit, if it does not."""
        if self.max_calls is not None and self.calls >= self.max_calls:
            return Stop(
                "max_calls", f"Stopped at the cap of {self.max_calls} calls. Raise --max-calls to go further."
            )
        if self.max_cost_usd is not None and self.spent_usd + (worst_usd or 0) > self.max_cost_usd:
            return Stop(
                "max_cost",
                f"Stopped at the cost cap of ${self.max_cost_usd:g}: up to ${self.spent_usd:.4f} is spent, "
                f"and the next call could cost ${worst_usd or 0:.4f}. "
                "Raise --max-cost, or lower request.max_tokens.",
            )
        return None

    def reserve(self, worst_usd: float | None) -> None:
        self.calls += 1
        self.spent_usd += worst_usd or 0
