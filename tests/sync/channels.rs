//! The bounded channel.

use core::pin::pin;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use core::task::Poll;

use leveret::sync::Channel;
use leveret::thread::Priority;
use leveret::{ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [384 bytes; 4]);

leveret::tests!(
    fn a_send_cancelled_at_each_step_arrives_once_or_stays_with_the_sender() -> Result<()> {
        for steps in 0..=4 {
            let channel = Channel::<&str, 1>::new();
            channel.try_send("earlier")?;
            let mut sending = pin!(channel.send("ours"));
            for step in 0..steps {
                match step {
                    2 => assert_eq!(channel.try_recv(), Ok("earlier")),
                    _ => assert_eq!(poll_once(sending.as_mut()).is_ready(), step == 3),
                }
            }
            let kept = sending.take_back();
            let last = core::iter::from_fn(|| channel.try_recv().ok()).last();
            assert_eq!(kept == Some("ours"), steps < 4);
            assert_eq!(last == Some("ours"), steps == 4);
            channel.try_send("the room is back")?;
        }
        Ok(())
    }

    fn an_item_granted_to_a_dropped_receiver_goes_to_the_next() {
        let channel = Channel::<u8, 2>::new();
        let mut first = pin!(Some(channel.recv()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        let item = check_that_the_latest_waker_is_woken(channel.recv(), || {
            channel.try_send(7).unwrap();
            assert_eq!(channel.try_recv().unwrap_err().kind(), ErrorKind::Empty);
            first.set(None);
        });
        assert_eq!(item, Ok(7));
    }

    fn room_granted_to_a_dropped_sender_goes_to_the_next() -> Result<()> {
        let channel = Channel::<u8, 1>::new();
        let vacancy = poll_once(pin!(channel.reserve()));
        let mut first = pin!(Some(channel.reserve()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        check_that_the_latest_waker_is_woken(channel.send(2), || {
            drop(vacancy);
            assert_eq!(channel.try_send(3).unwrap_err().kind(), ErrorKind::Full);
            first.set(None);
        })?;
        assert_eq!(channel.try_recv(), Ok(2));
        Ok(())
    }

    fn a_full_channel_hands_the_item_back_or_drops_the_oldest() -> Result<()> {
        let channel = Channel::<u8, 2>::new();
        assert_eq!(
            [channel.force_send(1)?, channel.force_send(2)?],
            [None, None]
        );
        let refused = channel.try_send(3).unwrap_err();
        assert_eq!((refused.kind(), refused.into_inner()), (ErrorKind::Full, 3));
        let refused = channel.blocking_send_timeout(4, millis(1)).unwrap_err();
        assert_eq!(
            (refused.kind(), refused.into_inner()),
            (ErrorKind::TimedOut, 4)
        );
        assert_eq!(channel.force_send(5)?, Some(1));
        assert_eq!([channel.try_recv()?, channel.try_recv()?], [2, 5]);
        Ok(())
    }

    fn a_receiver_gets_what_is_left_and_then_learns_that_the_senders_are_gone() -> Result<()> {
        let channel = Channel::<u8, 2>::new();
        let sender = channel.closing_sender();
        let last_sender = sender.clone();
        drop(sender);
        let ending = check_that_the_latest_waker_is_woken(channel.recv(), || drop(last_sender));
        assert_eq!(ending.unwrap_err().kind(), ErrorKind::Closed);

        channel.reopen();
        channel.closing_sender().try_send(1)?;
        assert_eq!(poll_once(pin!(channel.recv())), Poll::Ready(Ok(1)));
        assert_eq!(channel.try_recv().unwrap_err().kind(), ErrorKind::Closed);
        Ok(())
    }

    async fn plain_ends_come_and_go_and_leave_the_channel_open() -> Result<()> {
        static CHANNEL: Channel<u8, 2> = Channel::new();
        CHANNEL.sender().send(1).await?;
        CHANNEL.sender().send(2).await?;
        let receiving = CHANNEL.receiver().recv();
        assert_eq!([receiving.await?, CHANNEL.receiver().recv().await?], [1, 2]);
        assert_eq!(CHANNEL.try_recv().unwrap_err().kind(), ErrorKind::Empty);
        Ok(())
    }

    fn a_waiting_sender_gets_its_item_back_when_the_receivers_are_gone() -> Result<()> {
        let channel = Channel::<u8, 1>::new();
        let receiver = channel.closing_receiver();
        channel.try_send(1)?;
        let sent = check_that_the_latest_waker_is_woken(channel.send(2), || drop(receiver));
        let refused = sent.unwrap_err();
        assert_eq!(
            (refused.kind(), refused.into_inner()),
            (ErrorKind::Closed, 2)
        );
        Ok(())
    }

    async fn many_senders_and_receivers_on_two_cores_pass_each_item_once(
        spawner: Spawner,
    ) -> Result<()> {
        const EACH: usize = 60;
        static CHANNEL: Channel<(usize, usize), 3> = Channel::new();
        static SEEN: [[AtomicU8; EACH]; 4] = [const { [const { AtomicU8::new(0) }; _] }; _];

        /// One receiver's view, in which each sender's items must rise.
        #[derive(Default)]
        struct Tally([Option<usize>; 4]);
        impl Tally {
            fn add(&mut self, (sender, number): (usize, usize)) {
                assert!(self.0[sender].replace(number) < Some(number));
                SEEN[sender][number].fetch_add(1, Relaxed);
            }
        }
        let receiving_task = || async {
            let mut tally = Tally::default();
            while let Ok(item) = CHANNEL.recv().await {
                tally.add(item);
            }
        };
        let sending_task = |id| {
            let sender = CHANNEL.closing_sender();
            move || async move {
                for number in 0..EACH {
                    sender.send((id, number)).await.unwrap();
                }
            }
        };
        let sending_thread = |id| {
            let sender = CHANNEL.closing_sender();
            move || (0..EACH).for_each(|number| sender.blocking_send((id, number)).unwrap())
        };

        let keeps_it_open = CHANNEL.closing_sender();
        require_core_2()?;
        let other = executor_on_other_core(&STACKS[0])?;
        TASKS.spawn(spawner, sending_task(0))?;
        TASKS.spawn_on(other.spawner(), sending_task(1))?;
        let far = TASKS.spawn_on(other.spawner(), receiving_task)?;
        let threads = [
            on_other_core(&STACKS[1], sending_thread(2)),
            at_priority(Priority::HIGH, &STACKS[2], sending_thread(3)),
            at_priority(Priority::LOW, &STACKS[3], || {
                let mut tally = Tally::default();
                while let Ok(item) = CHANNEL.blocking_recv() {
                    tally.add(item);
                }
            }),
        ];
        drop(keeps_it_open);
        receiving_task().await;
        far.await?;
        for thread in threads {
            thread.join();
        }
        assert!(
            SEEN.as_flattened()
                .iter()
                .all(|count| count.load(Relaxed) == 1)
        );
        Ok(())
    }
);
