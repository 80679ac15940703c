use posenc::segments::Segment;
use posenc::*;

use crate::{assert_fails, assert_ratio};

fn model(name: &str) -> String {
    format!("../testing/models/{name}.json")
}

#[test]
fn a_config_gives_a_layers_rotation() -> Result<()> {
    let config = Config::load(model("phi3"))?;
    let (info, layer) = (config.describe()?, config.describe_layer(1)?);
    assert_eq!((info.family, info.layers, info.max_positions), ("phi3", 2, 64));
    assert!(layer.attends && layer.rope && !layer.alibi && !layer.t5 && !layer.temperature);
    assert_eq!((layer.same_as, layer.heads, layer.key_heads, layer.dim), (0, 2, 1, 4));

    let options = config.rope_options(1)?;
    assert_eq!(options.long_factors, [1.0, 4.0]);
    let rope = Rope::new(&RopeOptions { sequence_length: 17, ..options })?;
    drop(config);
    assert_ratio(rope.describe()?.frequencies[1], 0.0025);
    assert_ratio(rope.describe()?.amplitude, 1.224745);
    Ok(())
}

#[test]
fn a_config_gives_the_other_encodings() -> Result<()> {
    let bloom = Config::load(model("bloom"))?;
    let mut slope = [0.0];
    Alibi::new(&bloom.alibi_options(0)?)?.slopes(&mut slope)?;
    assert_eq!(slope, [0.5]);
    assert_fails(bloom.t5_options(0), Status::Unsupported, "layer");

    let t5 = Config::load(model("t5"))?;
    let decoder = T5Options { heads: 2, buckets: 8, max_distance: 20, ..Default::default() };
    assert_eq!(t5.t5_options(0)?, T5Options { bidirectional: true, ..decoder });
    assert_eq!(t5.t5_options(1)?, decoder);

    let llama4 = Config::load(model("llama4"))?;
    assert_eq!(llama4.temperature_options(3)?, TemperatureOptions::new(Formula::Llama4, 16, 0.25));
    Ok(())
}

#[test]
fn an_unknown_model_is_read_only_as_a_named_family() -> Result<()> {
    let json = std::fs::read(model("unknown")).unwrap();
    assert_fails(Config::parse(&json), Status::Unsupported, "homemade");
    assert!(Config::families().any(|family| family == "llama"));
    for config in [Config::parse_as(&json, "llama")?, Config::load_as(model("unknown"), "llama")?] {
        assert_ratio(Rope::new(&config.rope_options(0)?)?.describe()?.frequencies[1], 0.001);
    }
    Ok(())
}

#[test]
fn bad_paths_and_layers_are_errors() -> Result<()> {
    assert_fails(Config::load("absent.json"), Status::Io, "absent.json");
    assert_fails(Config::load(model("phi3") + "\0"), Status::Invalid, "NUL");
    for layer in [2, usize::MAX] {
        assert_fails(Config::load(model("phi3"))?.rope_options(layer), Status::Range, "layer");
    }
    Ok(())
}

#[test]
fn warnings_name_their_keys() -> Result<()> {
    let config = Config::load(model("warned"))?;
    let warnings: Vec<_> = config.warnings().collect();
    assert!(matches!(&warnings[..], [only] if only.contains("num_key_value_heads")));
    assert_eq!(Config::load(model("phi3"))?.warnings().count(), 0);
    Ok(())
}

#[test]
fn a_tower_outlives_its_config() -> Result<()> {
    let config = Config::load(model("t5"))?;
    assert!(config.towers().eq(["encoder", "decoder"]));
    assert_fails(config.tower("vision"), Status::Unsupported, "vision");
    assert!(config.tower("encoder")?.t5_options(0)?.bidirectional);
    let decoder = config.tower("decoder")?;
    drop(config);
    assert!(!decoder.t5_options(0)?.bidirectional);
    Ok(())
}

#[test]
fn a_prompts_ids_and_where_decoding_goes_on() -> Result<()> {
    let config = Config::load(model("qwen2_vl"))?;
    let prompt = config.positions::<i32>(&[Segment::text(3), Segment::image(4, 6)])?;
    assert_eq!((prompt.info.tokens, prompt.info.axes, prompt.info.next), (9, 3, 6.0));
    assert_eq!(prompt.values[24..], [3, 4, 5]);
    let (mut q, call) = ([1f32; 9 * 128], Call { ids: Some(prompt.ids()?), ..Call::default() });
    let q = ViewMut::new(&mut q, Shape::matrix(9, 128))?;
    Rope::new(&config.rope_options(0)?)?.apply_ex(&[q.into()], &[q], &call)?;

    assert_eq!(config.positions::<i64>(&[Segment::video(2, 2, 4, 0.0)])?.values[9..], [1, 0, 1]);
    assert_eq!(config.positions::<i64>(&[])?.values, []);
    let backwards = config.describe_positions(&[Segment::video(2, 2, 4, -1.0)]);
    assert_fails(backwards, Status::Invalid, "seconds_per_frame");
    Ok(())
}

#[test]
fn fractional_ids_need_floats() -> Result<()> {
    let (config, image) = (Config::load(model("dinov3"))?, [Segment::image(2, 2)]);
    assert!(config.positions::<f64>(&image)?.info.fractional);
    assert_fails(config.positions::<i64>(&image), Status::Range, "ids");
    Ok(())
}

#[test]
fn a_config_gives_added_embeddings() -> Result<()> {
    let (roberta, padding_position) = (Config::load(model("roberta"))?, Some(-1));
    let table = LearnedOptions { dim: 8, max_positions: 8, row_offset: 2, ..Default::default() };
    assert_eq!(roberta.learned_options()?, LearnedOptions { padding_position, ..table });
    assert_fails(roberta.sinusoidal_options(), Status::Unsupported, "sinusoid");
    let config = Config::load(model("m2m"))?;
    let m2m = config.sinusoidal_options()?;
    assert_eq!((m2m.dim, m2m.position_offset, m2m.padding_position), (16, 2, padding_position));
    assert_eq!((m2m.order, m2m.exponent_shift, m2m.input_scale), (Order::SinCos, 1.0, 4.0));
    Ok(())
}

#[test]
fn a_gguf_file_gives_its_frequency_factors() -> Result<()> {
    let config = Config::load("../testing/models/llama.gguf")?;
    assert_ratio(Rope::new(&config.rope_options(0)?)?.describe()?.frequencies[1], 0.002);
    Ok(())
}

#[test]
fn a_config_gives_latent_attentions_slice_and_scale() -> Result<()> {
    let config = Config::load(model("latent"))?;
    let (whole, slice) = (config.rope_options(0)?, config.rope_slice_options(0)?);
    assert_eq!((whole.dim, whole.rotary_start, slice.dim, slice.rotary_start), (16, 12, 4, 0));
    let layer = config.describe_layer(0)?;
    assert_eq!((layer.softmax_scale, layer.output_rotation), (0.25, false));
    assert!(Config::parse(r#"{"model_type": "deepseek_v4"}"#)?.describe_layer(0)?.output_rotation);
    Ok(())
}

#[test]
fn a_config_gives_a_relative_map() -> Result<()> {
    let config = Config::load(model("deberta"))?;
    assert!(config.describe_layer(0)?.relative);
    let map = RelativeOptions {
        map: RelativeMap::Deberta,
        buckets: 8,
        max_distance: 64,
        ..Default::default()
    };
    assert_eq!(config.relative_options(0)?, map);
    assert_fails(Config::load(model("phi3"))?.relative_options(0), Status::Unsupported, "layer");
    Ok(())
}
