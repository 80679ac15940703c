//! The parts of a fused step, for [`Rope::apply_parts`](crate::Rope::apply_parts), and the
//! quantised types that they load and store.

use std::{marker::PhantomData, ptr};

use crate::call::check_slot_count;
use crate::{Error, Result, Status, View, ViewMut, sys};

pub use crate::element::{F8E4M3, F8E5M2, Q4_0, Q8_0};

c_enum! {
    /// What a [`Norm`] divides by its root mean square.
    NormKind {
        /// The channels themselves.
        Rms = POSENC_NORM_RMS,
        /// The channels less their mean.
        Layer = POSENC_NORM_LAYER,
    }
}

/// Methods that each set the C field of their name.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident($($argument:ident: $type:ty)?) = $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $field(mut self $(, $argument: $type)?) -> Self {
            self.0.$field = $value;
            self
        }
    )*};
}

/// A norm over the channels of each head.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Norm<'a>(pub(crate) sys::posenc_norm, PhantomData<&'a View<'a>>);

impl<'a> Norm<'a> {
    /// `epsilon` is added to the mean square or the variance.
    pub fn new(kind: NormKind, epsilon: f64) -> Self {
        Self(growing!(posenc_norm { kind: kind as i32, epsilon }), PhantomData)
    }

    setters! {
        /// Multiplies the result by 1 × 1 × (1 or heads) × dim weights.
        weight(weight: &'a View<'_>) = &weight.0;
        /// Adds this to each weight: 1 in Gemma.
        weight_offset(offset: f64) = offset;
        /// Adds a bias, shaped as the weights, to the result.
        bias(bias: &'a View<'_>) = &bias.0;
        /// Takes one norm over all of a token's heads, as OLMo 2 does.
        across_heads() = 1;
        /// Follows the rotation, as in Llama 4 and Hunyuan.
        after_rotation() = 1;
    }
}

/// One input of a fused step, such as Q, K or V, its stages and its output. `posenc/parts.h` gives
/// their order and their arithmetic.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)] // so that a slice of parts is C's array
#[must_use]
pub struct RopePart<'a>(pub(crate) sys::posenc_rope_part, PhantomData<&'a View<'a>>);

impl<'a> RopePart<'a> {
    /// Rotates `input` into `output`, which may be the same view.
    pub fn new(input: impl Into<View<'a>>, output: ViewMut<'a>) -> Self {
        let (in_, out) = (input.into().0, output.0);
        Self(growing!(posenc_rope_part { in_, out }), PhantomData)
    }

    /// As [`new`](Self::new), where a view whose run is not 0 is a cache that keeps channels in
    /// runs of so many: `[pages][heads][dim / run][rows × run]`, as [`Shape::bshd`](crate::Shape::bshd)
    /// lists sizes. The run is x in vLLM's keys, and 1 in transposed values.
    pub fn with_runs(
        input: impl Into<View<'a>>,
        in_run: i64,
        output: ViewMut<'a>,
        out_run: i64,
    ) -> Result<Self> {
        let mut part = Self::new(input, output).0;
        (part.in_run, part.in_run_stride) = (in_run, unpack_runs(&mut part.in_, in_run)?);
        (part.out_run, part.out_run_stride) = (out_run, unpack_runs(&mut part.out, out_run)?);
        Ok(Self(part, PhantomData))
    }

    /// Names each token's row in the output; -1 skips it. Fails unless each token has an entry.
    pub fn slots(self, slots: &'a [i64]) -> Result<Self> {
        // SAFETY: the part borrows them.
        unsafe { self.raw_slots(ptr::from_ref(slots)) }
    }

    /// As [`slots`](Self::slots), for slots on a GPU.
    ///
    /// # Safety
    /// `slots` is valid and unchanged during each call that is given the part, where that call runs.
    pub unsafe fn raw_slots(mut self, slots: *const [i64]) -> Result<Self> {
        check_slot_count(slots.len(), &self.0.in_)?;
        self.0.slots = slots.cast();
        Ok(self)
    }

    setters! {
        /// Takes the output's `batch` for pages: slot s is row s % `seq` of page s / `seq`.
        paged() = 1;
        /// Norms each head.
        norm(norm: &'a Norm<'_>) = &norm.0;
        /// Skips the rotation, as for V.
        no_rotation() = 1;
        /// Mixes each block of `width` channels, a power of two, to spread outliers before a store.
        hadamard(width: i32) = width;
        /// Multiplies the result, as by 1 / k_scale for an fp8 cache.
        scale(scale: f64) = scale;
        /// Gives each head of an fp8 or `i8` output a scale: `f32`, shaped as it with a `dim` of 1.
        out_scales(scales: &'a ViewMut<'_>) = &scales.0;
        /// Reads an input that was stored with these [`out_scales`](Self::out_scales).
        in_scales(scales: &'a View<'_>) = &scales.0;
        /// Raises each new scale that is below `least` to it.
        least_scale(least: f64) = least;
        /// Then raises each new scale to a power of two, as in DeepSeek's fp8 cache.
        power_of_two_scales() = 1;
        /// Calibrated scales for an fp8 or `i8` view: `f32`, 1 × 1 × (1 or heads) × (1 or dim).
        fixed_scales(scales: &'a View<'_>) = &scales.0;
    }

    /// The first input, if any. The library refuses others whose tokens are not the same.
    pub(crate) fn first_input(parts: &[Self]) -> Option<View<'a>> {
        parts.first().map(|part| View(part.0.in_, PhantomData))
    }
}

/// Describes the same elements by rows and heads, and returns the stride of their runs.
fn unpack_runs(view: &mut sys::posenc_tensor, run: i64) -> Result<i64> {
    let sys::posenc_tensor { seq, heads, dim, seq_stride, head_stride, .. } = *view;
    if run == 0 {
        return Ok(0);
    } else if run < 0 || dim % run != 0 {
        let message = format!("a run is {run}; it must divide the view's last size, {dim}");
        return Err(Error::new(Status::Invalid, message));
    }
    (view.seq, view.heads, view.dim) = (dim / run, seq, heads.saturating_mul(run));
    (view.seq_stride, view.head_stride) = (run, seq_stride);
    Ok(head_stride)
}
