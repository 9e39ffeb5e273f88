//! Closures on worker threads.

use core::array;
use core::mem::ManuallyDrop;
use core::pin::pin;

use leveret::future::{join, join_array, join3};
use leveret::sync::Semaphore;
use leveret::task::{Group, yield_now};
use leveret::test::{Model, Switch};
use leveret::thread::{self, Builder, Core, Priority};
use leveret::time::{Instant, Ticker, sleep, timeout};
use leveret::worker::{BLOCKING, SERVICES, Urgency, spawn_blocking};
use leveret::{Error, ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

/// Holds workers back.
static GATE: Semaphore = Semaphore::new(0);

fn pass_the_gate() {
    GATE.blocking_acquire().forget();
}

fn only_one_worker() -> Result<()> {
    BLOCKING.add_thread(
        Builder::new().name("only").priority(Priority::HIGH),
        &STACKS[7],
    )
}

leveret::tests!(
    async fn a_long_computation_holds_up_no_task_and_no_service_call() -> Result<()> {
        static DONE: Counter = Counter::new();
        let computing = spawn_blocking(|| {
            compute_for(millis(200));
            DONE.add();
            thread::name()
        });
        let carrying_on = async {
            let mut ticker = Ticker::every(millis(10));
            for beat in 0..15 {
                ticker.next().await;
                assert_eq!(SERVICES.run(move || beat).await.ok(), Some(beat));
            }
            assert_eq!(DONE.get(), 0);
        };
        let (name, ()) = join(computing, carrying_on).await;
        assert!(name?.unwrap().starts_with("leveret blocking"));
        Ok(())
    }

    async fn urgent_jobs_go_first_and_equals_in_order() -> Result<()> {
        static ORDER: Log<u8> = Log::new();
        only_one_worker()?;
        let job = |(number, urgency)| spawn_blocking(move || ORDER.push(number)).urgency(urgency);
        let jobs = [
            (4, Urgency::Low),
            (2, Urgency::Normal),
            (0, Urgency::High),
            (3, Urgency::Normal),
            (1, Urgency::High),
        ];
        let open = async { GATE.add_permits(1) };
        let (_, _, opened) = join3(
            spawn_blocking(pass_the_gate),
            join_array(jobs.map(job)),
            open,
        )
        .await;
        assert_eq!(ORDER.take(), [0, 1, 2, 3, 4]);
        opened
    }

    async fn more_jobs_than_slots_wait_their_turn(spawner: Spawner) -> Result<()> {
        static ALL: Group = Group::new();
        static DONE: Counter = Counter::new();
        async fn square(number: u32) {
            let squared = spawn_blocking(move || number * number).await;
            assert_eq!(squared.ok(), Some(number * number));
            DONE.add();
        }
        task_pool!(static SQUARES: [square; 40]);
        let other = executor_on_other_core(&STACKS[0])?;
        for number in 0..20 {
            SQUARES.spawn(spawner.in_group(&ALL), || square(number))?;
            SQUARES.spawn_on(other.spawner().in_group(&ALL), move || square(number))?;
        }
        ALL.join_all().await;
        assert_eq!(DONE.get(), 40);
        Ok(())
    }

    async fn a_dropped_job_never_blocks_and_all_it_holds_is_dropped_once() -> Result<()> {
        static CALLS: Counter = Counter::new();
        static CAPTURE_DROPS: Counter = Counter::new();
        static RESULT_DROPS: Counter = Counter::new();
        only_one_worker()?;
        let job = || {
            let capture = CAPTURE_DROPS.token();
            spawn_blocking(move || {
                CALLS.add();
                pass_the_gate();
                drop(capture);
                RESULT_DROPS.token()
            })
        };
        let counts = || [CALLS.take(), CAPTURE_DROPS.take(), RESULT_DROPS.take()];

        // More rounds than there are slots, so that a leaked one would show.
        for _ in 0..10 {
            drop(job());
            {
                let (mut running, mut queued) = (pin!(job()), pin!(job()));
                assert!(poll_once(running.as_mut()).is_pending());
                assert!(poll_once(queued.as_mut()).is_pending());
            }
            GATE.add_permits(1)?;
            spawn_blocking(|| ()).await?;
            assert_eq!(counts(), [1, 3, 1]);

            {
                let mut done = pin!(job());
                assert!(poll_once(done.as_mut()).is_pending());
                GATE.add_permits(1)?;
                spawn_blocking(|| ()).await?;
                assert_eq!(RESULT_DROPS.get(), 0);
            }
            assert_eq!(counts(), [1, 1, 1]);
        }
        Ok(())
    }

    async fn jobs_dropped_while_another_core_takes_them_are_dropped_once() -> Result<()> {
        static DROPS: Counter = Counter::new();
        BLOCKING.add_thread(other_core(), &STACKS[7])?;
        for round in 0..60 {
            let token = DROPS.token();
            let mut job = pin!(spawn_blocking(move || token));
            drop(poll_once(job.as_mut()));
            (0..round * 9).for_each(|step| _ = core::hint::black_box(step));
        }
        spawn_blocking(|| ()).await?;
        assert_eq!(DROPS.get(), 60);
        Ok(())
    }

    async fn a_leaked_job_runs_and_touches_only_its_slot() -> Result<()> {
        static CALLS: Counter = Counter::new();
        let mut job = ManuallyDrop::new(spawn_blocking(|| CALLS.add()).urgency(Urgency::Low));
        // SAFETY: it is in no list, and no other job needs its slot, so its memory may be reused.
        let pinned = unsafe { core::pin::Pin::new_unchecked(&mut *job) };
        assert!(poll_once(pinned).is_pending());
        // SAFETY: the bytes are never used as a job again.
        unsafe { (&raw mut job).write_bytes(0xA5, 1) };
        sleep(millis(5)).await;
        assert_eq!(CALLS.get(), 1);
        // SAFETY: they were all written above.
        let bytes = unsafe {
            core::slice::from_raw_parts((&raw const job).cast::<u8>(), size_of_val(&job))
        };
        assert!(bytes.iter().all(|&byte| byte == 0xA5));
        Ok(())
    }

    async fn finished_jobs_that_are_not_polled_keep_no_other_waiting() -> Result<()> {
        static DROPS: Counter = Counter::new();
        let job = |number: usize| spawn_blocking(move || (number, DROPS.token()));
        {
            let mut awaited = pin!(join_array(array::from_fn::<_, 8, _>(job)));
            assert!(poll_once(awaited.as_mut()).is_pending());
            sleep(millis(50)).await;
            let mut dropped = pin!(join_array(array::from_fn::<_, 8, _>(job)));
            assert!(poll_once(dropped.as_mut()).is_pending());
            for number in 0..20 {
                assert_eq!(timeout(millis(500), job(number)).await??.0, number);
            }
            assert_eq!(DROPS.take(), 20);
            let numbers = awaited.await.map(|result| result.unwrap().0);
            assert_eq!((numbers, DROPS.take()), ([0, 1, 2, 3, 4, 5, 6, 7], 8));
        }
        leveret::shutdown()?;
        assert_eq!(DROPS.take(), 8);
        Ok(())
    }

    async fn a_failure_is_printed_whenever_its_job_is_dropped() -> Result<()> {
        const REPORT: &str = "error: a job that was dropped failed: no room\n";
        let printout = Printout::from_now();
        only_one_worker()?;
        let job = || {
            spawn_blocking(|| {
                pass_the_gate();
                Err::<(), _>(Error::new(ErrorKind::StorageFull, "no room"))
            })
        };
        assert!(timeout(millis(20), job()).await.is_err());
        GATE.add_permits(3)?;
        assert!(job().await?.is_err());
        assert_eq!(printout.take_printed(&mut [0; 200]), REPORT);
        {
            let mut done = pin!(job());
            assert!(poll_once(done.as_mut()).is_pending());
            spawn_blocking(|| ()).await?;
        }
        assert_eq!(printout.take_printed(&mut [0; 200]), REPORT);
        Ok(())
    }

    async fn jobs_do_not_wait_for_a_worker_that_a_shutdown_left_behind() -> Result<()> {
        static WAKES: Counter = Counter::new();
        leveret::test::require_own_process()?;
        only_one_worker()?;
        let mut stuck = pin!(spawn_blocking(pass_the_gate));
        let mut queued = pin!(spawn_blocking(|| 1));
        assert!(poll_once(stuck.as_mut()).is_pending());
        assert!(poll_with(&WAKES.waker(), queued.as_mut()).is_pending());
        assert!(leveret::shutdown().is_err());
        assert_eq!(WAKES.get(), 1);
        assert_eq!(timeout(millis(500), queued).await??, 1);

        assert!(leveret::shutdown().is_err());
        assert_eq!(timeout(millis(500), spawn_blocking(|| 2)).await??, 2);
        GATE.add_permits(1)?;
        Ok(stuck.await?)
    }

    fn a_job_wakes_the_latest_waker() -> Result<()> {
        let job = spawn_blocking(|| {
            pass_the_gate();
            7
        });
        let result = check_that_the_latest_waker_is_woken(job, || GATE.add_permits(1).unwrap());
        assert_eq!(result?, 7);
        Ok(())
    }

    async fn a_worker_that_awaits_its_own_set_does_not_wait_for_itself() -> Result<()> {
        only_one_worker()?;
        let nested = || leveret::block_on(async { spawn_blocking(thread::name).await.ok() });
        assert_eq!(spawn_blocking(nested).await??, Some(Some("only")));
        Ok(())
    }

    async fn a_worker_runs_on_core_1_within_its_share() -> Result<()> {
        thread::set_system_core_share(30)?;
        BLOCKING.add_thread(Builder::new().name("system").core(Core::System), &STACKS[7])?;
        assert_eq!(spawn_blocking(thread::name).await?, Some("system"));
        Ok(())
    }

    async fn the_default_workers_serve_an_old_3ds() -> Result<()> {
        Model::connect()?.set(Switch::Old3ds, true);
        assert!(
            BLOCKING
                .add_thread(Builder::new().core(Core::Extra), &STACKS[7])
                .is_err()
        );
        assert_eq!(spawn_blocking(|| 7).await?, 7);
        Ok(())
    }

    async fn a_shutdown_names_a_stuck_worker_and_leaves() -> Result<()> {
        leveret::test::require_own_process()?;
        only_one_worker()?;
        let mut stuck = pin!(spawn_blocking(pass_the_gate));
        assert!(poll_once(stuck.as_mut()).is_pending());
        yield_now().await;

        let start = Instant::now();
        let error = leveret::shutdown().unwrap_err();
        assert_eq!((error.name, start.elapsed().as_secs()), ("only", 3));
        assert_eq!(leveret::Error::from(error).kind(), ErrorKind::TimedOut);
        GATE.add_permits(1)?;
        Ok(stuck.await?)
    }
);
