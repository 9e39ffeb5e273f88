//! Futures that are dropped, moved or leaked, and files that are dropped.

use core::pin::pin;

use leveret::Result;
use leveret::fs::{self, File, SeekFrom};
use leveret::future::{Either, select};
use leveret::horizon::Resource;
use leveret::test::{Model, Service};
use leveret::time::{Instant, sleep, timeout};

use crate::fixtures::*;
use crate::support::*;

/// Has reads, writes and opens take long enough to be interrupted under any seed.
async fn start_slow() -> Result<()> {
    start_afresh().await?;
    fs::write(at!("data"), &PATTERN[..100]).await?;
    if_on_model(|model| {
        model.slow_requests(Service::Files, command::READ, millis(10));
        model.slow_requests(Service::Files, command::WRITE, millis(10));
        model.slow_requests(Service::FileSystem, command::OPEN_FILE, millis(10));
    });
    Ok(())
}

/// Without the arbiter and the mutex, which are made when a lock is first contended.
fn open_handles() -> Option<u32> {
    let used = |resource: Resource| resource.usage().unwrap().used;
    if_on_model(|model| model.open_handles() - used(Resource::Arbiters) - used(Resource::Mutexes))
}

/// Starts `future`, and drops it.
#[track_caller]
fn interrupt(future: impl Future) {
    assert!(poll_once(pin!(future)).is_pending());
}

/// Checks that the read which was given up touched neither `buffer` nor the cursor.
async fn assert_nothing_was_read(file: &mut File, buffer: &mut [u8]) -> Result<()> {
    sleep(millis(50)).await;
    assert!(buffer.iter().all(|&byte| byte == 0));
    file.read_exact(buffer).await?;
    assert_eq!(buffer, &PATTERN[..buffer.len()]);
    Ok(())
}

