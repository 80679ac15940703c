#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

mod alibi;
mod call;
#[cfg(feature = "config")]
mod config;
#[cfg(feature = "cuda")]
pub mod cuda;
mod element;
mod error;
mod handle;
mod isa;
mod learned;
mod parts;
mod rerope;
mod rope;
mod rope_options;
#[cfg(feature = "config")]
mod segments;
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
pub use element::{Bf16, F8E4M3, F8E5M2, F16, Id, Q4_0, Q8_0, Value};
pub use error::{Error, Result, Status};
pub use isa::Isa;
pub use learned::{Interpolation, Learned, LearnedOptions};
pub use parts::{Norm, NormKind, RopePart};
pub use rerope::{Rerope, ReropeOptions, ReropePart};
pub use rope::{Rope, RopeInfo, TableColumns, TableRows, Tables};
pub use rope_options::{AxisLayout, Layout, RopeOptions, Scaling};
#[cfg(feature = "config")]
pub use segments::{Positions, PositionsInfo, Segment};
pub use shape::{Axis, Shape};
pub use sinusoidal::{Order, Sinusoidal, SinusoidalOptions};
pub use t5::{T5, T5Options};
pub use temperature::{Formula, Temperature, TemperatureOptions};
pub use view::{Ids, View, ViewMut};
pub use weights::Weights;

/// The release of the library that is loaded, as major × 10000 + minor × 100 + patch.
pub fn version() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { sys::posenc_version() }
}
