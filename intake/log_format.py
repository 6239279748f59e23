"""What users can say about a file of logged replies. Light to import."""

from explain_eval.intake.table_format import DateOrder, TableFormat


class LogFormat(TableFormat):
    """A column that is left out is found by its usual name. Dots in a name lead into nested JSON.

    `model` is one label for every row.
    """

    model: str | None = None
    snapshot_column: str | None = None
    reply_column: str | None = None
    id_column: str | None = None
    model_column: str | None = None
    time_column: str | None = None
    cost_column: str | None = None
    latency_column: str | None = None
    tag_columns: tuple[str, ...] = ()
    date_order: DateOrder | None = None

    def setting(self, key: str) -> str:
        return f"--{key.replace('_', '-').replace('columns', 'column')}"
