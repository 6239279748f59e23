"""The whole graph: each suite's own assets, then those that all suites share, then the report."""

from collections.abc import Iterator, Mapping, Sequence

import dagster as dg

from explain_eval.assets import case_assets, model_assets
from explain_eval.assets.layout import Layout
from explain_eval.assets.logs.watching import logs_asset
from explain_eval.assets.settings import Settings
from explain_eval.assets.sources import observed


def build_assets(
    at: Layout,
    settings: Settings,
    suites: Sequence[str],
    cases: Mapping[str, dg.AssetKey] | None = None,
    upstream: Mapping[str, Sequence[dg.AssetKey]] | None = None,
    log_folders: Sequence[str] = (),
) -> list[dg.AssetsDefinition]:
    """`cases` and `upstream` are the user's assets, by suite: its cases, and what writes its files.

    `log_folders` names the suites whose folder of logs is watched.
    """
    assets, results = list[dg.AssetsDefinition](), []
    for suite in suites:
        assets += _up_to_scores(at, suite, (cases or {}).get(suite), (upstream or {}).get(suite, ()))
        assets.append(model_assets.statistics_asset(at, suite))
        if suite in settings.reference_suites:
            assets.append(model_assets.history_asset(at, suite))
        results.append(assets[-1].key.path[-1])
    for suite in log_folders:
        assets.append(logs_asset(at, suite))
        results.append(assets[-1].key.path[-1])
    return [*assets, model_assets.report_asset(at, results)]


def _up_to_scores(
    at: Layout, suite: str, cases: dg.AssetKey | None, upstream: Sequence[dg.AssetKey]
) -> Iterator[dg.AssetsDefinition]:
    if suite == "dispatch":
        own = case_assets.dispatch_assets(at, upstream)
    elif suite == "search":
        own = case_assets.search_assets(at, upstream)
    elif cases:
        own = [case_assets.snapshots_from_asset(at, suite, cases, upstream)]
    else:
        own = [case_assets.snapshots_from_files(at, suite, upstream)]
    built = [*own, *case_assets.set_assets(at, suite, own[-1].key.path[-1])]
    used = {key for asset in built for key in asset.dependency_keys}
    yield from (
        case_assets.source_asset(at, suite, each) for each in observed(suite) if at.key(each.name) in used
    )
    yield from (
        *built,
        model_assets.calls_asset(at, suite),
        model_assets.readings_asset(at, suite),
        model_assets.scores_asset(at, suite),
    )
