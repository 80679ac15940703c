//! Under the stand-in for the CUDA driver, host arrays serve as device memory.

use std::{env, ptr};

use posenc::parts::RopePart;
use posenc::*;

use crate::{R, X, assert_close, assert_fails, assert_ratio, plain};

#[test]
fn a_step_skips_and_records_a_bad_slot() -> Result<()> {
    if env::var_os("POSENC_STAND_IN_DRIVER").is_none() {
        eprintln!("skipped: it needs the stand-in for the CUDA driver");
        return Ok(());
    }
    assert_fails(cuda::Rope::new(&plain(), 99), Status::Range, "device");
    let rope = cuda::Rope::new(&plain(), 0)?;
    assert_ratio(rope.describe()?.frequencies[1], 0.01);

    let (mut input, mut output, mut fault) = (X.repeat(2), [0.0; 8], cuda::Fault::default());
    let (slots, offsets, ids, shape) = ([1, 99], [-4], [5, 6], Shape::matrix(2, 4));
    // SAFETY: the stand-in has finished with every buffer when a call returns.
    unsafe {
        let from = ViewMut::from_raw(&raw mut input[..], shape)?;
        let to = ViewMut::from_raw(&raw mut output[..], shape)?;
        let parts = [RopePart::new(from, to).raw_slots(&raw const slots[..])?];
        let mut call = cuda::Call::default();
        call.offsets = Some(&raw const offsets[..]);
        call.ids = Some(Ids::from_raw(&raw const ids[..], Shape::matrix(2, 1))?);
        call.fault = &raw mut fault;
        call.no_pointer_checks = true;
        let mut short = call;
        short.offsets = Some(ptr::from_ref(&offsets[..0]));
        assert_fails(rope.apply_parts(&parts, &short), Status::Invalid, "offsets has 0 entries");
        rope.apply_parts(&parts, &call)?;
    }
    assert_close(&output, &[[0.0; 4], R].concat());
    assert_eq!((fault.count, fault.cause.try_into()?, fault.token), (1, cuda::Cause::Slot, 1));
    Ok(())
}
