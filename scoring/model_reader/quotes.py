"""Where a quote is in a reply, and which of the figures there a claim accounts for."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from explain_eval.scoring.model_reader.queries import Constant
from explain_eval.scoring.model_reader.values import Number, numbers_in
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention, find_mentions
from explain_eval.scoring.replies import texts_of
from explain_eval.scoring.suite import Reply

# Readers often drop markdown, and straighten dashes and quotation marks.
_KEPT = re.compile(r"[^\s*_`]")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212\u2011", "''\"\"----")
_NUMERAL = re.compile(r"\d{1,3}(?:[ \u00a0\u202f'\u2019]\d{3}(?!\d)){1,6}(?:[.,]\d+)?|\d+(?:[.,]\d+)*")
# A length of time in two parts, such as "5:30" or "1 h 45 min".
_SIXTIETHS = re.compile(r"(?<!\d)(\d{1,4})[^\d.,]{1,12}([0-5]?\d)(?!\d)")


class Span(NamedTuple):
    field: str
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.field == other.field and self.start < other.end and other.start < self.end


class Passage:
    """One text field of a reply."""

    def __init__(self, field: str, text: str) -> None:
        self.field, self.text = field, text
        self._offsets = [match.start() for match in _KEPT.finditer(text)]
        self._bare = _bare(text)

    @cached_property
    def mentions(self) -> list[Mention]:
        return find_mentions(self.text)

    def mentions_in(self, span: Span) -> list[Mention]:
        return [each for each in self.mentions if each.start < span.end and span.start < each.end]

    def find(self, quote: str) -> Iterator[Span]:
        """Each place that has the quote, other than as part of a longer number."""
        bare = _bare(quote)
        for match in re.finditer(re.escape(bare), self._bare) if bare else ():
            start, end = self._offsets[match.start()], self._offsets[match.end() - 1] + 1
            if not any(
                self.text[at - 1 : at + 1].isdigit() for at in (start, end) if 0 < at < len(self.text)
            ):
                yield Span(self.field, start, end)

    def stating(self, span: Span, number: Number) -> Span | None:
        """The first figure in the span that is `number`, in English or in any country's digits."""
        for figure in self.mentions_in(span):
            if isinstance(figure, Figure) and _is(figure.value / figure.unit_size, number.value):
                return Span(self.field, figure.start, figure.end)
        for numeral in _NUMERAL.finditer(self.text, span.start, span.end):
            found = Span(self.field, *numeral.span())
            sizes = _readings(numeral[0])
            figures = [each for each in self.mentions_in(found) if isinstance(each, Figure)]
            # A minus sign or a scale that the offline reader saw is not the model's to drop.
            written = [each.value / each.unit_size for each in figures] if len(figures) == 1 else []
            if any(each < 0 < number.value or abs(each) > 999 * max(sizes) for each in written):
                continue
            if any(_is(size, number.value / number.scale) or _is(size, number.value) for size in sizes):
                return found
        for parts in _SIXTIETHS.finditer(self.text, span.start, span.end):
            small = 60 * int(parts[1]) + int(parts[2])
            if any(_is(size, number.value) for size in (small, small / 60, small * 60)):
                return Span(self.field, *parts.span())
        return None

    def named_by(self, span: Span, constants: Sequence[Constant]) -> Iterator[Span]:
        """The figures, dates and times in the span that are among a claim's constants."""
        sizes = {abs(size) for each in constants for size in _sizes(each)}
        for mention in self.mentions_in(span):
            words = self.text[mention.start : mention.end]
            if isinstance(mention, Figure):
                as_meant = (mention.value, mention.value / mention.unit_size, mention.value / 100)
                named = any(_is(abs(each), size) for each in as_meant for size in sizes)
            else:
                # "2 pm" is 14:00, and '25 is 2025.
                parts = map(float, re.findall(r"\d+", words))
                named = all(
                    not part or {part, part + 12, part + 2000} & sizes or part == 12 for part in parts
                )
            if named:
                yield Span(self.field, mention.start, mention.end)


class Text:
    """A reply's text fields."""

    def __init__(self, reply: Reply) -> None:
        self.passages = {field: Passage(field, text) for field, text in texts_of(reply)}
        self._order = {field: at for at, field in enumerate(self.passages)}

    def __getitem__(self, span: Span) -> str:
        return self.passages[span.field].text[span.start : span.end]

    def locate(self, quote: str, last: Span | None, taken: set[Span]) -> Span | None:
        """Claims come in the order of the text, so of several places the next one not yet taken is meant."""
        since = (self._order[last.field], last.start) if last else (0, 0)
        places = (span for passage in self.passages.values() for span in passage.find(quote))
        return min(
            places,
            key=lambda span: (span in taken, (self._order[span.field], span.end) <= since),
            default=None,
        )


def _bare(text: str) -> str:
    return "".join(letter.lower()[0] for letter in _KEPT.findall(text)).translate(_STRAIGHT)


def _is(written: float, value: float) -> bool:
    """A figure with no minus sign can be a fall or a loss."""
    return math.isclose(written, value if written < 0 else abs(value), rel_tol=1e-9)


def _readings(numeral: str) -> set[float]:
    """With the last mark as a decimal point, and, if three digits follow it, as a mark of thousands."""
    groups = ["".join(str(unicodedata.decimal(d)) for d in group) for group in re.findall(r"\d+", numeral)]
    as_decimal = float(f"{''.join(groups[:-1])}.{groups[-1]}")
    if len(groups) == 1:
        return {float(groups[0])}
    return {as_decimal, float("".join(groups))} if len(groups[-1]) == 3 else {as_decimal}


def _sizes(constant: Constant) -> list[float]:
    if isinstance(constant, str):
        return [*numbers_in(constant), *map(float, re.findall(r"\d+", constant))]
    return [constant] if abs(constant) < 1e300 else []
