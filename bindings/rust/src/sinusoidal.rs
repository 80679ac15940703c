use crate::error::axis_count;
use crate::handle::{Extends, Handle, to_array};
use crate::{Isa, Result, View, sys};

c_enum! {
    /// Where the sines and cosines go.
    #[derive(Default)]
    Order {
        /// sin, cos, sin, cos, …: the original Transformer.
        #[default]
        Interleaved = POSENC_ORDER_INTERLEAVED,
        /// All sines, then all cosines: Marian, Whisper, fairseq.
        SinCos = POSENC_ORDER_SIN_COS,
        /// All cosines, then all sines: MusicGen.
        CosSin = POSENC_ORDER_COS_SIN,
    }
}

options! {
    /// Describes a sinusoidal encoding. `dim` is required.
    #[derive(Default)]
    SinusoidalOptions {
        /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
        threads: i32,
        /// The instruction set.
        isa: Isa,
        /// Where the sines and cosines go.
        order: Order,
        /// Channels of an embedding.
        dim: i64,
        /// 0: 10,000.
        base: f64,
        /// Positions to precompute; others give the same bits. 0: up to 4 MiB. Negative: none.
        cache_positions: i64,
        /// 1 for Whisper, fairseq and MusicGen.
        exponent_shift: f64,
        /// Multiplies the input. 0: 1.
        input_scale: f64,
        /// Ends an odd `dim` in a zero instead of a sine, as fairseq and MusicGen do.
        zero_pad: bool,
    }
    #[derive(Default)]
    SinusoidalOptionsEx {
        /// Added to each position. It is 2 for M2M100 and XGLM.
        position_offset: i64,
        /// The position, before `position_offset` is added, whose encoding is zero.
        padding_position: Option<i64>,
        /// Axes of a position, each with its own run of channels. 0: as `axis_dims`, or one.
        axis_count: i32,
        /// Channels of each axis. Empty: equal shares.
        axis_dims: &'a [i32],
    }
}

/// Sinusoids that are added to embeddings.
#[derive(Debug)]
pub struct Sinusoidal {
    handle: Handle<sys::posenc_sinusoidal>,
}

impl Sinusoidal {
    /// Builds the encoding.
    pub fn new(options: &SinusoidalOptions) -> Result<Self> {
        Self::new_ex(&(*options).into())
    }

    /// As [`new`](Self::new), with all options.
    pub fn new_ex(options: &SinusoidalOptionsEx<'_>) -> Result<Self> {
        let raw = growing!(posenc_sinusoidal_options_ex {
            threads: options.threads,
            isa: options.isa as i32,
            order: options.order as i32,
            dim: options.dim,
            base: options.base,
            cache_positions: options.cache_positions,
            exponent_shift: options.exponent_shift,
            input_scale: options.input_scale,
            zero_pad: options.zero_pad.into(),
            position_offset: options.position_offset,
            padding_position: options.padding_position.unwrap_or(0),
            has_padding: options.padding_position.is_some().into(),
            axis_count: axis_count(options.axis_count, "axis_dims", options.axis_dims)?,
            axis_dims: to_array(options.axis_dims),
        });
        // SAFETY: `axis_dims` has an entry for each axis, or is NULL.
        let create =
            |handle, error| unsafe { sys::posenc_sinusoidal_create(raw.as_first(), handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_sinusoidal_destroy)? })
    }

    apply_methods! {
        /// Computes `output = input × input_scale + encoding`, with each sequence's first token at
        /// `offset`. An input of `None` gives the encoding alone.
        Option<View<'a>>, posenc_sinusoidal_apply, posenc_sinusoidal_apply_ex
    }
}
