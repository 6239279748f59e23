"""The random queue: which reply of a run each reviewer reads next."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.report.queries import Queries, Row
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.views import connect

# One in this many of a person's replies has been read by someone else, to measure how well they agree.
OVERLAP_EVERY = 5
HELD_SECONDS = 30 * 60


class Offer(BaseModel):
    """A reply that was handed to someone, who has not yet reviewed it."""

    reviewer: str
    call_id: str
    at: float


class Turn(BaseModel):
    """The reply to read next, if any is left, and how many of the run's replies the queue has had."""

    case: str | None
    repeat: int | None
    done: int
    total: int


_OFFERS = TypeAdapter(list[Offer])


@contextmanager
def editing_offers(store: Store) -> Iterator[list[Offer]]:
    """Offers are kept in the home, so that people who each run a server on it still get different replies."""
    path = store.home / "review_offers.json"
    with store.lock("reviews"):
        offers = []
        with suppress(FileNotFoundError, ValidationError):
            offers = _OFFERS.validate_json(path.read_bytes())
        yield offers
        with replacing(path) as scratch:
            scratch.write_bytes(_OFFERS.dump_json(offers))


def take_turn(home: Path, run_id: str, reviewer: str) -> Turn:
    """Hand out the next reply. It stays this person's next until they review it: to skip is to pick."""
    with editing_offers(Store(home)) as offers, connect(home) as connection:
        queries = Queries(connection)
        queries.run("queue_place")
        replies = queries.rows("queue", run_id=run_id, next_few=len(offers) + 1)
        if not replies:
            raise UserError(f"Run {run_id} is not here. Choose a run on the Reviews page.")
        reply = _next_reply(replies, offers, reviewer)
        if reply:
            offers[:] = [
                each for each in offers if (each.reviewer, each.call_id) != (reviewer, reply.call_id)
            ]
            offers.append(Offer(reviewer=reviewer, call_id=reply.call_id, at=time.time()))
    return Turn(
        case=reply.case_id if reply else None,
        repeat=reply.repeat if reply else None,
        done=sum(bool(each.readers) for each in replies),
        total=replies[0].total,
    )


def _next_reply(replies: Sequence[Row], offers: Sequence[Offer], reviewer: str) -> Row | None:
    own = {offer.call_id for offer in offers if offer.reviewer == reviewer}
    held = {offer.call_id for offer in offers if time.time() - offer.at < HELD_SECONDS}
    unread = [reply for reply in replies if reviewer not in reply.readers]
    free = [reply for reply in unread if reply.call_id not in held]
    waiting = [reply for reply in unread if reply.call_id in own]
    if (len(replies) - len(unread) + 1) % OVERLAP_EVERY == 0:
        waiting += [reply for reply in free if len(reply.readers) == 1]
    # The scorer's fails and passes take turns, fails first.
    taken = Counter(reply.passed for reply in replies if reply.readers or reply.call_id in held)
    waiting += sorted(
        (reply for reply in free if not reply.readers), key=lambda r: (taken[r.passed], r.passed)
    )
    return waiting[0] if waiting else None
