//! More service workers, for a program that calls its own servers.
//!
//! Such a call keeps its worker until the handler has answered, and the handler may need a worker
//! too. A session has one call at a time, so a spare for each session always leaves one free.

use crate::Result;
use crate::config::SERVICE_STACK;
use crate::horizon::lock::Lock;
use crate::thread::{Builder, Priority, set_stack};
use crate::worker::{SERVICES, SPARE_WORKERS, Turn};

type Grow = fn() -> Result<()>;

/// Set by the first server, so that a program that serves nothing does not link the stacks.
static HIRE: Lock<Option<Grow>> = Lock::new(None);

pub(super) fn provide() {
    *HIRE.lock() = Some(|| {
        set_stack!(static STACKS: [SERVICE_STACK; SPARE_WORKERS]);
        let settings = Builder::new()
            .name("leveret services spare")
            .priority(Priority::WAITING);
        SERVICES.grow_beyond(Turn::count(), settings, &STACKS)
    });
}

/// Makes sure that there are more workers than calls, if the program is a server.
pub(super) fn keep_a_worker_free() -> Result<()> {
    let hire = *HIRE.lock();
    hire.map_or(Ok(()), |hire| hire())
}
