//! The client's end of a session, and the blocking call.

use core::mem;

use super::{Command, Decode, Field, Received, Writer};
use crate::config::IPC_STATIC_BYTES;
use crate::horizon::{Describe, Handle, RawHandle, ResultCode, svc};
use crate::{Error, ErrorKind, Result};

const MALFORMED_REPLY: Error = Error::new(
    ErrorKind::InvalidData,
    "the service's reply is not what its command declares",
);

/// A thread, for as long as the process lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadId(u32);

impl ThreadId {
    pub(crate) fn current() -> Result<Self> {
        let id = svc::thread_id(RawHandle::CURRENT_THREAD).or_fail("cannot identify the thread")?;
        Ok(Self(id))
    }
}

/// A session's place in the line at one of the program's own ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket {
    pub(crate) listener: RawHandle,
    pub(crate) number: u32,
}

impl Ticket {
    pub(crate) const NONE: Self = Self {
        listener: RawHandle::NONE,
        number: 0,
    };
}

/// The client's end of a session. The session serves one request at a time.
#[derive(Debug)]
pub struct Client {
    session: Handle,
    /// The handle that the first client had, by which its clones are known to share a session.
    origin: RawHandle,
    /// The thread of its server, if that is in this process.
    server: Option<ThreadId>,
    ticket: Ticket,
}

impl Client {
    pub(crate) fn served_by(session: Handle, server: ThreadId, ticket: Ticket) -> Self {
        Self {
            server: Some(server),
            ticket,
            ..session.into()
        }
    }

    pub(crate) fn origin(&self) -> RawHandle {
        self.origin
    }

    pub(crate) fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// A second handle to the same session.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            session: self.session.try_clone()?,
            ..*self
        })
    }

    /// Sends `command`, and blocks the thread until the reply. There is no way to time out.
    ///
    /// # Errors
    ///
    /// The service's own result is in [`Error::code`]. Others are [`Closed`](ErrorKind::Closed),
    /// [`InvalidData`](ErrorKind::InvalidData) for a malformed reply,
    /// [`InvalidInput`](ErrorKind::InvalidInput) for a buffer that is too long, and
    /// [`Deadlock`](ErrorKind::Deadlock) if the calling thread is the one that serves the session.
    ///
    /// A handle that the command moves is closed if it does not arrive. The exception is a session
    /// to another process, or one made from a handle, that closes more than 25 ms into the call.
    /// The number may by then be another handle's, so it is left open.
    // Inlined, it would add 1 KiB to the frame of each caller up a chain.
    #[inline(never)]
    pub fn blocking_call<C: Command>(&self, mut command: C) -> Result<C::Reply> {
        let mut writer = Writer::new(C::ID, C::PLAIN_WORDS);
        // Leveret's servers cannot tell a copy from a move, and a copy leaves no doubt who closes.
        writer.may_move_handles = self.server.is_none();
        Field::encode(&mut command, &mut writer);
        self.check(&writer)?;
        // Filled in place: moving a whole message costs more than all the rest of this.
        let mut reply = Received::nothing();
        // SAFETY: the message names only what `command` holds, and that outlives the call.
        let outcome = unsafe { self.exchange(&mut writer, &mut reply) };
        if writer.may_move_handles && matches!(outcome, Ok(()) | Err(ResultCode::SESSION_CLOSED)) {
            // Its handles have moved, or been closed.
            mem::forget(command);
        }
        outcome.or_fail(C::FAILURE)?;
        decode_reply(&mut reply, C::FAILURE)
    }

    // These two are shared by every command, as a copy for each would take 1 KiB.
    #[inline(never)]
    fn check(&self, request: &Writer) -> Result<()> {
        if request.is_oversized {
            let message = "a static buffer must be under 256 KiB, and a mapped one under 256 MiB";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let Some(server) = self.server else {
            return Ok(());
        };
        if request.static_bytes > IPC_STATIC_BYTES {
            let message = "the static buffers are longer than LEVERET_IPC_STATIC_BYTES allows";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        if server == ThreadId::current()? {
            let message = "a blocking call would wait for a server on its own thread: \
                           use `call(..).await`";
            return Err(Error::new(ErrorKind::Deadlock, message));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The memory and handles that `request` names must allow what it says of them.
    #[inline(never)]
    unsafe fn exchange(&self, request: &mut Writer, reply: &mut Received) -> svc::Result<()> {
        request.message.store_in_thread();
        // All are replaced, so that no reply can land in a buffer that other code left there.
        request.slots.swap_with_thread();
        // SAFETY: the caller's promise.
        let sent = unsafe { request.send(|| svc::send_sync_request(self.session.as_raw())) };
        request.slots.swap_with_thread();
        // SAFETY: the kernel made the reply's handles for this caller.
        sent.map(|()| unsafe { reply.load_from_thread() })
    }
}

/// Words beyond those declared are allowed, since services differ between system versions.
pub(super) fn decode_reply<R>(reply: &mut Received, failure: &'static str) -> Result<R>
where
    R: for<'a> Decode<'a>,
{
    let mut reader = reply.read_reply().ok_or(MALFORMED_REPLY)?;
    reader.result.check().or_fail(failure)?;
    R::decode(&mut reader).ok_or(MALFORMED_REPLY)
}

/// For a session that arrived in a message. If the handle is to something else, calls fail.
impl From<Handle> for Client {
    fn from(session: Handle) -> Self {
        Self {
            origin: session.as_raw(),
            session,
            server: None,
            ticket: Ticket::NONE,
        }
    }
}

impl From<Client> for Handle {
    fn from(client: Client) -> Self {
        client.session
    }
}
