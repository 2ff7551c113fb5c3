"""The failures that the command line shows as one line, with no traceback."""


class InputError(Exception):
    """Something that the user can put right."""


class JobError(Exception):
    """The job failed through no mistake of the user's. The message gives the cause, and a log file."""
