//! Atomics, cells and statics, imported from one place so that loom explores the shipped code.
//!
//! Only `crates/loom` sets `leveret_loom`. It is not plain `loom`, which users set for their own tests.

#[cfg(not(leveret_loom))]
pub(crate) use core::{
    cell::{Cell, UnsafeCell},
    sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, Ordering, fence},
};
#[cfg(leveret_loom)]
pub(crate) use {
    crate::atomic::AtomicU32,
    loom::cell::Cell,
    loom::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, Ordering, fence},
};

/// Counts every `get` as a write, which loom checks against other threads' accesses.
#[cfg(leveret_loom)]
pub(crate) struct UnsafeCell<T: ?Sized>(loom::cell::UnsafeCell<T>);

#[cfg(leveret_loom)]
impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::cell::UnsafeCell::new(value))
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

#[cfg(leveret_loom)]
impl<T: ?Sized> UnsafeCell<T> {
    pub(crate) fn get(&self) -> *mut T {
        self.0.with_mut(|pointer| pointer)
    }
}

/// A `const fn`, except under loom, whose atomics are made at run time.
macro_rules! const_fn {
    ($(#[$attribute:meta])* $visibility:vis const fn $($rest:tt)*) => {
        #[cfg(not(leveret_loom))]
        $(#[$attribute])* $visibility const fn $($rest)*
        #[cfg(leveret_loom)]
        $(#[$attribute])* $visibility fn $($rest)*
    };
}
pub(crate) use const_fn;

/// An array of values that are not `Copy`, for use in a [`const_fn`].
macro_rules! array_of {
    ($value:expr) => {{
        #[cfg(not(leveret_loom))]
        let array = [const { $value }; _];
        #[cfg(leveret_loom)]
        let array = core::array::from_fn(|_| $value);
        array
    }};
}
pub(crate) use array_of;

/// A `static`.
#[cfg(not(leveret_loom))]
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_static {
    ($($item:tt)*) => { $($item)* };
}

/// A `static` that loom makes anew for each execution.
#[cfg(leveret_loom)]
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_static {
    ($($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;)*) => {
        ::loom::lazy_static! {$(
            static ref $name: $type = {
                $crate::explore::note_static(|| _ = &*$name);
                $value
            };
        )*}
    };
}
pub(crate) use __shared_static as shared_static;

/// Hides a table's length, so that a rare loop over it is not unrolled into kilobytes of code.
#[inline(always)]
pub(crate) fn rolled<T>(table: &[T]) -> &[T] {
    core::hint::black_box(table)
}
