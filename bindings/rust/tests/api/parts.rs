//! Each field of a part reaches the library, and blocks stay inside their buffers.

use posenc::parts::*;
use posenc::*;

use crate::{R, X, assert_close, assert_fails, assert_ratio, plain, written};

/// One part at position 1.
fn run(part: RopePart<'_>) -> Result<()> {
    Rope::new(&plain())?.apply_parts(&[part], &Call::at(1))
}

#[test]
fn a_norm_passes_gradients_back() -> Result<()> {
    let (head, mut gradient, mut weight) = (Shape::matrix(1, 4), [27f32, 0.0, 0.0, 0.0], [1f32; 4]);
    let (to, sums) = (ViewMut::new(&mut gradient, head)?, ViewMut::new(&mut weight, head)?);
    let norm = Norm::new(NormKind::Rms, 1.5); // the root is 3
    Rope::new(&plain())?.norm_backward(&norm, View::new(&X, head)?, to, Some(sums), None)?;
    assert_close(&gradient, &[8.75, -0.5, -0.75, -1.0]);
    assert_close(&weight, &[10.0, 1.0, 1.0, 1.0]);
    Ok(())
}

#[test]
fn norms() -> Result<()> {
    let (head, heads) = (Shape::matrix(1, 4), Shape::bshd(1, 1, 2, 2));
    let (x, twos) = (View::new(&X, head)?, View::new(&[2.0; 4], head)?);
    let normed = |x: View<'_>, norm: Norm<'_>| {
        written(x.shape(), |to| run(RopePart::new(x, to).norm(&norm).no_rotation()))
    };
    let rms = Norm::new(NormKind::Rms, 1.5); // the root is 3
    assert_close(&normed(x, rms.weight(&twos).weight_offset(1.0))?, &X);
    assert_close(&normed(View::new(&X, heads)?, rms.across_heads())?, &X.map(|x| x / 3.0));
    let layer = Norm::new(NormKind::Layer, 2.75).bias(&twos); // the root is 2
    assert_close(&normed(x, layer)?, &[1.25, 1.75, 2.25, 2.75]);
    let late = rms.bias(&twos).after_rotation();
    let rotated = written(head, |to| run(RopePart::new(x, to).norm(&late)))?;
    assert_close(&rotated, &R.map(|r| r / 3.0 + 2.0));
    Ok(())
}

#[test]
fn hadamard_scale_and_pages() -> Result<()> {
    let (x, mut pages) = (View::new(&X, Shape::matrix(1, 4))?, [0f32; 16]);
    let part = RopePart::new(x, ViewMut::new(&mut pages, Shape::bshd(2, 2, 1, 4))?).paged();
    assert_fails(part.slots(&[0, 1]), Status::Invalid, "slots has 2 entries, but needs 1");
    assert_fails(run(part.slots(&[4])?), Status::Range, "slot");
    run(part.slots(&[2])?.no_rotation().hadamard(4).scale(2.0))?;
    assert_close(&pages, &[[0.0; 4], [0.0; 4], [10.0, -2.0, -4.0, 0.0], [0.0; 4]].concat());
    Ok(())
}

#[test]
fn eight_bit_values_and_their_scales() -> Result<()> {
    let (shape, mut bits) = (Shape::matrix(1, 4), [0; 4]);
    let x = View::new(&X, shape)?;
    run(RopePart::new(x, ViewMut::new(F8E4M3::from_bits_mut(&mut bits), shape)?).no_rotation())?;
    assert_eq!(bits, [0x38, 0x40, 0x44, 0x48]);
    run(RopePart::new(x, ViewMut::new(F8E5M2::from_bits_mut(&mut bits), shape)?).no_rotation())?;
    assert_eq!(bits, [0x3c, 0x40, 0x42, 0x44]);

    let (wide, mut values, mut scale) = ([2.0, -4.0, 6.0, 254.0], [0i8; 4], [0.0]);
    let stored = ViewMut::new(&mut values, shape)?;
    let scales = ViewMut::new(&mut scale, Shape::matrix(1, 1))?;
    run(RopePart::new(View::new(&wide, shape)?, stored).no_rotation().out_scales(&scales))?;
    let load =
        |to: ViewMut<'_>| run(RopePart::new(stored, to).no_rotation().in_scales(&scales.into()));
    assert_eq!(written(shape, load)?, wide);
    assert_eq!((values, scale), ([1, -2, 3, 127], [2.0]));
    Ok(())
}

#[test]
fn narrowing_finds_a_block() -> Result<()> {
    fn store<T: Value + Default>(value: f32) -> Result<[T; 5]> {
        let (mut blocks, x) = ([T::default(); 5], [value; 32]);
        let rows = ViewMut::new(&mut blocks, Shape { start: 32, ..Shape::matrix(2, 64) })?;
        assert_fails(rows.narrow(Axis::Dim, 16..48), Status::Invalid, "split a block");
        let last = rows.narrow(Axis::Seq, 1..2)?.narrow(Axis::Dim, 32..64)?;
        run(RopePart::new(View::new(&x, Shape::matrix(1, 32))?, last).no_rotation())?;
        Ok(blocks)
    }
    let (scale, q8, q4) = (F16(0x3c00), Q8_0::default(), Q4_0::default());
    assert_eq!(store::<Q8_0>(127.0)?, [q8, q8, q8, q8, Q8_0 { scale, values: [127; 32] }]);
    assert_eq!(store::<Q4_0>(-8.0)?, [q4, q4, q4, q4, Q4_0 { scale, values: [0; 16] }]);
    Ok(())
}

