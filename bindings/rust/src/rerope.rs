use crate::handle::Handle;
use crate::options::Growing;
use crate::{Call, Isa, Result, RopeOptions, View, ViewMut, sys};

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

/// Describes ReRoPE. It may gain fields, so a literal ends in `..ReropeOptions::new(rope, window)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReropeOptions<'a> {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// The distance from which keys are far, in tokens.
    pub window: i64,
    /// Divides the distance beyond the window. 0: all far keys are at the window's distance.
    pub leak: f64,
    /// Multiplies the scores. 0: 1.
    pub scale: f64,
    /// The model's rotation, which has one axis.
    pub rope: RopeOptions<'a>,
    #[doc(hidden)]
    pub _growing: Growing,
}

impl<'a> ReropeOptions<'a> {
    /// ReRoPE without a leak, with the threads and instruction set of `rope`.
    pub fn new(rope: RopeOptions<'a>, window: i64) -> Self {
        let RopeOptions { threads, isa, _growing, .. } = rope;
        Self { threads, isa, window, leak: 0.0, scale: 0.0, rope, _growing }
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
        let ReropeOptions { threads, isa, window, leak, scale, rope, .. } = *options;
        let (isa, rope) = (isa as i32, &rope.to_raw()?);
        let raw = growing!(posenc_rerope_options { threads, isa, window, leak, scale, rope });
        let (create, destroy) = (sys::posenc_rerope_create, sys::posenc_rerope_destroy);
        Ok(Self { handle: Handle::create(&raw, create, destroy)? })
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
        self.apply_ex(q, k, scores, &Call::at(offset))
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
            sys::posenc_rerope_apply_ex(handle, &q.0, &k.0, &scores.0, call, error)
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
            sys::posenc_rerope_rotate(handle, &input.0, &output.0, part as i32, call, error)
        })
    }

    worker_method!();
}
