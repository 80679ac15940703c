use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::sync::Arc;

use crate::error::check;
use crate::handle::Handle;
use crate::sys::{self, posenc_config, posenc_error, posenc_status};
use crate::{
    AlibiOptions, Error, LearnedOptions, RelativeOptions, Result, RopeOptions, SinusoidalOptions,
    Status, T5Options, TemperatureOptions,
};

/// A model's `config.json` or GGUF file, read as exactly its positional encoding.
///
/// Layers count from 0. The options of a layer have the defaults in the fields that are the
/// caller's own, such as `threads` and `sequence_length`.
#[derive(Debug)]
pub struct Config {
    handle: Arc<Handle<posenc_config>>,
    /// The config that owns the memory, which is `handle` itself unless this is a tower.
    whole: Arc<Handle<posenc_config>>,
}

/// What a config says of the whole model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConfigInfo {
    /// Number of layers, attending or not.
    pub layers: usize,
    /// The advertised context length; 0 where the model has none.
    pub max_positions: i64,
    /// The model type that the text model was read as.
    pub family: &'static str,
}

/// What a config says of one layer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerInfo {
    /// False without softmax attention, as in a Mamba layer.
    pub attends: bool,
    /// Whether it uses [`Config::rope_options`].
    pub rope: bool,
    /// Whether it uses [`Config::alibi_options`].
    pub alibi: bool,
    /// Whether it uses [`Config::t5_options`].
    pub t5: bool,
    /// Whether it uses [`Config::temperature_options`].
    pub temperature: bool,
    /// Whether it uses [`Config::relative_options`].
    pub relative: bool,
    /// Whether attention's output is turned back, by its rotation's inverse operation.
    pub output_rotation: bool,
    /// The first layer that is the same as this one, and can share its handles.
    pub same_as: usize,
    /// Query heads.
    pub heads: usize,
    /// Key heads.
    pub key_heads: usize,
    /// Channels of a query head.
    pub dim: usize,
    /// The whole factor on q·k before the softmax; 0 without one.
    pub softmax_scale: f64,
}

macro_rules! options_queries {
    ($($(#[$doc:meta])* $name:ident($($layer:ident)?) -> $options:ty = $fill:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $layer: usize)?) -> Result<$options> {
            $(let $layer = layer_index($layer)?;)?
            let mut raw = <$options>::empty_raw();
            // SAFETY: the function writes only to `raw`, whose arrays live as long as the config.
            unsafe {
                check(|error| sys::$fill(self.raw(), $($layer,)? &mut raw, error))?;
                <$options>::from_raw(&raw)
            }
        }
    )*};
}

