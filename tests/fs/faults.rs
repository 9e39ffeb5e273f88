//! A card that fills up or is pulled.

use core::pin::pin;

use leveret::ErrorKind::{self, *};
use leveret::Result;
use leveret::fs::{self, BufWriter, File};
use leveret::test::Model;

use crate::fixtures::*;
use crate::support::*;

/// Checks that the file starts with the `count` bytes that were reported written.
async fn assert_starts_with_pattern(path: &str, count: usize) -> Result<()> {
    let mut file = File::options().write(true).open(path).await?;
    assert!(file.metadata().await?.len() >= count as u64);
    file.set_len(count as u64).await?;
    file.close().await?;
    assert_holds(path, &PATTERN[..count]).await
}

/// Writes more than the card takes, in both ways. `spoil` says when it stops taking.
async fn write_until(spoil: fn(&Model, u64), kind: ErrorKind, words: &str) -> Result<()> {
    let model = start_on_model().await?;
    let [owned] = buffers([PATTERN.len()]);
    owned.copy_from_slice(&PATTERN);
    for (path, owned) in [(at!("borrowed"), None), (at!("owned"), Some(owned))] {
        let mut file = File::create(path).await?;
        spoil(&model, CHUNK as u64 + 1000);
        let outcome = match owned {
            Some(buffer) => file.write_owned(buffer, ..).await.0,
            None => file.write_all(&PATTERN).await,
        };
        assert_fails(outcome, kind, words);
        assert_eq!(file.stream_position().await?, CHUNK as u64);
        drop(file);
        model.insert_card();
        assert_starts_with_pattern(path, CHUNK).await?;
    }
    assert_eq!(model.card_use().files, 0);
    Ok(())
}

leveret::tests!(
    async fn the_card_fills_up_in_the_middle_of_a_write() -> Result<()> {
        write_until(Model::set_card_space, StorageFull, "card is full").await
    }

    async fn the_card_is_pulled_in_the_middle_of_a_write() -> Result<()> {
        write_until(Model::pull_card_after, NoCard, "was pulled").await
    }

    async fn a_write_that_did_not_fit_leaves_nothing_and_can_be_tried_again() -> Result<()> {
        let model = start_on_model().await?;
        let mut log = File::options()
            .append(true)
            .create(true)
            .open(at!("log"))
            .await?;
        model.set_card_space(6);
        log.write_all(b"one ").await?;
        assert_fails(log.write_all(b"two ").await, StorageFull, "full");
        assert_fails(log.set_len(1 << 30).await, StorageFull, "full");
        model.set_card_space(100);
        log.write_all(b"two ").await?;
        log.close().await?;
        assert_holds(at!("log"), b"one two ").await
    }

    async fn a_write_that_did_not_fit_overwrites_nothing() -> Result<()> {
        let model = start_on_model().await?;
        fs::write(at!("a"), b"OLDOLDOLDO").await?;
        let mut file = File::options().write(true).open(at!("a")).await?;
        for free_bytes in [0, 4] {
            model.set_card_space(free_bytes);
            assert_fails(
                file.write_all(b"new-new-new-new").await,
                StorageFull,
                "full",
            );
            assert_eq!(file.stream_position().await?, 0);
        }
        file.close().await?;
        assert_holds(at!("a"), b"OLDOLDOLDO").await
    }

    async fn the_failure_of_a_dropped_write_is_told_once() -> Result<()> {
        let model = start_on_model().await?;
        let mut file = File::create_new(at!("a")).await?;
        model.set_card_space(0);
        assert!(poll_once(pin!(file.write(b"lost"))).is_pending());
        assert_eq!(file.read(&mut [0]).await?, 0);
        assert_fails(file.flush().await, StorageFull, "full");
        file.flush().await?;

        assert!(poll_once(pin!(file.write(b"lost"))).is_pending());
        assert_fails(file.close().await, StorageFull, "full");
        assert_eq!(model.card_use().files, 0);
        Ok(())
    }

    async fn a_buffered_writer_keeps_what_the_card_refused() -> Result<()> {
        let model = start_on_model().await?;
        let mut writer = BufWriter::new(File::create(at!("a")).await?);
        model.set_card_space(3);
        writer.write_all(b"kept ").await?;
        assert_fails(writer.flush().await, StorageFull, "full");
        model.set_card_space(11);
        writer.write_all(b"safely").await?;
        writer.flush().await?;
        writer.write_all(b", but not this").await?;
        assert_fails(writer.close().await, StorageFull, "full");
        assert_holds(at!("a"), b"kept safely").await
    }

    async fn without_a_card_all_fails_and_with_it_back_all_works() -> Result<()> {
        let model = start_on_model().await?;
        fs::write(at!("a"), b"x").await?;
        let mut file = File::open(at!("a")).await?;
        let mut listing = fs::read_dir(at!("")).await?;
        model.pull_card();
        assert_fails(fs::exists(at!("a")).await, NoCard, "card is out");
        assert_fails(fs::create_dir_all(at!("b/c")).await, NoCard, "card is out");
        assert_fails(fs::free_space().await, NoCard, "card is out");
        assert_fails(listing.next_entry().await, NoCard, "card is out");
        assert!(listing.next_entry().await?.is_none());

        model.insert_card();
        assert_fails(file.read(&mut [0]).await, NoCard, "was pulled");
        assert_holds(at!("a"), b"x").await?;
        model.pull_card();
        model.insert_card();
        assert_holds(at!("a"), b"x").await
    }

    async fn a_card_that_was_swapped_unnoticed_is_opened_again() -> Result<()> {
        let model = start_on_model().await?;
        fs::write(at!("a"), b"x").await?;
        model.pull_card();
        model.insert_card();
        assert_holds(at!("a"), b"x").await
    }
);
