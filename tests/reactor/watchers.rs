//! Awaiting kernel handles through the reactor.

use core::pin::pin;

use heapless::Vec;
use leveret::future::{Either, select};
use leveret::horizon::{Event, Handle, RawHandle, Reset, Resource, Semaphore, Timer};
use leveret::reactor::Watcher;
use leveret::task::yield_now;
use leveret::thread::{self, Priority};
use leveret::time::{Instant, sleep, timeout};
use leveret::{ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 4]);

/// An object that cannot be waited for, and that only C code would hand over.
fn arbiter() -> Handle {
    let mut registers = [0; 6];
    #[cfg(target_os = "horizon")]
    // SAFETY: CreateAddressArbiter takes nothing, and destroys only these registers.
    unsafe {
        core::arch::asm!(
            "svc 0x21",
            out("r0") registers[0],
            out("r1") registers[1],
            out("r2") _,
            out("r3") _,
            out("r12") _,
        );
    }
    #[cfg(not(target_os = "horizon"))]
    // SAFETY: CreateAddressArbiter takes nothing.
    unsafe {
        leveret_sim::native::svc(0x21, &mut registers);
    }
    assert_eq!(registers[0], 0);
    // SAFETY: the handle was just made.
    unsafe { Handle::from_raw(RawHandle(registers[1])) }
}

