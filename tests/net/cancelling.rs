//! A stream never goes on out of step, whatever becomes of a `read_exact` or a `write_all`.

use core::mem::ManuallyDrop;
use core::pin::{Pin, pin};

use leveret::net::{Shutdown, TcpStream};
use leveret::test::{Behaviour, Model};
use leveret::time::timeout;
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// Has a `read_exact` take `part`, and then drops it.
async fn cancel_after(stream: &mut TcpStream, peer: &Peer<'_>, part: &[u8]) -> Result<()> {
    peer.write_all(part).await?;
    stays_pending(pin!(stream.read_exact(&mut [0; 10_000])), millis(30)).await;
    Ok(())
}

leveret::tests!(
    async fn a_read_exact_that_times_out_loses_nothing() -> Result<()> {
        with_any_peers(async |peers, _| {
            let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
            let mut message = [0; 8];
            for piece in [&b"AAAA"[..], b"", b"aa"] {
                peer.write_all(piece).await?;
                stays_pending(pin!(stream.read_exact(&mut message)), millis(30)).await;
                message.fill(0);
            }
            peer.write_all(b"aaBBBBbbbb").await?;
            for expected in [b"AAAAaaaa", b"BBBBbbbb"] {
                stream.read_exact(&mut message).await?;
                assert_eq!(&message, expected);
            }
            Ok(())
        })
        .await
    }

    async fn every_way_to_read_finds_what_was_given_back() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        cancel_after(&mut stream, &peer, b"abcdefgh").await?;
        let mut pair = [0; 2];
        within(SLACK, stream.readable()).await?;
        assert_eq!((stream.peek(&mut pair).await?, &pair), (2, b"ab"));
        assert_eq!((stream.try_read(&mut pair)?, &pair), (2, b"ab"));
        assert_eq!((stream.split().0.read(&mut pair).await?, &pair), (2, b"cd"));
        stream.read_exact_buf(&mut &mut pair[..]).await?;
        assert_eq!(&pair, b"ef");
        stream.shutdown(Shutdown::Read)?;
        assert_eq!(stream.read(&mut pair).await?, 0);
        Ok(())
    }

    async fn streams_share_the_store_and_one_that_finds_it_full_fails() -> Result<()> {
        let peers = Peers::new();
        let part = |number: usize| &pattern::<4000>()[number..][..3000];
        let mut streams = heapless::Vec::<_, 4>::new();
        for number in 0..4 {
            let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
            if number == 3 {
                // That frees the start of the store.
                drop(streams.remove(0));
            }
            cancel_after(&mut stream, &peer, part(number)).await?;
            streams.push((stream, peer)).unwrap();
        }
        let mut buffer = [0; 3000];
        for (index, number) in [(0, 1), (2, 3)] {
            streams[index].0.read_exact(&mut buffer).await?;
            assert!(buffer == part(number));
        }

        let (torn, peer) = &mut streams[1];
        peer.write_all(b"more").await?;
        let error = torn.read(&mut buffer).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ConnectionAborted);
        assert!(text(error).contains("use `read_exact_buf`"));
        assert_eq!(kind(torn.try_read(&mut buffer)), error.kind());
        torn.write_all(b"the other direction works").await
    }

    async fn a_write_all_that_is_cut_short_fails_every_later_write() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        {
            let (_, mut writer) = stream.split();
            stays_pending(pin!(writer.write_all(pattern::<200_000>())), millis(30)).await;
        }
        while peer.try_recv_from(&mut [0; 10_000]).is_ok() {}
        let error = stream.write_all(b"next").await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ConnectionAborted);
        assert!(text(error).contains("use `write_all_buf`"));
        assert_eq!(kind(stream.try_write(b"next")), error.kind());
        assert_eq!(peer.status().unread, 0);

        // The next socket in its place starts afresh.
        drop(stream);
        let (mut stream, _) = peers.connection(Behaviour::Sink).await?;
        stream.write_all(pattern::<200_000>()).await?;
        stream.write_all(b"next").await
    }

    async fn a_write_all_that_is_dropped_before_its_first_byte_does_no_harm() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        fill_up(&stream);
        stays_pending(pin!(stream.write_all(b"first")), millis(30)).await;
        while peer.try_recv_from(&mut [0; 10_000]).is_ok() {}
        stream.write_all(b"next").await?;
        assert_eq!(peer.status().unread, 4);
        Ok(())
    }

    async fn a_leaked_transfer_fails_the_later_ones() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        peer.write_all(b"AAAA").await?;
        let mut message = [0; 8];
        let (mut reader, mut writer) = stream.split();
        let mut read = ManuallyDrop::new(reader.read_exact(&mut message));
        let mut write = ManuallyDrop::new(writer.write_all(pattern::<200_000>()));
        // SAFETY: neither moves, and the shutdown takes them out of the wait lists.
        let (read, write) = unsafe {
            (
                Pin::new_unchecked(&mut *read),
                Pin::new_unchecked(&mut *write),
            )
        };
        stays_pending(read, millis(30)).await;
        stays_pending(write, millis(30)).await;

        peer.write_all(b"aaaa").await?;
        let outcomes = [reader.try_read(&mut [0; 8]), writer.try_write(b"x")];
        leveret::shutdown()?;
        assert_eq!(outcomes.map(kind), [ErrorKind::ConnectionAborted; 2]);
        Ok(())
    }

    async fn a_test_peer_loses_nothing_either() -> Result<()> {
        let model = Model::connect()?;
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        let mut message = [0; 8];
        stream.write_all(b"AAAA").await?;
        assert!(
            timeout(millis(5), peer.read_exact(&mut message))
                .await
                .is_err()
        );
        stream.write_all(b"aaaaBBBB").await?;
        peer.read_exact(&mut message).await?;
        assert_eq!(&message, b"AAAAaaaa");
        Ok(())
    }
);
