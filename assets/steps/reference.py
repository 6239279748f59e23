"""For any suite: scheduled reference runs are judged against their baselines, and alerts go out."""

from collections.abc import Collection

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.run_choice import model_name
from explain_eval.assets.versions import Built


def judge_reference_runs(
    evaluation: Evaluation, suite: str, under_way: Collection[tuple[str, str | None]], send: bool
) -> Built:
    """`under_way` holds the launch and model of the scheduled runs that must not be judged yet."""
    from explain_eval.warehouse.alerts import deliver
    from explain_eval.warehouse.drift import update_history

    store, reference = evaluation.store, evaluation.settings.reference
    listed = {model_name(evaluation.settings, spec) for spec in reference.models}
    histories = [each for model, each in update_history(store, suite, under_way).items() if model in listed]
    alerts = [night for each in histories for night in each.alerts]
    problems = {
        "no_drop": [problem for each in histories for problem in each.drop_problems()],
        "same_model_answered": [problem for each in histories for problem in each.change_problems()],
        "alerts_delivered": deliver(store, alerts, reference.webhook_url_env, send),
    }
    return Built(problems=problems, facts={"reference_runs": sum(len(each.nights) for each in histories)})
