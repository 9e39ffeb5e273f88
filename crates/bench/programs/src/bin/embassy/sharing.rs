//! The workloads in which tasks share a signal, a channel or a mutex, for each kind of Embassy's
//! raw mutex.

/// Embassy's tasks cannot be generic.
macro_rules! workloads {
    ($module:ident, $raw:ident, $suffix:literal) => {
        pub mod $module {
            use embassy_executor::task;
            use embassy_futures::yield_now;
            use embassy_sync::blocking_mutex::raw::$raw as Raw;
            use embassy_sync::channel::Channel;
            use embassy_sync::mutex::Mutex;
            use embassy_sync::signal::Signal;
            use harness::{LOCKERS, ROUNDS, STREAM_CAPACITY, Side, measure};

            use crate::port::Executor;
            use crate::workloads::{finish, run_tasks};

            harness::shared_by_tasks! {
                static PING: Signal<Raw, ()> = Signal::new();
                static PONG: Signal<Raw, ()> = Signal::new();
                static OUT: Channel<Raw, u32, 1> = Channel::new();
                static BACK: Channel<Raw, u32, 1> = Channel::new();
                static STREAM: Channel<Raw, u32, STREAM_CAPACITY> = Channel::new();
                static TOTAL: Mutex<Raw, u32> = Mutex::new(0);
                static SHARED: Mutex<Raw, u32> = Mutex::new(0);
            }

            #[task]
            async fn pinger() {
                for _ in 0..ROUNDS {
                    PING.signal(());
                    PONG.wait().await;
                }
                finish();
            }

            #[task]
            async fn ponger() {
                for _ in 0..ROUNDS {
                    PING.wait().await;
                    PONG.signal(());
                }
            }

            #[task]
            async fn asker() {
                for number in 0..ROUNDS {
                    OUT.send(number).await;
                    assert!(BACK.receive().await == number);
                }
                finish();
            }

            #[task]
            async fn echoer() {
                for _ in 0..ROUNDS {
                    let number = OUT.receive().await;
                    BACK.send(number).await;
                }
            }

            #[task]
            async fn producer() {
                for number in 0..ROUNDS {
                    STREAM.send(number).await;
                }
            }

            #[task]
            async fn consumer() {
                for number in 0..ROUNDS {
                    assert!(STREAM.receive().await == number);
                }
                finish();
            }

            #[task]
            async fn adder() {
                for _ in 0..ROUNDS {
                    *TOTAL.lock().await += 1;
                }
                finish();
            }

            #[task(pool_size = LOCKERS as usize)]
            async fn locker() {
                for _ in 0..ROUNDS / LOCKERS {
                    let mut turns = SHARED.lock().await;
                    *turns += 1;
                    yield_now().await;
                }
                finish();
            }

            pub fn run(executor: &mut Executor) {
                let spawner = executor.spawner();
                measure(
                    concat!("signal_round_trip", $suffix),
                    Side::Baseline,
                    || {
                        spawner.spawn(ponger().unwrap());
                        run_tasks(executor, 1, |_| spawner.spawn(pinger().unwrap()));
                        ROUNDS
                    },
                );
                measure(
                    concat!("channel_round_trip", $suffix),
                    Side::Baseline,
                    || {
                        spawner.spawn(echoer().unwrap());
                        run_tasks(executor, 1, |_| spawner.spawn(asker().unwrap()));
                        ROUNDS
                    },
                );
                measure(concat!("channel_stream", $suffix), Side::Baseline, || {
                    spawner.spawn(producer().unwrap());
                    run_tasks(executor, 1, |_| spawner.spawn(consumer().unwrap()));
                    ROUNDS
                });
                measure(
                    concat!("mutex_uncontended", $suffix),
                    Side::Baseline,
                    || {
                        run_tasks(executor, 1, |_| spawner.spawn(adder().unwrap()));
                        *TOTAL.try_lock().unwrap()
                    },
                );
                measure(concat!("mutex_8_waiters", $suffix), Side::Baseline, || {
                    run_tasks(executor, LOCKERS, |_| spawner.spawn(locker().unwrap()));
                    *SHARED.try_lock().unwrap()
                });
            }
        }
    };
}

workloads!(on_one_executor, NoopRawMutex, "");
workloads!(thread_safe, CriticalSectionRawMutex, "_shared");
