//! A long transfer each way, with a peer that never holds it up.

use core::net::{Ipv4Addr, SocketAddrV4};

use harness::{Side, report};
use leveret::Result;
use leveret::net::TcpStream;
use leveret::test::{Behaviour, Model};
use leveret::time::{Instant, TICKS_PER_SECOND};

use crate::blocking::Session;

const PEER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 9);
const BYTES: usize = 8 << 20;
const CHUNK: usize = 16 << 10;

/// Repeats `step`, which gives how many bytes it moved, and reports KiB a second.
async fn rate(row: &str, side: Side, mut step: impl AsyncFnMut() -> Result<usize>) -> Result<()> {
    let (start, mut moved) = (Instant::now(), 0);
    while moved < BYTES {
        moved += step().await?;
    }
    let ticks = Instant::now().ticks() - start.ticks();
    report(
        row,
        side,
        (moved as u64 * TICKS_PER_SECOND) >> 10,
        ticks as u32,
    );
    Ok(())
}

pub async fn run() -> Result<()> {
    let model = Model::connect()?;
    model
        .network()
        .listen(PEER, Behaviour::Source(BYTES as u32));
    let chunk = &mut [0; CHUNK];

    let mut stream = TcpStream::connect(PEER).await?;
    rate("tcp_bulk", Side::Leveret, async || stream.read(chunk).await).await?;
    rate("tcp_bulk_send", Side::Leveret, async || {
        stream.write(chunk).await
    })
    .await?;

    let session = Session::open()?;
    let socket = session.connect(PEER);
    rate("tcp_bulk", Side::Baseline, async || Ok(socket.read(chunk))).await?;
    rate("tcp_bulk_send", Side::Baseline, async || {
        Ok(socket.write(chunk))
    })
    .await?;
    Ok(leveret::shutdown()?)
}
