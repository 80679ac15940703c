"""One exception for each status. A call that raises one has written nothing."""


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


class DeviceError(Error, RuntimeError):
    """A GPU's driver failed."""


class ConfigWarning(UserWarning):
    """Something in a model's file that the result does not follow. Its text names the key."""


# The extension module looks an exception up by the number of its status.
BY_STATUS = (
    Error,
    InvalidError,
    RangeError,
    AllocationError,
    UnsupportedError,
    FileError,
    DeviceError,
)
