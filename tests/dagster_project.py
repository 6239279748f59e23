"""A folder with settings, price data and a home, as a data engineer would have it, on a real Dagster."""

import datetime as dt

import dagster as dg

from explain_eval import build_defs
from tests.own_data import write_prices

REFERENCE = """
[reference]
models = ["openai:m"]
suites = ["dispatch"]
cron = "30 1 * * *"
time_zone = "Australia/Melbourne"
webhook_url_env = "HOOK"
max_calls = {cap}
"""


class Project:
    def __init__(self, folder, instance):
        self.home, self.settings, self.instance = folder / "home", folder / "explain-eval.toml", instance
        self.prices = write_prices(folder / "data")
        self.cursor, self.suites = None, ["dispatch"]
        self.configure("")

    def configure(self, text):
        self.settings.write_text(f'data = "data"\ncases = 12\n{text}')
        self.defs = build_defs(self.suites, home=self.home, settings=self.settings)

    def launch(self, job="evaluate", selection=None, tags=None, partition=None, **config):
        return self.defs.resolve_job_def(job).execute_in_process(
            {"resources": {"evaluation": {"config": config}}},
            instance=self.instance,
            asset_selection=selection and [dg.AssetKey.from_coercible(each) for each in selection],
            tags={**(tags or {}), **({"dagster/partition": partition} if partition else {})},
            raise_on_error=False,
        )

    def sense(self):
        """Ticks of the sensor until it asks for nothing. Returns the assets that it had rebuilt."""
        names = []
        while requests := self.tick().run_requests:
            for request in requests:
                self.last = self.launch(selection=request.asset_selection, tags=request.tags)
                names += [key.path[0] for key in request.asset_selection]
        return list(dict.fromkeys(names))

    def tick(self):
        context = dg.build_sensor_context(instance=self.instance, cursor=self.cursor, definitions=self.defs)
        tick = self.defs.resolve_sensor_def("rebuild_on_change").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick

    def requests(self, day):
        when = dt.datetime(2030, 1, day, 1, 30, tzinfo=dt.UTC)
        context = dg.build_schedule_context(
            self.instance, when, repository_def=self.defs.get_repository_def()
        )
        return self.defs.resolve_schedule_def("reference_schedule").evaluate_tick(context).run_requests

    def night(self, day):
        results = [self.launch("reference_runs", tags=request.tags) for request in self.requests(day)]
        assert all(result.success for result in results)
        return set(failed_checks(results[-1]))

    def partitions(self, asset):
        """Each model's status, as the UI shows it."""
        key = dg.AssetKey(asset)
        definition = self.defs.resolve_asset_graph().get(key).partitions_def
        keys = self.instance.get_dynamic_partitions("models")
        statuses = self.instance.get_status_by_partition(key, keys, definition)
        return {model: status.name for model, status in statuses.items() if status}


def failures(result):
    """The message of each step that failed."""
    return {
        event.step_key: event.step_failure_data.user_failure_data.description
        for event in result.get_step_failure_events()
    }


def failed_checks(result):
    return {
        each.check_name: each.description for each in result.get_asset_check_evaluations() if not each.passed
    }


def metadata(result, asset):
    [made] = result.asset_materializations_for_node(asset)
    return {name: entry.value for name, entry in made.metadata.items()}
