"""One exception for each status. A call that raises one has written nothing."""

from . import _abi


class Error(Exception):
    """The base of them all. Its text names the argument, its value and what is allowed."""


class InvalidError(Error, ValueError):
    """An argument is malformed, or contradicts another."""


class RangeError(Error, ValueError):
    """A position, slot or size is beyond a limit."""


class AllocationError(Error, MemoryError):
    """An allocation failed."""


class UnsupportedError(Error):
    """Well formed, but beyond this handle, release or CPU."""


class FileError(Error, OSError):
    """A file could not be read."""


class ConfigWarning(UserWarning):
    """Something in a model's file that the result does not follow. Its text names the key."""


BY_STATUS: dict[int, type[Error]] = {
    _abi.POSENC_ERROR_INVALID: InvalidError,
    _abi.POSENC_ERROR_RANGE: RangeError,
    _abi.POSENC_ERROR_MEMORY: AllocationError,
    _abi.POSENC_ERROR_UNSUPPORTED: UnsupportedError,
    _abi.POSENC_ERROR_IO: FileError,
}
