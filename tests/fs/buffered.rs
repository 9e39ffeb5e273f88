//! The buffered reader and writer.

use core::pin::pin;

use heapless::Vec;
use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs::{self, BufReader, BufWriter, File, SeekFrom};
use leveret::test::Service;

use crate::fixtures::*;
use crate::support::*;

async fn reader_of(bytes: &[u8]) -> Result<BufReader<16>> {
    fs::write(at!("a"), bytes).await?;
    File::open(at!("a")).await.map(BufReader::with_capacity)
}

leveret::tests!(
    async fn many_small_reads_cost_few_requests() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), &PATTERN[..12_000]).await?;
        let mut reader = BufReader::new(File::open(at!("a")).await?);
        for expected in PATTERN[..12_000].chunks(12) {
            let mut piece = [0; 12];
            reader.read_exact(&mut piece).await?;
            assert_eq!(piece, expected);
        }
        if_on_model(|model| assert_eq!(model.requests_of(Service::Files, command::READ), 3));
        assert_eq!(reader.read(&mut [0]).await?, 0);
        Ok(())
    }

    async fn many_small_writes_cost_few_requests() -> Result<()> {
        start_afresh().await?;
        let mut writer = BufWriter::new(File::create(at!("a")).await?);
        for piece in PATTERN[..20_000].chunks(20) {
            writer.write_all(piece).await?;
        }
        writer.close().await?;
        if_on_model(|model| assert_eq!(model.requests_of(Service::Files, command::WRITE), 3));
        assert_holds(at!("a"), &PATTERN[..20_000]).await
    }

    async fn reads_of_every_size_and_seeks_keep_their_place() -> Result<()> {
        start_afresh().await?;
        let (mut reader, mut buffer) = (reader_of(&PATTERN[..200]).await?, [0; 40]);
        let mut place = 0;
        for (length, jump) in [
            (3, 0),
            (40, -1),
            (5, 2),
            (16, -20),
            (1, 30),
            (17, 0),
            (2, -2),
        ] {
            reader.read_exact(&mut buffer[..length]).await?;
            assert_eq!(buffer[..length], PATTERN[place..][..length]);
            place = (place + length).strict_add_signed(jump);
            assert_eq!(
                reader.seek(SeekFrom::Current(jump as i64)).await?,
                place as u64
            );
        }
        assert_eq!(reader.seek(SeekFrom::End(-10)).await?, 190);
        for length in [11, 40] {
            let outcome = reader.read_exact(&mut buffer[..length]).await;
            assert_fails(outcome, UnexpectedEof, "ended");
        }
        assert_eq!(reader.read(&mut buffer[..4]).await?, 4);
        assert_eq!(reader.into_inner().stream_position().await?, 194);
        Ok(())
    }

    async fn lines_are_the_same_however_they_were_saved() -> Result<()> {
        start_afresh().await?;
        for text in [
            "größe=1\n\nname=ゼルダ\n",
            "größe=1\r\n\r\nname=ゼルダ\r\n",
            "\u{FEFF}größe=1\r\n\nname=ゼルダ",
        ] {
            let mut reader = reader_of(text.as_bytes()).await?;
            for line in [Some("größe=1"), Some(""), Some("name=ゼルダ"), None, None] {
                assert_eq!(reader.next_line().await?, line);
            }
        }
        Ok(())
    }

    async fn a_line_that_is_no_text_or_too_long_says_so() -> Result<()> {
        start_afresh().await?;
        let mut reader = reader_of(b"gr\xF6\xDFe\nfine\nfar too long for the buffer\n").await?;
        assert_fails(reader.next_line().await, InvalidData, "not UTF-8");
        assert_eq!(reader.next_line().await?, Some("fine"));
        assert_fails(reader.next_line().await, Full, "longer than");
        assert_eq!(reader.fill_buf().await?, b"far too long for");
        Ok(())
    }

    async fn a_cancelled_buffered_read_loses_nothing() -> Result<()> {
        start_afresh().await?;
        let (mut reader, mut buffer) = (reader_of(&PATTERN[..100]).await?, [0; 40]);
        reader.read_exact(&mut buffer[..10]).await?;
        for length in [10, 40] {
            assert!(poll_once(pin!(reader.read_exact(&mut buffer[..length]))).is_pending());
        }
        reader.read_exact(&mut buffer).await?;
        assert_eq!(buffer, PATTERN[10..50]);
        Ok(())
    }

    async fn small_and_large_writes_and_seeks_keep_their_order() -> Result<()> {
        start_afresh().await?;
        let mut writer = BufWriter::new(File::create(at!("a")).await?);
        writer.write_all(b"????").await?;
        for part in [4..10, 10..20_000, 20_000..20_001] {
            writer.write_all(&PATTERN[part]).await?;
        }
        assert_eq!(writer.seek(SeekFrom::Current(-20_001)).await?, 0);
        writer.write_all(&PATTERN[..4]).await?;
        writer.close().await?;
        assert_holds(at!("a"), &PATTERN[..20_001]).await
    }

    async fn a_writer_loses_nothing_to_a_cancelled_flush_or_a_drop() -> Result<()> {
        start_afresh().await?;
        let mut writer = BufWriter::new(File::create(at!("a")).await?);
        writer.write_all(b"one").await?;
        let _ = poll_once(pin!(writer.flush()));
        // Beyond a gap that takes several requests to fill.
        writer.seek(SeekFrom::Start(40_000)).await?;
        writer.write_all(b"two").await?;
        drop(writer);

        let [expected] = buffers([40_003]);
        expected.fill(0);
        expected[..3].copy_from_slice(b"one");
        expected[40_000..].copy_from_slice(b"two");
        assert_holds(at!("a"), expected).await
    }

    async fn more_writers_than_buffers_all_write() -> Result<()> {
        start_afresh().await?;
        let mut writers = Vec::<_, 6>::new();
        for number in 0..6 {
            let mut writer = BufWriter::new(File::create(&numbered(at!(""), number)).await?);
            writer.write_all(&PATTERN[number..][..8]).await?;
            writers.push(writer).unwrap();
        }
        drop(writers);
        for number in 0..6 {
            assert_holds(&numbered(at!(""), number), &PATTERN[number..][..8]).await?;
        }
        Ok(())
    }

    async fn a_writer_on_a_file_for_reading_fails_at_the_first_write() -> Result<()> {
        start_afresh().await?;
        let mut writer = BufWriter::new(reader_of(b"").await?.into_inner());
        assert_fails(writer.write(b"x").await, PermissionDenied, "writing");
        Ok(())
    }
);
