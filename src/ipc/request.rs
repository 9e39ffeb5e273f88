//! One request, and its reply.

use core::cell::Cell;
use core::{fmt, mem};

use super::mailbox::Letter;
use super::{Command, Connection, Decode, Field};
use crate::horizon::ipc::{Descriptor, RECEIVE_SLOTS, Scratch, Writer};
use crate::horizon::{ResultCode, svc};

/// Level "status", summary "cancelled", module "application".
const CANCELLED: ResultCode = ResultCode::from_bits(0xC923_FBFB);

/// A client's request. The client waits until this is dropped, which sends the reply.
///
/// If [`answer`](Self::answer) was not called, the reply says "unknown command".
pub struct Request<'c> {
    connection: &'c mut Connection,
    letter: Letter,
    /// What the handler was lent for each of the client's receive slots.
    lent: [Cell<Option<*const [u8]>>; RECEIVE_SLOTS],
    reply: Reply,
}

#[expect(clippy::large_enum_variant, reason = "there is no heap to move it to")]
enum Reply {
    NotYet,
    Failure(ResultCode),
    Success(Writer),
}

impl<'c> Request<'c> {
    pub(super) fn new(connection: &'c mut Connection, letter: Letter) -> Self {
        Self {
            connection,
            letter,
            lent: [const { Cell::new(None) }; _],
            reply: Reply::NotYet,
        }
    }

    /// Which command it is, to compare with [`Command::ID`].
    pub fn id(&self) -> u16 {
        self.letter.request.message().id()
    }

    /// Decodes the request as a `C`, and has `handler` make the reply.
    ///
    /// If it is not exactly a `C`, the handler is not called, and the reply says "malformed
    /// request". Only the first answer counts.
    ///
    /// # Cancellation
    ///
    /// Dropping the future drops the handler's, and the reply says "cancelled".
    pub async fn answer<'r, C>(
        &'r mut self,
        handler: impl AsyncFnOnce(C) -> Result<C::Reply, ResultCode>,
    ) where
        C: Command + Decode<'r>,
    {
        let Reply::NotYet = self.reply else { return };
        self.reply = Reply::Failure(ResultCode::MALFORMED_REQUEST);
        if !self.letter.is_whole || self.id() != C::ID {
            return;
        }
        let scratch = Scratch {
            // SAFETY: whoever has the letter has the buffers, and this is the only answer.
            free: unsafe { &mut *self.connection.mailbox.outgoing() },
            lent: &self.lent,
        };
        // SAFETY: its static buffers are in the mailbox, and its mapped ones stay until the reply.
        let reader = unsafe { self.letter.request.read_request(scratch) };
        let whole_command = |mut reader| C::decode(&mut reader).filter(|_| reader.is_finished());
        let Some(command) = reader.and_then(whole_command) else {
            return;
        };

        self.reply = Reply::Failure(CANCELLED);
        self.reply = match handler(command).await {
            Ok(mut fields) => {
                let mut writer = Writer::reply(C::ID, ResultCode::SUCCESS, C::Reply::PLAIN_WORDS);
                fields.encode(&mut writer);
                // Its handles move with the reply.
                mem::forget(fields);
                Reply::Success(writer)
            }
            Err(failure) => Reply::Failure(failure),
        };
    }

    fn compose_reply(&mut self) -> Writer {
        let mut writer = match mem::replace(&mut self.reply, Reply::NotYet) {
            Reply::NotYet => Writer::reply(self.id(), ResultCode::UNKNOWN_COMMAND, 0),
            Reply::Failure(failure) => Writer::reply(self.id(), failure, 0),
            Reply::Success(mut writer) => {
                for (slot, lent) in self.lent.iter().enumerate() {
                    if let Some(buffer) = lent.get() {
                        writer.send_static(slot, buffer);
                    }
                }
                writer
            }
        };
        // The kernel takes a mapped buffer back when the reply repeats it.
        let request = self.letter.request.message();
        for (descriptor, words) in request.descriptors() {
            if let Descriptor::Mapped { .. } = descriptor {
                writer.translated(descriptor, &request.0[words]);
            }
        }
        writer
    }
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        let (reply, session) = (self.compose_reply(), self.connection.session);
        reply.message.store_in_thread();
        // SAFETY: the reply names its own handles, the mailbox's buffer and the client's own. No
        // borrow of them is left, and with no handles to wait for, nothing is received.
        // A failure means that the client has gone, which the next wait reports.
        let _ = unsafe { reply.send(|| svc::reply_and_receive(&[], session).0) };
        // SAFETY: as above.
        unsafe { self.connection.mailbox.finish() };
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}
