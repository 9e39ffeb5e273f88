//! The pool as users see it.

use core::fmt;
use core::marker::PhantomData;

use super::wakers::arena;
use super::{JoinHandle, PoolLayout, Reservation};
use crate::executor::{STOPPED, SendSpawner, Spawner};
use crate::{Error, ErrorKind, Rejected, Result};

/// A fixed number of slots for tasks. [`task_pool!`](crate::task_pool) declares one.
///
/// Any executors may share a pool. It has no size of its own, and can be passed by value.
pub struct Pool<P>(PhantomData<fn() -> P>);

/// The value of a pool's `static`.
pub const fn pool<P>() -> Pool<P> {
    Pool(PhantomData)
}

impl<P: PoolLayout> Pool<P> {
    /// Calls `make`, and runs its future as a task on this thread's executor.
    ///
    /// The task is first polled after those that are ready now. Neither the future nor its
    /// result need be `Send`. An optimised build constructs the future in its slot, so it may be
    /// larger than the stack.
    ///
    /// # Errors
    ///
    /// `make` comes back uncalled if the pool is [`Full`](ErrorKind::Full), or the executor is
    /// [`Closed`](ErrorKind::Closed).
    #[inline]
    pub fn spawn<C, F>(
        self,
        spawner: Spawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F,
        F: Future + 'static,
    {
        if spawner.executor().is_none() {
            return Err(Rejected::new(STOPPED, make));
        }
        match self.try_reserve() {
            Ok(slot) => Ok(slot.spawn(spawner, make)),
            Err(error) => Err(Rejected::new(error, make)),
        }
    }

    /// As [`spawn`](Self::spawn), but from any thread: the executor's thread calls `make`.
    ///
    /// So the closure and the result must be `Send`, but the future need not be. The closure
    /// waits in the slot, and must fit there.
    pub fn spawn_on<C, F>(
        self,
        spawner: SendSpawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        match self.try_reserve() {
            Ok(slot) => slot.spawn_on(spawner, make),
            Err(error) => Err(Rejected::new(error, make)),
        }
    }

    /// Waits for a free slot, and keeps it for the caller. Callers are served in order.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. A slot already granted goes to the next.
    pub async fn reserve(self) -> Reservation<P> {
        super::budget::spend().await;
        let slot = match P::slots().try_take(arena::<P>) {
            Some(slot) => slot,
            None => P::slots().wait().await,
        };
        // SAFETY: the slot was just taken from this pool.
        unsafe { Reservation::new(slot) }
    }

    /// Keeps a free slot for the caller.
    ///
    /// # Errors
    ///
    /// [`Full`](ErrorKind::Full) if every slot is taken.
    #[inline]
    pub fn try_reserve(self) -> Result<Reservation<P>> {
        let slot = P::slots().try_take(arena::<P>);
        let Some(slot) = slot.or_else(|| P::slots().take_neglected(arena::<P>)) else {
            return Err(Error::new(ErrorKind::Full, P::FULL_MESSAGE));
        };
        // SAFETY: the slot was just taken from this pool.
        Ok(unsafe { Reservation::new(slot) })
    }

    /// How many slots the pool has.
    pub const fn capacity(self) -> usize {
        P::SLOTS
    }

    /// How many slots are free. It counts them one by one.
    pub fn available(self) -> usize {
        P::slots().vacancies().unwrap_or(P::SLOTS)
    }
}

impl<P> Clone for Pool<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Pool<P> {}

impl<P: PoolLayout> fmt::Debug for Pool<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: [{} bytes; {}]", P::NAME, P::BYTES, P::SLOTS)
    }
}
