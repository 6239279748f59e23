"""The offline reader: a text as typed claims. It knows the data's names, and none of its values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from explain_eval.scoring.claims.assertions import (
    Assertion,
    FigureClaim,
    LinkClaim,
    NameClaim,
    OrderClaim,
    RankClaim,
    TimeClaim,
)
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.claims.keys import words_of
from explain_eval.scoring.claims.lexicon import Names
from explain_eval.scoring.claims.passage import Passage
from explain_eval.scoring.claims.references import MOST_ROWS, Reference, Spot, range_end
from explain_eval.scoring.reading.dates import Date, Day
from explain_eval.scoring.reading.figures import CURRENCIES, Figure
from explain_eval.scoring.reading.mentions import Mention, find_in_folded
from explain_eval.scoring.reading.notation import fold
from explain_eval.scoring.reading.vocabulary import stem

_RANKS = {
    word: rank
    for rank, word in enumerate(
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 1
    )
}
_RANKS["next"] = 2
_RATIOS = {"half": 0.5, "halved": 0.5, "third": 1 / 3, "quarter": 0.25, "fifth": 0.2, "tenth": 0.1}
_RATIOS |= {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3, "trebled": 3, "thrice": 3}
_MOVING = {
    "go",
    "goes",
    "going",
    "went",
    "gone",
    "moved",
    "moving",
    "changed",
    "score",
    "scoreline",
    "won",
    "beat",
}
_PLACING = {"rank", "plac", "com", "cam", "finish", "sit", "put"}


class Reading(NamedTuple):
    """`offset` counts the characters of the context, which stands before the text and claims nothing."""

    passage: Passage
    references: list[Reference]
    claims: list[Assertion]
    offset: int
    names: Names


def read(text: str, context: str, names: Names, glossary: Glossary) -> Reading:
    """`context` is what the text's place says of it, such as the name of its field.

    It ends with a line break.
    """
    text = context + text
    folded = fold(text)
    spots = names.spot(text, folded)
    mentions = _outside(find_in_folded(text, folded, bool(names.facts.periods)), spots)
    passage = Passage(text, folded, [_as_year(each, folded, names) for each in mentions], glossary.vocabulary)
    references = names.references(passage, spots)
    _recast(passage, references)
    first = passage.words.index("\n") + 1 if context else 0
    if context:
        for sentence in passage.sentences:
            sentence.around = [("field", 0, first), *(each for each in sentence.around if each[1])]
    named = {spot.start: spot for spot in spots}
    numbered = {each.start for each in references if each.how == "numbered_name"}
    claims = [
        *(claim for claim in _values(passage, first) if claim.at not in numbered),
        *_orders(passage, first, references),
        *_names(passage, first, named, names),
        *_slots(passage, first, references, names),
        *_links(first, references),
    ]
    return Reading(passage, references, claims, len(context), names)


def _recast(passage: Passage, references: list[Reference]) -> None:
    """Some words take their role from what is around them.

    The last "as" of "twice as fast as" is a "than". "Most of it" is no extreme, nor "lifts" a rise beside a
    list of lifts. "Within" compares when a limit follows.
    """
    words, roles = passage.words, passage.roles
    for at in (at for at, word in enumerate(words) if word == "as"):
        is_second = roles[at] == "which" and "as" in words[max(0, at - 4) : max(0, at - 1)]
        if is_second or (roles[at] in ("ceiling", "floor") and passage.role_beside(at, 1) != "figure"):
            passage.recast(at, "than")
    for at in (at for at, word in enumerate(words[:-1]) if word == "most" and words[at + 1] == "of"):
        if words[at - 1] != "the":
            passage.recast(at, "filler")
    for each in references:
        at = each.start
        if each.kind != "word":
            continue
        if passage.roles[at] == "change" and each.how == "same":
            if any("tally" in column.traits or column.unit.kind == "name" for column in each.things[:20]):
                passage.recast(at, "")
        elif any("target" in column.traits for column in each.things[:20]):
            before = passage.beside(at, -1, ("filler", "inside", "the", "it", "figure"))
            if before is not None and passage.words[before] == "within":
                passage.recast(before, "compare", -1)


def _outside(mentions: list[Mention], spots: list[Spot]) -> list[Mention]:
    """The digits of "Zone 7" are no figure, and "April Jones" is no date."""
    kept, ahead = [], spots[::-1]
    for mention in mentions:
        while ahead and ahead[-1].end <= mention.start:
            ahead.pop()
        if not (ahead and ahead[-1].start <= mention.start and mention.end <= ahead[-1].end):
            kept.append(mention)
    return kept


def _as_year(mention: Mention, folded: str, names: Names) -> Mention:
    if (
        isinstance(mention, Figure)
        and 1980 < mention.value < 2060
        and folded[mention.start : mention.end].isdecimal()
    ):
        year = int(mention.value)
        if year in names.years or not any(
            names.facts.of_size(unit, year, year) for unit in names.facts.units
        ):
            return Date(mention.start, mention.end, (Day(year),))
    return mention


def _values(passage: Passage, first: int) -> Iterator[Assertion]:
    words = passage.words
    for at in range(first, len(words)):
        mention = passage.mentions.get(at)
        if (
            isinstance(mention, Figure)
            and passage.roles[at - 1] == "per"
            and mention.value / mention.unit_size in (1, 100, 1_000, 100_000)
        ):
            continue  # "Per 100 km" is part of a unit.
        if isinstance(mention, Figure):
            following = passage.beside(at, 1)
            if (
                mention.kind == "number"
                and following
                and words[following] == "times"
                and (mention.value % 1 or _opens_a_base(passage, following + 1))
            ):
                mention = mention._replace(kind="times")
            elif mention.kind == "number" and words[at + 1 : at + 2] in (["points"], ["point"], ["pts"]):
                mention = mention._replace(kind="points")
            if (
                mention.kind == "ordinal"
                and words[at - 1] == "the"
                and passage.role_beside(at, 1) not in ("", "extreme")
                and mention.value < 32
            ):
                yield TimeClaim(at, Date(mention.start, mention.end, (Day(day=int(mention.value)),)))
            elif mention.kind != "ordinal" or passage.role_beside(at, 1) != "extreme":
                yield FigureClaim(at, mention)
        elif mention and words[at + 1 : at + 2] != ["/"]:  # A pace such as 5:30/km is no time.
            yield TimeClaim(at, mention)
        elif (
            words[at] == "all"
            and words[at + 1 : at + 3] in (["of", "the"], ["of", "your"])
            and isinstance(whole := passage.mentions.get(at + 3), Figure)
        ):
            yield FigureClaim(at, whole._replace(start=passage.spans[at][0], end=passage.spans[at][1]))
        elif words[at] == "twice" and not _opens_a_base(passage, at + 1):
            yield FigureClaim(at, Figure(*passage.spans[at], "number", 2, 1, in_words=True))
        elif words[at] in _RATIOS and passage.roles[at] == "":
            value, article = _RATIOS[words[at]], words[at - 1] in ("a", " one")
            if (
                (value > 1 or value == 0.5 or article)
                and words[at + 1 : at + 2] not in (["hour"], ["hours"], ["time"], ["check"])
                and words[at - 1] not in ("first", "second")
                and words[max(0, at - 2) : at] != ["and", "a"]
            ):
                kind = "times" if value > 1 else "fraction"
                yield FigureClaim(at, Figure(*passage.spans[at], kind, value, value, in_words=True))


def _opens_a_base(passage: Passage, at: int) -> bool:
    """Tells "three times the cost" and "twice Lyon's" from "it failed three times"."""
    return at < len(passage.words) and (
        passage.roles[at] in ("compare", "than", "the", "figure")
        or passage.words[at] in ("as", "its", "their", "that", "what", "last", "over")
        or "possessive" in passage.roles[at + 1 : at + 3]
    )


def _orders(passage: Passage, first: int, references: list[Reference]) -> Iterator[Assertion]:
    words, roles = passage.words, passage.roles
    row_numbers = {each.start for each in references if each.how in ("number", "numbered_name")}
    in_names = {
        at
        for each in references
        if each.how in ("whole", "lower_case") and each.stop > each.start + 1
        for at in range(each.start, each.stop)
    }
    for at in range(first, len(words)):
        role, sign, of_merit, topics = passage.meanings[at]
        if words[at : at + 2] == ["up", "to"] and roles[at - 1] in ("comma", "and", "colon", "open"):
            continue
        if at in in_names or (role and passage.text[slice(*passage.spans[at])].isupper()):
            continue
        if role in ("change", "compare", "sign") or (topics and topics[-1][0] in "+-"):
            yield OrderClaim(at, role if role in ("change", "compare") else "sign", sign, of_merit)
        if role == "extreme":
            rank = _rank_at(passage, at - 1) or 1
            yield RankClaim(
                at, "extreme", sign, of_merit, rank, _value_of(passage, at) if rank == 1 else None
            )
        elif role in ("ceiling", "floor") and passage.role_beside(at, 1) == "figure":
            yield RankClaim(at, role, 1 if role == "ceiling" else -1, False, 1, passage.beside(at, 1))
        elif role == "next" or words[at] in ("then", "followed", "follows"):
            earlier = range(max(0, at - 30), at)
            if extremes := [place for place in earlier if roles[place] == "extreme"]:
                passed = roles[extremes[-1] : at].count("next")
                yield RankClaim(at, "next", *passage.meanings[extremes[-1]][1:3], 2 + passed)
        elif roles[at] == "figure" and at not in row_numbers:
            yield from _range(passage, at)
        if (place := _rank_at(passage, at)) and passage.role_beside(at, 1) != "extreme":
            near = {stem(word) for word in words[max(0, at - 3) : at + 2]}
            if near & _PLACING and roles[at - 1] != "per":
                yield RankClaim(at, "place", 1, True, place)
            elif roles[at - 1] != "per" and passage.role_beside(at, 1) not in ("", "figure", "date"):
                yield RankClaim(at, "ordinal", 1, True, place)


def _rank_at(passage: Passage, at: int) -> int | None:
    mention = passage.mentions.get(at)
    if isinstance(mention, Figure):
        return int(mention.value) if mention.kind == "ordinal" and mention.value > 0 else None
    is_fraction = passage.words[at - 1] in ("a", " one")
    return None if is_fraction else _RANKS.get(passage.words[at])


def _value_of(passage: Passage, at: int) -> int | None:
    """The figure of "a high of 31", "peaking at 31" or "the 31 peak"."""
    if at and passage.roles[at - 1] == "figure":
        return at - 1
    place = passage.beside(at, 1, ("filler", "inside", "the", "of", "at", "be", "colon", "open"))
    figure = passage.mentions.get(place or -1)
    return place if isinstance(figure, Figure) and not (figure.in_words and figure.kind == "number") else None


def _range(passage: Passage, at: int) -> Iterator[Assertion]:
    """ "From 5 to 9" gives the least and the greatest, unless it tells of a change."""
    roles, near = passage.roles, passage.near(at, 12)
    ranges = "range" in roles[near.start : at]
    last = range_end(passage, at)
    if last is None and ranges and passage.role_beside(at, -1) in ("from", "between", "extreme"):
        ahead = range(at + 1, near.stop)
        last = next(
            (
                place
                for place in ahead
                if roles[place] == "figure" and {"to", "and", "ceiling"} & set(roles[at:place])
            ),
            None,
        )
    moves = not _MOVING.isdisjoint(passage.words[max(near.start, at - 3) : at])
    if (
        last is None
        or (moves and not ranges)
        or ("change" in roles[max(near.start, at - 7) : at] and not ranges)
    ):
        return
    low, high = passage.mentions[at], passage.mentions[last]
    if (
        isinstance(low, Figure)
        and isinstance(high, Figure)
        and (low.kind == high.kind or ("number" in (low.kind, high.kind) and low.in_words == high.in_words))
        and low.kind != "ordinal"
        and (low.value < high.value or (ranges and low.value > high.value))
    ):
        kind = "range" if ranges else "between" if passage.role_beside(at, -1) == "between" else "span"
        sign = 1 if low.value < high.value else -1
        yield RankClaim(at, kind, -sign, False, 1, at, last)
        yield RankClaim(last, kind, sign, False, 1, last, at)


def _names(passage: Passage, first: int, named: dict[int, Spot], names: Names) -> Iterator[Assertion]:
    """A name of the data, or a run of capitalised words that are not all its names."""
    words, spans, text, done = passage.words, passage.spans, passage.text, first
    for at in range(first, len(words)):
        spot = named.get(spans[at][0])
        if at >= done and not spot and words[at] in names.states:
            yield NameClaim(at, at + 1, ())
            continue
        if at < done or not (spot or _is_capitalised(passage, at)):
            continue
        done = at + 1
        while done < len(words) and (
            spans[done][0] < spot.end
            if spot
            else _is_capitalised(passage, done)
            and spans[done][0] not in named
            and text[spans[done - 1][1]] in " -"
        ):
            done += 1
        if spot:
            yield NameClaim(at, done, spot.labels)
        elif not (_is_known(words[at:done], names) or _is_money(words[done : done + 1])):
            yield NameClaim(at, done, ())


def _is_known(words: Sequence[str], names: Names) -> bool:
    """The data may lack a name's initials, or run its words together, as in "wifi"."""
    return names.knows(stem("".join(words))) or all(
        names.knows(stem(word)) for word in words if len(word) > 1
    )


