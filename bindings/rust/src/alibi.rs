use crate::error::{check, check_length};
use crate::handle::{Handle, to_array};
use crate::{Isa, Result, View, sys};

/// Describes ALiBi's slopes. `heads` is required.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AlibiOptions<'a> {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// Heads of the whole model.
    pub heads: i64,
    /// The model's head that a view's head 0 is.
    pub first_head: i64,
    /// The maximum bias, from which the slopes follow. 0: 8.
    pub max_bias: f64,
    /// Multiplies each slope. 0: 1.
    pub scale: f64,
    /// Empty, or the caller's own slope for each head of the whole model.
    pub slopes: &'a [f64],
}

/// ALiBi: the bias -slope × |i - j| on the score of the query at i and the key at j.
#[derive(Debug)]
pub struct Alibi {
    handle: Handle<sys::posenc_alibi>,
}

impl Alibi {
    /// Builds the bias, copying the slopes.
    pub fn new(options: &AlibiOptions<'_>) -> Result<Self> {
        if !options.slopes.is_empty() {
            check_length(
                "slopes",
                options.slopes.len(),
                options.heads.into(),
                "one for each head",
            )?;
        }
        let raw = growing!(posenc_alibi_options {
            threads: options.threads,
            isa: options.isa as i32,
            heads: options.heads,
            first_head: options.first_head,
            max_bias: options.max_bias,
            scale: options.scale,
            slopes: to_array(options.slopes),
        });
        // SAFETY: there is a slope for each head, or none.
        let create = |handle, error| unsafe { sys::posenc_alibi_create(&raw, handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_alibi_destroy)? })
    }

    apply_methods! {
        /// Computes `output = input + bias` over scores, with the first query at `offset` and the
        /// first key at 0. An input of `None` gives the bias alone.
        Option<View<'a>>, posenc_alibi_apply, posenc_alibi_apply_ex
    }

    /// Fills `slopes` with those of the heads from `first_head` on, with `scale` applied.
    pub fn slopes(&self, slopes: &mut [f64]) -> Result<()> {
        // SAFETY: it writes as many slopes as the slice holds.
        check(|error| unsafe {
            sys::posenc_alibi_slopes(self.handle.raw(), slopes.as_mut_ptr(), slopes.len(), error)
        })
    }
}
