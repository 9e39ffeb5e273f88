//! The protocol against a mock console, with short time limits and no broadcast.

#[path = "../../tests/end_to_end/mock_console.rs"]
mod mock;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::net::{SocketAddr, UdpSocket};
use std::{fs, thread};

use tempfile::TempDir;

use super::*;

const CONSOLE: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
const STRANGER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 3);
const BRIEF: Duration = Duration::from_millis(400);
const AMPLE: Duration = Duration::from_secs(20);

struct Rig {
    network: Network,
    /// Where the mock listens.
    mock: SocketAddr,
    dir: TempDir,
}

impl Rig {
    fn new() -> Self {
        let unused = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = unused.local_addr().unwrap().port();
        Self {
            network: Network {
                port,
                local: Ipv4Addr::LOCALHOST,
                everyone: CONSOLE,
                time_to_open: AMPLE,
                time_to_answer: AMPLE,
            },
            mock: (CONSOLE, port).into(),
            dir: TempDir::new().unwrap(),
        }
    }

    fn start(&self, contents: &[u8], arguments: &[&str]) -> Result<Printout> {
        let packed = self.dir.path().join("my game.3dsx");
        fs::write(&packed, contents).unwrap();
        let arguments: Vec<OsString> = arguments.iter().map(OsString::from).collect();
        let console = Console::find_on(self.network, Some(&Address::Numeric(CONSOLE)))?;
        console.start(&packed, &arguments)
    }

    /// Starts a small program while `console` plays the other side.
    fn start_against<T: Send>(&self, console: impl FnOnce() -> T + Send) -> (Result<Printout>, T) {
        thread::scope(|scope| {
            let console = scope.spawn(console);
            (self.start(b"3DSX", &[]), console.join().unwrap())
        })
    }
}

fn all_of(printout: Result<Printout>) -> String {
    let mut bytes = Vec::new();
    printout.unwrap().copy_to(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, phrases: &[&str]) {
    let complaint = format!("{:#}", result.err().expect("a failure"));
    for phrase in phrases {
        assert!(complaint.contains(phrase), "no `{phrase}` in: {complaint}");
    }
}

/// Bytes that do not compress, and so take many chunks.
fn noise(words: u32) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    let next = |index: u32| {
        index.hash(&mut hasher);
        hasher.finish().to_le_bytes()
    };
    (0..words).flat_map(next).collect()
}

#[test]
fn a_console_that_opens_late_gets_the_file_and_its_output_comes_back() {
    let rig = Rig::new();
    let contents = noise(20_000);
    let console = thread::spawn(move || {
        thread::sleep(BRIEF);
        mock::run(rig.mock, "héllo\nno newline")
    });
    let printout = rig.start(&contents, &["two words", "", "兎"]);
    assert_eq!(all_of(printout), "héllo\nno newline");

    let received = console.join().unwrap();
    assert_eq!(received.name, "my game.3dsx");
    assert!(received.contents == contents);
    assert_eq!(
        received.arguments,
        ["sdmc:/3ds/my game.3dsx", "two words", "", "兎"]
    );
}

#[test]
fn arguments_must_leave_room_for_the_senders_address() {
    let rig = Rig::new();
    let longest = "x".repeat(1001 - "sdmc:/3ds/my game.3dsx\0\0".len());
    assert_fails(rig.start(b"3DSX", &[&longest, ""]), &["take 1002 bytes"]);

    let console = thread::spawn(move || mock::run(rig.mock, ""));
    rig.start(b"3DSX", &[&longest]).unwrap();
    assert_eq!(console.join().unwrap().arguments[1], longest);
}

