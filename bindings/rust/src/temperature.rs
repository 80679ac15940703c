use crate::handle::Handle;
use crate::options::Growing;
use crate::{Isa, Result, View, sys};

c_enum! {
    /// The factor at position i, with L the original length.
    Formula {
        /// 1 + beta ln(1 + ⌊(i + 1) / L⌋): iRoPE, on Llama 4's NoPE layers.
        Llama4 = POSENC_TEMPERATURE_LLAMA4,
        /// 1 + beta ln(1 + ⌊i / L⌋).
        Ministral3 = POSENC_TEMPERATURE_MINISTRAL3,
        /// max(1, ln(i + 1) / ln L).
        LogN = POSENC_TEMPERATURE_LOG_N,
        /// 1, for a layer without a temperature.
        None = POSENC_TEMPERATURE_NONE,
    }
}

options! {
    /// Describes a temperature.
    TemperatureOptions = posenc_temperature_options {
        /// How the factor grows.
        formula: Formula,
        /// L, in tokens.
        original_length: i64,
        /// Zero where the formula has none.
        beta: f64,
    }
}

impl TemperatureOptions {
    /// A formula and its constants, with the default threads and instruction set.
    pub fn new(formula: Formula, original_length: i64, beta: f64) -> Self {
        Self { threads: 0, isa: Isa::Auto, formula, original_length, beta, _growing: Growing }
    }
}

/// Multiplies each query by a factor that grows with its position.
#[derive(Debug)]
pub struct Temperature {
    handle: Handle<sys::posenc_temperature>,
}

impl Temperature {
    /// Builds the temperature.
    pub fn new(options: &TemperatureOptions) -> Result<Self> {
        let (create, destroy) = (sys::posenc_temperature_create, sys::posenc_temperature_destroy);
        Ok(Self { handle: Handle::create(&options.to_raw()?, create, destroy)? })
    }

    apply_methods! {
        /// Scales queries of any width, with each sequence's first token at `offset`.
        View<'a>, posenc_temperature_apply_ex
    }
}
