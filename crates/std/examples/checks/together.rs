//! Threads that share, at three priorities and on three cores.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Barrier, Condvar, Mutex, OnceLock, RwLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use leveret::sync::Channel;
use leveret::thread::{Builder, Core, Priority, Stack};
use leveret::time::timeout;

const THREADS: u32 = 5;
const ROUNDS: u32 = 100;

pub fn check() {
    leveret::thread::set_system_core_share(70).unwrap();
    locks_exclude();
    a_queue_loses_nothing();
    timed_waits_end_on_time();
    thread_locals_are_apart_and_dropped();
    stacks_are_used_again();
    tasks_run_beside_a_busy_thread(std::hint::spin_loop);
    tasks_run_beside_a_busy_thread(|| _ = leveret::system::has_headphones());
    a_thread_and_a_task_share_leverets_channel();
    destructors_of_thread_locals_wake_other_threads();
    a_sleeper_that_holds_stdout_stops_nobody();
}

/// Runs `body` on `THREADS` threads at once: three of Leveret's and two of `std`'s.
fn on_every_core(body: impl Fn(u32) + Send + Sync + 'static) {
    static STACKS: [Stack<16384>; 3] = [const { Stack::new() }; _];
    let builders = [
        Builder::new().priority(Priority::HIGH),
        Builder::new().core(Core::System),
        Builder::new().core(Core::Extra),
    ];
    let shared = Arc::new((Barrier::new(THREADS as usize), body));
    let job = |number| {
        let shared = Arc::clone(&shared);
        move || {
            shared.0.wait();
            shared.1(number);
        }
    };
    let own = [0, 1, 2].map(|n| builders[n].spawn(&STACKS[n], job(n as u32)).unwrap());
    for thread in [3, 4].map(|number| thread::spawn(job(number))) {
        thread.join().unwrap();
    }
    own.into_iter().for_each(|thread| thread.join());
    assert_eq!(Arc::strong_count(&shared), 1);
}

/// Has the high thread pre-empt the others at odd moments.
fn dawdle(number: u32) {
    match number {
        0 => thread::sleep(Duration::from_micros(37)),
        _ => (0..200).for_each(|turn| _ = black_box(turn)),
    }
}

fn locks_exclude() {
    static COUNT: Mutex<u32> = Mutex::new(0);
    static PAIR: RwLock<(u32, u32)> = RwLock::new((0, 0));
    static WIDE: AtomicU64 = AtomicU64::new(0);
    static FIRST: OnceLock<u32> = OnceLock::new();
    static FIRSTS: AtomicU32 = AtomicU32::new(0);
    on_every_core(|number| {
        FIRST.get_or_init(|| {
            dawdle(0);
            FIRSTS.fetch_add(1, Relaxed)
        });
        for _ in 0..ROUNDS {
            let mut count = COUNT.lock().unwrap();
            let before = black_box(*count);
            assert!(COUNT.try_lock().is_err());
            dawdle(1);
            *count = before + 1;
            drop(count);

            let mut pair = PAIR.write().unwrap();
            black_box(&mut *pair).0 += 1;
            dawdle(1);
            pair.1 += 1;
            drop(pair);
            let (left, right) = *PAIR.read().unwrap();
            assert_eq!(left, right);

            WIDE.fetch_add(u32::MAX.into(), Relaxed);
            dawdle(number);
        }
    });
    let all = THREADS * ROUNDS;
    assert_eq!(
        (*COUNT.lock().unwrap(), *PAIR.read().unwrap()),
        (all, (all, all))
    );
    assert_eq!(WIDE.load(Relaxed), u64::from(all) * u64::from(u32::MAX));
    assert_eq!(FIRSTS.load(Relaxed), 1);
}

/// Three threads fill a short queue, and two pass its items on to a channel.
fn a_queue_loses_nothing() {
    static QUEUE: Mutex<VecDeque<u32>> = Mutex::new(VecDeque::new());
    static HAS_ROOM: Condvar = Condvar::new();
    static HAS_ITEM: Condvar = Condvar::new();
    let (sender, receiver) = mpsc::channel();
    on_every_core(move |number| {
        let lock = || QUEUE.lock().unwrap();
        if number % 2 == 0 {
            for round in 0..ROUNDS {
                let mut queue = HAS_ROOM
                    .wait_while(lock(), |queue| queue.len() == 2)
                    .unwrap();
                queue.push_back(number / 2 * ROUNDS + round);
                HAS_ITEM.notify_one();
            }
            return;
        }
        for _ in 0..3 * ROUNDS / 2 {
            let mut queue = lock();
            while queue.is_empty() {
                // One consumer's timeouts race with the notifications.
                queue = match number {
                    1 => HAS_ITEM.wait_timeout(queue, Duration::ZERO).unwrap().0,
                    _ => HAS_ITEM.wait(queue).unwrap(),
                };
            }
            sender.send(queue.pop_front().unwrap()).unwrap();
            HAS_ROOM.notify_one();
        }
    });
    let mut items = Vec::from_iter(receiver);
    items.sort_unstable();
    assert_eq!(items, Vec::from_iter(0..3 * ROUNDS));
}

