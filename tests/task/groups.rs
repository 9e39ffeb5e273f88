//! Cancelling and awaiting tasks together.

use core::future::pending;

use leveret::task::{Aborted, Group, yield_now};
use leveret::time::sleep;
use leveret::{Executor, Result, SendSpawner, Spawner, task_pool};

use crate::support::*;

task_pool! {
    static TEXTURES: [256 bytes; 3];
    static MUSIC: [256 bytes; 3];
}
static LEVEL: Group = Group::new();
static DROPS: Counter = Counter::new();

async fn load(_token: Token) {
    pending().await
}

/// Each task spawns the next, until a spawn is refused.
fn chain(spawner: SendSpawner) {
    let token = DROPS.token();
    let _ = MUSIC.spawn_on(spawner, move || async move {
        let _token = token;
        chain(spawner);
        yield_now().await;
    });
}

leveret::tests!(
    async fn a_shutdown_drops_members_of_every_pool_and_executor(spawner: Spawner) -> Result<()> {
        let other = executor_on_other_core(&STACKS[0])?;
        let near = TEXTURES.spawn(spawner.in_group(&LEVEL), || load(DROPS.token()))?;
        let token = DROPS.token();
        let far = MUSIC.spawn_on(other.spawner().in_group(&LEVEL), || load(token))?;
        let outsider = TEXTURES.spawn(spawner, pending::<()>)?;
        yield_now().await;
        assert_eq!(LEVEL.len(), 2);

        LEVEL.shutdown().await;
        assert_eq!((LEVEL.len(), DROPS.take()), (0, 2));
        assert_eq!((near.await, far.await), (Err(Aborted), Err(Aborted)));
        assert!(!outsider.is_finished());
        Ok(())
    }

    async fn a_group_can_be_used_again(spawner: Spawner) -> Result<()> {
        TEXTURES.spawn(spawner.in_group(&LEVEL), pending::<()>)?;
        LEVEL.shutdown().await;
        let next = TEXTURES.spawn(spawner.in_group(&LEVEL), || sleep(millis(1)))?;
        LEVEL.join_all().await;
        assert_eq!(next.try_join().unwrap(), Ok(()));
        Ok(())
    }

    async fn a_slots_next_task_is_not_a_member(spawner: Spawner) -> Result<()> {
        TEXTURES.spawn(spawner.in_group(&LEVEL), yield_now)?.await?;
        let next = TEXTURES.spawn(spawner, || yield_times(3))?;
        LEVEL.abort_all();
        assert_eq!(next.await, Ok(()));
        Ok(())
    }

    async fn a_shutdown_catches_members_that_are_spawned_meanwhile() -> Result<()> {
        let other = executor_on_other_core(&STACKS[0])?;
        for round in 0..20 {
            chain(other.spawner().in_group(&LEVEL));
            compute_for(micros(round * 3));
            LEVEL.shutdown().await;
            assert_eq!((LEVEL.len(), MUSIC.available()), (0, 3));
        }
        assert!(DROPS.take() >= 20);
        Ok(())
    }

    fn joining_wakes_the_latest_waker() -> Result<()> {
        let mut executor = Executor::new()?;
        TEXTURES.spawn(executor.spawner().in_group(&LEVEL), || async {})?;
        check_that_the_latest_waker_is_woken(LEVEL.join_all(), || _ = executor.run_ready());
        Ok(())
    }
);
