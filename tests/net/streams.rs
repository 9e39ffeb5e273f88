//! TCP connections: transfers, halves, ends and cancellation.

use core::pin::pin;

use leveret::future::join;
use leveret::net::{ReadHalf, Shutdown, TcpListener, TcpStream, WriteHalf};
use leveret::test::{Behaviour, Model, PeerState};
use leveret::time::{Duration, sleep, timeout};
use leveret::{ErrorKind, Result, Spawner, task_pool};

use crate::fixtures::*;

async fn upload(mut half: WriteHalf<'static>) -> Result<()> {
    half.write_all(pattern::<200_000>()).await
}

async fn download(mut half: ReadHalf<'static>) -> Result<usize> {
    let (mut buffer, mut total) = ([0; 9000], 0);
    loop {
        let count = half.read(&mut buffer).await?;
        if count == 0 {
            return Ok(total);
        }
        assert!(buffer[..count] == pattern::<200_000>()[total..][..count]);
        total += count;
    }
}

task_pool!(static UPLOAD: [upload; 1]);
task_pool!(static DOWNLOAD: [download; 1]);

/// The program at the top of the manual.
mod front_page {
    use leveret::net::{TcpListener, TcpStream};
    use leveret::{Result, Spawner, task_pool};

    async fn echo(mut peer: TcpStream) -> Result<()> {
        let mut buf = [0; 1024];
        loop {
            match peer.read(&mut buf).await? {
                0 => return Ok(()),
                n => peer.write_all(&buf[..n]).await?,
            }
        }
    }

    task_pool!(static ECHO: [echo; 8]);

    pub async fn app(spawner: Spawner) -> Result<()> {
        let listener = TcpListener::bind(3027).await?;
        loop {
            let slot = ECHO.reserve().await;
            let (peer, _) = listener.accept().await?;
            slot.spawn(spawner, move || echo(peer));
        }
    }
}

