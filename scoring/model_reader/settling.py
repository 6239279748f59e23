"""From a reading to settled claims: each quote is found, and each query is run and compared."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from explain_eval.scoring.model_reader.queries import Constant, Query, QueryError, parse_query
from explain_eval.scoring.model_reader.quotes import Span, Text
from explain_eval.scoring.model_reader.request import Listed
from explain_eval.scoring.model_reader.sandbox import Result, run_queries
from explain_eval.scoring.model_reader.values import Number, holds, read_number, shown
from explain_eval.scoring.suite import Claim, ClaimStatus, Snapshot

MAX_CLAIMS = 500
# A query that offers more values than this would agree with too many false figures to vouch for one.
_MAX_ALTERNATIVES = 6
_MAX_VOUCHING_QUOTE = 200
# With powers of ten and whole numbers up to 12, these are what a change of unit needs.
_CONVERSIONS = frozenset(
    [
        0.5,
        1.8,
        3.6,
        24,
        30,
        32,
        52,
        60,
        273.15,
        365,
        1024,
        1440,
        3600,
        60_000,
        86_400,
        3_600_000,
        1024**2,
        1024**3,
    ]
)


@dataclass(frozen=True)
class Settled:
    """`covers` are the figures, dates and times that the claim accounts for.

    `vouches` is whether it is tight enough to speak for its quote. `number` is the figure claimed.
    """

    claim: Claim
    number: Number | None = None
    covers: tuple[Span, ...] = ()
    vouches: bool = False

    @property
    def span(self) -> Span:
        return Span(self.claim.field, self.claim.start, self.claim.end)


def settle(reading: Sequence[Listed], text: Text, snapshot: Snapshot) -> list[Settled]:
    """One for each distinct claim listed, in order. What cannot be settled is unchecked, with the reason."""
    listed = list(dict.fromkeys(reading))[:MAX_CLAIMS]
    spans = list(_spans(listed, text))
    queries: dict[str, Query] = {}
    results: dict[str, Result | QueryError] = {}
    for each in listed:
        try:
            queries[each.query] = parse_query(each.query)
        except QueryError as error:
            results[each.query] = error
    results.update(zip(queries, run_queries(list(queries.values()), snapshot), strict=True))

    settled = []
    for each, span in zip(listed, spans, strict=True):
        try:
            if span is None:
                raise QueryError(f"the reply does not say {each.quote[:80]!r}")
            if isinstance(result := results[each.query], QueryError):
                raise result
            settled.append(_settle(each, span, queries[each.query], result, text))
        except QueryError as error:
            nowhere = Span(next(iter(text.passages), ""), 0, 0)
            settled.append(Settled(_claim(each, span or nowhere, "unchecked", (), str(error))))
    return settled


def _spans(listed: Sequence[Listed], text: Text) -> Iterator[Span | None]:
    last: Span | None = None
    taken: dict[str, set[Span]] = {}
    for each in listed:
        # The same words with another value are a second claim on the same place, not a second place.
        same_value = taken.setdefault(each.value, set())
        if span := text.locate(each.quote, last, same_value):
            last = span
            same_value.add(span)
        yield span


def _settle(listed: Listed, span: Span, query: Query, result: Result, text: Text) -> Settled:
    number, passage = read_number(listed.value), text.passages[span.field]
    is_true = holds(result.members, listed.comparison, listed.value)
    is_equality = listed.comparison in ("=", "about")
    if is_true and is_equality and _repeats(query, listed.value, number):
        raise QueryError("the query only repeats the value claimed")

    figure = passage.stating(span, number) if number else None
    vouches = (
        is_true
        and (number is None or len(set(result.members)) <= _MAX_ALTERNATIVES)
        and span.end - span.start <= _MAX_VOUCHING_QUOTE
        and all(map(_is_conversion, query.terms + query.factors))
        and 0 not in query.factors
    )
    covers = [figure] if figure and listed.comparison != "!=" else []
    names = [key for key in query.keys if isinstance(key, str)]
    covers += passage.named_by(span, [*query.selectors, *names, *([] if number else [listed.value])])
    status: ClaimStatus = "supported" if is_true else "contradicted"
    claim = _claim(listed, span, status, result.paths, shown(result.members))
    return Settled(claim, number if figure else None, tuple(covers) if vouches else (), vouches)


def _claim(listed: Listed, span: Span, status: ClaimStatus, paths: tuple[str, ...], truth: str) -> Claim:
    return Claim(
        *span, status, paths, truth, f"{listed.query[:2000]} {listed.comparison} {listed.value[:200]}"
    )


def _repeats(query: Query, value: str, number: Number | None) -> bool:
    """Whether the value is written into the query, as its result or as the thing to look up."""
    if number is None:
        return any(str(term).casefold() == value.casefold() for term in query.terms)
    # Small numbers also turn up by chance, as in "one goal in the first half" or a rank counted from 1.
    suspects = query.terms + query.selectors if abs(number.value) > 12 else query.terms
    written = (read_number(str(each)) for each in suspects)
    return abs(number.value) > 1 and any(each and abs(each.value) == abs(number.value) for each in written)


def _is_conversion(constant: Constant) -> bool:
    """Any other number in a query could be there to turn the truth into the claim."""
    if isinstance(constant, str):
        return not any(map(str.isdigit, constant))
    return constant in _CONVERSIONS or constant in range(13) or math.log10(constant).is_integer()
