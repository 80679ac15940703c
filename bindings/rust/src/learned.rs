use std::{ptr, slice};

use crate::handle::Handle;
use crate::{Isa, Result, Shape, Value, View, Weights, sys};

/// Describes a learned table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LearnedOptions {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// The row of position 0. It is 2 for OPT and RoBERTa.
    pub row_offset: i32,
    /// Channels of an embedding. 0: those of the weights.
    pub dim: i64,
    /// Positions from this one on are refused. 0: all that the weights hold, or 5,000 without them.
    pub max_positions: i64,
    /// Multiplies the input. 0: 1.
    pub input_scale: f64,
}

/// A learned table whose rows are added to embeddings.
#[derive(Debug)]
pub struct Learned<'w, T: Value = f32> {
    handle: Handle<sys::posenc_learned>,
    weights: Weights<'w, T>,
}

fn create(
    options: &LearnedOptions,
    weights: *const sys::posenc_tensor,
) -> Result<Handle<sys::posenc_learned>> {
    let raw = growing!(posenc_learned_options {
        threads: options.threads,
        isa: options.isa as i32,
        row_offset: options.row_offset,
        dim: options.dim,
        max_positions: options.max_positions,
        input_scale: options.input_scale,
        weights,
    });
    // SAFETY: both callers keep the weights, if there are any, beside the handle.
    let create = |handle, error| unsafe { sys::posenc_learned_create(&raw, handle, error) };
    Handle::new(create, sys::posenc_learned_destroy)
}

impl Learned<'static> {
    /// Builds a table of its own, which starts as the default sinusoids.
    pub fn new(options: &LearnedOptions) -> Result<Self> {
        let handle = create(options, ptr::null())?;
        let table = handle.query(sys::posenc_learned_weights, Default::default())?;
        let length = Shape::of(&table).span().map_or(0, |span| span.end);
        // SAFETY: the table is dense, and is only lent out for as long as the handle is borrowed.
        let table = unsafe { slice::from_raw_parts_mut(table.data.cast::<f32>(), length) };
        Ok(Self { handle, weights: table.into() })
    }
}

impl<'w, T: Value> Learned<'w, T> {
    /// Uses the caller's table, which `shape` places in `weights`: a [`Shape::matrix`] of rows ×
    /// `dim`.
    pub fn with_weights(
        options: &LearnedOptions,
        weights: impl Into<Weights<'w, T>>,
        shape: Shape,
    ) -> Result<Self> {
        let weights = weights.into();
        Ok(Self { handle: create(options, &weights.tensor(shape)?)?, weights })
    }

    apply_methods! {
        /// Computes `output = input × input_scale + row`, with each sequence's first token at
        /// `offset`. An input of `None` gives the rows alone.
        Option<View<'a>>, posenc_learned_apply, posenc_learned_apply_ex
    }

    weights_methods!(posenc_learned_weights, posenc_learned_accumulate_gradient);
}
