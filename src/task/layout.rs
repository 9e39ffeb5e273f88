//! The macro that declares a pool, and the sizes that it works out.

use core::any::Any;
use core::mem::MaybeUninit;

use static_cell::StaticCell;

use super::header::Header;
use super::slots::Slots;
use crate::thread::unowned::{Cause, Probe};

/// Declares a [`Pool`](crate::task::Pool): a fixed number of slots for tasks, in `.bss`.
///
/// Size the slots for an `async fn`, or give a budget in bytes. A budget suits async blocks,
/// generic tasks, and pools that several kinds of task share.
///
/// ```
/// use leveret::{Result, Spawner, task_pool};
///
/// async fn double(number: u32) -> u32 {
///     2 * number
/// }
///
/// task_pool! {
///     static DOUBLE: [double; 4];
///     /// Two slots for anything of up to 128 bytes.
///     pub static ANY: [128 bytes; 2];
/// }
///
/// async fn app(spawner: Spawner) -> Result<()> {
///     let doubled = DOUBLE.spawn(spawner, || double(21))?;
///     let named = ANY.spawn(spawner, || async { "answer" })?;
///     assert_eq!((named.await?, doubled.await?), ("answer", 42));
///     Ok(())
/// }
/// # leveret::test::run(app);
/// ```
///
/// A budget is a literal, a constant, or an expression in brackets. Spawning what does not fit
/// fails the build, with the pool's name and both sizes; `cargo check` does not get that far.
/// Pointers are twice as wide on the desktop, so state a tight budget in `size_of::<usize>()`.
///
/// If a task gives an `Err` that no [`JoinHandle`](crate::task::JoinHandle) receives, it is printed
/// with the pool's name. A pool that is sized for a function shows any error of that function that
/// is `Display` or `Debug`. Any pool shows an [`Error`](crate::Error) in place of `()`, a `bool` or
/// a common integer. Of other errors, only the type is shown.
#[macro_export]
macro_rules! task_pool {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: [$($size:tt)+]);+ $(;)?) => {$(
        $crate::__task_pool!([$($size)+] false $(#[$attribute])* $visibility static $name);
    )+};
}

/// As [`task_pool!`](crate::task_pool), for a pool that only one executor spawns from. Its spawns
/// take no lock, and are quicker.
///
/// The pool belongs to the first executor that takes a slot, until that executor stops. On any other
/// thread, it has no slot [available](crate::task::Pool::available), taking one fails with
/// [`InUse`](crate::ErrorKind::InUse), and [`reserve`](crate::task::Pool::reserve) panics. Handles
/// and wakers of its tasks work on any thread.
///
/// ```
/// use leveret::{Result, Spawner, local_task_pool};
///
/// local_task_pool!(static SPARKS: [64 bytes; 32]);
///
/// async fn app(spawner: Spawner) -> Result<()> {
///     assert_eq!(SPARKS.spawn(spawner, || async { 7 })?.await?, 7);
///     Ok(())
/// }
/// # leveret::test::run(app);
/// ```
#[macro_export]
macro_rules! local_task_pool {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: [$($size:tt)+]);+ $(;)?) => {$(
        $crate::__task_pool!([$($size)+] true $(#[$attribute])* $visibility static $name);
    )+};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __task_pool {
    (
        [$bytes:tt bytes; $count:expr $(; for $task:path)?] $is_local:literal
        $(#[$attribute:meta])* $visibility:vis static $name:ident
    ) => {
        $(#[$attribute])*
        $visibility static $name: $crate::task::Pool<$name> = $crate::__private::pool();

        // A type of the same name stands for the pool, and gives it a waker vtable of its own.
        #[doc(hidden)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code)]
        $visibility enum $name {}

        // SAFETY: the statics are this pool's alone, and the arena has the stated size.
        unsafe impl $crate::task::PoolLayout for $name {
            const NAME: &'static str = ::core::stringify!($name);
            const FULL_MESSAGE: &'static str = ::core::concat!(
                "the task pool `",
                ::core::stringify!($name),
                "` is full: give it more slots, or wait for one with `reserve`",
            );
            const FOREIGN_MESSAGE: ::core::option::Option<&'static str> = match $is_local {
                true => ::core::option::Option::Some(::core::concat!(
                    "the task pool `",
                    ::core::stringify!($name),
                    "` is local, and this thread does not run its executor: declare it with `task_pool!`",
                )),
                false => ::core::option::Option::None,
            };
            const SLOTS: usize = $count;
            #[allow(unused_parens)]
            const BYTES: usize = $bytes;

            #[inline]
            fn slots() -> &'static $crate::__private::Slots {
                $crate::__shared_static! {
                    static __SLOTS: $crate::__private::Slots = $crate::__private::Slots::new();
                }
                &__SLOTS
            }

            fn take_arena() -> *mut u8 {
                type __Arena = $crate::__private::Arena<{ $crate::__private::arena_bytes::<$name>() }>;
                $crate::__shared_static! {
                    static __ARENA: __Arena = __Arena::new();
                }
                __ARENA.take()
            }

            $(
                #[inline]
                fn cause_in(
                    output: &dyn ::core::any::Any,
                ) -> ::core::option::Option<$crate::__private::Cause<'_>> {
                    $crate::__private::probe_for(&$task).cause(output)
                }
            )?
        }
    };
    ([$task:path; $count:expr] $($declaration:tt)+) => {
        $crate::__task_pool!(
            [($crate::__private::bytes_for(&$task)) bytes; $count; for $task] $($declaration)+
        );
    };
}

