import subprocess
import sys

import pytest
from pydantic import ValidationError

from explain_eval.errors import UserError
from explain_eval.solvers.battery import Battery


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("power_mw", 0),
        ("power_mw", float("nan")),
        ("capacity_mwh", -580),
        ("capacity_mwh", float("inf")),
        ("charge_efficiency", 90),
        ("discharge_efficiency", 0),
        ("loss_factor", -1),
        ("fixed_om_per_kw_year", -1),
        ("cycle_limit", -1),
    ],
)
def test_an_impossible_battery_gets_one_line_with_cause_and_remedy(name, value):
    with pytest.raises(UserError, match=rf"\AImpossible battery: {name} is .*such as.*\Z"):
        Battery(**{name: value})


def test_an_unknown_setting_is_refused():
    with pytest.raises(ValidationError):
        Battery(power=300)


def test_fixed_om_is_charged_by_the_day():
    assert Battery().fixed_om_per_day == pytest.approx(6657.53, abs=0.005)


def test_settings_load_no_numerical_library():
    code = "import sys, explain_eval.solvers.battery\n"
    code += "sys.exit(bool({'numpy', 'numba', 'pyomo'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
