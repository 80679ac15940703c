//! Converts a struct of options to and from the C struct that has the same fields.

use std::ptr;

use crate::error::check_length;
use crate::{Error, Result, Status};

/// The type of a hidden field. No other crate can name it, so a literal has to end in `..base`,
/// and then builds however many fields the struct gains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Growing;

/// A value that C holds as a `C`, perhaps with a count in another field.
pub(crate) trait Field<C>: Copy {
    fn to_c(self) -> C;

    /// # Safety
    /// An array is NULL, or has `count` entries that outlive the result.
    unsafe fn from_c(value: C, count: i64) -> Result<Self>;
}

/// Implements [`Field`] for a number, a flag or an enum.
macro_rules! scalar_field {
    ($type:ty as $c:ty, $from_c:expr) => {
        impl $crate::options::Field<$c> for $type {
            fn to_c(self) -> $c {
                self as $c
            }

            unsafe fn from_c(value: $c, _: i64) -> $crate::Result<Self> {
                $from_c(value)
            }
        }
    };
}
scalar_field!(i32 as i32, Ok);
scalar_field!(i64 as i64, Ok);
scalar_field!(f64 as f64, Ok);
scalar_field!(bool as i32, |flag| Ok(flag != 0));

impl Field<i64> for Option<i64> {
    fn to_c(self) -> i64 {
        self.unwrap_or(0)
    }

    unsafe fn from_c(value: i64, count: i64) -> Result<Self> {
        Ok((count != 0).then_some(value))
    }
}

/// `T` is `C`, or a transparent wrapper of it.
impl<T, C> Field<*const C> for &[T] {
    fn to_c(self) -> *const C {
        const { assert!(size_of::<T>() == size_of::<C>()) };
        if self.is_empty() { ptr::null() } else { self.as_ptr().cast() }
    }

    unsafe fn from_c(array: *const C, count: i64) -> Result<Self> {
        if array.is_null() {
            return Ok(&[]);
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { std::slice::from_raw_parts(array.cast(), count as usize) })
    }
}

/// Makes `count` agree with an array's `length`. A count of zero is set, and any other must match.
pub(crate) fn agree<N>(name: &str, length: usize, count: &mut N, reason: &str) -> Result<()>
where
    N: Copy + Into<i128> + TryFrom<usize>,
{
    if (*count).into() == 0 {
        let too_long =
            |_| Error::new(Status::Range, format!("{name} has too many entries: {length}"));
        *count = length.try_into().map_err(too_long)?;
    }
    if length == 0 { Ok(()) } else { check_length(name, length, (*count).into(), reason) }
}

/// A struct of options, with `to_raw` and `from_raw`. `field: Type => other` says that the C
/// struct's field `other` holds the length of this slice, or whether this option has a value.
macro_rules! options {
    ($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? = $raw:ident {
        $($(#[$doc:meta])* $field:ident: $type:ty $(=> $count:ident)?,)*
    }) => {
        $(#[$meta])*
        ///
        /// It may gain fields, so a literal ends in `..base`.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name $(<$life>)? {
            /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
            pub threads: i32,
            /// The instruction set.
            pub isa: $crate::Isa,
            $($(#[$doc])* pub $field: $type,)*
            #[doc(hidden)]
            pub _growing: $crate::options::Growing,
        }

        impl $(<$life>)? $name $(<$life>)? {
            pub(crate) fn empty_raw() -> $crate::sys::$raw {
                growing!($raw {})
            }

            /// The C struct, which points into the same arrays and has their lengths right.
            pub(crate) fn to_raw(self) -> $crate::Result<$crate::sys::$raw> {
                use $crate::options::*;
                let mut raw = Self::empty_raw();
                (raw.threads, raw.isa) = (self.threads, self.isa as i32);
                $(raw.$field = self.$field.to_c();)*
                $($(
                    let reason = concat!("as many as ", stringify!($count));
                    agree(stringify!($field), self.$field.iter().len(), &mut raw.$count, reason)?;
                )?)*
                Ok(raw)
            }

            /// # Safety
            /// The arrays of `raw` have the lengths that it gives, and outlive the result.
            #[cfg_attr(not(feature = "config"), allow(dead_code))]
            pub(crate) unsafe fn from_raw(raw: &$crate::sys::$raw) -> $crate::Result<Self> {
                use $crate::options::*;
                Ok(Self {
                    threads: raw.threads,
                    isa: raw.isa.try_into()?,
                    // SAFETY: the caller's promise.
                    $($field: unsafe { Field::from_c(raw.$field, 0 $(+ raw.$count as i64)?) }?,)*
                    _growing: Growing,
                })
            }
        }
    };
}
