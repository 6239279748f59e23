"""For any suite: a run gets the launch's reader, which reads the replies that it has not yet read."""

from collections.abc import Iterator, Sequence

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.paid_calls import unanswered
from explain_eval.assets.quotes import Quote
from explain_eval.assets.readings import Reader, Terms, ToRead, assign, reader_columns, reader_for
from explain_eval.assets.run_choice import ChosenRun, choose_run
from explain_eval.assets.runs import Run, stored_runs
from explain_eval.assets.steps.calls import CAPS, launch_budget, uncapped_backfill
from explain_eval.assets.steps.scores import answers_with_snapshots
from explain_eval.assets.versions import Built
from explain_eval.errors import UserError
from explain_eval.providers.attempts import Stop
from explain_eval.providers.requests import Job
from explain_eval.scoring.sets import CaseSet
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import RULES


def launch_reader(evaluation: Evaluation, suite: str) -> Reader | None:
    return reader_for(
        evaluation.store, evaluation.settings, evaluation.suite(suite), evaluation.launch.reader
    )


def read(evaluation: Evaluation, cases: CaseSet, name: str) -> Built:
    """A cap leaves replies not graded. Any other reason to give up on the reader is an error."""
    store, reader = evaluation.store, launch_reader(evaluation, cases.suite)
    own = evaluation.run_ids.get((cases.suite, name)) or choose_run(evaluation, cases, name).run.run_id
    runs = stored_runs(store, suite=cases.suite, run_id=[own, *evaluation.launch.also_read])
    assign(store, [run.run_id for run in runs], reader)
    if reader is None:
        return Built(facts={"reader": RULES}, changed=False)
    # A reader that was given up on for one model is not asked again for the next.
    stops = evaluation.once(("reader stops", cases.suite), dict[str, Stop])
    for run in runs:
        if stop := stops.get(reader.id) or _read_run(evaluation, reader, cases, run):
            stops[reader.id] = evaluation.stops[name] = stop
            if stop.reason not in CAPS:
                raise UserError(stop.message)
    unread = sum(len(_missing(evaluation, reader, run)) for run in runs)
    return Built(facts={"reader": reader.model.name, "missing_readings": unread})


def unread_runs(evaluation: Evaluation, cases: CaseSet) -> list[str]:
    """What the launch's reader has yet to read of each model's newest run."""
    reader = launch_reader(evaluation, cases.suite)
    runs = stored_runs(evaluation.store, suite=cases.suite, set_hash=cases.hash)
    return [
        f"{run.run_id} has {len(jobs):,} replies without a reading. {reader.last_error()}".strip()
        for run in {run.model: run for run in runs}.values()
        if reader and run.reader_id == reader.id and (jobs := _missing(evaluation, reader, run))
    ]


def has_reading_to_do(evaluation: Evaluation, run: Run) -> bool:
    reader = launch_reader(evaluation, run.suite)
    return any(
        {"reader": each.reader, "reader_id": each.reader_id} != reader_columns(reader)
        or (reader and (not reader.is_tested or reader.has_work(_missing(evaluation, reader, each))))
        for each in (run, *_also_read(evaluation, run.suite))
    )


def reading_quotes(evaluation: Evaluation, chosen: Sequence[ChosenRun]) -> Iterator[Quote]:
    batch = evaluation.launch.batch
    for suite, cases in {each.run.suite: each.cases for each in chosen}.items():
        if (reader := launch_reader(evaluation, suite)) is None:
            continue
        test = reader.test_jobs(reader.test_samples(cases.snapshots.values()))
        if test:
            yield reader.quote(test, batch)
        counted = {job.case_id for job in test}
        wanted = [
            (run, _missing(evaluation, reader, run), list[Job]()) for run in _also_read(evaluation, suite)
        ]
        wanted += [
            (each.run, reader.missing(_kept(evaluation, each)), _to_come(evaluation, reader, each))
            for each in chosen
            if each.run.suite == suite
        ]
        for run, missing, to_come in wanted:
            jobs = [job for job in missing if job.case_id not in counted]
            counted |= {job.case_id for job in jobs}
            yield reader.quote(jobs + to_come, batch, run.run_id, run.set_hash)


def _kept(evaluation: Evaluation, chosen: ChosenRun) -> Iterator[ToRead]:
    """The replies that a run has, or would keep from its series if it is not yet stored."""
    keys = {job.key for job in chosen.jobs}
    columns = ["case_id", "repeat", "request_hash", "answered", "raw_reply", "provider_outcome"]
    for batch in evaluation.store.scan(CALLS, columns, series_id=chosen.run.series_id):
        for case_id, repeat, sent, answered, *reply in zip(*batch.to_pydict().values(), strict=True):
            if answered and (case_id, repeat, sent) in keys:
                yield ToRead(chosen.cases.snapshots[case_id], *reply)


def _to_come(evaluation: Evaluation, reader: Reader, chosen: ChosenRun) -> list[Job]:
    """A reading for each reply that is yet to be written, priced as if that were the template's."""
    template = next(iter(reader.suite.templates.values()), lambda snapshot: "")
    snapshots = chosen.cases.snapshots
    return [
        reader.job(snapshots[job.case_id], template(snapshots[job.case_id]) or "", 0)
        for job in unanswered(evaluation.store, chosen.run.series_id, chosen.jobs)
    ]


def _also_read(evaluation: Evaluation, suite: str) -> list[Run]:
    named = evaluation.launch.also_read
    return stored_runs(evaluation.store, suite=suite, run_id=named) if named else []


def _missing(evaluation: Evaluation, reader: Reader, run: Run) -> list[Job]:
    answers = answers_with_snapshots(evaluation.store, run.suite, [run])
    return reader.missing(
        ToRead(snapshot, call["raw_reply"], call["provider_outcome"]) for call, snapshot in answers
    )


def _read_run(evaluation: Evaluation, reader: Reader, cases: CaseSet, run: Run) -> Stop | None:
    launch, progress, limits = evaluation.launch, evaluation.progress, evaluation.settings.limits
    jobs = _missing(evaluation, reader, run)
    if reader.is_tested and not reader.has_work(jobs):
        return None
    if (jobs or not reader.is_tested) and (stop := uncapped_backfill(evaluation, reader.model)):
        return stop
    terms = Terms(limits, launch_budget(evaluation, run), launch.batch, progress.say, progress.count)
    where = run.run_id, run.set_hash
    stop = reader.test(reader.test_samples(cases.snapshots.values()), terms, *where)
    return stop or reader.read(_missing(evaluation, reader, run), terms, *where)
