//! The client's end of a session, and the blocking call.

use core::mem;

use super::{Command, Decode, Field, Received, Writer, own_servers};
use crate::base::settings::IPC_STATIC_BYTES;
use crate::horizon::{Describe, Handle, RawHandle, ResultCode, svc};
use crate::{Error, ErrorKind, Result};

const MALFORMED_REPLY: Error = Error::new(
    ErrorKind::InvalidData,
    "the reply is not what its command declares",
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
    server: Server,
}

#[derive(Clone, Copy, Debug)]
enum Server {
    /// A service of the system, or a session that one has handed out, with that service's name.
    System([u8; 8]),
    Own(ThreadId, Ticket),
    /// The client was made from a bare handle.
    Unknown,
}

impl Client {
    pub(crate) fn served_by(session: Handle, server: ThreadId, ticket: Ticket) -> Self {
        Self {
            server: Server::Own(server, ticket),
            ..session.into()
        }
    }

    /// `service` is a name of up to 8 bytes.
    pub(crate) fn of_service(session: Handle, service: &str) -> Self {
        let byte = |index| service.as_bytes().get(index).copied().unwrap_or(0);
        Self {
            server: Server::System(core::array::from_fn(byte)),
            ..session.into()
        }
    }

    pub(crate) fn origin(&self) -> RawHandle {
        self.origin
    }

    pub(crate) fn ticket(&self) -> Ticket {
        match self.server {
            Server::Own(_, ticket) => ticket,
            _ => Ticket::NONE,
        }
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
    /// [`InvalidData`](ErrorKind::InvalidData) for a reply that is malformed or too long,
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
        writer.may_move_handles = !matches!(self.server, Server::Own(..));
        Field::encode(&mut command, &mut writer);
        // Asked once, since another thread may start the first server meanwhile.
        let may_be_own = self.may_be_own();
        self.check(&writer, may_be_own)?;
        // Filled in place: moving a whole message costs more than all the rest of this.
        let mut reply = Received::nothing();
        // SAFETY: the message names only what `command` holds, and that outlives the call.
        let outcome = unsafe { self.exchange(&mut writer, &mut reply, may_be_own) };
        if writer.may_move_handles && matches!(outcome, Ok(()) | Err(ResultCode::SESSION_CLOSED)) {
            // Its handles have moved, or been closed.
            mem::forget(command);
        }
        outcome.or_fail(C::FAILURE)?;
        let decoded = match !may_be_own || writer.slots.have_room_for(reply.message()) {
            true => decode_reply(&mut reply, C::FAILURE),
            false => Err(MALFORMED_REPLY),
        };
        decoded.map_err(|error| self.explain(error, C::NAME, C::ID))
    }

    /// Names the service and the command of a malformed reply.
    #[cold]
    fn explain(&self, error: Error, command: &str, id: u16) -> Error {
        if error != MALFORMED_REPLY {
            return error;
        }
        let service = match &self.server {
            Server::System(name) => str::from_utf8(name).unwrap_or_default(),
            Server::Own(..) => "the program's own server",
            Server::Unknown => "a session",
        };
        let service = service.trim_end_matches('\0');
        error.about(format_args!("{command} ({id:#06x}) on {service}"))
    }

    /// Whether safe code of this program may be answering.
    fn may_be_own(&self) -> bool {
        !matches!(self.server, Server::System(_)) && own_servers::exist()
    }

    // These two are shared by every command, as a copy for each would take 1 KiB.
    #[inline(never)]
    fn check(&self, request: &Writer, may_be_own: bool) -> Result<()> {
        if request.is_oversized {
            let message = "a static buffer must be under 256 KiB, and a mapped one under 256 MiB";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        if may_be_own && request.static_bytes > IPC_STATIC_BYTES {
            let message = "the static buffers are longer than LEVERET_IPC_STATIC_BYTES allows";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        if let Server::Own(server, _) = self.server
            && server == ThreadId::current()?
        {
            let message = "a blocking call would wait for a server on its own thread: \
                           use `call(..).await`";
            return Err(Error::new(ErrorKind::Deadlock, message));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The memory and handles that `request` names must allow what it says of them, and it must have
    /// passed `check` with the same `may_be_own`.
    #[inline(never)]
    unsafe fn exchange(
        &self,
        request: &mut Writer,
        reply: &mut Received,
        may_be_own: bool,
    ) -> svc::Result<()> {
        request.message.store_in_thread();
        let session = self.session.as_raw();
        let sent = match may_be_own {
            // SAFETY: the caller's promise, and `check` has limited the buffers.
            true => unsafe { own_servers::send(request, session) },
            // SAFETY: the caller's promise.
            false => unsafe { request.send_request(session) },
        };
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
///
/// If the program is a server too, the session may be its own. So the static buffers of a command
/// are then limited to `LEVERET_IPC_STATIC_BYTES`.
impl From<Handle> for Client {
    fn from(session: Handle) -> Self {
        Self {
            origin: session.as_raw(),
            session,
            server: Server::Unknown,
        }
    }
}

impl From<Client> for Handle {
    fn from(client: Client) -> Self {
        client.session
    }
}
