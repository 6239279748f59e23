"""A dispatch field as a row of tagged tokens, and ways to look around one of them.

Wherever a method takes tags, they are one string with spaces between, and any one of them will do.
"""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from explain_eval.scoring.dispatch.mentions import mentions_of
from explain_eval.scoring.dispatch.tags import WORD, Tags, Vocabulary, tags
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention
from explain_eval.scoring.reading.notation import fold

# Punctuation and the small words of English, for a suite's vocabulary to build on.
GRAMMAR = Path(__file__).with_name("grammar.toml")

LEFT, RIGHT = -1, 1

# No look goes further than this, which keeps reading linear even in a text without full stops.
_REACH = 60
_END, _UNKNOWN, _CLOCK, _DATE = tags("end"), tags("unknown"), tags("clock"), tags("date")
_BOUND = tags("link bound")
_COMMA_IN_BRACKETS = tags("mark comma")


class Prose:
    """Token `i` has `tags[i]` and `spans[i]`, and is in `mentions` if it is one.

    A mention is tagged `clock`, `date`, or `figure` and its kind. A word outside the vocabulary is tagged
    `unknown`. Each sentence lies between two tokens tagged `end`, and no look passes one.
    """

    def __init__(self, text: str, vocabulary: Vocabulary, about_times: bool = False) -> None:
        self.text = text
        self.tags: list[Tags] = [_END]
        self.spans: list[tuple[int, int]] = [(0, 0)]
        self.mentions: dict[int, Mention] = {}
        folded = fold(text)
        self._read_tokens(folded, list(mentions_of(text, folded, about_times)), vocabulary)
        self._read_bounds()
        self._sentences: list[tuple[range, Tags]] = []
        self._all_tags: set[str] = set()
        self._read_sentences()

    def sentence(self, at: int) -> range:
        """The tokens of the sentence, as far as a look reaches. An `end` belongs to the one that it ends."""
        tokens = self._sentences[at][0]
        return range(max(tokens.start, at - _REACH), min(tokens.stop, at + _REACH))

    def sentence_tags(self, at: int) -> Tags:
        return self._sentences[at][1]

    def is_question(self, at: int) -> bool:
        return self.text.startswith("?", self.spans[self._sentences[at][0].stop][0])

    def has(self, at: int, wanted: str) -> bool:
        return not tags(wanted).isdisjoint(self.tags[at])

    def having(self, wanted: str) -> list[int]:
        """Every token with a wanted tag."""
        names = tags(wanted)
        if names.isdisjoint(self._all_tags):
            return []
        return [at for at, found in enumerate(self.tags) if not names.isdisjoint(found)]

    def walk(self, at: int, way: int, stops: str = "") -> Iterator[int]:
        """The tokens from beside `at` up to the first with a stop tag."""
        edge = tags(stops)
        for place in range(at + way, at + way * _REACH, way):
            found = self.tags[place]
            if found is _END or not edge.isdisjoint(found):
                return
            yield place

    def find(self, at: int, way: int, wanted: str, stops: str = "") -> int | None:
        """The nearest token with a wanted tag, unless a stop comes first."""
        names, edge = tags(wanted), tags(stops)
        if names.isdisjoint(self._sentences[at][1]):
            return None
        for place in range(at + way, at + way * _REACH, way):
            found = self.tags[place]
            if not names.isdisjoint(found):
                return place
            if found is _END or not edge.isdisjoint(found):
                break
        return None

    def gather(self, at: int, way: int, stops: str = "") -> set[str]:
        """The tags of the tokens that `walk` passes."""
        edge = tags(stops)
        gathered: set[str] = set()
        for place in range(at + way, at + way * _REACH, way):
            found = self.tags[place]
            if found is _END or not edge.isdisjoint(found):
                break
            gathered |= found
        return gathered

    def around(self, at: int, stops: str) -> set[str]:
        return self.gather(at, LEFT, stops) | self.gather(at, RIGHT, stops)

    def between(self, first: int, last: int) -> set[str]:
        """The tags of the tokens between two, in either order."""
        return set().union(*self.tags[min(first, last) + 1 : max(first, last)])

    def beside(self, at: int, way: int, skipping: str) -> int:
        """The nearest token that has none of the tags to skip."""
        skipped = tags(skipping)
        at += way
        while not skipped.isdisjoint(self.tags[at]):
            at += way
        return at

    def _read_tokens(self, folded: str, mentions: list[Mention], vocabulary: Vocabulary) -> None:
        """Takes the longest phrase at each word. This is the reader's busiest loop, and is kept flat."""
        pieces = WORD.split(folded)
        words = [*pieces[1::2], ""]
        edges = list(accumulate(map(len, pieces)))
        ends = edges[1::2]
        ahead = [Date(len(folded), len(folded), ()), *reversed(mentions)]
        first_word, add_tags, add_span = vocabulary.first_words.get, self.tags.append, self.spans.append
        done, next_mention = 0, ahead[-1].start
        for at, (start, end) in enumerate(zip(edges[::2], ends, strict=False)):
            while next_mention < end:
                # One that began inside a phrase is part of it: "below zero" holds no figure.
                if (mention := ahead.pop()).start >= done:
                    self._add_mention(mention)
                    done = mention.end
                next_mention = ahead[-1].start
            if start < done:
                continue
            meaning, entry = _UNKNOWN, first_word(words[at])
            while entry is not None:
                # No phrase may take part of a mention, as "for a" would of "A$5".
                if entry.tags is not None and not next_mention < ends[at] < ahead[-1].end:
                    meaning, end = entry.tags, ends[at]
                at += 1
                entry = entry.following.get(words[at])
            add_tags(meaning)
            add_span((start, end))
            done = end
        self._add_end(len(folded))

    def _add_mention(self, mention: Mention) -> None:
        self.mentions[len(self.tags)] = mention
        self.spans.append((mention.start, mention.end))
        if isinstance(mention, Figure):
            self.tags.append(tags(f"figure {mention.kind}"))
        else:
            self.tags.append(_CLOCK if isinstance(mention, Clock) else _DATE)
        # The last dot of "p.m." may end the sentence too.
        following = self.text[mention.end : mention.end + 4].lstrip(" *")
        if self.text[mention.end - 1] == "." and following.istitle() and "$" not in following:
            self._add_end(mention.end)

    def _add_end(self, position: int) -> None:
        self.tags.append(_END)
        self.spans.append((position, position))

    def _read_bounds(self) -> None:
        """In "more than $5" and "under $5" the words only round the figure, and compare nothing."""
        for at, mention in self.mentions.items():
            if isinstance(mention, Figure) and mention.hedge in ("over", "under"):
                if self.has(at - 1, "than") and self.has(at - 2, "bound"):
                    self.tags[at - 2 : at] = [_BOUND, _BOUND]
                elif self.has(at - 1, "bound"):
                    self.tags[at - 1] = _BOUND

    def _read_sentences(self) -> None:
        """Also takes `divide` from the commas and semicolons inside brackets, as they part no clauses."""
        start, bracketed = 0, False
        for at, found in enumerate(self.tags):
            if found is _END:
                sentence_tags = frozenset().union(*self.tags[start:at])
                self._sentences += [(range(start, at), sentence_tags)] * (at + 1 - start)
                self._all_tags |= sentence_tags
                start, bracketed = at + 1, False
            elif "mark" in found:
                if "open" in found or "close" in found:
                    bracketed = "open" in found
                elif bracketed and "divide" in found:
                    self.tags[at] = _COMMA_IN_BRACKETS
