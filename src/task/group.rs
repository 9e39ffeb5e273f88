//! Tasks that are cancelled together.

use core::{fmt, ptr};

use super::header::TaskRef;
use super::slots::OpenPool;
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::const_fn;
use crate::horizon::probes::Wait;
use crate::wait::queue::{Entered, Monitor, Queue, WaitState, Waiter};

/// Tasks that can be aborted or awaited together, whatever their pools and executors.
///
/// A task joins by being spawned with a spawner from [`in_group`](crate::Spawner::in_group), and
/// leaves by finishing. A group has no capacity, and can be used again.
///
/// ```
/// use leveret::task::Group;
/// use leveret::{Result, Spawner, task_pool};
///
/// async fn load(_part: u32) {
///     core::future::pending().await
/// }
///
/// task_pool!(static LOAD: [load; 3]);
/// static LEVEL: Group = Group::new();
///
/// async fn app(spawner: Spawner) -> Result<()> {
///     for part in 0..3 {
///         LOAD.spawn(spawner.in_group(&LEVEL), || load(part))?;
///     }
///     LEVEL.shutdown().await;
///     assert_eq!(LOAD.available(), 3);
///     Ok(())
/// }
/// # leveret::test::run(app);
/// ```
pub struct Group(Monitor<Count>);

struct Count {
    members: usize,
    /// How many calls of `shutdown` are under way.
    shutdowns: usize,
}

impl Group {
    const_fn! {
        /// A group with no tasks.
        pub const fn new() -> Self {
            Self(Monitor::new(Count {
                members: 0,
                shutdowns: 0,
            }))
        }
    }

    /// How many tasks it holds. One leaves a moment after its handle has learnt that it finished.
    pub fn len(&self) -> usize {
        self.0.enter().members
    }

    /// Whether it holds no task.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Aborts the tasks that are in the group now, and returns at once.
    ///
    /// It looks at every slot of every pool that has been used.
    pub fn abort_all(&self) {
        let is_member = |task: TaskRef| ptr::eq(task.group.load(Relaxed), self);
        for pool in OpenPool::all() {
            for task in pool.tasks().filter(|&task| is_member(task)) {
                // The lock keeps the slot from passing to another task after the check.
                let state = pool.slots.lock();
                if is_member(task) {
                    task.state.abort();
                }
                drop(state);
                task.wake();
            }
        }
    }

    /// Waits until the group is empty.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn join_all(&self) {
        let is_empty = |count: &mut Entered<'_, Count>| (count.members == 0).then_some(());
        Waiter::new(&self.0).until(is_empty).await;
    }

    /// Aborts its tasks, and any that join meanwhile, and waits until all have been dropped.
    ///
    /// # Cancellation
    ///
    /// Tasks that were aborted stay so. Those that join after the drop are left alone.
    pub async fn shutdown(&self) {
        struct UnderWay<'a>(&'a Group);

        impl Drop for UnderWay<'_> {
            fn drop(&mut self) {
                self.0.0.enter().shutdowns -= 1;
            }
        }

        self.0.enter().shutdowns += 1;
        let _under_way = UnderWay(self);
        self.abort_all();
        self.join_all().await;
    }

    /// Counts a task that is about to start.
    pub(super) fn enter(&'static self, task: TaskRef) -> Membership {
        task.group.store(ptr::from_ref(self).cast_mut(), Relaxed);
        self.0.enter().members += 1;
        Membership { group: self, task }
    }

    #[inline(never)]
    pub(super) fn leave(&self) {
        let mut count = self.0.enter();
        count.members -= 1;
        if count.members == 0 {
            self.0.release_all(count);
        }
    }
}

/// A member whose spawner still holds its handle.
pub(super) struct Membership {
    group: &'static Group,
    task: TaskRef,
}

impl Membership {
    /// Catches a task that a shutdown's search passed before it had started.
    pub(super) fn started(self) {
        let shutting_down = self.group.0.enter().shutdowns > 0;
        if shutting_down {
            self.task.abort();
        }
    }
}

impl WaitState for Count {
    const WAIT: Wait = Wait::Group;
}

impl Default for Group {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").field("len", &self.len()).finish()
    }
}
