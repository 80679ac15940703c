//! One token of SmolLM2: 9 + 3 + 3 heads of 64, with K and V stored as float16.

use std::alloc::{GlobalAlloc, Layout as Bytes, System};
use std::{cell::Cell, time::Instant};

use posenc::parts::RopePart;
use posenc::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, bytes: Bytes) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(bytes) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, bytes: Bytes) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, bytes) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

type Step<'a> = &'a mut dyn FnMut() -> Result<()>;

/// Gives `measure` each way to run the step. A step that makes its views pays for that too.
fn each_way(measure: impl Fn(&str, Step<'_>) -> Result<()>) -> Result<()> {
    type Buffers = ([f32; 15 * 64], [F16; 16 * 3 * 64], [F16; 16 * 3 * 64]);
    fn parts((qkv, keys, values): &mut Buffers) -> Result<[RopePart<'_>; 3]> {
        let (qkv, rows) =
            (ViewMut::new(qkv, Shape::bshd(1, 1, 15, 64))?, Shape::bshd(1, 16, 3, 64));
        let heads = |range| qkv.narrow(Axis::Heads, range);
        let q = heads(0..9)?;
        Ok([
            RopePart::new(q, q),
            RopePart::new(heads(9..12)?, ViewMut::new(keys, rows)?).slots(&[5])?,
            RopePart::new(heads(12..15)?, ViewMut::new(values, rows)?).slots(&[5])?.no_rotation(),
        ])
    }
    let (rope, call) = (Rope::new(&RopeOptions::new(Layout::Half, 64))?, Call::at(5));
    let buffers = &mut ([0.0; 960], [F16(0); 3072], [F16(0); 3072]);
    let plan = rope.plan(&parts(buffers)?, &call)?;
    measure("unplanned, with its views", &mut || rope.apply_parts(&parts(buffers)?, &call))?;
    measure("planned, with its views", &mut || plan.run(&parts(buffers)?, &call))?;
    let parts = parts(buffers)?;
    measure("unplanned", &mut || rope.apply_parts(&parts, &call))?;
    measure("planned", &mut || plan.run(&parts, &call))
}

#[test]
fn a_step_allocates_nothing() -> Result<()> {
    each_way(|name, step| {
        let before = ALLOCATIONS.get();
        step()?;
        assert_eq!(ALLOCATIONS.get(), before, "{name}");
        Ok(())
    })
}

#[test]
#[ignore = "a benchmark: cargo test --release --test one_token -- --ignored --nocapture"]
fn time() -> Result<()> {
    each_way(|name, step| {
        let mut best = f64::INFINITY;
        for _ in 0..20 {
            let start = Instant::now();
            (0..10_000).try_for_each(|_| step())?;
            best = best.min(start.elapsed().as_secs_f64() / 10_000.0);
        }
        println!("{name}: {:.0} ns", best * 1e9);
        Ok(())
    })
}
