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
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from explain_eval.errors import UserError
from explain_eval.report.cases import case_json
from explain_eval.report.page import render_reviews, render_served
from explain_eval.report.queries import Queries, reading
from explain_eval.report.queue import take_turn
from explain_eval.report.reviews import MOST_NAME_CHARACTERS, Name, Review, Strict, record_review
from explain_eval.scoring.sets import short_hash
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.results import RUN_STATISTICS
from explain_eval.warehouse.tables.reviews import REVIEWS
from explain_eval.warehouse.tables.sets import CURRENT_SETS
from explain_eval.warehouse.views import connect

LOOPBACK = "127.0.0.1"
MOST_BODY_BYTES = 2_000_000
HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of its policy itself; this part works only as a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _QueueRequest(Strict):
    run_id: str
    reviewer: Name


@dataclass(frozen=True)
class _Endpoints:
    home: Path
    reviewer: str

    def page(self, _: Request) -> Response:
        server = {
            "reviewer": self.reviewer,
            "mostNameCharacters": MOST_NAME_CHARACTERS,
            # A browser keeps drafts by port, and another home may be served on this one later.
            "home": short_hash(str(self.home.resolve())),
            "versions": self._versions(),
        }
        with reading(self.home) as queries:
            return HTMLResponse(render_served(queries, server), headers=HEADERS)

    def versions(self, _: Request) -> Response:
        return JSONResponse(self._versions(), headers=HEADERS)

    def figures(self, _: Request) -> Response:
        with reading(self.home) as queries:
            return HTMLResponse(render_reviews(queries), headers=HEADERS)

    def history(self, _: Request) -> Response:
        with connect(self.home) as connection:
            return _json(Queries(connection).json("review_history"))

    def case(self, request: Request) -> Response:
        asked = request.query_params
        with reading(self.home) as queries:
            return _json(case_json(queries, asked.get("run", ""), asked.get("case", "")))

    async def queue(self, request: Request) -> Response:
        asked = _QueueRequest.model_validate_json(await _own_body(request))
        turn = await run_in_threadpool(take_turn, self.home, asked.run_id, asked.reviewer)
        return _json(turn.model_dump_json().encode())

    async def review(self, request: Request) -> Response:
        review = Review.model_validate_json(await _own_body(request))
        await run_in_threadpool(record_review, self.home, review)
        return Response(status_code=204, headers=HEADERS)

    def _versions(self) -> dict[str, str]:
        """Stored files never change, so their names tell an open page when to ask again."""
        manifest = Store(self.home).manifest()
        watched = {"reviews": (REVIEWS,), "results": (RUN_STATISTICS, CURRENT_SETS)}
        return {
            name: short_hash([part.file for table in tables for part in manifest.live(table)])
            for name, tables in watched.items()
        }


async def _own_body(request: Request) -> bytes:
    # Any site open in the reviewer's browser can post here, but none can forge this header.
    if request.headers.get("origin") != f"http://{request.headers['host']}":
        raise HTTPException(403, "Reviews are taken only from this server's own pages.", HEADERS)
    return await request.body()


def review_app(home: Path, reviewer: str) -> Starlette:
    """`reviewer` is the name that a browser reviews under until its user sets another."""
    endpoints = _Endpoints(home, reviewer)
    return Starlette(
        routes=[
            Route("/", endpoints.page),
            Route("/api/versions", endpoints.versions),
            Route("/api/figures", endpoints.figures),
            Route("/api/history", endpoints.history),
            Route("/api/case", endpoints.case),
            Route("/api/queue", endpoints.queue, methods=["POST"]),
            Route("/api/reviews", endpoints.review, methods=["POST"]),
        ],
        # A name that someone else controls can be pointed at loopback, making their pages same-origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
        exception_handlers={
            UserError: lambda _, error: _refusal(409, str(error)),
            ValidationError: lambda _, error: _refusal(422, _first_problem(error)),
        },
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


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'The review'}: {problem['msg']}."


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json", headers=HEADERS)
