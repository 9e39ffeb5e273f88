//! Copies the tree `sdmc:/in` to `sdmc:/out`, several files at once.
//!
//! Files that exist are replaced. What cannot be copied is named, and the rest goes on.
#![no_std]
#![cfg_attr(not(test), no_main)]

use core::cell::Cell;
use core::fmt::Write;

use heapless::{String, Vec};
use leveret::fs::{self, File, ReadDir};
use leveret::future::{join, join_array, select};
use leveret::sync::Channel;
use leveret::time::{Duration, Instant, Ticker};
use leveret::{Error, ErrorKind, Result, println};
use static_cell::ConstStaticCell;

const FROM: &str = "sdmc:/in";
const TO: &str = "sdmc:/out";
const AT_ONCE: usize = 4;

/// Only so many listings stay open on the way down. Deeper ones are opened again on the way up.
const OPEN_LISTINGS: usize = 7;
/// A path has room for no more, as each takes a slash and a letter.
const DEEPEST: usize = 128;

static BUFFERS: ConstStaticCell<[[u8; 128 * 1024]; AT_ONCE]> = ConstStaticCell::new([[0; _]; _]);

/// Room for the longest path as UTF-8.
type Path = String<768>;

fn joined(parts: [&str; 3]) -> Result<Path> {
    let [first, second, third] = parts;
    let mut path = Path::new();
    let too_long = Error::new(ErrorKind::InvalidFilename, "the path is too long");
    write!(path, "{first}{second}{third}").map_err(|_| too_long)?;
    Ok(path)
}

/// Paths here are relative to both trees, and have a slash before each name.
fn under(root: &str, path: &str) -> Result<Path> {
    joined([root, "", path])
}

#[derive(Default)]
struct Totals {
    files: Cell<u32>,
    bytes: Cell<u64>,
    failures: Cell<u32>,
}

impl Totals {
    fn fail(&self, path: &str, error: Error) {
        println!("cannot copy {FROM}{path}: {error}");
        self.failures.update(|count| count + 1);
    }

    fn print(&self, label: &str, start: Instant) {
        let (files, bytes) = (self.files.get(), self.bytes.get());
        let millis = start.elapsed().as_millis().max(1) as u64;
        let speed = bytes * 1000 / 1024 / millis;
        println!("{label} {files} files, {bytes} bytes in {millis} ms ({speed} KiB/s)");
    }
}

/// A folder that the walk is in.
struct Level {
    listing: Option<ReadDir>,
    entries_seen: usize,
    path_length: usize,
}

impl Level {
    async fn enter(path: &str) -> Result<Self> {
        let listing = fs::read_dir(&under(FROM, path)?).await?;
        fs::create_dir_all(&under(TO, path)?).await?;
        Ok(Self {
            listing: Some(listing),
            entries_seen: 0,
            path_length: path.len(),
        })
    }

    /// The path of the next entry, and whether it is a folder.
    async fn next(&mut self, folder: &str) -> Result<Option<(Path, bool)>> {
        let listing = match &mut self.listing {
            Some(listing) => listing,
            closed => {
                let listing = closed.insert(fs::read_dir(&under(FROM, folder)?).await?);
                for _ in 0..self.entries_seen {
                    listing.next_entry().await?;
                }
                listing
            }
        };
        let Some(entry) = listing.next_entry().await? else {
            return Ok(None);
        };
        self.entries_seen += 1;
        let path = joined([folder, "/", entry.file_name()])?;
        Ok(Some((path, entry.metadata().is_dir())))
    }
}

/// Makes every folder, and sends the path of every file.
async fn walk(top: Level, files: &Channel<Path, AT_ONCE>, totals: &Totals) {
    let (mut levels, mut path) = (Vec::<Level, DEEPEST>::from_iter([top]), Path::new());
    loop {
        let is_deep = levels.len() > OPEN_LISTINGS;
        let Some(level) = levels.last_mut() else {
            return files.close();
        };
        path.truncate(level.path_length);
        match level.next(&path).await {
            Ok(Some((folder, true))) => {
                level.listing.take_if(|_| is_deep);
                path = folder;
                match Level::enter(&path).await {
                    Ok(level) => levels.extend([level]),
                    Err(error) => totals.fail(&path, error),
                }
            }
            Ok(Some((file, false))) => files.send(file).await.expect("only the walk closes it"),
            Ok(None) => levels.truncate(levels.len() - 1),
            Err(error) => {
                totals.fail(&path, error);
                levels.pop();
            }
        }
    }
}

/// Gives the buffer back whatever happens.
async fn pump(
    from: &mut File,
    to: &mut File,
    mut buffer: &'static mut [u8],
    totals: &Totals,
) -> (Result<()>, &'static mut [u8]) {
    loop {
        let (read, written);
        (read, buffer) = from.read_owned(buffer, ..).await;
        let Ok(count) = read else {
            return (read.map(drop), buffer);
        };
        (written, buffer) = to.write_owned(buffer, ..count).await;
        if written.is_ok() {
            totals.bytes.update(|bytes| bytes + count as u64);
        }
        if written.is_err() || count < buffer.len() {
            return (written, buffer);
        }
    }
}

async fn copy_file(path: &str, buffer: &mut &'static mut [u8], totals: &Totals) -> Result<()> {
    let mut from = File::open(&under(FROM, path)?).await?;
    let mut to = File::create(&under(TO, path)?).await?;
    let outcome;
    (outcome, *buffer) = pump(&mut from, &mut to, core::mem::take(buffer), totals).await;
    outcome.and(to.close().await)
}

async fn copy_files(
    mut buffer: &'static mut [u8],
    files: &Channel<Path, AT_ONCE>,
    totals: &Totals,
) {
    while let Ok(path) = files.recv().await {
        match copy_file(&path, &mut buffer, totals).await {
            Ok(()) => totals.files.update(|count| count + 1),
            Err(error) => totals.fail(&path, error),
        }
    }
}

async fn show_progress(totals: &Totals, start: Instant) {
    let mut ticker = Ticker::every(Duration::from_secs(1));
    loop {
        ticker.next().await;
        totals.print("so far", start);
    }
}

async fn app() -> Result<()> {
    let (files, totals, start) = (Channel::new(), Totals::default(), Instant::now());
    let top = Level::enter("").await;
    let top = top.inspect_err(|_| println!("cannot copy {FROM} to {TO}"))?;

    let buffers = BUFFERS.take().each_mut();
    let copiers = join_array(buffers.map(|buffer| copy_files(buffer, &files, &totals)));
    let copying = join(walk(top, &files, &totals), copiers);
    select(copying, show_progress(&totals, start)).await;

    totals.print("copied", start);
    match totals.failures.get() {
        0 => Ok(()),
        _ => Err(Error::new(ErrorKind::Other, "not everything was copied")),
    }
}

leveret::main!(app);
