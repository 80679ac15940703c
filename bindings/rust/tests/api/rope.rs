use posenc::*;

use crate::{R, X, assert_close, assert_fails, assert_ratio, plain, rotated, written};

#[test]
fn each_layout_pairs_its_own_channels() -> Result<()> {
    assert_close(&rotated(&plain(), &X, 1)?, &R);
    let interleaved = rotated(&RopeOptions::new(Layout::Interleaved, 4), &X, 1)?;
    assert_close(&interleaved, &[-1.14264, 1.922076, 2.959851, 4.0298]);
    assert_eq!(rotated(&RopeOptions::new(Layout::None, 4), &X, 1)?, X);
    Ok(())
}

#[test]
fn partial_and_proportional_rotations_differ() -> Result<()> {
    let (head, wide) = ([1., 2., 3., 4., 5., 6., 7., 8.], RopeOptions::new(Layout::Half, 8));
    let partial = rotated(&RopeOptions { rotary_dim: 4, ..wide }, &head, 1)?;
    assert_close(&partial, &[R, [5., 6., 7., 8.]].concat());
    let options = RopeOptions { scaling: Scaling::Proportional, fraction: 0.5, ..wide };
    let expected = [-3.667053, 1.391008, 3., 4., 3.542983, 6.169692, 7., 8.];
    assert_close(&rotated(&options, &head, 1)?, &expected);
    Ok(())
}

#[test]
fn far_positions_are_exact() -> Result<()> {
    let mut head = [0.0; 128];
    head[1] = 1.0;
    for (position, pair) in [(1_048_575, [0.121168, 0.992632]), (10_485_759, [-0.956562, -0.29153])]
    {
        let output = rotated(&RopeOptions::new(Layout::Half, 128), &head, position)?;
        assert_close(&[output[1], output[65]], &pair);
    }
    Ok(())
}

#[test]
fn sixteen_bit_values_keep_their_positions() -> Result<()> {
    let (rope, shape) = (Rope::new(&RopeOptions::new(Layout::Half, 2))?, Shape::matrix(2, 2));
    let expected = [-0.039791, -0.999208, 0.819306, -0.573357];
    for one in [
        View::new(Bf16::from_bits(&[0x3f80, 0, 0x3f80, 0]), shape)?,
        View::new(F16::from_bits(&[0x3c00, 0, 0x3c00, 0]), shape)?,
    ] {
        assert_close(&written(shape, |output| rope.apply(one, output, 256))?, &expected);
    }
    Ok(())
}

#[test]
fn ids_may_be_negative_but_not_enormous() -> Result<()> {
    let (rope, shape) = (Rope::new(&plain())?, Shape::matrix(3, 4));
    let input = View::new(&X, Shape { seq_stride: 0, ..shape })?;
    let at = |ids: Ids<'_>| {
        let call = Call { ids: Some(ids), ..Call::default() };
        written(shape, |output| rope.apply_ex(&[input], &[output], &call))
    };
    let expected = [[3.064715, 2.039899, 0.779436, 3.9798], X, R].concat();
    assert_close(&at(Ids::new(&[-1i32, 0, 1])?)?, &expected);
    assert_close(&at(Ids::new(&[-1i64, 0, 1])?)?, &expected);
    assert_close(&at(Ids::new(&[-1f64, 0., 1.])?)?, &expected);
    assert_fails(at(Ids::new(&[0, 1, i64::MAX])?), Status::Range, "position");
    Ok(())
}

#[test]
fn fused_q_turns_in_place_while_k_goes_to_its_slots() -> Result<()> {
    let (mut fused, mut pages) = (X.repeat(2 * 4), [9f32; 3 * 4]);
    let qkv = ViewMut::new(&mut fused, Shape::bshd(2, 1, 4, 4))?;
    let (q, k) = (qkv.narrow(Axis::Heads, 0..2)?, qkv.narrow(Axis::Heads, 2..3)?);
    let cache = ViewMut::new(&mut pages, Shape::matrix(3, 4))?;
    let call = Call { offsets: Some(&[1, 0]), slots: &[None, Some(&[2, 0])], ..Call::default() };
    Rope::new(&plain())?.apply_ex(&[q.into(), k.into()], &[q, cache], &call)?;
    assert_close(&fused, &[R, R, X, X, X, X, X, X].concat());
    assert_close(&pages, &[X, [9.0; 4], R].concat());
    Ok(())
}

#[test]
fn many_views_may_have_slots() -> Result<()> {
    let mut pages = [[9f32; 8]; 20];
    let caches = pages.iter_mut().map(|page| ViewMut::new(page, Shape::matrix(2, 4)));
    let call = Call { slots: &[Some(&[1][..]); 20], ..Call::at(1) };
    let keys = [View::new(&X, Shape::matrix(1, 4))?; 20];
    Rope::new(&plain())?.apply_ex(&keys, &caches.collect::<Result<Vec<_>>>()?, &call)?;
    assert_close(&pages.concat(), &[[9.0; 4], R].concat().repeat(20));
    Ok(())
}

#[test]
fn heads_may_interleave_with_values() -> Result<()> {
    let mut kv = X.repeat(4);
    let keys = ViewMut::new(&mut kv, Shape::bshd(1, 1, 2, 8))?.narrow(Axis::Dim, 0..4)?;
    Rope::new(&plain())?.apply(keys, keys, 1)?;
    assert_close(&kv, &[R, X, R, X].concat());
    Ok(())
}

