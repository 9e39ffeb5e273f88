//! Leveret's example `fetch`.

use crate::certificates::{ECDSA_CHAIN, RSA_CHAIN};
use crate::client::{Console, Ran};
use crate::server::{Server, noise};

const NEW: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nnew";

fn fetch(console: &Console, url: &str) -> Ran {
    console.run("fetch", &[url, "saved", "--root", "roots.pem"])
}

fn redirect(status: u16, location: &str) -> String {
    format!("HTTP/1.1 {status} Moved\r\nlocation: {location}\r\nContent-Length: 0\r\n\r\n")
}

/// A plain server and one with TLS, with their URLs.
fn both_servers() -> [(Server, String); 2] {
    [
        ("http", None),
        ("https", Some((&RSA_CHAIN.leaf, "TLSv1_3"))),
    ]
    .map(|(scheme, tls)| {
        let server = Server::python(tls);
        let url = format!("{scheme}://localhost:{}", server.port);
        (server, url)
    })
}

#[test]
fn a_whole_response_is_saved_and_any_other_leaves_the_old_file() {
    let bytes = noise(300_000);
    let head = b"HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n";
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n";
    let failures = [
        ("HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n", "status 404"),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
            "broke off",
        ),
        (chunked, "broke off"),
        (chunked.trim_end_matches("w\r\n"), "broke off"),
        ("HTTP/1.1 302 Found\r\n\r\n", "names no place"),
        ("hello\r\n\r\n", "not HTTP"),
    ];
    for (server, url) in both_servers() {
        let mut responses = vec![[head, &bytes[..], b"surplus"].concat()];
        responses.extend(failures.map(|(response, _)| response.into()));
        responses.push(format!("{chunked}0\r\n\r\n").into());
        server.answers(responses);

        let console = Console::new();
        let ran = fetch(&console, &url);
        ran.succeeds()
            .prints(" of 293 KiB (")
            .prints("saved 300000 bytes");
        server.prints(&format!("Host: localhost:{}", server.port));
        for (_, complaint) in failures {
            fetch(&console, &url).fails_with(complaint);
            assert!(console.file("saved") == bytes);
            assert_eq!(console.count_files(), 2);
        }
        fetch(&console, &url).succeeds();
        assert_eq!(console.file("saved"), b"new");
    }
}

#[test]
fn a_body_with_no_length_needs_the_closing_message_and_a_trusted_server() {
    let server = Server::python(Some((&ECDSA_CHAIN.leaf, "TLSv1_2")));
    server.answers([
        "HTTP/1.0 200 OK\r\n\r\nold",
        "HTTP/1.0 200 OK\r\n\r\nne<cut>",
    ]);
    let (console, url) = (Console::new(), format!("https://127.0.0.1:{}", server.port));
    fetch(&console, &url).succeeds();
    fetch(&console, &url).fails_with("without TLS's closing message");
    for (arguments, complaint) in [
        (&[][..], "no known root"),
        (
            &["--root=saved"],
            "cannot take roots from \"saved\": it holds no",
        ),
        (&["--root", "missing.pem"], "missing.pem"),
        (&["--root"], "usage"),
    ] {
        let ran = console.run("fetch", &[&[&url, "saved"], arguments].concat());
        ran.fails_with(complaint);
    }
    assert_eq!(console.file("saved"), b"old");
}

#[test]
fn redirects_are_followed_but_never_from_https_to_http() {
    let (console, [(plain, http), (secure, https)]) = (Console::new(), both_servers());
    plain.answers([redirect(301, &format!("{https}/a/b/c#part"))]);
    let mut responses = vec![
        redirect(302, "../d e?é"),
        redirect(307, &format!("//127.0.0.1:{}", secure.port)),
        NEW.into(),
        redirect(308, &http),
        redirect(303, "file:///saved"),
    ];
    responses.extend(vec![redirect(302, "/again"); 11]);
    secure.answers(responses);

    fetch(&console, &http).succeeds();
    secure.prints("GET /a/b/c HTTP/1.1");
    secure.prints("GET /a/d%20e?%C3%A9 HTTP/1.1");
    secure.prints("Host: 127.0.0.1:");
    for complaint in [
        "from HTTPS to HTTP",
        "it must be http",
        "more than 10 redirects",
    ] {
        fetch(&console, &https).fails_with(complaint);
    }
    assert_eq!(console.file("saved"), b"new");
}

#[test]
fn a_url_may_be_typed_loosely_and_stays_text() {
    let (console, server) = (Console::new(), Server::python(None));
    let fetch = |url: &str| fetch(&console, &url.replace("PORT", &server.port.to_string()));
    let accepted = [
        (
            " localhost:PORT/a b\r\nX: é#part\n",
            "/a%20b%0D%0AX:%20%C3%A9",
        ),
        ("127.0.0.1:PORT?from=http://a/", "/?from=http://a/"),
        (
            "<HTTP://LocalHost:PORT/100%/%41?a[]=1>",
            "/100%25/%41?a%5B%5D=1",
        ),
        ("localhost:PORT//a", "//a"),
    ];
    server.answers(accepted.map(|_| NEW));
    for (url, target) in accepted {
        fetch(url).succeeds();
        assert_eq!(server.prints("GET"), format!("GET {target} HTTP/1.1"));
    }
    for (url, complaint) in [
        ("", "it must be http"),
        ("ftp://localhost:PORT/", "it must be http"),
        ("https:/localhost:PORT/", "it must be http"),
        ("https//localhost:PORT/", "it must be http"),
        ("http://localhost:99999/", "at most 65535"),
        ("http://me:secret@localhost:PORT/", "not supported"),
        ("http://localhost\r\nX:PORT/", "a name in ASCII"),
        ("http://[::1]/", "it must be http"),
    ] {
        fetch(url).fails_with(complaint);
    }
}
