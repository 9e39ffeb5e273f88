//! The server's ends: a port that clients connect to, and each client's session.

use core::marker::PhantomData;
use core::{fmt, mem};

use super::mailbox::Mailbox;
use super::{Client, Request, backlog, spares};
use crate::horizon::ipc::{ThreadId, Ticket, own_servers};
use crate::horizon::{Describe, Handle, RawHandle, ResultCode, svc};
use crate::reactor::{Recipient, Watcher};
use crate::{Rejected, Result};

/// A server stays on its thread, so that a client can tell when it would wait for itself.
type StaysOnItsThread = PhantomData<*const ()>;

/// Makes an unnamed port for up to `most_sessions` clients at once, to be served on this thread.
///
/// # Errors
///
/// Those of [`Watcher::new`].
pub fn port(most_sessions: u16) -> Result<(Listener, Connector)> {
    let (watcher, server) = (Watcher::vacant()?, ThreadId::current()?);
    let (server_end, port) =
        svc::create_port(most_sessions.min(0x7FFF).into()).or_fail("cannot create a port")?;
    let listener = server_end.as_raw();
    watcher.fill(server_end);
    own_servers::prepare();
    spares::provide();
    let connector = Connector {
        port,
        listener,
        server,
    };
    Ok((Listener(watcher, PhantomData), connector))
}

/// Makes one session, to be served on this thread.
///
/// # Errors
///
/// [`Full`](crate::ErrorKind::Full) if 4 sessions are being served, and those of [`Watcher::new`].
pub fn session() -> Result<(Connection, Client)> {
    let (resources, server) = (Resources::claim()?, ThreadId::current()?);
    let (server_end, client_end) = svc::create_session().or_fail("cannot create a session")?;
    Ok((
        resources.serve(server_end),
        Client::served_by(client_end, server, Ticket::NONE),
    ))
}

/// The server's end of a [`port`].
#[derive(Debug)]
pub struct Listener(Watcher, StaysOnItsThread);

impl Listener {
    /// Waits for a client.
    ///
    /// # Errors
    ///
    /// As for [`session`]. The client then stays in line.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no client.
    pub async fn accept(&self) -> Result<Connection> {
        const NOTHING_TO_ACCEPT: ResultCode = ResultCode::from_bits(0xD840_1823);
        loop {
            self.0.wait().await?;
            let resources = Resources::claim()?;
            // A port stays signalled until its client is accepted, so one may count twice.
            match backlog::accept(self.0.handle()) {
                Err(NOTHING_TO_ACCEPT) => {}
                accepted => {
                    let session = accepted.or_fail("cannot accept the client")?;
                    return Ok(resources.serve(session));
                }
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        backlog::close(self.0.handle());
    }
}

/// The clients' end of a [`port`]. Any thread may use it.
#[derive(Debug)]
pub struct Connector {
    port: Handle,
    listener: RawHandle,
    server: ThreadId,
}

impl Connector {
    /// Opens a session without waiting. Its first call waits until the server accepts it.
    ///
    /// # Errors
    ///
    /// [`InUse`](crate::ErrorKind::InUse) if the port has all the sessions that it may.
    pub fn connect(&self) -> Result<Client> {
        let joined = backlog::join(self.listener, &self.port);
        let (session, ticket) = joined.or_fail("cannot open another session to the port")?;
        Ok(Client::served_by(session, self.server, ticket))
    }

    /// The kernel's handle, to send to another process.
    pub fn handle(&self) -> &Handle {
        &self.port
    }
}

/// What a connection needs, claimed before its session is, so that a failure loses no client.
struct Resources {
    watcher: Watcher,
    mailbox: Unused,
}

struct Unused(&'static Mailbox);

impl Drop for Unused {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl Resources {
    fn claim() -> Result<Self> {
        own_servers::prepare();
        spares::provide();
        Ok(Self {
            watcher: Watcher::vacant()?,
            mailbox: Unused(Mailbox::claim()?),
        })
    }

    fn serve(self, session: Handle) -> Connection {
        let (Self { watcher, mailbox }, raw) = (self, session.as_raw());
        // From here the reactor releases it.
        let mailbox = mem::ManuallyDrop::new(mailbox).0;
        watcher.fill_with_session(session, mailbox);
        Connection {
            watcher,
            session: raw,
            mailbox,
            stays: PhantomData,
        }
    }
}

/// The server's end of a session. Dropping it fails the client's calls.
pub struct Connection {
    watcher: Watcher,
    pub(super) session: RawHandle,
    pub(super) mailbox: &'static Mailbox,
    stays: StaysOnItsThread,
}

impl Connection {
    /// Serves a session that was made elsewhere.
    ///
    /// A client in another process must keep to `LEVERET_IPC_STATIC_BYTES`, or it stops the kernel.
    ///
    /// # Errors
    ///
    /// The handle comes back with any error of [`session`].
    pub fn from_handle(session: Handle) -> Result<Self, Rejected<Handle>> {
        match Resources::claim() {
            Ok(resources) => Ok(resources.serve(session)),
            Err(error) => Err(Rejected::new(error, session)),
        }
    }

    /// Waits for the client's next request.
    ///
    /// # Errors
    ///
    /// [`Closed`](crate::ErrorKind::Closed) once the client has gone.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no request.
    pub async fn next(&mut self) -> Result<Request<'_>> {
        loop {
            self.watcher.wait().await?;
            if let Some(letter) = self.mailbox.take() {
                return Ok(Request::new(self, letter));
            }
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.session).finish()
    }
}
