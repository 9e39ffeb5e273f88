//! All that the kernel knows of what lies outside the process.

use super::Kernel;
use super::calls::CallResult;
use super::ipc::SessionId;
use super::objects::ObjectId;
use crate::machine::{Machine, ThreadId};
use crate::stop::Stop;
use crate::time::Ticks;

/// A server in another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SystemServer {
    /// The world's own number for it.
    pub id: u32,
    /// For reports and timelines.
    pub name: &'static str,
    pub most_sessions: usize,
}

/// The other processes, the hardware and the person who holds the console.
///
/// The kernel owns its world. So a function that uses both is given the kernel, and no `self`.
pub(crate) trait World: Sized {
    /// The server that ConnectToPort reaches by this name.
    fn server_at_port(name: &[u8]) -> Option<SystemServer>;

    /// Answers a request on the control port.
    fn serve_control<M: Machine>(kernel: &mut Kernel<M, Self>, caller: ThreadId) -> CallResult;

    /// Does whatever a call or an alarm has made possible, such as answering requests.
    fn react<M: Machine>(kernel: &mut Kernel<M, Self>) -> Result<(), Stop>;

    /// The program has closed a session to one of the world's servers.
    fn session_closed<M: Machine>(
        kernel: &mut Kernel<M, Self>,
        server: SystemServer,
        session: SessionId,
    );

    /// A mutex has become free. An error is the rule that this broke.
    fn mutex_freed<M: Machine>(kernel: &mut Kernel<M, Self>, mutex: ObjectId)
    -> Result<(), String>;

    /// The next thing that happens once, and might let a thread go on or end the run.
    fn next_deadline(&self) -> Option<Ticks>;

    /// The next thing that comes round whatever the program does, if a thread could notice it.
    /// `is_busy` says that one is ready to run.
    fn next_recurrence<M: Machine>(kernel: &Kernel<M, Self>, is_busy: bool) -> Option<Ticks>;

    /// Whether a thread waits for something that the host may do at any time.
    fn awaits_host<M: Machine>(kernel: &Kernel<M, Self>) -> bool;

    /// Gives the moment up to which time passes: `alarm`, unless the host does something first.
    fn wait_for_host<M: Machine>(kernel: &mut Kernel<M, Self>, alarm: Ticks) -> Ticks;

    /// Time has passed. Makes everything happen that is due.
    fn advance<M: Machine>(kernel: &mut Kernel<M, Self>) -> Result<(), Stop>;

    /// When the processor starts again, if it has stopped.
    fn asleep_until(&self) -> Option<Ticks>;
}
