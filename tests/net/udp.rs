//! Datagrams. Broadcasts and groups stay inside the model.

use core::pin::pin;

use leveret::future::join;
use leveret::horizon::Resource;
use leveret::net::{Ipv4Addr, UdpSocket};
use leveret::test::{Behaviour, Model};
use leveret::time::sleep;
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

const GROUP: Ipv4Addr = Ipv4Addr::new(239, 1, 2, 3);

leveret::tests!(
    async fn datagrams_of_every_size_keep_their_bounds() -> Result<()> {
        let peers = Peers::new();
        let echo = peers.bind(Behaviour::Echo).await?.address();
        let socket = UdpSocket::bind(0).await?;
        socket.set_send_buffer_size(0x1_0000)?;
        socket.set_recv_buffer_size(0x1_0000)?;
        let mut buffer = [0; 0x1_0000];
        for size in [0, 1, 0x1FFF, 0x2000, 65_507] {
            let datagram = &pattern::<65_508>()[..size];
            assert_eq!(socket.send_to(datagram, echo).await?, size);
            assert_eq!(socket.recv_from(&mut buffer).await?, (size, echo));
            assert!(&buffer[..size] == datagram);
        }
        let too_long = socket.send_to(pattern::<65_508>(), echo).await;
        assert_eq!(kind(too_long), ErrorKind::InvalidInput);
        socket.set_send_buffer_size(100)?;
        // A host has a larger minimum.
        if_on_model(|_| {
            assert_eq!(
                kind(socket.try_send_to(&[0; 101], echo)),
                ErrorKind::InvalidInput
            )
        });
        Ok(())
    }

    async fn a_peek_keeps_the_datagram_and_a_short_buffer_is_an_error() -> Result<()> {
        let peers = Peers::new();
        let peer = peers.bind(Behaviour::Manual).await?;
        let socket = UdpSocket::bind(PORT).await?;
        stays_pending(pin!(socket.readable()), millis(3)).await;
        for datagram in [&b"first"[..], b"fit", b"four"] {
            peer.send_to(datagram, (peers.console(), PORT))?;
        }
        socket.readable().await?;
        let mut buffer = [0; 3];
        assert_eq!(socket.peek_from(&mut buffer).await?, (3, peer.address()));
        assert_eq!(kind(socket.recv(&mut buffer).await), ErrorKind::InvalidData);
        assert_eq!(&buffer, b"fir");
        assert_eq!((socket.recv(&mut buffer).await?, &buffer), (3, b"fit"));
        assert_eq!(kind(socket.try_recv(&mut buffer)), ErrorKind::InvalidData);

        // Around the size at which the service takes a buffer in its other form.
        let mut buffer = [0; 0x2000];
        for room in [0, 0x1FFF, 0x2000] {
            for (size, expected) in [(room, Ok(room)), (room + 1, Err(ErrorKind::InvalidData))] {
                peer.send_to(&pattern::<0x2001>()[..size], (peers.console(), PORT))?;
                let received = socket.recv(&mut buffer[..room]).await;
                assert_eq!(received.map_err(|error| error.kind()), expected);
                assert!(buffer[..room] == pattern::<0x2001>()[..room]);
            }
        }
        Ok(())
    }

    async fn a_connected_socket_talks_to_its_peer_alone() -> Result<()> {
        with_any_peers(async |peers, _| {
            let friend = peers.bind(Behaviour::Echo).await?;
            let stranger = peers.bind(Behaviour::Manual).await?;
            let socket = UdpSocket::bind(PORT).await?;
            assert_eq!(kind(socket.send(b"x").await), ErrorKind::NotConnected);
            socket.connect(friend.address()).await?;
            assert_eq!(socket.peer_addr()?, friend.address());
            assert_eq!(
                kind(socket.try_send_to(b"x", friend.address())),
                ErrorKind::InvalidInput
            );

            stranger.send_to(b"s", (peers.console(), PORT))?;
            let mut byte = [0];
            let (received, sent) = join(socket.recv(&mut byte), socket.send(b"f")).await;
            assert_eq!((received?, sent?, &byte), (1, 1, b"f"));
            friend.close();
            stranger.close();
            Ok(())
        })
        .await
    }

    async fn a_frame_loop_needs_no_poll_thread() -> Result<()> {
        let peers = Peers::new();
        let echo = peers.bind(Behaviour::Echo).await?.address();
        let threads = Resource::Threads.usage()?.used;
        let socket = UdpSocket::bind(0).await?;
        let mut byte = [0];
        assert_eq!(kind(socket.try_recv_from(&mut byte)), ErrorKind::WouldBlock);
        socket.try_send_to(b"x", echo)?;
        sleep(SLACK).await;
        assert_eq!((socket.try_recv(&mut byte)?, &byte), (1, b"x"));
        assert_eq!(Resource::Threads.usage()?.used, threads);
        Ok(())
    }

    async fn two_receivers_get_a_datagram_each() -> Result<()> {
        let peers = Peers::new();
        let peer = peers.bind(Behaviour::Manual).await?;
        let socket = UdpSocket::bind(PORT).await?;
        let (mut first, mut second) = ([0], [0]);
        {
            let mut both = pin!(join(socket.recv(&mut first), socket.recv(&mut second)));
            for datagram in [b"1", b"2"] {
                stays_pending(both.as_mut(), millis(20)).await;
                peer.send_to(datagram, (peers.console(), PORT))?;
            }
            assert_eq!(within(SLACK, both).await, (Ok(1), Ok(1)));
        }
        assert_eq!([first, second], [*b"1", *b"2"]);
        Ok(())
    }

    async fn a_broadcast_reaches_everyone() -> Result<()> {
        let model = Model::connect()?;
        let peers = [1, 2].map(|host| {
            model
                .network()
                .bind(([192, 0, 2, host], 9), Behaviour::Sink)
        });
        let socket = UdpSocket::bind(0).await?;
        socket.send_to(b"all", (Ipv4Addr::BROADCAST, 9)).await?;
        assert_eq!(peers.map(|peer| peer.status().received), [3, 3]);
        Ok(())
    }

    async fn a_group_is_heard_only_between_joining_and_leaving() -> Result<()> {
        let model = Model::connect()?;
        let peer = model.network().bind(SERVER, Behaviour::Manual);
        let socket = UdpSocket::bind(PORT).await?;
        let hears_peer = || {
            peer.send_to(b"x", (GROUP, PORT))
                .and(socket.try_recv(&mut [0]))
                .is_ok()
        };
        let hears_itself = || {
            socket
                .try_send_to(b"x", (GROUP, PORT))
                .and(socket.try_recv(&mut [0]))
                .is_ok()
        };
        assert!(!hears_peer());
        socket.join_multicast_v4(GROUP, Ipv4Addr::UNSPECIFIED)?;
        assert!(hears_peer() && hears_itself());

        socket.set_multicast_loop_v4(false)?;
        socket.set_multicast_ttl_v4(3)?;
        assert_eq!(
            (socket.multicast_loop_v4()?, socket.multicast_ttl_v4()?),
            (false, 3)
        );
        assert!(hears_peer() && !hears_itself());

        socket.leave_multicast_v4(GROUP, Ipv4Addr::UNSPECIFIED)?;
        assert!(!hears_peer());
        let not_a_group = socket.join_multicast_v4(*SERVER.ip(), Ipv4Addr::UNSPECIFIED);
        assert_eq!(kind(not_a_group), ErrorKind::InvalidInput);
        Ok(())
    }
);
