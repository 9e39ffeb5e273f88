//! What the card does at the end of a file, and with two requests at once.

use leveret::future::join;
use leveret::horizon::Handle;
use leveret::ipc::{Client, MappedMut, ProcessId, Static};
use leveret::time::{Duration, Instant};
use leveret::{Result, commands, fs};

use crate::latency::csv::FOLDER;
use crate::latency::report::Report;

const FILES: [&str; 2] = ["/leveret/latency-1.tmp", "/leveret/latency-2.tmp"];
const FILE_BYTES: usize = 16 * 1024;

commands! {
    struct Initialize = 0x0801_0002 { pid: ProcessId };
    struct OpenArchive<'a> = 0x080C_00C2 { id: u32, path: [u32; 2], text: Static<'a, 0> } -> u64;
    struct CloseArchive = 0x080E_0080 { archive: u64 };
    struct OpenFile<'a> = 0x0802_01C2 {
        transaction: u32,
        archive: u64,
        path: [u32; 2],
        flags: u32,
        attributes: u32,
        text: Static<'a, 0>,
    } -> Handle;
    struct Read<'a> = 0x0802_00C2 { offset: u64, size: u32, into: MappedMut<'a> } -> u32;
    struct SetSize = 0x0805_0080 { size: u64 };
    struct Close = 0x0808_0000 {};
}

pub async fn settle(report: &mut Report) {
    let mut buffers = [[0xA5; FILE_BYTES]; 2];
    let made = make_files(&buffers[0]).await;
    report.switch(
        "12 the card serves one request",
        made.and(serves_one(&mut buffers).await),
    );
    let past_the_end = made.and_then(|()| with_file(reads_nothing_past_the_end));
    report.switch("10 a read past the end gives 0", past_the_end);
    let gaps = made.and_then(|()| with_file(gap_is_stale));
    report.switch("11 gaps hold stale bytes", gaps);
    for file in FILES {
        // It fails only for a file that could not be made.
        let _ = fs::remove_file(file).await;
    }
}

async fn make_files(contents: &[u8]) -> Result<()> {
    fs::create_dir_all(FOLDER).await?;
    for file in FILES {
        fs::write(file, contents).await?;
    }
    Ok(())
}

async fn serves_one([first, second]: &mut [[u8; FILE_BYTES]; 2]) -> Result<bool> {
    let (mut alone, mut together) = (Duration::MAX, Duration::MAX);
    for _ in 0..5 {
        let start = Instant::now();
        fs::read(FILES[0], first).await?;
        alone = alone.min(start.elapsed());

        let start = Instant::now();
        let (one, other) = join(fs::read(FILES[0], first), fs::read(FILES[1], second)).await;
        together = together.min(start.elapsed());
        one.and(other)?;
    }
    Ok(2 * together > 3 * alone)
}

/// Leveret hides these two answers, so this asks the service itself.
fn with_file(probe: fn(&Client) -> Result<bool>) -> Result<bool> {
    const SD_CARD: u32 = 9;
    const EMPTY: u32 = 1;
    const UTF_16: u32 = 4;
    const READ_AND_WRITE: u32 = 3;
    // SAFETY: the commands above name memory only through their buffers.
    let service = unsafe { Client::connect("fs:USER") }?;
    service.blocking_call(Initialize { pid: ProcessId(0) })?;
    let archive = service.blocking_call(OpenArchive {
        id: SD_CARD,
        path: [EMPTY, 1],
        text: Static(&[0]),
    })?;
    let units = FILES[0].encode_utf16().chain([0]);
    let path: heapless::Vec<u8, 64> = units.flat_map(u16::to_le_bytes).collect();
    let opened = service.blocking_call(OpenFile {
        transaction: 0,
        archive,
        path: [UTF_16, path.len() as u32],
        flags: READ_AND_WRITE,
        attributes: 0,
        text: Static(&path),
    });
    let answer = opened.map(Client::from).and_then(|file| {
        let answer = probe(&file);
        file.blocking_call(Close {}).and(answer)
    });
    service.blocking_call(CloseArchive { archive }).and(answer)
}

fn read(file: &Client, offset: usize, into: &mut [u8]) -> Result<u32> {
    let (offset, size) = (offset as u64, into.len() as u32);
    file.blocking_call(Read {
        offset,
        size,
        into: MappedMut(into),
    })
}

fn reads_nothing_past_the_end(file: &Client) -> Result<bool> {
    Ok(read(file, 2 * FILE_BYTES, &mut [0; 512]) == Ok(0))
}

/// The file is likely to get back the clusters that it has just given up.
fn gap_is_stale(file: &Client) -> Result<bool> {
    for size in [0, FILE_BYTES as u64] {
        file.blocking_call(SetSize { size })?;
    }
    let mut gap = [0; 512];
    read(file, 0, &mut gap)?;
    Ok(gap != [0; 512])
}
