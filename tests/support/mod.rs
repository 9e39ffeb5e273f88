//! What the suites use to count, record and provoke.
#![allow(dead_code, reason = "each suite uses its own share")]

use core::cell::{Cell, RefCell};
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use critical_section::Mutex;
use heapless::Vec;
use leveret::horizon::Platform;
use leveret::task::yield_now;
use leveret::test::{Action, Model, skip};
use leveret::thread::{self, Builder, Core, JoinHandle, Priority, Stack};
use leveret::time::{Duration, Instant};
use leveret::{ErrorKind, ExecutorThread, Result};

#[path = "printout.rs"]
mod printout;

#[allow(unused_imports, reason = "each suite uses its own share")]
pub use printout::Printout;

leveret::install_critical_section!();

pub type TestStack = Stack<16384>;

/// On an emulator all tests run in one process, so each joins the threads that it puts on these.
pub static STACKS: [TestStack; 8] = [const { Stack::new() }; _];

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

/// The model, for a test that can do without.
pub fn model_if_any() -> Option<Model> {
    let is_model = matches!(
        Platform::current(),
        Platform::NativeModel | Platform::ArmModel
    );
    is_model.then(|| Model::connect().unwrap())
}

/// Does what only the model can: counting calls, or a delay that widens a race.
pub fn if_on_model<T>(extra: impl FnOnce(&Model) -> T) -> Option<T> {
    model_if_any().map(|model| extra(&model))
}

pub struct Counter(AtomicU32);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn get(&self) -> u32 {
        self.0.load(SeqCst)
    }

    /// The count, which starts again from 0.
    pub fn take(&self) -> u32 {
        self.0.swap(0, SeqCst)
    }

    /// Counts the polls of `future`.
    pub async fn polls_of<F: Future>(&self, future: F) -> F::Output {
        let mut future = pin!(future);
        poll_fn(|context| {
            self.add();
            future.as_mut().poll(context)
        })
        .await
    }

    /// A waker that belongs to no executor, and counts its wakes here.
    pub fn waker(&'static self) -> Waker {
        fn wake(counter: *const ()) {
            // SAFETY: the data word is a `&'static Counter`.
            unsafe { &*counter.cast::<Counter>() }.add();
        }
        static VTABLE: RawWakerVTable =
            RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), wake, wake, |_| ());
        // SAFETY: the counter is static, and any thread may add to it.
        unsafe { Waker::new(ptr::from_ref(self).cast(), &VTABLE) }
    }

    /// A value whose drop is counted here.
    pub fn token(&'static self) -> Token {
        Token(self)
    }

    /// Keeps the core until the count has reached `count`.
    pub fn spin_until(&self, count: u32) {
        while self.get() < count {
            Instant::now();
        }
    }

    /// Blocks the thread until the count has reached `count`.
    pub fn block_until(&self, count: u32) {
        while self.get() < count {
            thread::sleep(micros(200));
        }
    }
}

pub struct Token(&'static Counter);

impl Drop for Token {
    fn drop(&mut self) {
        self.0.add();
    }
}

/// What happened, in order.
pub struct Log<T>(Mutex<RefCell<Vec<T, 64>>>);

impl<T> Log<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(RefCell::new(Vec::new())))
    }

    pub fn push(&self, event: T) {
        let pushed = critical_section::with(|cs| self.0.borrow_ref_mut(cs).push(event));
        assert!(pushed.is_ok(), "the log is full");
    }

    /// The events, which are then forgotten.
    pub fn take(&self) -> Vec<T, 64> {
        critical_section::with(|cs| self.0.take(cs))
    }
}

/// Passes one value between tasks and threads.
pub struct Shelf<T>(Mutex<RefCell<Option<T>>>);

impl<T> Shelf<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(RefCell::new(None)))
    }

    pub fn put(&self, value: T) {
        critical_section::with(|cs| self.0.replace(cs, Some(value)));
    }

    #[track_caller]
    pub fn take(&self) -> T {
        critical_section::with(|cs| self.0.take(cs)).expect("the shelf is empty")
    }
}

