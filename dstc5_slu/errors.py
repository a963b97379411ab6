"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message is one line: the place, the finding and the mend."""
