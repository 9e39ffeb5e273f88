//! The traits of other crates, called as code that knows nothing of Leveret would.

use core::net::{IpAddr, Ipv4Addr, SocketAddr};

use embedded_io_async::{Read, Write};
use leveret::net::Stack;
use leveret::test::Behaviour;
use leveret::time::{Duration, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

const ANY: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), PORT);

async fn ping(mut reader: impl Read, mut writer: impl Write) {
    let mut answer = [0; 4];
    writer.write_all(b"ping").await.unwrap();
    writer.flush().await.unwrap();
    reader.read_exact(&mut answer).await.unwrap();
    assert_eq!(&answer, b"ping");
}

/// Starts a server that echoes, and gives its name and port.
async fn named_echo_server(peers: &Peers) -> Result<(&'static str, u16)> {
    let name = if_on_model(|model| {
        (model.network()).add_name("echo.test", &[*SERVER.ip()], Duration::ZERO);
        "echo.test"
    });
    Ok((
        name.unwrap_or("localhost"),
        peers.echo_server().await?.port(),
    ))
}

leveret::tests!(
    async fn the_traits_keep_a_stream_in_step() -> Result<()> {
        async fn read(mut reader: impl Read) -> Option<[u8; 4]> {
            let mut message = [0; 4];
            let outcome = timeout(millis(30), reader.read_exact(&mut message)).await;
            outcome.ok().map(|read| read.map(|()| message).unwrap())
        }
        async fn flood(mut writer: impl Write) -> bool {
            let flood = writer.write_all(pattern::<200_000>());
            timeout(millis(30), flood).await.is_ok()
        }
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        peer.try_write(b"a")?;
        assert_eq!(read(&mut stream).await, None);
        peer.try_write(b"b")?;
        assert_eq!(read(stream.split().0).await, None);
        peer.try_write(b"cd")?;
        assert_eq!(read(&mut stream).await, Some(*b"abcd"));

        assert!(!flood(&mut stream).await);
        let refused = Write::write_all(&mut stream.split().1, b"x").await;
        assert_eq!(kind(refused), ErrorKind::ConnectionAborted);
        Ok(())
    }
);

#[cfg(feature = "embedded-nal-async")]
mod nal {
    use embedded_nal_async::{AddrType, ConnectedUdp, Dns, TcpConnect, UdpStack, UnconnectedUdp};

    use super::*;

    leveret::tests!(
        async fn a_client_looks_up_connects_and_talks() -> Result<()> {
            let peers = Peers::new();
            let (name, port) = named_echo_server(&peers).await?;
            let host = Stack.get_host_by_name(name, AddrType::Either).await?;
            let mut stream = TcpConnect::connect(&Stack, (host, port).into()).await?;
            let (reader, writer) = stream.split();
            ping(reader, writer).await;

            let ipv6 = Stack.get_host_by_name(name, AddrType::IPv6).await;
            let name = Stack.get_host_by_address(host, &mut [0; 255]).await;
            assert_eq!([kind(ipv6), kind(name)], [ErrorKind::Unsupported; 2]);
            Ok(())
        }

        async fn datagrams_name_both_ends() -> Result<()> {
            let peers = Peers::new();
            let there = peers.bind(Behaviour::Echo).await?.address();
            let mut byte = [0];
            let (local, mut connected) = UdpStack::connect(&Stack, there).await?;
            assert!(local.ip() == peers.console() && local.port() != 0);
            ConnectedUdp::send(&mut connected, b"c").await?;
            let count = ConnectedUdp::receive_into(&mut connected, &mut byte).await?;
            assert_eq!((count, &byte), (1, b"c"));

            let (local, mut bound) = Stack.bind_single(ANY).await?;
            assert_eq!(local, (peers.console(), PORT).into());
            UnconnectedUdp::send(&mut bound, local, there, b"u").await?;
            let received = UnconnectedUdp::receive_into(&mut bound, &mut byte).await?;
            assert_eq!((received, &byte), ((1, local, there), b"u"));
            Ok(())
        }
    );
}

#[cfg(feature = "edge-nal")]
mod edge {
    use core::pin::pin;

    use edge_nal::*;
    use leveret::test::PeerState;

    use super::*;

