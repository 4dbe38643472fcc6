"""What can go wrong, each with the exit status that the command line gives it."""


class SeqleakError(Exception):
    """A failure whose message is meant for the user."""

    exit_status = 3


class InputError(SeqleakError, ValueError):
    """A file, option or argument cannot be used as it is."""

    exit_status = 2


class RunError(SeqleakError):
    """The input is fine, but the run could not finish."""


class SplitRefused(SeqleakError):
    """The split that was asked for would be useless, so nothing was written."""

    exit_status = 1


class SeqleakWarning(UserWarning):
    """The run goes on, but not quite as it was asked to. The message is meant for the user."""
