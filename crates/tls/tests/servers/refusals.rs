//! Whom the client trusts.

use std::fs;

use crate::certificates::{
    CA, Certificate, ECDSA_CHAIN, HOUR, LOCALHOST, NOW, P256, RSA, RSA_CHAIN,
};
use crate::client::{Console, Ran};
use crate::server::Server;

fn connect(console: &Console, leaf: &Certificate, steps: &[&str]) -> Ran {
    console.probe(Server::openssl(leaf, "").port, steps)
}

#[test]
fn a_bad_chain_is_refused_with_its_cause_in_both_versions() {
    let (console, issuer) = (Console::new(), &RSA_CHAIN.intermediate);
    let stranger = Certificate::new(None, P256, CA, NOW, "-md sha256");
    let old_issuer = RSA_CHAIN.root.issue(P256, CA, -99 * HOUR..-50 * HOUR);
    let for_clients = format!("{LOCALHOST}\nextendedKeyUsage = clientAuth");
    let only_elsewhere = format!("{CA}\nnameConstraints = permitted;DNS:a.test");
    let only_elsewhere = RSA_CHAIN.root.issue(P256, &only_elsewhere, NOW);
    let alone = issuer.issue(P256, LOCALHOST, NOW);
    fs::write(alone.file("issuers.pem"), "").unwrap();
    // It has a real intermediate's name, but not its key.
    let impostor = RSA_CHAIN.root.issue(RSA, CA, NOW);
    let real_chain = impostor.text("chain.pem");
    impostor.shell(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out new.pem \
        -subj \"$(openssl x509 -in cert.pem -noout -subject -nameopt compat | cut -d= -f2-)\"
        mv new.pem cert.pem",
    );
    let forged = impostor.issue(P256, LOCALHOST, NOW);
    assert_eq!(forged.text("issuers.pem"), real_chain);

    for (leaf, cause) in [
        (
            issuer.issue(P256, "subjectAltName = DNS:a.test, DNS:*.localhost", NOW),
            "cannot trust localhost with a certificate for a.test",
        ),
        (
            issuer.issue(P256, "keyUsage = digitalSignature", NOW),
            "subjectAltName",
        ),
        (
            issuer.issue(P256, LOCALHOST, -99 * HOUR..-50 * HOUR),
            "has expired",
        ),
        (old_issuer.issue(P256, LOCALHOST, NOW), "has expired"),
        (stranger.issue(P256, LOCALHOST, NOW), "no known root"),
        (alone, "send its intermediates"),
        (
            RSA_CHAIN.leaf.issue(P256, LOCALHOST, NOW),
            "not a certificate authority",
        ),
        (
            ECDSA_CHAIN.leaf.issue(P256, LOCALHOST, NOW),
            "not a certificate authority",
        ),
        (forged, "a signature is wrong"),
        (issuer.issue("rsa:1024", LOCALHOST, NOW), "under 2048 bits"),
        (
            Certificate::new(Some(issuer), P256, LOCALHOST, NOW, "-md sha1"),
            "with SHA-2",
        ),
        (
            issuer.issue(P256, &for_clients, NOW),
            "not meant for a server",
        ),
        (
            only_elsewhere.issue(P256, LOCALHOST, NOW),
            "NameConstraintViolation",
        ),
    ] {
        for version in ["-tls1_2", "-tls1_3"] {
            let server = Server::openssl(&leaf, &format!("{version} -cipher ALL@SECLEVEL=0"));
            console.probe(server.port, &[]).fails_with(cause);
            server.prints("SSL alert number");
        }
    }
}

#[test]
fn by_default_only_the_public_roots_are_trusted() {
    let (console, server) = (Console::new(), Server::openssl(&RSA_CHAIN.leaf, ""));
    let port = server.port.to_string();
    let connect = |host| console.run("probe", &[host, &port, "defaults"]);
    connect("127.0.0.1").fails_with("cannot trust 127.0.0.1: its certificate leads to no known");
    connect("https://localhost").fails_with("with no scheme, port or path");
}