#[test]
fn blocks_are_whole_and_inside_their_buffer() -> Result<()> {
    let bytes = [0; 70];
    let even = bytes.as_ptr().align_offset(2);
    assert_fails(Q8_0::from_bytes(&bytes[even..][..67]), Status::Invalid, "blocks of 34");
    assert_fails(Q8_0::from_bytes(&bytes[even + 1..][..68]), Status::Invalid, "aligned");
    let (blocks, row) = (Q8_0::from_bytes(&bytes[even..][..68])?, Shape::matrix(1, 32));
    assert!(View::new(blocks, Shape::matrix(2, 32)).is_ok());
    assert_fails(View::new(blocks, Shape::matrix(3, 32)), Status::Range, "64 elements");
    for shape in [
        Shape { start: 16, ..row },
        Shape { dim: 48, ..row },
        Shape { seq: 2, seq_stride: 16, ..row },
    ] {
        assert_fails(View::new(blocks, shape), Status::Invalid, "splits a block");
    }
    Ok(())
}

#[test]
fn frequency_factors_divide_each_pair() -> Result<()> {
    let mut options = RopeOptions::new(Layout::Half, 4);
    options.frequency_factors = &[1.0, 5.0];
    assert_ratio(Rope::new(&options)?.describe()?.frequencies[1], 0.002);

    let (rerope, row) = (Rerope::new(&ReropeOptions::new(options, 9))?, Shape::matrix(1, 4));
    let x = View::new(&X, row)?;
    let near = written(row, |to| rerope.rotate(x, to, ReropePart::Near, &Call::at(5)))?;
    assert_close(&[near[1], near[3]], &[R[1], R[3]]);

    options.pair_axes = &[0; 3];
    assert_fails(Rope::new(&options), Status::Invalid, "frequency_factors has 2");
    Ok(())
}

#[test]
fn fixed_least_and_power_of_two_scales() -> Result<()> {
    let (rope, shape, mut values, mut scale) =
        (Rope::new(&plain())?, Shape::matrix(1, 4), [0i8; 4], [0.0]);
    let (x, one) = (View::new(&X, shape)?, Shape::matrix(1, 1));
    let (planned, half) = (View::new(&[9.0], one)?, View::new(&[0.5], one)?);
    let part = RopePart::new(x, ViewMut::new(&mut values, shape)?).no_rotation();
    let plan = rope.plan(&[part.fixed_scales(&planned)], &Call::default())?;
    plan.run(&[part.fixed_scales(&half)], &Call::default())?;
    assert_eq!(values, [2, 4, 6, 8]);

    let (stored, scales) = (ViewMut::new(&mut values, shape)?, ViewMut::new(&mut scale, one)?);
    run(RopePart::new(x, stored)
        .no_rotation()
        .out_scales(&scales)
        .least_scale(0.2)
        .power_of_two_scales())?;
    assert_eq!((values, scale), ([4, 8, 12, 16], [0.25]));
    Ok(())
}

#[test]
fn a_cache_in_runs_is_stored_moved_and_read() -> Result<()> {
    // 2 pages of 1 head, with 2 runs of 2 channels for each of 3 rows.
    let (rope, mut cache, x) =
        (Rope::new(&plain())?, [0.0; 24], View::new(&X, Shape::matrix(1, 4))?);
    let view = ViewMut::new(&mut cache, Shape::bshd(2, 1, 2, 3 * 2))?;
    assert_fails(RopePart::with_runs(x, 0, view, 4), Status::Invalid, "must divide");
    rope.apply_parts(
        &[RopePart::with_runs(x, 0, view, 2)?.paged().slots(&[1])?],
        &Call::default(),
    )?;

    let parts = [RopePart::with_runs(view, 2, view, 2)?.paged()];
    let call = Call { offsets: Some(&[1]), ..Call::default() };
    assert_fails(rope.move_rows(&parts, &[1], &[], &call), Status::Invalid, "to has 0");
    assert_fails(rope.move_rows(&parts, &[1], &[6], &call), Status::Range, "to[0]");
    rope.move_rows(&parts, &[1], &[5], &call)?;
    let read = written(Shape::bshd(2, 3, 1, 4), |to| {
        run(RopePart::with_runs(view, 2, to, 0)?.no_rotation())
    })?;
    assert_close(&read, &[[0.0; 4], X, [0.0; 4], [0.0; 4], [0.0; 4], R].concat());
    assert_close(
        &[&cache[2..4], &cache[8..10], &cache[16..18], &cache[22..]].concat(),
        &[X, R].concat(),
    );
    Ok(())
}
