use std::{ptr, slice};

use crate::error::check;
use crate::handle::Handle;
use crate::{Result, Shape, Value, View, ViewMut, Weights, sys};

c_enum! {
    /// How a table is resampled: the `mode` of PyTorch's `interpolate`.
    #[derive(Default)]
    LearnedInterpolation {
        /// The table is not a grid.
        #[default]
        None = POSENC_INTERPOLATION_NONE,
        /// SigLIP 2, Qwen3-VL.
        Bilinear = POSENC_INTERPOLATION_BILINEAR,
        /// ViT, CLIP, DINOv2.
        Bicubic = POSENC_INTERPOLATION_BICUBIC,
    }
}

options! {
    /// Describes a learned table.
    #[derive(Default)]
    LearnedOptions = posenc_learned_options {
        /// The row of position 0. It is 2 for OPT and RoBERTa.
        row_offset: i32,
        /// Channels of an embedding. 0: those of the weights.
        dim: i64,
        /// Positions from this one on are refused. 0: all of the weights, or else 5,000.
        max_positions: i64,
        /// Multiplies the input. 0: 1.
        input_scale: f64,
        /// The position whose row gets no gradient. It is -1 for RoBERTa.
        padding_position: Option<i64> => has_padding,
        /// With one, the last rows are a grid of patches, and any before are class tokens.
        interpolation: LearnedInterpolation,
        /// Patches down the grid.
        grid_height: i64,
        /// Patches across the grid.
        grid_width: i64,
        /// Makes the centres of two grids' corner patches meet, instead of their outer edges.
        align_corners: bool,
        /// Widens the filter by the factor by which an axis shrinks, as PyTorch's option does.
        antialias: bool,
    }
}

/// A learned table whose rows are added to embeddings.
#[derive(Debug)]
pub struct Learned<'w, T: Value = f32> {
    handle: Handle<sys::posenc_learned>,
    weights: Weights<'w, T>,
    shape: Shape,
}

fn create(
    options: &LearnedOptions,
    weights: *const sys::posenc_tensor,
) -> Result<Handle<sys::posenc_learned>> {
    let raw = sys::posenc_learned_options { weights, ..options.to_raw()? };
    Handle::create(&raw, sys::posenc_learned_create, sys::posenc_learned_destroy)
}

impl Learned<'static> {
    /// Builds a table of its own, which starts as the default sinusoids.
    pub fn new(options: &LearnedOptions) -> Result<Self> {
        let handle = create(options, ptr::null())?;
        let table = handle.query(sys::posenc_learned_weights, sys::posenc_tensor::default())?;
        let shape = Shape::of(&table);
        // SAFETY: the table is dense, and is only lent out for as long as the handle is borrowed.
        let table = unsafe { slice::from_raw_parts_mut(table.data.cast(), shape.seq * shape.dim) };
        Ok(Self { handle, weights: table.into(), shape })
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
        Ok(Self { handle: create(options, &weights.tensor(shape)?)?, weights, shape })
    }

    apply_methods! {
        /// Computes `output = input × input_scale + row`, with each sequence's first token at
        /// `offset`. An input of `None` gives the rows alone.
        Option<View<'a>>, posenc_learned_apply_ex
    }

    /// Writes the table for another grid: a matrix of the class tokens' rows, then `height` ×
    /// `width` resampled ones.
    pub fn resample(&self, height: i64, width: i64, output: ViewMut<'_>) -> Result<()> {
        // SAFETY: the view is within its buffer.
        check(|error| unsafe {
            sys::posenc_learned_resample(self.handle.raw(), height, width, &output.0, error)
        })
    }

    weights_methods!(posenc_learned_accumulate_gradient);
}
