"""The one step that a user's suite needs of its own: its file of snapshots becomes cases."""

from explain_eval.assets.graph import Output, Source, Step, file_hashes
from explain_eval.assets.steps.sets import Case, draw_source, snapshots_write
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.scoring.sets import content_hash
from explain_eval.warehouse.tables.sets import SNAPSHOTS


def snapshots_step(suite: str) -> Step:
    def files(ws: Workspace) -> object:
        from explain_eval.scoring.custom.files import source_files

        return file_hashes(source_files(suite, ws.settings.suites[suite], ws.settings.folder))

    def build(ws: Workspace) -> Output:
        from explain_eval.scoring.custom.files import load_cases

        snapshots = load_cases(suite, ws.settings.suites[suite], ws.settings.folder)
        selection = ws.selection(suite)
        chosen = list(snapshots)
        if selection.cases is not None:
            if selection.cases > len(chosen):
                raise UserError(
                    f"The {suite} suite has {len(chosen)} snapshots, too few for --cases {selection.cases}. "
                    "Ask for fewer, or pick another suite with --suite."
                )
            chosen = sorted(chosen, key=lambda case: content_hash([selection.seed, case]))[: selection.cases]
        cases = {case_id: Case(snapshots[case_id]) for case_id in chosen}
        return Output([snapshots_write(suite, cases, generated=False, credit="Your own snapshots.")])

    return Step(
        name=f"{suite}_snapshots",
        group=suite,
        doc="The computed results that a model must explain.",
        deps=(
            Source(f"{suite}_suite_files", suite, "The files in the suite's folder.", files),
            draw_source(suite),
        ),
        code=("assets/steps/custom.py", "assets/steps/sets.py", "scoring/custom/*.py"),
        tables=(SNAPSHOTS,),
        build=build,
        suite=suite,
    )
