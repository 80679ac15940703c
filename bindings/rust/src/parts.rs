//! The parts of a fused step, for [`Rope::apply_parts`](crate::Rope::apply_parts), and the
//! quantised types that they load and store.

use std::{marker::PhantomData, ptr};

use crate::call::check_slot_count;
use crate::{Result, View, ViewMut, sys};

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

/// A norm over the channels of each head.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Norm<'a>(sys::posenc_norm, PhantomData<&'a View<'a>>);

impl<'a> Norm<'a> {
    /// `epsilon` is added to the mean square or the variance.
    pub fn new(kind: NormKind, epsilon: f64) -> Self {
        Self(growing!(posenc_norm { kind: kind as i32, epsilon }), PhantomData)
    }

    /// Multiplies the result by 1 × 1 × (1 or heads) × dim weights.
    pub fn weight(mut self, weight: &'a View<'_>) -> Self {
        self.0.weight = weight.raw();
        self
    }

    /// Adds this to each weight: 1 in Gemma.
    pub fn weight_offset(mut self, offset: f64) -> Self {
        self.0.weight_offset = offset;
        self
    }

    /// Adds a bias, shaped as the weights, to the result.
    pub fn bias(mut self, bias: &'a View<'_>) -> Self {
        self.0.bias = bias.raw();
        self
    }

    /// Takes one norm over all of a token's heads, as OLMo 2 does.
    pub fn across_heads(mut self) -> Self {
        self.0.across_heads = 1;
        self
    }

    /// Follows the rotation, as in Llama 4 and Hunyuan.
    pub fn after_rotation(mut self) -> Self {
        self.0.after_rotation = 1;
        self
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
        let (in_, out) = (*input.into().raw(), *output.raw());
        Self(growing!(posenc_rope_part { in_, out }), PhantomData)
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

    /// Takes the output's `batch` for pages: slot s is row s % `seq` of page s / `seq`.
    pub fn paged(mut self) -> Self {
        self.0.paged = 1;
        self
    }

    /// Norms each head.
    pub fn norm(mut self, norm: &'a Norm<'_>) -> Self {
        self.0.norm = &norm.0;
        self
    }

    /// Skips the rotation, as for V.
    pub fn no_rotation(mut self) -> Self {
        self.0.no_rotation = 1;
        self
    }

    /// Mixes each block of `width` channels, a power of two, to spread outliers before a store.
    pub fn hadamard(mut self, width: i32) -> Self {
        self.0.hadamard = width;
        self
    }

    /// Multiplies the result, as by 1 / k_scale for an fp8 cache.
    pub fn scale(mut self, scale: f64) -> Self {
        self.0.scale = scale;
        self
    }

    /// Gives each head of an fp8 or `i8` output a scale: `f32`, shaped as it with a `dim` of 1.
    pub fn out_scales(mut self, scales: &'a ViewMut<'_>) -> Self {
        self.0.out_scales = scales.raw();
        self
    }

    /// Reads an input that was stored with these [`out_scales`](Self::out_scales).
    pub fn in_scales(mut self, scales: &'a View<'_>) -> Self {
        self.0.in_scales = scales.raw();
        self
    }

    /// The first input, if any. The library refuses others whose tokens are not the same.
    pub(crate) fn first_input(parts: &[Self]) -> Option<View<'a>> {
        parts.first().map(|part| View(part.0.in_, PhantomData))
    }
}
