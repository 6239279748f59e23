"""Each provider's batch endpoints, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from io import BytesIO
from typing import Any, TypeVar
from urllib.parse import quote

import orjson
from aiohttp import FormData
from pydantic import AwareDatetime, BaseModel, ValidationError

from explain_eval.providers.attempts import MAX_RESPONSE_BYTES, Answer
from explain_eval.providers.batch_state import PendingBatch
from explain_eval.providers.connection import Connection, RequestFailed, parse_body
from explain_eval.providers.failures import read_failure
from explain_eval.providers.responses import read_response

# How far this machine's clock may be ahead of the provider's.
_CLOCK_SKEW = timedelta(minutes=30)
# On average over a batch. That is some 60,000 tokens a reply.
_MOST_BYTES_AN_ITEM = 250_000
_Shape = TypeVar("_Shape", bound=BaseModel)


class RemoteBatch(BaseModel):
    """The fields that we read from either provider's description of a batch."""

    id: str
    created_at: AwareDatetime
    # Anthropic
    processing_status: str | None = None
    request_counts: dict[str, int] | None = None
    results_url: str | None = None
    # OpenAI
    status: str | None = None
    metadata: dict[str, str] | None = None
    input_file_id: str | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: dict[str, Any] | None = None

    @property
    def ended(self) -> bool:
        return self.processing_status == "ended" or self.status in (
            "completed",
            "failed",
            "expired",
            "cancelled",
        )

    def predates(self, pending: PendingBatch) -> bool:
        return self.created_at < pending.submitted_at - _CLOCK_SKEW


class _Page(BaseModel):
    data: list[RemoteBatch]
    has_more: bool = False


class _Created(BaseModel):
    id: str


class _ResultLine(BaseModel):
    custom_id: str
    result: dict[str, Any] = {}  # Anthropic
    response: dict[str, Any] | None = None  # OpenAI
    error: object = None


class BatchApi(ABC):
    """Every method raises RequestFailed when the server does."""

    path: str
    page_cursor: str

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._address = connection.model.address
        self._uploads: dict[str, str] = {}

    @abstractmethod
    async def submit(self, token: str, bodies: Mapping[str, bytes]) -> str:
        """Submit request bodies by item id, and give the batch's id."""

    @abstractmethod
    def _could_be(self, remote: RemoteBatch, pending: PendingBatch) -> bool: ...

    @abstractmethod
    def _result_paths(self, remote: RemoteBatch) -> list[str]: ...

    @abstractmethod
    def _leftovers(self, remote: RemoteBatch) -> list[str]: ...

    @abstractmethod
    def _read(self, line: _ResultLine) -> Answer: ...

    async def look_up(self, batch_id: str) -> RemoteBatch:
        return await self._fetch(RemoteBatch, "GET", f"{self.path}/{quote(batch_id, safe='')}")

    async def delete(self, remote: RemoteBatch) -> None:
        """Take the prompts and replies off the provider's servers."""
        for path in self._leftovers(remote):
            await self._delete(path)

    async def withdraw(self, token: str) -> None:
        """Delete what was uploaded for a batch that the provider refused."""
        if token in self._uploads:
            await self._delete(_file_path(self._uploads.pop(token)))

    async def _delete(self, path: str) -> None:
        # A key may lack the right to delete, which is no reason to lose the run.
        with suppress(RequestFailed):
            await self._connection.send("DELETE", self._address + path)

    async def candidates(self, pending: PendingBatch) -> list[RemoteBatch]:
        """The batches that could be `pending`, whose id was never saved, nearest in time first."""
        found = [remote async for remote in self._since(pending) if self._could_be(remote, pending)]
        return sorted(found, key=lambda remote: abs(remote.created_at - pending.submitted_at))

    async def results(self, remote: RemoteBatch, items: int) -> dict[str, Answer]:
        """Answers by item id. A line that cannot be read fails the download, so that it is tried again."""
        answers = {}
        for path in self._result_paths(remote):
            max_bytes = MAX_RESPONSE_BYTES + items * _MOST_BYTES_AN_ITEM
            lines = await self._connection.send("GET", self._address + path, max_bytes)
            for text in filter(str.strip, lines.split("\n")):
                line = self._parse(_ResultLine, text)
                answers[line.custom_id] = self._connection.scrub(self._read(line))
        return answers

    def missing_result(self, remote: RemoteBatch) -> Answer:
        """What became of an item that has no line in the results."""
        if remote.status in ("expired", "cancelled"):
            return Answer("expired", detail=f"the batch was {remote.status}")
        errors = (remote.errors or {}).get("data")
        if isinstance(errors, list) and errors:
            return self._connection.scrub(read_failure(HTTPStatus.BAD_REQUEST, errors[0]))
        return Answer("server_error", detail="the batch ended with no result for this request")

    async def _since(self, pending: PendingBatch) -> AsyncIterator[RemoteBatch]:
        """Both providers list the newest batch first."""
        query: dict[str, object] = {"limit": 100}
        while True:
            page = await self._fetch(_Page, "GET", self.path, params=query)
            for remote in page.data:
                yield remote
            if not (page.has_more and page.data) or page.data[-1].predates(pending):
                return
            query[self.page_cursor] = page.data[-1].id

    async def _fetch(self, shape: type[_Shape], method: str, path: str, **arguments: Any) -> _Shape:
        return self._parse(shape, await self._connection.send(method, self._address + path, **arguments))

    def _parse(self, shape: type[_Shape], text: str) -> _Shape:
        body = parse_body(text)
        try:
            return shape.model_validate(body)
        except ValidationError:
            failure = read_failure(HTTPStatus.OK, body)
        raise RequestFailed(self._connection.scrub(failure))


