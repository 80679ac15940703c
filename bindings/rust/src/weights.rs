use std::{marker::PhantomData, ptr};

use crate::{Result, Shape, Value, sys};

/// The buffer that a handle reads its weights from on every call.
///
/// It is made from a `Vec<T>`, which the handle then owns, from a `&mut [T]`, or from a `&[T]`,
/// which cannot be updated.
#[derive(Debug)]
pub struct Weights<'w, T> {
    // A pointer, because moving a reference would invalidate the copy that the library keeps.
    buffer: *mut [T],
    writable: bool,
    _owner: Vec<T>,
    _borrow: PhantomData<&'w mut [T]>,
}

// SAFETY: it stands for a `Vec<T>`, `&mut [T]` or `&[T]`, and writes only through `&mut self`.
unsafe impl<T: Value> Send for Weights<'_, T> {}
// SAFETY: a shared reference to it only reads the buffer.
unsafe impl<T: Value> Sync for Weights<'_, T> {}

impl<T: Value> From<Vec<T>> for Weights<'_, T> {
    fn from(mut owner: Vec<T>) -> Self {
        let buffer = ptr::slice_from_raw_parts_mut(owner.as_mut_ptr(), owner.len());
        Self { buffer, writable: true, _owner: owner, _borrow: PhantomData }
    }
}

impl<'w, T: Value> From<&'w mut [T]> for Weights<'w, T> {
    fn from(buffer: &'w mut [T]) -> Self {
        Self { buffer, writable: true, _owner: Vec::new(), _borrow: PhantomData }
    }
}

impl<'w, T: Value> From<&'w [T]> for Weights<'w, T> {
    fn from(buffer: &'w [T]) -> Self {
        let buffer = ptr::from_ref(buffer).cast_mut();
        Self { buffer, writable: false, _owner: Vec::new(), _borrow: PhantomData }
    }
}

impl<T: Value> Weights<'_, T> {
    pub(crate) fn tensor(&self, shape: Shape) -> Result<sys::posenc_tensor> {
        shape.within(self.buffer)
    }

    pub(crate) fn get(&self) -> &[T] {
        // SAFETY: the buffer is borrowed or owned for as long as `self` lives.
        unsafe { &*self.buffer }
    }

    pub(crate) fn get_mut(&mut self) -> Option<&mut [T]> {
        // SAFETY: a writable buffer is ours alone, and no call runs while `self` is borrowed.
        self.writable.then(|| unsafe { &mut *self.buffer })
    }
}
