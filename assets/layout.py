"""Where the assets stand in a Dagster project: their keys, groups, partitions and resources."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import dagster as dg

from explain_eval.assets.versions import code_version
from explain_eval.warehouse.schema import Table


class AssetOptions(TypedDict):
    key: dg.AssetKey
    group_name: str
    tags: dict[str, str]
    ins: dict[str, dg.AssetIn]
    deps: list[dg.AssetKey]
    partitions_def: dg.DynamicPartitionsDefinition | None
    io_manager_key: str
    code_version: str
    metadata: dict[str, Any]
    kinds: set[str]
    op_tags: dict[str, int]


@dataclass(frozen=True)
class Layout:
    """Everything that has a name takes the prefix, so that it cannot clash with the rest of a project."""

    prefix: tuple[str, ...] = ()

    def key(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def name(self, name: str) -> str:
        return "_".join([*self.prefix, name])

    def group(self, suite: str | None, asset: str) -> str:
        """A suite's set is one group, and all from its scorer onward another."""
        evaluating = asset.endswith(
            ("_scorer", "_self_test", "_calls", "_readings", "_scores", "_statistics", "_history")
        )
        return self.name(f"{suite}_evaluation" if evaluating else suite or asset)

    @functools.cached_property
    def models(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.name("models"))

    def check(
        self, asset: str, name: str, doc: str, *, blocking: bool = True, **metadata: str
    ) -> dg.AssetCheckSpec:
        return dg.AssetCheckSpec(
            name, asset=self.key(asset), description=doc, blocking=blocking, metadata=metadata
        )

    def options(
        self,
        name: str,
        suite: str | None,
        table: Table | None,
        *,
        ins: Mapping[str, str | dg.AssetKey] | None = None,
        deps: Sequence[str | dg.AssetKey] = (),
        by_model: bool = False,
    ) -> AssetOptions:
        """The arguments of `@dg.asset`. Our own assets are given by name, and the user's by key."""
        ins, metadata = ins or {}, dict[str, Any]()
        if theirs := [each for each in (*deps, *ins.values()) if isinstance(each, dg.AssetKey)]:
            metadata["upstream"] = ", ".join(key.to_user_string() for key in theirs)
        if table:
            columns = [dg.TableColumn(column.name, str(column.type), column.doc) for column in table.columns]
            metadata |= {"dagster/table_name": table.name, "dagster/column_schema": dg.TableSchema(columns)}
        return {
            "key": self.key(name),
            "group_name": self.group(suite, name),
            "tags": {"suite": suite} if suite else {},
            "ins": {parameter: dg.AssetIn(self._key(each)) for parameter, each in ins.items()},
            "deps": [self._key(each) for each in deps],
            "partitions_def": self.models if by_model else None,
            "io_manager_key": self.name("parquet_store"),
            "code_version": code_version(),
            "metadata": metadata,
            "kinds": {"parquet" if table else "html"},
            # Every suite's set is built and checked before anything is spent.
            "op_tags": {"dagster/priority": -1 if by_model else 0},
        }

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Dagster finds a resource by its parameter's name, so `evaluation` must take the prefix too."""
        key, signature = self.name("evaluation"), inspect.signature(function)

        @functools.wraps(function)
        def renamed(*context: object, **arguments: object) -> Any:
            evaluation = arguments.pop(key)
            yield from function(*context, evaluation=evaluation, **arguments)

        parameters = [
            each.replace(name=key) if name == "evaluation" else each
            for name, each in signature.parameters.items()
        ]
        vars(renamed)["__signature__"] = signature.replace(parameters=parameters)
        renamed.__annotations__ = function.__annotations__ | {key: function.__annotations__["evaluation"]}
        return renamed

    def _key(self, asset: str | dg.AssetKey) -> dg.AssetKey:
        return self.key(asset) if isinstance(asset, str) else asset