#[test]
fn a_search_asks_again_and_heeds_only_the_right_answer() {
    let rig = Rig::new();
    let socket = UdpSocket::bind(rig.mock).unwrap();
    socket.set_read_timeout(Some(AMPLE)).unwrap();
    let console = thread::spawn(move || {
        let stranger = UdpSocket::bind((STRANGER, 0)).unwrap();
        for (speaker, answer) in [(&stranger, b"3dsboot"), (&socket, b"boot3ds")] {
            let mut question = [0; 16];
            let (length, sender) = socket.recv_from(&mut question).unwrap();
            assert_eq!(&question[..length], b"3dsboot");
            speaker
                .send_to(answer, (sender.ip(), rig.mock.port()))
                .unwrap();
        }
    });
    assert_eq!(
        Console::find_on(rig.network, None).unwrap().address,
        CONSOLE
    );
    console.join().unwrap();
}

#[test]
fn an_absent_console_is_reported_with_what_to_check() {
    let mut rig = Rig::new();
    rig.network.time_to_open = BRIEF;
    let search = Console::find_on(rig.network, None);
    assert_fails(
        search,
        &["no console answered", "press Y", "`--console ADDRESS`"],
    );
    assert_fails(
        rig.start(b"3DSX", &[]),
        &["cannot connect to 127.0.0.2", "press Y"],
    );
}

#[test]
fn a_port_that_another_program_holds_is_named() {
    let rig = Rig::new();
    let here = (Ipv4Addr::LOCALHOST, rig.network.port);
    let _holders = (
        UdpSocket::bind(here).unwrap(),
        TcpListener::bind(here).unwrap(),
    );
    let phrase = format!("cannot listen on port {}", rig.network.port);
    assert_fails(Console::find_on(rig.network, None), &[&phrase]);
    assert_fails(rig.start_against(|| mock::accept(rig.mock)).0, &[&phrase]);
}

#[test]
fn a_refusal_is_explained() {
    for (code, reason) in [
        (-1, "`3ds` folder"),
        (-2, "card is full"),
        (7, "check the address"),
    ] {
        let rig = Rig::new();
        let (started, ()) = rig.start_against(|| {
            let mut stream = mock::accept(rig.mock);
            mock::read_header(&mut stream);
            mock::reply(&mut stream, code);
        });
        assert_fails(started, &["refused my game.3dsx", reason]);
    }
}

#[test]
fn a_console_that_hangs_up_or_falls_silent_is_told_apart() {
    let mut rig = Rig::new();
    let (started, ()) = rig.start_against(|| drop(mock::accept(rig.mock)));
    assert_fails(started, &["broke off the upload", "SD card"]);

    rig.network.time_to_answer = BRIEF;
    let (started, _kept_open) = rig.start_against(|| mock::accept(rig.mock));
    assert_fails(started, &["silent for 400ms", "Wi-Fi"]);
}

#[test]
fn a_program_that_never_connects_back_points_to_the_firewall() {
    let mut rig = Rig::new();
    rig.network.time_to_answer = Duration::from_secs(2);
    let (started, _) = rig.start_against(|| mock::receive(rig.mock));
    assert_fails(started, &["did not connect back", "firewall"]);
}

#[test]
fn output_from_another_machine_is_ignored() {
    let rig = Rig::new();
    let (printout, ()) = rig.start_against(|| {
        let sender = mock::receive(rig.mock).sender;
        drop(mock::connect_back(
            (STRANGER, rig.mock.port()).into(),
            sender,
        ));
        mock::connect_back(rig.mock, sender)
            .write_all(b"ours")
            .unwrap();
    });
    assert_eq!(all_of(printout), "ours");
}

#[test]
fn lines_end_at_the_limit_though_the_program_goes_on_printing() {
    let rig = Rig::new();
    let (printout, mut program) =
        rig.start_against(|| mock::connect_back(rig.mock, mock::receive(rig.mock).sender));
    program.write_all(b"first\r\n").unwrap();
    let printer = thread::spawn(move || {
        while program.write_all(b".").is_ok() {
            thread::sleep(BRIEF / 10);
        }
    });
    let lines: Vec<io::Result<String>> = printout.unwrap().lines_within(BRIEF).take(2).collect();
    assert_eq!(lines[0].as_ref().unwrap(), "first");
    assert_eq!(lines[1].as_ref().unwrap_err().kind(), ErrorKind::TimedOut);
    printer.join().unwrap();
}