leveret::tests!(
    async fn an_echo_server_serves_eight_and_the_ninth_waits_its_turn(
        spawner: Spawner,
    ) -> Result<()> {
        let peers = Peers::new();
        let mut server = pin!(front_page::app(spawner));
        stays_pending(server.as_mut(), millis(1)).await;
        let mut clients = heapless::Vec::<_, 9>::new();
        while !clients.is_full() {
            clients.extend([peers.connect(3027, Behaviour::Manual).await?]);
            stays_pending(server.as_mut(), millis(30)).await;
        }
        for client in &clients {
            client.try_write(b"hello")?;
        }
        stays_pending(server.as_mut(), millis(50)).await;
        let echoed = || core::array::from_fn(|index| clients[index].status().unread);
        assert_eq!(echoed(), [5, 5, 5, 5, 5, 5, 5, 5, 0]);

        clients[2].shutdown();
        stays_pending(server.as_mut(), millis(50)).await;
        assert_eq!(echoed(), [5; 9]);
        assert_eq!(clients[2].status().state, PeerState::Ended);
        Ok(())
    }

    async fn two_tasks_use_the_halves_at_once(spawner: Spawner) -> Result<()> {
        let peers = Peers::new();
        let (stream, _) = peers.connection(Behaviour::Echo).await?;
        // More than all the buffers hold, so neither task can finish alone.
        let (reader, writer) = stream.into_split();
        let sending = UPLOAD.spawn(spawner, || upload(writer))?;
        sleep(millis(20)).await;
        assert!(!sending.is_finished());
        let receiving = DOWNLOAD.spawn(spawner, || download(reader))?;

        sending.await??;
        assert_eq!(receiving.await??, 200_000);
        sleep(INTERVAL + SLACK).await;
        if_on_model(|model| assert_eq!(model.network().status().sockets, 0));
        Ok(())
    }

    async fn borrowed_halves_leave_the_stream_open() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Echo).await?;
        let mut answer = [0; 4];
        let (mut reader, mut writer) = stream.split();
        let (read, written) = join(reader.read_exact(&mut answer), writer.write_all(b"ping")).await;
        read.and(written)?;
        drop((reader, writer));
        assert_eq!((&answer, peer.status().state), (b"ping", PeerState::Open));
        stream.write_all(b"!").await
    }

    async fn every_size_around_the_two_forms_arrives_whole() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, _) = peers.connection(Behaviour::Echo).await?;
        let mut buffer = [0; 0x9001];
        for size in [1, 0x1FFF, 0x2000, 0x2001, 0x9000] {
            buffer.fill(0xFF);
            stream.write_all(&pattern::<0x9000>()[..size]).await?;
            stream.read_exact(&mut buffer[..size]).await?;
            assert!(buffer[..size] == pattern::<0x9000>()[..size] && buffer[size] == 0xFF);
        }
        Ok(())
    }

    async fn one_call_moves_a_bounded_number_of_bytes() -> Result<()> {
        let model = Model::connect()?;
        model.set(leveret::test::Switch::PartialWrites, false);
        let (mut stream, _) = connection(&model, Behaviour::Source(100_000)).await?;
        stream.set_send_buffer_size(0x2_0000)?;
        assert_eq!(stream.read(&mut [0; 40_000]).await?, 0x8000);
        assert_eq!(stream.write(pattern::<100_000>()).await?, 0x8000);
        Ok(())
    }

    async fn peeking_and_empty_buffers_take_nothing() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        assert_eq!(
            (stream.read(&mut []).await?, stream.write(&[]).await?),
            (0, 0)
        );
        assert_eq!(kind(stream.try_read(&mut [0])), ErrorKind::WouldBlock);
        stays_pending(pin!(stream.readable()), millis(3)).await;

        peer.try_write(b"abc")?;
        stream.readable().await?;
        let mut bytes = [0; 3];
        assert_eq!(stream.peek(&mut bytes[..2]).await?, 2);
        assert_eq!(&bytes, b"ab\0");
        assert_eq!(stream.try_read(&mut bytes)?, 3);
        assert_eq!(&bytes, b"abc");
        Ok(())
    }

    async fn each_direction_closes_on_its_own() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        stream.shutdown(Shutdown::Write)?;
        assert_eq!(peer.status().state, PeerState::Ended);
        assert_eq!(kind(stream.write(b"x").await), ErrorKind::BrokenPipe);

        peer.try_write(b"ab")?;
        peer.shutdown();
        assert_eq!(
            kind(stream.read_exact(&mut [0; 3]).await),
            ErrorKind::UnexpectedEof
        );
        assert_eq!(stream.read(&mut [0]).await?, 0);

        let (mut stream, peer) = peers.connection(Behaviour::Sink).await?;
        stream.shutdown(Shutdown::Read)?;
        assert_eq!(stream.read(&mut [0]).await?, 0);
        stream.write_all(b"x").await?;
        assert_eq!(peer.status().received, 1);
        Ok(())
    }

    async fn dropping_ends_the_stream_and_aborting_resets_it() -> Result<()> {
        let peers = Peers::new();
        let (dropped, told) = peers.connection(Behaviour::Manual).await?;
        let (aborted, reset) = peers.connection(Behaviour::Manual).await?;
        drop(dropped);
        aborted.abort();
        assert_eq!(told.status().state, PeerState::Ended);
        assert_eq!(
            reset.status().state,
            PeerState::Failed(ErrorKind::ConnectionReset)
        );
        Ok(())
    }

    async fn reads_that_are_cancelled_again_and_again_lose_nothing() -> Result<()> {
        with_any_peers(async |peers, _| {
            let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
            let (mut received, mut cancelled) = ([0; 120], 0);
            let reader = async {
                let mut rest = &mut received[..];
                loop {
                    let patience = Duration::from_micros(cancelled * 97 % 900);
                    match timeout(patience, stream.read_exact_buf(&mut rest)).await {
                        Ok(outcome) => return outcome,
                        Err(_) => cancelled += 1,
                    }
                }
            };
            let writer = async {
                for piece in pattern::<120>().chunks(12) {
                    sleep(Duration::from_micros(700)).await;
                    peer.try_write(piece).unwrap();
                }
            };
            join(reader, writer).await.0?;
            assert!(received == pattern::<120>() && cancelled > 5);
            Ok(())
        })
        .await
    }

    async fn writes_that_are_cancelled_again_and_again_send_each_byte_once() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        let (mut rest, mut cancelled) = (pattern::<200_000>(), 0);
        while timeout(millis(1), stream.write_all_buf(&mut rest))
            .await
            .is_err()
        {
            cancelled += 1;
            peer.try_recv_from(&mut [0; 10_000])?;
        }
        while peer.status().received < 200_000 {
            settle().await;
            peer.try_recv_from(&mut [0; 10_000])?;
        }
        assert_eq!(peer.status().unread, 0);
        let status = peer.status();
        assert_eq!(
            (status.received, status.hash),
            (200_000, hash(pattern::<200_000>()))
        );
        assert!(cancelled > 5);
        Ok(())
    }

    async fn a_cancelled_connect_leaves_nothing_open() -> Result<()> {
        let model = Model::connect()?;
        model.network().listen(SERVER, Behaviour::Silent);
        assert!(
            timeout(millis(50), TcpStream::connect(SERVER))
                .await
                .is_err()
        );
        sleep(INTERVAL + SLACK).await;
        assert_eq!(model.network().status().sockets, 0);
        Ok(())
    }

    async fn options_are_kept_and_checked() -> Result<()> {
        let peers = Peers::new();
        let listener = TcpListener::bind(PORT).await?;
        listener.set_recv_buffer_size(0x8000)?;
        // Linux doubles each size.
        let scale = listener.recv_buffer_size()? / 0x8000;
        assert!(scale == 1 || !is_on_model());
        peers.connect(PORT, Behaviour::Manual).await?;
        let (stream, _) = listener.try_accept()?;
        assert_eq!(kind(listener.try_accept()), ErrorKind::WouldBlock);
        assert_eq!(
            (stream.recv_buffer_size()?, stream.nodelay()?),
            (scale * 0x8000, false)
        );

        stream.set_nodelay(true)?;
        stream.set_send_buffer_size(4321)?;
        stream.set_ttl(9)?;
        assert_eq!(
            (stream.nodelay()?, stream.send_buffer_size()?, stream.ttl()?),
            (true, scale * 4321, 9)
        );
        for refused in [
            stream.set_send_buffer_size(0),
            stream.set_recv_buffer_size(0x2_0001),
            stream.set_ttl(256),
        ] {
            assert_eq!(kind(refused), ErrorKind::InvalidInput);
        }
        Ok(())
    }
);
