"""The one kind of error whose message is shown to users."""


class Refusal(ValueError):
    """Input that cannot be used. The message names the cause and says what to do, in plain text."""
