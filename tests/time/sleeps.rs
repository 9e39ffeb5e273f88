//! Sleeps, timeouts and tickers.

use core::future::pending;
use core::pin::pin;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use heapless::Vec;
use leveret::future::{Either, join, select};
use leveret::horizon::Resource;
use leveret::task::yield_now;
use leveret::test::Model;
use leveret::thread;
use leveret::time::{
    Duration, Elapsed, Instant, MissedTicks, TICKS_PER_SECOND, Ticker, sleep, sleep_until, timeout,
};
use leveret::{Executor, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 2]);

/// Sleeps, times out and ticks, with the clock starting at `ticks`.
async fn keep_time_from(ticks: u64) -> Result<()> {
    let start = Instant::from_ticks(ticks);
    Model::connect()?.set_clock(start);
    assert_eq!(
        (start + Duration::from_secs(7)).ticks(),
        ticks + 7 * TICKS_PER_SECOND
    );

    sleep_until(start + millis(20)).await;
    assert!((millis(20)..millis(21)).contains(&start.elapsed()));
    assert_eq!(timeout(millis(10), pending::<()>()).await, Err(Elapsed));
    assert!((millis(30)..millis(32)).contains(&start.elapsed()));

    let mut ticker = Ticker::every(Duration::from_secs(20));
    let (first, second) = (ticker.next().await, ticker.next().await);
    assert_eq!(second.ticks() - first.ticks(), 20 * TICKS_PER_SECOND);
    Ok(())
}

/// The numbers of the first four ticks, when the caller is away for 3.5 periods after the first.
async fn ticks_after_a_stall(missed: MissedTicks) -> [u128; 4] {
    let start = Instant::now();
    let mut ticker = Ticker::every(millis(10)).on_missed(missed);
    let mut numbers = [0; 4];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = (ticker.next().await - start).as_millis() / 10;
        if index == 0 {
            thread::sleep(millis(35));
        }
    }
    numbers
}

