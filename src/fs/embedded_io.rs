//! The traits of `embedded-io-async`. Each method is the inherent one of the same name.

use embedded_io_async as io;

use super::{AtomicFile, BufReader, BufWriter, File, SeekFrom};
use crate::{Error, ErrorKind, Result};

impl From<io::SeekFrom> for SeekFrom {
    fn from(place: io::SeekFrom) -> Self {
        match place {
            io::SeekFrom::Start(offset) => Self::Start(offset),
            io::SeekFrom::End(distance) => Self::End(distance),
            io::SeekFrom::Current(distance) => Self::Current(distance),
        }
    }
}

macro_rules! implement {
    ([$($generics:tt)*] $type:ty: $($trait:ident),+) => {
        impl<$($generics)*> io::ErrorType for $type {
            type Error = Error;
        }
        implement!(@each [$($generics)*] $type: $($trait)+);
    };
    (@each $generics:tt $type:ty: $($trait:ident)+) => {
        $(implement!(@$trait $generics $type);)+
    };
    (@Read [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> io::Read for $type {
            async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
                self.read(buffer).await
            }

            // The trait's own would lose its first bytes when it is dropped.
            async fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), io::ReadExactError<Error>> {
                let filled = self.read_exact(buffer).await;
                filled.map_err(|error| match error.kind() {
                    ErrorKind::UnexpectedEof => io::ReadExactError::UnexpectedEof,
                    _ => io::ReadExactError::Other(error),
                })
            }
        }
    };
    (@Write [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> io::Write for $type {
            async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
                self.write(bytes).await
            }

            async fn flush(&mut self) -> Result<()> {
                self.flush().await
            }
        }
    };
    (@Seek [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> io::Seek for $type {
            async fn seek(&mut self, to: io::SeekFrom) -> Result<u64> {
                self.seek(to.into()).await
            }
        }
    };
}

implement!([] File: Read, Write, Seek);
implement!([const BYTES: usize] BufReader<BYTES>: Read, Seek);
implement!([] BufWriter: Write, Seek);
implement!([] AtomicFile: Write, Seek);

impl<const BYTES: usize> io::BufRead for BufReader<BYTES> {
    async fn fill_buf(&mut self) -> Result<&[u8]> {
        self.fill_buf().await
    }

    fn consume(&mut self, count: usize) {
        self.consume(count);
    }
}
