//! What the tasks and the drawing thread share.

use core::net::{IpAddr, SocketAddr};

use heapless::{Deque, String};
use leveret::sync::{Mutex, Notify};

pub const LINE_BYTES: usize = 160;

pub static BOARD: Mutex<Board> = Mutex::new(Board {
    address: None,
    messages: Deque::new(),
    count: 0,
});
pub static CHANGED: Notify = Notify::new();

#[derive(Clone)]
pub struct Board {
    /// `None` while there is no Wi-Fi.
    pub address: Option<SocketAddr>,
    /// As many as the screen can show, with the newest last.
    pub messages: Deque<Message, 8>,
    pub count: u32,
}

#[derive(Clone)]
pub struct Message {
    pub sender: IpAddr,
    pub text: String<LINE_BYTES>,
}

pub async fn set_address(address: Option<SocketAddr>) {
    BOARD.lock().await.address = address;
    CHANGED.notify_one();
}

/// Blank lines are left out. What is not UTF-8 becomes `?`, and control characters spaces.
pub async fn post(sender: IpAddr, line: &[u8]) {
    let mut text = String::new();
    for chunk in line.trim_ascii().utf8_chunks() {
        let characters = chunk
            .valid()
            .chars()
            .chain(chunk.invalid().first().map(|_| '?'));
        for character in characters {
            // The text is never longer than the line.
            let _ = text.push(if character.is_control() {
                ' '
            } else {
                character
            });
        }
    }
    if text.is_empty() {
        return;
    }
    let mut board = BOARD.lock().await;
    if board.messages.is_full() {
        board.messages.pop_front();
    }
    board.messages.extend([Message { sender, text }]);
    board.count = board.count.wrapping_add(1);
    CHANGED.notify_one();
}
