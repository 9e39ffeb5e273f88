//! After a read that took all there was, the next one waits without asking first.

use core::pin::pin;

use leveret::future::join;
use leveret::net::{Shutdown, TcpStream};
use leveret::test::{self, Behaviour, Model, Service};
use leveret::time::{Duration, sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// Waits for `bytes`, and reads them with room to spare.
async fn read_after_a_wait(
    stream: &mut TcpStream,
    peer: &test::Peer<'_>,
    bytes: &[u8],
) -> Result<()> {
    let mut buffer = [0; 6000];
    let mut read = pin!(stream.read(&mut buffer));
    stays_pending(read.as_mut(), millis(5)).await;
    peer.try_write(bytes)?;
    assert_eq!(read.await?, bytes.len());
    Ok(())
}

/// Gives what a read finds when it is first polled.
async fn read_at_once(stream: &mut TcpStream) -> Option<usize> {
    let outcome = timeout(Duration::ZERO, stream.read(&mut [0; 64])).await;
    outcome.ok().map(Result::unwrap)
}

leveret::tests!(
    async fn a_segment_that_comes_alone_costs_a_poll_and_a_read() -> Result<()> {
        const SEGMENTS: u32 = 50;
        let model = Model::connect()?;
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        read_after_a_wait(&mut stream, &peer, b"first").await?;
        let before = model.requests(Service::Sockets);
        let send = async {
            for _ in 0..SEGMENTS {
                sleep(millis(4)).await;
                peer.try_write(b"segment").unwrap();
            }
        };
        let receive = async {
            for _ in 0..SEGMENTS {
                assert_eq!(stream.read(&mut [0; 64]).await, Ok(7));
            }
        };
        join(send, receive).await;
        // The model's noise can make a task miss the next poll.
        let requests = model.requests(Service::Sockets) - before;
        assert!(requests <= SEGMENTS * 5 / 2, "{requests}");
        Ok(())
    }

    async fn what_comes_just_after_a_short_read_is_not_kept_waiting() -> Result<()> {
        under_each_switch(async |model, _| {
            let (mut stream, peer) = connection(model, Behaviour::Manual).await?;
            read_after_a_wait(&mut stream, &peer, b"some").await?;
            peer.try_write(b"more")?;
            assert_eq!(within(SLACK, stream.read(&mut [0; 64])).await?, 4);
            peer.shutdown();
            assert_eq!(within(SLACK, stream.read(&mut [0; 64])).await?, 0);
            Ok(())
        })
        .await
    }

    async fn a_read_asks_whenever_it_may_well_find_something() -> Result<()> {
        let model = Model::connect()?;
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;

        read_after_a_wait(&mut stream, &peer, b"then try_read").await?;
        peer.try_write(b"x")?;
        assert_eq!(stream.try_read(&mut [0; 64])?, 1);

        read_after_a_wait(&mut stream, &peer, b"then a write").await?;
        stream.write_all(b"?").await?;
        peer.try_write(b"x")?;
        assert_eq!(read_at_once(&mut stream).await, Some(1));

        read_after_a_wait(&mut stream, &peer, b"then a pause").await?;
        sleep(SLACK).await;
        peer.try_write(b"x")?;
        assert_eq!(read_at_once(&mut stream).await, Some(1));

        read_after_a_wait(&mut stream, &peer, pattern::<4096>()).await?;
        peer.try_write(b"x")?;
        assert_eq!(read_at_once(&mut stream).await, Some(1));

        read_after_a_wait(&mut stream, &peer, b"then a shutdown").await?;
        stream.shutdown(Shutdown::Read)?;
        assert_eq!(read_at_once(&mut stream).await, Some(0));
        Ok(())
    }

    async fn what_a_cancelled_read_gave_back_is_not_waited_for() -> Result<()> {
        let model = Model::connect()?;
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        {
            let mut message = [0; 8];
            let mut read = pin!(stream.read_exact(&mut message));
            stays_pending(read.as_mut(), millis(5)).await;
            peer.try_write(b"half")?;
            stays_pending(read, Duration::from_micros(200)).await;
        }
        assert_eq!(read_at_once(&mut stream).await, Some(4));
        assert_eq!(kind(stream.try_read(&mut [0])), ErrorKind::WouldBlock);
        Ok(())
    }
);
