//! A future that is left unpolled holds up no other.

use core::array;
use core::pin::pin;

use heapless::Vec;
use leveret::Result;
use leveret::fs::{self, File, Urgency};
use leveret::future::{Either, join, join_array, select};
use leveret::time::{Ticker, sleep};

use crate::fixtures::*;
use crate::support::*;

/// More than a small buffer holds.
const LENGTH: usize = 10_000;

leveret::tests!(
    async fn two_pinned_reads_beside_a_write_on_each_tick_all_finish() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), &PATTERN).await?;
        let [one, two] = buffers([PATTERN.len(); 2]);
        let mut loading = pin!(join(fs::read(at!("a"), one), fs::read(at!("a"), two)));
        let (mut ticker, mut ticks) = (Ticker::every(millis(1)), 0);
        let (one, two) = loop {
            match select(loading.as_mut(), ticker.next()).await {
                Either::First(loaded) => break loaded,
                Either::Second(_) => fs::write(at!("log"), &PATTERN[..LENGTH]).await?,
            }
            ticks += 1;
        };
        assert!(*one? == PATTERN && *two? == PATTERN && ticks > 0);
        assert_holds(at!("log"), &PATTERN[..LENGTH]).await
    }

    async fn the_last_file_moves_whole_transfers_while_all_others_hold_a_buffer() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), &PATTERN[..LENGTH]).await?;
        let [own, others @ ..] = buffers([LENGTH; 32]);
        let mut files = Vec::<_, 31>::new();
        for urgency in [Urgency::Low, Urgency::High, Urgency::Normal]
            .iter()
            .cycle()
            .take(31)
        {
            let options = File::options().read(true).urgency(*urgency);
            files.push(options.open(at!("a")).await?).unwrap();
        }
        let mut pairs = files.iter_mut().zip(others);
        let read = |_| {
            pairs
                .next()
                .map(|(file, buffer)| file.read(buffer))
                .unwrap()
        };
        let mut neglected = pin!(join_array(array::from_fn::<_, 31, _>(read)));
        assert!(poll_once(neglected.as_mut()).is_pending());

        let mut file = File::create_new(at!("b")).await?;
        for urgency in [Urgency::Low, Urgency::High, Urgency::Normal] {
            file.set_urgency(urgency);
            let bytes = &PATTERN[urgency as usize..][..LENGTH];
            assert_eq!(file.write_at(bytes, 0).await?, LENGTH);
            assert_eq!(file.read_at(own, 0).await?, LENGTH);
            assert!(own == bytes);
        }
        assert_eq!(neglected.await, [Ok(LENGTH); 31]);
        Ok(())
    }

    async fn more_unpolled_requests_than_there_are_slots_keep_none() -> Result<()> {
        start_afresh().await?;
        let mut neglected = pin!(join_array([at!(""); 20].map(fs::exists)));
        let winner = select(neglected.as_mut(), core::future::ready(())).await;
        assert!(matches!(winner, Either::Second(())));
        sleep(millis(100)).await;

        fs::write(at!("a"), b"x").await?;
        assert_holds(at!("a"), b"x").await?;
        assert_eq!(neglected.await, [Ok(true); 20]);
        Ok(())
    }
);
