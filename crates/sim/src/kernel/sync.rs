//! Events, mutexes and semaphores.

use super::calls::{CallResult, Outcome};
use super::limits::Resource;
use super::objects::{Handle, Object, ObjectId};
use super::{Kernel, World};
use crate::machine::{Machine, ThreadId};
use crate::result::{ResultCode, stop_run};
use crate::stop::Stop;
use crate::switches::{Switch, Switches};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reset {
    OneShot,
    Sticky,
    Pulse,
}

/// The state that events and timers have in common.
#[derive(Debug)]
pub(crate) struct Signal {
    reset: Reset,
    pub is_set: bool,
}

impl Signal {
    pub fn new(reset_type: u32) -> Result<Self, String> {
        let reset = match reset_type {
            0 => Reset::OneShot,
            1 => Reset::Sticky,
            2 => Reset::Pulse,
            _ => stop_run!("there is no reset type {reset_type}"),
        };
        Ok(Self {
            reset,
            is_set: false,
        })
    }

    pub fn one_shot() -> Self {
        let (reset, is_set) = (Reset::OneShot, false);
        Self { reset, is_set }
    }

    pub fn is_one_shot(&self) -> bool {
        self.reset == Reset::OneShot
    }

    pub fn consume(&mut self, switches: Switches) {
        if self.reset != Reset::Sticky && !self.is_fleeting(switches) {
            self.is_set = false;
        }
    }

    /// Whether it releases all who wait at that moment, and nobody after.
    fn is_fleeting(&self, switches: Switches) -> bool {
        self.reset == Reset::Pulse && switches.is_on(Switch::PulseIsLostWithoutWaiters)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Mutex {
    pub holder: Option<ThreadId>,
    depth: u32,
}

impl Mutex {
    pub fn lock(&mut self, thread: ThreadId) {
        self.holder = Some(thread);
        self.depth += 1;
    }
}

#[derive(Debug)]
pub(crate) struct Semaphore {
    pub count: i32,
    pub maximum: i32,
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn create_event(&mut self, reset_type: u32) -> CallResult {
        self.create(Resource::Events, Object::Event(Signal::new(reset_type)?))
    }

    pub(super) fn signal_event(&mut self, handle: Handle) -> CallResult {
        let Object::Event(_) = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        self.raise(self.objects.named_by(handle)?)?;
        Ok(Outcome::success(&[]))
    }

    pub(super) fn clear_event(&mut self, handle: Handle) -> CallResult {
        let Object::Event(signal) = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        signal.is_set = false;
        Ok(Outcome::success(&[]))
    }

    /// Signals an event or a timer.
    pub(super) fn raise(&mut self, object: ObjectId) -> Result<(), Stop> {
        let switches = self.switches;
        // A waiter may hold the last reference.
        self.objects.retain(object);
        self.signal_of(object).is_set = true;
        self.wake_waiters()?;
        let signal = self.signal_of(object);
        if signal.is_fleeting(switches) {
            signal.is_set = false;
        }
        self.objects.release(object);
        Ok(())
    }

    /// Signals an event for a service. Its waiter wakes when the kernel next settles.
    pub(crate) fn set_event(&mut self, event: ObjectId) {
        self.signal_of(event).is_set = true;
    }

    fn signal_of(&mut self, object: ObjectId) -> &mut Signal {
        match self.objects.get_mut(object) {
            Object::Event(signal) => signal,
            Object::Timer(timer) => &mut timer.signal,
            other => unreachable!("{other:?} cannot be signalled"),
        }
    }

    pub(super) fn create_mutex(&mut self, caller: ThreadId, locked: bool) -> CallResult {
        let mut mutex = Mutex::default();
        if locked {
            mutex.lock(caller);
        }
        self.create(Resource::Mutexes, Object::Mutex(mutex))
    }

    pub(super) fn release_mutex(&mut self, caller: ThreadId, handle: Handle) -> CallResult {
        let Object::Mutex(mutex) = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        if mutex.holder != Some(caller) {
            return Err(ResultCode::NOT_MUTEX_HOLDER.into());
        }
        mutex.depth -= 1;
        if mutex.depth == 0 {
            mutex.holder = None;
            W::mutex_freed(self, self.objects.named_by(handle)?)?;
        }
        Ok(Outcome::success(&[]))
    }

    pub(crate) fn mutex_holder(&self, object: ObjectId) -> Option<ThreadId> {
        match self.objects.get(object) {
            Object::Mutex(mutex) => mutex.holder,
            _ => None,
        }
    }

    pub(super) fn free_mutexes_of(&mut self, thread: ThreadId) {
        for object in self.objects.iter_mut() {
            if let Object::Mutex(mutex) = object
                && mutex.holder == Some(thread)
            {
                *mutex = Mutex::default();
            }
        }
    }

    pub(super) fn create_semaphore(&mut self, count: i32, maximum: i32) -> CallResult {
        if count < 0 || maximum < 0 {
            stop_run!("the count {count} or the maximum {maximum} is negative");
        }
        if count > maximum {
            return Err(ResultCode::INVALID_COMBINATION.into());
        }
        let semaphore = Semaphore { count, maximum };
        self.create(Resource::Semaphores, Object::Semaphore(semaphore))
    }

    pub(super) fn release_semaphore(&mut self, handle: Handle, amount: i32) -> CallResult {
        let Object::Semaphore(semaphore) = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        if amount < 0 {
            stop_run!("the amount {amount} is negative");
        }
        let before = semaphore.count;
        if amount > semaphore.maximum - before {
            return Err(ResultCode::ABOVE_SEMAPHORE_MAXIMUM.into());
        }
        semaphore.count += amount;
        Ok(Outcome::success(&[before.cast_unsigned()]))
    }
}
