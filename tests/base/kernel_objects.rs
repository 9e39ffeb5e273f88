//! How many kernel objects Leveret takes.

use core::pin::pin;

use leveret::horizon::{Event, Reset, Resource};
use leveret::reactor::Watcher;
use leveret::sync::{Channel, Mutex};
use leveret::task::yield_now;
use leveret::test::Model;
use leveret::time::sleep;
use leveret::worker::{SERVICES, spawn_blocking};
use leveret::{Result, Spawner, task_pool};

use crate::support::*;

fn used(resource: Resource) -> u32 {
    resource.usage().unwrap().used
}

async fn start_everything() -> Result<()> {
    static HELD: Mutex<()> = Mutex::new(());
    spawn_blocking(|| ()).await?;
    SERVICES.run(|| ()).await?;
    let event = Event::new(Reset::OneShot)?;
    let watcher = Watcher::new(&event)?;
    event.signal()?;
    watcher.wait().await?;
    assert!(poll_once(pin!(sleep(millis(1)))).is_pending());
    let _guard = HELD.lock().await;
    assert!(HELD.blocking_lock_timeout(millis(1)).is_err());
    Ok(())
}

leveret::tests!(
    async fn a_thousand_waiting_tasks_take_no_more_than_one(spawner: Spawner) -> Result<()> {
        static LOCKS: [Mutex<()>; 1000] = [const { Mutex::new(()) }; _];
        static CHANNELS: [Channel<u8, 1>; 1000] = [const { Channel::new() }; _];
        static WAITING: Counter = Counter::new();
        async fn wait(index: usize) {
            WAITING.add();
            let _held = LOCKS[index].lock().await;
            let (lock, item) = (LOCKS[index].lock(), CHANNELS[index].recv());
            leveret::future::select3(lock, item, sleep(millis(60_000))).await;
            unreachable!();
        }
        task_pool!(static WAITERS: [wait; 1000]);

        leveret::test::require_own_process()?;
        WAITERS.spawn(spawner, || wait(0))?;
        sleep(millis(1)).await;
        let with_one = (if_on_model(Model::open_handles), used(Resource::Threads));
        for index in 1..1000 {
            WAITERS.spawn(spawner, || wait(index))?;
        }
        yield_now().await;
        sleep(millis(1)).await;
        assert_eq!(WAITING.get(), 1000);
        assert_eq!(
            (if_on_model(Model::open_handles), used(Resource::Threads)),
            with_one
        );
        Ok(())
    }

    fn everything_takes_few_objects_and_gives_all_back() -> Result<()> {
        leveret::test::require_own_process()?;
        let handles = if_on_model(Model::open_handles);
        for _ in 0..2 {
            leveret::block_on(async {
                start_everything().await?;
                assert!(used(Resource::Semaphores) <= 4);
                assert_eq!((used(Resource::Arbiters), used(Resource::Timers)), (1, 0));
                Result::<()>::Ok(())
            })??;
            leveret::shutdown()?;
            assert_eq!(
                (if_on_model(Model::open_handles), used(Resource::Threads)),
                (handles, 1)
            );
            let kinds = [
                Resource::Semaphores,
                Resource::Arbiters,
                Resource::Mutexes,
                Resource::Events,
            ];
            assert_eq!(kinds.map(used), [0; 4]);
        }
        Ok(())
    }
);
