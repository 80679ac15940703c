//! Sharing a call among the caller's own threads.

use std::sync::Mutex;
use std::{ptr, thread};

use posenc::parts::{Norm, NormKind, RopePart};
use posenc::*;

use crate::{R, X, assert_close, assert_fails, plain, written};

/// Rotates and biases 64 sequences through a pool, and checks both results.
fn run_on(spawn: &(dyn Fn(Job) + Sync)) -> Result<()> {
    let call = Call { pool: Some(Pool { threads: 3, spawn }), ..Call::at(1) };
    let (rope, shape, mut buffer) = (Rope::new(&plain())?, Shape::bshd(64, 1, 1, 4), X.repeat(64));
    let view = ViewMut::new(&mut buffer, shape)?;
    let parts = [RopePart::new(view, view)];
    assert_fails(rope.apply_parts(&parts, &Call { offset: 1 << 40, ..call }), Status::Range, "");
    assert_fails(rope.worker(0, 2).apply_parts(&parts, &call), Status::Invalid, "pool");
    rope.apply_parts(&parts, &call)?;
    assert_close(&buffer, &R.repeat(64));

    let alibi = Alibi::new(&AlibiOptions { heads: 1, slopes: &[1.0], ..Default::default() })?;
    let bias = written(shape, |to| alibi.apply_ex(None, to, &call))?;
    assert_eq!(bias, [-1.0, 0.0, -1.0, -2.0].repeat(64));
    Ok(())
}

#[test]
fn a_pool_divides_a_call_from_safe_code() -> Result<()> {
    thread::scope(|scope| run_on(&|job| drop(scope.spawn(job))))
}

#[test]
fn a_pools_jobs_may_run_at_once_late_or_never() -> Result<()> {
    run_on(&|job| job())?;
    run_on(&drop)?;
    let late = Mutex::new(Vec::new());
    run_on(&|job| late.lock().unwrap().push(job))?;
    late.into_inner().unwrap().into_iter().for_each(|job| thread::spawn(job).join().unwrap());
    Ok(())
}

#[test]
fn workers_divide_a_call() -> Result<()> {
    let (rope, shape, mut buffer) = (Rope::new(&plain())?, Shape::bshd(64, 1, 1, 4), X.repeat(64));
    let address = buffer.as_mut_ptr().expose_provenance();
    let portion = |worker| {
        let raw =
            ptr::slice_from_raw_parts_mut(ptr::with_exposed_provenance_mut::<f32>(address), 256);
        // SAFETY: the buffer outlives the workers, which make the same call.
        let view = unsafe { ViewMut::from_raw(raw, shape)? };
        rope.worker(worker, 2).apply_parts(&[RopePart::new(view, view)], &Call::at(1))
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| portion(1));
        portion(0).and(other.join().unwrap())
    })?;
    assert_close(&buffer, &R.repeat(64));
    Ok(())
}

#[test]
fn each_encoding_runs_only_its_workers_portion() -> Result<()> {
    let (shape, x) = (Shape::bshd(64, 4, 1, 4), X.repeat(256));
    let x = View::new(&x, shape)?;
    let check = |apply: &dyn Fn(i32, i32, ViewMut<'_>) -> Result<()>| -> Result<()> {
        let first = written(shape, |to| apply(0, 2, to))?;
        assert!(first.iter().any(|value| value.is_nan()), "one worker did it all");
        let both = written(shape, |to| apply(0, 2, to).and(apply(1, 2, to)))?;
        assert_eq!(both, written(shape, |to| apply(0, 0, to))?);
        assert_fails(written(shape, |to| apply(2, 2, to)), Status::Invalid, "worker");
        Ok(())
    };
    let rope = Rope::new(&plain())?;
    check(&|worker, workers, to| rope.worker(worker, workers).apply(x, to, 1))?;
    check(&|worker, workers, to| {
        let (worker, parts) = (rope.worker(worker, workers), [RopePart::new(x, to)]);
        worker.plan(&parts, &Call::default())?.run(&parts, &Call::at(1))
    })?;
    let rerope = Rerope::new(&ReropeOptions::new(plain(), 2))?;
    check(&|worker, workers, to| rerope.worker(worker, workers).apply(x, x, to, 3))?;
    let learned = Learned::with_weights(&Default::default(), X.repeat(4), Shape::matrix(4, 4))?;
    check(&|worker, workers, to| learned.worker(worker, workers).apply(x, to, 0))
}

/// Each worker would otherwise run all of it, on the gradient that another has already replaced.
#[test]
fn a_worker_refuses_norm_backward() -> Result<()> {
    let (rope, head, mut gradient) = (Rope::new(&plain())?, Shape::matrix(1, 4), X);
    let (x, to) = (View::new(&X, head)?, ViewMut::new(&mut gradient, head)?);
    let result = rope.worker(0, 2).norm_backward(&Norm::new(NormKind::Rms, 0.0), x, to, None, None);
    assert_fails(result, Status::Unsupported, "workers");
    assert_eq!(gradient, X);
    Ok(())
}
