//! TCP.

mod halves;
mod listener;
mod stream;
mod transfer;

pub use halves::{ReadHalf, WriteHalf};
pub use listener::TcpListener;
pub use stream::TcpStream;
