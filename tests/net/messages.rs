//! An error says what failed, and on which address or name.

use core::fmt::Debug;

use leveret::Result;
use leveret::net::{TcpListener, TcpStream, UdpSocket};
use leveret::test::{Behaviour, Model};

use crate::fixtures::*;

#[track_caller]
fn assert_says<T: Debug>(outcome: Result<T>, expected: &str) {
    assert_eq!(text(outcome.unwrap_err()), expected);
}

leveret::tests!(
    async fn a_failure_to_connect_names_its_target() -> Result<()> {
        let model = Model::connect()?;
        assert_says(
            TcpStream::connect(SERVER).await,
            "cannot connect to 192.0.2.1:7: the peer refused the connection",
        );
        assert_says(
            TcpStream::connect("hare.test:80").await,
            "cannot look up \"hare.test\": no host has that name, or no name server answered",
        );
        assert_says(
            TcpStream::connect("hare.test").await,
            "cannot use the address \"hare.test\": \
             an address must end with a colon and a port from 0 to 65535",
        );
        assert_says(
            TcpStream::connect("192.0.2.256:80").await,
            "cannot use the address \"192.0.2.256\": \
             an address is four numbers up to 255, such as 192.168.1.20",
        );
        model.network().set_wifi(false);
        assert_says(
            TcpStream::connect("hare.test:80").await,
            "cannot look up \"hare.test\": Wi-Fi is off, not yet up, or was lost",
        );
        Ok(())
    }

    async fn a_failure_on_a_connection_names_the_peer() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        let address = peer.address();
        let says = |verb| {
            heapless::format!(99; "cannot {verb} {address}: the peer reset the connection").unwrap()
        };
        peer.reset();
        assert_says(stream.read(&mut [0]).await, &says("read from"));
        let refused = stream.write_all(b"x").await;
        assert_eq!(kind(refused), kind_after_reset());
        if_on_model(|_| assert_says(refused, &says("write to")));
        Ok(())
    }

    async fn a_failure_on_a_port_names_it() -> Result<()> {
        let peers = Peers::new();
        let (listener, socket) = (TcpListener::bind(PORT).await?, UdpSocket::bind(PORT).await?);
        assert_says(
            TcpListener::bind(PORT).await,
            "cannot listen on port 3027: another socket has that port",
        );
        assert_says(
            UdpSocket::bind(SERVER).await,
            "cannot open a UDP socket on 192.0.2.1:7: the address is not one of the console's",
        );
        let peer = peers.bind(Behaviour::Manual).await?;
        let sender = peer.address();
        peer.send_to(b"long", (peers.console(), PORT))?;
        assert_says(
            socket.recv(&mut [0]).await,
            &heapless::format!(99; "cannot receive a datagram from {sender}: it is longer than the buffer").unwrap(),
        );
        leveret::shutdown()?;
        assert_says(
            listener.accept().await,
            "cannot accept a client on port 3027: the socket was closed by `leveret::shutdown`",
        );
        assert_says(
            socket.send_to(b"x", SERVER).await,
            "cannot send to 192.0.2.1:7: the socket was closed by `leveret::shutdown`",
        );
        Ok(())
    }
);
