//! TCP.

mod halves;
mod listener;
mod socket;
mod stream;
mod text;
mod transfer;
mod unread;
mod whole;

pub use halves::{ReadHalf, WriteHalf};
pub use listener::TcpListener;
pub use socket::TcpSocket;
pub use stream::TcpStream;
pub(super) use unread::Store;
