//! The threads that make the blocking calls.

use heapless::Vec;

use super::connection::Connection;
use super::queue::{self, Work};
use super::source::Source;
use super::{path_request, romfs};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::base::settings::FILE_STACK;
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::exit_limit::CardWrite;
use crate::thread::{Builder, Priority, Stack};
use crate::wait::lock::Lock;
use crate::worker::{MOST_WORKERS, Workers, workers};

static WORKERS: Workers = workers!(
    Part::new(Rank::Workers, || WORKERS.stop()).also_after_panic(),
    Priority::WAITING,
    FILE_STACK,
    ["leveret files 1", "leveret files 2"]
);

static PART: Part = Part::new(Rank::Buffers, stop).also_after_panic();

shared_static! {
    static SESSIONS: Lock<Sessions> = Lock::new(Sessions {
        idle: Vec::new(),
        must_close: false,
    });
}

/// A worker has one to itself for as long as it finds work.
struct Sessions {
    idle: Vec<Connection, MOST_WORKERS>,
    /// Set by a shutdown, and cleared by the next request.
    must_close: bool,
}

/// Starts a file worker with the priority, core and stack of your choice.
///
/// If there is a worker when the first request comes, the two default ones are not started. Add
/// at least two, since one request can take seconds. Each should have 12 KiB of stack, and should rank
/// above the executors that wait for it. Workers run until [`shutdown`](crate::shutdown).
///
/// ```
/// use leveret::thread::{Builder, Priority, Stack};
///
/// static STACKS: [Stack<12288>; 3] = [const { Stack::new() }; 3];
///
/// # leveret::test::run(|| -> leveret::Result<()> {
/// for stack in &STACKS {
///     leveret::fs::add_worker(Builder::new().name("files").priority(Priority::HIGH), stack)?;
/// }
/// # Ok(()) });
/// ```
///
/// # Errors
///
/// Those of [`Builder::spawn`], and [`Full`](crate::ErrorKind::Full) if there are 8 already.
pub fn add_worker<const BYTES: usize>(
    settings: Builder,
    stack: &'static Stack<BYTES>,
) -> Result<()> {
    WORKERS.add_thread(settings, stack)
}

/// Has a worker look at a new path request. The first call starts the workers.
pub(super) fn request_worker() -> Result<()> {
    PART.join();
    SESSIONS.lock().must_close = false;
    crate::horizon::notes::target!(Worker, serve, crate::thread::setting_id("FILE_STACK"));
    WORKERS.request_worker(serve)
}

pub(super) fn request_worker_if_needed() {
    if queue::with(|queue| queue.has_work()) {
        // It cannot fail: workers run for as long as anything is open.
        let _ = WORKERS.request_worker(serve);
    }
}

fn serve() {
    let mut connection = SESSIONS.lock().idle.pop().unwrap_or_default();
    while let Some(work) = queue::with(|queue| queue.take_work()) {
        // What this worker has just finished may have been in the way of several.
        request_worker_if_needed();
        match work {
            Work::PathRequest(id, plan, file) => path_request::run(id, plan, file, &mut connection),
            Work::Close {
                file,
                source,
                is_cut_short,
            } => {
                let _writing = CardWrite::begin();
                source.close_unowned(file, is_cut_short, &mut connection);
                queue::with(|queue| queue.put_back(file, Source::Closed));
            }
            Work::Step {
                file,
                mut source,
                mut operation,
                must_end,
            } => {
                let _writing = (!operation.is_query()).then(CardWrite::begin);
                let progress = source.step(file, &mut operation, must_end, &mut connection);
                queue::with(|queue| {
                    queue.put_back(file, source);
                    queue.end_step(file, operation, progress);
                });
            }
        }
    }
    rest(connection);
}

fn rest(connection: Connection) {
    let mut sessions = SESSIONS.lock();
    // There is a place for each worker.
    let _ = sessions.idle.push(connection);
    if sessions.must_close {
        let idle = core::mem::take(&mut sessions.idle);
        drop(sessions);
        idle.into_iter().for_each(Connection::close);
        romfs::close_spare();
    }
}

/// Leaves the closing to the workers, which stop next, so that a stuck card cannot hold this thread.
fn stop() -> Result<(), StuckThread> {
    queue::close_everything();
    let mut sessions = SESSIONS.lock();
    sessions.must_close = true;
    let has_sessions = !sessions.idle.is_empty();
    drop(sessions);
    if has_sessions {
        let _ = WORKERS.request_worker(serve);
    } else {
        request_worker_if_needed();
    }
    Ok(())
}
