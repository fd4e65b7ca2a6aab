"""The one error that is meant for users' eyes."""


class Refusal(ValueError):
    """Input that cannot be used. The message names the cause and says what to do, in plain text."""