#[test]
fn dates_allow_for_every_time_zone_and_no_more() {
    let (mut console, issuer) = (Console::new(), &RSA_CHAIN.intermediate);
    let brief = issuer.issue(P256, LOCALHOST, -HOUR / 4..HOUR / 4);
    // In `TZ`, the sign is that of the way back to UTC.
    for zone in ["EAST-14", "WEST+12"] {
        console.zone = zone;
        connect(&console, &brief, &[]).succeeds();
    }
    for (zone, cause) in [("EAST-15", "has expired"), ("WEST+13", "is not valid yet")] {
        console.zone = zone;
        let today = || brief.shell(&format!("TZ={zone} date +%F"));
        let (before, ran) = (today(), connect(&console, &brief, &[]));
        ran.fails_with(cause).prints("clock needs setting");
        if before == today() {
            let today = String::from_utf8(before).unwrap();
            ran.prints(&format!("the console believes that it is {}", today.trim()));
        }
    }
}

#[test]
fn a_pin_narrows_trust_and_never_widens_it() {
    let (console, chain) = (Console::new(), &*RSA_CHAIN);
    let pin = |certificate: &Certificate| format!("pin=sha256//{}", certificate.pin());
    let other = pin(&ECDSA_CHAIN.intermediate);
    for pinned in [&chain.leaf, &chain.intermediate, &chain.root] {
        connect(&console, &chain.leaf, &[&other, &pin(pinned)]).succeeds();
    }

    // The pinned certificate is sent, but is no part of the chain.
    let leaf = chain.intermediate.issue(P256, LOCALHOST, NOW);
    let padded = leaf.text("issuers.pem") + &ECDSA_CHAIN.intermediate.text("cert.pem");
    fs::write(leaf.file("issuers.pem"), padded).unwrap();
    let ran = connect(&console, &leaf, &[&other]);
    ran.fails_with("no key of its chain is pinned")
        .prints(&leaf.pin());

    let expired = chain.root.issue(P256, LOCALHOST, -99 * HOUR..-50 * HOUR);
    connect(&console, &expired, &[&pin(&expired)]).fails_with("has expired");
    console.probe(0, &["pin=abcd"]).fails_with("44 characters");
}

#[test]
fn a_self_signed_certificate_can_be_its_own_root_and_is_still_checked() {
    let console = Console::new();
    let as_root = |extensions: &str, valid, more: &[&str]| {
        let own = Certificate::new(None, P256, extensions, valid, "-md sha256");
        console.put("own.pem", own.text("cert.pem"));
        (
            connect(&console, &own, &[&["root=own.pem"], more].concat()),
            own,
        )
    };
    let other_pin = format!("pin={}", RSA_CHAIN.root.pin());
    for role in ["", CA] {
        let extensions = format!("{role}\n{LOCALHOST}");
        let (ran, own) = as_root(&extensions, NOW, &[]);
        ran.succeeds();
        connect(&console, &own, &[]).fails_with("self-signed");
        let (ran, _) = as_root(&extensions, -99 * HOUR..-50 * HOUR, &[]);
        ran.fails_with("has expired");
        as_root(&extensions, NOW, &[&other_pin])
            .0
            .fails_with("pinned");
        let (ran, _) = as_root(&format!("{role}\nsubjectAltName = DNS:a.test"), NOW, &[]);
        ran.fails_with("another name");
    }
}

#[test]
fn a_root_is_read_however_it_was_saved() {
    let (console, root) = (Console::new(), &RSA_CHAIN.root);
    let (server, pem) = (Server::openssl(&RSA_CHAIN.leaf, ""), root.text("cert.pem"));
    let connect_with = |file: &[u8]| {
        console.put("roots.pem", file);
        console.probe(server.port, &[])
    };
    let from_windows = format!("\u{FEFF}{}", pem.replace('\n', "\r\n"));
    let utf16 = from_windows.encode_utf16().flat_map(u16::to_le_bytes);
    for file in [
        from_windows.clone().into(),
        utf16.collect(),
        format!("  {}", pem.replace('\n', " \n\t")).into(),
        (root.text("key.pem") + pem.trim()).into(),
        root.shell("openssl x509 -in cert.pem -text"),
        root.shell("openssl x509 -in cert.pem -outform der"),
    ] {
        connect_with(&file).succeeds();
    }
    for (file, message) in [
        (String::new(), "holds no certificate"),
        (root.text("key.pem"), "holds no certificate"),
        (pem.clone() + &pem[..500], "damaged or cut short"),
        (pem.replacen("MII", "AAA", 1), "damaged or cut short"),
    ] {
        connect_with(file.as_bytes()).fails_with(message);
    }
}