leveret::tests!(
    async fn a_timer_a_semaphore_and_a_thread_can_be_awaited() -> Result<()> {
        let (timer, start) = (Timer::new(Reset::OneShot)?, Instant::now());
        timer.start(millis(3))?;
        Watcher::new(&timer)?.wait().await?;
        assert!(start.elapsed() >= millis(3));

        let semaphore = Semaphore::new(2, 5)?;
        let watcher = Watcher::new(&semaphore)?;
        watcher.wait().await?;
        watcher.wait().await?;
        assert!(timeout(millis(2), watcher.wait()).await.is_err());

        let slow = on_other_core(&STACKS[0], || {
            thread::sleep(millis(20));
            7
        });
        assert!(timeout(millis(1), slow.finished()).await.is_err());
        assert_eq!(slow.await?, 7);
        Ok(())
    }

    async fn someone_elses_handle_is_awaited_through_a_duplicate() -> Result<()> {
        let theirs = Event::new(Reset::OneShot)?;
        // SAFETY: the handle is open, and nobody else waits for it.
        let ours = unsafe { Handle::duplicate_raw(theirs.as_raw()) }?;
        let watcher = Watcher::new(&ours)?;
        theirs.signal()?;
        drop((theirs, ours));
        watcher.wait().await
    }

    async fn several_waiters_take_one_signal_each_in_order() -> Result<()> {
        let event = Event::new(Reset::OneShot)?;
        let watcher = Watcher::new(&event)?;
        let (mut first, mut second) = (pin!(watcher.wait()), pin!(watcher.wait()));
        assert!(poll_once(first.as_mut()).is_pending());
        event.signal()?;
        let winner = select(second.as_mut(), first.as_mut()).await;
        assert!(matches!(winner, Either::Second(Ok(()))));
        assert!(timeout(millis(2), second.as_mut()).await.is_err());
        event.signal()?;
        second.await
    }

    async fn a_sticky_event_releases_every_waiter(spawner: Spawner) -> Result<()> {
        let event = Event::new(Reset::Sticky)?;
        let mut waiters = Vec::<_, 3>::new();
        for _ in 0..3 {
            let watcher = Watcher::new(&event)?;
            let both =
                || async move { leveret::future::join(watcher.wait(), watcher.wait()).await };
            waiters.push(TASKS.spawn(spawner, both)?).unwrap();
        }
        sleep(millis(1)).await;
        assert!(waiters.iter().all(|task| !task.is_finished()));
        event.signal()?;
        for task in waiters {
            assert_eq!(task.await?, (Ok(()), Ok(())));
        }
        Ok(())
    }

    async fn an_event_that_fires_as_its_waiter_is_dropped_is_seen_once() -> Result<()> {
        let event = Event::new(Reset::OneShot)?;
        let watcher = Watcher::new(&event)?;
        for round in 0..40 {
            let signaller = {
                let mut wait = pin!(watcher.wait());
                assert!(poll_once(wait.as_mut()).is_pending());
                let event = Event::from(event.try_clone()?);
                let signaller = on_other_core(&STACKS[0], move || event.signal());
                compute_for(micros(round * 3));
                signaller
            };
            signaller.join()?;
            timeout(millis(500), watcher.wait()).await??;
            assert!(timeout(millis(1), watcher.wait()).await.is_err());
        }
        Ok(())
    }

    fn a_wait_wakes_the_latest_waker() -> Result<()> {
        let event = Event::new(Reset::OneShot)?;
        let watcher = Watcher::new(&event)?;
        check_that_the_latest_waker_is_woken(watcher.wait(), || event.signal().unwrap())
    }

    async fn a_handle_that_is_always_ready_starves_no_other(spawner: Spawner) -> Result<()> {
        static SERVED: Counter = Counter::new();
        let always = Event::new(Reset::Sticky)?;
        always.signal()?;
        let greedy = || {
            let watcher = Watcher::new(&always).unwrap();
            async move {
                while watcher.wait().await.is_ok() {
                    SERVED.add();
                }
            }
        };
        TASKS.spawn(spawner, greedy)?;
        let timer = Timer::new(Reset::OneShot)?;
        let sometimes = Watcher::new(&timer)?;
        TASKS.spawn(spawner, greedy)?;
        for _ in 0..5 {
            timer.start(millis(1))?;
            timeout(millis(100), sometimes.wait()).await??;
            assert!(SERVED.take() > 0);
        }
        Ok(())
    }

    async fn a_handle_that_cannot_be_awaited_fails_only_its_own_waiter() -> Result<()> {
        let event = Event::new(Reset::OneShot)?;
        let good = Watcher::new(&event)?;
        let mut waiting = pin!(good.wait());
        assert!(poll_once(waiting.as_mut()).is_pending());

        let bad = Watcher::new(&arbiter())?;
        assert!(bad.wait().await.unwrap_err().code().is_some());
        assert!(poll_once(waiting.as_mut()).is_pending());
        event.signal()?;
        waiting.await
    }

    async fn a_full_table_is_an_error_until_a_watcher_is_dropped() -> Result<()> {
        let event = Event::new(Reset::Sticky)?;
        let watch = |_| Watcher::new(&event);
        let mut watchers: Vec<_, 16> = (0..16).map(watch).collect::<Result<_>>()?;
        assert_eq!(watch(16).unwrap_err().kind(), ErrorKind::Full);
        assert!(poll_once(pin!(watchers[15].wait())).is_pending());
        watchers.pop();
        yield_now().await;
        event.signal()?;
        watch(15)?.wait().await
    }

    async fn the_reactor_starts_on_first_use_and_again_after_a_shutdown() -> Result<()> {
        leveret::test::require_own_process()?;
        let threads = || Resource::Threads.usage().unwrap().used;
        let event = Event::new(Reset::OneShot)?;
        assert_eq!(threads(), 1);
        let watcher = Watcher::new(&event)?;
        assert_eq!(threads(), 2);
        leveret::shutdown()?;
        assert_eq!(threads(), 1);
        let signaller = at_priority(Priority::LOW, &STACKS[0], move || event.signal());
        watcher.wait().await?;
        signaller.join()
    }

    async fn a_wait_that_is_under_way_outlasts_a_shutdown() -> Result<()> {
        leveret::test::require_own_process()?;
        let event = Event::new(Reset::OneShot)?;
        let watcher = Watcher::new(&event)?;
        let mut waiting = pin!(watcher.wait());
        assert!(poll_once(waiting.as_mut()).is_pending());
        leveret::shutdown()?;
        check_that_the_latest_waker_is_woken(waiting, || event.signal().unwrap())
    }
);
