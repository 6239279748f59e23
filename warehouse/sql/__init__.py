"""All the project's SQL: `views/` define the warehouse, `queries/` serve commands and `report/` the pages."""

from importlib.resources import files


def read_sql(name: str) -> str:
    """The text of a file named from this folder, such as `views/runs`."""
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
