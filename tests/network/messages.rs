//! An error says what failed, and on which address or name.

use core::fmt::Debug;

use leveret::Result;
use leveret::net::{TcpListener, TcpStream, UdpSocket};
use leveret::test::{Behaviour, Model, Network};

use crate::rig::*;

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
        let model = Model::connect()?;
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        peer.reset();
        assert_says(
            stream.read(&mut [0]).await,
            "cannot read from 192.0.2.1:7: the peer reset the connection",
        );
        assert_says(
            stream.write_all(b"x").await,
            "cannot write to 192.0.2.1:7: the peer reset the connection",
        );
        Ok(())
    }

    async fn a_failure_on_a_port_names_it() -> Result<()> {
        let model = Model::connect()?;
        let (listener, socket) = (TcpListener::bind(PORT).await?, UdpSocket::bind(PORT).await?);
        assert_says(
            TcpListener::bind(PORT).await,
            "cannot listen on port 3027: another socket has that port",
        );
        assert_says(
            UdpSocket::bind(SERVER).await,
            "cannot open a UDP socket on 192.0.2.1:7: the address is not one of the console's",
        );
        let peer = model.network().bind(SERVER, Behaviour::Manual);
        peer.send_to(b"long", (Network::CONSOLE, PORT))?;
        assert_says(
            socket.recv(&mut [0]).await,
            "cannot receive a datagram from 192.0.2.1:7: it is longer than the buffer",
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
