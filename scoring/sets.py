"""A set: the cases of one suite, with all that a model is sent for them, and the hashes that name it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import orjson

from explain_eval.scoring.suite import Snapshot

SHOWN_DIGITS = 12
_KEPT_VALUES = 128


class OnDemand(Mapping[str, Any]):
    """Values that are made when they are asked for. A large set's would not fit in memory together."""

    def __init__(self, keys: Iterable[str], make: Callable[[int], Any]) -> None:
        self._places = {key: place for place, key in enumerate(keys)}
        self._make = lru_cache(maxsize=_KEPT_VALUES)(make)

    def __getitem__(self, key: str) -> Any:
        return self._make(self._places[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def content_hash(value: object) -> str:
    """SHA-256 of canonical JSON: sorted keys, no spaces, ASCII."""
    digest = hashlib.sha256()
    for piece in _canonical(value):
        digest.update(piece.encode())
    return digest.hexdigest()


def _canonical(value: object) -> Iterator[str]:
    if isinstance(value, OnDemand) or (isinstance(value, dict) and OnDemand in map(type, value.values())):
        yield "{"
        for place, key in enumerate(sorted(value)):
            yield f"{',' * (place > 0)}{json.dumps(key)}:"
            yield from _canonical(value[key])
        yield "}"
    else:
        yield json.dumps(value, sort_keys=True, separators=(",", ":"))


def short_hash(value: object) -> str:
    return content_hash(value)[:SHOWN_DIGITS]


def snapshot_id(snapshot: Snapshot) -> str:
    """Names a snapshot, whatever saved it: key order, null fields and 1 or 1.0 make no difference."""
    return hashlib.sha256(orjson.dumps(_levelled(snapshot), option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def _levelled(value: Snapshot) -> Snapshot:
    kind = type(value)
    if kind is dict:
        return {key: _levelled(item) for key, item in value.items() if item is not None and item == item}
    if kind is list:
        return [_levelled(item) for item in value]
    return int(value) if kind is float and value.is_integer() and abs(value) < 2**63 else value


@dataclass(frozen=True)
class CaseSet:
    """`snapshots` and `user_prompts` are by case id."""

    suite: str
    system_prompt: str
    schema: Mapping[str, Any] | None
    settings: Mapping[str, Any]
    snapshots: Mapping[str, Snapshot]
    user_prompts: Mapping[str, str]

    @cached_property
    def snapshots_hash(self) -> str:
        return short_hash(self.snapshots)

    @cached_property
    def prompt_version(self) -> str:
        return short_hash(self.system_prompt)

    @cached_property
    def hash(self) -> str:
        return short_hash({**self._shared, "snapshots": self.snapshots, "user_prompts": self.user_prompts})

    def prompt_hash(self, case_id: str) -> str:
        """Names all that any model is sent for one case."""
        return short_hash([self._shared_hash, self.user_prompts[case_id]])

    @property
    def _shared(self) -> dict[str, Any]:
        return {"system_prompt": self.system_prompt, "schema": self.schema, "settings": self.settings}

    @cached_property
    def _shared_hash(self) -> str:
        return content_hash(self._shared)
