//! Places in line, when what a waiter was woken for changes before its next poll.

use core::pin::pin;
use core::task::Poll;

use leveret::future::{join, select};
use leveret::sync::{Channel, Notify, Semaphore};
use leveret::thread::Priority;
use leveret::{ErrorKind, Result, task_pool};

use crate::support::*;

task_pool!(static TASKS: [512 bytes; 1]);

leveret::tests!(
    fn closing_a_channel_wakes_every_waiter_once() {
        static WAKES: Counter = Counter::new();
        let channel = Channel::<u8, 1>::new();
        let mut line = [
            pin!(channel.recv()),
            pin!(channel.recv()),
            pin!(channel.recv()),
        ];
        for receiving in &mut line {
            assert!(poll_with(&WAKES.waker(), receiving.as_mut()).is_pending());
        }
        channel.close();
        assert_eq!(WAKES.take(), 3);
        for receiving in line {
            let ending = poll_once(receiving).map_err(|error| error.kind());
            assert_eq!(ending, Poll::Ready(Err(ErrorKind::Closed)));
        }
    }

    fn a_receiver_that_missed_a_closing_is_still_first_in_line() -> Result<()> {
        let channel = Channel::<u8, 2>::new();
        let (mut first, mut second) = (pin!(channel.recv()), pin!(channel.recv()));
        assert!(poll_once(first.as_mut()).is_pending());
        channel.close();
        channel.reopen();
        assert!(poll_once(second.as_mut()).is_pending());

        let item = check_that_the_latest_waker_is_woken(first, || channel.try_send(1).unwrap());
        assert_eq!(item, Ok(1));
        channel.try_send(2)?;
        assert_eq!(poll_once(second), Poll::Ready(Ok(2)));
        Ok(())
    }

    fn a_wait_that_is_polled_again_keeps_its_place() -> Result<()> {
        let channel = Channel::<u8, 1>::new();
        let (mut first, mut second) = (pin!(channel.recv()), pin!(channel.recv()));
        assert!(poll_once(first.as_mut()).is_pending());
        assert!(poll_once(second.as_mut()).is_pending());
        assert!(poll_once(first.as_mut()).is_pending());
        channel.try_send(1)?;
        assert!(poll_once(second).is_pending());
        assert_eq!(poll_once(first), Poll::Ready(Ok(1)));
        Ok(())
    }

    fn waits_may_end_and_begin_while_all_are_being_notified() -> Result<()> {
        static NOTIFY: Notify = Notify::new();
        static ROUNDS: Counter = Counter::new();
        // Its task runs at the first wake, while the other waiters are yet to be woken.
        let better = executor_at(Priority::HIGH, &STACKS[0])?;
        TASKS.spawn_on(better.spawner(), || async {
            loop {
                let both = join(NOTIFY.notified(), NOTIFY.notified());
                select(both, NOTIFY.notified()).await;
                ROUNDS.add();
            }
        })?;
        for round in 1..=3 {
            check_that_the_latest_waker_is_woken(NOTIFY.notified(), || NOTIFY.notify_waiters());
            assert_eq!(ROUNDS.get(), round);
        }
        Ok(())
    }

    fn a_semaphore_counts_its_permits_out_and_in() -> Result<()> {
        let semaphore = Semaphore::new(2);
        let permits = [semaphore.try_acquire()?, semaphore.try_acquire()?];
        let refused = semaphore.try_acquire().unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Empty);
        assert_eq!(semaphore.available_permits(), 0);
        drop(permits);
        assert_eq!(semaphore.available_permits(), 2);
        Ok(())
    }

    fn a_permit_that_comes_back_to_a_full_semaphore_leaves_it_full() -> Result<()> {
        const MOST: usize = (1 << 31) - 1;
        let semaphore = Semaphore::new(MOST);
        let permit = semaphore.try_acquire()?;
        semaphore.add_permits(1)?;
        drop(permit);
        assert_eq!(semaphore.available_permits(), MOST);
        Ok(())
    }

    fn threads_on_two_cores_never_find_too_few_or_too_many_permits() {
        static SEATS: Semaphore = Semaphore::new(2);
        fn come_and_go() {
            for _ in 0..300 {
                let _seat = SEATS.try_acquire().unwrap();
                assert!(SEATS.available_permits() < 2);
            }
        }
        let other = on_other_core(&STACKS[0], come_and_go);
        come_and_go();
        other.join();
        assert_eq!(SEATS.available_permits(), 2);
    }
);
