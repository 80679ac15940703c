#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;
#[macro_use]
mod options;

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
pub mod parts;
mod plan;
mod relative;
mod rerope;
mod rope;
mod rope_options;
#[cfg(feature = "config")]
pub mod segments;
mod shape;
mod sinusoidal;
pub mod sys;
mod t5;
mod temperature;
mod threads;
mod view;
mod weights;

pub use alibi::{Alibi, AlibiOptions};
pub use call::{Call, Operation};
#[cfg(feature = "config")]
pub use config::{Config, ConfigInfo, LayerInfo};
pub use element::{Bf16, F16, Id, Value};
pub use error::{Error, Result, Status};
pub use isa::Isa;
pub use learned::{Learned, LearnedInterpolation, LearnedOptions};
pub use plan::RopePlan;
pub use relative::{
    Beyond, Gradients, Relative, RelativeAxis, RelativeMap, RelativeOptions, Terms,
};
pub use rerope::{Rerope, ReropeOptions, ReropePart};
pub use rope::{Rope, RopeInfo, TableColumns, TableRows, Tables};
pub use rope_options::{AxisLayout, Layout, RopeOptions, Scaling};
pub use shape::{Axis, Shape};
pub use sinusoidal::{Order, Sinusoidal, SinusoidalOptions};
pub use t5::{T5, T5Options};
pub use temperature::{Formula, Temperature, TemperatureOptions};
pub use threads::{Job, Pool};
pub use view::{Ids, View, ViewMut};
pub use weights::Weights;

/// A worker cannot outlive its encoding.
///
/// ```compile_fail,E0505
/// # use posenc::{Layout, Rope, RopeOptions};
/// let rope = Rope::new(&RopeOptions::new(Layout::Half, 4)).unwrap();
/// let worker = rope.worker(0, 2);
/// drop(rope);
/// worker.describe();
/// ```
#[cfg(doctest)]
struct WorkerBorrows;

/// The release of the library that is loaded, as major × 10000 + minor × 100 + patch.
pub fn version() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { sys::posenc_version() }
}
