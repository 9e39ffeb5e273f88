//! Code that knows only the traits of `embedded-io-async`.

use embedded_io_async::{BufRead, Error, ErrorKind, Read, ReadExactError, Seek, SeekFrom, Write};
use leveret::Result;
use leveret::fs::{BufReader, BufWriter, File};

use crate::fixtures::*;

async fn save<W: Write + Seek>(mut to: W) -> Result<(), W::Error> {
    to.write_all(b"?ello").await?;
    to.rewind().await?;
    to.write_all(b"h").await?;
    to.flush().await
}

async fn check<R: Read + Seek>(mut from: R) {
    let mut end = [0; 3];
    assert_eq!(from.seek(SeekFrom::End(-3)).await.unwrap(), 2);
    let too_long = from.read_exact(&mut [0; 4]).await;
    assert!(matches!(too_long, Err(ReadExactError::UnexpectedEof)));
    // What failed, or was dropped, has taken nothing.
    from.read_exact(&mut end).await.unwrap();
    assert_eq!(&end, b"llo");
    let refused = from.seek(SeekFrom::Current(-6)).await.unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::InvalidInput);
}

leveret::tests!(
    async fn files_and_their_buffers_have_the_traits() -> Result<()> {
        start_afresh().await?;
        save(File::create(at!("a")).await?).await?;
        save(BufWriter::new(File::create(at!("b")).await?)).await?;
        assert_holds(at!("a"), b"hello").await?;
        check(File::open(at!("a")).await?).await;

        let mut reader = BufReader::new(File::open(at!("b")).await?);
        assert_eq!(BufRead::fill_buf(&mut reader).await?, b"hello");
        BufRead::consume(&mut reader, 4);
        assert_eq!(BufRead::fill_buf(&mut reader).await?, b"o");
        check(reader).await;
        Ok(())
    }
);
