//! `embedded-io-async`. Each method is the inherent one of the same name.

use embedded_io_async::{ErrorType, Read, ReadExactError, Write};

use crate::net::{ReadHalf, TcpStream, UdpSocket, WriteHalf};
use crate::{Error, ErrorKind, Result};

macro_rules! implement {
    (ErrorType for $($type:ty),*) => {$(
        impl ErrorType for $type {
            type Error = Error;
        }
    )*};
    (Read for $($type:ty),*) => {$(
        impl Read for $type {
            fn read(&mut self, buffer: &mut [u8]) -> impl Future<Output = Result<usize>> {
                self.read(buffer)
            }

            async fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), ReadExactError<Error>> {
                self.read_exact(buffer).await.map_err(|error| match error.kind() {
                    ErrorKind::UnexpectedEof => ReadExactError::UnexpectedEof,
                    _ => ReadExactError::Other(error),
                })
            }
        }
    )*};
    (Write for $($type:ty),*) => {$(
        impl Write for $type {
            fn write(&mut self, bytes: &[u8]) -> impl Future<Output = Result<usize>> {
                self.write(bytes)
            }

            fn write_all(&mut self, bytes: &[u8]) -> impl Future<Output = Result<()>> {
                self.write_all(bytes)
            }

            /// What has been written is with the service already.
            async fn flush(&mut self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

implement!(ErrorType for TcpStream, ReadHalf<'_>, WriteHalf<'_>, UdpSocket);
implement!(Read for TcpStream, ReadHalf<'_>);
implement!(Write for TcpStream, WriteHalf<'_>);
