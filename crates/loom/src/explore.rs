//! Running a test under every schedule.

use std::cell::RefCell;
use std::io::{self, Write};
use std::panic;
use std::sync::Once;

use loom::model::Builder;

use crate::kernel;

std::thread_local! {
    /// Makes each static that the running test was seen to use.
    static STATICS: RefCell<Vec<fn()>> = const { RefCell::new(Vec::new()) };
}

/// Runs `test` under each schedule with up to `preemptions` pre-emptions, or as many as
/// `LOOM_MAX_PREEMPTIONS` says, and with each stale value that a load may see.
///
/// Every run must end with no deadlock, no data race and no open handle.
pub fn explore(preemptions: usize, test: fn()) {
    report_panics_at_once();
    // A static that is made on first use orders its maker before all other users, which would
    // hide races. So a short search finds the statics, and the real one makes them first.
    search(1, Vec::new(), test);
    let preemptions = Builder::new().preemption_bound.unwrap_or(preemptions);
    search(preemptions, STATICS.take(), test);
}

pub fn note_static(make: fn()) {
    STATICS.with_borrow_mut(|statics| {
        if !statics
            .iter()
            .any(|&known| std::ptr::fn_addr_eq(known, make))
        {
            statics.push(make);
        }
    });
}

fn search(preemptions: usize, statics: Vec<fn()>, test: fn()) {
    let mut builder = Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.max_branches = 10_000;
    builder.check(move || {
        kernel::boot();
        statics.iter().for_each(|make| make());
        test();
        crate::shutdown().unwrap();
        kernel::halt();
    });
}

/// The runtime turns many panics into aborts, which would lose what the harness has captured.
fn report_panics_at_once() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|panic| {
            let test = std::thread::current();
            let _ = writeln!(io::stderr(), "{}: {panic}", test.name().unwrap_or_default());
        }));
    });
}
