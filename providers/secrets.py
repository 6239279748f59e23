"""Reading secrets from the environment, and keeping them out of whatever is stored or shown."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from explain_eval.errors import UserError
from explain_eval.providers.attempts import Answer

VARIABLE = re.compile(r"\$\{(\w+)\}")

_DETAIL_CHARACTERS = 400
# Local servers take placeholder keys such as "x" or "none", and hiding those would corrupt replies.
_SHORTEST_SECRET = 8
# Many keys would also be legal names for a variable, but no key is made of short words in capitals.
_USUAL_NAME = re.compile(r"[A-Z]{1,14}\d{0,3}[A-Z]?(_+[A-Z\d]{1,14})*")


def read_variable(name: str, place: str) -> str:
    """The value of the variable that `place` in the settings names."""
    value = os.environ.get(name, "").strip()
    if not value and not _USUAL_NAME.fullmatch(name):
        raise UserError(
            f"{place} names no variable that is set. It takes the name of a variable, such as MY_API_KEY, "
            "and never the key itself."
        )
    if not value:
        raise UserError(f"{place} needs {name}, which is not set. Set it and run again.")
    if not (value.isascii() and value.isprintable()):
        raise UserError(f"{name} holds a line break or other stray character. Set it to the value alone.")
    return value


def expand(template: str, place: str) -> str:
    """`template` with each ${NAME} replaced by that variable's value."""
    return VARIABLE.sub(lambda match: read_variable(match[1], place), template)


class Scrubber:
    """Makes what a server wrote fit to keep: no secrets, valid Unicode, and a one-line detail."""

    def __init__(self, secrets: Iterable[str]) -> None:
        # Longest first, as one secret may hold another.
        self._secrets = sorted({each for each in secrets if len(each) >= _SHORTEST_SECRET}, key=len)[::-1]

    def __call__(self, answer: Answer) -> Answer:
        # The detail is cut last, or half a key could be left at its end.
        detail = self._hide(answer.detail)
        if detail is not None:
            one_line = " ".join(detail.split())[:_DETAIL_CHARACTERS]
            detail = "".join(filter(str.isprintable, one_line))
        return replace(
            answer,
            detail=detail,
            reply=self._hide(answer.reply),
            answered_by=self._hide(answer.answered_by),
            stop_reason=self._hide(answer.stop_reason),
        )

    def _hide(self, text: str | None) -> str | None:
        if text is None:
            return None
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        # JSON can spell half a surrogate pair, which no file format would store.
        return text.encode(errors="replace").decode()
