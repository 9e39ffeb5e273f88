//! More service workers, for a program that calls its own servers.
//!
//! Such a call keeps its worker until the handler has answered, and the handler may need a worker
//! too. A session has one call at a time, so a spare for each session always leaves one free.

use crate::Result;
use crate::base::settings::SERVICE_STACK;
use crate::thread::{Builder, Priority, set_stack};
use crate::wait::lock::Lock;
use crate::worker::{SERVICES, SPARE_WORKERS, Turn};

type Grow = fn() -> Result<()>;

/// Set by the first server, so that a program that serves nothing does not link the stacks.
static GROW: Lock<Option<Grow>> = Lock::new(None);

pub(super) fn provide() {
    *GROW.lock() = Some(|| {
        set_stack!(static STACKS: [SERVICE_STACK; SPARE_WORKERS]);
        let settings = Builder::new()
            .name("leveret services spare")
            .priority(Priority::WAITING);
        SERVICES.grow_beyond(Turn::count(), settings, &STACKS)
    });
}

/// Makes sure that there are more workers than calls, if the program is a server.
pub(super) fn keep_a_worker_free() -> Result<()> {
    let start = *GROW.lock();
    start.map_or(Ok(()), |start| start())
}
