"""Settling a name: one of the data's that is given to the wrong row or field, or one that the data lacks."""

from explain_eval.scoring.claims.assertions import NameClaim
from explain_eval.scoring.claims.evidence import Evidence, Ruling, of_contest, of_setting
from explain_eval.scoring.claims.facts import Fact
from explain_eval.scoring.claims.keys import words_of
from explain_eval.scoring.claims.lexicon import Names
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.subject import LOOSE, Subject
from explain_eval.scoring.reading.vocabulary import stem

# How many characters on each side are searched for the true name.
_REACH = 3_000


def rule_on_name(scene: Scene, names: Names, claim: NameClaim) -> Ruling:
    passage, at = scene.passage, claim.at
    words = [stem(word) for word in passage.words[at : claim.stop]]
    opens = not any(
        word[0].isalnum() for word in passage.words[passage.sentence_of[at].start : at][-3:]
    ) or passage.role_beside(at, -1) in ("colon", "cell", "dash")
    unusual = sum(word not in scene.model.words and not names.knows(word) for word in words)
    columns = [
        each for each in scene.facts.columns if each.unit.kind == "name" and "in_text" not in each.traits
    ]
    if not columns:
        return Ruling()
    subject = Subject(scene, at, claim.stop, without_own=True)
    texts = {label.text for label in claim.labels}
    held = max((fact for label in claim.labels for fact in label.facts[:50]), key=subject.of, default=None)
    holding = Meaning("cell", held, None, held.value) if held else None
    lower = passage.text[max(0, passage.spans[at][0] - _REACH) : passage.spans[at][0] + _REACH].lower()
    # A figure beside the name shows whose name belongs here.
    said = (scene.said[place].fact for place in scene.figures_near(at, 10)[:2] if place in scene.said)
    rows = [
        row
        for fact in said
        if fact
        for row in fact.rows
        if row.is_item and row.name and subject.strength.get(row, 0) < 1.3
    ]
    owners = [fact for row in rows for fact in row.facts[:20] if fact.value == row.name and not held]
    # "Juniper & Finch" has a word of "Juniper & Wren".
    beside = [
        stem(passage.words[place])
        for place in (at - 2, at - 1, claim.stop)
        if place in passage.near(at) and passage.words[place].isalpha()
    ]
    partly = [
        label.facts[0]
        for word in (*words, *beside)
        for label in names.parts.get(word, ())[:5]
        if " " in label.text and label.text.lower() not in lower and not held
    ]
    own = {fact.column for label in claim.labels for fact in label.facts[:3]}
    kin = {
        each
        for each in columns
        if each in own or any(fact.value in texts for fact in list(each.cells.values())[:20])
    }
    described = subject.best_facts(columns, lambda column: 1.5 * (column in kin), 4)
    state = None if held else names.states.get(passage.words[at])
    states = [max(state.facts[:50], key=subject.of)] if state else []
    rival: Fact | None = next(
        (fact for fact in (*states, *owners, *partly, *described) if fact.value not in texts), None
    )
    if rival is None:
        return Ruling()
    tie = subject.apart(rival, held)
    if held and tie.reference.kind == "row" and tie.reference.things[0].axis in held.column.axes:
        return Ruling()  # Whether two names of one list go together is for `selections.py` to say.
    if held and rival.column not in kin and not held.rows:
        return Ruling(holding)
    if held and (tie.level < LOOSE or subject.of(rival) + 1.5 * (rival.column in kin) - subject.of(held) < 2):
        return Ruling(holding if subject.apart(held, None).level > LOOSE else None)
    if not held and opens and not (unusual or states or owners or partly or tie.level > LOOSE):
        return Ruling()
    truth, written = str(rival.value), passage.text[slice(*passage.quote(at, claim.stop))]
    evidence: Evidence = of_setting(subject) | of_contest(subject, held, rival)
    evidence |= {
        "known": bool(held),
        "opens": opens,
        "words": len(words),
        "unusual": unusual,
        "owners": len(owners),
        "state": bool(states),
        "same word": stem(passage.words[at]) in names.columns,
        "partly": bool(partly),
        "of its kind": rival.column in kin,
        "truth written": truth.lower() in lower,
        "truth words": len(truth.split()),
        "truth capital": truth[:1].isupper(),
        "capital": written[0].isupper(),
        "upper": written.isupper(),
        "letters": len(written),
        "same start": truth[:3].lower() == written[:3].lower(),
        "inflected": written.endswith(("ing", "ed", "ly", "s")),
        "times written": lower.count(written.lower()),
        "known words": sum(map(names.knows, words)),
        "token": min(at, 30),
    }
    evidence["names unwritten"] = sum(
        len(each.cells) == 1
        and (value := next(iter(each.cells.values())).value).istitle()
        and value.lower() not in lower
        for each in columns
    )
    evidence["truth partly written"] = sum(word in lower for word in words_of(truth) if len(word) > 2) / len(
        words_of(truth) or "x"
    )
    evidence["rows written"] = sum(
        str(fact.value).lower() in lower for fact in list(rival.column.cells.values())[:20]
    ) / min(20, len(rival.column.cells))
    is_described = bool(states or owners or partly or tie.level >= LOOSE)
    if not (is_described or 0 < evidence["names unwritten"] <= 2):
        return Ruling(holding)  # Nothing shows which of the data's names belongs in its place.
    return Ruling(
        holding,
        Meaning("cell", rival, None, rival.value) if is_described else None,
        "wrong_name",
        "name",
        evidence,
        bool(held),
    )
