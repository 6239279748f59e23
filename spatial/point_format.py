"""What users can say about their point files: the `[points]` settings."""

from typing import ClassVar

from explain_eval.intake.table_format import TableFormat


class PointFormat(TableFormat):
    """Each column left unnamed is looked for under its usual names."""

    section: ClassVar[str] = "points"

    name_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
