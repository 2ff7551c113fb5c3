"""The one exception that stands for a user's mistake."""


class InputError(Exception):
    """Something that the user can put right. The command line shows it as one line, with no traceback."""
