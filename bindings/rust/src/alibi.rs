use crate::error::check;
use crate::handle::Handle;
use crate::{Result, View, sys};

options! {
    /// Describes ALiBi's slopes. `heads` is required.
    #[derive(Default)]
    AlibiOptions<'a> = posenc_alibi_options {
        /// Heads of the whole model.
        heads: i64,
        /// The model's head that a view's head 0 is.
        first_head: i64,
        /// The maximum bias, from which the slopes follow. 0: 8.
        max_bias: f64,
        /// Multiplies each slope. 0: 1.
        scale: f64,
        /// Empty, or the caller's own slope for each head of the whole model.
        slopes: &'a [f64] => heads,
    }
}

/// ALiBi: the bias -slope × |i - j| on the score of the query at i and the key at j.
#[derive(Debug)]
pub struct Alibi {
    handle: Handle<sys::posenc_alibi>,
}

impl Alibi {
    /// Builds the bias, copying the slopes.
    pub fn new(options: &AlibiOptions<'_>) -> Result<Self> {
        let (create, destroy) = (sys::posenc_alibi_create, sys::posenc_alibi_destroy);
        Ok(Self { handle: Handle::create(&options.to_raw()?, create, destroy)? })
    }

    apply_methods! {
        /// Computes `output = input + bias` over scores, with the first query at `offset` and the
        /// first key at 0. An input of `None` gives the bias alone.
        Option<View<'a>>, posenc_alibi_apply_ex
    }

    /// Fills `slopes` with those of the heads from `first_head` on, with `scale` applied.
    pub fn slopes(&self, slopes: &mut [f64]) -> Result<()> {
        // SAFETY: it writes as many slopes as the slice holds.
        check(|error| unsafe {
            sys::posenc_alibi_slopes(self.handle.raw(), slopes.as_mut_ptr(), slopes.len(), error)
        })
    }
}
