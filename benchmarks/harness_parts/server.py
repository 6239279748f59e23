"""An instant Chat Completions server on 127.0.0.1. It prints its port, then serves until it is killed.

Each reply is about its own case, a third have a fault, and every sentence is reworded at random, so that
scoring them is real work that no cache can spare. `GET /tally` gives the number of calls since the last
tally, and their distinct bodies.
"""

import asyncio
import csv
import random
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import orjson

from explain_eval.scoring.baselines import FAULTY_SHARE
from explain_eval.scoring.dispatch.suite import SUITE as DISPATCH
from explain_eval.scoring.search.suite import SUITE as SEARCH
from explain_eval.scoring.suite import Snapshot, Suite

_SUITES = {suite.prompt: suite for suite in (DISPATCH, SEARCH)}
_ASIDES = [
    f", {opening} {source} {verb}."
    for opening in ("as", "just as", "exactly as", "which is what", "or so")
    for source in ("the record", "the snapshot", "the log", "the data", "the summary", "the report")
    for verb in ("shows", "says", "states", "notes", "indicates", "confirms", "suggests")
]
_SENTENCE_END = re.compile(r'\.(?= [A-Z]|")')
_CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.I)


@cache
def read_case(body: bytes) -> tuple[Suite, Snapshot]:
    system, user = (message["content"] for message in orjson.loads(body)["messages"])
    head, _, table = user.partition("\n\n")
    snapshot = orjson.loads(head)
    if table:
        columns, *rows = csv.reader(table.splitlines()[: snapshot["trace"]["steps_sent"] + 1])
        snapshot["trace"] |= {"columns": columns, "rows": [list(map(read_cell, row)) for row in rows]}
    return _SUITES[system], snapshot


def read_cell(cell: str) -> object:
    return cell if cell.isalpha() else orjson.loads(cell)


class Server:
    def __init__(self) -> None:
        self._draw = random.Random(0)
        self._bodies: set[bytes] = set()
        self._calls = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := _CONTENT_LENGTH.search(head):
                    payload = orjson.dumps(self._complete(await reader.readexactly(int(length[1]))))
                else:
                    payload = orjson.dumps(self._tally())
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                    b"content-length: %d\r\n\r\n%b" % (len(payload), payload)
                )
        writer.close()

    def _complete(self, body: bytes) -> Mapping[str, Any]:
        self._calls += 1
        self._bodies.add(body)
        text = self._write_reply(*read_case(body))
        read, written = len(body) // 3, len(text) // 3
        return {
            "id": f"chatcmpl-{self._calls}",
            "object": "chat.completion",
            "created": 0,
            "model": "instant",
            "choices": [
                {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            ],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def _write_reply(self, suite: Suite, snapshot: Snapshot) -> str:
        reply = self._draw.choice(list(suite.templates.values()))(snapshot)
        if self._draw.random() < FAULTY_SHARE:
            reply = self._draw.choice(suite.faults).plant(reply, snapshot) or reply
        return _SENTENCE_END.sub(lambda _: self._draw.choice(_ASIDES), orjson.dumps(reply).decode())

    def _tally(self) -> Mapping[str, Any]:
        tally = {"calls": self._calls, "bodies": [orjson.Fragment(body) for body in sorted(self._bodies)]}
        self._calls, self._bodies = 0, set()
        return tally


async def main() -> None:
    listener = await asyncio.start_server(Server().serve, "127.0.0.1", 0)
    print(listener.sockets[0].getsockname()[1], flush=True)
    await listener.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
