use std::{marker::PhantomData, ops::Range};

use crate::error::check;
use crate::handle::Handle;
use crate::options::Growing;
use crate::view::or_null;
use crate::{Call, Result, View, ViewMut, sys};

c_enum! {
    /// A map from distances to rows. `posenc/relative.h` gives the formulas.
    #[derive(Default)]
    RelativeMap {
        /// The caller's own `axes`.
        #[default]
        Explicit = POSENC_RELATIVE_EXPLICIT,
        /// A row for each distance from `lowest` to `highest`: Shaw's, Conformer, XLNet.
        Clipped = POSENC_RELATIVE_CLIPPED,
        /// The logarithmic `buckets` of DeBERTa 2 and 3.
        Deberta = POSENC_RELATIVE_DEBERTA,
        /// The `buckets` of T5, WavLM and LayoutLM.
        T5 = POSENC_RELATIVE_T5,
        /// A window of `height` × `width` cells: Swin, BEiT, SAM.
        Window = POSENC_RELATIVE_WINDOW,
    }
}

c_enum! {
    /// What a distance outside a clipped map gets.
    #[derive(Default)]
    Beyond {
        /// The row of the nearest distance inside.
        #[default]
        Clamp = POSENC_BEYOND_CLAMP,
        /// No term.
        Nothing = POSENC_BEYOND_NOTHING,
        /// An error.
        Refuse = POSENC_BEYOND_REFUSE,
    }
}

/// One axis of an explicit map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct RelativeAxis<'a>(sys::posenc_relative_axis, PhantomData<&'a [i32]>);

// SAFETY: it is a shared borrow of plain numbers.
unsafe impl Sync for RelativeAxis<'_> {}

impl<'a> RelativeAxis<'a> {
    /// `rows` has the row of each distance from `lowest` on, or -1 for no term.
    pub fn new(lowest: i64, rows: &'a [i32]) -> Self {
        let (count, rows) = (rows.len() as i64, rows.as_ptr());
        Self(sys::posenc_relative_axis { lowest, count, rows }, PhantomData)
    }
}

options! {
    /// Describes a map. A field that the map does not read must be zero.
    #[derive(Default)]
    RelativeOptions<'a> = posenc_relative_options {
        /// The kind of map.
        map: RelativeMap,
        /// Each axis names a row of its own, in place of a part of one, as in SAM.
        separate_axes: bool,
        /// True for T5's encoder, false for its decoder.
        bidirectional: bool,
        /// A clipped map's first row is that of `highest`.
        reversed: bool,
        /// What a distance outside a clipped map gets.
        beyond: Beyond,
        /// A clipped map's least distance.
        lowest: i64,
        /// A clipped map's greatest distance.
        highest: i64,
        /// T5's buckets in all, or DeBERTa's `position_buckets`.
        buckets: i64,
        /// The distance at which the buckets end. 0: 128 for T5, and 512 for DeBERTa.
        max_distance: i64,
        /// LayoutLM: the buckets of each of two more axes, x and y.
        spatial_buckets: i64,
        /// The `max_distance` of those two axes. 0: 256.
        spatial_max_distance: i64,
        /// A window's cells along y.
        height: i64,
        /// A window's cells along x.
        width: i64,
        /// Tokens at the front that have no position, as in BEiT.
        class_tokens: i64,
        /// An explicit map's axes.
        axes: &'a [RelativeAxis<'a>] => axis_count,
    }
}

/// What a call adds. It may gain fields, so a literal ends in `..Terms::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms<'a> {
    /// A learned bias: a matrix of rows × heads.
    pub table: Option<View<'a>>,
    /// Queries times positions: batch × queries × heads × rows.
    pub by_query: Option<View<'a>>,
    /// Keys times positions: batch × keys × heads × rows.
    pub by_key: Option<View<'a>>,
    /// WavLM's factor: batch × queries × heads × 1.
    pub gate: Option<View<'a>>,
    /// Multiplies the terms. 0: 1.
    pub scale: f64,
    /// The map's row that each view starts with.
    pub first_row: i64,
    #[doc(hidden)]
    pub _growing: Growing,
}

