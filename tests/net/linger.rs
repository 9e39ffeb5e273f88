//! A stream that is dropped still delivers all that was written, and then its end.

use core::mem;

use leveret::future::join;
use leveret::net::{Shutdown, TcpListener, TcpStream, UdpSocket};
use leveret::test::{self, Behaviour, Model, PeerState, Switch, with_life_cycle};
use leveret::thread::{self, Builder, Priority};
use leveret::time::{Duration, Instant, sleep};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;
use crate::support::STACKS;

const BYTES: usize = 100_000;
const RESET: PeerState = PeerState::Failed(ErrorKind::ConnectionReset);

/// Reads so slowly that the last bytes are still unsent when the program is done with them.
async fn read_slowly(client: &Peer<'_>) {
    loop {
        sleep(millis(5)).await;
        match client.try_recv_from(&mut [0; 4000]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Ok((0, _)) | Err(_) => return,
            Ok(_) => {}
        }
    }
}

#[track_caller]
fn assert_has_everything(client: &Peer<'_>) {
    let status = client.status();
    let expected = (PeerState::Ended, BYTES as u64, hash(pattern::<BYTES>()));
    assert_eq!((status.state, status.received, status.hash), expected);
}

/// Has a client do `request`, answers it, and drops the stream at once.
async fn answer_and_drop(request: fn(&Peer<'_>)) -> Result<()> {
    with_any_peers(async |peers, _| {
        if_on_model(|model| model.set(Switch::ClosingDiscardsUnsent, true));
        let listener = TcpListener::bind(PORT).await?;
        listener.set_send_buffer_size(16_384)?;
        let client = peers.connect(PORT, Behaviour::Manual).await?;
        request(&client);
        let server = async {
            listener
                .accept()
                .await?
                .0
                .write_all(pattern::<BYTES>())
                .await
        };
        join(server, read_slowly(&client)).await.0?;
        assert_has_everything(&client);
        Ok(())
    })
    .await
}

/// A dropped stream whose peer never reads.
async fn lingering(model: &Model) -> Result<test::Peer<'_>> {
    model.set(Switch::ClosingDiscardsUnsent, true);
    let (stream, peer) = connection(model, Behaviour::Manual).await?;
    fill_up(&stream);
    Ok(peer)
}

leveret::tests!(
    async fn the_answer_arrives_whole() -> Result<()> {
        answer_and_drop(|_| ()).await
    }

    async fn the_answer_arrives_whole_though_the_request_is_unread() -> Result<()> {
        answer_and_drop(|client| assert_eq!(client.try_write(&[1; 5000]), Ok(5000))).await
    }

    async fn the_answer_arrives_whole_at_a_peer_that_has_ended_its_own_stream() -> Result<()> {
        answer_and_drop(|client| client.shutdown()).await
    }

    fn the_answer_arrives_whole_though_the_program_exits_straight_afterwards() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::ClosingDiscardsUnsent, true);
        let read_the_answer = || {
            let model = Model::connect().unwrap();
            let client = Peer::Scripted(model.network().connect(PORT, Behaviour::Manual));
            client.try_write(b"unread").unwrap();
            leveret::block_on(read_slowly(&client)).unwrap();
            assert_has_everything(&client);
        };
        for is_leaked in [false, true] {
            let client = Builder::new()
                .priority(Priority::HIGH)
                .spawn(&STACKS[0], move || {
                    thread::sleep(millis(500));
                    read_the_answer();
                })?;
            with_life_cycle(async move || -> Result<()> {
                let (mut stream, _) = TcpListener::bind(PORT).await?.accept().await?;
                stream.write_all(pattern::<BYTES>()).await?;
                if is_leaked {
                    mem::forget(stream);
                }
                Ok(())
            })?;
            client.join();
            model.relaunch();
        }
        Ok(())
    }

    async fn the_socket_is_closed_once_the_peer_has_ended_its_stream_too() -> Result<()> {
        under_each_switch(async |model, _| {
            let (stream, peer) = connection(model, Behaviour::Manual).await?;
            drop(stream);
            sleep(millis(40)).await;
            assert_eq!(model.network().status().sockets, 1);
            peer.shutdown();
            sleep(millis(10) + SLACK).await;
            assert_eq!(model.network().status().sockets, 0);
            assert_eq!(peer.status().state, PeerState::Ended);
            Ok(())
        })
        .await
    }

    async fn lingering_blocks_no_task_and_ends_after_30_s() -> Result<()> {
        let model = Model::connect()?;
        let peer = within(millis(20), lingering(&model)).await?;
        sleep(Duration::from_secs(29)).await;
        assert_eq!(model.network().status().sockets, 1);
        sleep(Duration::from_secs(3)).await;
        assert_eq!(model.network().status().sockets, 0);
        assert_eq!(peer.status().state, RESET);
        Ok(())
    }

    async fn a_peer_that_never_reads_holds_a_shutdown_for_3_s() -> Result<()> {
        let model = Model::connect()?;
        lingering(&model).await?;
        let start = Instant::now();
        leveret::shutdown()?;
        assert!((millis(3000)..millis(3200)).contains(&start.elapsed()));
        Ok(())
    }

    async fn the_oldest_gives_way_when_sockets_run_short() -> Result<()> {
        let model = Model::connect()?;
        model.network().set_socket_limit(4);
        let listener = TcpListener::bind(PORT).await?;
        let peers = [
            lingering(&model).await?,
            lingering(&model).await?,
            lingering(&model).await?,
        ];
        let are_reset = || peers.each_ref().map(|peer| peer.status().state == RESET);
        assert_eq!(are_reset(), [false; 3]);

        let _datagrams = within(INTERVAL + SLACK, UdpSocket::bind(0)).await?;
        assert_eq!(are_reset(), [true, false, false]);
        model.network().connect(PORT, Behaviour::Manual);
        let _accepted = within(INTERVAL + SLACK, listener.accept()).await?;
        assert_eq!(are_reset(), [true, true, false]);
        let _connected = TcpStream::connect(SERVER).await?;
        assert_eq!(kind(UdpSocket::bind(0).await), ErrorKind::LimitReached);
        Ok(())
    }

    async fn an_emulator_is_never_asked_for_a_peer_that_is_gone() -> Result<()> {
        let peers = Peers::new();
        let (broken, resetting) = peers.connection(Behaviour::Manual).await?;
        let (ended, ending) = peers.connection(Behaviour::Manual).await?;
        let unconnected = UdpSocket::bind(0).await?;
        if_on_model(|model| model.set(Switch::PosesAsCitra, true));
        let address = resetting.address();
        resetting.reset();
        assert_eq!(broken.peer_addr()?, address);
        assert_eq!(kind(unconnected.peer_addr()), ErrorKind::NotConnected);

        ended.shutdown(Shutdown::Write)?;
        ending.shutdown();
        sleep(SLACK).await;
        drop(ended);
        sleep(INTERVAL).await;
        assert_eq!(ending.status().state, PeerState::Ended);
        Ok(())
    }

    async fn an_abort_does_not_linger() -> Result<()> {
        let peers = Peers::new();
        let (stream, peer) = peers.connection(Behaviour::Manual).await?;
        stream.try_write(b"cut")?;
        stream.abort();
        assert_eq!(peer.status().state, RESET);
        // The poll thread closes its own socket.
        sleep(SLACK).await;
        if_on_model(|model| assert_eq!(model.network().status().sockets, 0));
        Ok(())
    }
);
