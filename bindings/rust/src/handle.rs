use std::ptr;

use crate::error::{Result, check};
use crate::sys::{posenc_error, posenc_status};

/// A function of the library that fills in a `T` about an `H`.
pub(crate) type Query<H, T> =
    unsafe extern "C" fn(*const H, *mut T, *mut posenc_error) -> posenc_status;

/// Owns one of the library's objects.
#[derive(Debug)]
pub(crate) struct Handle<H> {
    raw: *mut H,
    destroy: unsafe extern "C" fn(*mut H),
    /// The `worker` and `workers` of each call.
    pub(crate) portion: (i32, i32),
}

// SAFETY: the library's objects are tied to no thread.
unsafe impl<H> Send for Handle<H> {}
// SAFETY: they are immutable, so any number of threads may use one at once.
unsafe impl<H> Sync for Handle<H> {}

impl<H> Handle<H> {
    /// `create` calls a constructor of the library, and `destroy` is the matching destructor.
    pub(crate) fn new(
        create: impl FnOnce(*mut *mut H, *mut posenc_error) -> posenc_status,
        destroy: unsafe extern "C" fn(*mut H),
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        check(|error| create(&mut raw, error))?;
        Ok(Self { raw, destroy, portion: (0, 0) })
    }

    /// Runs a constructor on options that are from `to_raw`, and whose weights outlive the result.
    pub(crate) fn create<O>(
        options: &O,
        create: unsafe extern "C" fn(*const O, *mut *mut H, *mut posenc_error) -> posenc_status,
        destroy: unsafe extern "C" fn(*mut H),
    ) -> Result<Self> {
        // SAFETY: `to_raw` has checked the arrays' lengths.
        Self::new(|made, error| unsafe { create(options, made, error) }, destroy)
    }

    pub(crate) fn raw(&self) -> *const H {
        self.raw
    }

    /// Has a function of the library fill in one struct.
    pub(crate) fn query<T>(&self, fill: Query<H, T>, mut value: T) -> Result<T> {
        // SAFETY: the object is alive, and the function writes only to `value`.
        check(|error| unsafe { fill(self.raw, &mut value, error) })?;
        Ok(value)
    }
}

impl<H> Drop for Handle<H> {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and nothing borrows from it any longer.
        unsafe { (self.destroy)(self.raw) }
    }
}
