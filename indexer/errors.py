"""Everything that a user can mend. Each message is one line: the cause, then the remedy."""


class KeyobjError(Exception):
    """Base of every error that keyobj raises on purpose."""


class InputError(KeyobjError):
    """A picture, box, time, label file or other argument cannot be used."""


class VideoError(KeyobjError):
    """A video cannot be read."""


class ConfigError(KeyobjError):
    """A preset or config file is wrong."""


class ModelError(KeyobjError):
    """A backbone cannot be fetched or run."""


class LibraryError(KeyobjError):
    """A library cannot be opened or written."""
