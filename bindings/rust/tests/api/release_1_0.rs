//! A program written against release 1.0, in the forms that an addition would break. It passes on
//! that release's crate too, so it uses nothing newer.

use std::ptr::null_mut;

use posenc::sys::*;
use posenc::*;

/// Compiles only while each struct has just these fields.
macro_rules! exhaustive {
    ($($name:ident { $($field:ident)* })*) => {$(
        const _: fn($name) -> $name = |$name { $($field),* }| $name { $($field),* };
    )*};
}

exhaustive! {
    Call { threads operation offset offsets cu_seqlens ids key_offset key_ids slots }
    RopeOptions { threads isa layout dim rotary_dim rotary_start base cache_positions
        sequence_length float32_angles scaling factor original_length amplitude softmax_multiplier
        low_frequency_factor high_frequency_factor beta_fast beta_slow mscale mscale_all_dim
        long_amplitude fraction no_truncate short_factors long_factors frequencies axis_layout
        axis_count sections pair_axes block_dim }
    SinusoidalOptions { threads isa order dim base cache_positions exponent_shift input_scale
        zero_pad }
    LearnedOptions { threads isa row_offset dim max_positions input_scale }
    AlibiOptions { threads isa heads first_head max_bias scale slopes }
    T5Options { threads isa bidirectional heads buckets max_distance }
    TemperatureOptions { threads isa formula original_length beta }
    ReropeOptions { threads isa window leak scale rope }
    Shape { start batch seq heads dim batch_stride seq_stride head_stride }
    Error { status message }
    posenc_error { status message }
    posenc_tensor { data dtype device batch seq heads dim batch_stride seq_stride head_stride }
    posenc_call { size threads operation sequence_count offset offsets cu_seqlens ids key_offset
        key_ids slots }
    posenc_rope_options { size threads isa layout dim rotary_dim rotary_start base cache_positions
        sequence_length float32_angles scaling factor original_length amplitude softmax_multiplier
        low_frequency_factor high_frequency_factor beta_fast beta_slow mscale mscale_all_dim
        long_amplitude fraction no_truncate pair_count short_factors long_factors frequencies
        axis_layout axis_count sections pair_axes block_dim }
    posenc_rope_info { size isa pair_count axis_count cache_positions amplitude softmax_multiplier
        frequencies pair_axes }
    posenc_rope_tables { size columns rows reserved cos sin }
    posenc_sinusoidal_options { size threads isa order dim base cache_positions exponent_shift
        input_scale zero_pad reserved }
    posenc_learned_options { size threads isa row_offset dim max_positions input_scale weights }
    posenc_alibi_options { size threads isa reserved heads first_head max_bias scale slopes }
    posenc_t5_options { size threads isa bidirectional heads buckets max_distance weights }
    posenc_temperature_options { size threads isa formula original_length beta }
    posenc_rerope_options { size threads isa reserved window leak scale rope }
    posenc_config_info { size layers max_positions family }
    posenc_config_layer_info { size attends encodings same_as heads key_heads dim }
}

mod engine {
    pub struct Norm;
    pub struct Segment;
    pub struct Positions;
    pub struct Interpolation;
    pub struct Q8_0;
}

#[test]
fn a_glob_import_leaves_an_engines_own_names_alone() {
    use engine::*;
    use posenc::*;
    let _ = (Norm, Segment, Positions, Interpolation, Q8_0);
    let index = |axis| match axis {
        Axis::Batch => 0,
        Axis::Seq => 1,
        Axis::Heads => 2,
        Axis::Dim => 3,
    };
    assert_eq!(index(Axis::Heads), 2);
}

#[test]
fn arguments_are_still_inferred_and_coerced() -> Result<()> {
    let new: fn(&RopeOptions<'_>) -> Result<Rope> = Rope::new;
    let options = Box::new(RopeOptions::new(Layout::Half, 2));
    let mut x = [1f32, 0.0, 1.0, 0.0];
    let view = ViewMut::new(&mut x, Shape::matrix(2, 2))?;
    new(&options)?.apply_ex(&[view.into()], &[view], &Default::default())?;
    let learned = Learned::with_weights(&Default::default(), vec![1.0; 4], Shape::matrix(2, 2))?;
    let Tables { columns: _, rows: _, cos, sin } =
        Tables { columns: TableColumns::PerPair, rows: TableRows::ByToken, cos: view, sin: view };
    learned.apply_ex(cos, sin, &Default::default())?;
    assert_eq!(x[..2], [2.0, 1.0]);
    assert!((x[2] - 1.540302).abs() < 1e-6 && (x[3] - 1.841471).abs() < 1e-6);
    Ok(())
}

#[test]
fn the_library_takes_the_raw_structs() {
    let config = cr#"{"model_type": "llama", "hidden_size": 2, "num_attention_heads": 1}"#;
    let mut options =
        posenc_rope_options { size: size_of::<posenc_rope_options>() as u32, ..Default::default() };
    let call =
        posenc_call { size: size_of::<posenc_call>() as u32, offset: 1, ..Default::default() };
    let (mut model, mut rope, error) = (null_mut(), null_mut(), null_mut());
    let mut x = [1f32, 0.0];
    // SAFETY: each struct has its size, and the view is within `x`.
    unsafe {
        assert_eq!(
            posenc_config_parse(config.as_ptr(), config.count_bytes(), &mut model, error),
            0
        );
        assert_eq!(posenc_config_rope_options(model, 0, &mut options, error), POSENC_OK);
        assert_eq!(posenc_rope_create(&options, &mut rope, error), POSENC_OK);
        let view = posenc_tensor_bshd(x.as_mut_ptr().cast(), POSENC_F32, 1, 1, 1, 2);
        assert_eq!(posenc_rope_apply_ex(rope, &view, &view, 1, &call, error), POSENC_OK);
        posenc_rope_destroy(rope);
        posenc_config_destroy(model);
    }
    assert!((x[0] - 0.540302).abs() < 1e-6 && (x[1] - 0.841471).abs() < 1e-6);
}