/// The waker of the task that awaits this.
pub async fn own_waker() -> Waker {
    poll_fn(|context| Poll::Ready(context.waker().clone())).await
}

/// Polls `future` with a waker that does nothing.
pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    poll_with(Waker::noop(), future)
}

pub fn poll_with<F: Future + ?Sized>(waker: &Waker, future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(waker))
}

pub async fn yield_times(count: u32) {
    for _ in 0..count {
        yield_now().await;
    }
}

/// Keeps the core for `duration`.
pub fn compute_for(duration: Duration) {
    let end = Instant::now() + duration;
    while Instant::now() < end {}
}

/// The settings of a thread that runs in parallel with the main thread. An Old 3DS has only core 1
/// for that, and may admit only one thread there.
pub fn other_core() -> Builder {
    let settings = Builder::new().name("other core");
    if has_core_2() {
        return settings.core(Core::Extra);
    }
    thread::set_system_core_share(80).unwrap();
    settings.core(Core::System)
}

fn has_core_2() -> bool {
    static STACK: Stack<4096> = Stack::new();
    static ANSWER: Mutex<Cell<Option<bool>>> = Mutex::new(Cell::new(None));
    let known = critical_section::with(|cs| ANSWER.borrow(cs).get());
    let answer = known.unwrap_or_else(|| {
        let probe = Builder::new().core(Core::Extra).spawn(&STACK, || ());
        let refusal = probe.map(JoinHandle::join).err();
        refusal.is_none_or(|refusal| refusal.kind() != ErrorKind::InvalidInput)
    });
    critical_section::with(|cs| ANSWER.borrow(cs).set(Some(answer)));
    answer
}

/// Skips the test on an Old 3DS.
pub fn require_core_2() -> Result<()> {
    let reason = "this needs several threads on another core, which takes a New 3DS";
    has_core_2().then_some(()).ok_or_else(|| skip(reason))
}

pub fn on_other_core<T: Send + 'static>(
    stack: &'static TestStack,
    body: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    other_core().spawn(stack, body).unwrap()
}

/// Runs `body` on the main thread's core.
pub fn at_priority<T: Send + 'static>(
    priority: Priority,
    stack: &'static TestStack,
    body: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let settings = Builder::new().name("same core").priority(priority);
    settings.spawn(stack, body).unwrap()
}

pub fn executor_on_other_core(stack: &'static TestStack) -> Result<ExecutorThread> {
    ExecutorThread::start(other_core(), stack)
}

pub fn executor_at(priority: Priority, stack: &'static TestStack) -> Result<ExecutorThread> {
    ExecutorThread::start(Builder::new().name("same core").priority(priority), stack)
}

/// Polls `future` with one foreign waker and then another, and checks that only the second is
/// woken by `trigger`. Gives the future's result.
#[track_caller]
pub fn check_that_the_latest_waker_is_woken<F: Future>(
    future: F,
    trigger: impl FnOnce(),
) -> F::Output {
    static EARLIER: Counter = Counter::new();
    static LATEST: Counter = Counter::new();
    let mut future = pin!(future);
    assert!(poll_with(&EARLIER.waker(), future.as_mut()).is_pending());
    assert!(poll_with(&LATEST.waker(), future.as_mut()).is_pending());
    trigger();
    LATEST.block_until(1);
    assert_eq!((EARLIER.take(), LATEST.take()), (0, 1));
    match poll_once(future) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("the future was woken, but is not ready"),
    }
}

/// The numbers of kernel calls.
pub mod svc {
    pub const CREATE_THREAD: u8 = 0x08;
    pub const RELEASE_SEMAPHORE: u8 = 0x16;
    pub const CREATE_TIMER: u8 = 0x1A;
    pub const WAIT: u8 = 0x24;
    pub const GET_SYSTEM_TICK: u8 = 0x28;
}

/// Has each action done that many milliseconds from now.
pub fn plan(actions: &[(u64, Action<'_>)]) -> Result<Model> {
    let model = Model::connect()?;
    for &(delay, action) in actions {
        model.act_after(millis(delay), action);
    }
    Ok(model)
}
