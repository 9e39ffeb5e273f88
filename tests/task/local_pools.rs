//! Pools that belong to one executor.

use core::future::pending;
use core::pin::pin;

use leveret::future::select;
use leveret::task::{Group, yield_now};
use leveret::{ErrorKind, Executor, Result, Spawner, local_task_pool, task_pool};

use crate::support::*;

leveret::tests!(
    async fn every_kind_of_ending_frees_the_slot(spawner: Spawner) -> Result<()> {
        local_task_pool!(static PAIR: [64 bytes; 2]);
        static GROUP: Group = Group::new();
        static DROPS: Counter = Counter::new();
        for _ in 0..3 {
            PAIR.spawn(spawner, yield_now)?;
            let joined = PAIR.spawn(spawner, || async { 7 })?;
            let refused = PAIR.spawn(spawner, yield_now).unwrap_err();
            assert_eq!((refused.kind(), PAIR.available()), (ErrorKind::Full, 0));
            assert_eq!(joined.await?, 7);
            yield_times(2).await;
            assert_eq!(PAIR.available(), 2);

            PAIR.spawn(spawner, || async { DROPS.token() })?;
            PAIR.spawn(spawner.in_group(&GROUP), pending::<()>)?;
            GROUP.shutdown().await;
            assert_eq!((DROPS.take(), PAIR.available()), (1, 2));
        }
        Ok(())
    }

    async fn a_slot_goes_to_the_waiters_in_order_and_not_to_a_later_spawn(
        spawner: Spawner,
    ) -> Result<()> {
        local_task_pool!(static ONE: [64 bytes; 1]);
        task_pool!(static WAITERS: [256 bytes; 3]);
        static SERVED: Log<u32> = Log::new();
        for _ in 0..2 {
            ONE.spawn(spawner, || yield_times(3))?;
            for number in 0..3 {
                WAITERS.spawn(spawner, || async move {
                    let slot = ONE.reserve().await;
                    slot.spawn(spawner, || async move { SERVED.push(number) });
                })?;
            }
            yield_now().await;
            while ONE.spawn(spawner, || async { SERVED.push(3) }).is_err() {
                yield_now().await;
            }
            yield_now().await;
            assert_eq!(SERVED.take(), [0, 1, 2, 3]);
        }
        Ok(())
    }

    async fn a_waiter_that_a_spawn_has_passed_gets_the_next_slot(spawner: Spawner) -> Result<()> {
        local_task_pool!(static ONE: [64 bytes; 1]);
        ONE.spawn(spawner, || async {})?;
        let mut unpolled = pin!(ONE.reserve());
        assert!(select(unpolled.as_mut(), async {}).await.is_second());
        yield_times(2).await;
        ONE.spawn(spawner, yield_now)?;
        drop(unpolled.await);
        assert_eq!(ONE.available(), 1);
        Ok(())
    }

    async fn another_thread_is_refused_by_name_but_may_join(spawner: Spawner) -> Result<()> {
        local_task_pool!(static SPARKS: [64 bytes; 2]);
        let (task, home) = (SPARKS.spawn(spawner, || async { 7 })?, spawner.make_send());
        let stranger = on_other_core(&STACKS[0], move || {
            let refused = SPARKS.spawn_on(home, || async {}).unwrap_err();
            assert_eq!((refused.kind(), SPARKS.available()), (ErrorKind::InUse, 0));
            leveret::block_on(async {
                let error = SPARKS.try_reserve().unwrap_err();
                let text: heapless::String<160> = heapless::format!("{error}").unwrap();
                assert!(text.starts_with("the task pool `SPARKS` is local"));
                task.await
            })
        });
        assert_eq!(stranger.await?, Ok(Ok(7)));
        assert_eq!(SPARKS.available(), 2);
        Ok(())
    }

    fn the_next_executor_has_the_pool_once_its_owner_has_stopped() -> Result<()> {
        local_task_pool!(static PAIR: [64 bytes; 2]);
        let fill_and_stop = || -> Result<()> {
            let mut executor = Executor::new()?;
            let spawner = executor.spawner();
            PAIR.spawn(spawner, || async {})?;
            PAIR.spawn(spawner, pending::<()>)?;
            executor.run_ready();
            drop(executor);
            let refused = PAIR.spawn(spawner, || async {}).unwrap_err();
            assert_eq!((refused.kind(), PAIR.available()), (ErrorKind::Closed, 2));
            Ok(())
        };
        fill_and_stop()?;
        on_other_core(&STACKS[0], fill_and_stop).join()?;
        fill_and_stop()
    }
);
