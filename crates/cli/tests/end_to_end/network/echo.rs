//! `examples/echo.rs`.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::Duration;

use super::{Server, example, noise};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

#[test]
fn eight_clients_are_echoed_and_the_ninth_waits_its_turn() {
    let _ports = crate::program::FIXED_PORTS.lock();
    let card = tempfile::tempdir().unwrap();
    let server = Server::start(&mut example("echo", card.path()));
    let address = ("127.0.0.1", server.port);
    let connect = |seed| {
        let mut client = TcpStream::connect(address).unwrap();
        client.set_read_timeout(PATIENCE).unwrap();
        client.write_all(&noise(seed, 10_000)).unwrap();
        client
    };
    let hears_echo = |mut client: TcpStream, seed| {
        let mut answer = [0; 10_000];
        client.read_exact(&mut answer).unwrap();
        assert!(answer[..] == noise(seed, 10_000));
        client
    };
    let mut served: Vec<_> = (0..8).map(|seed| hears_echo(connect(seed), seed)).collect();
    let ninth = connect(8);

    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(PATIENCE).unwrap();
    socket.send_to(b"datagram", address).unwrap();
    let mut answer = [0; 16];
    let count = socket.recv(&mut answer).unwrap();
    assert_eq!(&answer[..count], b"datagram");

    ninth
        .set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    assert!(ninth.peek(&mut [0]).is_err());
    ninth.set_read_timeout(PATIENCE).unwrap();
    served.pop();
    hears_echo(ninth, 8);
}
