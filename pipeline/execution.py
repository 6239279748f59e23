"""Running assets in this process, on the home's Dagster instance."""

from collections.abc import Collection, Sequence

import dagster as dg

from assets.catalogue import Catalogue
from assets.dagster_assets import observe, step_asset
from assets.graph import Step
from assets.workspace import Workspace
from intake.errors import UserError
from pipeline.instance import dagster_home


def execute(ws: Workspace, catalogue: Catalogue, suites: Collection[str], steps: Sequence[Step]) -> None:
    job = dg.Definitions(
        assets=[step_asset(step) for step in steps],
        jobs=[dg.define_asset_job("evaluate")],
        resources={"evaluation": dg.ResourceDefinition.hardcoded_resource(ws)},
    ).resolve_job_def("evaluate")
    # Two processes that create Dagster's databases at once trip over each other.
    with ws.store.lock("dagster"):
        instance = dg.DagsterInstance.from_config(str(dagster_home(ws.store.home)))
        observe(instance, ws, catalogue.sources(suites))
    with instance:
        try:
            job.execute_in_process(
                instance=instance,
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                tags={"explain-eval/from": "command line"},
            )
        except dg.Failure as failure:
            raise UserError(failure.description) from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
