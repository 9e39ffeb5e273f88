//! Running a step of the handshake, which needs more stack than Leveret's workers have.

use leveret::Result;
use leveret::sync::Mutex;
use leveret::thread::{Builder, Priority, Stack};

static STACK: Stack<{ 64 * 1024 }> = Stack::new();
/// The right to [`STACK`].
static TURN: Mutex<()> = Mutex::new(());

/// Blocks, so it is for a worker. As that waits for the thread, a job that is dropped and a shutdown
/// behave as if the worker ran `step` itself.
pub(crate) fn on_large_stack<T: Send + 'static>(
    step: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let _turn = TURN.blocking_lock();
    let settings = Builder::new().name("leveret tls").priority(Priority::LOW);
    Ok(settings.spawn(&STACK, step)?.join())
}
