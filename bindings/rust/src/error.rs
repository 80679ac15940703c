use std::{ffi::CStr, fmt, mem::MaybeUninit};

use crate::sys;

c_enum! {
    /// The kind of a failure.
    Status {
        /// An argument is malformed, or contradicts another.
        Invalid = POSENC_ERROR_INVALID,
        /// A position, slot, size or view is beyond a limit.
        Range = POSENC_ERROR_RANGE,
        /// An allocation failed.
        Memory = POSENC_ERROR_MEMORY,
        /// Well formed, but beyond this handle, release or CPU.
        Unsupported = POSENC_ERROR_UNSUPPORTED,
        /// A file could not be read.
        Io = POSENC_ERROR_IO,
        /// A GPU's driver failed.
        Device = POSENC_ERROR_DEVICE,
    }
}

/// Why a call failed. A call that fails has written nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of the failure.
    pub status: Status,
    /// Names the argument, its value and what is allowed.
    pub message: String,
}

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Runs a C function, and turns its status into a result.
pub(crate) fn check(call: impl FnOnce(*mut sys::posenc_error) -> sys::posenc_status) -> Result<()> {
    let mut error = MaybeUninit::<sys::posenc_error>::uninit();
    match call(error.as_mut_ptr()) {
        sys::POSENC_OK => Ok(()),
        status => {
            // SAFETY: a function that fails has written a message, which ends in NUL.
            let message = unsafe { CStr::from_ptr((&raw const (*error.as_ptr()).message).cast()) };
            Err(Error::new(
                status.try_into().unwrap_or(Status::Unsupported),
                message.to_string_lossy(),
            ))
        }
    }
}

/// Refuses an array that C would read with another length than its own.
pub(crate) fn check_length(name: &str, length: usize, needed: i128, reason: &str) -> Result<()> {
    if length as i128 == needed {
        return Ok(());
    }
    let message = format!("{name} has {length} entries, but needs {needed}: {reason}");
    Err(Error::new(Status::Invalid, message))
}
