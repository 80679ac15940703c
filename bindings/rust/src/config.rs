use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::sync::Arc;

use crate::error::check;
use crate::handle::{Extends, Handle, from_array};
use crate::sys::{self, posenc_config, posenc_error, posenc_status};
use crate::{
    AlibiOptions, Error, LearnedOptionsEx, Result, RopeOptions, RopeOptionsEx, SinusoidalOptionsEx,
    Status, T5Options, TemperatureOptions,
};

/// A model's `config.json` or GGUF file, read as exactly its positional encoding.
///
/// Layers count from 0. The options of a layer have the defaults in the fields that are the
/// caller's own, such as `threads` and `sequence_length`.
#[derive(Debug)]
pub struct Config {
    handle: Arc<Handle<posenc_config>>,
    /// What owns the memory: `handle` itself, but in a tower.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The first layer that is the same as this one, and can share its handles.
    pub same_as: usize,
    /// Query heads.
    pub heads: usize,
    /// Key heads.
    pub key_heads: usize,
    /// Channels of a query head.
    pub dim: usize,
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

    /// The names of the model's parts, such as "vision", "encoder", "decoder" or "indexer".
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
        let empty = growing!(posenc_config_layer_info {});
        let raw = self.query_layer(sys::posenc_config_describe_layer, layer, empty)?;
        Ok(LayerInfo {
            attends: raw.attends != 0,
            rope: raw.encodings & sys::POSENC_ENCODING_ROPE != 0,
            alibi: raw.encodings & sys::POSENC_ENCODING_ALIBI != 0,
            t5: raw.encodings & sys::POSENC_ENCODING_T5 != 0,
            temperature: raw.encodings & sys::POSENC_ENCODING_TEMPERATURE != 0,
            same_as: raw.same_as as usize,
            heads: raw.heads as usize,
            key_heads: raw.key_heads as usize,
            dim: raw.dim as usize,
        })
    }

    /// As [`rope_options_ex`](Self::rope_options_ex), but fails if the layer needs an option that
    /// [`RopeOptions`] lacks, as the GGUF files of Llama 3.1 do.
    pub fn rope_options(&self, layer: usize) -> Result<RopeOptions<'_>> {
        let empty = growing!(posenc_rope_options {});
        match self.query_layer(sys::posenc_config_rope_options, layer, empty) {
            // SAFETY: the arrays live as long as the config.
            Ok(raw) => unsafe { RopeOptions::from_raw(&raw) },
            Err(_) => self.rope_options_ex(layer).and_then(|_| {
                let message = format!("RopeOptions cannot hold layer {layer}; use rope_options_ex");
                Err(Error::new(Status::Unsupported, message))
            }),
        }
    }

    /// A layer's rotation, which is [`Layout::None`](crate::Layout::None) if it has none.
    pub fn rope_options_ex(&self, layer: usize) -> Result<RopeOptionsEx<'_>> {
        let empty = growing!(posenc_rope_options_ex {});
        let raw = self.query_layer(sys::posenc_config_rope_options, layer, empty)?;
        // SAFETY: the twin starts with the first struct, and the arrays live as long as the config.
        Ok(unsafe {
            RopeOptionsEx {
                frequency_factors: from_array(raw.frequency_factors, raw.pair_count.into()),
                ..RopeOptions::from_raw(&*raw.as_first())?.into()
            }
        })
    }

    /// A layer's ALiBi. Fails if it has none.
    pub fn alibi_options(&self, layer: usize) -> Result<AlibiOptions<'_>> {
        let empty = growing!(posenc_alibi_options {});
        let raw = self.query_layer(sys::posenc_config_alibi_options, layer, empty)?;
        Ok(AlibiOptions {
            heads: raw.heads,
            max_bias: raw.max_bias,
            scale: raw.scale,
            // SAFETY: there is a slope for each head, or none, and they live as long as the config.
            slopes: unsafe { from_array(raw.slopes, raw.heads) },
            ..AlibiOptions::default()
        })
    }

    /// The relative bias of a layer's self-attention. Fails if it has none.
    pub fn t5_options(&self, layer: usize) -> Result<T5Options> {
        let empty = growing!(posenc_t5_options {});
        let raw = self.query_layer(sys::posenc_config_t5_options, layer, empty)?;
        Ok(T5Options {
            bidirectional: raw.bidirectional != 0,
            heads: raw.heads,
            buckets: raw.buckets,
            max_distance: raw.max_distance,
            ..T5Options::default()
        })
    }

    /// A layer's temperature, which is [`Formula::None`](crate::Formula::None) if it has none.
    pub fn temperature_options(&self, layer: usize) -> Result<TemperatureOptions> {
        let empty = growing!(posenc_temperature_options {});
        let raw = self.query_layer(sys::posenc_config_temperature_options, layer, empty)?;
        Ok(TemperatureOptions::new(raw.formula.try_into()?, raw.original_length, raw.beta))
    }

    /// The table that is added to the embeddings. Fails if there is none.
    pub fn learned_options(&self) -> Result<LearnedOptionsEx<'_>> {
        let empty = growing!(posenc_learned_options_ex {});
        let raw = self.handle.query(sys::posenc_config_learned_options, empty)?;
        Ok(LearnedOptionsEx {
            row_offset: raw.row_offset,
            dim: raw.dim,
            max_positions: raw.max_positions,
            input_scale: raw.input_scale,
            padding_position: (raw.has_padding != 0).then_some(raw.padding_position),
            interpolation: raw.interpolation.try_into()?,
            grid_height: raw.grid_height,
            grid_width: raw.grid_width,
            align_corners: raw.align_corners != 0,
            antialias: raw.antialias != 0,
            ..LearnedOptionsEx::default()
        })
    }

    /// The sinusoids that are added to the embeddings. Fails if there are none.
    pub fn sinusoidal_options(&self) -> Result<SinusoidalOptionsEx<'_>> {
        let empty = growing!(posenc_sinusoidal_options_ex {});
        let raw = self.handle.query(sys::posenc_config_sinusoidal_options, empty)?;
        Ok(SinusoidalOptionsEx {
            order: raw.order.try_into()?,
            dim: raw.dim,
            base: raw.base,
            exponent_shift: raw.exponent_shift,
            input_scale: raw.input_scale,
            zero_pad: raw.zero_pad != 0,
            position_offset: raw.position_offset,
            padding_position: (raw.has_padding != 0).then_some(raw.padding_position),
            axis_count: raw.axis_count,
            // SAFETY: each axis has an entry, or none has, and they live as long as the config.
            axis_dims: unsafe { from_array(raw.axis_dims, raw.axis_count.into()) },
            ..SinusoidalOptionsEx::default()
        })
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

    fn query_layer<First, T: Extends<First>>(
        &self,
        fill: unsafe extern "C" fn(*const posenc_config, i32, *mut First, *mut posenc_error) -> i32,
        layer: usize,
        mut value: T,
    ) -> Result<T> {
        let layer = i32::try_from(layer).map_err(|_| {
            Error::new(Status::Range, format!("layer {layer} is outside the model"))
        })?;
        // SAFETY: the config is alive, and the function writes only to `value`.
        check(|error| unsafe { fill(self.raw(), layer, (&raw mut value).cast(), error) })?;
        Ok(value)
    }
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
