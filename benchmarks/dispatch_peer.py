"""Times one peer on days of prices. `dispatch.py` runs this in the peer's own environment.

Usage: dispatch_peer.py PEER JOB.json RESULT.json
"""

import json
import logging
import sys
import time
from pathlib import Path


def energypylinear(prices: list[float], battery: dict[str, float]) -> float:
    import energypylinear as epl

    # It takes all losses on charging, so its store is measured in deliverable energy.
    delivered = battery["discharge_efficiency"]
    result = epl.Battery(
        power_mw=battery["power_mw"],
        discharge_power_mw=battery["power_mw"] * delivered,
        capacity_mwh=battery["capacity_mwh"] * delivered,
        efficiency_pct=battery["charge_efficiency"] * delivered,
        electricity_prices=prices,
        freq_mins=1440 // len(prices),
    ).optimize(verbose=False)
    sold_mwh = result.results["site-export_power_mwh"] - result.results["site-import_power_mwh"]
    return float((sold_mwh * prices).sum())


def pypsa(prices: list[float], battery: dict[str, float]) -> float:
    import pypsa

    power_mw = battery["power_mw"]
    network = pypsa.Network()
    network.set_snapshots(range(len(prices)))
    network.snapshot_weightings *= 24 / len(prices)
    network.add("Bus", "grid")
    network.add("Generator", "market", bus="grid", p_nom=power_mw, p_min_pu=-1, marginal_cost=prices)
    network.add(
        "StorageUnit",
        "battery",
        bus="grid",
        p_nom=power_mw,
        p_max_pu=battery["discharge_efficiency"],
        max_hours=battery["capacity_mwh"] / power_mw,
        efficiency_store=battery["charge_efficiency"],
        efficiency_dispatch=battery["discharge_efficiency"],
    )
    network.optimize(solver_name="highs", log_to_console=False)
    return -float(network.objective)


def main(peer: str, job_file: str, result_file: str) -> None:
    logging.disable(logging.WARNING)
    solve = {"energypylinear": energypylinear, "pypsa": pypsa}[peer]
    job = json.loads(Path(job_file).read_text())
    # Imports and other first-call costs are not timed.
    solve(job["days"][0], job["battery"])
    started = time.perf_counter()
    revenues = [solve(prices, job["battery"]) for prices in job["days"]]
    Path(result_file).write_text(json.dumps({"seconds": time.perf_counter() - started, "revenues": revenues}))


if __name__ == "__main__":
    main(*sys.argv[1:])
