//! The program's sockets, against real ones on this machine's loopback.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::harness::run_fixture;
use crate::horizon::*;
use crate::sockets::*;

fn port_in(variable: &str) -> u16 {
    env::var(variable).unwrap().parse().unwrap()
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_echoes() {
    run_as_program(|| {
        let (soc, port) = (Soc::start(), port_in("OWN_PORT"));
        let (listener, mailbox) = (soc.listener(port, 1), soc.bound(UDP, port));
        let start = Instant::now();
        sleep(100 * MILLISECOND);
        assert!(start.elapsed() > Duration::from_millis(85));
        soc.close(soc.dial(LOOPBACK, port_in("HOST_PORT")));

        soc.set_blocking(mailbox, true);
        let (datagram, sender) = soc.receive_from(mailbox).unwrap();
        soc.send_to(mailbox, &datagram, LOOPBACK, sender);

        soc.set_blocking(listener, true);
        let client = soc.accept(listener) as u32;
        while let bytes @ [_, ..] = &soc.receive(client).unwrap()[..] {
            let mut left = bytes;
            while !left.is_empty() {
                left = &left[soc.send(client, left) as usize..];
            }
        }
    });
}

#[test]
fn a_program_serves_and_calls_the_hosts_loopback_on_the_wall_clock() {
    let ready = TcpListener::bind("127.0.0.1:0").unwrap();
    let program = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let ports = [program, ready.local_addr().unwrap()].map(|address| address.port().to_string());
    let client = thread::spawn(move || {
        ready.accept().unwrap();
        let (mailbox, mut answer) = (UdpSocket::bind("127.0.0.1:0").unwrap(), [0; 4]);
        mailbox.send_to(b"ping", program).unwrap();
        mailbox.recv(&mut answer).unwrap();
        assert_eq!(&answer, b"ping");

        let stream = TcpStream::connect(program).unwrap();
        let sent: Vec<u8> = (0..2 << 20).map(|at| (at % 251) as u8).collect();
        let mut echoed = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| (&stream).read_to_end(&mut echoed).unwrap());
            (&stream).write_all(&sent).unwrap();
            stream.shutdown(Shutdown::Write).unwrap();
        });
        assert!(echoed == sent);
    });
    let variables = [("OWN_PORT", &*ports[0]), ("HOST_PORT", &*ports[1])];
    let (passed, output) = run_fixture("bridge::fixture_echoes", &variables);
    assert!(passed, "{output}");
    client.join().unwrap();
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_calls_another_address() {
    run_as_program(|| {
        let soc = Soc::start();
        assert_eq!(
            soc.connect(soc.socket(TCP), LOOPBACK + 1, port_in("HOST_PORT")),
            -40
        );
    });
}

/// 127.0.0.2 is this machine too, but only on Linux.
#[test]
#[cfg(target_os = "linux")]
fn no_other_address_is_reached() {
    let other = TcpListener::bind("127.0.0.2:0").unwrap();
    let port = other.local_addr().unwrap().port().to_string();
    let fixture = "bridge::fixture_calls_another_address";
    let (passed, output) = run_fixture(fixture, &[("HOST_PORT", &port)]);
    assert!(
        passed && output.contains("set LEVERET_NETWORK=host"),
        "{output}"
    );
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}
