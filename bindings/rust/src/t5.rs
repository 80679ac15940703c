use crate::handle::Handle;
use crate::{Result, Shape, Value, View, Weights, sys};

options! {
    /// Describes T5's buckets.
    #[derive(Default, Eq)]
    T5Options = posenc_t5_options {
        /// True for an encoder, false for a decoder.
        bidirectional: bool,
        /// Heads of the scores. 0: those of the weights.
        heads: i64,
        /// Buckets in all. 0: those of the weights.
        buckets: i64,
        /// The distance at which the buckets end. 0: 128.
        max_distance: i64,
    }
}

/// T5's relative bias: a learned weight for each head and bucket of distances.
#[derive(Debug)]
pub struct T5<'w, T: Value = f32> {
    handle: Handle<sys::posenc_t5>,
    weights: Weights<'w, T>,
    shape: Shape,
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
        let raw = sys::posenc_t5_options { weights: &table, ..options.to_raw()? };
        let handle = Handle::create(&raw, sys::posenc_t5_create, sys::posenc_t5_destroy)?;
        Ok(Self { handle, weights, shape })
    }

    apply_methods! {
        /// Computes `output = input + bias` over scores, with the first query at `offset` and the
        /// first key at 0. An input of `None` gives the bias alone.
        Option<View<'a>>, posenc_t5_apply_ex
    }

    weights_methods!(posenc_t5_accumulate_gradient);
}
