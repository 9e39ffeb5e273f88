//! Moving bytes over a TCP connection. What is sent is in the other end's inbox at once.

use super::socket::{Errno, Options, Protocol, SocketId, State, Stream};
use super::{Network, ROUND_TRIP};
use crate::switches::Switch;

impl Network {
    /// How many bytes a send would take now.
    pub(super) fn room_to_send(&self, id: SocketId) -> usize {
        let own_buffer = self[id].options.number(Options::SEND_BUFFER);
        match &self[id].state {
            State::Connected(stream) => own_buffer.saturating_sub(self.backed_up(stream)),
            _ => 0,
        }
    }

    /// The bytes for which the other end has had no room.
    fn backed_up(&self, stream: &Stream) -> usize {
        stream.other.map_or(0, |other| {
            let window = self[other].options.number(Options::RECEIVE_BUFFER);
            self[other].unread().saturating_sub(window)
        })
    }

    /// Whether the other end has all that was sent, and the end of the stream.
    pub(super) fn has_delivered_all(&self, stream: &Stream) -> bool {
        let is_acknowledged = stream.acknowledged_at <= self.now && self.backed_up(stream) == 0;
        stream.has_stopped_sending && is_acknowledged
    }

    /// A connection that has ended both ways has none.
    pub fn has_peer(&self, id: SocketId) -> bool {
        let State::Connected(stream) = &self[id].state else {
            return self[id].protocol == Protocol::Udp;
        };
        let other = stream.other.map(|other| &self[other].state);
        let is_sent_to = matches!(other, Some(State::Connected(it)) if !it.has_stopped_sending);
        is_sent_to
            || !self.has_delivered_all(stream)
            || self.switches.is_on(Switch::EndedSocketKeepsItsPeer)
    }

    pub fn is_writable(&self, id: SocketId) -> bool {
        match &self[id].state {
            State::Idle => self[id].protocol == Protocol::Udp,
            State::Listening(_) | State::Connecting(_) => false,
            State::Connected(stream) => stream.has_stopped_sending || self.room_to_send(id) > 0,
            State::Failed(_) => true,
        }
    }

    pub fn send(&mut self, id: SocketId, bytes: &[u8]) -> Result<usize, Errno> {
        let count = bytes.len().min(self.room_to_send(id));
        let acknowledged_at = self.now + ROUND_TRIP;
        let stream = self[id].stream()?;
        if stream.has_stopped_sending {
            return Err(Errno::BROKEN_PIPE);
        }
        if count == 0 {
            return bytes.is_empty().then_some(0).ok_or(Errno::AGAIN);
        }
        stream.acknowledged_at = acknowledged_at;
        match stream.other {
            Some(other) => self[other].stream()?.inbox.extend(&bytes[..count]),
            // Only the answer to these bytes tells the sender that nobody is there.
            None => self[id].state = State::Failed(Errno::CONNECTION_RESET),
        }
        Ok(count)
    }

    /// Leaves the bytes in the inbox. At the end of the stream there are none.
    pub fn peek(&mut self, id: SocketId, most: usize) -> Result<Vec<u8>, Errno> {
        let stream = self[id].stream()?;
        if stream.inbox.is_empty() && !stream.has_ended && most > 0 {
            return Err(Errno::AGAIN);
        }
        let (front, back) = stream.inbox.as_slices();
        let front = &front[..front.len().min(most)];
        Ok([front, &back[..back.len().min(most - front.len())]].concat())
    }

    /// Takes bytes that [`Network::peek`] has given out of the inbox.
    pub fn consume(&mut self, id: SocketId, bytes: &[u8]) {
        self[id].tally(bytes);
        if let Ok(stream) = self[id].stream() {
            stream.inbox.drain(..bytes.len());
        }
    }

    pub fn stop_receiving(&mut self, id: SocketId) -> Result<(), Errno> {
        let stream = self[id].stream()?;
        stream.inbox.clear();
        stream.has_ended = true;
        Ok(())
    }

    pub fn stop_sending(&mut self, id: SocketId) -> Result<(), Errno> {
        let acknowledged_at = self.now + ROUND_TRIP;
        let stream = self[id].stream()?;
        if !std::mem::replace(&mut stream.has_stopped_sending, true) {
            stream.acknowledged_at = acknowledged_at;
        }
        if let Some(other) = stream.other {
            self[other].stream()?.has_ended = true;
        }
        Ok(())
    }

    /// The other end can still read what it has been sent.
    pub(super) fn leave_connection(&mut self, id: SocketId) {
        let other = self[id].stream().ok().and_then(|stream| stream.other);
        if let Some(Ok(stream)) = other.map(|other| self[other].stream()) {
            stream.other = None;
            stream.has_ended = true;
        }
    }

    pub fn reset(&mut self, id: SocketId) {
        self.break_off(id, State::Failed(Errno::CONNECTION_RESET));
    }
}
