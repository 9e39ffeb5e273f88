//! Leveret as the driver of `embassy-time`.

use core::future::pending;
use core::pin::pin;

use embassy_time::{Duration, Instant, Timer, with_timeout};
use leveret::task::Group;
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
);
