//! Connections to servers that are trusted.

use std::net::TcpListener;
use std::thread;

use crate::certificates::{Certificate, ECDSA_CHAIN, LOCALHOST, NOW, P384, RSA_CHAIN};
use crate::client::Console;
use crate::server::{Damage, Server, VERSIONS, noise, relay};

/// `expected` is part of what the client prints about the connection.
#[track_caller]
fn download(leaf: &Certificate, options: &str, before: &[&str], receive: &str, expected: &str) {
    let (console, bytes) = (Console::new(), noise(40_000));
    let server = Server::openssl(leaf, &format!("-HTTP {options}"));
    server.put("file", &bytes);
    let steps = [before, &["say=GET /file HTTP/1.0", receive]].concat();
    let ran = console.probe(server.port, &steps);
    ran.succeeds().prints(expected);
    assert!(console.file("received") == bytes, "{options}");
}

#[test]
fn every_cipher_suite_works_with_its_kind_of_chain() {
    for (chain, kind) in [(&RSA_CHAIN, "RSA"), (&ECDSA_CHAIN, "ECDSA")] {
        for (suite, in_tls12) in [
            ("CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"),
            ("AES_128_GCM_SHA256", "AES128-GCM-SHA256"),
            ("AES_256_GCM_SHA384", "AES256-GCM-SHA384"),
        ] {
            let options = format!("-tls1_3 -ciphersuites TLS_{suite}");
            let expected = format!("TLSv1_3 TLS13_{suite}");
            download(&chain.leaf, &options, &[], "receive", &expected);
            let options = format!("-tls1_2 -cipher ECDHE-{kind}-{in_tls12}");
            let expected = format!("TLSv1_2 TLS_ECDHE_{kind}_WITH_{suite}");
            download(&chain.leaf, &options, &[], "receive", &expected);
        }
    }
}

#[test]
fn other_groups_and_signatures_work_and_chacha_is_preferred() {
    let p384 = ECDSA_CHAIN.root.issue(P384, LOCALHOST, NOW);
    let pss = "-md sha512 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest";
    let signed_by_pss = Certificate::new(Some(&RSA_CHAIN.root), P384, LOCALHOST, NOW, pss);
    for (leaf, options) in [
        // The server has to ask for another key.
        (&RSA_CHAIN.leaf, "-tls1_3 -groups P-256"),
        (&p384, "-tls1_3 -groups P-384"),
        (&p384, "-tls1_2 -groups P-384 -sigalgs ECDSA+SHA256"),
        (&RSA_CHAIN.leaf, "-tls1_2 -sigalgs RSA+SHA512"),
        (&signed_by_pss, ""),
    ] {
        download(leaf, options, &[], "receive", "CHACHA20");
    }
}

#[test]
fn records_and_messages_may_be_split_anywhere() {
    for (options, narrow) in [
        ("-tls1_3 -max_send_frag 512", "narrow=3"),
        ("-tls1_2 -max_send_frag 512", "narrow=7"),
        ("-tls1_3 -record_padding 4096", "narrow=16405"),
    ] {
        download(&RSA_CHAIN.leaf, options, &[narrow], "receive", "connected");
    }
}

#[test]
fn a_read_that_is_dropped_loses_nothing() {
    // A worker decrypts the long records of AES.
    for suite in ["CHACHA20_POLY1305_SHA256", "AES_128_GCM_SHA256"] {
        let (options, narrow) = (format!("-ciphersuites TLS_{suite}"), ["narrow=999"]);
        download(
            &RSA_CHAIN.leaf,
            &options,
            &narrow,
            "receive=dropping",
            suite,
        );
    }
}

#[test]
fn python_gets_the_name_the_protocol_an_upload_and_the_closing_message() {
    let (console, bytes) = (Console::new(), noise(100_000));
    console.put("upload", &bytes);
    for version in VERSIONS {
        for chain in [&RSA_CHAIN, &ECDSA_CHAIN] {
            let server = Server::python(Some((&chain.leaf, version)));
            server.answers(["<echo>"]);
            let steps = "offer=h2,chat say= say=100000 upload=upload receive close";
            let ran = console.probe(server.port, &Vec::from_iter(steps.split(' ')));
            ran.succeeds().prints(version).prints(" chat\n");
            assert!(console.file("received") == bytes);
            server.prints("SNI localhost");
            server.prints("closed in order");
        }
    }
}