class AnthropicBatches(BatchApi):
    path = "/v1/messages/batches"
    page_cursor = "after_id"

    async def submit(self, token: str, bodies: Mapping[str, bytes]) -> str:
        requests = [{"custom_id": name, "params": orjson.Fragment(body)} for name, body in bodies.items()]
        created = await self._connection.post_json(
            self._address + self.path, orjson.dumps({"requests": requests})
        )
        return self._parse(_Created, created).id

    def _could_be(self, remote: RemoteBatch, pending: PendingBatch) -> bool:
        # These batches carry no label. Only the item ids in the results can settle it.
        size = sum((remote.request_counts or {}).values())
        return size == len(pending.items) and not remote.predates(pending)

    def _result_paths(self, remote: RemoteBatch) -> list[str]:
        # Behind a gateway, `results_url` is on another host, and the key must not go there.
        if remote.results_url and remote.results_url.startswith(self._address + "/"):
            return [remote.results_url.removeprefix(self._address)]
        return [f"{self.path}/{quote(remote.id, safe='')}/results"]

    def _leftovers(self, remote: RemoteBatch) -> list[str]:
        return [f"{self.path}/{quote(remote.id, safe='')}"]

    def _read(self, line: _ResultLine) -> Answer:
        match line.result:
            case {"type": "succeeded", "message": message}:
                return read_response("anthropic", message)
            case {"type": "expired" | "canceled" as ending}:
                return Answer("expired", detail=f"the request was {ending}")
        return read_failure(HTTPStatus.OK, line.result.get("error", line.result))


class OpenAIBatches(BatchApi):
    path = "/batches"
    page_cursor = "after"
    _ENDPOINT = "/v1/chat/completions"
    _LABEL = "explain_eval_token"

    async def submit(self, token: str, bodies: Mapping[str, bytes]) -> str:
        lines = b"".join(
            orjson.dumps(
                {"custom_id": name, "method": "POST", "url": self._ENDPOINT, "body": orjson.Fragment(body)},
                option=orjson.OPT_APPEND_NEWLINE,
            )
            for name, body in bodies.items()
        )
        if token not in self._uploads:
            form = FormData({"purpose": "batch"})
            form.add_field("file", BytesIO(lines), filename=f"{token}.jsonl")
            self._uploads[token] = (await self._fetch(_Created, "POST", "/files", data=form)).id
        order = {
            "input_file_id": self._uploads[token],
            "endpoint": self._ENDPOINT,
            "completion_window": "24h",
            "metadata": {self._LABEL: token},
        }
        return (await self._fetch(_Created, "POST", self.path, json=order)).id

    def _could_be(self, remote: RemoteBatch, pending: PendingBatch) -> bool:
        return (remote.metadata or {}).get(self._LABEL) == pending.token

    def _result_paths(self, remote: RemoteBatch) -> list[str]:
        file_ids = filter(None, (remote.output_file_id, remote.error_file_id))
        return [f"{_file_path(file_id)}/content" for file_id in file_ids]

    def _leftovers(self, remote: RemoteBatch) -> list[str]:
        file_ids = filter(None, (remote.input_file_id, remote.output_file_id, remote.error_file_id))
        return list(map(_file_path, file_ids))

    def _read(self, line: _ResultLine) -> Answer:
        match line.response:
            case {"status_code": HTTPStatus.OK, "body": body}:
                return read_response("openai", body)
            case {"status_code": int(status), "body": body}:
                return read_failure(status, body)
        return read_failure(HTTPStatus.OK, line.error)


def _file_path(file_id: str) -> str:
    return f"/files/{quote(file_id, safe='')}"


BATCH_APIS: dict[str, type[AnthropicBatches | OpenAIBatches]] = {
    "anthropic": AnthropicBatches,
    "openai": OpenAIBatches,
}
