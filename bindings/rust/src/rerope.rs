use crate::error::check;
use crate::handle::{Extends, Handle};
use crate::{Call, Isa, Result, RopeOptions, RopeOptionsEx, View, ViewMut, sys};

c_enum! {
    /// The rotations that [`Rerope::rotate`] gives.
    ReropePart {
        /// Queries or keys, for the scores within the window.
        Near = POSENC_REROPE_NEAR,
        /// Queries, for the scores beyond it.
        FarQuery = POSENC_REROPE_FAR_QUERY,
        /// Keys, for the scores beyond it.
        FarKey = POSENC_REROPE_FAR_KEY,
    }
}

options! {
    /// Describes ReRoPE.
    ReropeOptions<'a> {
        /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
        threads: i32,
        /// The instruction set.
        isa: Isa,
        /// The distance from which keys are far, in tokens.
        window: i64,
        /// Divides the distance beyond the window. 0: all far keys are at the window's distance.
        leak: f64,
        /// Multiplies the scores. 0: 1.
        scale: f64,
        /// The model's rotation, which has one axis.
        rope: RopeOptions<'a> => RopeOptionsEx<'a>,
    }
    ReropeOptionsEx {}
}

impl<'a> ReropeOptions<'a> {
    /// ReRoPE without a leak, with the threads and instruction set of `rope`.
    pub fn new(rope: RopeOptions<'a>, window: i64) -> Self {
        Self { threads: rope.threads, isa: rope.isa, window, leak: 0.0, scale: 0.0, rope }
    }
}

impl<'a> ReropeOptionsEx<'a> {
    /// As [`ReropeOptions::new`].
    pub fn new(rope: RopeOptionsEx<'a>, window: i64) -> Self {
        let RopeOptionsEx { threads, isa, arrays, .. } = rope;
        Self { threads, isa, window, leak: 0.0, scale: 0.0, rope, arrays }
    }
}

/// ReRoPE and Leaky ReRoPE: causal attention scores from unrotated Q and K.
#[derive(Debug)]
pub struct Rerope {
    handle: Handle<sys::posenc_rerope>,
}

impl Rerope {
    /// Builds the encoding, copying the arrays of `options`.
    pub fn new(options: &ReropeOptions<'_>) -> Result<Self> {
        Self::new_ex(&(*options).into())
    }

    /// As [`new`](Self::new), with all options.
    pub fn new_ex(options: &ReropeOptionsEx<'_>) -> Result<Self> {
        let rope = options.rope.to_raw()?;
        let raw = growing!(posenc_rerope_options {
            threads: options.threads,
            isa: options.isa as i32,
            window: options.window,
            leak: options.leak,
            scale: options.scale,
            rope: rope.as_first(),
        });
        // SAFETY: `to_raw` has checked the arrays' lengths.
        let create = |handle, error| unsafe { sys::posenc_rerope_create(&raw, handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_rerope_destroy)? })
    }

    /// Writes the scores of `q` against `k`, as batch × queries × heads × keys, with the first
    /// query at `offset` and the first key at 0.
    pub fn apply<'a>(
        &self,
        q: impl Into<View<'a>>,
        k: impl Into<View<'a>>,
        scores: ViewMut<'_>,
        offset: i64,
    ) -> Result<()> {
        if self.handle.share.is_some() {
            return self.apply_ex(q, k, scores, &Call::at(offset));
        }
        let (handle, q, k) = (self.handle.raw(), q.into(), k.into());
        // SAFETY: the views are within their buffers.
        check(|error| unsafe {
            sys::posenc_rerope_apply(handle, q.raw(), k.raw(), scores.raw(), offset, error)
        })
    }

    /// As [`apply`](Self::apply), with queries and keys placed by `call`.
    pub fn apply_ex<'a>(
        &self,
        q: impl Into<View<'a>>,
        k: impl Into<View<'a>>,
        scores: ViewMut<'_>,
        call: &Call<'_>,
    ) -> Result<()> {
        let (handle, q, k) = (self.handle.raw(), q.into(), k.into());
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, &[q], |call, error| unsafe {
            sys::posenc_rerope_apply_ex(handle, q.raw(), k.raw(), scores.raw(), call, error)
        })
    }

    /// Rotates `input` for the caller's own matrix products, which are faster for a long prefill.
    pub fn rotate<'a>(
        &self,
        input: impl Into<View<'a>>,
        output: ViewMut<'_>,
        part: ReropePart,
        call: &Call<'_>,
    ) -> Result<()> {
        let (handle, input) = (self.handle.raw(), input.into());
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, &[input], |call, error| unsafe {
            sys::posenc_rerope_rotate(handle, input.raw(), output.raw(), part as i32, call, error)
        })
    }

    call_methods!();
}
