use std::{marker::PhantomData, mem::take, ptr};

use crate::call::with_array;
use crate::handle::Handle;
use crate::parts::RopePart;
use crate::sys::{self, posenc_tensor};
use crate::{Call, Error, Result, Rope, Status};

/// A fused step that has been checked once, to be run for every token. [`Rope::plan`] makes one.
///
/// It borrows no buffer, so each run is given the parts and the call again. They may differ from
/// the planned ones in `offset`, `threads` and `pool`, and in what their arrays hold. They may also
/// be in other buffers, if there are at most 64 parts, but then the run is checked afresh.
#[derive(Debug)]
pub struct RopePlan<'r> {
    handle: Handle<sys::posenc_rope_plan>,
    parts: Vec<PartOutline>,
    call: CallOutline,
    rope: PhantomData<&'r Rope>,
}

// SAFETY: the pointers in the outlines are all null.
unsafe impl Send for RopePlan<'_> {}
// SAFETY: the outlines never change, and the library's plan is immutable.
unsafe impl Sync for RopePlan<'_> {}

/// What a run must keep of a part, which is all but its addresses: the struct, its norm, its
/// other views, and whether it has slots.
type PartOutline =
    (sys::posenc_rope_part, Option<sys::posenc_norm>, [Option<posenc_tensor>; 5], bool);
/// What a run must keep of a call: the struct, its ids, and whether it has `offsets`,
/// `cu_seqlens` and slots.
type CallOutline = (sys::posenc_call, Option<posenc_tensor>, [bool; 3]);

/// Clears a field that points to a view, and returns that view and its `data` apart.
fn split_view(field: &mut *const posenc_tensor) -> (Option<posenc_tensor>, *mut std::ffi::c_void) {
    // SAFETY: parts and calls borrow the views that they point to.
    let mut view = unsafe { take(field).as_ref() }.copied();
    let data = view.as_mut().map_or(ptr::null_mut(), |view| take(&mut view.data));
    (view, data)
}

// Inlining lets a run compare an outline without building it.
#[inline(always)]
fn split_part(part: &RopePart<'_>) -> (PartOutline, sys::posenc_part_arrays) {
    let mut part = part.0;
    // SAFETY: a part borrows its norm.
    let mut norm = unsafe { take(&mut part.norm).as_ref() }.copied();
    let (weight, bias) = match &mut norm {
        Some(norm) => (split_view(&mut norm.weight), split_view(&mut norm.bias)),
        None => Default::default(),
    };
    let out_scales = split_view(&mut part.out_scales);
    let in_scales = split_view(&mut part.in_scales);
    let fixed_scales = split_view(&mut part.fixed_scales);
    let arrays = growing!(posenc_part_arrays {
        in_: take(&mut part.in_.data).cast_const(),
        out: take(&mut part.out.data),
        slots: take(&mut part.slots),
        weight: weight.1,
        bias: bias.1,
        out_scales: out_scales.1.cast(),
        in_scales: in_scales.1.cast(),
        fixed_scales: fixed_scales.1.cast(),
    });
    let views = [weight.0, bias.0, out_scales.0, in_scales.0, fixed_scales.0];
    ((part, norm, views, !arrays.slots.is_null()), arrays)
}

#[inline(always)]
fn split_call(call: &Call<'_>, parts: &[RopePart<'_>]) -> Result<(CallOutline, sys::posenc_run)> {
    let mut raw = call.checked(RopePart::first_input(parts).as_slice())?;
    let ids = split_view(&mut raw.ids);
    let run = growing!(posenc_run {
        threads: take(&mut raw.threads),
        offset: take(&mut raw.offset),
        ids: ids.1,
        offsets: take(&mut raw.offsets),
        cu_seqlens: take(&mut raw.cu_seqlens),
    });
    let has = [call.offsets.is_some(), call.cu_seqlens.is_some(), !call.slots.is_empty()];
    Ok(((raw, ids.0, has), run))
}

impl Rope {
    /// Prepares what [`apply_parts`](Self::apply_parts) would do. A worker's plan runs only that
    /// worker's portion.
    pub fn plan(&self, parts: &[RopePart<'_>], call: &Call<'_>) -> Result<RopePlan<'_>> {
        // Each run brings its own offset and threads.
        let call = Call { offset: 0, threads: 0, ..*call };
        let (rope, first, count) = (self.handle.raw(), parts.as_ptr().cast(), parts.len());
        let mut handle = call.with_raw(RopePart::first_input(parts).as_slice(), |raw| {
            // SAFETY: the arrays' lengths are checked, and every run replaces every address.
            let create = |made, error| unsafe {
                sys::posenc_rope_plan_create(rope, first, count, &raw, made, error)
            };
            Handle::new(create, sys::posenc_rope_plan_destroy)
        })?;
        handle.portion = self.handle.portion;
        let (call, parts) =
            (split_call(&call, parts)?.0, parts.iter().map(|part| split_part(part).0));
        Ok(RopePlan { handle, parts: parts.collect(), call, rope: PhantomData })
    }
}

impl RopePlan<'_> {
    /// Gives the bits of [`Rope::apply_parts`]. Fails if the arguments are not as planned.
    pub fn run(&self, parts: &[RopePart<'_>], call: &Call<'_>) -> Result<()> {
        self.run_first(0, parts, call)
    }

    /// As [`run`](Self::run), for only the first so many tokens of each sequence. 0: all.
    pub fn run_first(&self, tokens: i64, parts: &[RopePart<'_>], call: &Call<'_>) -> Result<()> {
        let (outline, run) = split_call(call, parts)?;
        let as_planned = |(part, planned): (_, &PartOutline)| split_part(part).0 == *planned;
        if outline != self.call
            || parts.len() != self.parts.len()
            || !parts.iter().zip(&self.parts).all(as_planned)
        {
            let message =
                "the parts or the call differ from the plan's in a shape, a type or an option";
            return Err(Error::new(Status::Invalid, message));
        }
        with_array(parts.iter().map(|part| split_part(part).1), |parts| {
            // SAFETY: every address is replaced by that of a borrowed array of the planned shape.
            self.handle.run_portions(call, |worker, workers, error| unsafe {
                let run = sys::posenc_run { tokens, parts, worker, workers, ..run };
                sys::posenc_rope_plan_run(self.handle.raw(), &run, error)
            })
        })
    }

    worker_method!();
}
