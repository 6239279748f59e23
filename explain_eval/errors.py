"""The one error that reaches users without a traceback."""


class UserError(Exception):
    """Something the user can mend. The message is one line: the cause, the place and the remedy."""
