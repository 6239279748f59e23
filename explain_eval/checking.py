"""Checking one reply from Python."""

from pathlib import Path

from explain_eval.scoring.plain_data import plain_data
from explain_eval.scoring.suite import Suite
from explain_eval.scoring.text import text_suite
from explain_eval.scoring.verdicts import Verdict, score_reply


def check(
    reply: object,
    data: object,
    suite: Suite | str | None = None,
    *,
    reader: str | None = None,
    home: str | Path | None = None,
) -> Verdict:
    """Whether `reply` tells the truth about `data`.

    With no `suite`, the reply is plain text or markdown. A suite's name is `dispatch`, `search`, or one from
    the `explain-eval.toml` in the working folder.

    With a model as `reader`, this makes one paid call, unless `home` has the reading already. A reading that
    fails raises `UserError`. Without one it is offline, and stores nothing.
    """
    if isinstance(suite, str):
        from explain_eval.assets.settings import load_settings
        from explain_eval.assets.suites import load_suite

        suite = load_suite(load_settings(), suite)
    suite, snapshot, plain_reply = suite or text_suite(), plain_data(data), plain_data(reply, "reply")
    if reader:
        from explain_eval.pipeline.reply_reading import as_read_by

        suite = as_read_by(reader, suite, snapshot, plain_reply, home)
    return score_reply(suite, snapshot, plain_reply)
