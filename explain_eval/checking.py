"""Checking one reply from Python, with no home folder."""

from explain_eval.scoring.plain_data import plain_data
from explain_eval.scoring.suite import Suite
from explain_eval.scoring.text import text_suite
from explain_eval.scoring.verdicts import Verdict, score_reply


def check(reply: object, data: object, suite: Suite | str | None = None) -> Verdict:
    """Whether `reply` tells the truth about `data`.

    With no `suite`, the reply is plain text or markdown. A suite's name is `dispatch`, `search`, or one from
    the `explain-eval.toml` in the working folder.
    """
    if isinstance(suite, str):
        from explain_eval.assets.settings import load_settings
        from explain_eval.assets.suites import load_suite

        suite = load_suite(load_settings(), suite)
    return score_reply(suite or text_suite(), plain_data(data), plain_data(reply, "reply"))
