"""The two ways in which a run goes wrong."""


class SetupError(Exception):
    """The run cannot start: a misspelt name, a missing folder, weights that cannot be had."""


class UnavailableError(SetupError):
    """A file that lives elsewhere could not be had."""

    def __init__(self, message: str, needs: str) -> None:
        super().__init__(message)
        self.needs = needs


class NoKeyError(SetupError):
    """A judge was asked for, and there are no credentials."""


class VideoError(Exception):
    """One video cannot be read. The rest of the run goes on."""
