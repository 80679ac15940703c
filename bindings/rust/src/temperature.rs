use crate::handle::Handle;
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

/// Describes a temperature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TemperatureOptions {
    /// Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP.
    pub threads: i32,
    /// The instruction set.
    pub isa: Isa,
    /// How the factor grows.
    pub formula: Formula,
    /// L, in tokens.
    pub original_length: i64,
    /// Zero where the formula has none.
    pub beta: f64,
}

impl TemperatureOptions {
    /// A formula and its constants, with the default threads and instruction set.
    pub fn new(formula: Formula, original_length: i64, beta: f64) -> Self {
        Self { threads: 0, isa: Isa::Auto, formula, original_length, beta }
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
        let raw = growing!(posenc_temperature_options {
            threads: options.threads,
            isa: options.isa as i32,
            formula: options.formula as i32,
            original_length: options.original_length,
            beta: options.beta,
        });
        // SAFETY: the options point to nothing.
        let create = |handle, error| unsafe { sys::posenc_temperature_create(&raw, handle, error) };
        Ok(Self { handle: Handle::new(create, sys::posenc_temperature_destroy)? })
    }

    apply_methods! {
        /// Scales queries of any width, with each sequence's first token at `offset`.
        View<'a>, posenc_temperature_apply, posenc_temperature_apply_ex
    }
}
