"""For any suite: snapshots become prompts and a set hash, and the scorer is tested on them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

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
    table = pa.concat_tables(map(SNAPSHOTS.of, chunks(rows, _CASES_A_TASK)))
    return Write(SNAPSHOTS, table, where={"suite": [suite]})


def build_prompts(evaluation: Evaluation, name: str, snapshots: Stored) -> Built:
    rows, suite = snapshots.read(SNAPSHOTS, suite=name), evaluation.suite(name)
    parsed = snapshots_of(rows)
    rendered = pa.chunked_array(chunks(map(suite.render, parsed.values()), _CASES_A_TASK), pa.string())
    rows = rows.append_column("user_prompt", rendered)
    request = evaluation.settings.request.model_dump(exclude_none=True)
    prompt = system_prompt(evaluation, name)
    cases = CaseSet(name, prompt, suite.schema, request, parsed, _by_case(rows, "user_prompt", str))
    sent = len(rows) * len(prompt.encode()) + pc.sum(pc.binary_length(rendered)).as_py()
    generated = rows["generated"][0].as_py()
    facts = {"set_hash": cases.hash, "cases": len(parsed), "prompt_bytes": sent, "generated": generated}
    return Built(_set_writes(cases, rows), facts=facts)


def build_self_test(evaluation: Evaluation, name: str, prompts: Stored) -> Built:
    from explain_eval.scoring.self_test import self_test

    suite, cases = evaluation.suite(name), current_set(evaluation, name, prompts)
    shared = {"suite": suite.name, "set_hash": cases.hash, "scorer_version": suite.version}
    work = map(dict, chunks(cases.snapshots.items(), _CASES_A_TASK))
    # A fault changes one field, so all of a case's trials cost about as much as four new replies.
    tried = spread(self_test, work, suite, evaluation.settings, replies=4 * len(cases.snapshots))
    trials = [trial for some in tried for trial in some]
    rows = SELF_TEST.of(
        shared
        | vars(trial)
        | {"ok": trial.ok, "aimed": ",".join(trial.aimed), "fired": ",".join(trial.fired)}
        for trial in trials
    )
    misses = [
        f"{trial.kind} {trial.name} on {suite.name} case {trial.case_id} "
        f"failed {', '.join(trial.fired) or 'no check'}"
        for trial in trials
        if not trial.ok
    ]
    faults = sum(trial.kind == "fault" for trial in trials)
    facts = {"template_replies": len(trials) - faults, "planted_faults": faults}
    return Built([Write(SELF_TEST, rows, where={"suite": [suite.name]})], {"scorer_self_test": misses}, facts)


def current_set(evaluation: Evaluation, suite: str, prompts: Stored) -> CaseSet:
    where = {"suite": suite, "set_hash": str(prompts.facts["set_hash"])}
    return evaluation.once(
        ("set", *where.values()),
        lambda: read_set(prompts.read(SETS, **where), prompts.read(SET_CASES, **where)),
    )


def read_set(set_row: pa.Table, case_rows: pa.Table) -> CaseSet:
    [row] = set_row.to_pylist()
    return CaseSet(
        suite=row["suite"],
        system_prompt=row["system_prompt"],
        schema=json.loads(row["reply_schema"]),
        settings=json.loads(row["settings"]),
        snapshots=snapshots_of(case_rows),
        user_prompts=_by_case(case_rows, "user_prompt", str),
    )


def _set_writes(cases: CaseSet, rows: pa.Table) -> list[Write]:
    key = {"suite": cases.suite, "set_hash": cases.hash}
    described = {
        **rows.slice(0, 1).to_pylist()[0],
        **key,
        "snapshots_hash": cases.snapshots_hash,
        "cases": len(rows),
        "system_prompt": cases.system_prompt,
        "prompt_version": cases.prompt_version,
        "reply_schema": compact_json(cases.schema),
        "settings": compact_json(cases.settings),
    }
    prompts = rows.append_column("prompt_hash", pa.array(map(cases.prompt_hash, cases.user_prompts)))
    this_set = {name: [value] for name, value in key.items()}
    return [
        Write(SET_CASES, prompts, where=this_set, constants=key),
        Write(SETS, SETS.of([described]), where=this_set),
        Write(CURRENT_SETS, CURRENT_SETS.of([key]), where={"suite": [cases.suite]}),
    ]


def snapshots_of(rows: pa.Table) -> OnDemand:
    return _by_case(rows, "snapshot", json.loads)


def _by_case(rows: pa.Table, column: str, read: Callable[[str], object]) -> OnDemand:
    texts = rows[column]
    return OnDemand(rows["case_id"].to_pylist(), lambda place: read(texts[place].as_py()))
