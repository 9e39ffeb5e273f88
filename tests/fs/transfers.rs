//! Reading, writing, seeking and sizing.

use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs::{self, File, SeekFrom};
use leveret::test::{Service, Switch};

use crate::fixtures::*;
use crate::support::model_if_any;

async fn read_at_and_beyond_the_end() -> Result<()> {
    fs::write(at!("a"), b"12345").await?;
    let (mut file, mut buffer) = (File::open(at!("a")).await?, [9; 4]);
    assert_eq!(file.read_at(&mut buffer, 3).await?, 2);
    assert_eq!(&buffer, b"45\x09\x09");
    for offset in [5, 6, 1 << 31, 1 << 32, (1 << 32) + 1, u64::MAX] {
        assert_eq!(file.read_at(&mut buffer, offset).await?, 0);
    }
    file.seek(SeekFrom::Start(2)).await?;
    assert_fails(file.read_exact(&mut buffer).await, UnexpectedEof, "ended");
    assert_eq!(file.stream_position().await?, 2);
    file.close().await
}

leveret::tests!(
    async fn borrowed_transfers_of_several_chunks_keep_every_byte() -> Result<()> {
        start_afresh().await?;
        let bytes = &PATTERN[1..CHUNK + 7];
        let mut file = File::create_new(at!("a")).await?;
        file.write_all(bytes).await?;
        assert_eq!(file.seek(SeekFrom::Start(0)).await?, 0);

        let [buffer] = buffers([bytes.len()]);
        file.read_exact(buffer).await?;
        assert!(buffer == bytes);
        assert_eq!(file.read(buffer).await?, 0);
        Ok(())
    }

    async fn owned_transfers_go_in_chunks_and_hand_the_buffer_back() -> Result<()> {
        start_afresh().await?;
        let (model, length) = (model_if_any(), 2 * CHUNK + 5);
        let [buffer] = buffers([length + 10]);
        let address = buffer.as_ptr();
        buffer[3..][..length].copy_from_slice(&PATTERN[..length]);

        let mut file = File::create_new(at!("a")).await?;
        let (written, buffer) = file.write_owned(buffer, 3..3 + length).await;
        written?;
        assert_eq!(file.stream_position().await?, length as u64);
        buffer.fill(0);
        file.seek(SeekFrom::Start(0)).await?;
        let (count, buffer) = file.read_owned(buffer, 1..length + 5).await;

        assert_eq!((count?, buffer.as_ptr()), (length, address));
        assert!(buffer[1..=length] == PATTERN[..length]);
        assert_eq!((buffer[0], buffer[length + 5]), (0, 0));
        if let Some(model) = model {
            assert_eq!(model.requests_of(Service::Files, command::WRITE), 3);
            assert_eq!(model.requests_of(Service::Files, command::READ), 3);
        }
        Ok(())
    }

    async fn transfers_at_an_offset_leave_the_cursor() -> Result<()> {
        start_afresh().await?;
        let [buffer] = buffers([4]);
        let mut file = File::create_new(at!("a")).await?;
        file.write_all(b"0123456789").await?;
        file.seek(SeekFrom::Start(1)).await?;

        assert_eq!(file.write_at(b"ab", 8).await?, 2);
        let (count, buffer) = file.read_owned_at(buffer, .., 7).await;
        assert_eq!(&buffer[..count?], b"7ab");
        file.write_owned_at(buffer, 1..=2, 3).await.0?;
        assert_eq!(file.stream_position().await?, 1);
        file.close().await?;
        assert_holds(at!("a"), b"012ab567ab").await
    }

    async fn a_part_outside_the_buffer_is_refused_and_the_buffer_comes_back() -> Result<()> {
        start_afresh().await?;
        let [buffer] = buffers([8]);
        let mut file = File::create_new(at!("a")).await?;
        let (outcome, buffer) = file.write_owned(buffer, ..9).await;
        assert_fails(outcome, InvalidInput, "within the buffer");
        let (outcome, buffer) = file.read_owned(buffer, 9..).await;
        assert_fails(outcome, InvalidInput, "within the buffer");
        let (outcome, buffer) = file.read_owned(buffer, ..=usize::MAX).await;
        assert_fails(outcome, InvalidInput, "within the buffer");
        assert_eq!(buffer.len(), 8);
        Ok(())
    }

    async fn empty_transfers_change_nothing() -> Result<()> {
        start_afresh().await?;
        let [buffer] = buffers([8]);
        let mut file = File::create_new(at!("a")).await?;
        assert_eq!(file.write_at(&[], 100).await?, 0);
        file.write_owned_at(buffer, 8.., 100).await.0?;
        assert_eq!(file.read(&mut []).await?, 0);
        assert_eq!(file.metadata().await?.len(), 0);
        Ok(())
    }

    async fn reading_beyond_the_end_gives_nothing() -> Result<()> {
        start_afresh().await?;
        for is_kind in [false, true] {
            if let Some(model) = model_if_any() {
                model.set(Switch::ReadingPastTheEndGivesNothing, is_kind);
            }
            read_at_and_beyond_the_end().await?;
        }
        Ok(())
    }

    async fn seeking_counts_from_the_start_the_cursor_or_the_end() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"0123456789").await?;
        let mut file = File::open(at!("a")).await?;
        assert_eq!(file.seek(SeekFrom::End(-3)).await?, 7);
        assert_eq!(file.seek(SeekFrom::Current(-2)).await?, 5);
        assert_fails(
            file.seek(SeekFrom::Current(-6)).await,
            InvalidInput,
            "start",
        );
        assert_fails(file.seek(SeekFrom::End(-11)).await, InvalidInput, "start");
        let mut next = [0];
        file.read_exact(&mut next).await?;
        assert_eq!(&next, b"5");
        assert_eq!(file.seek(SeekFrom::End(1 << 40)).await?, 10 + (1 << 40));
        file.seek(SeekFrom::Start(u64::MAX)).await?;
        assert_fails(file.seek(SeekFrom::Current(1)).await, InvalidInput, "64");
        Ok(())
    }

    async fn what_a_file_gains_unwritten_is_zeros() -> Result<()> {
        start_afresh().await?;
        if let Some(model) = model_if_any() {
            model.set(Switch::GapsHoldStaleData, true);
        }
        let mut file = File::create(at!("a")).await?;
        file.write_all(b"abcdef").await?;
        file.set_len(2).await?;
        file.set_len(20_000).await?;
        assert_eq!(file.stream_position().await?, 6);
        file.write_all_at(b"y", 20_003).await?;
        file.write_all_at(b"z", 40_000).await?;
        file.close().await?;

        let [expected] = buffers([40_001]);
        expected.fill(0);
        (expected[0], expected[1], expected[20_003], expected[40_000]) = (b'a', b'b', b'y', b'z');
        assert_holds(at!("a"), expected).await
    }

    async fn a_file_of_4_gib_is_refused_at_once() -> Result<()> {
        start_afresh().await?;
        let mut file = File::create(at!("a")).await?;
        assert_fails(file.set_len(1 << 32).await, FileTooLarge, "4 GiB");
        for offset in [(1 << 32) - 2, 1 << 32, u64::MAX] {
            assert_fails(file.write_at(b"ab", offset).await, FileTooLarge, "4 GiB");
        }
        assert_eq!(file.metadata().await?.len(), 0);
        Ok(())
    }

    async fn flushing_reaches_the_card_only_after_a_change() -> Result<()> {
        let model = start_on_model().await?;
        let mut file = File::create(at!("a")).await?;
        file.write_all(b"x").await?;
        assert_eq!(model.card_use().unflushed_files, 1);
        file.flush().await?;
        assert_eq!(model.card_use().unflushed_files, 0);
        file.flush().await?;
        file.close().await?;
        assert_eq!(model.requests_of(Service::Files, command::FLUSH), 1);
        assert_eq!(model.card_use().files, 0);
        Ok(())
    }
);
