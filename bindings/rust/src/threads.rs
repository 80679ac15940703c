//! Divides a call among threads of the caller's own.

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use crate::Result;

/// Work for another thread: it runs portions of a call, if any are left by then.
pub type Job = Box<dyn FnOnce() + Send>;

/// Threads of the caller's own, which run a call in place of OpenMP's.
///
/// The calling thread takes portions too, and the call returns once all are done. So the views stay
/// borrowed throughout, and a job that starts late or never does no harm.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    /// The number of portions, and so one more than the number of jobs.
    pub threads: i32,
    /// Hands a job to a thread, as `rayon::spawn` does. It must not wait for any job to finish.
    pub spawn: &'a (dyn Fn(Job) + Sync),
}

impl fmt::Debug for Pool<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Pool of {} threads", self.threads)
    }
}

/// A call in progress, which its jobs may outlive.
struct Work(*const dyn Fn());

// SAFETY: it only has the library run distinct portions of one call, which the library allows.
unsafe impl Send for Work {}
// SAFETY: as above.
unsafe impl Sync for Work {}

impl Pool<'_> {
    /// Runs `portion(worker)` once for each worker.
    ///
    /// Views are like `Cell`s, which code on this thread may write at any time. So the jobs wait
    /// while `spawn` runs, and this thread runs nothing of the caller's until they have finished.
    pub(crate) fn run(&self, portion: &dyn Fn(i32) -> Result<()>) -> Result<()> {
        let (gate, caller) = (Arc::new(RwLock::new(None::<Work>)), std::thread::current().id());
        let mut closed = gate.write().unwrap();
        for _ in 1..self.threads {
            let gate = gate.clone();
            (self.spawn)(Box::new(move || {
                if std::thread::current().id() != caller
                    && let Ok(Some(work)) = gate.read().as_deref()
                {
                    // SAFETY: the work is withdrawn, under the lock, before it dies.
                    unsafe { (*work.0)() }
                }
            }));
        }
        let next = AtomicI64::new(1);
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|&taken| taken < self.threads.into());
        // Every portion gets the same status, so that of the first is the call's.
        let rest = || std::iter::from_fn(take).for_each(|worker| drop(portion(worker as i32)));
        // SAFETY: this only erases the lifetime.
        *closed = Some(Work(unsafe { std::mem::transmute::<&dyn Fn(), *const dyn Fn()>(&rest) }));
        drop(closed);
        let result = portion(0);
        rest();
        *gate.write().unwrap() = None;
        result
    }
}
