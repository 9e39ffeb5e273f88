//! The default `main!` with files, sockets, names and sleeps. Only its stacks are measured.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::net::TcpStream;
use leveret::time::{Duration, timeout};
use leveret::{Result, fs};

async fn download() -> Result<()> {
    let mut stream = TcpStream::connect("localhost:3027").await?;
    let mut buffer = [0; 64];
    let count = timeout(Duration::from_secs(1), stream.read(&mut buffer)).await??;
    fs::write("download.bin", &buffer[..count]).await
}

leveret::main!(download);
