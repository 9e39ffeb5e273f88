//! The shapes that a `main` or a test may have.

use core::convert::Infallible;
use core::fmt::Display;
use core::pin::{Pin, pin};

use crate::app::program::{Supervisor, supervise};
use crate::horizon::memory::{PAGE_BYTES, Pages};
use crate::print::print_error;
use crate::task::layout::bytes_for_future;
use crate::task::life::emplace;
use crate::task::{JoinHandle, Pool, PoolLayout};
use crate::{Executor, Spawner};

/// The exit status after an `Err`.
const FAILURE: u8 = 1;

/// A function that can be a program's `main`, or a test.
#[diagnostic::on_unimplemented(
    message = "this must be a `fn()`, an `async fn()` or an `async fn(Spawner)`",
    note = "it must return `()`, `!`, or a `Result` whose error is `Display`"
)]
pub trait Entry<Shape> {
    /// What its future needs of a slot.
    const BYTES: usize;

    /// Runs it to its end, and gives the exit status.
    fn run(self, storage: impl Storage) -> u8;
}

/// What a slot needs for the future of `entry`.
pub const fn bytes_for_entry<Shape, E: Entry<Shape>>(_entry: &E) -> usize {
    E::BYTES
}

// The three shapes are told apart by these, so that their implementations do not overlap.
pub enum Blocking {}
pub enum Async {}
pub enum AsyncWithSpawner {}

impl<E: FnOnce() -> T, T: Termination> Entry<Blocking> for E {
    const BYTES: usize = 0;

    fn run(self, _: impl Storage) -> u8 {
        self().report()
    }
}

impl<E, F> Entry<Async> for E
where
    E: FnOnce() -> F,
    F: Future<Output: Termination> + 'static,
{
    const BYTES: usize = bytes_for_future::<F>();

    fn run(self, storage: impl Storage) -> u8 {
        run_task(storage, |_| self())
    }
}

impl<E, F> Entry<AsyncWithSpawner> for E
where
    E: FnOnce(Spawner) -> F,
    F: Future<Output: Termination> + 'static,
{
    const BYTES: usize = bytes_for_future::<F>();

    fn run(self, storage: impl Storage) -> u8 {
        run_task(storage, self)
    }
}

fn run_task<F>(storage: impl Storage, make: impl FnOnce(Spawner) -> F) -> u8
where
    F: Future<Output: Termination> + 'static,
{
    let mut executor = Executor::new().unwrap_or_else(|error| panic!("{}", error.message()));
    let spawner = executor.spawner();
    let output = storage.run(&mut executor, || make(spawner));
    output.map_or(0, Termination::report)
}

/// Where the future of an entry lies.
pub trait Storage {
    /// Runs the future. `None` if it was aborted.
    fn run<F>(self, executor: &mut Executor, make: impl FnOnce() -> F) -> Option<F::Output>
    where
        F: Future + 'static;
}

impl<P: PoolLayout> Storage for Pool<P> {
    fn run<F>(self, executor: &mut Executor, make: impl FnOnce() -> F) -> Option<F::Output>
    where
        F: Future + 'static,
    {
        let task = spawn_main(self, executor, make);
        executor.finish(task)
    }
}

fn spawn_main<P: PoolLayout, F: Future + 'static>(
    pool: Pool<P>,
    executor: &Executor,
    make: impl FnOnce() -> F,
) -> JoinHandle<F::Output> {
    let Ok(slot) = pool.try_reserve() else {
        unreachable!()
    };
    slot.spawn(executor.spawner(), make)
}

/// For a test on the desktop, whose stack is large.
#[cfg(not(target_os = "horizon"))]
pub(crate) struct OnStack;

#[cfg(not(target_os = "horizon"))]
impl Storage for OnStack {
    fn run<F>(self, executor: &mut Executor, make: impl FnOnce() -> F) -> Option<F::Output>
    where
        F: Future + 'static,
    {
        Some(executor.block_on(make()))
    }
}

/// Storage whose future is dropped when the program is to exit.
pub(crate) struct Supervised<S>(pub(crate) S);

impl<P: PoolLayout> Storage for Supervised<Pool<P>> {
    fn run<F>(self, executor: &mut Executor, make: impl FnOnce() -> F) -> Option<F::Output>
    where
        F: Future + 'static,
    {
        let task = pin!(spawn_main(self.0, executor, make));
        executor.block_on_as::<Supervisor, _>(supervise(task))?.ok()
    }
}

/// For a test that plays a program, whose future does not take from its stack either.
pub(crate) struct InPages;

impl Storage for Supervised<InPages> {
    fn run<F>(self, executor: &mut Executor, make: impl FnOnce() -> F) -> Option<F::Output>
    where
        F: Future + 'static,
    {
        const { assert!(align_of::<F>() <= PAGE_BYTES) };
        let pages = Pages::heap(size_of::<F>().max(1));
        let pages = pages.unwrap_or_else(|error| panic!("{error}"));
        let future = pages.as_ptr().cast::<F>();
        // SAFETY: the pages are new, and an `F` fits.
        emplace(unsafe { &mut *future.cast() }, make);
        // SAFETY: it is dropped where it lies, before the pages. A task's panic does not unwind.
        let pinned = unsafe { Pin::new_unchecked(&mut *future) };
        let output = executor.block_on_as::<F, _>(supervise(pinned));
        // SAFETY: as above.
        unsafe { future.drop_in_place() };
        output
    }
}

/// What an entry may return.
pub trait Termination {
    /// Prints an error, and gives the exit status.
    fn report(self) -> u8;
}

impl Termination for () {
    fn report(self) -> u8 {
        0
    }
}

impl<T: Termination, E: Display> Termination for Result<T, E> {
    fn report(self) -> u8 {
        match self {
            Ok(value) => value.report(),
            Err(error) => {
                print_error(&error);
                FAILURE
            }
        }
    }
}

impl Termination for Infallible {
    fn report(self) -> u8 {
        match self {}
    }
}

/// Stable Rust can name `!` only as what a function returns.
pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

impl Termination for <fn() -> ! as Returns>::Output {
    fn report(self) -> u8 {
        self
    }
}