impl Config {
    /// Reads a file. An unknown model type is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = c_string("path", path.as_ref().as_os_str().as_encoded_bytes())?;
        // SAFETY: the path ends in NUL.
        Self::new(|config, error| unsafe { sys::posenc_config_load(path.as_ptr(), config, error) })
    }

    /// Reads a file as one of the known [`families`](Self::families), or a GGUF file as one of
    /// llama.cpp's architectures, whatever it says.
    pub fn load_as(path: impl AsRef<Path>, family: &str) -> Result<Self> {
        let path = c_string("path", path.as_ref().as_os_str().as_encoded_bytes())?;
        let family = c_string("family", family.as_bytes())?;
        // SAFETY: both strings end in NUL.
        Self::new(|config, error| unsafe {
            sys::posenc_config_load_as(path.as_ptr(), family.as_ptr(), config, error)
        })
    }

    /// Reads JSON text, or a whole GGUF file. An unknown model type is refused.
    pub fn parse(json: impl AsRef<[u8]>) -> Result<Self> {
        let json = json.as_ref();
        // SAFETY: the length is the text's own.
        Self::new(|config, error| unsafe {
            sys::posenc_config_parse(json.as_ptr().cast(), json.len(), config, error)
        })
    }

    /// As [`load_as`](Self::load_as), from the file's bytes.
    pub fn parse_as(json: impl AsRef<[u8]>, family: &str) -> Result<Self> {
        let (json, family) = (json.as_ref(), c_string("family", family.as_bytes())?);
        let (text, family) = (json.as_ptr().cast(), family.as_ptr());
        // SAFETY: the length is the text's own, and the family ends in NUL.
        Self::new(|config, error| unsafe {
            sys::posenc_config_parse_as(text, json.len(), family, config, error)
        })
    }

    /// The known model types.
    pub fn families() -> impl Iterator<Item = &'static str> {
        // SAFETY: it gives a static string, or NULL past the last.
        (0..).map_while(|index| unsafe { static_name(sys::posenc_config_family(index)) })
    }

    /// What the result does not follow in the file, key by key. Show these to the user.
    pub fn warnings(&self) -> impl Iterator<Item = Cow<'_, str>> {
        // SAFETY: it gives a string that lives as long as the config, or NULL past the last.
        (0..).map_while(|index| unsafe {
            let text = sys::posenc_config_warning(self.raw(), index);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        })
    }

    /// The names of the model's towers, such as "vision", "audio", "encoder" or "decoder".
    pub fn towers(&self) -> impl Iterator<Item = &'static str> {
        // SAFETY: it gives a static string, or NULL past the last.
        (0..).map_while(|index| unsafe {
            static_name(sys::posenc_config_tower_name(self.raw(), index))
        })
    }

    /// One of [`towers`](Self::towers), with warnings of its own. It may outlive this config.
    pub fn tower(&self, name: &str) -> Result<Self> {
        extern "C" fn keep(_: *mut posenc_config) {}
        let name = c_string("name", name.as_bytes())?;
        // SAFETY: the name ends in NUL, and `whole` keeps the tower alive.
        let find = |tower: *mut *mut posenc_config, error| unsafe {
            sys::posenc_config_tower(self.raw(), name.as_ptr(), tower.cast(), error)
        };
        Ok(Self { handle: Arc::new(Handle::new(find, keep)?), whole: self.whole.clone() })
    }

    /// What the config says of the whole model.
    pub fn describe(&self) -> Result<ConfigInfo> {
        let raw =
            self.handle.query(sys::posenc_config_describe, growing!(posenc_config_info {}))?;
        // SAFETY: it is a static string.
        let family = unsafe { static_name(raw.family) }.unwrap_or_default();
        Ok(ConfigInfo { layers: raw.layers as usize, max_positions: raw.max_positions, family })
    }

    /// What the config says of one layer.
    pub fn describe_layer(&self, layer: usize) -> Result<LayerInfo> {
        let (layer, mut raw) = (layer_index(layer)?, growing!(posenc_config_layer_info {}));
        // SAFETY: the function writes only to `raw`.
        check(|error| unsafe {
            sys::posenc_config_describe_layer(self.raw(), layer, &mut raw, error)
        })?;
        Ok(LayerInfo {
            attends: raw.attends != 0,
            rope: raw.encodings & sys::POSENC_ENCODING_ROPE != 0,
            alibi: raw.encodings & sys::POSENC_ENCODING_ALIBI != 0,
            t5: raw.encodings & sys::POSENC_ENCODING_T5 != 0,
            temperature: raw.encodings & sys::POSENC_ENCODING_TEMPERATURE != 0,
            relative: raw.encodings & sys::POSENC_ENCODING_RELATIVE != 0,
            output_rotation: raw.encodings & sys::POSENC_ENCODING_OUTPUT_ROTATION != 0,
            same_as: raw.same_as as usize,
            heads: raw.heads as usize,
            key_heads: raw.key_heads as usize,
            dim: raw.dim as usize,
            softmax_scale: raw.softmax_scale,
        })
    }

    options_queries! {
        /// A layer's rotation, which is [`Layout::None`](crate::Layout::None) if it has none.
        rope_options(layer) -> RopeOptions<'_> = posenc_config_rope_options;
        /// A layer's rotation of a head that holds only the rotated channels. Fails if it has none.
        rope_slice_options(layer) -> RopeOptions<'_> = posenc_config_rope_slice_options;
        /// A layer's ALiBi. Fails if it has none.
        alibi_options(layer) -> AlibiOptions<'_> = posenc_config_alibi_options;
        /// The relative bias of a layer's self-attention. Fails if it has none.
        t5_options(layer) -> T5Options = posenc_config_t5_options;
        /// The map of a layer's relative encoding, or of its T5 bias. Fails if it has neither.
        relative_options(layer) -> RelativeOptions<'_> = posenc_config_relative_options;
        /// A layer's temperature, which is [`Formula::None`](crate::Formula::None) if it has none.
        temperature_options(layer) -> TemperatureOptions = posenc_config_temperature_options;
        /// The table that is added to the embeddings. Fails if there is none.
        learned_options() -> LearnedOptions = posenc_config_learned_options;
        /// The sinusoids that are added to the embeddings. Fails if there are none.
        sinusoidal_options() -> SinusoidalOptions<'_> = posenc_config_sinusoidal_options;
    }

    pub(crate) fn raw(&self) -> *const posenc_config {
        self.handle.raw()
    }

    fn new(
        create: impl FnOnce(*mut *mut posenc_config, *mut posenc_error) -> posenc_status,
    ) -> Result<Self> {
        let handle = Arc::new(Handle::new(create, sys::posenc_config_destroy)?);
        Ok(Self { whole: handle.clone(), handle })
    }
}

fn layer_index(layer: usize) -> Result<i32> {
    let outside = |_| Error::new(Status::Range, format!("layer {layer} is outside the model"));
    layer.try_into().map_err(outside)
}

fn c_string(name: &str, text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(Status::Invalid, format!("{name} contains a NUL")))
}

/// # Safety
/// `name` is NULL or a static string.
unsafe fn static_name(name: *const c_char) -> Option<&'static str> {
    // SAFETY: the caller's promise.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?.to_str().ok()
}