/// The size of a pool. [`task_pool!`](crate::task_pool) implements this for a type with the
/// pool's name, so code that takes any pool takes a `Pool<impl PoolLayout>`.
///
/// # Safety
///
/// Only the macro may implement it. The hidden items are not part of the public API.
pub unsafe trait PoolLayout: 'static {
    /// The pool's name.
    const NAME: &'static str;
    /// How many tasks it holds.
    const SLOTS: usize;
    /// How many bytes each slot has for a future or its result.
    const BYTES: usize;

    /// An [`Error`](crate::Error) holds only static text, so the macro puts the name in.
    #[doc(hidden)]
    const FULL_MESSAGE: &'static str;

    /// What other threads are told, if the pool is local.
    #[doc(hidden)]
    const FOREIGN_MESSAGE: Option<&'static str>;

    #[doc(hidden)]
    fn slots() -> &'static Slots;

    /// The arena's memory. It can be taken once.
    #[doc(hidden)]
    fn take_arena() -> *mut u8;

    /// The error in `output`, if that is an `Err` of the function that the pool is sized for.
    #[doc(hidden)]
    fn cause_in(_output: &dyn Any) -> Option<Cause<'_>> {
        None
    }
}

#[repr(C, align(8))]
struct Memory<const BYTES: usize>([MaybeUninit<u8>; BYTES]);

const _: () = assert!(align_of::<Header>() == align_of::<Memory<0>>());

/// The memory of a pool's slots.
pub struct Arena<const BYTES: usize>(StaticCell<Memory<BYTES>>);

impl<const BYTES: usize> Arena<BYTES> {
    /// An arena that has not been taken.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(StaticCell::new())
    }

    /// The memory, once.
    pub fn take(&'static self) -> *mut u8 {
        self.0.uninit().as_mut_ptr().cast()
    }
}

/// The distance from one slot to the next.
pub(super) const fn stride<P: PoolLayout>() -> usize {
    // Checked, because a release build evaluates constants with wrapping arithmetic.
    let stride = size_of::<Header>().strict_add(P::BYTES);
    stride
        .checked_next_multiple_of(align_of::<Header>())
        .expect("the pool is too large")
}

/// The size of a pool's arena.
pub const fn arena_bytes<P: PoolLayout>() -> usize {
    assert!(P::SLOTS > 0, "a task pool needs at least one slot");
    stride::<P>()
        .checked_mul(P::SLOTS)
        .expect("the pool is too large")
}

/// The bytes that a `V` takes in a slot, with those that aligning it may skip.
pub(crate) const fn footprint<V>() -> usize {
    size_of::<V>() + align_of::<V>().saturating_sub(align_of::<Header>())
}

/// The bytes that a slot needs for `F` or its result.
pub(crate) const fn bytes_for_future<F: Future>() -> usize {
    let (future, output) = (footprint::<F>(), footprint::<F::Output>());
    if future > output { future } else { output }
}

/// The bytes that a slot needs for a call of `task`.
pub const fn bytes_for<Arguments, T: TaskFn<Arguments>>(_task: &T) -> usize {
    bytes_for_future::<T::Future>()
}

/// A function that returns a future.
#[diagnostic::on_unimplemented(
    message = "a pool is sized from an `async fn` of up to 12 parameters, and this is not one",
    note = "a budget, such as `[256 bytes; 8]`, works for any task"
)]
pub trait TaskFn<Arguments> {
    /// What it returns.
    type Future: Future;
}

macro_rules! task_fns {
    ($($first:ident $($rest:ident)*)?) => {
        impl<T, Task: Future, $($first, $($rest),*)?> TaskFn<($($first, $($rest),*)?)> for T
        where
            T: FnOnce($($first, $($rest),*)?) -> Task,
        {
            type Future = Task;
        }
        $(task_fns!($($rest)*);)?
    };
}
task_fns!(A B C D E F G H I J K L);

/// Fails the build unless a `V`, which is a task's `part`, fits the slots of `P`.
pub(super) const fn assert_fits<P: PoolLayout, V>(part: &str) {
    if footprint::<V>() > P::BYTES {
        let message = crate::base::const_text::ConstText::new()
            .text("the task's ")
            .text(part)
            .text(" needs ")
            .number(footprint::<V>())
            .text(" bytes, but a slot of the pool `")
            .text(P::NAME)
            .text("` holds ")
            .number(P::BYTES);
        panic!("{}", message.as_str());
    }
}

/// A probe for the result of `task`.
pub fn probe_for<Arguments, T>(_task: &T) -> Probe<<T::Future as Future>::Output>
where
    T: TaskFn<Arguments>,
{
    Probe::NEW
}
