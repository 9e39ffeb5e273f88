//! `srv:`, the service manager, which hands out sessions to all other services.

use crate::horizon::ipc::{Client, ProcessId};
use crate::horizon::{Describe, Handle, Platform, host_hooks, svc};
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct RegisterClient = 0x0001_0002, "cannot register with the service manager" {
        client: ProcessId,
    };
    struct GetServiceHandle = 0x0005_0100, "the service manager gave no session" {
        name: [u8; 8],
        length: u32,
        fail_if_full: bool,
    } -> Handle;
    struct IsServiceRegistered = 0x000E_00C0, "the service manager refused the name" {
        name: [u8; 8],
        length: u32,
    } -> bool;
    struct EnableNotification = 0x0002_0000 {} -> Handle;
    struct Subscribe = 0x0009_0040 { id: u32 };
    struct ReceiveNotification = 0x000B_0000 {} -> u32;
    struct PublishToSubscriber = 0x000C_0080 { id: u32, flags: u32 };
}

const UNKNOWN_SERVICE: Error = Error::new(ErrorKind::NotFound, "no service has that name");

/// What to do while a service has no session to spare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfFull {
    Wait,
    Fail,
}

/// A session to the service manager. None is kept open, as the whole system has 64.
pub(crate) struct Manager(Client);

impl Manager {
    pub(crate) fn connect() -> Result<Self> {
        const FAILURE: &str = "cannot reach the service manager";
        if let Some(session) = host_hooks::hooks().and_then(|host| (host.service_manager)()) {
            let session = svc::duplicate_handle(session).or_fail(FAILURE)?;
            return Ok(Self(Client::of_service(session, "srv:")));
        }
        let port = svc::connect_to_port(c"srv:").or_fail(FAILURE)?;
        let manager = Client::of_service(port, "srv:");
        let client = ProcessId::default();
        manager.blocking_call(RegisterClient { client })?;
        Ok(Self(manager))
    }

    pub(crate) fn open(&self, name: &str, if_full: IfFull) -> Result<Client> {
        // An emulator cannot be asked, but refuses an unknown name where a console would wait.
        let may_exist = match Platform::current() {
            Platform::Azahar | Platform::Citra | Platform::OtherEmulator => Ok(true),
            _ => self.is_registered(name),
        };
        let session = may_exist.and_then(|may_exist| match may_exist {
            true => self.open_registered(name, if_full),
            false => Err(UNKNOWN_SERVICE),
        });
        session.map_err(|error| {
            explain(error).about(format_args!("cannot connect to the service \"{name}\""))
        })
    }

    /// Only for a name that has been opened before: the manager waits until one is registered.
    pub(crate) fn open_registered(&self, name: &str, if_full: IfFull) -> Result<Client> {
        let (service, (name, length)) = (name, pad(name)?);
        let fail_if_full = if_full == IfFull::Fail;
        let request = GetServiceHandle {
            name,
            length,
            fail_if_full,
        };
        let session = self.0.blocking_call(request)?;
        Ok(Client::of_service(session, service))
    }

    fn is_registered(&self, name: &str) -> Result<bool> {
        let (name, length) = pad(name)?;
        self.0.blocking_call(IsServiceRegistered { name, length })
    }

    /// Has Luma3DS start the launcher once this process has ended, and waits for its order to end.
    pub(crate) fn ask_luma_to_restart(&self) -> Result<()> {
        const TERMINATE: u32 = 0x100;
        const RESTART_HOMEBREW: u32 = 0x3000;
        let arrivals = self.0.blocking_call(EnableNotification {})?;
        self.0.blocking_call(Subscribe { id: TERMINATE })?;
        self.0.blocking_call(PublishToSubscriber {
            id: RESTART_HOMEBREW,
            flags: 0,
        })?;
        loop {
            arrivals.blocking_wait_timeout(core::time::Duration::from_secs(3))?;
            if self.0.blocking_call(ReceiveNotification {})? == TERMINATE {
                return Ok(());
            }
        }
    }
}

fn explain(error: Error) -> Error {
    let Some(code) = error.code() else {
        return error;
    };
    let (kind, message) = match code.bits() {
        0xD040_6401 => return UNKNOWN_SERVICE,
        0xD040_1834 => (ErrorKind::InUse, "it has no session to spare"),
        0xD8E0_6406 => (ErrorKind::PermissionDenied, "the program may not use it"),
        _ => return error,
    };
    Error::from_service(code, kind, message)
}

fn pad(name: &str) -> Result<([u8; 8], u32)> {
    let mut padded = [0; 8];
    if !(1..=padded.len()).contains(&name.len()) {
        let message = "a service's name has 1 to 8 bytes";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    padded[..name.len()].copy_from_slice(name.as_bytes());
    Ok((padded, name.len() as u32))
}

impl Client {
    /// Opens a session to the system service `name`, such as `"ptm:u"`. It blocks the thread for
    /// three short requests.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if there is no such service, and
    /// [`InUse`](ErrorKind::InUse) if it has no session to spare.
    ///
    /// # Safety
    ///
    /// Some services write to any address that they are told, or take memory away from the
    /// program. No command that is sent may do so to memory that is in use. Nor may a static
    /// buffer be longer than its receiver expects, which stops the kernel. Both hold for the
    /// sessions that the service hands out too.
    pub unsafe fn connect(name: &str) -> Result<Self> {
        Manager::connect()?.open(name, IfFull::Fail)
    }
}
