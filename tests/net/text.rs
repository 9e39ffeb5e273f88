//! Lines, and formatted text.

use core::pin::pin;

use leveret::test::Behaviour;
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

leveret::tests!(
    async fn lines_end_in_either_way_and_other_reads_may_follow() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        peer.try_write(b"one\r\n\ntwo\n\xFF\nBODYlast")?;
        peer.shutdown();
        let mut buffer = [0; 5];
        for line in ["one", "", "two"] {
            assert_eq!(stream.next_line(&mut buffer).await?, Some(line));
        }
        assert_eq!(
            kind(stream.next_line(&mut buffer).await),
            ErrorKind::InvalidData
        );
        stream.read_exact(&mut buffer[..4]).await?;
        assert_eq!(&buffer[..4], b"BODY");
        assert_eq!(stream.next_line(&mut buffer).await?, Some("last"));
        assert_eq!(stream.next_line(&mut buffer).await?, None);
        Ok(())
    }

    async fn a_line_that_is_cancelled_or_too_long_is_still_unread() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        for piece in [&b"car"[..], b"", b"ro"] {
            peer.try_write(piece)?;
            stays_pending(pin!(stream.next_line(&mut [0; 16])), millis(30)).await;
        }
        peer.try_write(b"ts\nnext\n")?;
        for room in [0, 3, 5, 7] {
            let refused = kind(stream.next_line(&mut [0; 7][..room]).await);
            assert_eq!(refused, ErrorKind::Full);
        }
        let (mut reader, mut buffer) = (stream.split().0, [0; 8]);
        assert_eq!(reader.next_line(&mut buffer).await?, Some("carrots"));
        assert_eq!(reader.next_line(&mut buffer).await?, Some("next"));
        Ok(())
    }

    async fn formatted_text_is_written_whole_or_not_at_all() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        assert_eq!(kind(write!(stream, "{:513}", "").await), ErrorKind::Full);
        writeln!(stream, "{} carrots", 3).await?;
        write!(stream.split().1, "{:512}", "").await?;
        let mut line = [0; 10];
        peer.read_exact(&mut line).await?;
        assert_eq!((&line, peer.status().unread), (b"3 carrots\n", 512));
        Ok(())
    }
);
