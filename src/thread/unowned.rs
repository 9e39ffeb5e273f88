//! Printing an `Err` that nobody is left to receive.
//!
//! Generic code cannot ask whether a result is a `Result`, or whether its error can be printed.
//! So the first is told by the type's name. The second is known for the common types, and for the
//! function that a pool is sized from, whose result `task_pool!` can inspect.

use core::any::{Any, type_name};
use core::convert::Infallible;
use core::fmt::{self, Debug, Display};
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::mem;
use core::ops::Deref;

use crate::horizon::svc;
use crate::print::{Tone, print_in};
use crate::{Error, thread};

/// The stack that formatting and printing a line take.
const PRINTING_BYTES: usize = if cfg!(debug_assertions) { 8192 } else { 3584 };

/// What failed.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Task { pool: &'static str },
    Thread { name: &'static str },
    Job,
    ServiceCall,
    Socket,
}

impl Source {
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Task { pool } => ["error: a task of the pool `", pool, "` failed"],
            Self::Thread { name } => ["error: the detached thread '", name, "' failed"],
            Self::Job => ["error: a job that was dropped failed", "", ""],
            Self::ServiceCall => ["error: a service call that was dropped failed", "", ""],
            Self::Socket => ["error", "", ""],
        }
    }
}

/// Why it failed.
pub enum Cause<'a> {
    /// An error that is `Display`.
    Displayed(&'a dyn Display),
    /// One that is only `Debug`.
    Debugged(&'a dyn Debug),
    /// One that cannot be reached, in a `Result` whose type has this name.
    Hidden(&'static str),
}

impl Display for Cause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Displayed(error) => error.fmt(f),
            Self::Debugged(error) => error.fmt(f),
            Self::Hidden(result) => write!(f, "it gave the `Err` of a `{result}`"),
        }
    }
}

/// Prints the failure. The caller must hold no lock.
#[cold]
#[inline(never)]
pub(crate) fn report(source: Source, cause: Cause<'_>) {
    let [before, name, after] = source.words();
    if thread::current_stack().is_none_or(|stack| stack.has_room_for(PRINTING_BYTES)) {
        return print_in(Tone::Error, format_args!("{before}{name}{after}: {cause}"));
    }
    let line = (&raw const cause).addr() as u32;
    for words in [before, name, after]
        .into_iter()
        .filter(|words| !words.is_empty())
    {
        svc::output_debug_string(words, line, true);
    }
    svc::output_debug_string(" (the stack is too small to print why)", line, false);
}

/// Prints `output` if it is an `Err`. The caller must hold no lock.
#[inline]
pub(crate) fn check<T: 'static>(source: Source, output: &T) {
    if is_err(output) {
        report(source, cause_of(output));
    }
}

/// For any type but a `Result`, an optimised build reduces this to `false`.
#[inline(always)]
pub(crate) fn is_err<T>(output: &T) -> bool {
    const UNITS: &str = "(), ()>";
    let prefix = type_name::<Result<(), ()>>().strip_suffix(UNITS);
    prefix.is_some_and(|prefix| type_name::<T>().starts_with(prefix))
        && variant_of(output) == variant_of(&Err::<(), ()>(()))
}

/// A number for the variant of an enum, which does not depend on its type arguments.
#[inline(always)]
fn variant_of<T>(value: &T) -> u64 {
    struct Sum(u64);

    impl Hasher for Sum {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.iter().copied().map(u64::from).sum::<u64>();
        }

        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut sum = Sum(0);
    mem::discriminant(value).hash(&mut sum);
    sum.finish()
}

/// The best that can be said of an `Err` whose type nobody has inspected.
#[inline]
pub(crate) fn cause_of<T: 'static>(output: &T) -> Cause<'_> {
    macro_rules! try_results_of {
        ($($value:ty),*) => {$(
            if let Some(cause) = Probe::<Result<$value, Error>>::NEW.cause(output) {
                return cause;
            }
        )*};
    }
    try_results_of!((), Infallible, bool, usize, u8, u16, u32, u64, i32, i64);
    let text = Probe::<Result<(), &'static str>>::NEW.cause(output);
    text.unwrap_or(Cause::Hidden(type_name::<T>()))
}

/// Finds the error in a `T`. Where `T` is a concrete type, a call of `cause` dereferences its way
/// to the first of three methods that applies.
pub struct Probe<T>(DebugProbe<T>);
/// The second choice of a [`Probe`].
pub struct DebugProbe<T>(BlindProbe, PhantomData<fn() -> T>);
/// The last choice of a [`Probe`].
pub struct BlindProbe;

impl<T> Probe<T> {
    pub(crate) const NEW: Self = Self(DebugProbe(BlindProbe, PhantomData));
}

fn error_in<T: 'static, E: 'static>(output: &dyn Any) -> Option<&E> {
    output.downcast_ref::<Result<T, E>>()?.as_ref().err()
}

impl<T: 'static, E: Display + 'static> Probe<Result<T, E>> {
    /// The error, if `output` is an `Err` of the probe's type.
    #[inline]
    pub fn cause<'a>(&self, output: &'a dyn Any) -> Option<Cause<'a>> {
        Some(Cause::Displayed(error_in::<T, E>(output)?))
    }
}

impl<T: 'static, E: Debug + 'static> DebugProbe<Result<T, E>> {
    /// The error, if `output` is an `Err` of the probe's type.
    #[inline]
    pub fn cause<'a>(&self, output: &'a dyn Any) -> Option<Cause<'a>> {
        Some(Cause::Debugged(error_in::<T, E>(output)?))
    }
}

impl BlindProbe {
    /// The probe's type holds no error that can be printed.
    #[inline]
    pub fn cause<'a>(&self, _output: &'a dyn Any) -> Option<Cause<'a>> {
        None
    }
}

impl<T> Deref for Probe<T> {
    type Target = DebugProbe<T>;

    fn deref(&self) -> &DebugProbe<T> {
        &self.0
    }
}

impl<T> Deref for DebugProbe<T> {
    type Target = BlindProbe;

    fn deref(&self) -> &BlindProbe {
        &self.0
    }
}
