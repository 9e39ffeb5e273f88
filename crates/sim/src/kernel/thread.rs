//! Threads and their priorities.

use std::ops::{Index, IndexMut};

use super::calls::{CallResult, Outcome, Outputs};
use super::limits::Resource;
use super::objects::{Handle, Object, ObjectId};
use super::wait::Wait;
use super::{Kernel, World};
use crate::machine::{Address, CallRegisters, Machine, THREAD_BLOCK_SIZE, ThreadId, ThreadStart};
use crate::result::ResultCode;
use crate::stop::Stop;
use crate::svc::Svc;
use crate::switches::Switch;
use crate::time::{Ticks, Timeout};

/// How long worse threads get when a sleep of 0 ns admits them.
const GENEROUS_YIELD: Ticks = Ticks::from_micros(10);

/// Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Priority(pub u8);

impl Priority {
    pub const BEST_ALLOWED: Self = Self(0x18);
    pub const MAIN: Self = Self(0x30);

    fn checked(level: u32) -> Result<Self, ResultCode> {
        match level {
            0..0x18 => Err(ResultCode::NOT_AUTHORISED),
            0x18..=0x3F => Ok(Self(level as u8)),
            _ => Err(ResultCode::OUT_OF_RANGE),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CoreId(pub u8);

impl CoreId {
    pub const APPLICATION: Self = Self(0);
    pub const SYSTEM: Self = Self(1);
    pub const EXTRA: Self = Self(2);
}

/// Orders threads of equal priority, whether they queue for a core or for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(i64);

pub(crate) struct Thread {
    pub id: ThreadId,
    pub object: ObjectId,
    pub block: Address,
    pub core: CoreId,
    pub base_priority: Priority,
    /// The base priority, or a better one inherited through a mutex.
    pub priority: Priority,
    pub place: Place,
    /// `None` while the thread is ready or running.
    pub wait: Option<Wait>,
    pub deadline: Option<Ticks>,
    /// A call that the thread has reached and the kernel has not yet entered.
    pub next_call: Option<Svc>,
    pub arguments: CallRegisters,
    pub returned: Option<CallRegisters>,
    /// Its instructions and its calls, without waits and stalls.
    pub time_running: Ticks,
    /// For how long it is yet to keep its core without executing anything.
    pub pretended_work: Ticks,
}

impl Thread {
    pub fn is_ready(&self) -> bool {
        self.wait.is_none()
    }

    /// The lowest is served first.
    pub fn rank(&self) -> (Priority, Place) {
        (self.priority, self.place)
    }
}

/// The threads that have not exited. There are at most 32, so every search is a scan.
#[derive(Default)]
pub(crate) struct Threads {
    live: Vec<Thread>,
    threads_made: u32,
    places_given: i64,
}

impl Threads {
    pub fn iter(&self) -> std::slice::Iter<'_, Thread> {
        self.live.iter()
    }

    pub fn get(&self, id: ThreadId) -> Option<&Thread> {
        self.iter().find(|thread| thread.id == id)
    }

    fn get_mut(&mut self, id: ThreadId) -> Option<&mut Thread> {
        self.live.iter_mut().find(|thread| thread.id == id)
    }

    pub fn queue_last(&mut self, id: ThreadId) {
        self.places_given += 1;
        self[id].place = Place(self.places_given);
    }

    pub fn queue_first(&mut self, id: ThreadId) {
        self.places_given += 1;
        self[id].place = Place(-self.places_given);
    }
}

impl Index<ThreadId> for Threads {
    type Output = Thread;

    fn index(&self, id: ThreadId) -> &Thread {
        self.get(id).expect("the thread has not exited")
    }
}

impl IndexMut<ThreadId> for Threads {
    fn index_mut(&mut self, id: ThreadId) -> &mut Thread {
        self.get_mut(id).expect("the thread has not exited")
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// The new thread holds the only reference to the object returned, until it exits.
    pub(super) fn spawn(
        &mut self,
        start: ThreadStart,
        priority: Priority,
        core: CoreId,
    ) -> Result<ObjectId, String> {
        self.threads.threads_made += 1;
        let id = ThreadId(self.threads.threads_made);
        let block = self.machine.start_thread(id, start)?;
        let mut contents = [0; THREAD_BLOCK_SIZE as usize];
        if !self.switches.is_on(Switch::ZeroedThreadBlocks) {
            self.garbage.fill(&mut contents);
        }
        self.write_bytes(block, &contents)?;

        let object = Object::Thread {
            id,
            base_priority: priority,
        };
        let object = self.objects.insert(object, Some(Resource::Threads));
        self.threads.live.push(Thread {
            id,
            object,
            block,
            core,
            base_priority: priority,
            priority,
            place: Place(0),
            wait: None,
            deadline: None,
            next_call: None,
            arguments: CallRegisters::default(),
            returned: None,
            time_running: Ticks(0),
            pretended_work: Ticks(0),
        });
        self.threads.queue_last(id);
        self.alert_core(core);
        Ok(object)
    }

    pub(super) fn create_thread(
        &mut self,
        start: ThreadStart,
        priority: u32,
        core: i32,
    ) -> CallResult {
        let priority = Priority::checked(priority)?;
        let core = self.admit_to_core(core)?;
        self.require_room(Resource::Threads)?;
        let object = self.spawn(start, priority, core)?;
        self.objects.retain(object);
        self.return_handle(object)
    }

    fn admit_to_core(&self, core: i32) -> Result<CoreId, ResultCode> {
        match core {
            -2..=0 => Ok(CoreId::APPLICATION),
            1 if self.cores.system_core_percent.is_none() => Err(ResultCode::NOT_AUTHORISED),
            1 => {
                let occupied = self
                    .threads
                    .iter()
                    .any(|thread| thread.core == CoreId::SYSTEM);
                if occupied && self.switches.is_on(Switch::OneThreadOnSystemCore) {
                    return Err(ResultCode::OUT_OF_THREADS);
                }
                Ok(CoreId::SYSTEM)
            }
            2 | 3 if self.switches.is_on(Switch::Old3ds) => Err(ResultCode::OUT_OF_RANGE),
            2 => Ok(CoreId::EXTRA),
            3 => Err(ResultCode::NOT_AUTHORISED),
            _ => Err(ResultCode::OUT_OF_RANGE),
        }
    }

    pub(super) fn exit_thread(&mut self, caller: ThreadId) -> CallResult {
        self.free_mutexes_of(caller);
        self.vacate_core(caller);
        self.objects.release(self.threads[caller].object);
        self.threads.live.retain(|thread| thread.id != caller);
        self.machine.end_thread(caller);
        if self.threads.live.is_empty() {
            return Err(Stop::Exit(0).into());
        }
        Ok(Outcome::Suspended)
    }

    pub(super) fn sleep_thread(&mut self, caller: ThreadId, time: Timeout) -> Outcome {
        if time != Timeout::Poll {
            return self.block(caller, Wait::Sleep, time);
        }
        let core = self.threads[caller].core;
        let is_rival =
            |other: &Thread| other.core == core && other.id != caller && other.is_ready();
        if self.switches.is_on(Switch::YieldAdmitsWorseThreads) && self.threads.iter().any(is_rival)
        {
            return self.block(caller, Wait::Sleep, Timeout::After(GENEROUS_YIELD));
        }
        self.vacate_core(caller);
        self.threads.queue_last(caller);
        Outcome::Returns(Outputs::default())
    }

    pub(super) fn get_thread_id(&self, caller: ThreadId, handle: Handle) -> CallResult {
        let Object::Thread { id, .. } = self.objects.get(self.resolve(caller, handle)?) else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        Ok(Outcome::success(&[id.0]))
    }

    pub(super) fn get_thread_priority(&self, caller: ThreadId, handle: Handle) -> CallResult {
        let object = self.resolve(caller, handle)?;
        let &Object::Thread { id, base_priority } = self.objects.get(object) else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        let live_priority = self.threads.get(id).map(|thread| thread.priority);
        let priority = live_priority.unwrap_or(base_priority);
        Ok(Outcome::success(&[priority.0.into()]))
    }

    pub(super) fn set_thread_priority(
        &mut self,
        caller: ThreadId,
        handle: Handle,
        level: u32,
    ) -> CallResult {
        let priority = Priority::checked(level)?;
        let object = self.resolve(caller, handle)?;
        let Object::Thread { id, base_priority } = self.objects.get_mut(object) else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        *base_priority = priority;
        if let Some(thread) = self.threads.get_mut(*id) {
            let moves = thread.is_ready() && thread.base_priority != priority;
            thread.base_priority = priority;
            if moves {
                self.threads.queue_last(*id);
            }
        }
        Ok(Outcome::success(&[]))
    }

    /// Raises each mutex's holder to its best waiter's priority, along chains of any length.
    pub(super) fn inherit_priorities(&mut self) {
        for thread in &mut self.threads.live {
            thread.priority = thread.base_priority;
        }
        while let Some((holder, priority)) = self.find_inversion() {
            self.threads[holder].priority = priority;
        }
    }

    fn find_inversion(&self) -> Option<(ThreadId, Priority)> {
        self.threads.iter().find_map(|waiter| {
            let awaited = waiter.wait.as_ref()?.objects().iter();
            let mut holders = awaited.filter_map(|&object| self.mutex_holder(object));
            let worse = holders.find(|&holder| self.threads[holder].priority > waiter.priority)?;
            Some((worse, waiter.priority))
        })
    }
}
