"""Which strategies a comparison is between, and claims about a strategy's place among the three."""

from explain_eval.scoring.dispatch.day import PERFECT_FORESIGHT
from explain_eval.scoring.dispatch.facts import REVENUE, Fact
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.subjects import (
    hinted_in,
    is_object,
    main_clause_before,
    maybe_described,
    named_in,
    previous_subjects,
)
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT

_NOT_OF_REVENUE = "buy sell cycles blocks deals intervals energy price clock cost temporal"


def strategies_compared(passage: Passage, at: int, pivot: int | None) -> tuple[list[Fact], list[Fact]] | None:
    """The revenues on each side of the comparison at `at`, whose second side follows `pivot`."""
    own, everyone = passage.facts.day.strategy, set(passage.facts.revenues)
    edge = "divide more less pause open figure"
    after = passage.gather(at, RIGHT, edge)
    words = passage.gather(at, LEFT, "divide strategy") | passage.gather(at, RIGHT, f"{edge} strategy")
    if passage.has(at, "of_price of_cover") or has(words, _NOT_OF_REVENUE):
        return None
    if pivot and passage.beside(at, RIGHT, "link revenue") < pivot:
        return None  # "More mistakes than"
    subjects = subjects_of(passage, at)
    figure = pivot and passage.beside(pivot, RIGHT, "link")
    quoted = {fact.strategy for fact in passage.accepted.get(figure or 0, ()) if fact.strategy}
    if pivot and "strategy" in after:
        objects = named_in(after)
    elif pivot and passage.field == "comparison" and _is_only_hinted(passage, pivot):
        objects = hinted_in(after)
    elif quoted - subjects and passage.field == "comparison":
        objects = {strategy for strategy in quoted if strategy}
        subjects |= _just_quoted(passage, at)
    elif pivot and ("strategies" in after or (passage.field == "comparison" and "both" in after)):
        objects = everyone
    elif pivot and passage.has(passage.beside(pivot, RIGHT, "definite article"), "~self"):
        objects = {own} if "self" in after else previous_subjects(passage, at) | _named_before(passage, at)
        if "strategy" not in passage.sentence_tags(at):
            return None
    elif passage.field == "comparison" and _has_no_second_side(passage, at, pivot):
        subjects, objects = _sides_understood(passage, at, subjects)
    else:
        return None
    revenues = passage.facts.about(REVENUE)
    return [f for f in revenues if f.strategy in subjects], [f for f in revenues if f.strategy in objects]


def _sides_understood(passage: Passage, at: int, subjects: set[str]) -> tuple[set[str], set[str]]:
    """In "the timetable did better" it is than the day's strategy, or than one that was just named."""
    own, sentence = passage.facts.day.strategy, passage.sentence_tags(at)
    if not has(sentence, "strategy strategies"):
        return set(), set()
    name = passage.find(at, LEFT, "strategy")
    if name and subjects == {own} and passage.find(name, LEFT, "contrast", "divide"):
        return subjects, named_in(passage.tags[name])  # "Against the timetable: behind"
    if not name and (named_after := named_in(passage.gather(at, RIGHT, "break"))):
        # "It would have done better on the timetable."
        subjects = named_after if "would" in sentence else subjects | named_after
    earlier = passage.sentence_tags(passage.sentence(at).start - 1)
    objects = previous_subjects(passage, at) | hinted_in(earlier | sentence)
    # Nobody bothers to say that another strategy did worse than perfect foresight.
    return subjects, objects if own in (*subjects, PERFECT_FORESIGHT) else objects - {PERFECT_FORESIGHT}


def _is_only_hinted(passage: Passage, pivot: int) -> bool:
    """Whether the second side is a word such as "the routine", and nothing more."""
    word = passage.beside(pivot, RIGHT, "link")
    return passage.has(word, "~strategy") and passage.has(
        passage.beside(word, RIGHT, "link"), "end mark divide result"
    )


