//! The Homebrew Menu's side of 3dslink, on loopback. It panics on what the menu would misread.

use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use flate2::{Decompress, FlushDecompress, Status};
use socket2::{Domain, Socket, Type};

const PATIENCE: Duration = Duration::from_secs(300);

/// A file that has arrived whole.
pub struct Received {
    pub name: String,
    pub contents: Vec<u8>,
    pub arguments: Vec<String>,
    pub sender: IpAddr,
}

/// As when a person presses Y: takes one connection, and stops listening.
pub fn accept(console: SocketAddr) -> TcpStream {
    let listener = Socket::from(TcpListener::bind(console).unwrap());
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    listener.accept().unwrap().0.into()
}

/// The file's name and size.
pub fn read_header(stream: &mut TcpStream) -> (String, usize) {
    let name = String::from_utf8(read_with_length(stream, 255)).unwrap();
    (name, read_word(stream))
}

pub fn reply(stream: &mut TcpStream, code: i32) {
    stream.write_all(&code.to_le_bytes()).unwrap();
}

pub fn receive(console: SocketAddr) -> Received {
    let mut stream = accept(console);
    let (name, size) = read_header(&mut stream);
    reply(&mut stream, 0);

    let mut contents = Vec::with_capacity(size + 1);
    let mut zlib = Decompress::new(true);
    loop {
        let chunk = read_with_length(&mut stream, 16384);
        let status = zlib.decompress_vec(&chunk, &mut contents, FlushDecompress::None);
        if status.unwrap() == Status::StreamEnd {
            break;
        }
    }
    assert_eq!(contents.len(), size);
    reply(&mut stream, 0);

    // With the count and the sender's address, which must leave a byte of the 0x400 free.
    let list = String::from_utf8(read_with_length(&mut stream, 1001)).unwrap();
    let arguments = list.strip_suffix('\0').unwrap().split('\0');
    Received {
        name,
        contents,
        arguments: arguments.map(String::from).collect(),
        sender: stream.peer_addr().unwrap().ip(),
    }
}

/// Connects as a program on the console at `from` would.
pub fn connect_back(from: SocketAddr, to: IpAddr) -> TcpStream {
    assert_eq!(to, Ipv4Addr::LOCALHOST);
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::new(from.ip(), 0).into()).unwrap();
    socket
        .connect(&SocketAddr::new(to, from.port()).into())
        .unwrap();
    socket.into()
}

/// Receives a program that then prints `output` and ends.
pub fn run(console: SocketAddr, output: &str) -> Received {
    let received = receive(console);
    let mut stream = connect_back(console, received.sender);
    stream.write_all(output.as_bytes()).unwrap();
    received
}

fn read_word(stream: &mut TcpStream) -> usize {
    let mut word = [0; 4];
    stream.read_exact(&mut word).unwrap();
    u32::from_le_bytes(word) as usize
}

fn read_with_length(stream: &mut TcpStream, most: usize) -> Vec<u8> {
    let length = read_word(stream);
    assert!((1..=most).contains(&length), "a length of {length}");
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}
