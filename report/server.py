"""The review server: the report's pages on loopback, and the few requests that reviewing needs."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from explain_eval.errors import UserError
from explain_eval.report.cases import case_json
from explain_eval.report.page import render_reviews, render_served
from explain_eval.report.queries import reading
from explain_eval.report.reviews import Review, read_queue, record_review

LOOPBACK = "127.0.0.1"
MOST_BODY_BYTES = 64_000
HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of its policy itself; this part works only as a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class _Endpoints:
    home: Path
    reviewer: str

    def page(self, _: Request) -> Response:
        with reading(self.home) as queries:
            return HTMLResponse(render_served(queries), headers=HEADERS)

    def figures(self, _: Request) -> Response:
        with reading(self.home) as queries:
            return HTMLResponse(render_reviews(queries), headers=HEADERS)

    def case(self, request: Request) -> Response:
        asked = request.query_params
        with reading(self.home) as queries:
            detail = case_json(queries, asked.get("suite", ""), asked.get("case", ""))
        if detail is None:
            return _refusal(404, "That case has no graded reply now; reload the page.")
        return Response(detail, media_type="application/json", headers=HEADERS)

    def queue(self, request: Request) -> Response:
        with reading(self.home) as queries:
            queue = read_queue(queries, request.query_params.get("run", ""))
        offered = queue.next and {"case": queue.next.case_id, "repeat": queue.next.repeat}
        return JSONResponse({"next": offered, "done": len(queue.done), "total": queue.total}, headers=HEADERS)

    async def review(self, request: Request) -> Response:
        # Any site open in the reader's browser can post here, but none can forge this header.
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return _refusal(403, "Reviews are taken only from this server's own pages.")
        try:
            review = Review.model_validate_json(await request.body())
        except ValidationError as error:
            problem = error.errors()[0]
            return _refusal(422, f"{'.'.join(map(str, problem['loc'])) or 'The review'}: {problem['msg']}.")
        await run_in_threadpool(record_review, self.home, review, self.reviewer)
        return Response(status_code=204, headers=HEADERS)


def review_app(home: Path, reviewer: str) -> Starlette:
    endpoints = _Endpoints(home, reviewer)
    return Starlette(
        routes=[
            Route("/", endpoints.page),
            Route("/api/figures", endpoints.figures),
            Route("/api/case", endpoints.case),
            Route("/api/queue", endpoints.queue),
            Route("/api/reviews", endpoints.review, methods=["POST"]),
        ],
        # A name that someone else controls can be pointed at loopback, making their pages same-origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
        exception_handlers={UserError: lambda _, error: _refusal(409, str(error))},
        max_body_size=MOST_BODY_BYTES,
    )


def listen(port: int) -> socket.socket:
    """Take a loopback port before serving, so that its address can be shown. Port 0 takes any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise UserError(f"Cannot serve on port {port}: {reason}; choose another with --port.") from None


def serve(app: Starlette, listener: socket.socket) -> None:
    """Serve until interrupted."""
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run(sockets=[listener])


def _refusal(status: int, message: str) -> Response:
    return PlainTextResponse(message, status_code=status, headers=HEADERS)