#[test]
fn head_major_and_packed_tokens_are_placed() -> Result<()> {
    let (rope, mut buffer) = (Rope::new(&plain())?, X.repeat(4));
    let view = ViewMut::new(&mut buffer, Shape::bhsd(1, 2, 2, 4))?;
    rope.apply(view, view, 0)?;
    assert_close(&buffer, &[X, R, X, R].concat());

    let mut buffer = X.repeat(3);
    let view = ViewMut::new(&mut buffer, Shape::matrix(3, 4))?;
    let call = Call { cu_seqlens: Some(&[0, 1, 3]), offsets: Some(&[1, 0]), ..Call::default() };
    rope.apply_ex(&[view.into()], &[view], &call)?;
    assert_close(&buffer, &[R, X, R].concat());
    Ok(())
}

#[test]
fn inverse_and_shift_undo_a_rotation() -> Result<()> {
    let (rope, shape) = (Rope::new(&plain())?, Shape::matrix(1, 4));
    for (operation, offset) in [(Operation::Inverse, 1), (Operation::Shift, -1)] {
        let (input, call) = (View::new(&R, shape)?, Call { operation, ..Call::at(offset) });
        assert_close(&written(shape, |output| rope.apply_ex(&[input], &[output], &call))?, &X);
    }
    Ok(())
}

#[test]
fn scalings_resolve_to_their_frequencies() -> Result<()> {
    let yarn = RopeOptions {
        scaling: Scaling::Yarn,
        base: 150_000.0,
        factor: 32.0,
        original_length: 4096,
        ..RopeOptions::new(Layout::Half, 64)
    };
    for (no_truncate, expected) in [(true, 1.293187e-4), (false, 2.279478e-4)] {
        let rope = Rope::new(&RopeOptions { no_truncate, ..yarn })?;
        assert_ratio(rope.describe()?.frequencies[17], expected);
    }
    let deepseek = RopeOptions { factor: 40.0, mscale: 1.0, mscale_all_dim: 1.0, ..yarn };
    assert_ratio(Rope::new(&deepseek)?.describe()?.softmax_multiplier, 1.873854);

    for (sequence_length, expected) in [(16, 0.01), (17, 0.0025)] {
        let rope = Rope::new(&RopeOptions {
            scaling: Scaling::LongRope,
            factor: 4.0,
            original_length: 16,
            short_factors: &[1.0, 1.0],
            long_factors: &[1.0, 4.0],
            sequence_length,
            ..plain()
        })?;
        assert_ratio(rope.describe()?.frequencies[1], expected);
        assert_ratio(rope.describe()?.amplitude, 1.224745);
    }
    Ok(())
}

#[test]
fn axes_are_shared_out_by_their_layout() -> Result<()> {
    let wide = RopeOptions { sections: &[4, 2, 2], ..RopeOptions::new(Layout::Half, 16) };
    for (axis_layout, axes) in [
        (AxisLayout::Sections, [0, 0, 0, 0, 1, 1, 2, 2]),
        (AxisLayout::Cycled, [0, 1, 2, 0, 1, 2, 0, 0]),
    ] {
        assert_eq!(Rope::new(&RopeOptions { axis_layout, ..wide })?.describe()?.pair_axes, axes);
    }

    let axis_layout = AxisLayout::Explicit;
    let rope =
        Rope::new(&RopeOptions { axis_layout, axis_count: 2, pair_axes: &[1, 0], ..plain() })?;
    let (ids, shape) = (Ids::with_shape(&[0, 1], Shape::bshd(1, 1, 2, 1))?, Shape::matrix(1, 4));
    let (input, call) = (View::new(&X, shape)?, Call { ids: Some(ids), ..Call::default() });
    let output = written(shape, |output| rope.apply_ex(&[input], &[output], &call))?;
    assert_close(&output, &[R[0], X[1], R[2], X[3]]);
    Ok(())
}

#[test]
fn exported_tables_can_be_applied() -> Result<()> {
    let (rope, mut cos, mut sin) = (Rope::new(&plain())?, [0f32; 4], [0f32; 4]);
    let tables = Tables {
        columns: TableColumns::PerPair,
        rows: TableRows::ByPosition,
        cos: ViewMut::new(&mut cos, Shape::matrix(2, 2))?,
        sin: ViewMut::new(&mut sin, Shape::matrix(2, 2))?,
    };
    rope.export_tables(tables, &Call::default())?;
    let input = View::new(&X, Shape::matrix(1, 4))?;
    let at = |position| {
        written(input.shape(), |to| rope.apply_tables(&[input], &[to], tables, &Call::at(position)))
    };
    assert_close(&at(1)?, &R);
    assert_fails(at(2), Status::Range, "position");
    assert_close(&sin, &[0.0, 0.0, 0.841471, 0.01]);
    Ok(())
}

#[test]
fn an_instruction_set_can_be_chosen() -> Result<()> {
    let portable = Rope::new(&RopeOptions { isa: Isa::Portable, ..plain() })?;
    assert_eq!(portable.describe()?.isa.to_string(), "portable");
    assert_eq!(Rope::new(&plain())?.describe()?.isa, Isa::Auto.resolve()?);
    let foreign = if cfg!(target_arch = "aarch64") { Isa::Avx2 } else { Isa::Neon };
    assert_fails(foreign.resolve(), Status::Unsupported, &foreign.to_string());
    Ok(())
}

#[test]
fn threads_share_a_handle() -> Result<()> {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Rope, Sinusoidal, Learned, Alibi, T5, Temperature, Rerope, Config, Call)>();

    let (rope, mut heads) = (&Rope::new(&plain())?, [X; 8]);
    std::thread::scope(|scope| {
        for head in &mut heads {
            scope.spawn(move || {
                let view = ViewMut::new(head, Shape::matrix(1, 4)).unwrap();
                rope.apply(view, view, 1).unwrap();
            });
        }
    });
    assert_close(&heads.concat(), &R.repeat(8));
    Ok(())
}
