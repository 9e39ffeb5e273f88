//! Streaming a file, 64 KiB at a time, beside a thread that calls the service itself.
#![no_std]
#![cfg_attr(not(test), no_main)]

use harness::{Side, report};
use leveret::fs::File;
use leveret::horizon::Handle;
use leveret::ipc::{Client, MappedMut, ProcessId, Static};
use leveret::time::Instant;
use leveret::{Result, commands};
use static_cell::ConstStaticCell;

const PATH: &str = "/stream.bin";
const SIZE: usize = 16 << 20;
const PIECE: usize = 64 << 10;

static BUFFER: ConstStaticCell<[u8; PIECE]> = ConstStaticCell::new([0; _]);

commands! {
    struct Initialize = 0x0801_0002 { client: ProcessId };
    struct OpenFileDirectly<'a> = 0x0803_0204 {
        words: [u32; 8],
        archive: Static<'a, 2>,
        path: Static<'a, 0>,
    } -> Handle;
    struct Read<'a> = 0x0802_00C2 { offset: u64, size: u32, into: MappedMut<'a> } -> u32;
    struct Close = 0x0808_0000 {};
}

/// Prints a speed in KiB/s.
fn report_speed(row: &str, side: Side, bytes: usize, start: Instant, end: Instant) {
    assert_eq!(bytes, SIZE);
    let micros = (end - start).as_micros() as u32;
    report(row, side, bytes as u64 / 1024 * 1_000_000, micros);
}

fn blocking(buffer: &mut [u8]) -> Result<()> {
    const SD_CARD: u32 = 9;
    const EMPTY: u32 = 1;
    const ASCII: u32 = 3;
    const FOR_READING: u32 = 1;
    let path = b"/stream.bin\0";

    // SAFETY: these commands touch only the buffers that they are given.
    let service = unsafe { Client::connect("fs:USER") }?;
    let client = ProcessId::default();
    service.blocking_call(Initialize { client })?;
    let file = Client::from(service.blocking_call(OpenFileDirectly {
        words: [
            0,
            SD_CARD,
            EMPTY,
            1,
            ASCII,
            path.len() as u32,
            FOR_READING,
            0,
        ],
        archive: Static(&[0]),
        path: Static(path),
    })?);

    let (start, mut bytes) = (Instant::now(), 0);
    for _ in 0..SIZE / PIECE {
        bytes += file.blocking_call(Read {
            offset: bytes as u64,
            size: PIECE as u32,
            into: MappedMut(buffer),
        })? as usize;
    }
    let end = Instant::now();
    for row in ["file_owned", "file_borrowed"] {
        report_speed(row, Side::Baseline, bytes, start, end);
    }
    file.blocking_call(Close {})
}

async fn borrowed(buffer: &mut [u8]) -> Result<()> {
    let mut file = File::open(PATH).await?;
    let start = Instant::now();
    for _ in 0..SIZE / PIECE {
        file.read_exact(buffer).await?;
    }
    let (end, bytes) = (Instant::now(), file.stream_position().await? as usize);
    report_speed("file_borrowed", Side::Leveret, bytes, start, end);
    Ok(())
}

async fn owned(mut buffer: &'static mut [u8]) -> Result<()> {
    let mut file = File::open(PATH).await?;
    let (start, mut bytes) = (Instant::now(), 0);
    for _ in 0..SIZE / PIECE {
        let count;
        (count, buffer) = file.read_owned(buffer, ..).await;
        bytes += count?;
    }
    report_speed("file_owned", Side::Leveret, bytes, start, Instant::now());
    Ok(())
}

async fn run() -> Result<()> {
    let mut file = File::create(PATH).await?;
    file.set_len(SIZE as u64).await?;
    file.close().await?;

    let buffer = BUFFER.take();
    blocking(buffer)?;
    borrowed(buffer).await?;
    owned(buffer).await
}

leveret::main!(run, life_cycle = false);
