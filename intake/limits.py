"""How much input is accepted. What is read into memory whole is refused past these sizes."""

from explain_eval.errors import UserError

MAX_BYTES = 500_000_000
MAX_ROWS = 20_000_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_ZIP_DEPTH = 2
HEADER_SEARCH_ROWS = 50


def check_bytes(source: str, size: int) -> None:
    """Refuse a file, or the unpacked content of one, that is too large."""
    if size > MAX_BYTES:
        raise UserError(f"{source} holds more than {MAX_BYTES // 10**6} MB; split it into smaller files")


def check_rows(source: str, rows: int) -> None:
    """Refuse a table that is too long."""
    if rows > MAX_ROWS:
        raise UserError(f"{source} has more than {MAX_ROWS:,} rows; split it into smaller files")
