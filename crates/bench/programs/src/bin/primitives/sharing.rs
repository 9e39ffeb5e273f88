//! The workloads in which tasks share a signal, a channel or a mutex, for each form of those.

/// A pool is sized for one function, which cannot be generic.
macro_rules! workloads {
    ($module:ident, $($sync:ident)::+, $suffix:literal) => {
        pub mod $module {
            use harness::{LOCKERS, ROUNDS, STREAM_CAPACITY, Side, measure};
            use leveret::task::yield_now;
            use leveret::{Executor, task_pool};
            use $($sync)::+::{Channel, Mutex, Notify};

            use crate::against_embassy::run_tasks;

            harness::shared_by_tasks! {
                static PING: Notify = Notify::new();
                static PONG: Notify = Notify::new();
                static OUT: Channel<u32, 1> = Channel::new();
                static BACK: Channel<u32, 1> = Channel::new();
                static STREAM: Channel<u32, STREAM_CAPACITY> = Channel::new();
                static TOTAL: Mutex<u32> = Mutex::new(0);
                static SHARED: Mutex<u32> = Mutex::new(0);
            }

            async fn pinger() {
                for _ in 0..ROUNDS {
                    PING.notify_one();
                    PONG.notified().await;
                }
            }

            async fn ponger() {
                for _ in 0..ROUNDS {
                    PING.notified().await;
                    PONG.notify_one();
                }
            }

            async fn asker() {
                for number in 0..ROUNDS {
                    OUT.send(number).await.unwrap();
                    assert!(BACK.recv().await.unwrap() == number);
                }
            }

            async fn echoer() {
                for _ in 0..ROUNDS {
                    let number = OUT.recv().await.unwrap();
                    BACK.send(number).await.unwrap();
                }
            }

            async fn producer() {
                for number in 0..ROUNDS {
                    STREAM.send(number).await.unwrap();
                }
            }

            async fn consumer() {
                for number in 0..ROUNDS {
                    assert!(STREAM.recv().await.unwrap() == number);
                }
            }

            async fn adder() {
                for _ in 0..ROUNDS {
                    *TOTAL.lock().await += 1;
                }
            }

            async fn locker() {
                for _ in 0..ROUNDS / LOCKERS {
                    let mut turns = SHARED.lock().await;
                    *turns += 1;
                    yield_now().await;
                }
            }

            task_pool! {
                static PINGER: [pinger; 1];
                static PONGER: [ponger; 1];
                static ASKER: [asker; 1];
                static ECHOER: [echoer; 1];
                static PRODUCER: [producer; 1];
                static CONSUMER: [consumer; 1];
                static ADDER: [adder; 1];
                static LOCKER: [locker; LOCKERS as usize];
            }

            pub fn run(executor: &mut Executor) {
                let spawner = executor.spawner();
                measure(concat!("signal_round_trip", $suffix), Side::Leveret, || {
                    PONGER.spawn(spawner, ponger).unwrap();
                    run_tasks(executor, 1, |_| PINGER.spawn(spawner, pinger).unwrap());
                    ROUNDS
                });
                measure(concat!("channel_round_trip", $suffix), Side::Leveret, || {
                    ECHOER.spawn(spawner, echoer).unwrap();
                    run_tasks(executor, 1, |_| ASKER.spawn(spawner, asker).unwrap());
                    ROUNDS
                });
                measure(concat!("channel_stream", $suffix), Side::Leveret, || {
                    PRODUCER.spawn(spawner, producer).unwrap();
                    run_tasks(executor, 1, |_| CONSUMER.spawn(spawner, consumer).unwrap());
                    ROUNDS
                });
                measure(concat!("mutex_uncontended", $suffix), Side::Leveret, || {
                    run_tasks(executor, 1, |_| ADDER.spawn(spawner, adder).unwrap());
                    *TOTAL.try_lock().unwrap()
                });
                measure(concat!("mutex_8_waiters", $suffix), Side::Leveret, || {
                    run_tasks(executor, LOCKERS, |_| {
                        LOCKER.spawn(spawner, locker).unwrap()
                    });
                    *SHARED.try_lock().unwrap()
                });
            }
        }
    };
}

workloads!(on_one_executor, leveret::sync::local, "");
workloads!(thread_safe, leveret::sync, "_shared");
