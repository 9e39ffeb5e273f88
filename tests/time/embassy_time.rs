//! Leveret as the driver of `embassy-time`.

use core::array;
use core::future::pending;
use core::pin::{Pin, pin};

use embassy_time::{Duration, Instant, Timer, with_timeout};
use leveret::task::Group;
use leveret::time::sleep;
use leveret::{Result, Spawner, task_pool};

use crate::support::*;

leveret::tests!(
    async fn a_timer_waits_for_as_long_on_both_clocks() {
        let (theirs, ours) = (Instant::now(), leveret::time::Instant::now());
        Timer::after_millis(20).await;
        assert!(
            with_timeout(Duration::from_millis(5), pending::<()>())
                .await
                .is_err()
        );
        assert!((25..40).contains(&theirs.elapsed().as_millis()));
        assert!((micros(24_998)..millis(40)).contains(&ours.elapsed()));
    }

    fn a_timer_wakes_a_waker_of_no_executor() {
        static WAKES: Counter = Counter::new();
        let mut timer = pin!(Timer::after_millis(5));
        assert!(poll_with(&WAKES.waker(), timer.as_mut()).is_pending());
        WAKES.block_until(1);
        assert!(poll_once(timer).is_ready());
    }

    async fn more_timers_than_the_table_holds_all_end_and_none_early(
        spawner: Spawner,
    ) -> Result<()> {
        static ALL: Group = Group::new();
        static ENDED: Counter = Counter::new();
        async fn nap(deadline: Instant) {
            Timer::at(deadline).await;
            assert!(Instant::now() >= deadline);
            ENDED.add();
        }
        task_pool!(static NAPS: [nap; 80]);
        let start = Instant::now() + Duration::from_millis(3);
        for index in 0..80 {
            let deadline = start + Duration::from_micros(index * 37 % 80 * 20);
            NAPS.spawn(spawner.in_group(&ALL), || nap(deadline))?;
        }
        ALL.join_all().await;
        assert_eq!(ENDED.get(), 80);
        Ok(())
    }

    async fn any_number_of_tasks_wait_without_being_polled(spawner: Spawner) -> Result<()> {
        static ALL: Group = Group::new();
        static POLLS: Counter = Counter::new();
        async fn nap(deadline: Instant) {
            POLLS.polls_of(Timer::at(deadline)).await;
        }
        task_pool!(static NAPS: [nap; 300]);
        let start = Instant::now() + Duration::from_secs(1);
        for index in 0..300 {
            let deadline = start + Duration::from_micros(index * 100);
            NAPS.spawn(spawner.in_group(&ALL), || nap(deadline))?;
        }
        ALL.join_all().await;
        assert_eq!(POLLS.get(), 2 * 300);
        Ok(())
    }

    async fn dropped_timers_give_way_to_those_that_wait() -> Result<()> {
        static DROPPED: [Counter; 200] = [const { Counter::new() }; _];
        static WAITING: Counter = Counter::new();
        leveret::test::require_own_process()?;
        for wakes in &DROPPED {
            assert!(poll_with(&wakes.waker(), pin!(Timer::after_secs(3600))).is_pending());
        }
        let mut timer = pin!(Timer::after_millis(200));
        assert!(poll_with(&WAITING.waker(), timer.as_mut()).is_pending());
        sleep(millis(100)).await;
        assert_eq!(WAITING.get(), 0);
        sleep(millis(150)).await;
        assert_eq!(WAITING.get(), 1);
        assert!(poll_once(timer).is_ready());
        Ok(())
    }

    fn too_many_foreign_wakers_all_end_and_do_not_spin() -> Result<()> {
        static WAKES: [Counter; 70] = [const { Counter::new() }; _];
        leveret::test::require_own_process()?;
        let deadline = Instant::now() + Duration::from_millis(500);
        let mut timers: [_; 70] = array::from_fn(|_| Some(Timer::at(deadline)));
        WAKES.iter().for_each(Counter::add);

        let mut polls = 0;
        while timers.iter().any(Option::is_some) {
            assert!(Instant::now() < deadline + Duration::from_secs(1));
            let before = polls;
            for (place, wakes) in timers.iter_mut().zip(&WAKES) {
                let Some(timer) = place.as_mut().filter(|_| wakes.take() > 0) else {
                    continue;
                };
                polls += 1;
                if poll_with(&wakes.waker(), Pin::new(timer)).is_ready() {
                    *place = None;
                }
            }
            if polls == before {
                leveret::thread::sleep(millis(1));
            }
        }
        // Two for each timer, the burst, and one a millisecond.
        assert!(polls <= 2 * 70 + 64 + 500, "{polls} polls");
        if_on_model(|model| assert_eq!(model.times_printed("LEVERET_EMBASSY_TIMERS"), 1));
        Ok(())
    }
);
