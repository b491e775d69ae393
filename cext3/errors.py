"""Failures that the command line reports as one message, without a traceback."""


class InputError(ValueError):
    """A file, setting or option is unusable; the message names it and the remedy."""


class DivergedError(ArithmeticError):
    """Training produced a value that is not finite."""
