use std::{cell::Cell, marker::PhantomData, ops::Range, ptr};

use crate::error::check;
use crate::{Axis, Id, Result, Shape, Value, sys};

/// Values that a call reads. A [`ViewMut`] converts into one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct View<'a>(pub(crate) sys::posenc_tensor, pub(crate) PhantomData<&'a [Cell<u8>]>);

/// Values that a call writes.
///
/// It borrows its buffer as `&[Cell<T>]` does: it can be copied, so that one view is both input
/// and output, or several interleave in a fused QKV buffer, but it cannot leave its thread. To
/// spread a call over threads, give it a [`Pool`](crate::Pool).
///
/// ```compile_fail,E0277
/// # use posenc::{Shape, ViewMut};
/// let mut x = [0f32; 4];
/// let view = ViewMut::new(&mut x, Shape::matrix(1, 4)).unwrap();
/// std::thread::scope(|scope| drop(scope.spawn(move || view.shape())));
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ViewMut<'a>(pub(crate) sys::posenc_tensor, PhantomData<&'a [Cell<u8>]>);

/// Explicit positions.
///
/// They have a type of their own so that no output can alias them: the library checks positions
/// once, before it looks up rows with them.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Ids<'a>(sys::posenc_tensor, PhantomData<&'a [u8]>);

// SAFETY: it is a shared borrow of plain numbers.
unsafe impl Send for Ids<'_> {}
// SAFETY: it is a shared borrow of plain numbers.
unsafe impl Sync for Ids<'_> {}

impl<'a> View<'a> {
    /// Fails if an element of `shape` is outside `buffer`.
    pub fn new<T: Value>(buffer: &'a [T], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(ptr::from_ref(buffer).cast_mut())?, PhantomData))
    }
}

impl<'a> ViewMut<'a> {
    /// Fails if an element of `shape` is outside `buffer`.
    pub fn new<T: Value>(buffer: &'a mut [T], shape: Shape) -> Result<Self> {
        Self::from_cells(Cell::from_mut(buffer).as_slice_of_cells(), shape)
    }

    /// As [`new`](Self::new), for views of one buffer that [`narrow`](Self::narrow) cannot give.
    pub fn from_cells<T: Value>(buffer: &'a [Cell<T>], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(ptr::from_ref(buffer) as *mut [T])?, PhantomData))
    }

    /// As [`new`](Self::new), for a buffer that several workers write or that is on a GPU.
    ///
    /// # Safety
    /// `buffer` is valid for each call that is given the view, on the CPU or the GPU that runs it.
    /// Meanwhile only that call's other workers use the view's elements.
    pub unsafe fn from_raw<T: Value>(buffer: *mut [T], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(buffer)?, PhantomData))
    }
}

macro_rules! view_methods {
    ($($type:ident),*) => {$(
        impl $type<'_> {
            /// The entries that `range` selects along `axis`, such as the Q heads of a fused QKV
            /// buffer or the next rows of a KV cache.
            #[inline]
            pub fn narrow(mut self, axis: Axis, range: Range<usize>) -> Result<Self> {
                let (start, count) = (range.start as i64, range.end.wrapping_sub(range.start));
                let view = &raw mut self.0;
                // SAFETY: it only works out an address, and refuses one outside the view.
                check(|error| unsafe {
                    sys::posenc_tensor_narrow(view, axis as i32, start, count as i64, view, error)
                })?;
                Ok(self)
            }

            /// The view's sizes and strides, with a `start` of zero.
            pub fn shape(&self) -> Shape {
                Shape::of(&self.0)
            }
        }
    )*};
}
view_methods!(View, ViewMut);

impl<'a> From<ViewMut<'a>> for View<'a> {
    fn from(view: ViewMut<'a>) -> Self {
        Self(view.0, PhantomData)
    }
}

impl<'a> From<ViewMut<'a>> for Option<View<'a>> {
    fn from(view: ViewMut<'a>) -> Self {
        Some(view.into())
    }
}

impl<'a> Ids<'a> {
    /// One position for each token, the same in every sequence.
    pub fn new<T: Id>(ids: &'a [T]) -> Result<Self> {
        Self::with_shape(ids, Shape::matrix(ids.len(), 1))
    }

    /// Positions as `batch` (or 1) × `seq` × axes (as `heads`) × 1.
    pub fn with_shape<T: Id>(buffer: &'a [T], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(ptr::from_ref(buffer).cast_mut())?, PhantomData))
    }

    /// As [`with_shape`](Self::with_shape), for ids on a GPU.
    ///
    /// # Safety
    /// `buffer` is valid and unchanged during each call that is given the ids, where that call runs.
    pub unsafe fn from_raw<T: Id>(buffer: *const [T], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(buffer.cast_mut())?, PhantomData))
    }
}

/// The address of a view's or ids' C struct, or NULL for none.
pub(crate) fn or_null<V>(view: &Option<V>) -> *const sys::posenc_tensor {
    const { assert!(size_of::<V>() == size_of::<sys::posenc_tensor>()) };
    view.as_ref().map_or(ptr::null(), |view| ptr::from_ref(view).cast())
}
