//! Notify, oneshot and watch.

use core::pin::pin;

use leveret::sync::oneshot::Oneshot;
use leveret::sync::{Notify, Watch};
use leveret::task::yield_now;
use leveret::{ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 4]);

leveret::tests!(
    async fn a_notification_before_the_first_poll_is_kept_once() {
        let notify = Notify::new();
        let notified = notify.notified();
        notify.notify_one();
        notify.notify_one();
        notified.await;
        assert_eq!(notify.try_notified().unwrap_err().kind(), ErrorKind::Empty);
    }

    fn notifying_all_reaches_the_futures_that_exist_and_no_later_one() {
        let notify = Notify::new();
        let (earlier, also_earlier) = (notify.notified(), notify.notified());
        notify.notify_waiters();
        assert!(poll_once(pin!(notify.notified())).is_pending());
        assert!(poll_once(pin!(earlier)).is_ready());

        notify.notify_one();
        assert!(poll_once(pin!(also_earlier)).is_ready());
        assert_eq!(notify.try_notified(), Ok(()));
    }

    async fn one_is_notified_in_order_or_all_at_once(spawner: Spawner) -> Result<()> {
        static NOTIFY: Notify = Notify::new();
        static WOKEN: Log<u8> = Log::new();
        for number in 0..4 {
            TASKS.spawn(spawner, || async move {
                NOTIFY.notified().await;
                WOKEN.push(number);
            })?;
        }
        yield_now().await;
        NOTIFY.notify_one();
        NOTIFY.notify_one();
        yield_times(2).await;
        assert_eq!(WOKEN.take(), [0, 1]);
        NOTIFY.notify_waiters();
        yield_times(2).await;
        assert_eq!(WOKEN.take(), [2, 3]);
        assert!(NOTIFY.try_notified().is_err());
        Ok(())
    }

    fn a_notification_granted_to_a_dropped_waiter_goes_on_or_is_kept() -> Result<()> {
        let notify = Notify::new();
        let mut first = pin!(Some(notify.notified()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        check_that_the_latest_waker_is_woken(notify.notified(), || {
            notify.notify_one();
            first.set(None);
        });

        first.set(Some(notify.notified()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        notify.notify_one();
        first.set(None);
        notify.try_notified()
    }

    async fn a_task_and_a_thread_on_another_core_play_ping_pong() {
        static PING: Notify = Notify::new();
        static PONG: Notify = Notify::new();
        static RETURNS: Counter = Counter::new();
        let player = on_other_core(&STACKS[0], || {
            for _ in 0..100 {
                PING.blocking_notified();
                RETURNS.add();
                PONG.notify_one();
            }
        });
        for round in 1..=100 {
            PING.notify_one();
            PONG.notified().await;
            assert_eq!(RETURNS.get(), round);
        }
        player.join();
    }

    fn a_oneshots_receiver_learns_that_its_sender_was_dropped() -> Result<()> {
        let oneshot = Oneshot::<u8>::new();
        let (sender, mut receiver) = oneshot.split()?;
        assert_eq!(receiver.try_recv().unwrap_err().kind(), ErrorKind::Empty);
        let received = check_that_the_latest_waker_is_woken(receiver.recv(), || drop(sender));
        assert_eq!(received.unwrap_err().kind(), ErrorKind::Closed);
        Ok(())
    }

    fn a_oneshot_keeps_hands_back_or_drops_its_value_and_can_be_used_again() -> Result<()> {
        static ONESHOT: Oneshot<Token> = Oneshot::new();
        static DROPS: Counter = Counter::new();
        let (sender, mut receiver) = ONESHOT.split()?;
        let thread = on_other_core(&STACKS[0], || sender.send(DROPS.token()));
        let token = receiver.blocking_recv()?;
        thread.join()?;
        assert_eq!(ONESHOT.split().unwrap_err().kind(), ErrorKind::InUse);
        drop(receiver);

        let (sender, _) = ONESHOT.split()?;
        assert!(sender.is_closed());
        let token = sender.send(token).unwrap_err().into_inner();

        let (sender, receiver) = ONESHOT.split()?;
        sender.send(token)?;
        assert_eq!(DROPS.get(), 0);
        drop(receiver);
        assert_eq!(DROPS.get(), 1);
        Ok(())
    }

    fn each_subscriber_sees_the_latest_value_once() {
        let watch = Watch::new(0);
        let (mut quick, mut slow) = (watch.subscribe(), watch.subscribe());
        let changed = check_that_the_latest_waker_is_woken(quick.changed(), || _ = watch.send(1));
        assert_eq!((changed, watch.send(2)), (1, 1));
        assert_eq!((quick.try_changed(), slow.try_changed()), (Ok(2), Ok(2)));
        let unchanged = slow.blocking_changed_timeout(millis(1));
        assert_eq!(unchanged.unwrap_err().kind(), ErrorKind::TimedOut);
    }

    async fn subscribers_on_two_cores_see_a_watch_only_rise(spawner: Spawner) -> Result<()> {
        const LAST: u32 = 200;
        static LEVEL: Watch<u32> = Watch::new(0);
        let (mut near, mut far) = (LEVEL.subscribe(), LEVEL.subscribe());
        let task = TASKS.spawn(spawner, || async move {
            let mut seen = 0;
            while seen < LAST {
                let next = near.changed().await;
                assert!(core::mem::replace(&mut seen, next) < next);
            }
        })?;
        let thread = on_other_core(&STACKS[0], move || {
            let mut seen = 0;
            while seen < LAST {
                let next = far.blocking_changed();
                assert!(core::mem::replace(&mut seen, next) < next);
            }
        });
        for level in 1..=LAST {
            LEVEL.send(level);
            yield_times(level % 3).await;
        }
        task.await?;
        thread.join();
        Ok(())
    }
);
