//! What the program's tasks are doing, as far as the runtime's probes tell.

use std::collections::BTreeMap;

use crate::machine::ThreadId;

/// What each wait's probe stands for, from the id 16 on.
const WAITS: [&str; 18] = [
    "a mutex",
    "a semaphore",
    "a free slot for a request",
    "an item from a channel",
    "room in a channel",
    "a notification",
    "the value of a oneshot",
    "a change of a watch",
    "a free slot in a pool",
    "the end of a group",
    "the end of a task",
    "a kernel handle",
    "a socket",
    "a job on a worker",
    "a file",
    "its turn at a service",
    "a deadline",
    "its executor to be stopped",
];
const MUTEX: u32 = 16;
const TASK: u32 = 26;
/// A thread that polls by hand may repeat its waits for ever.
const MOST_WAITS: usize = 16;

/// Where the slots of a pool of tasks lie.
#[derive(Clone, Debug)]
pub struct Pool {
    /// What the program calls it.
    pub name: String,
    /// The address of the first slot.
    pub first: usize,
    /// The distance from one slot to the next.
    pub stride: usize,
    /// The number of slots.
    pub capacity: usize,
}

/// What the runtime tells the model. `docs/internals/model-kernel.md` lists the ids. A task is its slot's address.
#[derive(Clone, Debug)]
pub enum Probe {
    /// A pool is used for the first time.
    PoolOpened(Pool),
    /// This task begins its life.
    Spawned(usize),
    /// This task has ended.
    Finished(usize),
    /// This task is polled.
    PollBegins(usize),
    /// The thread's poll is over.
    PollEnds,
    /// This task is woken.
    Woken(usize),
    /// The mutex at this address is locked.
    Locked(usize),
    /// A future is pending.
    Pending(Pending),
}

/// What a future waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    id: u32,
    object: usize,
    /// The calls that are under way, the innermost first, if the machine knows them.
    pub calls: Vec<u32>,
}

impl Probe {
    /// The id of [`Probe::PoolOpened`], which [`Probe::decode`] does not know.
    pub const POOL_OPENED: u32 = 1;

    /// The probe of this id, if there is one.
    pub fn decode(id: u32, value: usize) -> Option<Self> {
        Some(match id {
            2 => Self::Spawned(value),
            3 => Self::Finished(value),
            4 => Self::PollBegins(value),
            5 => Self::PollEnds,
            6 => Self::Woken(value),
            7 => Self::Locked(value),
            _ if (id.checked_sub(MUTEX)? as usize) < WAITS.len() => Self::Pending(Pending {
                id,
                object: value,
                calls: Vec::new(),
            }),
            _ => return None,
        })
    }
}

/// Whose code a thread is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Actor {
    Task(usize),
    Thread(ThreadId),
}

/// What else the report should say about the object of a wait.
pub(crate) enum Detail {
    Object(usize),
    HeldBy(usize, Actor),
    Task(usize),
}

#[derive(Default)]
pub(crate) struct Tasks {
    pools: Vec<Pool>,
    /// The thread that last polled each live task.
    pub live: BTreeMap<usize, Option<ThreadId>>,
    polling: BTreeMap<ThreadId, usize>,
    waits: BTreeMap<Actor, Vec<Pending>>,
    /// Who locked each mutex last. That is its holder, for as long as anyone waits for it.
    lockers: BTreeMap<usize, Actor>,
}

impl Tasks {
    pub fn observe(&mut self, thread: ThreadId, probe: Probe) {
        match probe {
            Probe::PoolOpened(pool) => self.pools.push(pool),
            Probe::Spawned(task) => {
                self.live.insert(task, None);
                self.forget_waits(Actor::Task(task));
            }
            Probe::Finished(task) => _ = self.live.remove(&task),
            Probe::PollBegins(task) => {
                self.polling.insert(thread, task);
                self.live.entry(task).and_modify(|on| *on = Some(thread));
                self.forget_waits(Actor::Task(task));
            }
            Probe::PollEnds => _ = self.polling.remove(&thread),
            Probe::Woken(_) => {}
            Probe::Locked(mutex) => _ = self.lockers.insert(mutex, self.actor_on(thread)),
            Probe::Pending(pending) => {
                let waits = self.waits.entry(self.actor_on(thread)).or_default();
                if waits.len() < MOST_WAITS && !waits.contains(&pending) {
                    waits.push(pending);
                }
            }
        }
    }

    pub fn actor_on(&self, thread: ThreadId) -> Actor {
        let task = self.polling.get(&thread);
        task.map_or(Actor::Thread(thread), |&task| Actor::Task(task))
    }

    pub fn forget_waits(&mut self, actor: Actor) {
        self.waits.entry(actor).and_modify(Vec::clear);
    }

    /// What was pending when it last ran.
    pub fn waits_of(&self, actor: Actor) -> &[Pending] {
        self.waits.get(&actor).map_or(&[], Vec::as_slice)
    }

    /// The pool and the slot of a task, unless it is the future of a `block_on`.
    pub fn slot_of(&self, task: usize) -> Option<(&Pool, usize)> {
        self.pools.iter().find_map(|pool| {
            let index = task.checked_sub(pool.first)?.checked_div(pool.stride)?;
            (index < pool.capacity).then_some((pool, index))
        })
    }

    pub fn title(&self, task: usize) -> String {
        match self.slot_of(task) {
            Some((pool, _)) if pool.capacity == 1 => format!("task '{}'", pool.name),
            Some((pool, index)) => format!("task '{}' #{index}", pool.name),
            None => "the future of `block_on`".to_owned(),
        }
    }

    pub fn explain(&self, pending: &Pending) -> (&'static str, Detail) {
        let object = pending.object;
        let detail = match (pending.id, self.lockers.get(&object)) {
            (MUTEX, Some(&holder)) => Detail::HeldBy(object, holder),
            (TASK, _) => Detail::Task(object),
            _ => Detail::Object(object),
        };
        (WAITS[(pending.id - MUTEX) as usize], detail)
    }
}
