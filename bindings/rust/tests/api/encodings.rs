//! The encodings other than RoPE.

use posenc::*;

use crate::{R, X, assert_close, assert_fails, plain, rotated, written};

#[test]
fn sinusoids_follow_their_convention() -> Result<()> {
    let (shape, options) =
        (Shape::matrix(1, 4), SinusoidalOptions { dim: 4, ..Default::default() });
    let whisper = SinusoidalOptions { order: Order::SinCos, exponent_shift: 1.0, ..options };
    let output = written(shape, |output| Sinusoidal::new(&whisper)?.apply(None, output, 1))?;
    assert_close(&output, &[0.841471, 0.0001, 0.540302, 1.0]);

    let scaled = Sinusoidal::new(&SinusoidalOptions { input_scale: 2.0, ..options })?;
    let output = written(shape, |to| scaled.apply_ex(View::new(&X, shape)?, to, &Call::at(1)))?;
    assert_close(&output, &[2.841471, 4.540302, 6.01, 8.99995]);
    Ok(())
}

#[test]
fn learned_rows_start_at_their_offset() -> Result<()> {
    let rows: Vec<f32> = (0..514u16).map(f32::from).collect();
    let options = LearnedOptions { row_offset: 2, ..Default::default() };
    let mut learned = Learned::with_weights(&options, &rows[..], Shape::matrix(514, 1))?;
    let at = |position| written(Shape::matrix(1, 1), |to| learned.apply(None, to, position));
    assert_eq!([at(0)?, at(511)?], [[2.0], [513.0]]);
    assert_fails(at(512), Status::Range, "512");
    assert!(learned.weights_mut().is_none());
    Ok(())
}

#[test]
fn a_learned_table_takes_a_training_step() -> Result<()> {
    let options = LearnedOptions { dim: 4, max_positions: 2, ..Default::default() };
    let (mut learned, row) = (Learned::new(&options)?, Shape::matrix(1, 4));
    assert_eq!(learned.weights()[..4], [0.0, 1.0, 0.0, 1.0]);

    let mut gradient = [0f32; 8];
    let view = ViewMut::new(&mut gradient, learned.weights_shape()?)?;
    learned.accumulate_gradient(View::new(&X, row)?, view, &Call::at(0))?;
    for (weight, step) in learned.weights_mut().unwrap().iter_mut().zip(gradient) {
        *weight -= step;
    }
    let output = written(row, |output| learned.apply_ex(None, output, &Call::at(0)))?;
    assert_eq!(output, [-1.0, -1.0, -3.0, -3.0]);
    Ok(())
}

