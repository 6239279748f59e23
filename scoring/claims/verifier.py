"""The verifier: each claim is settled against the facts.

A claim can mean several things, each of which holds or does not. Where the meaning that its words describe
best holds, it is supported. Otherwise the verifier gathers evidence, by which the claim is later doubted or
let be.
"""

from collections.abc import Iterator

from explain_eval.scoring.claims.assertions import (
    Assertion,
    FigureClaim,
    LinkClaim,
    NameClaim,
    OrderClaim,
    RankClaim,
    TimeClaim,
)
from explain_eval.scoring.claims.evidence import Ruling
from explain_eval.scoring.claims.figures import FigureCheck
from explain_eval.scoring.claims.model import Model
from explain_eval.scoring.claims.names import rule_on_name
from explain_eval.scoring.claims.orders import rule_on_order
from explain_eval.scoring.claims.ranks import rule_on_rank
from explain_eval.scoring.claims.reader import Reading
from explain_eval.scoring.claims.scene import Scene
from explain_eval.scoring.claims.selections import rule_on_link
from explain_eval.scoring.claims.sizes import sizes_of
from explain_eval.scoring.claims.times import rule_on_time


def verify(
    reading: Reading, model: Model, within: range | None = None, thorough: bool = False
) -> Iterator[tuple[Assertion, Ruling]]:
    """Figures come first, as each tells what the words around it are about.

    Training may ask only about the tokens `within` a stretch, and is `thorough`: it has every claim ranked.
    """
    facts, within = reading.names.facts, within or range(len(reading.passage.words))
    scene = Scene(reading.passage, reading.references, facts, model, within if thorough else range(0))
    figures = [claim for claim in reading.claims if isinstance(claim, FigureClaim)]
    sizes = sizes_of([claim.figure for claim in figures], facts)
    scene.sizes = {claim.at: size for claim, size in zip(figures, sizes, strict=True)}
    ends = {claim.figure: claim.sign for claim in reading.claims if isinstance(claim, RankClaim)}
    checks = [(claim, FigureCheck(scene, claim.at, ends.get(claim.at, 0))) for claim in figures]
    for claim, check in checks:
        if within.start - 30 <= claim.at < within.stop:
            check.settle()
    ranges = [
        (claim, rule_on_rank(scene, claim))
        for claim in reading.claims
        if isinstance(claim, RankClaim) and claim.figure is not None and claim.at in within
    ]
    # A figure that is the very end that it is said to be is in no more doubt.
    borne_out = {claim.figure: ruling.holding for claim, ruling in ranges if ruling.holding}
    # Two values of one field that are given as its range are judged as that alone.
    columns = {claim.at: check.columns for claim, check in checks}
    paired = {
        claim.figure
        for claim, ruling in ranges
        if ruling.evidence
        and not columns.get(claim.at, set()).isdisjoint(columns.get(claim.other_end or -1, ()))
    }
    for claim, check in checks:
        if claim.at in within:
            yield claim, check.rule(borne_out.get(claim.at), claim.at in paired)
    yield from ranges
    for other in reading.claims:
        if reading.passage.sentence_of[other.at] in scene.labelled:
            continue  # The words of a label claim nothing.
        match other:
            case TimeClaim() if other.at in within:
                yield other, rule_on_time(scene, other)
            case NameClaim() if other.at in within:
                yield other, rule_on_name(scene, reading.names, other)
            case LinkClaim() if other.at in within:
                yield other, rule_on_link(scene, other)
            case OrderClaim() if other.at in within:
                yield other, rule_on_order(scene, other)
            case RankClaim(figure=None) if within.start - 30 <= other.at < within.stop:
                yield other, rule_on_rank(scene, other)
