//! The types that views hold.

use std::ptr;

use crate::{Error, Result, Status, sys};

macro_rules! bit_patterns {
    ($($(#[$doc:meta])* $type:ident($bits:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $type(pub $bits);

        impl $type {
            /// The same memory, as values of this type.
            pub fn from_bits(bits: &[$bits]) -> &[Self] {
                // SAFETY: the type is transparent.
                unsafe { &*(ptr::from_ref(bits) as *const [Self]) }
            }

            /// The same memory, as values of this type.
            pub fn from_bits_mut(bits: &mut [$bits]) -> &mut [Self] {
                // SAFETY: the type is transparent.
                unsafe { &mut *(ptr::from_mut(bits) as *mut [Self]) }
            }
        }
    )*};
}

bit_patterns! {
    /// The bits of an IEEE binary16 value.
    F16(u16);
    /// The bits of a bfloat16 value.
    Bf16(u16);
    /// The bits of OCP's 8-bit float that reaches 448.
    F8E4M3(u8);
    /// The bits of OCP's 8-bit float that reaches 57,344.
    F8E5M2(u8);
}

macro_rules! blocks {
    ($($(#[$doc:meta])* $type:ident($values:ty);)*) => {$(
        $(#[$doc])*
        ///
        /// A [`Shape`](crate::Shape) still counts values, in multiples of 32.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(C)]
        pub struct $type {
            /// Multiplies each value.
            pub scale: F16,
            /// The quantised values.
            pub values: $values,
        }

        impl $type {
            /// The same memory, as blocks. Fails unless it is whole blocks, at an even address.
            pub fn from_bytes(bytes: &[u8]) -> Result<&[Self]> {
                // SAFETY: `as_blocks` checks the length and the alignment, and any bits are a block.
                Ok(unsafe { &*as_blocks(ptr::from_ref(bytes).cast_mut())? })
            }

            /// As [`from_bytes`](Self::from_bytes).
            pub fn from_bytes_mut(bytes: &mut [u8]) -> Result<&mut [Self]> {
                // SAFETY: `as_blocks` checks the length and the alignment, and a block has no padding.
                Ok(unsafe { &mut *as_blocks(bytes)? })
            }
        }
    )*};
}

blocks! {
    /// ggml's block of 32 values in 8 bits each.
    Q8_0([i8; 32]);
    /// ggml's block of 32 values in 4 bits each: byte j holds value j, and j + 16 above it, plus 8.
    Q4_0([u8; 16]);
}

fn as_blocks<T>(bytes: *mut [u8]) -> Result<*mut [T]> {
    let (first, length, size) = (bytes.cast::<T>(), bytes.len(), size_of::<T>());
    if !length.is_multiple_of(size) || !first.is_aligned() {
        let message = format!("{length} bytes at {first:p} are not aligned blocks of {size}");
        return Err(Error::new(Status::Invalid, message));
    }
    Ok(ptr::slice_from_raw_parts_mut(first, length / size))
}

pub(crate) mod sealed {
    pub trait Element: Copy + Send + Sync {
        const DTYPE: i32;
        /// The values that one element holds.
        const VALUES: usize;
    }
}

/// An element of a tensor: `f32`, [`F16`] or [`Bf16`]. The parts of a fused step also take
/// [`F8E4M3`], [`F8E5M2`], `i8`, [`Q8_0`] and [`Q4_0`].
pub trait Value: sealed::Element {}

/// A position id: `i32`, `i64`, `f32` or `f64`.
pub trait Id: sealed::Element {}

macro_rules! elements {
    ($($type:ty: $($use:ident),* = $dtype:ident, $values:literal;)*) => {$(
        impl sealed::Element for $type {
            const DTYPE: i32 = sys::$dtype;
            const VALUES: usize = $values;
        }
        $(impl $use for $type {})*
    )*};
}

elements! {
    f32: Value, Id = POSENC_F32, 1;
    F16: Value = POSENC_F16, 1;
    Bf16: Value = POSENC_BF16, 1;
    i32: Id = POSENC_I32, 1;
    i64: Id = POSENC_I64, 1;
    f64: Id = POSENC_F64, 1;
    F8E4M3: Value = POSENC_F8_E4M3, 1;
    F8E5M2: Value = POSENC_F8_E5M2, 1;
    i8: Value = POSENC_I8, 1;
    Q8_0: Value = POSENC_Q8_0, 32;
    Q4_0: Value = POSENC_Q4_0, 32;
}