#[test]
fn t5_reads_its_weights_on_every_call() -> Result<()> {
    let options = T5Options { bidirectional: true, ..Default::default() };
    let (weights, table) = ((0..9u8).map(f32::from).collect::<Vec<_>>(), Shape::matrix(8, 1));
    let mut t5 = T5::new(&options, weights, Shape { start: 1, ..table })?;
    assert_eq!(t5.weights_shape()?.start, 1);
    // The query at 1 has the keys at 0, 1 and 2 in the buckets 1, 0 and 5.
    let scores = Shape::matrix(1, 3);
    assert_eq!(written(scores, |output| t5.apply(None, output, 1))?, [2.0, 1.0, 6.0]);
    t5.weights_mut().unwrap()[6] = -6.0;
    assert_eq!(written(scores, |to| t5.apply_ex(None, to, &Call::at(1)))?, [2.0, 1.0, -6.0]);

    let mut gradient = [0f32; 8];
    let view = ViewMut::new(&mut gradient, table)?;
    t5.accumulate_gradient(View::new(&X, scores)?, view, &Call::at(1))?;
    assert_eq!(gradient, [2.0, 1.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn alibi_biases_a_shard_by_distance() -> Result<()> {
    let alibi = Alibi::new(&AlibiOptions { heads: 8, first_head: 1, ..Default::default() })?;
    let (mut slopes, scores) = ([0.0; 2], Shape::matrix(1, 2));
    alibi.slopes(&mut slopes)?;
    assert_eq!(slopes, [0.25, 0.125]);
    assert_eq!(written(scores, |to| alibi.apply(View::new(&X, scores)?, to, 2))?, [0.5, 1.75]);

    let own = Alibi::new(&AlibiOptions { heads: 1, slopes: &[3.0], ..Default::default() })?;
    let call = Call { key_ids: Some(Ids::new(&[0, 4])?), key_offset: 1, ..Call::at(6) };
    assert_eq!(written(scores, |output| own.apply_ex(None, output, &call))?, [-15.0, -3.0]);
    Ok(())
}

#[test]
fn temperature_scales_late_queries() -> Result<()> {
    let temperature = Temperature::new(&TemperatureOptions::new(Formula::LogN, 4, 0.0))?;
    let mut queries = X;
    let view = ViewMut::new(&mut queries, Shape::matrix(1, 4))?;
    temperature.apply(view, view, 15)?;
    let inverse = Call { operation: Operation::Inverse, ..Call::at(255) };
    temperature.apply_ex(view, view, &inverse)?;
    assert_close(&queries, &[0.5, 1.0, 1.5, 2.0]);
    Ok(())
}

#[test]
fn rerope_holds_far_keys_at_the_window() -> Result<()> {
    let rerope = Rerope::new(&ReropeOptions::new(plain(), 1))?;
    let (keys, row) = (X.repeat(4), Shape::matrix(1, 4));
    let (q, k) = (View::new(&X, row)?, View::new(&keys, Shape::matrix(4, 4))?);
    let far: f32 = X.iter().zip(rotated(&plain(), &X, 1)?).map(|(x, r)| x * r).sum();
    let expected = [far, far, 30.0, f32::NEG_INFINITY];
    assert_close(&written(row, |scores| rerope.apply(q, k, scores, 2))?, &expected);
    let call = Call { key_offset: 5, ..Call::at(7) };
    assert_close(&written(row, |scores| rerope.apply_ex(q, k, scores, &call))?, &expected);
    assert_close(&written(row, |to| rerope.rotate(q, to, ReropePart::FarQuery, &Call::at(9)))?, &R);
    Ok(())
}

#[test]
fn sinusoids_with_axes_an_offset_and_padding() -> Result<()> {
    let mut options = SinusoidalOptions {
        dim: 6,
        position_offset: 2,
        padding_position: Some(-1),
        axis_dims: &[2, 4],
        ..Default::default()
    };
    let ids = Some(Ids::with_shape(&[1, -1], Shape::bshd(1, 1, 2, 1))?);
    let (sinusoidal, call) = (Sinusoidal::new(&options)?, Call { ids, ..Call::default() });
    let row = written(Shape::matrix(1, 6), |to| sinusoidal.apply_ex(None, to, &call))?;
    assert_close(&row, &[3f32.sin(), 3f32.cos(), 0.0, 0.0, 0.0, 0.0]);
    options.axis_count = 3;
    assert_fails(Sinusoidal::new(&options), Status::Invalid, "axis_dims has 2");
    Ok(())
}

#[test]
fn a_table_is_resampled_past_its_class_token() -> Result<()> {
    let options = LearnedOptions {
        interpolation: LearnedInterpolation::Bilinear,
        grid_height: 1,
        grid_width: 2,
        align_corners: true,
        ..Default::default()
    };
    let learned = Learned::with_weights(&options, vec![9.0, 0.0, 3.0], Shape::matrix(3, 1))?;
    let resampled = |rows| written(Shape::matrix(rows, 1), |to| learned.resample(1, 4, to));
    assert_close(&resampled(5)?, &[9.0, 0.0, 1.0, 2.0, 3.0]);
    assert_fails(resampled(4), Status::Invalid, "out");
    Ok(())
}
