//! Groups, threads and executors that come and go, and the life cycle's guards.

use core::future::pending;

use leveret::app::LifeCycle;
use leveret::sync::Mutex;
use leveret::task::{Aborted, Group};
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::sleep;
use leveret::{ErrorKind, ExecutorThread, Result};

use super::{Scene, locks};
use crate::goods::Parcel;
use crate::stage::{PARTNERS, SCENES};
use crate::support::Counter;

/// A scene that finds it taken has nothing to do.
static STACK: Stack<8192> = Stack::new();

pub async fn group(scene: &Scene) -> Result<()> {
    const MEMBERS: u32 = 3;
    static GROUPS: [(Group, Counter); SCENES] = [const { (Group::new(), Counter::new()) }; _];
    let ((group, ended), chance) = (&GROUPS[scene.number], &scene.chance);
    for _ in 0..MEMBERS {
        let slot = chance.persist(async || PARTNERS.reserve().await).await;
        let (token, time) = (ended.token(), chance.duration());
        let spawner = scene.stage.anywhere(chance).in_group(group);
        slot.spawn_on(spawner, async move || {
            let _token = token;
            sleep(time).await;
            Parcel::new(0)
        })?;
    }
    if chance.one_in(2) {
        chance.persist(async || group.shutdown().await).await;
    } else {
        chance.persist(async || group.join_all().await).await;
    }
    assert_eq!(ended.get(), MEMBERS, "the group was not empty");
    Ok(())
}

fn settings(scene: &Scene) -> Builder {
    let priorities = [Priority::HIGH, Priority::MAIN, Priority::LOW];
    let priority = scene.chance.pick(&priorities);
    Builder::new().name("visitor").priority(priority)
}

pub async fn thread(scene: &Scene) -> Result<()> {
    let (parcel, time) = (Parcel::new(scene.number), scene.chance.duration());
    let body = move || {
        thread::sleep(time);
        locks::add_blocking();
        parcel
    };
    let thread = match settings(scene).spawn(&STACK, body) {
        Err(refusal) if refusal.kind() == ErrorKind::InUse => return Ok(()),
        started => started?,
    };
    scene
        .chance
        .persist(async || thread.finished().await)
        .await?;
    assert_eq!(thread.await?.number, scene.number);
    Ok(())
}

/// A thread whose handle was dropped keeps its kernel object until its stack is used again.
pub fn reclaim_stack() -> Result<()> {
    thread::spawn(&STACK, || ())?.join();
    Ok(())
}

pub async fn executor(scene: &Scene) -> Result<()> {
    // The process has a kernel semaphore for one more, and no others.
    static LAST_SEMAPHORE: Mutex<()> = Mutex::new(());
    let _semaphore = LAST_SEMAPHORE.lock().await;
    let slot = PARTNERS.reserve().await;
    let executor = match ExecutorThread::start(settings(scene), &STACK) {
        Err(error) if error.kind() == ErrorKind::InUse => return Ok(()),
        started => started?,
    };
    let (spawner, parcel) = (executor.spawner(), Parcel::new(0));
    let task = slot.spawn_on(spawner, async move || {
        let _parcel = parcel;
        pending::<()>().await;
    })?;
    scene.chance.pause().await;
    drop(executor);
    assert_eq!(task.await, Err(Aborted));
    assert!(PARTNERS.spawn_on(spawner, async || ()).is_err());
    Ok(())
}

pub async fn guards(scene: &Scene) -> Result<()> {
    let (life, chance) = (LifeCycle::get()?, &scene.chance);
    let _exit = life.delay_exit();
    let _sleep = chance.one_in(2).then(|| life.forbid_sleep());
    let _home = chance.one_in(2).then(|| life.forbid_home());
    chance.pause().await;
    #[cfg(feature = "log")]
    log::info!("{}", scene.number);
    #[cfg(feature = "diagnostics")]
    assert!(leveret::diagnostics::tasks().count() > 0);
    leveret::println!("{}", scene.number);
    chance.pause().await;
    Ok(())
}
