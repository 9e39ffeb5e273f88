//! TCP.

mod halves;
mod listener;
mod stream;
mod transfer;
mod unread;
mod whole;

pub use halves::{ReadHalf, WriteHalf};
pub use listener::TcpListener;
pub use stream::TcpStream;
pub(super) use unread::Store;
