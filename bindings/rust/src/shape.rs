use std::ptr;

use crate::element::sealed::Element;
use crate::{Error, Result, Status, sys};

/// Where a view's elements are in a buffer.
///
/// Element `[b][s][h][d]` has the index
/// `start + b × batch_stride + s × seq_stride + h × head_stride + d`. Strides may be negative, and
/// an input's may be zero. In attention scores, `seq` counts the queries and `dim` the keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The index of element `[0][0][0][0]`.
    pub start: usize,
    /// Number of sequences.
    pub batch: usize,
    /// Tokens in each sequence.
    pub seq: usize,
    /// Heads of each token; 1 for embeddings.
    pub heads: usize,
    /// Channels of each head, which are contiguous.
    pub dim: usize,
    /// Elements from one sequence to the next.
    pub batch_stride: i64,
    /// Elements from one token to the next.
    pub seq_stride: i64,
    /// Elements from one head to the next.
    pub head_stride: i64,
}

c_enum! {
    /// One of a view's four axes.
    Axis {
        /// Sequences.
        Batch = POSENC_ALONG_BATCH,
        /// Tokens.
        Seq = POSENC_ALONG_SEQ,
        /// Heads.
        Heads = POSENC_ALONG_HEADS,
        /// Channels.
        Dim = POSENC_ALONG_DIM,
    }
}

impl Shape {
    /// A dense token-major array, `[batch][seq][heads][dim]`.
    #[inline]
    pub fn bshd(batch: usize, seq: usize, heads: usize, dim: usize) -> Self {
        let [b, s, h, d] = [batch, seq, heads, dim].map(|size| size as i64);
        // SAFETY: it only works out strides.
        Self::of(&unsafe { sys::posenc_tensor_bshd(ptr::null(), sys::POSENC_F32, b, s, h, d) })
    }

    /// A dense head-major array, `[batch][heads][seq][dim]`.
    #[inline]
    pub fn bhsd(batch: usize, heads: usize, seq: usize, dim: usize) -> Self {
        let [b, h, s, d] = [batch, heads, seq, dim].map(|size| size as i64);
        // SAFETY: it only works out strides.
        Self::of(&unsafe { sys::posenc_tensor_bhsd(ptr::null(), sys::POSENC_F32, b, h, s, d) })
    }

    /// A dense matrix, `[rows][columns]`: weights, a table, or one sequence of embeddings.
    pub fn matrix(rows: usize, columns: usize) -> Self {
        Self::bshd(1, rows, 1, columns)
    }

    pub(crate) fn of(tensor: &sys::posenc_tensor) -> Self {
        Self {
            start: 0,
            batch: tensor.batch as usize,
            seq: tensor.seq as usize,
            heads: tensor.heads as usize,
            dim: tensor.dim as usize,
            batch_stride: tensor.batch_stride,
            seq_stride: tensor.seq_stride,
            head_stride: tensor.head_stride,
        }
    }

    /// The view of `buffer` that has this shape, unless an element would fall outside it.
    #[inline]
    pub(crate) fn within<T: Element>(&self, buffer: *mut [T]) -> Result<sys::posenc_tensor> {
        let block = T::VALUES;
        let sizes = [self.batch, self.seq, self.heads, self.dim];
        let is_empty = sizes.contains(&0);
        let length = buffer.len().saturating_mul(block);
        let fits = sizes.iter().all(|&size| i64::try_from(size).is_ok())
            && (is_empty || self.end().is_some_and(|end| end <= length));
        if !fits {
            let message = format!("{self:?} reaches outside a buffer of {length} elements");
            return Err(Error::new(Status::Range, message));
        }
        let steps = self.steps().into_iter().filter(|&(size, _)| size > 1);
        let steps = steps.map(|(_, stride)| stride.unsigned_abs() as usize);
        if !steps.chain([self.start, self.dim]).all(|count| count.is_multiple_of(block)) {
            let message = format!("{self:?} splits a block of {block} values");
            return Err(Error::new(Status::Invalid, message));
        }
        let first = buffer.cast::<T>().wrapping_add(self.start / block);
        Ok(sys::posenc_tensor {
            data: if is_empty { ptr::null_mut() } else { first.cast() },
            dtype: T::DTYPE,
            device: 0,
            batch: self.batch as i64,
            seq: self.seq as i64,
            heads: self.heads as i64,
            dim: self.dim as i64,
            batch_stride: self.batch_stride,
            seq_stride: self.seq_stride,
            head_stride: self.head_stride,
        })
    }

    /// One past the highest index of a shape that has elements. It is `None` if an index is
    /// negative or overflows.
    #[inline]
    fn end(&self) -> Option<usize> {
        let (mut lowest, mut end) = (self.start, self.start.checked_add(self.dim)?);
        for (size, stride) in self.steps() {
            let reach = usize::try_from((size - 1) as i128 * i128::from(stride).abs()).ok()?;
            if stride < 0 {
                lowest = lowest.checked_sub(reach)?;
            } else {
                end = end.checked_add(reach)?;
            }
        }
        Some(end)
    }

    /// The size and the stride of each axis but the channels.
    fn steps(&self) -> [(usize, i64); 3] {
        let Self { batch, seq, heads, batch_stride, seq_stride, head_stride, .. } = *self;
        [(batch, batch_stride), (seq, seq_stride), (heads, head_stride)]
    }
}
