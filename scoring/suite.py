"""The interface between a suite and everything that is written once for all suites."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Snapshot = Mapping[str, Any]
Reply = Mapping[str, Any]
CheckResult = Literal["pass", "fail", "n/a"]
ClaimStatus = Literal["supported", "contradicted", "ungrounded", "present"]


@dataclass(frozen=True)
class Finding:
    """One thing wrong with a reply.

    `field` is a path into the reply, such as `headline` or `key_steps.2.why`. `start` and `end` count
    characters in that field's text, and are equal when the fault is an absence.
    """

    check: str
    kind: str
    field: str
    start: int
    end: int
    claimed: str
    truth: str


class Claim(NamedTuple):
    """A span that the scorer checked, right or wrong."""

    field: str
    start: int
    end: int
    status: ClaimStatus


@dataclass(frozen=True)
class Judgement:
    """What a suite makes of a reply that fits its schema. A check fails when a finding names it."""

    findings: Sequence[Finding] = ()
    claims: Sequence[Claim] = ()
    not_applicable: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Fault:
    """A mistake to plant in a template reply. One of the `aimed` checks must catch it, and no other.

    `plant` returns a changed copy, or None where the fault does not apply to the snapshot.
    """

    name: str
    aimed: tuple[str, ...]
    plant: Callable[[Reply, Snapshot], Reply | None]


def compact_json(snapshot: Snapshot) -> str:
    return json.dumps(snapshot, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Suite:
    """One kind of explanation: what the model is asked, and how its reply is judged.

    `prompt` is the system message and `render(snapshot)` the user message. `checks` leaves out
    `valid_reply`, which every suite has. `version` changes whenever a verdict could. The first of
    `templates` is the `template` baseline, and the one that faults are planted in. `combined` names
    groups of checks whose joint pass rate is worth a figure of its own.
    """

    name: str
    version: str
    prompt: str
    schema: Mapping[str, Any]
    checks: tuple[str, ...]
    judge: Callable[[Reply, Snapshot], Judgement]
    render: Callable[[Snapshot], str] = compact_json
    templates: Mapping[str, Callable[[Snapshot], Reply]] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    combined: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
