"""Whether a figure's label names the quantity that it is: revenue or income, peak or mean, bought or sold."""

from scoring.dispatch.facts import (
    CAPACITY,
    COST,
    EFFICIENCY,
    FIXED_COST,
    INCOME,
    NET_REVENUE,
    REVENUE,
    SHARE,
    Fact,
    Topic,
)
from scoring.dispatch.passage import OF_SOME_BLOCK, PHRASE_EDGE, SIDES, Objection, Passage
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import Tags, hints, tags

# Within a group the labels exclude each other: a price cannot be both the peak and the mean.
_GROUPS = {
    "money": (tags("revenue fixed cost income buy sell"), tags("fixed buy sell")),
    "price": (tags("peak low mean"), tags("buy sell market cost")),
    "energy": (tags("buy sell capacity"),),
    "share": (tags("efficiency perfect_foresight"),),
    "power": (),
}
_HINTS = {group: hints(group) for groups in _GROUPS.values() for group in groups}
_LABELS = frozenset().union(*_HINTS)
_LABEL_EDGE = PHRASE_EDGE | tags(
    "unknown self pronoun more less than after before deduct result not strategy"
)
_TRAILING_WORDS = _LABELS | tags("link whole part in out kept")
_SUBJECTS = tags("revenue fixed cost income buy sell")
_AROUND_A_TOTAL = tags("after before deduct")
_LINKS = tags("link pause open")


def label_of(passage: Passage, at: int) -> set[str]:
    """The tags of the words that are tied to a figure, with nothing unknown between."""
    label = passage.gather(at, LEFT, _LABEL_EDGE)
    following = passage.tags[at + 1]
    if "ties" in following or "link" not in following:
        trailing = passage.run(at, RIGHT, _TRAILING_WORDS)
        label |= trailing if label.isdisjoint(_SUBJECTS) else trailing - _SUBJECTS
        for extreme in ("peak", "low"):
            if f"{extreme}_noun" in following:
                label.add(extreme)
    return label


def object_to_label(
    passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]
) -> Objection | None:
    """The label must be tied to the figure to count against it, while any hint near it speaks for it."""
    topic = fact.topic
    if topic in (REVENUE, NET_REVENUE):
        return _object_to_revenue(passage, at, fact, label, near)
    if topic is INCOME and "earn" in label and _earnings_mean_revenue(passage, at):
        return Objection("wrong_quantity", passage.facts.about(NET_REVENUE if "net" in near else REVENUE)[-1])
    if topic is SHARE and "efficiency" not in label:
        return None
    if _needs_naming(passage, at, fact, label, near):
        return Objection("wrong_quantity")
    for group in _GROUPS[topic.kind]:
        said = group & label
        if said and _HINTS[group].isdisjoint(topic.hints & near) and not _excused(passage, at, fact, said):
            return Objection("wrong_quantity", _fact_labelled(passage, fact, label))
    return None


def _needs_naming(passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]) -> bool:
    """Whether the words are about something else, and the fact is of a kind that is not told without its name."""
    topic, sentence = fact.topic, passage.sentence_tags(at)
    if topic is EFFICIENCY:
        return "~strategy" in near and sentence.isdisjoint(("efficiency", "~buy", "~sell"))
    if topic is FIXED_COST:
        return "earn" in label and "~fixed" not in sentence
    if topic is CAPACITY:
        return (
            "capacity" not in sentence
            and passage.figures[at].value != fact.value
            and passage.side is not None
        )
    if topic is INCOME and passage.side is None:
        return "kept" in near and "fixed" in sentence and near.isdisjoint(("~sell", "income"))
    return False


def _excused(passage: Passage, at: int, fact: Fact, said: Tags) -> bool:
    topic, sentence = fact.topic, passage.sentence_tags(at)
    if topic is FIXED_COST or topic is EFFICIENCY:
        return not topic.labels.isdisjoint(sentence - {"cost"})
    if topic.side is None or not said.isdisjoint(("peak", "low")):
        return False
    # A block's price is the market's price in that block, and its income is its revenue.
    if fact.trade is not None and said <= {"market", "revenue"} and not sentence.isdisjoint(OF_SOME_BLOCK):
        return True
    if topic.side == passage.side:
        return True
    # A sale can cost money and a charge can bring it in, with the side named further back.
    return topic in (COST, INCOME) and fact.value < 0 and said.isdisjoint(SIDES) and topic.side in sentence


