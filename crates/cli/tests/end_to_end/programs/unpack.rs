//! Copies what the RomFS has in `assets` to the card, by owned and by borrowed reads.
#![no_std]
#![cfg_attr(not(test), no_main)]

use core::fmt::Write;

use heapless::String;
use leveret::Result;
use leveret::fs::{self, File};
use static_cell::ConstStaticCell;

static BUFFER: ConstStaticCell<[u8; 256 * 1024]> = ConstStaticCell::new([0; _]);

fn path(folder: &str, name: &str) -> String<256> {
    let mut path = String::new();
    write!(path, "{folder}/{name}").unwrap();
    path
}

async fn app() -> Result<()> {
    fs::create_dir("owned").await?;
    fs::create_dir("borrowed").await?;
    let mut buffer = &mut BUFFER.take()[..];
    let mut assets = fs::read_dir("romfs:/assets").await?;
    while let Some(entry) = assets.next_entry().await? {
        let name = entry.file_name();
        let source = path("romfs:/assets", name);
        fs::write(&path("borrowed", name), fs::read(&source, buffer).await?).await?;

        buffer.fill(0);
        let count;
        (count, buffer) = File::open(&source).await?.read_owned(buffer, ..).await;
        fs::write(&path("owned", name), &buffer[..count?]).await?;
    }
    Ok(())
}

leveret::main!(app);