#[test]
fn both_directions_carry_on_after_key_updates() {
    let server = Server::openssl(&ECDSA_CHAIN.leaf, "-tls1_3 -msg");
    let (port, steps) = (
        server.port,
        ["say=one", "hear=a\n", "say=two", "hear=b\n", "close"],
    );
    let client = thread::spawn(move || Console::new().probe(port, &steps));
    for (heard, said) in [("one", "a"), ("two", "b")] {
        while server.prints(heard) != heard {}
        // This asks the client to change its own key too.
        server.type_line("K");
        server.prints("SSL_do_handshake -> 1");
        server.type_line(said);
        let answer = server.prints("<<< TLS 1.3, Handshake");
        assert!(answer.ends_with("KeyUpdate"), "{answer}");
    }
    server.prints("close_notify");
    client.join().unwrap().succeeds();
}

#[test]
fn a_stream_that_is_cut_or_changed_is_an_error() {
    let (console, bytes) = (Console::new(), noise(40_000));
    for version in VERSIONS {
        let server = Server::python(Some((&RSA_CHAIN.leaf, version)));
        server.answers([&[&bytes[..], b"<cut>"].concat(), &bytes, &bytes]);
        let download = |port| console.probe(port, &["say=", "receive"]);

        download(server.port).fails_with("without TLS's closing message");
        assert!(console.file("received") == bytes);
        for (damage, message) in [
            (Damage::Cut, "without TLS's closing message"),
            (Damage::FlippedBit, "damaged or forged"),
        ] {
            download(relay(&server, damage, 30_000)).fails_with(message);
            assert!(console.file("received") == bytes[..16_384]);
        }
    }
    let server = Server::python(Some((&RSA_CHAIN.leaf, "TLSv1_3")));
    let port = relay(&server, Damage::Cut, 1000);
    (console.probe(port, &[])).fails_with("hung up during the TLS handshake");
}

#[test]
fn nothing_can_be_written_after_a_dropped_write_or_a_close() {
    let (console, server) = (Console::new(), Server::openssl(&RSA_CHAIN.leaf, ""));
    for (steps, message) in [
        (["drop-write", "say=more"], "dropped midway"),
        (["drop-write", "close"], "dropped midway"),
        (["close", "say=more"], "closed for writing"),
    ] {
        console.probe(server.port, &steps).fails_with(message);
    }
}

#[test]
fn a_server_that_cannot_be_spoken_to_says_why() {
    let console = Console::new();
    for (options, message) in [
        ("-tls1_1 -cipher ALL@SECLEVEL=0", "neither TLS 1.2 nor"),
        ("-tls1_2 -cipher AES128-SHA", "shares no cipher"),
        ("-alpn other", "none of the protocols"),
        ("-tls1_3 -Verify 1", "wants a client's certificate"),
    ] {
        let server = Server::openssl(&RSA_CHAIN.leaf, options);
        let ran = console.probe(server.port, &["offer=chat", "receive"]);
        ran.fails_with(message);
    }

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::scope(|scope| {
        let _server = scope.spawn(|| {
            let (mut client, _) = listener.accept().unwrap();
            std::io::copy(&mut &b"SSH-2.0\r\n"[..], &mut client).unwrap();
            let _ = std::io::copy(&mut client, &mut std::io::sink());
        });
        console.probe(port, &[]).fails_with("is not TLS");
    });
    (console.probe(port, &["hurry"])).fails_with("did not finish in time");
}

#[test]
fn reqwless_makes_two_requests_on_one_connection() {
    let server = Server::python(Some((&ECDSA_CHAIN.leaf, "TLSv1_3")));
    server.answers([
        "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\none<keep open>",
        "HTTP/1.1 200 OK\r\n\r\ntwo",
    ]);
    let (console, host) = (Console::new(), format!("localhost:{}", server.port));
    let get = |url: &str| console.probe(0, &[&format!("get={url}")]);
    let ran = get(&format!("https://{host}/api/"));
    ran.succeeds().prints("/first is one\n/second is two");
    server.prints("GET /api/first HTTP/1.1");
    server.prints(&format!("Host: {host}"));

    for url in [
        format!("http://{host}"),
        format!("https://{host}/a\r\nX: y"),
    ] {
        get(&url).fails_with("it must be https://");
    }
}
