"""A text as words, figures and dates, in sentences that know the headings, lists and tables around them."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

from explain_eval.scoring.reading.mentions import Mention
from explain_eval.scoring.reading.vocabulary import NO_MEANING, WORD, Meaning, Vocabulary

INSIDE = Meaning("inside")
_ENDS_PHRASE = {"comma", "open", "close", "and", "cell", "slash", "which", "next"}
_ENDS_CLAUSE = {"break", "dash"}
_BULLET = re.compile(r"( *)(?:[-*+•▪◦]|\d{1,3}[.)]) ")
_HEADING = re.compile(r" *(?:#{1,6} |(?:\*\*|__)[^*_\n]+(?:\*\*|__):?\s*$)")
_RULE = re.compile(r"[-|:= ]*")


@dataclass(eq=False, repr=False, slots=True)
class Sentence:
    """The tokens from `start` up to `stop`. A row of a table is one sentence.

    `around` are the other stretches of tokens that may say what it is about, nearest first, each with how it
    stands to this one. `cells` are where a row's cells begin, and `header` is its table's first row.
    """

    start: int
    stop: int
    kind: str
    around: list[tuple[str, int, int]] = field(default_factory=list)
    cells: list[int] = field(default_factory=list)
    header: "Sentence | None" = None
    # The like lines of the same list or table, whose figures are likely of the same fields.
    above: "Sentence | None" = None
    below: "Sentence | None" = None


class Passage:
    """Token `i` is `words[i]` at `spans[i]`, and is in `mentions` if it is a figure, a date or a time."""

    def __init__(self, text: str, folded: str, mentions: list[Mention], vocabulary: Vocabulary) -> None:
        self.text = text
        self.words: list[str] = []
        self.spans: list[tuple[int, int]] = []
        self.mentions: dict[int, Mention] = {}
        self._read_tokens(folded, mentions)
        self.meanings = [NO_MEANING] * len(self.words)
        self.phrase_ends: dict[int, int] = {}
        for start, stop, meaning in vocabulary.phrases(self.words):
            self.meanings[start:stop] = [meaning, *[INSIDE] * (stop - start - 1)]
            self.phrase_ends[start] = stop
        self.roles = [meaning.role for meaning in self.meanings]
        for at, mention in self.mentions.items():
            self.roles[at] = type(mention).__name__.lower()
        self.sentences: list[Sentence] = []
        self.sentence_of: list[Sentence] = []
        self._read_lines()
        self.phrases = list(accumulate(role in _ENDS_PHRASE for role in self.roles))
        self.clauses = list(accumulate(role in _ENDS_CLAUSE for role in self.roles))
        self.figures_before = list(accumulate((role == "figure" for role in self.roles), initial=0))

    def recast(self, at: int, role: str, sign: int = 0) -> None:
        self.roles[at], self.meanings[at] = role, Meaning(role, sign, topics=self.meanings[at].topics)

    def end_of(self, at: int) -> int:
        """The token after the phrase that begins here."""
        return self.phrase_ends.get(at, at + 1)

    def quote(self, start: int, stop: int) -> tuple[int, int]:
        return self.spans[start][0], self.spans[stop - 1][1]

    def beside(
        self, at: int, way: int, skipping: tuple[str, ...] = ("filler", "inside", "the")
    ) -> int | None:
        """The nearest token of the sentence on one side that has none of the roles to skip."""
        sentence, roles = self.sentence_of[at], self.roles
        for place in range(at + way, at + 8 * way, way):
            if not sentence.start <= place < sentence.stop:
                break
            if roles[place] not in skipping:
                return place
        return None

    def role_beside(self, at: int, way: int) -> str:
        place = self.beside(at, way)
        return "edge" if place is None else self.roles[place]

    def near(self, at: int, reach: int = 25) -> range:
        """The tokens of the sentence around this one. The reach keeps reading linear without full stops."""
        sentence = self.sentence_of[at]
        return range(max(sentence.start, at - reach), min(sentence.stop, at + reach + 1))

    def _read_tokens(self, folded: str, mentions: list[Mention]) -> None:
        done = 0
        for mention in (*mentions, None):
            pieces = WORD.split(folded[done : mention.start if mention else None])
            edges = list(accumulate(map(len, pieces), initial=done))
            self.words += pieces[1::2]
            self.spans += zip(edges[1::2], edges[2::2], strict=False)
            if mention:
                self.mentions[len(self.words)] = mention
                # The space keeps it from being taken for a word of a phrase.
                self.words.append(f" {folded[mention.start : mention.end]}")
                self.spans.append((mention.start, done := mention.end))

    def _read_lines(self) -> None:
        heading: list[tuple[str, int, int]] = []
        intro: list[tuple[int, Sentence]] = []
        last: Sentence | None = None
        start = 0
        for stop in [at for at, word in enumerate(self.words) if word == "\n"] + [len(self.words)]:
            begins = self.spans[start - 1][1] if start else 0
            line = self.text[begins : self.spans[stop][0] if stop < len(self.words) else None]
            sentences = [] if _RULE.fullmatch(line.strip()) else self._sentences(start, stop, line)
            if sentences:
                first = sentences[0]
                bullet = _BULLET.match(line)
                depth = len(bullet[1]) + 1 if bullet else int(first.kind == "row")
                intro = [(level, parent) for level, parent in intro if level < depth]
                outer = [("intro", parent.start, parent.stop) for _, parent in intro[:-3:-1]]
                if last and last.kind == first.kind and first.kind in ("row", "item"):
                    first.header = (last.header or last) if first.kind == "row" else None
                    first.above, last.below = last, first
                if self.sentences and first.kind == "prose":
                    outer.append(("paragraph", self.sentences[-1].start, self.sentences[-1].stop))
                if self.sentences and self.sentences[0].kind != "heading":
                    outer.append(("opening", self.sentences[0].start, self.sentences[0].stop))
                for number, sentence in enumerate(sentences):
                    earlier = zip(("last", "earlier", "earlier"), sentences[:number][:-4:-1], strict=False)
                    sentence.around = [(how, other.start, other.stop) for how, other in earlier]
                    sentence.around += outer + heading if first.kind != "heading" else []
                if first.kind == "heading":
                    heading = [("heading", start, stop), *(("title", *span) for _, *span in heading[-1:])]  # type: ignore[list-item]
                elif first.kind != "row":
                    intro.append((depth, first if bullet else sentences[-1]))
                self.sentences += sentences
                last = first
            for sentence in [*sentences, Sentence(stop, stop + 1, "prose")]:
                self.sentence_of += [sentence] * (sentence.stop - len(self.sentence_of))
            start = stop + 1

    def _sentences(self, start: int, stop: int, line: str) -> list[Sentence]:
        bars = [at for at in range(start, stop) if self.words[at] == "|"] if "|" in line else []
        if len(bars) > 1 or (bars and len(line) < 80):
            return [Sentence(start, stop, "row", cells=bars if bars[0] == start else [start, *bars])]
        kind = "heading" if _HEADING.match(line) else "item" if _BULLET.match(line) else "prose"
        kind = "item" if kind == "prose" and ":" in line[:30] and len(line) < 90 else kind
        ends = [at + 1 for at in range(start, stop - 1) if self._ends_sentence(at, start)]
        return [
            Sentence(first, last, kind) for first, last in zip([start, *ends], [*ends, stop], strict=True)
        ]

    def _ends_sentence(self, at: int, start: int) -> bool:
        end = self.spans[at][1]
        if self.roles[at] == "clock":  # The last dot of "p.m." may end the sentence too.
            return self.text[end - 1] == "." and self.text[self.spans[at + 1][0]].isupper()
        if self.roles[at] != "stop" or at < start + 1 or self.spans[at + 1][0] == end:
            return False
        initial = len(self.words[at - 1]) == 1 and self.text[self.spans[at - 1][0]].isupper()
        return not (initial or (at == start + 1 and self.words[start].isdigit()))
