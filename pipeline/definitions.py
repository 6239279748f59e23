"""Dagster definitions: for a team's own project, and as the code location that `explain-eval ui` loads."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import dagster as dg

from explain_eval.assets.graph import build_assets
from explain_eval.assets.layout import Layout
from explain_eval.assets.resources import evaluation_resource, resources
from explain_eval.assets.settings import load_settings
from explain_eval.assets.suites import require_suite
from explain_eval.errors import UserError
from explain_eval.pipeline.automation import logs_schedule, reference_schedule, source_sensor
from explain_eval.pipeline.commands.options import home_and_settings
from explain_eval.pipeline.executors import executor_for

Asset = str | Sequence[str] | dg.AssetKey | dg.AssetSpec | dg.AssetsDefinition


def build_defs(
    suites: Sequence[str] | None = None,
    key_prefix: str | Sequence[str] | None = None,
    *,
    home: str | Path | None = None,
    settings: str | Path | None = None,
    cases: Mapping[str, Asset] | None = None,
    deps: Mapping[str, Sequence[Asset]] | None = None,
    sensor: bool = False,
) -> dg.Definitions:
    """These suites' assets, checks and jobs, to merge with other definitions. They bring no executor.

    `key_prefix` goes before every asset key, and before the name of every job, group and resource.
    `cases` gives a suite of your own the asset whose value is its cases. `deps` gives any suite the assets
    that write its files. With `sensor`, the sensor that rebuilds on a change is on from the start.
    """
    home, settings_file = home_and_settings(home, settings)
    loaded = load_settings(settings_file)
    names = list(dict.fromkeys([suites] if isinstance(suites, str) else suites or loaded.suite_names))
    folders = [name for name, logs in loaded.logs.items() if logs.folder and (not suites or name in names)]
    names = [name for name in names if name in loaded.suite_names or name not in folders]
    for suite in names:
        require_suite(loaded, suite)
    for suite in (*(cases or ()), *(deps or ())):
        if suite not in names:
            raise UserError(f"build_defs was given assets for {suite!r}, which is not among its suites.")
    if built_in := set(cases or ()).difference(loaded.suites):
        raise UserError(f"The {min(built_in)} suite computes its cases. Give what writes its files in deps.")
    at = Layout((key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix or ()))
    if not all(re.fullmatch(r"[A-Za-z_]\w*", part, re.ASCII) for part in at.prefix):
        raise UserError(f"key_prefix is {key_prefix!r}. Use letters, digits and _, beginning with a letter.")
    assets = build_assets(
        at,
        loaded,
        names,
        {suite: _key(asset) for suite, asset in (cases or {}).items()},
        {suite: [_key(asset) for asset in each] for suite, each in (deps or {}).items()},
        folders,
    )
    built = [spec for asset in assets if asset.is_materializable for spec in asset.specs]
    built = [spec for spec in built if spec.key not in [at.key(f"{suite}_logs") for suite in folders]]
    evaluate = dg.define_asset_job(
        at.name("evaluate"),
        [spec.key for spec in built],
        description="From data to report, for the model of the partition. The templates cost nothing.",
    )
    schedules = []
    if watched := set(names).intersection(loaded.reference_suites):
        reference_runs = dg.define_asset_job(
            at.name("reference_runs"),
            [spec.key for spec in built if spec.tags.get("suite") in (None, *watched)],
            description="A fresh run of a reference model on each suite, when its schedule starts it.",
        )
        schedules.append(reference_schedule(at, reference_runs, loaded))
    if folders:
        keys = [*(at.key(f"{suite}_logs") for suite in folders), at.key("report")]
        doc = "Imports the folders of logs, and judges each day against the first ones."
        schedules.append(
            logs_schedule(at, dg.define_asset_job(at.name("watch_logs"), keys, description=doc), loaded)
        )
    status = dg.DefaultSensorStatus.RUNNING if sensor else dg.DefaultSensorStatus.STOPPED
    return dg.Definitions(
        assets=assets,
        jobs=[evaluate],
        sensors=[source_sensor(at, evaluate, assets, home, settings_file, names, status)],
        schedules=schedules,
        resources=resources(at, evaluation_resource(at, home, settings_file, names)),
    )


def code_location(home: Path | None = None, settings: Path | None = None) -> dg.Definitions:
    home, settings = home_and_settings(home, settings)
    executor = executor_for(load_settings(settings).workers, home)
    return dg.Definitions.merge(
        build_defs(home=home, settings=settings, sensor=True), dg.Definitions(executor=executor)
    )


@dg.definitions
def defs() -> dg.Definitions:
    return code_location()


def _key(asset: Asset) -> dg.AssetKey:
    if isinstance(asset, dg.AssetSpec | dg.AssetsDefinition):
        return asset.key
    return (
        dg.AssetKey.from_user_string(asset) if isinstance(asset, str) else dg.AssetKey.from_coercible(asset)
    )