leveret::tests!(
    async fn a_read_that_loses_a_select_writes_nothing_afterwards() -> Result<()> {
        Model::connect()?;
        start_slow().await?;
        let (mut file, mut buffer) = (File::open(at!("data")).await?, [0; 64]);
        let winner = select(file.read(&mut buffer), sleep(millis(2))).await;
        assert!(matches!(winner, Either::Second(())));
        assert_nothing_was_read(&mut file, &mut buffer).await
    }

    async fn a_leaked_read_writes_nothing_afterwards_and_keeps_no_buffer() -> Result<()> {
        start_slow().await?;
        let mut file = File::open(at!("data")).await?;
        // More often than the runtime has buffers.
        for _ in 0..5 {
            let mut buffer = [0; 64];
            file.seek(SeekFrom::Start(0)).await?;
            assert!(poll_once(leak(file.read(&mut buffer))).is_pending());
            assert_nothing_was_read(&mut file, &mut buffer).await?;
        }
        Ok(())
    }

    async fn a_file_and_its_buffer_may_move_while_a_leaked_read_goes_on() -> Result<()> {
        start_slow().await?;
        let mut first = Some((File::open(at!("data")).await?, [0; 64]));
        let (file, buffer) = first.as_mut().unwrap();
        assert!(poll_once(leak(file.read(buffer))).is_pending());

        let other = (File::open(at!("data")).await?, [0; 64]);
        let (mut file, mut buffer) = first.replace(other).unwrap();
        assert_nothing_was_read(&mut file, &mut buffer).await?;
        assert_eq!(first.unwrap().1, [0; 64]);
        Ok(())
    }

    async fn a_dropped_read_that_had_finished_frees_its_buffer() -> Result<()> {
        start_slow().await?;
        let mut idle = heapless::Vec::<File, 4>::new();
        while !idle.is_full() {
            let (mut file, mut buffer) = (File::open(at!("data")).await?, [0; 64]);
            {
                let mut read = pin!(file.read(&mut buffer));
                assert!(poll_once(read.as_mut()).is_pending());
                sleep(millis(30)).await;
            }
            assert_eq!((buffer, file.stream_position().await?), ([0; 64], 0));
            interrupt(file.read(&mut buffer));
            idle.push(file).unwrap();
        }
        assert_holds(at!("data"), &PATTERN[..100]).await
    }

    async fn a_read_comes_after_a_cancelled_write() -> Result<()> {
        start_slow().await?;
        let mut file = File::create_new(at!("a")).await?;
        interrupt(file.write(b"first "));
        file.write_all(b"second").await?;
        interrupt(file.write_at(b"F", 0));
        let mut buffer = [0; 20];
        let count = file.read_at(&mut buffer, 0).await?;
        assert_eq!(&buffer[..count], b"First second");
        Ok(())
    }

    async fn a_close_comes_after_a_cancelled_write_and_no_handle_leaks() -> Result<()> {
        start_slow().await?;
        // Both workers make their sessions.
        leveret::future::join(fs::exists(at!("a")), fs::exists(at!("b")))
            .await
            .0?;
        let handles = open_handles();
        for ending in ["close", "cancelled close", "drop"] {
            let mut file = File::create(at!("a")).await?;
            interrupt(file.write(ending.as_bytes()));
            match ending {
                "close" => file.close().await?,
                "cancelled close" => interrupt(file.close()),
                _ => drop(file),
            }
            assert_holds(at!("a"), ending.as_bytes()).await?;
            assert_eq!(open_handles(), handles);
            if_on_model(|model| assert_eq!(model.card_use().files, 0));
        }
        Ok(())
    }

    async fn a_cancelled_owned_write_stops_between_chunks_and_gives_its_buffer_back() -> Result<()>
    {
        start_slow().await?;
        let [buffer] = buffers([PATTERN.len()]);
        buffer.copy_from_slice(&PATTERN);
        let address = buffer.as_ptr();
        let mut file = File::create(at!("a")).await?;
        interrupt(file.write_owned(buffer, ..));

        assert_eq!(file.stream_position().await?, CHUNK as u64);
        assert_eq!(file.reclaim().await.unwrap().as_ptr(), address);
        assert!(file.reclaim().await.is_none());
        assert_eq!(file.metadata().await?.len(), CHUNK as u64);
        file.close().await
    }

    async fn an_owned_buffer_outlives_a_read_at_any_stage() -> Result<()> {
        start_slow().await?;
        let [buffer] = buffers([64]);
        let mut file = File::open(at!("data")).await?;
        drop(file.read_owned(buffer, ..));
        let buffer = file.reclaim().await.expect("never polled");
        interrupt(file.read_owned(buffer, ..));
        let buffer = file.reclaim().await.expect("dropped under way");
        assert!(poll_once(leak(file.read_owned(buffer, ..))).is_pending());
        interrupt(file.reclaim());
        sleep(millis(50)).await;
        let buffer = file.reclaim().await.expect("leaked");

        let (count, buffer) = file.read_owned(buffer, ..).await;
        assert_eq!(buffer[..count?], PATTERN[..64]);
        Ok(())
    }

    async fn growth_that_is_cancelled_is_taken_back() -> Result<()> {
        Model::connect()?;
        start_slow().await?;
        let mut file = File::options().write(true).open(at!("data")).await?;
        assert!(timeout(millis(25), file.set_len(1 << 30)).await.is_err());
        assert!(
            timeout(millis(50), file.write_at(b"x", 1 << 30))
                .await
                .is_err()
        );
        file.close().await?;
        assert_holds(at!("data"), &PATTERN[..100]).await
    }

    async fn a_cancelled_open_is_closed_before_the_next_try() -> Result<()> {
        start_slow().await?;
        for patience in [0, 5, 30] {
            {
                let mut opening = pin!(File::create(at!("a")));
                assert!(poll_once(opening.as_mut()).is_pending());
                sleep(millis(patience)).await;
            }
            File::create(at!("A")).await?.close().await?;
            if_on_model(|model| assert_eq!(model.card_use().files, 0));
        }
        Ok(())
    }

    async fn a_cancelled_open_is_closed_before_its_folder_is_removed() -> Result<()> {
        start_slow().await?;
        if_on_model(|model| model.slow_requests(Service::Files, command::CLOSE, millis(10)));
        fs::create_dir(at!("d")).await?;
        interrupt(File::create(at!("d/a")));
        fs::remove_dir_all(at!("d")).await?;
        assert!(!fs::exists(at!("d")).await?);
        if_on_model(|model| assert_eq!(model.requests_of(Service::Files, command::CLOSE), 2));
        if_on_model(|model| assert_eq!(model.card_use().files, 0));
        Ok(())
    }

    async fn a_listing_loses_no_entry_to_cancelling() -> Result<()> {
        start_afresh().await?;
        for number in 0..20 {
            fs::write(&numbered(at!(""), number), b"").await?;
        }
        let (mut listing, mut seen) = (fs::read_dir(at!("")).await?, [0; 20]);
        let mut interruptions = 0;
        loop {
            let entry = match poll_once(pin!(listing.next_entry())) {
                core::task::Poll::Ready(entry) => entry?,
                core::task::Poll::Pending => {
                    interruptions += 1;
                    sleep(micros(100)).await;
                    continue;
                }
            };
            let Some(entry) = entry else { break };
            seen[entry.file_name().parse::<usize>().unwrap()] += 1;
        }
        assert!(seen == [1; 20] && interruptions >= 4);
        Ok(())
    }

    async fn dropping_a_file_does_not_wait_but_a_request_on_its_path_does() -> Result<()> {
        let model = start_on_model().await?;
        fs::create_dir(at!("d")).await?;
        model.slow_requests(Service::Files, command::CLOSE, millis(500));
        let file = File::create(at!("d/a")).await?;
        let start = Instant::now();
        drop(file);
        let other = File::create(at!("other")).await?;
        assert!(start.elapsed() < millis(100));
        fs::rename(at!("d"), at!("e")).await?;
        assert!(start.elapsed() >= millis(500));
        drop(other);
        fs::remove_file(at!("other")).await
    }

    async fn the_latest_waker_is_woken() -> Result<()> {
        start_slow().await?;
        let mut file = check_that_the_latest_waker_is_woken(File::open(at!("data")), || ())?;
        let count = check_that_the_latest_waker_is_woken(file.read(&mut [0; 8]), || ())?;
        assert_eq!(count, 8);
        Ok(())
    }
);
