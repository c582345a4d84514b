"""The package's exceptions. Each message is written for the user."""


class SkillStdError(Exception):
    """The operation could not be completed."""


class UsageError(SkillStdError):
    """An argument is invalid, such as a missing path, an unknown id or a directory without a skill."""


class ConfigError(SkillStdError):
    """The configuration is unreadable or invalid."""


class StateError(SkillStdError):
    """A stored file is corrupt or from a newer release, or a path is not safe to write."""


class RefusedError(SkillStdError):
    """A precondition or a verification failed, and nothing was changed."""
