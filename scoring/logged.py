"""Scoring a reply that was logged elsewhere, whose snapshot nobody has checked."""

from explain_eval.errors import UserError
from explain_eval.scoring.suite import Reply, Snapshot, Suite
from explain_eval.scoring.verdicts import Verdict, score_reply


def score_logged(suite: Suite, snapshot: Snapshot, reply: Reply | None) -> Verdict:
    try:
        return score_reply(suite, snapshot, reply)
    except RecursionError:
        raise UserError("the snapshot or reply is nested too deeply; flatten it") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UserError(f"not a snapshot of suite {suite.name} ({error!r}); give it as it was sent") from None
