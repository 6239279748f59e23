"""What the steps of one execution must know of each other: a file, as they may be on different workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from explain_eval.assets.workspace import Workspace
from explain_eval.files import replacing
from explain_eval.providers.attempts import Stop


class Ledger(BaseModel):
    """The paid runs that the execution has taken up, and why it gave up on each model that it gave up on."""

    run_ids: set[str] = set()
    stops: dict[str, Stop] = {}


def read_ledger(ws: Workspace) -> Ledger:
    path = _path(ws)
    return Ledger.model_validate_json(path.read_bytes()) if path.exists() else Ledger()


@contextmanager
def editing_ledger(ws: Workspace) -> Iterator[Ledger]:
    with ws.store.lock("ledgers"):
        ledger = read_ledger(ws)
        yield ledger
        _path(ws).parent.mkdir(exist_ok=True)
        with replacing(_path(ws)) as scratch:
            scratch.write_bytes(ledger.model_dump_json().encode())


def _path(ws: Workspace) -> Path:
    return ws.store.home / "ledgers" / f"{ws.launch.execution}.json"
