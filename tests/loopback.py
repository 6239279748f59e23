"""A scriptable server on 127.0.0.1 that speaks both providers' wire formats, batches included.

with Loopback() as server:
    server.script(error(429, retry_after=0), Reply(stop="refusal"))  # the first two calls
    server.respond = lambda call: Reply(text=answer(call.user))      # every later one
    subprocess.run([...], env=os.environ | server.env())
    assert len(server.calls) == 25
"""

import json
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "sk-loopback-5f1c0de7a9b3canary"
CALL_PATHS = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}
# A team's own endpoint. Its replies need a `body`.
APP_PATH = "/app/explain"
STOP_REASONS = {
    "openai": {"end": "stop", "cut_off": "length", "refusal": "content_filter"},
    "anthropic": {"end": "end_turn", "cut_off": "max_tokens"},
}
_QUEUE_FULL = {
    "status": "failed",
    "output_file_id": None,
    "errors": {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}]},
}


@dataclass(frozen=True)
class Call:
    """One request for a reply, sent directly or inside a batch."""

    provider: str
    body: dict
    headers: dict

    @property
    def user(self):
        return self.body["messages"][-1]["content"]


@dataclass(frozen=True)
class Reply:
    """What to answer: a message holding `text`, unless `body` (JSON, bytes or chunks) is given."""

    text: str = "{}"
    stop: str = "end"
    input_tokens: int = 1000
    output_tokens: int = 200
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    delay_s: float = 0
    hang_up: bool = False
    expired: bool = False

    def wire_body(self, call):
        if self.body is not None:
            return self.body
        stop = STOP_REASONS[call.provider].get(self.stop, self.stop)
        common = {"id": "reply-1", "model": call.body["model"] + "-answering"}
        if call.provider == "openai":
            message = {"role": "assistant", "content": self.text}
            return common | {
                "object": "chat.completion",
                "choices": [{"index": 0, "message": message, "finish_reason": stop}],
                "usage": {"prompt_tokens": self.input_tokens, "completion_tokens": self.output_tokens},
            }
        return common | {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": self.text}],
            "stop_reason": stop,
            "usage": {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens},
        }


def error(status, message="It went wrong.", *, retry_after=None, delay_s=0, **fields):
    """An error in the envelope that both providers use. `fields` are its `type`, `code` and so on."""
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    body = {"type": "error", "error": {"message": message, **fields}}
    return Reply(status=status, body=body, headers=headers, delay_s=delay_s)


@dataclass
class Batch:
    id: str
    provider: str
    answers: list
    order: dict = field(default_factory=dict)
    created_at: float = field(default_factory=time.time)


