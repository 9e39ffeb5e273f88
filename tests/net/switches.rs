//! The ways in which sockets have failed 3DS programs, each under every doubtful behaviour.

use core::pin::pin;

use leveret::future::{join, join3};
use leveret::net::{self, TcpListener, TcpStream, UdpSocket};
use leveret::test::{Behaviour, Model, Network, PeerState, Switch};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

leveret::tests!(
    async fn a_write_is_not_held_up_by_a_parked_accept_and_read() -> Result<()> {
        with_any_peers(async |peers, _| {
            let listener = TcpListener::bind(PORT).await?;
            let (mut quiet, _) = peers.connection(Behaviour::Manual).await?;
            let (mut writer, sink) = peers.connection(Behaviour::Sink).await?;
            let mut byte = [0];
            let mut parked = pin!(join(listener.accept(), quiet.read(&mut byte)));
            stays_pending(parked.as_mut(), millis(50)).await;

            assert_eq!(within(millis(1), writer.write(b"x")).await?, 1);
            assert_eq!(sink.status().received, 1);
            Ok(())
        })
        .await
    }

    async fn ready_and_new_sockets_are_served_within_the_bound() -> Result<()> {
        with_any_peers(async |peers, doubts| {
            let (mut old, old_peer) = peers.connection(Behaviour::Manual).await?;
            let (mut new, new_peer) = peers.connection(Behaviour::Manual).await?;
            let (mut first, mut second) = ([0], [0]);
            // Each quiet time ends at another point of a poll.
            for quiet in [47, 51, 54].map(millis) {
                let mut old_read = pin!(old.read(&mut first));
                stays_pending(old_read.as_mut(), quiet).await;
                let mut new_read = pin!(new.read(&mut second));
                stays_pending(new_read.as_mut(), Duration::ZERO).await;
                new_peer.try_write(b"n")?;
                within(INTERVAL + millis(2) + SLACK, new_read).await?;

                stays_pending(old_read.as_mut(), quiet).await;
                old_peer.try_write(b"o")?;
                let poll = INTERVAL * u32::from(doubts.poll_waits_out);
                within(poll + SLACK, old_read).await?;
            }
            assert_eq!((&first, &second), (b"o", b"n"));
            Ok(())
        })
        .await
    }

    async fn a_connect_succeeds_or_is_refused() -> Result<()> {
        with_any_peers(async |peers, doubts| {
            let (stream, peer) =
                within(millis(5) + SLACK, peers.connection(Behaviour::Manual)).await?;
            let server = stream.peer_addr()?;
            assert_eq!(server, peer.address());
            assert_eq!(peer.status().state, PeerState::Open);

            let refused = TcpStream::connect((server.ip(), 8));
            let refused = within(doubts.failure_bound(), refused).await;
            assert_eq!(kind(refused), ErrorKind::ConnectionRefused);
            peer.close();
            drop(stream);
            sleep(INTERVAL + SLACK).await;
            if_on_model(|model| assert_eq!(model.network().status().sockets, 0));
            Ok(())
        })
        .await
    }

    async fn a_connect_to_a_silent_peer_times_out() -> Result<()> {
        // Or each run would make 3,000 polls.
        net::set_poll_interval(millis(1000))?;
        under_each_switch(async |model, _| {
            model.network().listen(SERVER, Behaviour::Silent);
            let start = Instant::now();
            let outcome = within(millis(32_100), TcpStream::connect(SERVER)).await;
            assert_eq!(kind(outcome), ErrorKind::TimedOut);
            assert!(start.elapsed() >= millis(30_000));
            Ok(())
        })
        .await
    }

    async fn a_partial_write_is_counted_and_write_all_sends_every_byte() -> Result<()> {
        let bytes = pattern::<100_000>();
        let expected = hash(bytes);
        with_any_peers(async |peers, _| {
            let (mut stream, sink) = peers.connection(Behaviour::Sink).await?;
            let count = stream.write(bytes).await?;
            assert!((1..bytes.len()).contains(&count));
            assert_eq!(sink.status().received, count as u64);

            stream.write_all(&bytes[count..]).await?;
            let status = sink.status();
            assert_eq!((status.received, status.hash), (100_000, expected));
            Ok(())
        })
        .await
    }

    async fn a_reset_wakes_reader_and_writer_with_the_error() -> Result<()> {
        with_any_peers(async |peers, doubts| {
            let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
            fill_up(&stream);
            let ((mut reader, mut writer), mut byte) = (stream.split(), [0]);
            let mut both = pin!(join(reader.read(&mut byte), writer.write(b"x")));
            stays_pending(both.as_mut(), millis(30)).await;

            peer.reset();
            let (read, written) = within(doubts.failure_bound(), both).await;
            assert_eq!(kind(read), ErrorKind::ConnectionReset);
            assert_eq!(kind(written), kind_after_reset());
            Ok(())
        })
        .await
    }

    async fn a_dropped_accept_leaves_the_client_to_the_next() -> Result<()> {
        with_any_peers(async |peers, _| {
            let listener = TcpListener::bind(PORT).await?;
            for is_woken_first in [false, true] {
                let client = {
                    let mut accept = pin!(listener.accept());
                    stays_pending(accept.as_mut(), millis(5)).await;
                    let early = match is_woken_first {
                        true => Some(peers.connect(PORT, Behaviour::Echo).await?),
                        false => None,
                    };
                    sleep(2 * INTERVAL).await;
                    early
                };
                let client = match client {
                    Some(early) => early,
                    None => peers.connect(PORT, Behaviour::Echo).await?,
                };

                let (mut stream, address) = within(SLACK, listener.accept()).await?;
                assert_eq!(address, client.status().address);
                // An accepted socket that blocked would never let the timeout run.
                assert!(timeout(millis(1), stream.read(&mut [0])).await.is_err());
            }
            Ok(())
        })
        .await
    }

    async fn transfers_and_timers_carry_on_during_a_slow_look_up() -> Result<()> {
        let model = Model::connect()?;
        (model.network()).add_name("slow.test", &[*SERVER.ip()], millis(5000));
        under_each_switch(async |model, _| {
            let (mut stream, _) = connection(model, Behaviour::Echo).await?;
            let start = Instant::now();
            let look_up = async { (net::lookup_host("slow.test:7").await, start.elapsed()) };
            let chatter = async {
                for _ in 0..4 {
                    within(millis(1000) + SLACK, sleep(millis(1000))).await;
                    within(SLACK, stream.write_all(b"x")).await?;
                    within(SLACK, stream.read_exact(&mut [0])).await?;
                }
                Result::<()>::Ok(())
            };
            let ((found, took), chatted) = join(look_up, chatter).await;
            assert!(found?.eq([SERVER.into()]));
            assert!(took >= millis(5000));
            chatted
        })
        .await
    }

    async fn port_0_gets_a_free_port() -> Result<()> {
        with_any_peers(async |peers, _| {
            let (first, second) = (TcpListener::bind(0).await?, TcpListener::bind(0).await?);
            let port = first.local_addr()?.port();
            assert!(port >= 49_152 && port != second.local_addr()?.port());
            peers.connect(port, Behaviour::Manual).await?;
            within(SLACK, first.accept()).await?;

            let socket = UdpSocket::bind(0).await?;
            let peer = peers.bind(Behaviour::Manual).await?;
            socket.send_to(b"x", peer.address()).await?;
            let (_, sender) = peer.try_recv_from(&mut [0])?;
            assert_eq!(sender.port(), socket.local_addr()?.port());
            peer.close();
            Ok(())
        })
        .await
    }

    async fn wifi_that_is_late_can_be_waited_for() -> Result<()> {
        under_each_switch(async |model, _| {
            let network = model.network();
            network.set_wifi(false);
            assert_eq!(kind(TcpListener::bind(PORT).await), ErrorKind::NetworkDown);
            assert_eq!(kind(net::local_ip()), ErrorKind::NetworkDown);
            assert_eq!(
                kind(net::lookup_host("a.test:1").await),
                ErrorKind::NetworkDown
            );
            let mut waiting = pin!(net::wait_for_wifi());
            stays_pending(waiting.as_mut(), millis(2000)).await;

            network.set_wifi(true);
            assert_eq!(
                within(millis(250) + SLACK, waiting).await?,
                Network::CONSOLE
            );
            TcpListener::bind(PORT).await.map(drop)
        })
        .await
    }

    async fn losing_wifi_fails_pending_calls_and_a_new_listener_works() -> Result<()> {
        under_each_switch(async |model, doubts| {
            let network = model.network();
            {
                let listener = TcpListener::bind(PORT).await?;
                let socket = UdpSocket::bind(PORT).await?;
                let (mut stream, _) = connection(model, Behaviour::Manual).await?;
                let mut byte = [0];
                let upload = stream.write_all(pattern::<100_000>());
                let mut pending = pin!(join3(listener.accept(), socket.recv(&mut byte), upload));
                stays_pending(pending.as_mut(), millis(30)).await;

                network.set_wifi(false);
                let (accepted, received, sent) = within(doubts.failure_bound(), pending).await;
                let kinds = [kind(accepted), kind(received), kind(sent)];
                assert_eq!(kinds, [ErrorKind::NetworkDown; 3]);
            }
            network.set_wifi(true);
            let listener = TcpListener::bind(PORT).await?;
            let mut accept = pin!(listener.accept());
            stays_pending(accept.as_mut(), millis(30)).await;
            network.connect(PORT, Behaviour::Manual);
            within(INTERVAL + SLACK, accept).await.map(drop)
        })
        .await
    }

    async fn writes_arrive_whole_when_the_service_takes_them_in_part() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::PartialWrites, true);
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        assert!(stream.write(&pattern::<500>()[..100]).await? < 100);
        let sent = peer.status().unread as usize;
        stream.write_all(&pattern::<500>()[sent..]).await?;
        let mut received = [0; 500];
        peer.read_exact(&mut received).await?;
        assert_eq!(received, pattern::<500>());
        Ok(())
    }
);