def _just_quoted(passage: Passage, at: int) -> set[str]:
    """The owner of the figure before a comparison, unless it is only the base of a share."""
    figure = passage.find(at, LEFT, "money")
    if figure is None or "of" in passage.gather(figure, LEFT, "figure divide"):
        return set()
    return {fact.strategy for fact in passage.accepted.get(figure, ()) if fact.strategy}


def _has_no_second_side(passage: Passage, at: int, pivot: int | None) -> bool:
    """Whether a comparative ends its phrase, as it does not in "a better forecast"."""
    verb = passage.beside(at, LEFT, "link")
    if not passage.has(at, "of_merit") and passage.has(verb, "unknown object"):
        return False  # "That bothers me less."
    following = passage.beside(at, RIGHT, "link whole revenue loss self with")
    bare = passage.beside(at, RIGHT, "link whole") == following
    ends = passage.has(following, "end mark divide figure result") or (
        passage.has(following, "strategy") and has(passage.between(at, following), "ties with")
    )
    return (
        (pivot is None or passage.has(at, "alone")) and ends and not (bare and passage.has(at - 1, "article"))
    )


def _named_before(passage: Passage, at: int) -> set[str]:
    return named_in(passage.gather(at, LEFT))


def subjects_of(passage: Passage, at: int) -> set[str]:
    """The strategies that the words before a comparison may be about."""
    subjects: set[str] = set()
    for place in main_clause_before(passage, at):
        found = passage.tags[place]
        if "strategies" in found and not subjects:
            return set(passage.facts.revenues)
        if subjects and has(found, "break figure"):
            break
        if "self" in found:
            if "object" in found and passage.find(place, LEFT, "name", "divide"):
                continue  # "The timetable would have suited me worse."
            subjects.add(passage.facts.day.strategy)
        elif "strategy" in found:
            in_passing = is_object(passage, place) or (
                PERFECT_FORESIGHT in found and "share" in passage.gather(place, LEFT, "divide")
            )
            if not in_passing or passage.has(passage.beside(place, RIGHT, "comma"), "relative"):
                subjects |= named_in(found)
        elif "~self" in found and not subjects and passage.has(place - 1, "break"):
            subjects |= previous_subjects(passage, at) | _named_before(passage, place)  # "... but it beat"
    if "strategy" not in passage.gather(at, LEFT, "divide") and "unknown" in passage.gather(
        at, LEFT, "divide"
    ):
        # "The laggard trailed, on $5": the figure shows whom the unknown words mean.
        figure = passage.find(at, RIGHT, "figure", "break and strategy")
        subjects |= {fact.strategy for fact in passage.matches.get(figure or 0, ()) if fact.strategy}
    subjects = subjects or hinted_in(passage.gather(at, LEFT)) | previous_subjects(passage, at)
    return subjects | maybe_described(passage, at)


def check_ranks(passage: Passage) -> None:
    """Checks "came last" and the like. First may also mean first of the strategies that can really be run."""
    revenues = passage.facts.revenues
    ranked = sorted(revenues.values(), reverse=True)
    places = {"rank_last": ranked[-1:], "rank_second": ranked[1:2], "rank_first": ranked[:2]}
    for at in passage.having("rank"):
        of_blocks = passage.side or has(passage.sentence_tags(at), "block blocks deal deals clock")
        if of_blocks or "not" in passage.gather(at, LEFT, "divide"):
            continue
        subjects = subjects_of(passage, at) | named_in(passage.gather(at, RIGHT, "divide direct"))
        # The figure just before shows whom it is said of, whatever they are called.
        figure = passage.find(at, LEFT, "figure", "strategy")
        subjects |= {fact.strategy for fact in passage.accepted.get(figure or 0, ()) if fact.strategy}
        if not _named_before(passage, at):
            # "Last of the three: the timetable"
            subjects |= named_in(passage.gather(at, RIGHT, "break direct"))
        allowed = next(allowed for place, allowed in places.items() if passage.has(at, place))
        if any(revenues.get(subject) in allowed for subject in subjects):
            passage.mark(at, "supported")
        else:
            truth = "; ".join(map(passage.facts.describe, passage.facts.about(REVENUE)))
            passage.contradict("wrong_direction", at, truth)
