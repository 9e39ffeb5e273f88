//! The text with which a run ends badly.

use super::objects::{Object, ObjectId};
use super::wait::{Wait, WaitMode};
use super::{Kernel, World};
use crate::machine::{Address, Buffer, Machine, ThreadId};
use crate::stop::Stop;
use crate::tasks::Actor;

/// Where in its block a thread may leave this tag, then its name's address and length.
const NAME_OFFSET: u32 = 0x70;
const NAME_TAG: u32 = 0x4C56_4E4D;
const LONGEST_NAME: u32 = 64;

/// How reports refer to a thread: by its id, and by its name if its block holds one.
///
/// `read` gives the bytes of a buffer, if they can be read.
pub(crate) fn thread_title(
    thread: ThreadId,
    block: Address,
    read: impl Fn(Buffer) -> Option<Vec<u8>>,
) -> String {
    let word = |index: u32| {
        let address = block.offset(NAME_OFFSET + 4 * index);
        let bytes = read(Buffer { address, size: 4 })?;
        Some(u32::from_le_bytes(bytes.try_into().ok()?))
    };
    let name = word(0).filter(|&tag| tag == NAME_TAG).and_then(|_| {
        read(Buffer {
            address: Address(word(1)?),
            size: word(2)?.min(LONGEST_NAME),
        })
    });
    match name {
        Some(name) => format!("thread {} '{}'", thread.0, String::from_utf8_lossy(&name)),
        None => format!("thread {}", thread.0),
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub fn fault(&self, thread: ThreadId, reason: &str) -> Stop {
        Stop::Fault(self.report_on(thread, self.fault_headline(thread, reason)))
    }

    pub(super) fn fault_headline(&self, thread: ThreadId, reason: &str) -> String {
        format!("fault in {}: {reason}", self.describe_thread(thread))
    }

    /// However the program's handler ends the run, it has failed by that fault.
    pub(crate) fn after_handled_fault(&self, stop: Stop) -> Stop {
        match (&self.handled_fault, stop) {
            (None, stop) => stop,
            (Some(fault), Stop::Fault(report) | Stop::Deadlock(report)) => Stop::Fault(format!(
                "{fault}
and then, in its handler: {report}"
            )),
            (Some(fault), _) => Stop::Fault(format!(
                "{fault}
{}",
                self.seed_line()
            )),
        }
    }

    pub(super) fn break_report(&self, thread: ThreadId, reason: u32) -> Stop {
        let reason = match reason {
            0 => "panic".to_owned(),
            1 => "assertion".to_owned(),
            2 => "user".to_owned(),
            other => format!("reason {other:#x}"),
        };
        let headline = format!("{} called Break ({reason})", self.describe_thread(thread));
        Stop::Break(self.report_on(thread, headline))
    }

    /// For a fault that no one thread can be blamed for.
    pub(crate) fn system_fault(&self, reason: &str) -> Stop {
        Stop::Fault(format!("fault: {reason}\n{}", self.seed_line()))
    }

    /// Ends a run that can get no further, and says who waits on what.
    pub(crate) fn stalemate(&self, headline: &str) -> Stop {
        let mut lines = vec![headline.to_owned()];
        lines.extend(self.task_lines());
        for thread in self.threads.iter() {
            let wait = thread.wait.as_ref();
            let state = wait.map_or("is ready to run".to_owned(), |wait| {
                self.describe_wait(thread.id, wait)
            });
            let who = self.describe_thread(thread.id);
            lines.push(format!("  {who} {state}"));
            lines.extend(self.wait_lines(Actor::Thread(thread.id)));
            lines.extend(self.location_lines(thread.id));
        }
        lines.push(self.seed_line());
        Stop::Deadlock(lines.join("\n"))
    }

    fn report_on(&self, thread: ThreadId, headline: String) -> String {
        let mut lines = vec![headline];
        lines.extend(self.location_lines(thread));
        lines.push(self.seed_line());
        lines.join("\n")
    }

    fn location_lines(&self, thread: ThreadId) -> impl Iterator<Item = String> {
        let lines = self.machine.locate(thread).into_iter();
        lines.map(|line| format!("    {line}"))
    }

    fn seed_line(&self) -> String {
        format!("  LEVERET_SEED={} repeats this run", self.seed)
    }

    pub fn title(&self, thread: ThreadId) -> String {
        match self.threads.get(thread) {
            Some(live) => thread_title(thread, live.block, |buffer| self.read_bytes(buffer).ok()),
            None => format!("thread {}, which has exited", thread.0),
        }
    }

    fn describe_thread(&self, id: ThreadId) -> String {
        let thread = &self.threads[id];
        let (priority, core) = (thread.priority.0, thread.core.0);
        format!("{} (priority {priority:#x}, core {core})", self.title(id))
    }

    fn describe_wait(&self, thread: ThreadId, wait: &Wait) -> String {
        match wait {
            Wait::Sleep => "sleeps for ever".to_owned(),
            Wait::Objects { objects, .. } if objects.is_empty() => {
                "waits on an empty list of handles".to_owned()
            }
            Wait::Objects { objects, mode } => {
                let objects: Vec<_> = objects.iter().map(|&id| self.describe_object(id)).collect();
                let conjunction = match mode {
                    WaitMode::All => " and ",
                    _ => " or ",
                };
                format!("waits for {}", objects.join(conjunction))
            }
            Wait::Address { address, .. } => format!("waits on an arbiter at address {address}"),
            Wait::Reply {
                client_end,
                session,
            } => format!(
                "waits for a reply on {}: {}",
                self.describe_object(*client_end),
                self.connections[*session].describe_delay(thread),
            ),
        }
    }

    fn describe_object(&self, id: ObjectId) -> String {
        let kind = match self.objects.get(id) {
            Object::Thread { id, .. } if self.threads.get(*id).is_some() => {
                return format!("the exit of {}", self.title(*id));
            }
            Object::Thread { .. } => "exited thread",
            Object::Process => "process",
            Object::ResourceLimit => "resource limit",
            Object::Event(_) => "event",
            Object::Timer(_) => "timer",
            Object::Mutex(_) => "mutex",
            Object::Semaphore(_) => "semaphore",
            Object::Arbiter => "arbiter",
            Object::Block(_) => "memory block",
            Object::ServerPort(_) => "server port",
            Object::ClientPort(_) => "client port",
            Object::ServerSession(_) => "server session",
            Object::ClientSession(_) | Object::Control => "session",
        };
        let named = match self.objects.any_handle_to(id) {
            Some(handle) => format!("{kind} {:#x}", handle.0),
            None => format!("{kind} (no handle left)"),
        };
        match self.mutex_holder(id) {
            Some(holder) => format!("{named}, held by {}", self.title(holder)),
            None => named,
        }
    }
}
