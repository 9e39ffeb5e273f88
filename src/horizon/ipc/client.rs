//! The client's end of a session, and the blocking call.

use core::mem;

use super::reader::close_handles;
use super::{Command, Decode, Field, Reader, Writer, own_servers};
use crate::base::settings::IPC_STATIC_BYTES;
use crate::horizon::{Describe, Handle, RawHandle, ResultCode, svc};
use crate::{Error, ErrorKind, Result};

pub(super) const MALFORMED_REPLY: Error = Error::new(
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

// A tag of one byte would have each `Result<Client>` copied in odd pieces.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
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
    // Inlined, it would add a whole message to the frame of each caller up a chain.
    #[inline(never)]
    pub fn blocking_call<C: Command>(&self, mut command: C) -> Result<C::Reply> {
        // Each command has a copy of this function, so all else is done in those that it calls.
        let mut request = Writer::new(C::ID, C::PLAIN_WORDS);
        if mem::needs_drop::<C>() {
            // Leveret's servers cannot tell a copy from a move, and a copy leaves no doubt who closes.
            request.may_move_handles = !matches!(self.server, Server::Own(..));
        }
        Field::encode(&mut command, &mut request);
        // SAFETY: the message names only what `command` holds, and that outlives the call.
        let reply = unsafe { self.call_encoded(&mut request, const { &Label::of::<C>() }) };
        if request.has_lost_handles {
            mem::forget(command);
        }
        reply
    }

    /// # Safety
    ///
    /// As for [`Self::exchange`].
    #[inline(never)]
    unsafe fn call_encoded<R>(&self, request: &mut Writer, label: &Label) -> Result<R>
    where
        R: for<'a> Decode<'a>,
    {
        // SAFETY: the caller's promise.
        unsafe { self.exchange(request, label) }?;
        // SAFETY: the kernel made the reply's handles for this caller.
        let mut reply = unsafe { Reader::of_reply(&mut request.message) };
        let decoded = R::decode(&mut reply);
        // SAFETY: as above. A field that took a handle left 0.
        unsafe { close_handles(&request.message) };
        decoded.ok_or_else(|| self.malformed_reply(label))
    }

    #[cold]
    #[inline(never)]
    fn malformed_reply(&self, label: &Label) -> Error {
        let service = match &self.server {
            Server::System(name) => {
                let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
                str::from_utf8(name).unwrap_or_default()
            }
            Server::Own(..) => "the program's own server",
            Server::Unknown => "a session",
        };
        let (command, id) = (label.name, u32::from(label.id));
        MALFORMED_REPLY.about(format_args!("{command} ({id:#06x}) on {service}"))
    }

    /// Whether safe code of this program may be answering.
    fn may_be_own(&self) -> bool {
        !matches!(self.server, Server::System(_)) && own_servers::exist()
    }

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

    /// Sends `request`, whose message a reply of success then replaces. Its handles are the caller's.
    ///
    /// # Safety
    ///
    /// The memory and handles that `request` names must allow what it says of them.
    #[inline(never)]
    unsafe fn exchange(&self, request: &mut Writer, label: &Label) -> Result<()> {
        // Asked once, since another thread may start the first server meanwhile.
        let may_be_own = self.may_be_own();
        self.check(request, may_be_own)?;
        request.message.store_in_thread();
        let session = self.session.as_raw();
        let sent = match may_be_own {
            // SAFETY: the caller's promise, and `check` has limited the buffers.
            true => unsafe { own_servers::send(request, session) },
            // SAFETY: the caller's promise.
            false => unsafe { request.send_request(session) },
        };
        request.has_lost_handles =
            request.moves_handles && matches!(sent, Ok(()) | Err(ResultCode::SESSION_CLOSED));
        sent.or_fail(label.failure)?;

        request.message.load_from_thread();
        let fits = !may_be_own || request.slots.have_room_for(&request.message);
        let outcome = match request.message.result().filter(|_| fits) {
            Some(result) => result.check().or_fail(label.failure),
            None => Err(self.malformed_reply(label)),
        };
        // SAFETY: the kernel made the reply's handles for this caller.
        outcome.inspect_err(|_| unsafe { close_handles(&request.message) })
    }
}

/// What errors say of a command.
struct Label {
    name: &'static str,
    id: u16,
    failure: &'static str,
}

impl Label {
    const fn of<C: Command>() -> Self {
        Self {
            name: C::NAME,
            id: C::ID,
            failure: C::FAILURE,
        }
    }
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
