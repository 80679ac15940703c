use crate::error::{check, check_length};
use crate::handle::{Handle, Query};
use crate::options::Field;
use crate::parts::{Norm, RopePart};
use crate::view::or_null;
use crate::{Call, Error, Isa, Operation, Result, RopeOptions, Status, View, ViewMut, sys};

/// Rotary position embedding with one fixed set of frequencies.
#[derive(Debug)]
pub struct Rope {
    pub(crate) handle: Handle<sys::posenc_rope>,
}

/// What a [`Rope`] resolved its options to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RopeInfo<'a> {
    /// The instruction set in use.
    pub isa: Isa,
    /// Axes of a position, at least 1.
    pub axis_count: usize,
    /// Positions that are precomputed.
    pub cache_positions: i64,
    /// Already applied to the rotated channels.
    pub amplitude: f64,
    /// For the caller to multiply into its softmax scale.
    pub softmax_multiplier: f64,
    /// Radians a position for each pair.
    pub frequencies: &'a [f64],
    /// The axis of each pair.
    pub pair_axes: &'a [i32],
}

c_enum! {
    /// What a column of a sine or cosine table stands for.
    TableColumns {
        /// A pair, as in ONNX.
        PerPair = POSENC_TABLE_PER_PAIR,
        /// A channel, as in transformers.
        PerChannel = POSENC_TABLE_PER_CHANNEL,
    }
}

c_enum! {
    /// What a row of a sine or cosine table stands for.
    TableRows {
        /// A token: the table is `batch` (or 1) × `seq` (or 1) × 1 × columns.
        ByToken = POSENC_TABLE_BY_TOKEN,
        /// A position, from 0: the table is a matrix.
        ByPosition = POSENC_TABLE_BY_POSITION,
    }
}

/// Cosine and sine tables, as two [`View`]s or two [`ViewMut`]s.
#[derive(Clone, Copy, Debug)]
pub struct Tables<V> {
    /// What a column stands for.
    pub columns: TableColumns,
    /// What a row stands for.
    pub rows: TableRows,
    /// The cosines.
    pub cos: V,
    /// The sines, in the same shape.
    pub sin: V,
}

impl<'a, V: Into<View<'a>>> Tables<V> {
    fn into_raw(self) -> sys::posenc_rope_tables {
        growing!(posenc_rope_tables {
            columns: self.columns as i32,
            rows: self.rows as i32,
            cos: self.cos.into().0,
            sin: self.sin.into().0,
        })
    }
}

impl Rope {
    /// Builds the rotation, copying the arrays of `options`.
    pub fn new(options: &RopeOptions<'_>) -> Result<Self> {
        let (create, destroy) = (sys::posenc_rope_create, sys::posenc_rope_destroy);
        Ok(Self { handle: Handle::create(&options.to_raw()?, create, destroy)? })
    }

