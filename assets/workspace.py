"""One launch's view of a home: it builds steps when their inputs have changed, and stores them when told.

Building and storing are apart, so that a set can be built, checked and priced before the home is touched.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import pyarrow as pa

from explain_eval.assets.graph import Output, Source, Step
from explain_eval.assets.launch import Launch, Selection, remember, select
from explain_eval.assets.settings import Settings
from explain_eval.assets.suites import load_suite
from explain_eval.errors import UserError
from explain_eval.scoring.sets import SHOWN_DIGITS, short_hash
from explain_eval.scoring.suite import Suite
from explain_eval.warehouse import views
from explain_eval.warehouse.schema import Table
from explain_eval.warehouse.store import Stamp, Store, Write
from explain_eval.warehouse.tables.sets import CHECKS, SELF_TEST

T = TypeVar("T")


class CheckFailed(UserError):
    def __init__(self, step: Step, output: Output) -> None:
        check = next(check for check in step.checks if output.problems[check.name])
        first, *others = output.problems[check.name]
        more = f" (and {len(others)} more)" if others else ""
        super().__init__(f"Check {check.name} failed: {first}{more}. No model was called. {check.remedy}")
        self.step = step


class Progress:
    """Where steps say what they are doing. This one keeps quiet."""

    def say(self, message: str) -> None:
        pass

    def count(self, label: str, done: int, total: int) -> None:
        pass


@dataclass(frozen=True)
class Result:
    """A materialised step. `rebuilt` is False when its inputs had not changed."""

    output: Output
    version: str
    rebuilt: bool


class Workspace:
    def __init__(
        self, home: Path, settings: Settings, launch: Launch | None = None, progress: Progress | None = None
    ) -> None:
        self.store = Store(home)
        self.settings = settings
        self.launch = launch or Launch(over_last=True)
        self.progress = progress or Progress()
        # Sets are read as they stood at the start, so another process cannot swap one under this launch.
        self._manifest = self.store.manifest()
        self._at_start = Store(home, as_of=self._manifest)
        self._built: dict[str, Output] = {}
        self._saved: dict[str, Store] = {}
        self._memo: dict[tuple[str, ...], Any] = {}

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
        if not self.launch.over_last or self.launch.selection != Selection():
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

    def version(self, node: Source | Step) -> str:
        """The hash of a node's content. An outdated step is built, in memory, to learn it."""
        if isinstance(node, Source):
            return self.once(("version", node.name), lambda: short_hash(node.content(self)))
        if stamp := self._stamp(node):
            return stamp.version
        return self.once(("version", node.name), lambda: _content_hash(self._passed(node).writes))

    def is_current(self, step: Step) -> bool:
        """Whether the stored output is up to date. Builds nothing."""
        if not all(self.is_current(dep) for dep in _pure_deps(step)):
            return False
        return not step.due(self) if step.due else self._stamp(step) is not None

    def output(self, step: Step) -> Output:
        """A step's facts and problems, and its writes if it had to be built."""
        if stamp := self._stamp(step):
            return Output(problems={check.name: [] for check in step.checks}, facts=stamp.facts)
        if step.name not in self._built:
            self.progress.say(f"Building {step.name}")
            built = step.build(self)
            # Stored under the hash of what the file held before, the output would pass for current for ever.
            for source in (dep for dep in step.deps if isinstance(dep, Source)):
                if short_hash(source.content(self)) != self.version(source):
                    raise UserError(f"{source.name} changed while it was being read. Run again.")
            self._built[step.name] = built
        return self._built[step.name]

    def read(self, step: Step, table: Table, **where: str) -> pa.Table:
        """The rows that `step` gives `table`. `where` tells them from other steps' rows."""
        if self._stamp(step):
            return self._at_start.read(table, **where)
        output = self._passed(step)
        if step.name in self._saved:
            return self._saved[step.name].read(table, **where)
        return next(write.conformed for write in output.writes if write.table is table)

    def materialize(self, step: Step) -> Result:
        """Bring a step up to date in the home, and before it the steps that it is computed from."""
        for dep in _pure_deps(step):
            self.version(dep)
            self.materialize(dep)
        if step.due:
            self._open()
            rebuilt = step.due(self)
            output = step.build(self)
            return Result(output, output.version, rebuilt)
        output = self.output(step)
        failed = any(output.problems.values())
        if step.name in self._built and step.name not in self._saved:
            self._save(step, output, failed)
        return Result(output, "" if failed else self.version(step), rebuilt=step.name in self._built)

    def record_failure(self, failure: CheckFailed) -> None:
        """Store what a failed check found, and nothing else."""
        self._save(failure.step, self.output(failure.step), failed=True)

    def _save(self, step: Step, output: Output, failed: bool) -> None:
        self._open()
        checks = CHECKS.of(
            {"asset": step.name, "check_name": name, "passed": not found, "problems": "\n".join(found)}
            for name, found in output.problems.items()
        )
        if failed:
            # Earlier results stay, but with no stamp every later launch meets the check again.
            writes = [write for write in output.writes if write.table is SELF_TEST]
            stamp = Stamp(inputs="", version="")
        else:
            writes = list(output.writes)
            stamp = Stamp(inputs=self._inputs(step), version=self.version(step), facts=dict(output.facts))
        if step.checks:
            writes.append(Write(CHECKS, checks, where={"asset": [step.name]}))
        self._saved[step.name] = Store(self.store.home, self.store.commit(*writes, stamps={step.name: stamp}))
        # From here on its rows are read from the home, as this commit left it.
        self._built[step.name] = replace(output, writes=())

    def _open(self) -> None:
        self.once(("views",), lambda: views.prepare(self.store))

    def _passed(self, step: Step) -> Output:
        output = self.output(step)
        if any(output.problems.values()):
            raise CheckFailed(step, output)
        return output

    def _inputs(self, step: Step) -> str:
        return self.once(
            ("inputs", step.name),
            lambda: short_hash([step.code_version, *(self.version(dep) for dep in step.deps)]),
        )

    def _stamp(self, step: Step) -> Stamp | None:
        inputs, stamp = self._inputs(step), self._manifest.stamps.get(step.name)
        return stamp if stamp and stamp.inputs == inputs else None


def _pure_deps(step: Step) -> list[Step]:
    return [dep for dep in step.deps if isinstance(dep, Step) and not dep.due]


def _content_hash(writes: Sequence[Write]) -> str:
    digest = hashlib.sha256()
    for write in writes:
        for batch in write.conformed.combine_chunks().to_batches():
            digest.update(batch.serialize())
    return digest.hexdigest()[:SHOWN_DIGITS]
