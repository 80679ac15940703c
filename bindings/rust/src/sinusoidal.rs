use std::ptr;

use crate::handle::Handle;
use crate::{Error, Isa, Result, Status, View, sys};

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

/// Describes a sinusoidal encoding. `dim` is required.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SinusoidalOptions {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// Where the sines and cosines go.
    pub order: Order,
    /// Channels of an embedding.
    pub dim: i64,
    /// 0: 10,000.
    pub base: f64,
    /// Positions to precompute; others give the same bits. 0: up to 4 MiB. Negative: none.
    pub cache_positions: i64,
    /// 1 for Whisper, fairseq and MusicGen.
    pub exponent_shift: f64,
    /// Multiplies the input. 0: 1.
    pub input_scale: f64,
    /// Ends an odd `dim` in a zero instead of a sine, as fairseq and MusicGen do.
    pub zero_pad: bool,
    /// Added to each position. It is 2 for M2M100 and XGLM.
    pub position_offset: i64,
    /// The position, before `position_offset` is added, whose encoding is zero.
    pub padding_position: Option<i64>,
    /// Axes of a position, each with its own run of channels. 0: one.
    pub axis_count: i32,
    /// Channels of each of the first `axis_count` axes. All zero: equal shares.
    pub axis_dims: [i32; 8],
}

/// Sinusoids that are added to embeddings.
#[derive(Debug)]
pub struct Sinusoidal {
    handle: Handle<sys::posenc_sinusoidal>,
}

impl Sinusoidal {
    /// Builds the encoding.
    pub fn new(options: &SinusoidalOptions) -> Result<Self> {
        let has_dims = options.axis_dims != [0; 8];
        if has_dims && options.axis_count > 8 {
            let message = format!("axis_count is {}, but axis_dims has 8", options.axis_count);
            return Err(Error::new(Status::Range, message));
        }
        let raw = growing!(posenc_sinusoidal_options {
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
            axis_count: options.axis_count,
            axis_dims: if has_dims { options.axis_dims.as_ptr() } else { ptr::null() },
        });
        // SAFETY: `axis_dims` has an entry for each axis.
        let create = |handle, error| unsafe { sys::posenc_sinusoidal_create(&raw, handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_sinusoidal_destroy)? })
    }

    apply_methods! {
        /// Computes `output = input × input_scale + encoding`, with each sequence's first token at
        /// `offset`. An input of `None` gives the encoding alone.
        Option<View<'a>>, posenc_sinusoidal_apply, posenc_sinusoidal_apply_ex
    }
}
