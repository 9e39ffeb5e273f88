//! Random messages: well-formed ones arrive as they were sent, and others are errors.
//!
//! The kernel is left out, so a message is read in the words in which it was written. Handles are
//! made-up numbers, which must never be closed.

mod malformed;
mod round_trip;

use core::cell::Cell;
use core::mem::ManuallyDrop;

use super::client::MALFORMED_REPLY;
use super::{Command, Decode, Message, RECEIVE_SLOTS, Reader, Received, Scratch, Writer};
use crate::Result;
use crate::horizon::{Describe, Handle, RawHandle};

fn made_up_handle(number: u32) -> Handle {
    // SAFETY: each test forgets its handles.
    unsafe { Handle::from_raw(RawHandle(number)) }
}

fn arrived(message: &Message) -> ManuallyDrop<Received> {
    // SAFETY: it is never dropped, so it closes nothing.
    ManuallyDrop::new(unsafe { Received::new(message.clone()) })
}

/// The steps that a call takes with a reply, but for closing its handles.
fn decode_reply<R: for<'a> Decode<'a>>(mut reply: Message) -> Result<R> {
    let result = reply.result().ok_or(MALFORMED_REPLY)?;
    result.check().or_fail("")?;
    // SAFETY: each test forgets its handles.
    R::decode(&mut unsafe { Reader::of_reply(&mut reply) }).ok_or(MALFORMED_REPLY)
}

fn request<C: Command>(command: &mut C) -> Writer {
    let mut writer = Writer::new(C::ID, C::PLAIN_WORDS);
    command.encode(&mut writer);
    writer
}

/// What a server has for one request.
struct Server {
    request: ManuallyDrop<Received>,
    room: [u8; 16],
    lent: [Cell<Option<*const [u8]>>; RECEIVE_SLOTS],
}

impl Server {
    fn new(request: &Message) -> Self {
        Self {
            request: arrived(request),
            room: [0xFF; _],
            lent: Default::default(),
        }
    }

    /// # Safety
    ///
    /// The buffers that the request names must be valid, if `C` has any.
    unsafe fn decode<'a, C: Decode<'a>>(&'a mut self) -> Option<ManuallyDrop<C>> {
        let (free, lent) = (&mut self.room, &self.lent);
        // SAFETY: the caller's promise.
        let mut reader = unsafe { self.request.read_request(Scratch { free, lent }) }?;
        let command = ManuallyDrop::new(C::decode(&mut reader)?);
        reader.is_finished().then_some(command)
    }
}