def _is_money(words: Sequence[str]) -> bool:
    """As "francs" is, after "Swiss"."""
    return any(word.removesuffix("s") in CURRENCIES for word in words)


def _slots(passage: Passage, first: int, references: list[Reference], names: Names) -> Iterator[Assertion]:
    """The words after "the top complaint is", where a field of that name has a text that the reply lacks."""
    roles, written = passage.roles, None
    for each in references:
        fields = (
            column
            for column in each.things[:5]
            if each.kind == "word" and each.how == "same" and each.start >= first
        )
        for column in (column for column in fields if column.unit.kind == "name" and len(column.cells) == 1):
            written = written or set(map(stem, passage.words))
            near = passage.near(each.start, 7)
            link = next((at for at in range(each.stop, near.stop) if roles[at] in ("be", "colon")), None)
            start = link and passage.beside(link, 1)
            value = next(iter(column.cells.values())).value
            if (
                start
                and not (roles[start] or names.knows(stem(passage.words[start])))
                and not passage.words[start].endswith("ed")
                and passage.text[passage.spans[start][0]].islower()
                and written.isdisjoint(map(stem, words_of(value)))
            ):
                yield NameClaim(
                    start,
                    next((at for at in range(start, start + 3) if roles[at : at + 1] != [""]), start + 3),
                    (),
                )


def _links(first: int, references: list[Reference]) -> Iterator[Assertion]:
    """There is nothing to link until the text has named the rows of one list by two of its fields."""
    fields: dict[object, set[object]] = {}
    for each in references:
        if each.names_rows and len(each.things) <= MOST_ROWS:
            own = fields.setdefault(each.things[0].axis, set())
            own.add(each.rivals)
            if len(own) > 1 and each.start >= first:
                yield LinkClaim(each.start, each.stop, each)


def _is_capitalised(passage: Passage, at: int) -> bool:
    meaning = passage.meanings[at]
    return (
        passage.text[passage.spans[at][0]].isupper()
        and passage.words[at].isalpha()
        and not (passage.roles[at] or meaning.topics)
    )
