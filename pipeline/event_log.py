"""Dagster's SQLite event log, with its connections kept open for the length of a command."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Self

from dagster._core.storage.event_log import SqliteEventLogStorage  # It has no public name.
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection, Engine, create_engine

_BUSY_SECONDS = 30


class OpenEventLog(SqliteEventLogStorage):
    """Dagster makes an engine for every statement, and so compiles it and checkpoints the file each time."""

    @classmethod
    def from_config_value(  # type: ignore[override]
        cls, inst_data: ConfigurableClassData | None, config_value: Mapping[str, str]
    ) -> Self:
        return cls(config_value["base_dir"], inst_data)

    @cached_property
    def _engines(self) -> dict[str, Engine]:
        return {}

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[Connection]:
        shard = str(run_id)
        if shard not in self._engines:
            with super().run_connection(run_id):  # This creates the tables.
                url = self.conn_string_for_shard(shard)
            # A command's runs follow one another, and there may be hundreds.
            for earlier in self._engines.keys() - {INDEX_SHARD_NAME}:
                self._engines.pop(earlier).dispose()
            self._engines[shard] = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
        with self._engines[shard].begin() as connection:
            yield connection

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self.run_connection(INDEX_SHARD_NAME)

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()
