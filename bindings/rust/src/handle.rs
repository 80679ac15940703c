use std::ptr;

use crate::call::Share;
use crate::error::{Result, check};
use crate::sys::{self, posenc_error, posenc_status};

/// A function of the library that fills in a `T` about an `H`.
pub(crate) type Query<H, T> =
    unsafe extern "C" fn(*const H, *mut T, *mut posenc_error) -> posenc_status;

/// A struct that starts with `First`, so that the library takes it for one.
pub(crate) trait Extends<First> {
    fn as_first(&self) -> *const First {
        ptr::from_ref(self).cast()
    }
}

impl<T> Extends<T> for T {}
impl Extends<sys::posenc_call> for sys::posenc_call_ex {}
impl Extends<sys::posenc_rope_options> for sys::posenc_rope_options_ex {}
impl Extends<sys::posenc_learned_options> for sys::posenc_learned_options_ex {}
impl Extends<sys::posenc_sinusoidal_options> for sys::posenc_sinusoidal_options_ex {}

/// Owns one of the library's objects.
#[derive(Debug)]
pub(crate) struct Handle<H> {
    raw: *mut H,
    destroy: unsafe extern "C" fn(*mut H),
    /// The part of each call to run, if not all of it.
    pub(crate) share: Option<Share>,
}

// SAFETY: the library's objects are immutable, and tied to no thread.
unsafe impl<H> Send for Handle<H> {}
// SAFETY: as above.
unsafe impl<H> Sync for Handle<H> {}

impl<H> Handle<H> {
    /// `create` calls a constructor of the library, and `destroy` is the matching destructor.
    pub(crate) fn new(
        create: impl FnOnce(*mut *mut H, *mut posenc_error) -> posenc_status,
        destroy: unsafe extern "C" fn(*mut H),
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        check(|error| create(&mut raw, error))?;
        Ok(Self { raw, destroy, share: None })
    }

    pub(crate) fn raw(&self) -> *const H {
        self.raw
    }

    /// Has a function of the library fill in one struct.
    pub(crate) fn query<First, T: Extends<First>>(
        &self,
        fill: Query<H, First>,
        mut value: T,
    ) -> Result<T> {
        // SAFETY: the object is alive, and the function writes only to `value`.
        check(|error| unsafe { fill(self.raw, (&raw mut value).cast(), error) })?;
        Ok(value)
    }
}

impl<H> Drop for Handle<H> {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and nothing borrows from it any longer.
        unsafe { (self.destroy)(self.raw) }
    }
}

/// An option's array as C takes it: NULL where there is none.
pub(crate) fn to_array<T>(slice: &[T]) -> *const T {
    if slice.is_empty() { ptr::null() } else { slice.as_ptr() }
}

/// The reverse of [`to_array`].
///
/// # Safety
/// `array` is NULL, or has `count` entries that live for `'a`.
pub(crate) unsafe fn from_array<'a, T>(array: *const T, count: i64) -> &'a [T] {
    if array.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(array, count as usize) }
}
