//! The fused step on NVIDIA GPUs, from raw device pointers and a stream.
//!
//! Parts are those of the CPU, made with [`ViewMut::from_raw`](crate::ViewMut::from_raw) and
//! [`RopePart::raw_slots`].

use std::ffi::c_void;

use crate::call::with_sequences;
use crate::error::check;
use crate::handle::Handle;
use crate::parts::RopePart;
use crate::view::or_null;
use crate::{Ids, Operation, Result, RopeInfo, RopeOptions, sys};

/// The record of the tokens that a device skipped. Zero one in device memory, and copy it back.
pub use sys::posenc_cuda_fault as Fault;

c_enum! {
    /// What a [`Fault`]'s `cause` converts into.
    Cause {
        /// No token was skipped.
        None = POSENC_CUDA_FAULT_NONE,
        /// A position is not finite, or is beyond a limit.
        Position = POSENC_CUDA_FAULT_POSITION,
        /// A slot is outside its output.
        Slot = POSENC_CUDA_FAULT_SLOT,
        /// `cu_seqlens` decreases, or does not run from 0 to `seq`.
        Sequences = POSENC_CUDA_FAULT_SEQUENCES,
    }
}

/// As [`crate::Call`], with its arrays in device memory, and where it is enqueued. It may gain
/// fields, so start from `Call::default()` and assign to them.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Call<'a> {
    /// What to do.
    pub operation: Operation,
    /// Added to every position. A graph capture freezes it.
    pub offset: i64,
    /// One more offset for each sequence.
    pub offsets: Option<*const [i64]>,
    /// Where each packed sequence starts in views whose `batch` is 1, and then their `seq`.
    pub cu_seqlens: Option<*const [i32]>,
    /// Explicit positions, from [`Ids::from_raw`].
    pub ids: Option<Ids<'a>>,
    /// A `CUstream` or `cudaStream_t`. Null: the legacy default stream.
    pub stream: *mut c_void,
    /// Where bad tokens are recorded. If it is null, a bad token stops the kernel.
    pub fault: *mut Fault,
    /// Saves the host from asking the driver about each pointer.
    pub no_pointer_checks: bool,
}

/// A rotation on one device.
#[derive(Debug)]
pub struct Rope {
    handle: Handle<sys::posenc_cuda_rope>,
}

impl Rope {
    /// Builds the rotation on the device with this ordinal, outside any graph capture.
    pub fn new(options: &RopeOptions<'_>, device: i32) -> Result<Self> {
        let raw = options.to_raw()?;
        // SAFETY: `to_raw` has checked the arrays' lengths.
        let create =
            |made, error| unsafe { sys::posenc_cuda_rope_create(&raw, device, made, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_cuda_rope_destroy)? })
    }

    /// Enqueues the fused step. It neither allocates nor waits, so a graph can capture it.
    ///
    /// # Safety
    /// The stream is valid. This handle and every buffer outlive the work that is enqueued, and
    /// nothing else writes the buffers while it runs.
    pub unsafe fn apply_parts(&self, parts: &[RopePart<'_>], call: &Call<'_>) -> Result<()> {
        let first = RopePart::first_input(parts);
        let placement = sys::posenc_call {
            operation: call.operation as i32,
            offset: call.offset,
            ids: or_null(&call.ids),
            ..with_sequences(call.offsets, call.cu_seqlens, first.as_slice())?
        };
        let launch = growing!(posenc_cuda_launch {
            no_pointer_checks: call.no_pointer_checks.into(),
            stream: call.stream,
            fault: call.fault,
        });
        let (handle, first, count) = (self.handle.raw(), parts.as_ptr().cast(), parts.len());
        // SAFETY: the arrays' lengths are checked, and the rest is the caller's promise.
        check(|error| unsafe {
            sys::posenc_cuda_rope_apply_parts(handle, first, count, &placement, &launch, error)
        })
    }

    /// The resolved frequencies, amplitude and softmax multiplier.
    pub fn describe(&self) -> Result<RopeInfo<'_>> {
        RopeInfo::of(&self.handle, sys::posenc_cuda_rope_describe)
    }
}