fn timed_waits_end_on_time() {
    let (mutex, condvar, start) = (Mutex::new(()), Condvar::new(), Instant::now());
    let waited = condvar.wait_timeout(mutex.lock().unwrap(), Duration::from_millis(20));
    assert!(waited.unwrap().1.timed_out());
    assert!((20..25).contains(&start.elapsed().as_millis()));

    let (sender, receiver) = mpsc::sync_channel(0);
    assert!(receiver.recv_timeout(Duration::from_millis(5)).is_err());
    thread::scope(|scope| {
        scope.spawn(|| sender.send(7));
        assert_eq!(receiver.recv_timeout(Duration::from_secs(1 << 40)), Ok(7));
    });
}

fn thread_locals_are_apart_and_dropped() {
    static DROPPED: AtomicU32 = AtomicU32::new(0);
    struct Numbers(Vec<u32>);
    impl Drop for Numbers {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }
    thread_local!(static OWN: RefCell<Numbers> = const { RefCell::new(Numbers(Vec::new())) });

    // The second run's threads get the blocks of the first's.
    for run in 1..=2 {
        on_every_core(|number| {
            for _ in 0..20 {
                OWN.with_borrow_mut(|own| own.0.push(number));
                dawdle(number);
            }
            OWN.with_borrow(|own| assert_eq!(own.0, [number; 20]));
        });
        assert_eq!(DROPPED.load(Relaxed), run * THREADS);
    }
}

/// More threads than may exist at once, with more stack than there is room for.
fn stacks_are_used_again() {
    let heap_after = |threads: u32| {
        for _ in 0..threads {
            drop(thread::spawn(|| ()));
            thread::spawn(|| ()).join().unwrap();
        }
        thread::sleep(Duration::from_millis(1));
        leveret::heap::usage().used
    };
    assert_eq!(heap_after(2), heap_after(50));

    let large = thread::Builder::new().stack_size(1 << 20);
    large
        .spawn(|| crate::recurse(black_box(1000)))
        .unwrap()
        .join()
        .unwrap();
    assert!(
        thread::Builder::new()
            .stack_size(1 << 30)
            .spawn(|| ())
            .is_err()
    );
}

fn tasks_run_beside_a_busy_thread(work: fn()) {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    IS_DONE.store(false, Relaxed);
    let busy = thread::spawn(move || {
        while !IS_DONE.load(Relaxed) {
            work();
        }
    });
    leveret::block_on(leveret::time::sleep(Duration::from_millis(1))).unwrap();
    IS_DONE.store(true, Relaxed);
    // It ranks below this thread, so a yield must give way to it all the same.
    while !busy.is_finished() {
        thread::yield_now();
    }
}

fn a_thread_and_a_task_share_leverets_channel() {
    static NUMBERS: Channel<u32, 1> = Channel::new();
    let sender = thread::spawn(|| {
        for number in 0..3 {
            thread::sleep(Duration::from_secs(1));
            NUMBERS.blocking_send(number).unwrap();
        }
    });
    let receive = async {
        for number in 0..3 {
            let received = timeout(Duration::from_millis(1100), NUMBERS.recv()).await;
            assert_eq!(received.unwrap().unwrap(), number);
        }
    };
    leveret::block_on(receive).unwrap();
    sender.join().unwrap();
}

fn destructors_of_thread_locals_wake_other_threads() {
    static STACK: Stack<16384> = Stack::new();
    thread_local!(static KEPT: RefCell<Option<mpsc::Sender<()>>> = const { RefCell::new(None) });
    let (first, receiver) = mpsc::channel();
    let second = first.clone();
    thread::spawn(|| KEPT.set(Some(first)));
    let last = Builder::new().priority(Priority::LOWEST);
    last.spawn(&STACK, || KEPT.set(Some(second))).unwrap();
    assert!(receiver.recv().is_err());
}

fn a_sleeper_that_holds_stdout_stops_nobody() {
    let holder = thread::spawn(|| {
        let _held = std::io::stdout().lock();
        thread::sleep(Duration::from_millis(10));
    });
    thread::sleep(Duration::from_millis(5));
    leveret::println!("beside a held lock");
    holder.join().unwrap();
}
