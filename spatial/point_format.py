"""What users can say about their point files: the `[points]` settings."""

from intake.table_format import TableFormat


class PointFormat(TableFormat):
    """Each column left unnamed is looked for under its usual names."""

    name_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
