"""The interface between a suite and everything that is written once for all suites."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# Any JSON value.
Snapshot = Any
# The JSON object of a suite that has a schema, and otherwise text.
Reply = Any
CheckResult = Literal["pass", "fail", "n/a"]
ClaimStatus = Literal["supported", "contradicted", "ungrounded", "unchecked"]

_USUAL_CHECK_DOCS = {
    "valid_reply": "A whole reply came, in the form that was asked for.",
    "grounded": "Each number, date and time comes from the data, allowing for rounding.",
    "attributed": "Each true figure is said of the right thing, and no count or comparison is wrong.",
    "length": "It is neither too short nor too long.",
}


@dataclass(frozen=True)
class Finding:
    """One thing wrong with a reply.

    `field` is a path into the reply, such as `headline` or `key_steps.2.why`. `start` and `end` count
    characters in that field's text, and are equal when the fault is an absence. A reply that is plain text
    is one field, named "". `path` leads to the true value in the data, such as `services.0.cost`.
    """

    check: str
    kind: str
    field: str
    start: int
    end: int
    claimed: str
    truth: str
    path: str = ""


class Doubted(Finding):
    """A finding that rests on the claim engine's learned doubt, and so is now and then wrong."""


class Claim(NamedTuple):
    """A span that the scorer read, and how it was settled.

    An ungrounded claim is contradicted by a figure that is nowhere in the data. `paths` lead to the values
    that it was checked against, and `truth` says what they give. `query` is a model reader's query.
    """

    field: str
    start: int
    end: int
    status: ClaimStatus
    paths: tuple[str, ...] = ()
    truth: str = ""
    query: str = ""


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

    `prompt` is the system message and `render(snapshot)` the user message. With no `schema`, a reply is
    plain text. `checks` leaves out `valid_reply`, which every suite has. `version` changes whenever a
    verdict could. The first of `templates` is the `template` baseline, and the one that faults are planted
    in. `combined` names groups of checks whose joint pass rate is worth a figure of its own.
    `check_docs` says in a sentence what each check asks, for those who read the report. With
    `strict_json`, JSON in a code fence is not read. A template gives None for a snapshot that it cannot tell.
    """

    name: str
    version: str
    prompt: str
    schema: Mapping[str, Any] | None
    checks: tuple[str, ...]
    judge: Callable[[Reply, Snapshot], Judgement]
    render: Callable[[Snapshot], str] = compact_json
    templates: Mapping[str, Callable[[Snapshot], Reply]] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    combined: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    check_docs: Mapping[str, str] = field(default_factory=dict)
    strict_json: bool = False

    @property
    def explained_checks(self) -> dict[str, str]:
        """A sentence for each check and group of checks that has one."""
        groups = {name: f"All of these pass: {', '.join(checks)}." for name, checks in self.combined.items()}
        docs = {**_USUAL_CHECK_DOCS, **groups, **self.check_docs}
        return {name: docs[name] for name in ("valid_reply", *self.checks, *groups) if docs.get(name)}
