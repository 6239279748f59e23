"""The suite for any text about any data, which needs no settings."""

from collections.abc import Sequence
from functools import cache, partial

from explain_eval.scoring.claims.engine import Text
from explain_eval.scoring.claims.glossary import NO_GLOSSARY, Glossary
from explain_eval.scoring.claims.keys import words_of
from explain_eval.scoring.claims.prose import Prose
from explain_eval.scoring.replies import texts_of
from explain_eval.scoring.suite import Judgement, Reply, Snapshot, Suite
from explain_eval.scoring.text_template import FAULTS, write_text
from explain_eval.scoring.version import scorer_version

CHECKS = ("grounded", "attributed")
PROMPT = (
    "Explain the data to the person whom it concerns, in about 120 words of plain English. "
    "State only what it shows."
)


def prose_of(reply: Reply, snapshot: Snapshot, glossary: Glossary = NO_GLOSSARY) -> Prose:
    """In a JSON reply, the name of each field says what its text is about."""
    texts = [
        Text(field, text, " ".join(filter(str.isalpha, words_of(field)))) for field, text in texts_of(reply)
    ]
    return Prose(texts, snapshot, glossary)


def judge_text(glossary: Glossary, checks: Sequence[str], reply: Reply, snapshot: Snapshot) -> Judgement:
    return prose_of(reply, snapshot, glossary).judgement(checks)


@cache
def text_suite(name: str = "text") -> Suite:
    return Suite(
        name=name,
        version=scorer_version(),
        prompt=PROMPT,
        schema=None,
        checks=CHECKS,
        judge=partial(judge_text, NO_GLOSSARY, CHECKS),
        templates={"plain": write_text},
        faults=FAULTS,
    )
