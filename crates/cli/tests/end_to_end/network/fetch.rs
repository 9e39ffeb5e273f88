//! `examples/fetch.rs`, against a server that gives one scripted response.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::{fs, thread};

use super::{example, names_in, noise};
use crate::ran::{Ran, run};

/// Gives the run, and the request's first line. `url` has PORT for the port.
fn fetch(card: &Path, url: &str, response: Vec<u8>) -> (Ran, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = url.replace("PORT", &listener.local_addr().unwrap().port().to_string());
    let (sender, first_line) = std::sync::mpsc::channel();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        sender.send(head[0].clone()).unwrap();
        // The example may hang up first.
        let _ = stream.write_all(&response);
    });
    let ran = run(example("fetch", card).args([&url, "saved.bin"]));
    (ran, first_line.try_recv().unwrap_or_default())
}

#[test]
fn a_whole_response_is_saved_and_any_other_leaves_the_old_file() {
    let card = tempfile::tempdir().unwrap();
    let (card, bytes) = (card.path(), noise(1, 300_000));
    let saved = || fs::read(card.join("saved.bin")).unwrap();

    let head = b"HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n";
    let typed = " localhost:PORT/a b\r\nX: é#part\n";
    let (ran, request) = fetch(card, typed, [head, &bytes[..], b"surplus"].concat());
    ran.succeeds().prints("saved 300000 bytes");
    assert_eq!(request, "GET /a%20b%0D%0AX:%20%C3%A9 HTTP/1.1");
    assert!(saved() == bytes);

    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n";
    for (scheme, response, complaint) in [
        (
            "http",
            "HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n",
            "status 404",
        ),
        (
            "http",
            "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
            "broke off",
        ),
        ("http", chunked, "broke off"),
        ("http", chunked.trim_end_matches("w\r\n"), "broke off"),
        ("https", "", "must be http://"),
    ] {
        let (ran, _) = fetch(
            card,
            &format!("{scheme}://127.0.0.1:PORT/"),
            response.into(),
        );
        ran.exits_with(1).prints(complaint);
        assert!(saved() == bytes);
        assert_eq!(names_in(card), ["saved.bin"]);
    }

    let (ran, request) = fetch(
        card,
        "127.0.0.1:PORT?from=http://a/",
        format!("{chunked}0\r\n\r\n").into(),
    );
    ran.succeeds();
    assert_eq!(request, "GET /?from=http://a/ HTTP/1.1");
    assert_eq!(saved(), b"new");
}