def _earnings_mean_revenue(passage: Passage, at: int) -> bool:
    """With no word of selling or of cost, "the battery earned" in a headline is the day's result."""
    sentence = passage.sentence_tags(at)
    if passage.field != "headline" or not passage.near(at).isdisjoint(("sell", "income", "part", "clock")):
        return False
    selling_first = passage.find(at, LEFT, tags("sell income")) is not None
    quoted = any(passage.facts.is_own_revenue(fact) for found in passage.matches.values() for fact in found)
    return not (quoted or selling_first or "cost" in sentence)


def _object_to_revenue(
    passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]
) -> Objection | None:
    facts = passage.facts
    if not facts.is_own_revenue(fact):
        return None
    before = passage.gather(at, LEFT, tags("divide"))
    rivals = label & {"income", "cost", "fixed"}
    if passage.field == "economics":
        rivals |= label & SIDES
    if fact.value < 0:
        rivals.discard("cost")  # "The day cost it $500."
    hinted = "revenue" in near or ("~revenue" in near and "earn" not in label and "in" not in label)
    if rivals and not hinted and _AROUND_A_TOTAL.isdisjoint(before) and not before >= SIDES:
        return Objection("wrong_quantity", _fact_labelled(passage, fact, rivals))

    gross, net = facts.about(REVENUE), facts.about(NET_REVENUE)[0]
    stage = _stage_said(passage, at, label)
    if stage == "after" and fact.topic is REVENUE:
        return Objection("wrong_quantity", net)
    if stage == "before" and fact.topic is NET_REVENUE:
        return Objection("wrong_quantity", next(fact for fact in gross if facts.is_own_revenue(fact)))
    return None


def _stage_said(passage: Passage, at: int, label: set[str]) -> str | None:
    """Whether the revenue is said to be "before" or "after" fixed costs."""
    stages = tags("before after")
    following = passage.beside(at, RIGHT, tags("link revenue kept"))
    if passage.tags[following] & stages and _names_fixed_costs(passage, following):
        return "before" if "before" in passage.tags[following] else "after"
    sentence = passage.sentence_tags(at)
    if "before" in sentence:
        return None
    if "net" in label:
        # Net of charging is a fair name for the revenue, in a sentence that has just taken charging off.
        of_charging = "fixed" not in sentence and not sentence.isdisjoint(("buy", "cost"))
        return None if of_charging else "after"
    if "gross" in label:
        return "before"

    # "After fixed costs, it kept $X": the sentence's last sum is the one that remains.
    fixed = passage.find(at, LEFT, tags("fixed"))
    if (
        fixed is None
        or passage.find(at, RIGHT, tags("money")) is not None
        or "definite" in passage.tags[at - 1]
    ):
        return None
    taken_off = not passage.gather(fixed, LEFT, tags("divide")).isdisjoint(("after", "deduct"))
    left_over = "kept" in passage.near(at) or "result" in passage.tags[passage.beside(at, LEFT, _LINKS)]
    net = passage.facts.about(NET_REVENUE)[0]
    if (taken_off or left_over) and "not" not in sentence and not passage.quotes_elsewhere(at, net):
        return None if "ties" in passage.tags[at - 1] and "revenue" not in label else "after"
    return None


def _fact_labelled(passage: Passage, fact: Fact, label: set[str]) -> Fact | None:
    """The fact of the whole day, of the same kind, that fits the label best."""

    def fit(topic: Topic) -> int:
        return 2 * len(topic.labels & label & _LABELS) - len(topic.labels - label)

    own = (None, passage.facts.day.strategy)
    others = [
        other
        for other in passage.facts.all
        if other.topic.kind == fact.topic.kind
        and other.topic is not fact.topic
        and other.trade is None
        and other.strategy in own
        and other.topic.labels & label
    ]
    return max(others, key=lambda other: fit(other.topic), default=None)


def _names_fixed_costs(passage: Passage, stage: int) -> bool:
    return passage.find(stage, RIGHT, tags("fixed"), tags("divide buy sell")) is not None
