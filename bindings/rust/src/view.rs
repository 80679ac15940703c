use std::{cell::Cell, marker::PhantomData, ops::Range, ptr};

use crate::shape::narrow;
use crate::{Axis, Result, Shape, sys};

/// The bits of an IEEE binary16 value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a bfloat16 value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bf16(pub u16);

mod sealed {
    pub trait Element: Copy + Send + Sync {
        const DTYPE: i32;
    }
}

macro_rules! elements {
    ($($type:ty = $dtype:ident),*) => {
        $(impl sealed::Element for $type {
            const DTYPE: i32 = sys::$dtype;
        })*
    };
}
elements!(f32 = POSENC_F32, F16 = POSENC_F16, Bf16 = POSENC_BF16);
elements!(i32 = POSENC_I32, i64 = POSENC_I64, f64 = POSENC_F64);

/// An element of a tensor: `f32`, [`F16`] or [`Bf16`].
pub trait Value: sealed::Element {}
impl Value for f32 {}
impl Value for F16 {}
impl Value for Bf16 {}

/// A position id: `i32`, `i64`, `f32` or `f64`.
pub trait Id: sealed::Element {}
impl Id for i32 {}
impl Id for i64 {}
impl Id for f32 {}
impl Id for f64 {}

macro_rules! sixteen_bit_casts {
    ($($type:ident),*) => {$(
        impl $type {
            /// The same memory, as values of this type.
            pub fn from_bits(bits: &[u16]) -> &[Self] {
                // SAFETY: the type is a transparent `u16`.
                unsafe { &*(ptr::from_ref(bits) as *const [Self]) }
            }

            /// The same memory, as values of this type.
            pub fn from_bits_mut(bits: &mut [u16]) -> &mut [Self] {
                // SAFETY: the type is a transparent `u16`.
                unsafe { &mut *(ptr::from_mut(bits) as *mut [Self]) }
            }
        }
    )*};
}
sixteen_bit_casts!(F16, Bf16);

/// Values that a call reads. A [`ViewMut`] converts into one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct View<'a>(sys::posenc_tensor, PhantomData<&'a [Cell<u8>]>);

/// Values that a call writes.
///
/// It borrows its buffer as `&[Cell<T>]` does: it can be copied, so that one view is both input
/// and output, or several interleave in a fused QKV buffer, but it cannot leave its thread. To
/// spread work over threads, split the buffer and make the views there.
///
/// ```compile_fail,E0277
/// # use posenc::{Shape, ViewMut};
/// let mut x = [0f32; 4];
/// let view = ViewMut::new(&mut x, Shape::matrix(1, 4)).unwrap();
/// std::thread::scope(|scope| drop(scope.spawn(move || view.shape())));
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ViewMut<'a>(sys::posenc_tensor, PhantomData<&'a [Cell<u8>]>);

/// Explicit positions.
///
/// They have a type of their own so that no output can alias them: the library checks positions
/// once, before it looks up rows with them.
#[derive(Clone, Copy, Debug)]
pub struct Ids<'a>(sys::posenc_tensor, PhantomData<&'a [u8]>);

// SAFETY: it is a shared borrow of plain numbers.
unsafe impl Send for Ids<'_> {}
// SAFETY: as above.
unsafe impl Sync for Ids<'_> {}

impl<'a> View<'a> {
    /// Fails if an element of `shape` is outside `buffer`.
    pub fn new<T: Value>(buffer: &'a [T], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(ptr::from_ref(buffer).cast_mut(), T::DTYPE)?, PhantomData))
    }
}

impl<'a> ViewMut<'a> {
    /// Fails if an element of `shape` is outside `buffer`.
    pub fn new<T: Value>(buffer: &'a mut [T], shape: Shape) -> Result<Self> {
        Self::from_cells(Cell::from_mut(buffer).as_slice_of_cells(), shape)
    }

    /// As [`new`](Self::new), for views of one buffer that [`narrow`](Self::narrow) cannot give.
    pub fn from_cells<T: Value>(buffer: &'a [Cell<T>], shape: Shape) -> Result<Self> {
        Ok(Self(shape.within(ptr::from_ref(buffer).cast_mut(), T::DTYPE)?, PhantomData))
    }
}

macro_rules! view_methods {
    ($($type:ident),*) => {$(
        impl $type<'_> {
            /// The part that `range` selects along `axis`, such as the Q heads of a fused QKV
            /// buffer or the next rows of a KV cache.
            pub fn narrow(self, axis: Axis, range: Range<usize>) -> Result<Self> {
                Ok(Self(narrow(self.0, axis, range)?, PhantomData))
            }

            /// The view's sizes and strides, with a `start` of zero.
            pub fn shape(&self) -> Shape {
                Shape::of(&self.0)
            }

            pub(crate) fn raw(&self) -> &sys::posenc_tensor {
                &self.0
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
        Ok(Self(shape.within(ptr::from_ref(buffer).cast_mut(), T::DTYPE)?, PhantomData))
    }

    pub(crate) fn raw(&self) -> &sys::posenc_tensor {
        &self.0
    }
}

pub(crate) fn dtype<T: Value>() -> i32 {
    T::DTYPE
}

pub(crate) fn or_null(tensor: Option<&sys::posenc_tensor>) -> *const sys::posenc_tensor {
    tensor.map_or(ptr::null(), ptr::from_ref)
}
