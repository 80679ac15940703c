//! A plan borrows no buffer, and runs only on arguments of the planned shapes.

use posenc::parts::{Norm, NormKind, RopePart};
use posenc::*;

use crate::{R, X, assert_close, assert_fails, plain, written};

/// Two tokens that are normed, by a root of 3 and these weights, rotated, and stored at `slots`.
fn step<T>(
    weight: f32,
    slots: &[i64],
    cache: &mut [f32],
    with: impl FnOnce(&[RopePart<'_>]) -> T,
) -> Result<T> {
    let (x, weights) = (X.repeat(2), vec![weight; 4]);
    let (x, weights) =
        (View::new(&x, Shape::matrix(2, 4))?, View::new(&weights, Shape::matrix(1, 4))?);
    let norm = Norm::new(NormKind::Rms, 1.5).weight(&weights);
    let rows = Shape::matrix(cache.len() / 4, 4);
    Ok(with(&[RopePart::new(x, ViewMut::new(cache, rows)?).norm(&norm).slots(slots)?]))
}

#[test]
fn a_plan_outlives_the_buffers_that_it_was_made_on() -> Result<()> {
    let rope = Rope::new(&plain())?;
    let (ids, offsets) = (vec![9, 9], vec![9]);
    let call = Call { ids: Some(Ids::new(&ids)?), offsets: Some(&offsets), ..Call::at(9) };
    let plan = step(9.0, &[0, 0], &mut [0.0; 12], |parts| rope.plan(parts, &call))??;
    drop((ids, offsets));

    let call = Call { ids: Some(Ids::new(&[3, 2])?), offsets: Some(&[-7]), ..Call::at(5) };
    let mut cache = [0.0; 12];
    step(3.0, &[2, 1], &mut cache, |parts| plan.run_first(1, parts, &call))??;
    assert_close(&cache, &[[0.0; 4], [0.0; 4], R].concat());
    step(3.0, &[-1, 0], &mut cache, |parts| plan.run(parts, &call))??;
    assert_fails(
        step(3.0, &[1, 3], &mut cache, |parts| plan.run(parts, &call))?,
        Status::Range,
        "slot",
    );
    assert_close(&cache, &[X, [0.0; 4], R].concat());
    Ok(())
}

#[test]
fn a_run_must_be_as_planned() -> Result<()> {
    let (rope, shape, mut buffer) = (Rope::new(&plain())?, Shape::matrix(2, 4), X.repeat(2));
    let (x, view) = (X.repeat(2), ViewMut::new(&mut buffer, shape)?);
    let (x, weight) = (View::new(&x, shape)?, View::new(&X, Shape::matrix(1, 4))?);
    let (bare, narrow) = (Norm::new(NormKind::Rms, 1.0), weight.narrow(Axis::Dim, 0..2)?);
    let (norm, narrow_norm) = (bare.weight(&weight), bare.weight(&narrow));
    let with = |x, out| RopePart::new(x, out).norm(&norm).slots(&[1, 0]);
    let (part, call) = (with(x, view)?, Call { offsets: Some(&[1]), ..Call::default() });
    let plan = rope.plan(&[part], &call)?;
    let mut halves = [F16(0); 8];
    for parts in [
        &[][..],
        &[part, part],
        &[part.scale(2.0)],
        &[part.norm(&bare)],
        &[part.norm(&narrow_norm)],
        &[RopePart::new(x, view).norm(&norm)],
        &[with(x, view.narrow(Axis::Seq, 0..1)?)?],
        &[with(x, ViewMut::new(&mut halves, shape)?)?],
    ] {
        assert_fails(plan.run(parts, &call), Status::Invalid, "differ from the plan's");
    }
    for call in [
        Call::default(),
        Call { operation: Operation::Inverse, ..call },
        Call { ids: Some(Ids::new(&[0, 1])?), ..call },
    ] {
        assert_fails(plan.run(&[part], &call), Status::Invalid, "differ from the plan's");
    }
    assert_eq!(buffer, X.repeat(2));
    Ok(())
}

#[test]
fn threads_share_a_plan() -> Result<()> {
    let (rope, shape, x) = (Rope::new(&plain())?, Shape::bshd(64, 1, 1, 4), X.repeat(64));
    let mut scratch = x.clone();
    let view = ViewMut::new(&mut scratch, shape)?;
    let plan = rope.plan(&[RopePart::new(view, view)], &Call::default())?;
    std::thread::scope(|scope| {
        let pool = Pool { threads: 3, spawn: &|job| drop(scope.spawn(job)) };
        plan.run(&[RopePart::new(view, view)], &Call { pool: Some(pool), ..Call::at(1) })
    })?;
    assert_close(&scratch, &R.repeat(64));

    let run =
        || written(shape, |to| plan.run(&[RopePart::new(View::new(&x, shape)?, to)], &Call::at(1)));
    assert_close(&std::thread::scope(|scope| scope.spawn(run).join().unwrap())?, &R.repeat(64));
    Ok(())
}
