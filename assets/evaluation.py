"""What every asset works with: a home, its settings, and what this launch asks for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from explain_eval.assets.launch import Launch, Selection, remember, select
from explain_eval.assets.settings import Settings
from explain_eval.assets.sources import logged_case_count, source_readers
from explain_eval.assets.suites import load_suite
from explain_eval.assets.versions import Versions
from explain_eval.errors import UserError
from explain_eval.providers.attempts import Stop
from explain_eval.scoring.suite import Suite
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.store import Store

T = TypeVar("T")


class Progress:
    """How a launch speaks to its user. This one keeps quiet."""

    def say(self, message: str) -> None:
        pass

    def count(self, label: str, done: int, total: int) -> None:
        pass

    def reword(self, message: str) -> str:
        """Messages name the command line's options, which other ways in call by other names."""
        return message


class Evaluation:
    """The resource `evaluation`. `stops` says why the launch gave up on a model, so no suite asks again.

    `run_ids` holds the run that it has continued or begun, by suite and model.
    """

    def __init__(
        self, home: Path, settings: Settings, launch: Launch | None = None, progress: Progress | None = None
    ) -> None:
        self.store = Store(home)
        self.launch = launch or Launch(keep_choices=True)
        for suite in self.launch.suites:
            if suite not in settings.suite_names and logged_case_count(self.store, suite):
                settings = settings.with_logged_suite(suite)
        self.settings = settings
        self.progress = progress or Progress()
        self.versions = Versions(self.store, source_readers(self))
        self.stops: dict[str, Stop] = {}
        self.run_ids: dict[tuple[str, str], str] = {}
        self._memo: dict[tuple[str, ...], Any] = {}

    @property
    def capped(self) -> bool:
        return self.settings.limits.max_calls is not None or self.settings.limits.max_cost_usd is not None

    def afresh(self) -> "Evaluation":
        """The same launch, with nothing yet read from the home or from the user's files."""
        return Evaluation(self.store.home, self.settings, self.launch, self.progress)

    def recover(self) -> None:
        """Tidy up after crashes. A damaged table that can be derived becomes stale."""
        if self.store.exists():
            repair(self.store)
            seal_abandoned(self.store)
            self.versions.reload()

    def once(self, key: tuple[str, ...], make: Callable[[], T]) -> T:
        """`make()`, computed once for this launch."""
        if key not in self._memo:
            self._memo[key] = make()
        return cast(T, self._memo[key])

    def suite(self, name: str) -> Suite:
        return self.once(("suite", name), lambda: load_suite(self.settings, name))

    def selection(self, suite: str) -> Selection:
        return self.once(("selection", suite), lambda: select(self.store, self.settings, suite, self.launch))

    def remember_selection(self, suite: str) -> None:
        """A launch that only followed the last one must not write over a choice made since."""
        chose = not self.launch.keep_choices or self.launch.selection != Selection()
        if chose and not self.versions.in_memory:
            remember(self.store, self.settings, suite, self.selection(suite))

    def data_folder(self, suite: str, name: str) -> Path | None:
        """The suite's input folder: the chosen one, else a fetched one. None means generated data."""
        data = self.selection(suite).data
        if data is None:
            fetched = self.store.home / "data" / name
            return fetched if fetched.is_dir() and any(fetched.iterdir()) else None
        if not data.is_dir():
            raise UserError(f"There is no data folder {data}. Give --data a folder with prices/ and points/.")
        if not (data / name).is_dir():
            raise UserError(
                f"{data} has no {name}/ folder, which the {suite} suite needs. "
                "Put its files there, or pick another suite with --suite."
            )
        return data / name
