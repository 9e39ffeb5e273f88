//! The rows `tls_handshake`, `tls_stall`, `tls_heap` and `tls_bulk`.
//!
//! The client uses a real socket. The server is rustls in this same program, behind one of the
//! model's peers, and its time and memory are left out.
#![no_std]
#![no_main]

extern crate alloc;

mod meter;
mod server;

use alloc::vec;
use core::hint::black_box;

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use leveret::system::DateTime;
use leveret::test::{Behaviour, Model, Peer};
use leveret::time::TICKS_PER_SECOND;
use leveret::{Result, println};
use leveret_tls::Connector;
use leveret_tls::rustls::CipherSuite;
use server::{ADDRESS, RECORD, Served};

/// The start of 2030.
const NOW: DateTime = DateTime::from_timestamp_millis(1_893_456_000_000);
const BULK_BYTES: usize = 32 * RECORD;

fn report(row: &str, side: &str, total: u64, count: u64) {
    println!("result {row} {side} {total} {count}");
}

fn report_rate(side: &str, ticks: u64) {
    let kib = (BULK_BYTES >> 10) as u64;
    report("tls_bulk", side, kib * TICKS_PER_SECOND, ticks);
}

struct Ticks {
    handshake: u64,
    download: u64,
}

/// Connects, downloads so many bytes from a server that has only `suite`, and uploads two records.
async fn visit(
    listener: &Peer<'_>,
    suite: CipherSuite,
    bytes: usize,
    chunk: &mut [u8],
) -> Result<Ticks> {
    let socket = Served::connect(listener, suite, bytes).await?;
    let mut connector = Connector::new();
    connector.add_roots(include_bytes!("../chain/root.der"))?;

    let start = meter::ticks();
    let mut stream = connector.handshake("bench.invalid", socket).await?;
    let connected = meter::ticks();
    // A short first read, as of a header, has the stream keep the rest of a record.
    let mut received = stream.read(&mut chunk[..64]).await?;
    while received < bytes {
        let count = stream.read(chunk).await?;
        assert!(count > 0, "the download ended early");
        received += count;
    }
    let downloaded = meter::ticks();
    stream.write_all(chunk).await?;
    stream.write_all(chunk).await?;
    // Every buffer is now at its largest, and one more record comes in answer.
    assert_eq!(stream.read(&mut chunk[..64]).await?, 64);
    Ok(Ticks {
        handshake: connected - start,
        download: downloaded - connected,
    })
}

/// The ticks that decrypting the download takes, in place and with nothing else.
fn bare_cipher(record: &mut [u8]) -> u64 {
    let (cipher, nonce) = (ChaCha20Poly1305::new(&[1; 32].into()), [2; 12].into());
    // A record's header is authenticated with it.
    let header = black_box(&[3; 5][..]);
    let time_a_record = |_| {
        let tag = cipher.encrypt_inout_detached(&nonce, header, record.into());
        let (start, record) = (meter::ticks(), black_box(&mut *record));
        let opened = cipher.decrypt_inout_detached(&nonce, header, record.into(), &tag.unwrap());
        black_box(opened).unwrap();
        meter::ticks() - start
    };
    (0..BULK_BYTES / RECORD).map(time_a_record).sum()
}

async fn app() -> Result<()> {
    let model = Model::connect()?;
    model.set_date_time(NOW);
    let listener = model.network().listen(ADDRESS, Behaviour::Manual);
    let mut chunk = meter::aside(|| vec![0; RECORD]);

    let (ticks, longest_poll) = meter::longest_poll(async {
        let fastest = CipherSuite::TLS13_CHACHA20_POLY1305_SHA256;
        let slowest = CipherSuite::TLS13_AES_256_GCM_SHA384;
        let ticks = visit(&listener, fastest, BULK_BYTES, &mut chunk).await?;
        visit(&listener, slowest, 2 * RECORD, &mut chunk).await?;
        Ok::<_, leveret::Error>(ticks)
    })
    .await;
    let ticks = ticks?;

    report("tls_handshake", "Leveret", ticks.handshake, 1);
    report("tls_stall", "Leveret", longest_poll, 1);
    report("tls_heap", "Leveret", meter::peak_bytes() as u64, 1);
    report_rate("Leveret", ticks.download);
    report_rate("Baseline", bare_cipher(&mut chunk));
    Ok(())
}

leveret::main!(app);
