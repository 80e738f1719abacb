"""The errors that users are meant to read."""

OUT_OF_MEMORY = "This machine has too little memory for the job. Give a smaller one."


class InputError(ValueError):
    """Bad input. The message names the file or option, the cause and the remedy."""


class SetupError(RuntimeError):
    """Something is missing from this machine. The message says what to install."""


def missing_extra(cause: str, extra: str) -> SetupError:
    """The package is installed from its folder: its name on a registry may be a stranger's."""
    return SetupError(f'{cause}. In Emberline\'s folder, run `pip install ".[{extra}]"`.')