    leveret::tests!(
        async fn a_client_looks_up_connects_and_talks() -> Result<()> {
            let peers = Peers::new();
            let (name, port) = named_echo_server(&peers).await?;
            let host = Stack.get_host_by_name(name, AddrType::IPv4).await?;
            let mut stream = TcpConnect::connect(&Stack, (host, port).into()).await?;
            let (reader, writer) = TcpSplit::split(&mut stream);
            ping(reader, writer).await;
            Ok(())
        }

        async fn closing_waits_for_the_peer_and_aborting_loses_no_response() -> Result<()> {
            let peers = Peers::new();
            let listener = TcpBind::bind(&Stack, ANY).await?;
            let connect = || peers.connect(PORT, Behaviour::Manual);
            let clients = [connect().await?, connect().await?];
            let (address, mut stream) = TcpAccept::accept(&listener).await?;
            assert_eq!(address, clients[0].status().address);
            clients[0].try_write(&[0; 1000])?;
            let mut closing = pin!(stream.close(Close::Both));
            stays_pending(closing.as_mut(), millis(5)).await;
            assert_eq!(clients[0].status().state, PeerState::Ended);
            clients[0].shutdown();
            closing.await?;

            let (_, mut stream) = TcpAccept::accept(&listener).await?;
            Write::write_all(&mut stream, b"response").await?;
            TcpShutdown::abort(&mut stream).await?;
            drop(stream);
            let status = clients[1].status();
            assert_eq!((status.state, status.unread), (PeerState::Ended, 8));
            Ok(())
        }

        async fn only_a_connected_socket_ignores_the_target() -> Result<()> {
            let peers = Peers::new();
            let there = peers.bind(Behaviour::Echo).await?.address();
            let nobody = SocketAddr::from(([192, 0, 2, 99], 1));
            let connected = UdpConnect::connect(&Stack, ANY, there).await?;
            let bound = UdpBind::bind(&Stack, (ANY.ip(), 0).into()).await?;
            for (mut socket, target) in [(connected, nobody), (bound, there)] {
                let (mut receiver, mut sender) = UdpSplit::split(&mut socket);
                UdpSend::send(&mut sender, target, b"x").await?;
                within(SLACK, Readable::readable(&mut receiver)).await?;
                assert_eq!(receiver.receive(&mut [0; 4]).await?, (1, there));
            }
            Ok(())
        }
    );
}

/// `edge-http`'s own server, which knows only the traits.
#[cfg(all(
    feature = "edge-nal",
    feature = "embassy-time",
    feature = "http-example"
))]
mod http_server {
    use core::fmt::{Debug, Display};

    use edge_http::io::Error;
    use edge_http::io::server::{Connection, Handler, Server};
    use edge_nal::{TcpBind, TcpSplit};
    use leveret::future::{Either, select};

    use super::*;

    struct Greeter;

    impl Handler for Greeter {
        type Error<E: Debug> = Error<E>;

        async fn handle<T: Read + Write + TcpSplit, const N: usize>(
            &self,
            _: impl Display + Copy,
            connection: &mut Connection<'_, T, N>,
        ) -> Result<(), Error<T::Error>> {
            connection.initiate_response(200, Some("OK"), &[]).await?;
            connection.write_all(b"hello").await
        }
    }

    leveret::tests!(
        async fn two_handlers_serve_three_clients() -> Result<()> {
            let peers = Peers::new();
            let listener = TcpBind::bind(&Stack, ANY).await?;
            let mut server = Server::<2, 256, 4>::new();
            let clients = async {
                let connect = || peers.connect(PORT, Behaviour::Manual);
                for client in [connect().await?, connect().await?, connect().await?] {
                    client.write_all(b"GET / HTTP/1.0\r\n\r\n").await?;
                    let expected = b"HTTP/1.0 200 OK\r\nConnection: Close\r\n\r\nhello";
                    let mut response = expected.map(|_| 0);
                    within(millis(50), client.read_exact(&mut response)).await?;
                    assert_eq!(&response, expected);
                    client.close();
                }
                Ok(())
            };
            match select(server.run(Some(1000), listener, Greeter), clients).await {
                Either::First(outcome) => panic!("the server ended: {outcome:?}"),
                Either::Second(outcome) => outcome,
            }
        }
    );
}
