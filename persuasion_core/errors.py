"""Errors that a user can act on. The command line prints their message alone and exits with their code."""


class PersuasionError(Exception):
    """The run failed for a reason outside the input, such as a missing Java or a full disk."""

    exit_code = 1


class InputError(PersuasionError, ValueError):
    """A file, setting or argument is wrong."""

    exit_code = 2


class PublishRefusedError(PersuasionError):
    """The tables were not made current: the size guard stopped them, or another run came first."""

    exit_code = 3
