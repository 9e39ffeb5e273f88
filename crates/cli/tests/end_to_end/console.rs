//! `--console`, against a mock on loopback. The tests beside its source cover the protocol.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{fs, thread};

use crate::crashes::{ACCIDENTS, place_of, saved_panic};
use crate::mock_console::{self, Received};
use crate::project::{Project, output};
use crate::ran::Ran;
use crate::running::PROBE;
use crate::testing::TESTED;

const CONSOLE: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2)), 17491);

/// Runs a command that ends with `status` when the program on the console prints `printed`.
#[track_caller]
fn exchange(project: &Project, words: &str, printed: &'static str, status: i32) -> (Ran, Received) {
    let console = thread::spawn(move || mock_console::run(CONSOLE, printed));
    let ran = project.leveret(words).exits_with(status);
    (ran, console.join().unwrap())
}

/// One test, since the protocol has one port.
#[test]
fn a_program_and_a_test_file_run_on_a_console() {
    // First, so that the mock does not wait for the compiler, or for Cargo's lock.
    PROBE.leveret("build").succeeds();
    TESTED.leveret("test --no-run").succeeds();
    let panic = saved_panic() + "\x04exit status 101\n";
    let _ports = crate::program::FIXED_PORTS.lock();
    let (ran, received) = exchange(
        &PROBE,
        "run --console 127.0.0.2 -- 'a b'",
        "hop\nhop\n\x04exit status 0\n",
        0,
    );
    assert_eq!(ran.stdout, "hop\nhop\n");
    assert_eq!(received.name, "fixture-probe.3dsx");
    assert_eq!(received.arguments, ["sdmc:/3ds/fixture-probe.3dsx", "a b"]);
    assert!(received.contents == fs::read(output("fixture-probe.3dsx")).unwrap());

    let (ran, _) = exchange(&ACCIDENTS, "run --console 127.0.0.2", panic.leak(), 101);
    ran.prints(&format!("add_enemy at {}", place_of("Adds")));

    let cut_off = "\x04exit status 0\nwas only text\n\x04exit";
    let (ran, _) = exchange(&PROBE, "run --console 127.0.0.2", cut_off, 1);
    assert_eq!(ran.prints("ended before the program did").stdout, cut_off);

    for (printed, status, phrase) in [
        (
            "test a ... ok\ntest result: ok. 1 passed\n",
            0,
            "ok. 1 passed; 0 failed",
        ),
        (
            "test result: FAILED. 0 passed\n",
            1,
            "fixture_suite.rs: a test failed",
        ),
        ("running a\n", 1, "ended without a `test result:` line"),
    ] {
        let (ran, received) = exchange(&TESTED, "test --console 127.0.0.2", printed, status);
        ran.prints(printed).prints(phrase);
        assert_eq!(received.arguments, ["sdmc:/3ds/fixture_suite.3dsx"]);
    }
}