leveret::tests!(
    async fn of_a_thousand_sleeps_the_half_that_is_kept_fires_in_order(
        spawner: Spawner,
    ) -> Result<()> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        async fn nap(start: Instant, rank: u32) {
            let deadline = start + micros(10) * rank;
            sleep_until(deadline).await;
            assert!(Instant::now() >= deadline);
            assert_eq!(NEXT.fetch_add(2, Relaxed), rank);
        }
        task_pool!(static NAPS: [nap; 1000]);

        let start = Instant::now() + millis(100);
        let mut naps = Vec::<_, 1000>::new();
        for rank in (0..1000).map(|index| index * 617 % 1000) {
            let task = NAPS.spawn(spawner, || nap(start, rank))?;
            naps.push((rank, task)).unwrap();
        }
        yield_now().await;
        assert_eq!(Resource::Timers.usage()?.used, 0);
        for (_, task) in naps.iter().filter(|(rank, _)| rank % 2 == 1) {
            task.abort();
        }
        for (rank, task) in naps {
            assert_eq!(task.await.is_ok(), rank % 2 == 0);
        }
        assert_eq!(NEXT.load(Relaxed), 1000);
        Ok(())
    }

    async fn no_sleep_ends_early() {
        for nanos in (0..200).map(|step| step * step * 7) {
            let (start, length) = (Instant::now(), Duration::from_nanos(nanos));
            sleep(length).await;
            assert!(Instant::now() >= start + length);
        }
    }

    async fn a_spurious_wake_does_not_end_a_sleep() {
        let deadline = Instant::now() + millis(1);
        let first = select(sleep_until(deadline), yield_times(u32::MAX)).await;
        assert!(matches!(first, Either::First(())));
        assert!(Instant::now() >= deadline);
    }

    async fn time_is_kept_as_the_tick_count_passes_32_bits() -> Result<()> {
        keep_time_from((1 << 32) - TICKS_PER_SECOND / 100).await
    }

    async fn time_is_kept_after_30_days() -> Result<()> {
        keep_time_from(30 * 24 * 3600 * TICKS_PER_SECOND).await
    }

    async fn the_longest_duration_means_never() {
        assert_eq!(timeout(millis(1), sleep(Duration::MAX)).await, Err(Elapsed));
        assert_eq!(timeout(Duration::MAX, sleep(millis(1))).await, Ok(()));
    }

    async fn a_result_that_is_ready_beats_the_deadline() {
        assert_eq!(timeout(Duration::ZERO, async { 7 }).await, Ok(7));
        assert_eq!(timeout(Duration::ZERO, yield_now()).await, Err(Elapsed));
    }

    async fn a_sleep_can_be_moved_either_way() {
        let start = Instant::now();
        let mut nap = pin!(sleep(Duration::from_secs(60)));
        assert!(timeout(millis(1), nap.as_mut()).await.is_err());
        for length in [millis(5), millis(10)] {
            nap.as_mut().reset(start + length);
            nap.as_mut().await;
            assert!((length..Duration::from_secs(60)).contains(&start.elapsed()));
        }
    }

    async fn a_ticker_does_not_drift() {
        // Not a whole number of system ticks.
        let period = Duration::from_nanos(100_001);
        let mut ticker = Ticker::every(period);
        let first = ticker.next().await;
        let mut last = first;
        for _ in 0..500 {
            last = ticker.next().await;
            assert!(Instant::now() >= last);
        }
        assert!(last.ticks().abs_diff((first + period * 500).ticks()) <= 1);
    }

    async fn a_ticker_that_fell_behind_catches_up_or_skips() {
        assert_eq!(
            ticks_after_a_stall(MissedTicks::CatchUp).await,
            [1, 2, 3, 4]
        );
        assert_eq!(ticks_after_a_stall(MissedTicks::Skip).await, [1, 4, 5, 6]);
        let by_default = ticks_after_a_stall(MissedTicks::default()).await;
        assert_eq!(by_default, [1, 2, 3, 4]);
    }

    async fn a_ticker_skips_an_hour_unless_it_is_told_to_catch_up() -> Result<()> {
        Model::connect()?;
        let mut ticker = Ticker::every(millis(5));
        let first = ticker.next().await;
        let mut counter = ticker.clone().on_missed(MissedTicks::CatchUp);
        let periods = |tick: Instant| (tick - first + micros(1)).as_micros() / 5000;

        // The thread stands still while the ticker is being awaited, as it does under the lid.
        let lid = async { thread::sleep(Duration::from_secs(3600) + millis(1)) };
        let (tick, ()) = join(ticker.next(), lid).await;
        assert_eq!(periods(tick), 720_000);
        assert_eq!(periods(ticker.next().await), 720_001);
        assert_eq!(periods(counter.next().await), 1);
        Ok(())
    }

    async fn other_tasks_run_while_a_ticker_catches_up(spawner: Spawner) -> Result<()> {
        static TURNS: Counter = Counter::new();
        let mut ticker = Ticker::every(micros(10));
        thread::sleep(millis(5));
        TASKS.spawn(spawner, || TURNS.polls_of(yield_times(u32::MAX)))?;
        for _ in 0..20 {
            ticker.next().await;
            assert!(TURNS.take() > 0);
        }
        Ok(())
    }

    async fn a_dropped_wait_loses_no_tick() {
        let start = Instant::now();
        let mut ticker = Ticker::every(millis(10));
        assert!(timeout(millis(1), ticker.next()).await.is_err());
        assert_eq!((ticker.next().await - start).as_millis() / 10, 1);
    }

    fn a_sleep_wakes_the_latest_foreign_waker_with_no_executor() {
        let deadline = Instant::now() + millis(5);
        check_that_the_latest_waker_is_woken(sleep_until(deadline), || ());
        assert!(Instant::now() >= deadline);
    }

    async fn a_sleep_wakes_a_foreign_waker_while_its_executor_is_blocked() {
        let mut nap = pin!(sleep(millis(10)));
        assert!(timeout(millis(1), nap.as_mut()).await.is_err());
        check_that_the_latest_waker_is_woken(nap, || ());
    }

    async fn a_sleep_comes_back_from_a_foreign_waker() {
        static WAKES: Counter = Counter::new();
        let mut nap = pin!(sleep(millis(5)));
        assert!(poll_with(&WAKES.waker(), nap.as_mut()).is_pending());
        nap.await;
        assert_eq!(WAKES.get(), 0);
    }

    fn a_sleep_outlives_its_executor() -> Result<()> {
        let deadline = Instant::now() + millis(10);
        let mut nap = pin!(sleep_until(deadline));
        assert!(
            Executor::new()?
                .block_on(timeout(millis(1), nap.as_mut()))
                .is_err()
        );
        Executor::new()?.block_on(nap);
        assert!(Instant::now() >= deadline);
        Ok(())
    }

    async fn an_hours_sleep_ends_at_once() -> Result<()> {
        Model::connect()?;
        let start = Instant::now();
        sleep(Duration::from_secs(3600)).await;
        assert_eq!(start.elapsed().as_secs(), 3600);
        Ok(())
    }

    #[should_panic(expected = "eadlock")]
    async fn a_deadlock_is_reported() -> Result<()> {
        Model::connect()?;
        pending().await
    }

    async fn a_sleep_does_not_wait_for_many_slow_polls(spawner: Spawner) -> Result<()> {
        static SLOW_POLLS: Counter = Counter::new();
        Model::connect()?;
        let slow = TASKS.spawn(spawner, async || {
            loop {
                compute_for(millis(1));
                SLOW_POLLS.add();
                yield_now().await;
            }
        })?;
        for round in 0..40 {
            if round == 20 {
                // From now on the clock is read between the sleeps too.
                TASKS.spawn(spawner, || sleep(millis(10_000)))?;
            }
            yield_times(round % 20).await;
            SLOW_POLLS.take();
            sleep(micros(900)).await;
            // One passes the deadline, and the next is queued before the sleeper is.
            assert!(SLOW_POLLS.take() <= 2);
        }
        slow.abort();
        Ok(())
    }

    async fn a_timeout_whose_future_yields_and_then_waits_still_ends() {
        let start = Instant::now();
        let waiting = async {
            yield_now().await;
            pending::<()>().await
        };
        assert_eq!(timeout(millis(3), waiting).await, Err(Elapsed));
        assert!(start.elapsed() >= millis(3));
    }

    async fn a_timeout_that_ran_out_before_its_first_poll_ends_without_a_wake() {
        let late = timeout(millis(1), pending::<()>());
        compute_for(millis(2));
        assert_eq!(late.await, Err(Elapsed));
    }
);
