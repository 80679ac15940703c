//! What keeps safe code inside its buffers.

use posenc::*;

use crate::{R, X, assert_close, assert_fails, plain, written};

#[test]
fn a_view_must_fit_its_buffer() {
    let (mut buffer, dense) = ([0f32; 24], Shape::bshd(1, 2, 3, 4));
    assert!(ViewMut::new(&mut buffer, dense).is_ok());
    for shape in [
        Shape { start: 1, ..dense },
        Shape { start: usize::MAX, ..dense },
        Shape { batch: 2, ..dense },
        Shape { dim: 5, ..dense },
        Shape { head_stride: 5, ..dense },
        Shape { start: 11, seq_stride: -12, ..dense },
        Shape { seq_stride: i64::MIN, ..dense },
        Shape { seq: 5, seq_stride: 1 << 62, ..dense },
        Shape { batch: usize::MAX, batch_stride: 0, ..dense },
    ] {
        assert_fails(View::new(&buffer, shape), Status::Range, "24 elements");
        assert_fails(Ids::with_shape(&buffer, shape), Status::Range, "24 elements");
        assert_fails(T5::new(&T5Options::default(), &buffer[..], shape), Status::Range, "24");
        assert_fails(ViewMut::new(&mut buffer, shape), Status::Range, "24 elements");
    }
}

#[test]
fn narrowing_follows_a_negative_stride_and_stays_inside() -> Result<()> {
    let mut buffer = X.repeat(3);
    let reversed =
        ViewMut::new(&mut buffer, Shape { start: 8, seq_stride: -4, ..Shape::matrix(3, 4) })?;
    assert_fails(reversed.narrow(Axis::Seq, 2..4), Status::Range, "view.seq, 3");
    let (rope, last) = (Rope::new(&plain())?, reversed.narrow(Axis::Seq, 2..3)?);
    rope.apply(last, last, 1)?;
    let empty = reversed.narrow(Axis::Seq, 3..3)?;
    rope.apply(empty, empty, 1)?;
    assert_close(&buffer, &[R, X, X].concat());
    Ok(())
}

#[test]
fn narrowing_counts_sixteen_bit_elements() -> Result<()> {
    let (bits, shape) = ([0, 0, 0, 0, 0x3f80, 0x4000, 0x4040, 0x4080], Shape::matrix(2, 4));
    let second = View::new(Bf16::from_bits(&bits), shape)?.narrow(Axis::Seq, 1..2)?;
    assert_close(&written(second.shape(), |to| Rope::new(&plain())?.apply(second, to, 1))?, &R);
    Ok(())
}

#[test]
fn a_calls_arrays_must_match_its_views() -> Result<()> {
    let (rope, mut buffer) = (Rope::new(&plain())?, X.repeat(4));
    let view = ViewMut::new(&mut buffer, Shape::bshd(2, 2, 1, 4))?;
    let sinusoidal = Sinusoidal::new(&SinusoidalOptions { dim: 4, ..Default::default() })?;
    let none = Call::default();
    for (call, words) in [
        (Call { offsets: Some(&[]), ..none }, "offsets has 0 entries, but needs 2"),
        (Call { offsets: Some(&[1]), ..none }, "offsets has 1 entries, but needs 2"),
        (Call { offsets: Some(&[1; 2]), cu_seqlens: Some(&[0, 1, 1, 2]), ..none }, "needs 3"),
        (Call { cu_seqlens: Some(&[]), ..none }, "cu_seqlens is empty"),
        (Call { slots: &[None, None], ..none }, "slots has 2 entries, but needs 1"),
        (Call { slots: &[Some(&[0, 1])], ..none }, "slots has 2 entries, but needs 4"),
        (Call { ids: Some(Ids::new(&[1, 2, 3])?), ..none }, "ids"),
    ] {
        assert_fails(rope.apply_ex(&[view.into()], &[view], &call), Status::Invalid, words);
        assert_fails(sinusoidal.apply_ex(view, view, &call), Status::Invalid, words);
    }
    assert_fails(rope.apply_ex(&[view.into(); 2], &[view], &none), Status::Invalid, "outputs");
    assert_eq!(buffer, X.repeat(4));
    Ok(())
}

#[test]
fn a_slot_must_be_in_its_output() -> Result<()> {
    let (rope, shape) = (Rope::new(&plain())?, Shape::matrix(1, 4));
    let (input, call) = (View::new(&X, shape)?, Call { slots: &[Some(&[1])], ..Call::default() });
    assert_fails(written(shape, |to| rope.apply_ex(&[input], &[to], &call)), Status::Range, "slot");
    Ok(())
}

#[test]
fn option_arrays_must_have_their_lengths() {
    let explicit = RopeOptions { scaling: Scaling::Explicit, ..plain() };
    for (options, words) in [
        (RopeOptions { frequencies: &[1.0], ..explicit }, "pair_count"),
        (RopeOptions { frequencies: &[1.0; 2], pair_axes: &[0], ..explicit }, "pair_axes has 1"),
        (RopeOptions { sections: &[1, 1], axis_count: 3, ..plain() }, "sections has 2"),
    ] {
        assert_fails(Rope::new(&options), Status::Invalid, words);
        assert_fails(Rerope::new(&ReropeOptions::new(options, 4)), Status::Invalid, words);
    }
    let options = AlibiOptions { heads: 3, slopes: &[0.5; 2], ..Default::default() };
    assert_fails(Alibi::new(&options), Status::Invalid, "slopes has 2 entries, but needs 3");
}
