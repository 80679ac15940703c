use crate::handle::Handle;
use crate::{Isa, Result, Shape, Value, View, Weights, sys};

/// Describes T5's buckets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct T5Options {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// True for an encoder, false for a decoder.
    pub bidirectional: bool,
    /// Heads of the scores. 0: those of the weights.
    pub heads: i64,
    /// Buckets in all. 0: those of the weights.
    pub buckets: i64,
    /// The distance at which the buckets end. 0: 128.
    pub max_distance: i64,
}

/// T5's relative bias: a learned weight for each head and bucket of distances.
#[derive(Debug)]
pub struct T5<'w, T: Value = f32> {
    handle: Handle<sys::posenc_t5>,
    weights: Weights<'w, T>,
}

impl<'w, T: Value> T5<'w, T> {
    /// Builds the bias over the table that `shape` places in `weights`: a [`Shape::matrix`] of
    /// buckets × heads.
    pub fn new(
        options: &T5Options,
        weights: impl Into<Weights<'w, T>>,
        shape: Shape,
    ) -> Result<Self> {
        let weights = weights.into();
        let table = weights.tensor(shape)?;
        let raw = growing!(posenc_t5_options {
            threads: options.threads,
            isa: options.isa as i32,
            bidirectional: options.bidirectional.into(),
            heads: options.heads,
            buckets: options.buckets,
            max_distance: options.max_distance,
            weights: &table,
        });
        // SAFETY: the weights are kept beside the handle.
        let create = |handle, error| unsafe { sys::posenc_t5_create(&raw, handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_t5_destroy)?, weights })
    }

    apply_methods! {
        /// Computes `output = input + bias` over scores, with the first query at `offset` and the
        /// first key at 0. An input of `None` gives the bias alone.
        Option<View<'a>>, posenc_t5_apply, posenc_t5_apply_ex
    }

    weights_methods!(posenc_t5_weights, posenc_t5_accumulate_gradient);
}
