use crate::handle::Handle;
use crate::{Result, View, sys};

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
    SinusoidalOptions<'a> = posenc_sinusoidal_options {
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
        /// Added to each position. It is 2 for M2M100 and XGLM.
        position_offset: i64,
        /// The position, before `position_offset` is added, whose encoding is zero.
        padding_position: Option<i64> => has_padding,
        /// Axes of a position, each with its own run of channels. 0: as `axis_dims`, or one.
        axis_count: i32,
        /// Channels of each axis. Empty: equal widths.
        axis_dims: &'a [i32] => axis_count,
    }
}

/// Sinusoids that are added to embeddings.
#[derive(Debug)]
pub struct Sinusoidal {
    handle: Handle<sys::posenc_sinusoidal>,
}

impl Sinusoidal {
    /// Builds the encoding.
    pub fn new(options: &SinusoidalOptions<'_>) -> Result<Self> {
        let (create, destroy) = (sys::posenc_sinusoidal_create, sys::posenc_sinusoidal_destroy);
        Ok(Self { handle: Handle::create(&options.to_raw()?, create, destroy)? })
    }

    apply_methods! {
        /// Computes `output = input × input_scale + encoding`, with each sequence's first token at
        /// `offset`. An input of `None` gives the encoding alone.
        Option<View<'a>>, posenc_sinusoidal_apply_ex
    }
}
