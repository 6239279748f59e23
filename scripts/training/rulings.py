"""Running the verifier over labelled replies."""

import json
import math
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks.labelled import Edit, Labelled
from explain_eval.scoring import text
from explain_eval.scoring.claims.assertions import Assertion
from explain_eval.scoring.claims.engine import Engine, span_of
from explain_eval.scoring.claims.evidence import Ruling
from explain_eval.scoring.claims.model import Model
from explain_eval.scoring.claims.verifier import verify
from explain_eval.scoring.search import prose as search

FOLDS = 3
_PROSE = {"text": text.prose_of, "search": search.prose_of}


class Ruled(NamedTuple):
    field: str
    start: int
    end: int
    claim: Assertion
    ruling: Ruling


def fold_of(case: Labelled) -> int:
    """The replies to one snapshot stay together."""
    return zlib.crc32(json.dumps(case.snapshot).encode()) % FOLDS


def engine_for(case: Labelled) -> Engine:
    return _PROSE[case.suite](case.reply, case.snapshot).engine()


def rulings(
    case: Labelled, engine: Engine, reply: Any, model: Model, edit: Edit | None = None, thorough: bool = False
) -> Iterator[Ruled]:
    """With an edit, only its field is read, and only the claims near it are ruled on."""
    for each in _PROSE[case.suite](reply, case.snapshot).texts:
        if edit is None or edit.field == each.field:
            reading = engine.read(each)
            tokens = range(len(reading.passage.words))
            if edit:
                ends = [edit.start + reading.offset, edit.start + len(edit.text) + reading.offset]
                places = (max(0, bisect_right(reading.passage.spans, (end, math.inf)) - 1) for end in ends)
                first, last = (reading.passage.sentence_of[place] for place in places)
                tokens = range(first.start, last.stop + 8 * (not thorough))
            for claim, ruling in verify(reading, model, tokens, thorough):
                start, end = span_of(reading, claim)
                yield Ruled(each.field, start - reading.offset, end - reading.offset, claim, ruling)
