"""`explain-eval`: the list of commands, and how each of them ends."""

import atexit
import errno
import functools
import gc
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable
from importlib import import_module

import typer

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import ERROR_EXIT
from explain_eval.pipeline.terminal import printable

# Each is the function of that name in the module of that name under pipeline/commands.
COMMANDS = (
    *("run", "compare", "plan", "baseline", "ui", "worker"),
    *("report", "review", "accuracy", "sql", "export", "repair"),
    *("fetch", "init", "score", "import_", "backtest"),
)
# DuckDB, SQLite and Dagster each wrap a full disk in errors of their own, which keep only these words.
_NO_SPACE = re.compile(
    "|".join([*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full", "disk I/O error"])
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Measure whether a language model's explanations of computed results are true.",
        no_args_is_help=True,
        add_completion=False,
        # Typer's own traceback can show local variables, and a key with them.
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMANDS:
        command = getattr(import_module(f"explain_eval.pipeline.commands.{name}"), name)
        app.command(name.rstrip("_"), short_help=command.__doc__.partition("\n")[0])(
            _until_pipe_closes(command)
        )
    return app


def _until_pipe_closes(command: Callable[..., None]) -> Callable[..., None]:
    """Typer would exit 1 when the reader of our output leaves, and 1 means a failed gate."""

    @functools.wraps(command)
    def guarded(**options: object) -> None:
        try:
            try:
                command(**options)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            os._exit(128 + signal.SIGPIPE)

    return guarded


def main() -> None:
    # Most of a command's objects come from imports and live to the end, so looking for garbage among them
    # every 700 allocations, and again at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Arrow's own allocator keeps what it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        build_app()(prog_name="explain-eval")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except UserError as error:
        _fail(str(error))
    except Exception as error:
        # Python's own exit code, 1, would read as a failed gate.
        if full := _NO_SPACE.search("".join(traceback.format_exception(error))):
            _fail(f"A write failed ({full[0]}). Stored results are unharmed; free some space and try again.")
        if isinstance(error, OSError):
            cause = f"{error.filename or 'A file'}: {error.strerror or error}"
            _fail(f"{cause}. Check the path, its rights and free space.")
        traceback.print_exc()
        _fail("This is a fault in explain-eval. Stored results are unharmed; please report the trace above.")


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(ERROR_EXIT)


if __name__ == "__main__":
    main()