impl Terms<'_> {
    fn raw(&self) -> sys::posenc_relative_terms {
        let Self { table, by_query, by_key, gate, scale, first_row, .. } = self;
        let [table, by_query, by_key, gate] = [table, by_query, by_key, gate].map(or_null);
        let (scale, first_row) = (*scale, *first_row);
        growing!(posenc_relative_terms { scale, first_row, table, by_query, by_key, gate })
    }
}

/// Where the gradients of [`Terms`] are added: `f32` views of the terms' shapes, which start at the
/// terms' `first_row`. It may gain fields, so a literal ends in `..Gradients::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gradients<'a> {
    /// The gradient of [`Terms::table`].
    pub table: Option<ViewMut<'a>>,
    /// The gradient of [`Terms::by_query`].
    pub by_query: Option<ViewMut<'a>>,
    /// The gradient of [`Terms::by_key`].
    pub by_key: Option<ViewMut<'a>>,
    /// The gradient of [`Terms::gate`].
    pub gate: Option<ViewMut<'a>>,
    #[doc(hidden)]
    pub _growing: Growing,
}

/// Terms that are added to a score, and chosen by how far its key is from its query.
#[derive(Debug)]
pub struct Relative {
    handle: Handle<sys::posenc_relative>,
}

impl Relative {
    /// Builds the map, copying its axes.
    pub fn new(options: &RelativeOptions<'_>) -> Result<Self> {
        let (create, destroy) = (sys::posenc_relative_create, sys::posenc_relative_destroy);
        Ok(Self { handle: Handle::create(&options.to_raw()?, create, destroy)? })
    }

    apply_methods! {
        /// Computes `output = input + scale × gate × (table + by_query + by_key)` over scores, with
        /// the first query at `offset` and the first key at 0. An input of `None` adds to zero.
        Option<View<'a>>, posenc_relative_apply_ex, terms: &Terms<'_>
    }

    /// The number of rows in the whole map, with those of class tokens.
    pub fn rows(&self) -> Result<i64> {
        self.handle.query(sys::posenc_relative_rows, 0)
    }

    /// The rows that a tile of scores reaches when `call` places it. Its terms need no others.
    pub fn reach(
        &self,
        batch: i64,
        queries: i64,
        keys: i64,
        call: &Call<'_>,
    ) -> Result<Range<i64>> {
        let (handle, mut first, mut rows) = (self.handle.raw(), 0, 0);
        let tile =
            View(sys::posenc_tensor { batch, seq: queries, ..Default::default() }, PhantomData);
        call.with_raw(&[tile], |call| {
            // SAFETY: the call's arrays suit the tile.
            check(|error| unsafe {
                sys::posenc_relative_reach(
                    handle, batch, queries, keys, &call, &mut first, &mut rows, error,
                )
            })
        })?;
        Ok(first..first + rows)
    }

    /// Adds the terms' gradients to `gradients`. `terms` and `call` are those of the forward pass.
    pub fn accumulate_gradient<'a>(
        &self,
        terms: &Terms<'_>,
        output_gradient: impl Into<View<'a>>,
        gradients: &Gradients<'_>,
        call: &Call<'_>,
    ) -> Result<()> {
        let (handle, terms, from) = (self.handle.raw(), terms.raw(), output_gradient.into());
        let Gradients { table, by_query, by_key, gate, .. } = gradients;
        let [table, by_query, by_key, gate] = [table, by_query, by_key, gate].map(or_null);
        let to = growing!(posenc_relative_gradients { table, by_query, by_key, gate });
        // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
        self.handle.run(call, &[from], |call, error| unsafe {
            sys::posenc_relative_accumulate_gradient(handle, &terms, &from.0, &to, call, error)
        })
    }
}
