//! A record of what ran when, for a driver that writes a trace.

use std::collections::BTreeMap;
use std::mem;

use super::ipc::session::Server;
use super::objects::{Handle, Object};
use super::{Kernel, World};
use crate::machine::{Machine, ThreadId};
use crate::svc::Svc;
use crate::tasks::{Actor, Probe};
use crate::time::Ticks;

/// A row of the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track {
    /// Which thread has the core of this number.
    Core(u8),
    /// A thread's polls and calls.
    Thread(ThreadId),
    /// The frames that are shown.
    Screens,
}

/// What happens on a track.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Happening {
    /// The track has this name from now on.
    Named(String),
    /// A span begins, inside any that is open.
    Begins(String),
    /// The innermost span ends.
    Ends,
    /// Something that takes no time.
    Instant(String),
    /// The open span causes the wake of this number.
    Wakes(u64),
    /// The open span is the one that this wake led to.
    IsWoken(u64),
}

/// One entry of the timeline. The spans of one track are in the order of their moments.
#[derive(Clone, Debug)]
pub struct Event {
    /// Where it belongs.
    pub track: Track,
    /// When it happens.
    pub at: Ticks,
    /// What happens.
    pub happening: Happening,
}

#[derive(Default)]
pub(crate) struct Timeline {
    events: Vec<Event>,
    titles: BTreeMap<ThreadId, String>,
    /// The thread that last ran on each core, and the moment up to which it did.
    on_core: BTreeMap<u8, (ThreadId, Ticks)>,
    /// When each call that is under way was made.
    calls: BTreeMap<ThreadId, Ticks>,
    /// The thread whose call is taking effect, and when it made that call.
    cause: Option<(ThreadId, Ticks)>,
    /// The first wake of each task since its latest poll.
    task_wakes: BTreeMap<usize, u64>,
    wakes: u64,
}

impl Timeline {
    fn add(&mut self, track: Track, at: Ticks, happening: Happening) {
        self.events.push(Event {
            track,
            at,
            happening,
        });
    }

    fn next_wake(&mut self) -> u64 {
        self.wakes += 1;
        self.wakes
    }

    fn wake_task(&mut self, track: Track, at: Ticks, name: String, task: usize) {
        self.add(track, at, Happening::Begins(name));
        if !self.task_wakes.contains_key(&task) {
            let wake = self.next_wake();
            self.task_wakes.insert(task, wake);
            self.add(track, at, Happening::Wakes(wake));
        }
        self.add(track, at, Happening::Ends);
    }

    pub fn end_call(&mut self, thread: ThreadId, now: Ticks) {
        if self.calls.remove(&thread).is_none() {
            return;
        }
        if let Some((waker, at)) = self.cause.filter(|&(waker, _)| waker != thread) {
            let wake = self.next_wake();
            // Well inside the call, whose span may have ended by now.
            self.add(Track::Thread(waker), at + Ticks(1), Happening::Wakes(wake));
            self.add(Track::Thread(thread), now, Happening::IsWoken(wake));
        }
        self.add(Track::Thread(thread), now, Happening::Ends);
    }

    pub fn show_frame(&mut self, name: String, now: Ticks) {
        self.add(Track::Screens, now, Happening::Instant(name));
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub fn take_events(&mut self, is_end: bool) -> Vec<Event> {
        let Some(timeline) = &mut self.timeline else {
            return Vec::new();
        };
        if is_end {
            for (core, (_, until)) in mem::take(&mut timeline.on_core) {
                timeline.add(Track::Core(core), until, Happening::Ends);
            }
        }
        mem::take(&mut timeline.events)
    }

    pub fn observe(&mut self, thread: ThreadId, spent: Ticks, probe: Probe) {
        if let Some(timeline) = &mut self.timeline {
            let track = Track::Thread(thread);
            let at = self.cores[self.threads[thread].core].clock + spent;
            let is_polling = matches!(self.tasks.actor_on(thread), Actor::Task(_));
            if is_polling && matches!(probe, Probe::PollBegins(_) | Probe::PollEnds) {
                timeline.add(track, at, Happening::Ends);
            }
            let title = |task| self.tasks.title(task);
            match probe {
                Probe::PollBegins(task) => {
                    timeline.add(track, at, Happening::Begins(title(task)));
                    if let Some(wake) = timeline.task_wakes.remove(&task) {
                        timeline.add(track, at, Happening::IsWoken(wake));
                    }
                }
                Probe::Spawned(task) => {
                    timeline.task_wakes.remove(&task);
                    timeline.wake_task(track, at, format!("spawn {}", title(task)), task);
                }
                Probe::Woken(task) => {
                    timeline.wake_task(track, at, format!("wake {}", title(task)), task);
                }
                _ => {}
            }
        }
        self.tasks.observe(thread, probe);
    }

    /// `thread` has had its core for the `length` that has just passed.
    pub(super) fn trace_running(&mut self, thread: ThreadId, length: Ticks) {
        if self.timeline.is_none() {
            return;
        }
        let (title, core) = (self.title(thread), self.threads[thread].core);
        let (track, until) = (Track::Core(core.0), self.cores[core].clock);
        let timeline = self.timeline.get_or_insert_default();
        let since = until - length;
        let before = timeline.on_core.insert(core.0, (thread, until));
        let is_renamed = timeline.titles.insert(thread, title.clone()).as_ref() != Some(&title);
        if is_renamed {
            let named = Happening::Named(title.clone());
            timeline.add(Track::Thread(thread), since, named);
        }
        if is_renamed || before != Some((thread, since)) {
            if let Some((_, end)) = before {
                timeline.add(track, end, Happening::Ends);
            }
            timeline.add(track, since, Happening::Begins(title));
        }
    }

    pub(super) fn trace_call(&mut self, thread: ThreadId, svc: Svc) {
        if self.timeline.is_none() {
            return;
        }
        let request = (svc == Svc::SendSyncRequest).then(|| self.name_request(thread));
        let name = request.flatten().unwrap_or_else(|| format!("{svc:?}"));
        let at = self.cores[self.threads[thread].core].clock;
        let timeline = self.timeline.get_or_insert_default();
        timeline.calls.insert(thread, at);
        timeline.add(Track::Thread(thread), at, Happening::Begins(name));
    }

    /// Whatever wakes from now on does so through the call of this thread.
    pub(super) fn trace_cause(&mut self, caller: Option<ThreadId>) {
        if let Some(timeline) = &mut self.timeline {
            let with_moment = |thread| Some((thread, *timeline.calls.get(&thread)?));
            timeline.cause = caller.and_then(with_moment);
        }
    }

    fn name_request(&self, thread: ThreadId) -> Option<String> {
        let handle = Handle(self.threads[thread].arguments[0]);
        let &Object::ClientSession(session) = self.objects.get(self.objects.named_by(handle).ok()?)
        else {
            return None;
        };
        let server = match self.connections[session].server {
            Server::System(server) => server.name,
            _ => "the program's own server",
        };
        let command = self.read_word(self.command_buffer(thread)).ok()? >> 16;
        Some(format!("{server}, command {command:#06x}"))
    }
}
