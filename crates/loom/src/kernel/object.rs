//! Kernel objects, and sleeping on them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use loom::sync::atomic::{AtomicI32, AtomicU32};

use super::thread;

pub enum Kind {
    /// Its count is 1 once it has ended.
    Thread {
        priority: Cell<u32>,
    },
    /// A mutex is one with a maximum of 1: Leveret never locks it twice.
    Semaphore {
        maximum: u32,
    },
    Arbiter,
}

pub struct Object {
    pub kind: Kind,
    count: Cell<u32>,
    /// Each call changes it. So loom tries the calls on one object in every order, and each
    /// happens before the next. Calls on different objects order nothing.
    calls: AtomicU32,
    sleepers: RefCell<Vec<Sleeper>>,
}

struct Sleeper {
    thread: loom::thread::Thread,
    /// What it waits on, for an arbiter.
    address: u32,
}

/// How long a call may sleep.
#[derive(Clone, Copy)]
pub enum Patience {
    Endless,
    /// It times out as soon as it would have to sleep.
    Nanos(u64),
}

impl Patience {
    /// A second or more stands for the timeouts that only a stuck thread reaches.
    pub fn from_words(low: u32, high: u32) -> Self {
        match u64::from(high) << 32 | u64::from(low) {
            nanos @ ..1_000_000_000 => Self::Nanos(nanos),
            _ => Self::Endless,
        }
    }
}

impl Object {
    pub fn new(kind: Kind, count: u32) -> Rc<Self> {
        Rc::new(Self {
            kind,
            count: Cell::new(count),
            calls: AtomicU32::new(0),
            sleepers: RefCell::default(),
        })
    }

    /// Begins a call. No other thread runs until the caller sleeps or touches an atomic.
    pub fn enter(&self) {
        self.calls.fetch_add(1, AcqRel);
    }

    /// Says whether the count had room.
    pub fn release(&self, amount: u32) -> bool {
        let count = self.count.get() + amount;
        if matches!(self.kind, Kind::Semaphore { maximum } if count > maximum) {
            return false;
        }
        self.count.set(count);
        self.wake(0);
        true
    }

    /// Says whether it was signalled in time.
    pub fn wait(&self, patience: Patience) -> bool {
        while self.count.get() == 0 {
            if let Patience::Nanos(nanos) = patience {
                thread::time_out(nanos);
                return false;
            }
            self.enlist(0);
            self.sleep_while_listed();
        }
        if let Kind::Semaphore { .. } = self.kind {
            self.count.set(self.count.get() - 1);
        }
        true
    }

    pub fn sleep_if_negative(&self, address: u32, word: &AtomicI32, patience: Patience) {
        // Listed before the load, since the real kernel does both in one step.
        self.enlist(address);
        match (word.load(Relaxed) < 0, patience) {
            (true, Patience::Endless) => self.sleep_while_listed(),
            (true, Patience::Nanos(nanos)) => thread::time_out(nanos),
            (false, _) => {}
        }
        self.sleepers
            .borrow_mut()
            .retain(|sleeper| !sleeper.is_current());
    }

    pub fn wake(&self, address: u32) {
        let mut sleepers = self.sleepers.borrow_mut();
        for sleeper in sleepers.extract_if(.., |sleeper| sleeper.address == address) {
            sleeper.thread.unpark();
        }
    }

    fn enlist(&self, address: u32) {
        let thread = loom::thread::current();
        self.sleepers.borrow_mut().push(Sleeper { thread, address });
    }

    fn sleep_while_listed(&self) {
        while self.sleepers.borrow().iter().any(Sleeper::is_current) {
            loom::thread::park();
        }
        self.enter();
    }
}

impl Sleeper {
    fn is_current(&self) -> bool {
        self.thread.id() == loom::thread::current().id()
    }
}
