"""The command that measures a recorded Copilot CLI session."""


def episode() -> None:
    """Measure one run of a skill."""
    raise NotImplementedError
