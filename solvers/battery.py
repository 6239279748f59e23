"""The battery, as users set it under `[battery]`, and the names of the ways to dispatch it."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from explain_eval.errors import UserError

Strategy = Literal["perfect_foresight", "time_of_day", "rolling_persistence"]
Solver = Literal["dp", "highs"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)

# Lowest, highest, and how to give the setting. Beyond these, float64 could not keep revenues to a cent.
_RANGES = {
    "power_mw": (1e-4, 1e5, "in MW, such as 300"),
    "capacity_mwh": (1e-4, 1e6, "in MWh, such as 580"),
    "charge_efficiency": (0.01, 1, "as a fraction, such as 0.9 for 90%"),
    "discharge_efficiency": (0.01, 1, "as a fraction, such as 0.9 for 90%"),
    "loss_factor": (0.01, 2, "as a multiplier, such as 0.991"),
    "fixed_om_per_kw_year": (0, 1e9, "per kW and year, such as 8.10"),
    "cycle_limit": (0, 1e6, "in full cycles a day, such as 1, or leave it out for no limit"),
}


class Battery(BaseModel):
    """A grid battery that starts each day empty.

    `power_mw` caps what is bought from the grid and what is drawn from the store. `cycle_limit` caps a
    day's draw on the store, in multiples of its capacity.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    power_mw: float = 300.0
    capacity_mwh: float = 580.0
    charge_efficiency: float = 0.9
    discharge_efficiency: float = 0.9
    loss_factor: float = 0.991
    fixed_om_per_kw_year: float = 8.10
    cycle_limit: float | None = None

    @model_validator(mode="after")
    def _refuse_the_impossible(self) -> Self:
        for name, (lowest, highest, remedy) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise UserError(
                    f"Impossible battery: {name} is {value:g}, but must be from {lowest:g} "
                    f"to {highest:,.0f}. Give it {remedy}."
                )
        return self

    @property
    def fixed_om_per_day(self) -> float:
        return self.fixed_om_per_kw_year * self.power_mw * 1000 / 365