    /// Rotates `input` into `output`, with each sequence's first token at `offset`. The views have
    /// one shape, and may differ in type and strides, or be the same.
    pub fn apply<'a>(
        &self,
        input: impl Into<View<'a>>,
        output: ViewMut<'_>,
        offset: i64,
    ) -> Result<()> {
        self.apply_ex(&[input.into()], &[output], &Call::at(offset))
    }

    /// Rotates several views of the same tokens, such as Q and K, in one pass.
    pub fn apply_ex(
        &self,
        inputs: &[View<'_>],
        outputs: &[ViewMut<'_>],
        call: &Call<'_>,
    ) -> Result<()> {
        let (from, to, count) = raw_views(inputs, outputs)?;
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, inputs, |call, error| unsafe {
            sys::posenc_rope_apply_ex(self.handle.raw(), from, to, count, call, error)
        })
    }

    /// The fused step: norms, rotates, quantises and stores parts of the same tokens in one pass.
    pub fn apply_parts(&self, parts: &[RopePart<'_>], call: &Call<'_>) -> Result<()> {
        let (first, count) = (parts.as_ptr().cast(), parts.len());
        // SAFETY: each part has checked its arrays, and `run` has checked the call's.
        self.handle.run(call, RopePart::first_input(parts).as_slice(), |call, error| unsafe {
            sys::posenc_rope_apply_parts(self.handle.raw(), first, count, call, error)
        })
    }

    /// Moves row `from[i]` to row `to[i]` of each part's cache, for each i in turn, and shifts the
    /// parts that rotate by the call's distance. Each part is in place and has no slots.
    pub fn move_rows(
        &self,
        parts: &[RopePart<'_>],
        from: &[i64],
        to: &[i64],
        call: &Call<'_>,
    ) -> Result<()> {
        check_length("to", to.len(), from.len() as i128, "as many as from")?;
        // The call places each batch entry of a cache, and all of its pages are one entry.
        let mut placed = RopePart::first_input(parts);
        if let Some(view) = placed.as_mut().filter(|_| parts[0].0.paged != 0) {
            view.0.batch = 1;
        }
        let call = Call { operation: Operation::Shift, ..*call };
        let (rope, first, count) = (self.handle.raw(), parts.as_ptr().cast(), parts.len());
        let (from, to, moves) = (from.as_ptr(), to.as_ptr(), from.len());
        // SAFETY: each part has checked its arrays, and `run` has checked the call's.
        self.handle.run(&call, placed.as_slice(), |call, error| unsafe {
            sys::posenc_rope_move_rows(rope, first, count, from, to, moves, call, error)
        })
    }

    /// Replaces the f32 `gradient` of a norm's result with the gradient of its `input`. Adds to the
    /// gradients of the `weight` and the `bias`, which are f32 of 1 × 1 × heads × dim.
    pub fn norm_backward<'a>(
        &self,
        norm: &Norm<'_>,
        input: impl Into<View<'a>>,
        gradient: ViewMut<'_>,
        weight: Option<ViewMut<'_>>,
        bias: Option<ViewMut<'_>>,
    ) -> Result<()> {
        if self.handle.portion != (0, 0) {
            let message = "workers cannot divide norm_backward; call it once, on the rope itself";
            return Err(Error::new(Status::Unsupported, message));
        }
        let (rope, input) = (self.handle.raw(), input.into());
        let (weight, bias) = (or_null(&weight), or_null(&bias));
        // SAFETY: each view has checked its bounds, and outlives the call.
        check(|error| unsafe {
            sys::posenc_rope_norm_backward(
                rope,
                &norm.0,
                &input.0,
                &gradient.0,
                weight,
                bias,
                error,
            )
        })
    }

    /// As [`apply_ex`](Self::apply_ex), with the caller's tables used verbatim.
    pub fn apply_tables<'a>(
        &self,
        inputs: &[View<'_>],
        outputs: &[ViewMut<'_>],
        tables: Tables<impl Into<View<'a>>>,
        call: &Call<'_>,
    ) -> Result<()> {
        let (from, to, count) = raw_views(inputs, outputs)?;
        let tables = tables.into_raw();
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, inputs, |call, error| unsafe {
            sys::posenc_rope_apply_tables(self.handle.raw(), from, to, count, &tables, call, error)
        })
    }

    /// Writes the cosines and sines, times the amplitude. `call` places the rows of tables that
    /// are by token.
    pub fn export_tables(&self, tables: Tables<ViewMut<'_>>, call: &Call<'_>) -> Result<()> {
        let raw = tables.into_raw();
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, &[tables.cos.into()], |call, error| unsafe {
            sys::posenc_rope_export_tables(self.handle.raw(), &raw, call, error)
        })
    }

    worker_method!();

    /// The resolved frequencies, amplitude and softmax multiplier.
    pub fn describe(&self) -> Result<RopeInfo<'_>> {
        RopeInfo::of(&self.handle, sys::posenc_rope_describe)
    }
}

impl<'a> RopeInfo<'a> {
    pub(crate) fn of<H>(
        handle: &'a Handle<H>,
        describe: Query<H, sys::posenc_rope_info>,
    ) -> Result<Self> {
        let info = handle.query(describe, growing!(posenc_rope_info {}))?;
        let pairs = info.pair_count.into();
        // SAFETY: each array has an entry for each pair, and lives as long as the handle.
        let (frequencies, pair_axes) = unsafe {
            (Field::from_c(info.frequencies, pairs)?, Field::from_c(info.pair_axes, pairs)?)
        };
        Ok(Self {
            isa: info.isa.try_into()?,
            axis_count: info.axis_count as usize,
            cache_positions: info.cache_positions,
            amplitude: info.amplitude,
            softmax_multiplier: info.softmax_multiplier,
            frequencies,
            pair_axes,
        })
    }
}

/// Both kinds of view are transparent tensors, so slices of them are C's arrays.
fn raw_views(
    inputs: &[View<'_>],
    outputs: &[ViewMut<'_>],
) -> Result<(*const sys::posenc_tensor, *const sys::posenc_tensor, usize)> {
    check_length("outputs", outputs.len(), inputs.len() as i128, "one for each input")?;
    Ok((inputs.as_ptr().cast(), outputs.as_ptr().cast(), inputs.len()))
}
