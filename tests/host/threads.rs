//! Each of Leveret's threads is whole: it has newlib's state and thread-locals of its own.

use core::pin::pin;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

use leveret::future::join;
use leveret::host::{self, ThreadMemory};
use leveret::sync::Semaphore;
use leveret::test::Model;
use leveret::thread::{self, Builder, Core, Priority, Stack};
use leveret::time::{Duration, sleep};
use leveret::worker::spawn_blocking;
use leveret::{ErrorKind, Result};

use crate::libctru::{self, Imitation, RECLAIMED, USUAL, is_still_in_possession, take_possession};
use crate::raw::{self, Global};

const MOMENT: Duration = Duration::from_millis(1);

static STACKS: [Stack<8192>; 31] = [const { Stack::new() }; _];
static ROOM_FOR_TWO: ThreadMemory<8192> = ThreadMemory::new();

/// Fills the memory with threads that all write to theirs before any reads it back.
fn crowd<const BYTES: usize>(
    host: &'static Imitation,
    memory: &'static ThreadMemory<BYTES>,
) -> Result<usize> {
    static ARRIVED: AtomicU32 = AtomicU32::new(0);
    libctru::start_up()?;
    let count = host::attach(host, memory)?.threads;
    let mut threads = heapless::Vec::<_, 31>::new();
    for (tag, stack) in (1..).zip(&STACKS[..count]) {
        let thread = thread::spawn(stack, move || {
            take_possession(host.alignment, tag);
            ARRIVED.fetch_add(1, Relaxed);
            while ARRIVED.load(Relaxed) < count as u32 {
                thread::sleep(MOMENT);
            }
            is_still_in_possession(host.alignment, tag)
        });
        threads.push(thread?).unwrap();
    }
    assert!(threads.into_iter().all(|thread| thread.join()));
    assert_eq!(RECLAIMED.load(Relaxed), count as u32);
    assert!(
        is_still_in_possession(4, 0),
        "the main thread's is untouched"
    );
    Ok(count)
}

leveret::tests!(
    async fn workers_call_the_c_library() -> Result<()> {
        libctru::attached()?;
        let work = |tag| {
            spawn_blocking(move || {
                take_possession(4, tag);
                thread::sleep(50 * MOMENT);
                is_still_in_possession(4, tag)
            })
        };
        let (first, second) = join(work(1), work(2)).await;
        assert!(first? && second?);
        Ok(())
    }

    fn as_many_threads_as_a_process_may_have_share_nothing() -> Result<()> {
        static MEMORY: ThreadMemory<{ 256 * 1024 }> = ThreadMemory::new();
        assert_eq!(crowd(&USUAL, &MEMORY)?, 31);
        Ok(())
    }

    fn thread_locals_of_a_large_alignment_get_it() -> Result<()> {
        static MEMORY: ThreadMemory<16384> = ThreadMemory::new();
        let aligned = &Imitation {
            alignment: 256,
            ..USUAL
        };
        assert_eq!(crowd(aligned, &MEMORY)?, 4);
        Ok(())
    }

    fn a_later_thread_finds_nothing_of_an_earlier_one() -> Result<()> {
        libctru::start_up()?;
        host::attach(&USUAL, &ROOM_FOR_TWO)?;
        for tag in 1..=5 {
            thread::spawn(&STACKS[0], move || take_possession(4, tag))?.join();
        }
        assert_eq!(RECLAIMED.load(Relaxed), 5);

        static HOSTS_STACK: Global<[u8; 4096]> = Global::new([0; _]);
        let raw_thread: &fn() = &((|| assert_ne!(raw::word(0), libctru::MARK)) as fn());
        // SAFETY: the stack is used once.
        unsafe { raw::start_thread(&HOSTS_STACK, Priority::MAIN, raw_thread) }.blocking_wait()
    }

    fn full_memory_hands_the_closure_back_until_a_thread_ends() -> Result<()> {
        static GATE: Semaphore = Semaphore::new(0);
        libctru::start_up()?;
        assert_eq!(host::attach(&USUAL, &ROOM_FOR_TWO)?.threads, 2);
        let wait = || GATE.blocking_acquire().forget();
        let waiting = [
            thread::spawn(&STACKS[0], wait)?,
            thread::spawn(&STACKS[1], wait)?,
        ];
        let refusal = thread::spawn(&STACKS[2], || 7).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Full);

        GATE.add_permits(2)?;
        waiting.into_iter().for_each(|thread| thread.join());
        assert_eq!(thread::spawn(&STACKS[2], refusal.into_inner())?.join(), 7);
        Ok(())
    }

    fn a_thread_that_the_kernel_refuses_takes_no_room() -> Result<()> {
        // Core 1 takes no thread until the program has a share of it.
        Model::connect()?;
        libctru::start_up()?;
        host::attach(&USUAL, &ROOM_FOR_TWO)?;
        for _ in 0..3 {
            let refusal = Builder::new().core(Core::System).spawn(&STACKS[0], || ());
            assert_ne!(refusal.unwrap_err().kind(), ErrorKind::Full);
        }
        thread::spawn(&STACKS[0], || take_possession(4, 1))?.join();
        assert_eq!(RECLAIMED.load(Relaxed), 1);
        Ok(())
    }

    fn a_detached_threads_result_is_dropped_while_it_is_whole() -> Result<()> {
        static FREED: AtomicBool = AtomicBool::new(false);
        struct Boxed;
        impl Drop for Boxed {
            fn drop(&mut self) {
                FREED.store(is_still_in_possession(4, 9), Relaxed);
            }
        }
        libctru::attached()?;
        let thread = thread::spawn(&STACKS[0], || {
            take_possession(4, 9);
            thread::sleep(100 * MOMENT);
            Boxed
        })?;
        let ended = thread.handle().try_clone()?;
        drop(thread);
        ended.blocking_wait()?;
        assert!(FREED.load(Relaxed));
        Ok(())
    }

    fn a_foreign_waker_may_allocate_on_leverets_own_thread() -> Result<()> {
        static WOKEN: Semaphore = Semaphore::new(0);
        static TABLE: RawWakerVTable =
            RawWakerVTable::new(|data| RawWaker::new(data, &TABLE), wake, wake, |_| ());
        fn wake(_: *const ()) {
            assert!(thread::name().is_some_and(|name| name.starts_with("leveret")));
            take_possession(4, 1);
            WOKEN.add_permits(1).unwrap();
        }
        libctru::attached()?;
        // SAFETY: the table's functions use no data.
        let waker = unsafe { Waker::new(core::ptr::null(), &TABLE) };
        let mut nap = pin!(sleep(100 * MOMENT));
        let polled = nap.as_mut().poll(&mut Context::from_waker(&waker));
        assert!(polled.is_pending());
        WOKEN.blocking_acquire().forget();
        Ok(())
    }
);
