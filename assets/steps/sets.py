"""For any suite: snapshots become prompts and a set hash, and the scorer is tested on them."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.parallel import chunks, spread
from explain_eval.assets.sources import system_prompt
from explain_eval.assets.versions import Built, Stored
from explain_eval.scoring.sets import CaseSet, OnDemand
from explain_eval.scoring.suite import Snapshot, compact_json
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables.sets import CURRENT_SETS, SELF_TEST, SET_CASES, SETS, SNAPSHOTS

GENERATED_CREDIT = "Generated sample, not real data."
_CASES_A_TASK = 50
_CASES_A_PART = 200


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    labels: Mapping[str, str] = field(default_factory=dict)
    edge: bool = False


def snapshots_write(suite: str, cases: Mapping[str, Case], generated: bool, credit: str) -> Write:
    rows = (
        {
            "suite": suite,
            "case_id": case_id,
            "position": position,
            "edge": case.edge,
            "labels": list(case.labels.items()),
            "snapshot": compact_json(case.snapshot),
            "generated": generated,
            "credit": GENERATED_CREDIT if generated else credit,
        }
        for position, (case_id, case) in enumerate(cases.items())
    )
    return Write.packed(SNAPSHOTS, map(SNAPSHOTS.of, chunks(rows, _CASES_A_PART)), where={"suite": [suite]})


def build_prompts(evaluation: Evaluation, name: str, snapshots: Stored) -> Built:
    suite, prompt = evaluation.suite(name), system_prompt(evaluation, name)
    stored = partial(snapshots.scan, SNAPSHOTS, SNAPSHOTS.schema.names, suite=name)
    parsed = snapshots_of(stored())
    rendered = _compressed(((key, suite.render(each)) for key, each in parsed.items()), bytes.decode)
    request = evaluation.settings.request.model_dump(exclude_none=True)
    cases = CaseSet(name, prompt, suite.schema, request, parsed, rendered)
    sent = sum(len(prompt.encode()) + len(each.encode()) for each in rendered.values())
    writes = _set_writes(cases, (row for batch in stored() for row in batch.to_pylist()))
    generated = writes[0].rows["generated"][0].as_py()
    facts = {"set_hash": cases.hash, "cases": len(parsed), "prompt_bytes": sent, "generated": generated}
    return Built(writes, facts=facts)


def build_self_test(evaluation: Evaluation, name: str, prompts: Stored) -> Built:
    from explain_eval.scoring.self_test import self_test

    suite, cases = evaluation.suite(name), current_set(evaluation, name, prompts)
    shared = {"suite": suite.name, "set_hash": cases.hash, "scorer_version": suite.version}
    work = map(dict, chunks(cases.snapshots.items(), _CASES_A_TASK))
    # A fault changes one field, so all of a case's trials cost about as much as four new replies.
    tried = spread(self_test, work, suite, evaluation.settings, replies=4 * len(cases.snapshots))
    trials = [trial for some in tried for trial in some]
    rows = (
        shared
        | vars(trial)
        | {"ok": trial.ok, "aimed": ",".join(trial.aimed), "fired": ",".join(trial.fired)}
        for trial in trials
    )
    table = pa.concat_tables([SELF_TEST.of([]), *map(SELF_TEST.of, chunks(rows, _CASES_A_PART))])
    misses = [
        f"{trial.kind} {trial.name} on {suite.name} case {trial.case_id} "
        f"failed {', '.join(trial.fired) or 'no check'}"
        for trial in trials
        if not trial.ok
    ]
    faults = sum(trial.kind == "fault" for trial in trials)
    facts = {"template_replies": len(trials) - faults, "planted_faults": faults}
    return Built(
        [Write(SELF_TEST, table, where={"suite": [suite.name]})], {"scorer_self_test": misses}, facts
    )


def current_set(evaluation: Evaluation, suite: str, prompts: Stored) -> CaseSet:
    where = {"suite": suite, "set_hash": str(prompts.facts["set_hash"])}
    return evaluation.once(
        ("set", *where.values()),
        lambda: read_set(prompts.scan, where),
    )


def read_set(scan: Callable[..., Iterable[pa.RecordBatch]], where: Mapping[str, str]) -> CaseSet:
    [row] = [row for batch in scan(SETS, SETS.schema.names, **where) for row in batch.to_pylist()]
    prompts = _texts(scan(SET_CASES, ["case_id", "user_prompt"], **where), "user_prompt")
    return CaseSet(
        suite=row["suite"],
        system_prompt=row["system_prompt"],
        schema=json.loads(row["reply_schema"]),
        settings=json.loads(row["settings"]),
        snapshots=snapshots_of(scan(SET_CASES, ["case_id", "snapshot"], **where)),
        user_prompts=_compressed(prompts, bytes.decode),
    )


def _set_writes(cases: CaseSet, rows: Iterator[dict[str, Any]]) -> list[Write]:
    key, first = {"suite": cases.suite, "set_hash": cases.hash}, next(rows)
    described = {
        **first,
        **key,
        "snapshots_hash": cases.snapshots_hash,
        "cases": len(cases.snapshots),
        "system_prompt": cases.system_prompt,
        "prompt_version": cases.prompt_version,
        "reply_schema": compact_json(cases.schema),
        "settings": compact_json(cases.settings),
    }
    asked = (
        row | key | {"user_prompt": prompt, "prompt_hash": cases.prompt_hash(row["case_id"])}
        for row, prompt in zip(chain([first], rows), cases.user_prompts.values(), strict=True)
    )
    this_set = {name: [value] for name, value in key.items()}
    return [
        Write(SETS, SETS.of([described]), where=this_set),
        Write.packed(SET_CASES, map(SET_CASES.of, chunks(asked, _CASES_A_PART)), where=this_set),
        Write(CURRENT_SETS, CURRENT_SETS.of([key]), where={"suite": [cases.suite]}),
    ]


def snapshots_of(parts: Iterable[pa.Table | pa.RecordBatch]) -> OnDemand:
    return _compressed(_texts(parts, "snapshot"), json.loads)


def _texts(parts: Iterable[pa.Table | pa.RecordBatch], column: str) -> Iterator[tuple[str, str]]:
    for part in parts:
        yield from zip(part["case_id"].to_pylist(), part[column].to_pylist(), strict=True)


def _compressed(texts: Iterable[tuple[str, str]], read: Callable[[bytes], object]) -> OnDemand:
    """By case id. As plain text, a large set would be most of a run's memory."""
    codec, ids, packs = pa.Codec("zstd"), [], []
    for case_id, text in texts:
        content = text.encode()
        ids.append(case_id)
        packs.append((codec.compress(content, asbytes=True), len(content)))
    return OnDemand(ids, lambda place: read(codec.decompress(*packs[place], asbytes=True)))
