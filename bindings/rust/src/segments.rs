//! The pieces of a prompt, and the position ids that a model gives them.

use std::ptr;

use crate::error::check;
use crate::{Config, Id, Ids, Result, Shape, sys};

/// A piece of a prompt, or of a tower's input. Grids count patches before any merging, as
/// transformers' `grid_thw` does.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Segment(sys::posenc_segment);

impl Segment {
    /// Tokens that follow one another: words, audio, and the markers around an image.
    pub fn text(length: i64) -> Self {
        Self(growing!(posenc_segment { kind: sys::POSENC_SEGMENT_TEXT, length }))
    }

    /// A grid of patches.
    pub fn image(height: i64, width: i64) -> Self {
        Self(growing!(posenc_segment { kind: sys::POSENC_SEGMENT_IMAGE, length: 1, height, width }))
    }

    /// A grid for each of `length` steps of time, which are `seconds_per_frame` apart (0: 1).
    pub fn video(length: i64, height: i64, width: i64, seconds_per_frame: f64) -> Self {
        let kind = sys::POSENC_SEGMENT_VIDEO;
        Self(growing!(posenc_segment { kind, length, height, width, seconds_per_frame }))
    }
}

/// What a list of segments comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PositionsInfo {
    /// Tokens, after any merging, without class and register tokens.
    pub tokens: usize,
    /// Ids of each token.
    pub axes: usize,
    /// Whether some id is no whole number, so that ids must be `f32` or `f64`.
    pub fractional: bool,
    /// The position that decoding goes on from. After an image it is not the number of tokens.
    pub next: f64,
}

/// The ids of a prompt.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Positions<T> {
    /// The ids, as `[tokens][axes]`.
    pub values: Vec<T>,
    /// Their number, and where decoding goes on.
    pub info: PositionsInfo,
}

impl<T: Id> Positions<T> {
    /// The ids, for a [`Call`](crate::Call).
    pub fn ids(&self) -> Result<Ids<'_>> {
        Ids::with_shape(&self.values, self.info.shape())
    }
}

impl PositionsInfo {
    fn shape(&self) -> Shape {
        Shape::bshd(1, self.tokens, self.axes, 1)
    }
}

impl Config {
    /// What [`positions`](Self::positions) would give, without making the ids.
    pub fn describe_positions(&self, segments: &[Segment]) -> Result<PositionsInfo> {
        let (first, count) = (segments.as_ptr().cast(), segments.len());
        let mut raw = growing!(posenc_positions_info {});
        // SAFETY: segments are their C structs, and the function writes only to `raw`.
        check(|error| unsafe {
            sys::posenc_config_describe_positions(self.raw(), first, count, &mut raw, error)
        })?;
        let (tokens, axes) = (raw.tokens as usize, raw.axes as usize);
        Ok(PositionsInfo { tokens, axes, fractional: raw.fractional != 0, next: raw.next })
    }

    /// Places a whole prompt as the model's own code does. Fails if `T` cannot hold an id.
    pub fn positions<T: Id + Default>(&self, segments: &[Segment]) -> Result<Positions<T>> {
        let info = self.describe_positions(segments)?;
        let mut values = vec![T::default(); info.tokens * info.axes];
        let ids = info.shape().within(&raw mut values[..])?;
        let (first, count) = (segments.as_ptr().cast(), segments.len());
        // SAFETY: segments are their C structs, and the view is within `values`.
        check(|error| unsafe {
            sys::posenc_config_positions(self.raw(), first, count, &ids, ptr::null_mut(), error)
        })?;
        Ok(Positions { values, info })
    }
}
