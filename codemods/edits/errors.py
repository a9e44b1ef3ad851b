"""These errors say why a change is dropped."""


class EditError(Exception):
    """An edit could not be built, or failed our own check."""


class LimitError(EditError):
    """The code is beyond what we can edit."""
