"""For any suite: snapshots become prompts and a set hash, and the scorer is tested on them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from explain_eval.assets.graph import Check, Output, Source, Step
from explain_eval.assets.parallel import chunks, spread
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.scoring.sets import CaseSet
from explain_eval.scoring.suite import Snapshot, compact_json
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables.sets import CURRENT_SETS, SELF_TEST, SET_CASES, SETS, SNAPSHOTS

MAX_PROMPT_BYTES = 1_000_000
GENERATED_CREDIT = "Generated sample, not real data."
_CASES_A_TASK = 50
_CODE = ("assets/steps/sets.py", "scoring/sets.py")


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    labels: Mapping[str, str] = field(default_factory=dict)
    edge: bool = False


def snapshots_write(suite: str, cases: Mapping[str, Case], generated: bool, credit: str) -> Write:
    rows = SNAPSHOTS.of(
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
    return Write(SNAPSHOTS, rows, where={"suite": [suite]})


def draw_source(suite: str) -> Source:
    def content(ws: Workspace) -> object:
        selection = ws.selection(suite)
        return selection.cases and [selection.cases, selection.seed]

    return Source(f"{suite}_draw_settings", suite, "How many cases to draw, and with which seed.", content)


def scorer_source(suite: str) -> Source:
    doc = "The scorer's code, vocabulary and settings. A change rescores, and calls no model."
    return Source(f"{suite}_scorer", f"{suite}_evaluation", doc, lambda ws: ws.suite(suite).version)


def prompts_step(suite: str, snapshots: Step, render_code: tuple[str, ...]) -> Step:
    def build(ws: Workspace) -> Output:
        rows = ws.read(snapshots, SNAPSHOTS, suite=suite)
        parsed = _parsed(rows)
        rendered = {case_id: ws.suite(suite).render(snapshot) for case_id, snapshot in parsed.items()}
        cases = CaseSet(
            suite, _system_prompt(ws, suite), ws.suite(suite).schema, _request_settings(ws), parsed, rendered
        )
        sent = sum(len(cases.system_prompt.encode()) + len(text.encode()) for text in rendered.values())
        generated = rows["generated"][0].as_py()
        facts = {"set_hash": cases.hash, "cases": len(parsed), "prompt_bytes": sent, "generated": generated}
        return Output(_set_writes(cases, rows), facts=facts)

    def content(ws: Workspace) -> object:
        # A user's hook may change how snapshots are rendered; the built-in suites' way is in `render_code`.
        renderer = None if render_code else ws.suite(suite).version
        return [
            _system_prompt(ws, suite),
            json.dumps(ws.suite(suite).schema),
            _request_settings(ws),
            renderer,
        ]

    prompt = Source(f"{suite}_instructions", suite, "The prompt, reply schema and request settings.", content)
    return Step(
        name=f"{suite}_prompts",
        group=suite,
        doc="What a model is sent for each case, and the set hash. A new hash marks earlier runs stale.",
        deps=(snapshots, prompt),
        code=(*_CODE, "scoring/suite.py", *render_code),
        tables=(SET_CASES,),
        build=build,
        suite=suite,
    )


def self_test_step(suite: str, prompts: Step, scorer: Source) -> Step:
    def build(ws: Workspace) -> Output:
        from explain_eval.scoring.self_test import self_test

        cases = current_set(ws, prompts)
        shared = {"suite": suite, "set_hash": cases.hash, "scorer_version": ws.suite(suite).version}
        work = map(dict, chunks(cases.snapshots.items(), _CASES_A_TASK))
        # A fault changes one field, so all of a case's trials cost about as much as four new replies.
        tried = spread(self_test, work, ws.suite(suite), ws.settings, replies=4 * len(cases.snapshots))
        trials = [trial for some in tried for trial in some]
        rows = SELF_TEST.of(
            {
                **shared,
                **vars(trial),
                "ok": trial.ok,
                "aimed": ",".join(trial.aimed),
                "fired": ",".join(trial.fired),
            }
            for trial in trials
        )
        misses = [
            f"{trial.kind} {trial.name} on {suite} case {trial.case_id} "
            f"failed {', '.join(trial.fired) or 'no check'}"
            for trial in trials
            if not trial.ok
        ]
        faults = sum(trial.kind == "fault" for trial in trials)
        facts = {"template_replies": len(trials) - faults, "planted_faults": faults}
        return Output([Write(SELF_TEST, rows, where={"suite": [suite]})], {check.name: misses}, facts)

    check = Check(
        "scorer_self_test",
        "Every template reply passes, and each planted fault is caught by its own check alone.",
        remedy='See `explain-eval sql "FROM self_test WHERE NOT ok"`, and mend the template or the check.',
    )
    return Step(
        name=f"{suite}_self_test",
        group=f"{suite}_evaluation",
        doc="The scorer, tried on replies whose verdict is known. A miss blocks calls and scoring.",
        deps=(prompts, scorer),
        code=(*_CODE, "scoring/self_test.py"),
        tables=(SELF_TEST,),
        build=build,
        checks=(check,),
        suite=suite,
    )


def current_set(ws: Workspace, prompts: Step) -> CaseSet:
    def load() -> CaseSet:
        where = {"suite": str(prompts.suite), "set_hash": set_hash(ws, prompts)}
        return read_set(ws.read(prompts, SETS, **where), ws.read(prompts, SET_CASES, **where))

    return ws.once(("set", prompts.name), load)


def set_hash(ws: Workspace, prompts: Step) -> str:
    return str(ws.output(prompts).facts["set_hash"])


def read_set(set_row: pa.Table, case_rows: pa.Table) -> CaseSet:
    [row] = set_row.to_pylist()
    return CaseSet(
        suite=row["suite"],
        system_prompt=row["system_prompt"],
        schema=json.loads(row["reply_schema"]),
        settings=json.loads(row["settings"]),
        snapshots=_parsed(case_rows),
        user_prompts=dict(_pairs(case_rows, "user_prompt")),
    )


def _set_writes(cases: CaseSet, snapshot_rows: pa.Table) -> list[Write]:
    key = {"suite": cases.suite, "set_hash": cases.hash}
    rows = snapshot_rows.to_pylist()
    described = {
        **rows[0],
        **key,
        "snapshots_hash": cases.snapshots_hash,
        "cases": len(rows),
        "system_prompt": cases.system_prompt,
        "prompt_version": cases.prompt_version,
        "reply_schema": compact_json(cases.schema),
        "settings": compact_json(cases.settings),
    }
    prompts = SET_CASES.of(
        row | key | {"user_prompt": text, "prompt_hash": cases.prompt_hash(case_id)}
        for row, (case_id, text) in zip(rows, cases.user_prompts.items(), strict=True)
    )
    this_set = {name: [value] for name, value in key.items()}
    return [
        Write(SET_CASES, prompts, where=this_set),
        Write(SETS, SETS.of([described]), where=this_set),
        Write(CURRENT_SETS, CURRENT_SETS.of([key]), where={"suite": [cases.suite]}),
    ]


def _parsed(rows: pa.Table) -> dict[str, Snapshot]:
    return {case_id: json.loads(text) for case_id, text in _pairs(rows, "snapshot")}


def _pairs(rows: pa.Table, column: str) -> Iterable[tuple[str, str]]:
    return zip(rows["case_id"].to_pylist(), rows[column].to_pylist(), strict=True)


def _request_settings(ws: Workspace) -> dict[str, object]:
    return ws.settings.request.model_dump(exclude_none=True)


def _system_prompt(ws: Workspace, suite: str) -> str:
    path = ws.selection(suite).prompt
    if path is None:
        return ws.suite(suite).prompt
    try:
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise UserError(f"The prompt {path} is over the limit of 1 MB. Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read the prompt {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"The prompt {path} is not UTF-8. Save it again as UTF-8.") from None
    if not text.strip():
        raise UserError(f"The prompt {path} is empty. Write the model's instructions in it.")
    return text
