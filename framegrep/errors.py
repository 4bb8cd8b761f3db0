"""Every error that bad input can cause. Each message is one line, fit to show to a user."""

lazy import traceback


class FramegrepError(Exception):
    """The base of all of them."""


class SourceError(FramegrepError):
    """A file or URL cannot be read, or is not in the index."""


class NotFoundError(SourceError):
    """There is no such source."""


class NoVideoError(SourceError):
    """A source has no picture at that time: it is past the end, was not recorded, or has expired."""


class ConflictError(SourceError):
    """A name is taken."""


class ForbiddenError(SourceError):
    """A file is not among those that may be read."""


class ModelError(FramegrepError):
    """A model cannot be found, fetched or loaded."""


class OptionError(FramegrepError, ValueError):
    """An option makes no sense, or is past a limit."""


class QueryError(OptionError):
    """A query does."""


class DatabaseError(FramegrepError):
    """The database cannot be opened or written."""


def cause(error: BaseException) -> str:
    """What went wrong, without the path or URL that the operating system and FFmpeg append to it."""
    text = str(getattr(error, "strerror", None) or error).strip()
    return text.splitlines()[-1] if text else type(error).__name__


def internal(error: Exception) -> str:
    """One line for a fault of ours, with enough in it for a bug report."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error in {place.name}, line {place.lineno}: {error!r}"


def told(error: Exception) -> str:
    """One line for any error that is caught so that other work can go on."""
    return str(error) if isinstance(error, FramegrepError) else internal(error)
