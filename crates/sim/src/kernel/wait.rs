//! Blocking, waking, and waiting on objects.

use super::calls::{CallResult, Outcome, Outputs};
use super::ipc::SessionId;
use super::objects::{Handle, Object, ObjectId};
use super::{Kernel, World};
use crate::machine::{Address, Machine, ThreadId};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::stop::Stop;
use crate::switches::Switch;
use crate::tasks::Actor;
use crate::time::Timeout;

/// The index that stands for no object.
pub(crate) const NO_INDEX: u32 = u32::MAX;
const LONGEST_HANDLE_LIST: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitMode {
    One,
    Any,
    All,
    /// As `Any`, but a server session delivers its request.
    Receive,
}

/// What a blocked thread waits for. It keeps the objects that it names alive.
#[derive(Clone, Debug)]
pub(crate) enum Wait {
    Sleep,
    Objects {
        objects: Vec<ObjectId>,
        mode: WaitMode,
    },
    Address {
        arbiter: ObjectId,
        address: Address,
        timed: bool,
    },
    Reply {
        client_end: ObjectId,
        session: SessionId,
    },
}

impl Wait {
    pub fn objects(&self) -> &[ObjectId] {
        match self {
            Self::Sleep => &[],
            Self::Objects { objects, .. } => objects,
            Self::Address { arbiter, .. } => std::slice::from_ref(arbiter),
            Self::Reply { client_end, .. } => std::slice::from_ref(client_end),
        }
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn block(&mut self, thread: ThreadId, wait: Wait, timeout: Timeout) -> Outcome {
        for &object in wait.objects() {
            self.objects.retain(object);
        }
        self.vacate_core(thread);
        self.threads.queue_last(thread);
        self.threads[thread].wait = Some(wait);
        if let Timeout::After(delay) = timeout {
            self.threads[thread].deadline = Some(self.now + delay + self.noise.jitter());
        }
        Outcome::Suspended
    }

    pub(crate) fn wake(&mut self, thread: ThreadId, outputs: Outputs) {
        let wait = self.threads[thread].wait.take();
        for &object in wait.iter().flat_map(Wait::objects) {
            self.objects.release(object);
        }
        self.threads[thread].deadline = None;
        *self.wake_counts.entry(thread).or_default() += 1;
        self.tasks.forget_waits(Actor::Thread(thread));
        self.set_outputs(thread, outputs);
        if self.switches.is_on(Switch::WokenThreadQueuesFirst) {
            self.threads.queue_first(thread);
        } else {
            self.threads.queue_last(thread);
        }
        self.alert_core(self.threads[thread].core);
    }

    pub(crate) fn is_awaited(&self, object: ObjectId) -> bool {
        let threads = self.threads.iter();
        let mut waits = threads.filter_map(|thread| thread.wait.as_ref());
        waits.any(|wait| wait.objects().contains(&object))
    }

    pub(super) fn expire_due_waits(&mut self) -> Result<(), Stop> {
        while let Some((thread, wait)) = self.first_due_wait() {
            let outputs = match wait {
                Wait::Sleep => Outputs::default(),
                Wait::Objects {
                    mode: WaitMode::Any | WaitMode::All,
                    ..
                } => Outputs::new(ResultCode::TIMEOUT, &[NO_INDEX]),
                Wait::Objects { .. } | Wait::Address { .. } => {
                    Outputs::new(ResultCode::TIMEOUT, &[])
                }
                Wait::Reply { session, .. } => {
                    if !self.deliver_system_reply(thread, session)? {
                        continue;
                    }
                    Outputs::new(ResultCode::SUCCESS, &[])
                }
            };
            self.wake(thread, outputs);
        }
        Ok(())
    }

    fn first_due_wait(&self) -> Option<(ThreadId, Wait)> {
        let threads = self.threads.iter();
        let due = threads.filter(|thread| thread.deadline.is_some_and(|at| at <= self.now));
        let first = due.min_by_key(|thread| thread.rank())?;
        Some((first.id, first.wait.clone()?))
    }

    pub(super) fn wait_for_one(
        &mut self,
        caller: ThreadId,
        handle: Handle,
        timeout: Timeout,
    ) -> CallResult {
        let object = self.resolve_waitable(caller, handle)?;
        self.wait_for(caller, vec![object], WaitMode::One, timeout)
    }

    pub(super) fn wait_for_many(
        &mut self,
        caller: ThreadId,
        list: Address,
        count: i32,
        all: bool,
        timeout: Timeout,
    ) -> CallResult {
        let objects = self.read_handle_list(caller, list, count)?;
        let repeats = |index: usize| objects[..index].contains(&objects[index]);
        if all && (0..objects.len()).any(repeats) {
            stop_run!("a wait for all lists an object twice, and no source says what that does");
        }
        let mode = if all { WaitMode::All } else { WaitMode::Any };
        self.wait_for(caller, objects, mode, timeout)
    }

    pub(crate) fn read_handle_list(
        &self,
        caller: ThreadId,
        list: Address,
        count: i32,
    ) -> Result<Vec<ObjectId>, Refusal> {
        if list == Address::NULL {
            return Err(ResultCode::INVALID_POINTER.into());
        }
        let count = u32::try_from(count).map_err(|_| ResultCode::OUT_OF_RANGE)?;
        if count > LONGEST_HANDLE_LIST {
            stop_run!(
                "{count} handles were listed, and only {LONGEST_HANDLE_LIST} are said to fit"
            );
        }
        let handles = self.read_words(list, count)?.into_iter().map(Handle);
        let objects = handles.map(|handle| self.resolve_waitable(caller, handle));
        Ok(objects.collect::<Result<_, _>>()?)
    }

    fn resolve_waitable(&self, caller: ThreadId, handle: Handle) -> Result<ObjectId, ResultCode> {
        let object = self.resolve(caller, handle)?;
        match self.objects.get(object) {
            Object::Arbiter | Object::Block(_) | Object::ResourceLimit => {
                Err(ResultCode::INVALID_HANDLE)
            }
            _ => Ok(object),
        }
    }

    pub(crate) fn wait_for(
        &mut self,
        caller: ThreadId,
        objects: Vec<ObjectId>,
        mode: WaitMode,
        timeout: Timeout,
    ) -> CallResult {
        if let Some(index) = self.satisfied_at(caller, &objects, mode) {
            let outputs = self.complete_wait(caller, &objects, mode, index)?;
            return Ok(Outcome::Returns(outputs));
        }
        if timeout == Timeout::Poll {
            return Err(ResultCode::TIMEOUT.into());
        }
        Ok(self.block(caller, Wait::Objects { objects, mode }, timeout))
    }

    /// Wakes every thread whose wait on objects can now end, the best first.
    pub(super) fn wake_waiters(&mut self) -> Result<(), Stop> {
        loop {
            let satisfied = self.threads.iter().filter_map(|thread| {
                let Some(Wait::Objects { objects, mode }) = &thread.wait else {
                    return None;
                };
                let first = self.satisfied_at(thread.id, objects, *mode)?;
                Some((thread, objects, *mode, first))
            });
            let best = satisfied.min_by_key(|(thread, ..)| thread.rank());
            let Some((thread, objects, mode, first)) = best else {
                return Ok(());
            };
            let (thread, objects) = (thread.id, objects.clone());
            // A wait that blocked reports the last place where its object is listed.
            let last = objects.iter().rposition(|&other| other == objects[first]);
            let outputs = self.complete_wait(thread, &objects, mode, last.unwrap_or(first))?;
            self.wake(thread, outputs);
        }
    }

    /// The lowest index that lets the wait end. For a wait on all, any index stands for all.
    fn satisfied_at(
        &self,
        thread: ThreadId,
        objects: &[ObjectId],
        mode: WaitMode,
    ) -> Option<usize> {
        let is_available = |&object: &ObjectId| self.is_available(object, thread);
        match mode {
            WaitMode::All => objects.iter().all(is_available).then_some(0),
            _ => objects.iter().position(is_available),
        }
    }

    fn complete_wait(
        &mut self,
        thread: ThreadId,
        objects: &[ObjectId],
        mode: WaitMode,
        index: usize,
    ) -> Result<Outputs, Stop> {
        if mode == WaitMode::Receive
            && let Object::ServerSession(session) = *self.objects.get(objects[index])
        {
            let code = self.receive_request(thread, session)?;
            return Ok(Outputs::new(code, &[index as u32]));
        }
        let acquired = match mode {
            WaitMode::All => objects,
            _ => &objects[index..=index],
        };
        for &object in acquired {
            self.acquire(object, thread);
        }
        Ok(match mode {
            WaitMode::One | WaitMode::All => Outputs::new(ResultCode::SUCCESS, &[]),
            WaitMode::Any | WaitMode::Receive => Outputs::new(ResultCode::SUCCESS, &[index as u32]),
        })
    }

    fn is_available(&self, object: ObjectId, to: ThreadId) -> bool {
        match self.objects.get(object) {
            Object::Event(signal) => signal.is_set,
            Object::Timer(timer) => timer.signal.is_set,
            Object::Mutex(mutex) => mutex.holder.is_none_or(|holder| holder == to),
            Object::Semaphore(semaphore) => semaphore.count > 0,
            Object::Thread { id, .. } => self.threads.get(*id).is_none(),
            Object::ServerPort(port) => self.connections[*port].has_session_to_accept(),
            Object::ClientPort(port) => self.connections.has_free_session(*port),
            Object::ServerSession(session) => self.connections[*session].needs_server(),
            Object::ClientSession(session) => self.connections[*session].has_lost_server(),
            Object::Process
            | Object::Control
            | Object::Arbiter
            | Object::Block(_)
            | Object::ResourceLimit => false,
        }
    }

    fn acquire(&mut self, object: ObjectId, thread: ThreadId) {
        match self.objects.get_mut(object) {
            Object::Event(signal) => signal.consume(self.switches),
            Object::Timer(timer) => timer.signal.consume(self.switches),
            Object::Mutex(mutex) => mutex.lock(thread),
            Object::Semaphore(semaphore) => semaphore.count -= 1,
            Object::ServerSession(session) if self.switches.is_on(Switch::WaitingTakesRequest) => {
                self.connections[*session].take_request_unread();
            }
            _ => {}
        }
    }
}