class Loopback(ThreadingHTTPServer):
    """`calls` holds every request for a reply, and `requests` every HTTP request as (method, path, headers).

    Batches stay in progress while `hold_batches` is set, and give their results in reverse order.
    One of more than `batch_queue` requests fails whole, as it does for a small account at OpenAI.
    `intercept(method, path, reply)` may replace the answer to any request, after it has taken effect.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.respond = lambda call: Reply()
        self.intercept = lambda method, path, reply: reply
        self.hold_batches = False
        self.batch_queue = math.inf
        self.deleted = []
        self.calls, self.requests, self.batches, self.files = [], [], {}, {}
        self.in_flight = self.most_in_flight = 0
        self.closing = threading.Event()
        self._scripted = deque()
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # Tests kill clients on purpose.
            super().handle_error(request, client_address)

    def env(self, key=KEY):
        """The variables that point both SDKs here."""
        return {
            "OPENAI_BASE_URL": self.url + "/v1",
            "OPENAI_API_KEY": key,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": key,
        }

    def script(self, *replies):
        self._scripted.extend(replies)

    def wait_until(self, condition, timeout_s=120):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, "the server never saw what the test waited for"
            time.sleep(0.005)

    def route(self, method, path, query, headers, content):
        if path in CALL_PATHS:
            return self._answer(Call(CALL_PATHS[path], json.loads(content), headers))
        if path == APP_PATH:
            return self._answer(Call("app", json.loads(content), headers | {"query": query}))
        match method, *path.split("/")[2:]:
            case "POST", "files":
                return Reply(body={"id": self._store_upload(headers, content), "object": "file"})
            case "GET", "files", name, "content":
                batch_id, _, kind = name.rpartition("-")
                return Reply(body=_openai_results(self.batches[batch_id], failures=kind == "errors"))
            case "DELETE", *_, name:
                self.deleted.append(name)
                return Reply(body={"id": name, "deleted": True})
            case "POST", "batches":
                order = json.loads(content)
                lines = map(json.loads, self.files[order["input_file_id"]].splitlines())
                items = [(line["custom_id"], line["body"]) for line in lines]
                return self._create_batch("openai", items, headers, order)
            case "POST", "messages", "batches":
                items = [(item["custom_id"], item["params"]) for item in json.loads(content)["requests"]]
                return self._create_batch("anthropic", items, headers)
            case ("GET", "batches") | ("GET", "messages", "batches"):
                return self._list_batches(query.get("after") or query.get("after_id"))
            case ("GET", "batches", name) | ("GET", "messages", "batches", name) if name in self.batches:
                return Reply(body=self._describe(self.batches[name]))
            case "GET", "messages", "batches", name, "results":
                return Reply(body=_anthropic_results(self.batches[name]))
        return error(404, f"No route for {path}", type="not_found_error")

    def _choose(self, call):
        with self._lock:
            self.calls.append(call)
            scripted = self._scripted.popleft() if self._scripted else None
        return scripted or self.respond(call)

    def _answer(self, call):
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self._choose(call)
            self.closing.wait(reply.delay_s)
            return replace(reply, body=reply.wire_body(call))
        finally:
            with self._lock:
                self.in_flight -= 1

    def _store_upload(self, headers, content):
        form = message_from_bytes(f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + content)
        name = f"file-{len(self.files)}"
        self.files[name] = next(part for part in form.walk() if part.get_filename()).get_payload(decode=True)
        return name

    def _create_batch(self, provider, items, headers, order=None):
        calls = [(custom_id, Call(provider, body, headers)) for custom_id, body in items]
        fits = len(calls) <= self.batch_queue
        answers = [(custom_id, call, self._choose(call)) for custom_id, call in calls if fits]
        batch = Batch(f"batch_{len(self.batches)}", provider, answers[::-1], order or {})
        self.batches[batch.id] = batch
        return Reply(body=self._describe(batch))

    def _list_batches(self, after):
        """Newest first, two to a page, so that paging is exercised."""
        names = list(reversed(self.batches))
        names = names[names.index(after) + 1 :] if after else names
        page = [self._describe(self.batches[name]) for name in names[:2]]
        return Reply(
            body={"data": page, "has_more": len(names) > 2, "last_id": (page and page[-1]["id"]) or None}
        )

    def _describe(self, batch):
        ended = not self.hold_batches
        if batch.provider == "anthropic":
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            return {
                "id": batch.id,
                "created_at": datetime.fromtimestamp(batch.created_at, UTC).isoformat(),
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": counts | {"succeeded" if ended else "processing": len(batch.answers)},
                "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
            }
        expired = any(reply.expired for _, _, reply in batch.answers)
        return {
            "id": batch.id,
            "created_at": int(batch.created_at),
            "metadata": batch.order.get("metadata"),
            "input_file_id": batch.order.get("input_file_id"),
            "status": ("expired" if expired else "completed") if ended else "in_progress",
            "output_file_id": f"{batch.id}-output" if ended else None,
            "error_file_id": f"{batch.id}-errors" if ended and _openai_results(batch, True) else None,
        } | ({} if batch.answers else _QUEUE_FULL)


def _json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _openai_results(batch, failures):
    def row(custom_id, call, reply):
        if reply.expired:
            lapse = {"code": "batch_expired", "message": "The completion window ran out."}
            return {"custom_id": custom_id, "response": None, "error": lapse}
        response = {"status_code": reply.status, "body": reply.wire_body(call)}
        return {"custom_id": custom_id, "response": response, "error": None}

    return _json_lines(
        row(custom_id, call, reply)
        for custom_id, call, reply in batch.answers
        if failures == (reply.expired or reply.status != 200)
    )


def _anthropic_results(batch):
    def result(call, reply):
        if reply.expired:
            return {"type": "expired"}
        if reply.status != 200:
            return {"type": "errored", "error": reply.body}
        return {"type": "succeeded", "message": reply.wire_body(call)}

    return _json_lines(
        {"custom_id": custom_id, "result": result(call, reply)} for custom_id, call, reply in batch.answers
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionAbortedError
        self.server.requests.append((self.command, url.path, headers))
        reply = self.server.route(self.command, url.path, dict(parse_qsl(url.query)), headers, content)
        reply = self.server.intercept(self.command, url.path, reply)
        if reply.hang_up:
            self.close_connection = True
            return
        if isinstance(reply.body, Iterator):
            self._stream(reply)
            return
        payload = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        defaults = {"Content-Type": "application/json", "Content-Length": len(payload)}
        for name, value in (defaults | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def _stream(self, reply):
        self.close_connection = True
        self.send_response(reply.status)
        self.end_headers()
        for chunk in reply.body:
            self.wfile.write(chunk)

    do_GET = do_DELETE = do_CONNECT = do_POST

    def log_message(self, *_):
        pass
