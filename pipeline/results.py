"""What the main job ends with, for the command line, a program or a notebook."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explain_eval.pipeline.commands.options import ERROR_EXIT
from explain_eval.providers.attempts import Stop

if TYPE_CHECKING:
    import pandas

    from explain_eval.pipeline.summary import Summary


@dataclass(frozen=True, repr=False)
class Results:
    """The runs that `evaluate` continued or began. `report` is the path of the HTML report."""

    summary: "Summary"
    report: Path | None
    stops: Mapping[str, Stop]

    @property
    def exit_code(self) -> int:
        """As `run` exits: 1 if the gate failed, 2 if a provider refused, and 3 if a run is incomplete."""
        refused = any(stop.is_error for stop in self.stops.values())
        return ERROR_EXIT if refused else self.summary.exit_code

    @property
    def passed(self) -> bool:
        """True when every run is complete, and any gate passed."""
        return self.exit_code == 0

    @property
    def runs(self) -> list[dict[str, Any]]:
        return list(self.as_json()["runs"])

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        return list(self.as_json()["comparisons"])

    def as_json(self) -> dict[str, Any]:
        """What `run --json` prints."""
        stopped = {model: stop.message for model, stop in self.stops.items()}
        return self.summary.as_json() | {"report": str(self.report), "stopped": stopped}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each run."""
        import pandas

        return pandas.DataFrame(self.runs)

    def __repr__(self) -> str:
        from explain_eval.pipeline.terminal import printable

        return "\n".join(
            printable(part) if isinstance(part, str) else "\n".join(_aligned(part)) for part in self._parts()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{_escaped(part)}</p>" if isinstance(part, str) else _table(part) for part in self._parts()
        )

    def _parts(self) -> Iterator[str | Sequence[Sequence[str]]]:
        """Sentences, and tables with their header first."""
        from explain_eval.pipeline.summary_words import heading, labels, pair_rows, ranking_rows, remarks

        for suite in self.summary.suites:
            yield from filter(None, (heading(suite), ranking_rows(suite), pair_rows(suite), *remarks(suite)))
            if self.summary.gate:
                rulings = [(each.status, labels(suite)[each.run_id], each.reason) for each in suite.rulings]
                yield [("Gate", "Run", "Reason"), *rulings]
        yield from dict.fromkeys(stop.message for stop in self.stops.values())
        yield f"Report: {self.report}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    import io

    from explain_eval.pipeline.terminal import print_table

    print_table(rows[0], rows[1:], (), text := io.StringIO())
    return text.getvalue().splitlines()


def _table(rows: Sequence[Sequence[str]]) -> str:
    lines = (
        "".join(f"<{tag}>{_escaped(cell)}</{tag}>" for cell in row)
        for place, row in enumerate(rows)
        for tag in ["td" if place else "th"]
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _escaped(text: str) -> str:
    """A notebook would set what lies between two dollar signs as mathematics."""
    return html.escape(text).replace("$", "<span>$</span>")
