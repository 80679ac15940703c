#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

mod alibi;
mod call;
#[cfg(feature = "config")]
mod config;
mod error;
mod handle;
mod isa;
mod learned;
mod rerope;
mod rope;
mod rope_options;
mod shape;
mod sinusoidal;
pub mod sys;
mod t5;
mod temperature;
mod view;
mod weights;

pub use alibi::{Alibi, AlibiOptions};
pub use call::{Call, Operation};
#[cfg(feature = "config")]
pub use config::{Config, ConfigInfo, LayerInfo};
pub use error::{Error, Result, Status};
pub use isa::Isa;
pub use learned::{Learned, LearnedOptions};
pub use rerope::{Rerope, ReropeOptions, ReropePart};
pub use rope::{Rope, RopeInfo, TableColumns, TableRows, Tables};
pub use rope_options::{AxisLayout, Layout, RopeOptions, Scaling};
pub use shape::{Axis, Shape};
pub use sinusoidal::{Order, Sinusoidal, SinusoidalOptions};
pub use t5::{T5, T5Options};
pub use temperature::{Formula, Temperature, TemperatureOptions};
pub use view::{Bf16, F16, Id, Ids, Value, View, ViewMut};
pub use weights::Weights;

/// The release of the library that is loaded, as major × 10000 + minor × 100 + patch.
pub fn version() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { sys::posenc_version() }
}
