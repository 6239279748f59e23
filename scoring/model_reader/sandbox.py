"""Runs queries in Monty, a Python sandbox with no files, network or clock, and finds what they read."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import files
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_monty import Monty, MontyError, MontyRuntimeError, OSPolicy, ResourceLimits

from explain_eval.scoring.model_reader.queries import Query, QueryError
from explain_eval.scoring.suite import Snapshot

# A query takes about a millisecond. These leave room for a busy machine, which must not change a verdict.
QUERY_SECONDS = 5.0
READING_SECONDS = 30.0
MEMORY_BYTES = 256_000_000
MAX_MEMBERS = 1_000
_MAX_PATHS = 6
_PRELUDE = Path(__file__).with_name("prelude.txt").read_text(encoding="utf-8")
# With a frozen clock, a query gives the same result whenever it is run.
_POLICY = OSPolicy(datetime=datetime.fromtimestamp(0, UTC), sleep="zero")

Scalar = str | int | float
Place = tuple[str | int, ...]


class Result(NamedTuple):
    """What a query gave, as a flat list, and the paths in the data that it came from."""

    members: Sequence[Scalar]
    paths: tuple[str, ...]


def run_queries(queries: Sequence[Query], snapshot: Snapshot) -> list[Result | QueryError]:
    """A result for each query, or the reason that there is none."""
    results: list[Result | QueryError] = []
    if not queries:
        return results
    limits = ResourceLimits(max_feed_duration_secs=QUERY_SECONDS, max_memory=MEMORY_BYTES)
    deadline = time.monotonic() + READING_SECONDS
    with Monty(binary_path=_binary(), max_processes=1) as pool:
        while len(results) < len(queries) and time.monotonic() < deadline:
            # A session that has hit a limit cannot be trusted, so the queries after that get a new one.
            with pool.checkout(limits=limits, os_policy=_POLICY) as session:
                try:
                    session.feed_run(_PRELUDE, inputs={"data": snapshot})
                except MontyError as error:
                    return [QueryError(f"the data does not fit the sandbox: {error}")] * len(queries)
                for query in queries[len(results) :]:
                    try:
                        results.append(_result(snapshot, *session.feed_run(f"_run(lambda: ({query.code}))")))
                    except MontyError as error:
                        results.append(QueryError(_reason(error)))
                        if not _is_ordinary(error):
                            break
                    if time.monotonic() > deadline:
                        break
    late = QueryError(f"the reading's queries took more than {READING_SECONDS:g} seconds")
    return results + [late] * (len(queries) - len(results))


@cache
def _binary() -> Path:
    """Monty's own search misses the program when it is installed outside the running environment."""
    return next(Path(file.locate()) for file in files("pydantic-monty-runtime") or () if file.stem == "monty")


def _is_ordinary(error: MontyError) -> bool:
    return isinstance(error, MontyRuntimeError) and not isinstance(
        error.exception(), TimeoutError | MemoryError
    )


def _reason(error: MontyError) -> str:
    return f"the query failed: {str(error)[:200]}" if _is_ordinary(error) else "the query could not finish"


def _result(snapshot: Snapshot, members: list[Scalar], read: list[Place]) -> Result | QueryError:
    if not members:
        return QueryError("the query found nothing")
    if len(members) > MAX_MEMBERS:
        return QueryError(f"the query gave more than {MAX_MEMBERS:,} values")
    passed_through = {place[:length] for place in read for length in range(len(place))}
    ends = [place for place in read if place not in passed_through] or [()]
    wanted = set(members)
    # The greatest of a column comes from one cell, but a sum or a count comes from all that was read.
    sources = [place for end in ends for place in _holding(snapshot, end, wanted)]
    places = sources[:_MAX_PATHS] or ends
    if len(places) > _MAX_PATHS:
        shared = takewhile(lambda keys: len(set(keys)) == 1, zip(*places, strict=False))
        places = [tuple(keys[0] for keys in shared)]
    return Result(members, tuple(".".join(map(str, place)) for place in places))


def _holding(snapshot: Snapshot, place: Place, wanted: set[Scalar]) -> list[Place]:
    """`place`, or those of its items, that hold one of the wanted values."""
    value: Any = snapshot
    for key in place:
        value = value[key]
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    candidates = [(place, value), *(((*place, key), item) for key, item in items)]
    return [at for at, item in candidates if isinstance(item, Scalar) and item in wanted]
