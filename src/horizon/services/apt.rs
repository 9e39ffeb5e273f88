//! `APT:U`, which governs an application's life.
//!
//! The whole system shares one session, so each command opens its own under the service's mutex.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::{Client, Command, Static, StaticMut};
use crate::horizon::{Handle, svc};
use crate::{Result, commands};

const SERVICE: &str = "APT:U";

commands! {
    struct GetLockHandle = 0x0001_0040, "cannot get the lock of APT" {
        flags: u32,
    } -> (u32, u32, Handle);
    pub(crate) struct SetAppCpuTimeLimit = 0x004F_0080, "cannot get a share of core 1" {
        always_one: u32,
        percent: u32,
    };

    pub(crate) struct CheckNew3ds = 0x0102_0000, "cannot tell which console this is" {} -> bool;

    /// Gives the address at which the block lands.
    pub(crate) struct GetSharedFont = 0x0044_0000, "cannot get the system's font" {} -> (u32, Handle);

    pub(crate) struct Initialize = 0x0002_0080, "cannot register the program with APT" {
        applet: u32,
        attributes: u32,
    } -> [Handle; 2];
    pub(crate) struct Enable = 0x0003_0040, "cannot enable the program in APT" {
        attributes: u32,
    };
    pub(crate) struct Finalize = 0x0004_0040 { applet: u32 };
    /// Gives a position, then the requested applet, the HOME Menu and the active applet.
    pub(crate) struct GetAppletManInfo = 0x0005_0040 { position: i32 } -> (u8, u16, u16, u16);
    pub(crate) struct IsRegistered = 0x0009_0040 { applet: u32 } -> bool;
    pub(crate) struct InquireNotification = 0x000B_0040 { applet: u32 } -> u8;
    pub(crate) struct NotifyToWait = 0x0043_0040 { applet: u32 };

    pub(crate) struct SendParameter<'a> = 0x000C_0104 {
        sender: u32,
        receiver: u32,
        command: u8,
        size: u32,
        handle: Option<&'a Handle>,
        contents: Static<'a, 0>,
    };
    /// Gives the sender and the command. A handle that comes with them is closed.
    pub(crate) struct ReceiveParameter<'a> = 0x000D_0080 {
        applet: u32,
        size: u32,
        contents: StaticMut<'a, 0>,
    } -> (u16, u8);
    /// The same, with the size of the contents and the handle.
    pub(crate) struct ReceiveParameterWithHandle<'a> = 0x000D_0080 {
        applet: u32,
        size: u32,
        contents: StaticMut<'a, 0>,
    } -> (u16, u8, u32, Option<Handle>);
    /// As `ReceiveParameter`, but leaves the parameter where it is.
    pub(crate) struct GlanceParameter<'a> = 0x000E_0080 {
        applet: u32,
        size: u32,
        contents: StaticMut<'a, 0>,
    } -> (u16, u8);
    pub(crate) struct CancelParameter = 0x000F_0100 {
        checks_sender: bool,
        sender: u32,
        checks_receiver: bool,
        receiver: u32,
    };

    pub(crate) struct PrepareToStartLibraryApplet = 0x0018_0040, "cannot start the system's applet" {
        applet: u32,
    };
    pub(crate) struct StartLibraryApplet<'a> = 0x001E_0084, "cannot start the system's applet" {
        applet: u32,
        size: u32,
        handle: &'a Handle,
        contents: Static<'a, 0>,
    };

    pub(crate) struct PrepareToCloseApplication = 0x0022_0040 { cancel_preload: bool };
    pub(crate) struct CloseApplication<'a> = 0x0027_0044 {
        size: u32,
        handle: Option<&'a Handle>,
        contents: Static<'a, 0>,
    };
    pub(crate) struct PrepareToJumpToHomeMenu = 0x002B_0000 {};
    pub(crate) struct JumpToHomeMenu<'a> = 0x002C_0044 {
        size: u32,
        handle: Option<&'a Handle>,
        contents: Static<'a, 0>,
    };
    pub(crate) struct SendCaptureBufferInfo<'a> = 0x0040_0042 { size: u32, record: Static<'a, 0> };
    pub(crate) struct PrepareToDoApplicationJump = 0x0031_0100 {
        target: u32,
        title: u64,
        medium: u32,
    };
    pub(crate) struct DoApplicationJump<'a> = 0x0032_0084 {
        argument_size: u32,
        hmac_size: u32,
        argument: Static<'a, 0>,
        hmac: Static<'a, 2>,
    };

    pub(crate) struct ReplySleepQuery = 0x003E_0080 { applet: u32, accept: bool };
    pub(crate) struct ReplySleepNotificationComplete = 0x003F_0040 { applet: u32 };
    /// The mask names the events that end the sleep.
    pub(crate) struct SleepSystem = 0x0042_0080 { power_events: u32, mcu_interrupts: u32 };
    struct AppletUtility<'a> = 0x004B_00C2 {
        id: u32,
        input_size: u32,
        output_size: u32,
        input: Static<'a, 1>,
        output: StaticMut<'a, 0>,
    };
}

/// What a notification says.
pub(crate) mod signal {
    pub(crate) const HOME: u8 = 1;
    pub(crate) const HOME_TWICE: u8 = 2;
    pub(crate) const SLEEP_QUERY: u8 = 3;
    pub(crate) const SLEEP_BEGINS: u8 = 5;
    pub(crate) const AWAKE: u8 = 6;
    pub(crate) const SHUTDOWN: u8 = 7;
    pub(crate) const POWER: u8 = 8;
    pub(crate) const POWER_WITHDRAWN: u8 = 9;
    pub(crate) const TRY_SLEEP: u8 = 10;
    pub(crate) const ORDER_TO_CLOSE: u8 = 11;
}

/// What a parameter says.
pub(crate) mod parameter {
    pub(crate) const WAKE_UP: u8 = 1;
    pub(crate) const REQUEST: u8 = 2;
    pub(crate) const RESPONSE: u8 = 3;
    pub(crate) const DSP_SLEEP: u8 = 8;
    pub(crate) const DSP_WAKE_UP: u8 = 9;
    pub(crate) const WAKE_UP_AFTER_PAUSE: u8 = 11;
    pub(crate) const WAKE_UP_TO_CLOSE: u8 = 12;
    pub(crate) const WAKE_UP_TO_CANCEL_ALL: u8 = 13;
    pub(crate) const WAKE_UP_TO_JUMP: u8 = 15;
    pub(crate) const CAPTURE_REQUEST: u8 = 16;
    pub(crate) const WAKE_UP_TO_LAUNCH: u8 = 17;

    pub(crate) fn is_wake_up(command: u8) -> bool {
        matches!(command, 1 | 10..=15 | 17)
    }
}

/// Something that the system holds back while the program is changing state.
#[derive(Clone, Copy)]
pub(crate) enum Transition {
    Home = 0x01,
    Start = 0x10,
}

pub(crate) struct Apt {
    manager: Manager,
    mutex: Handle,
}

impl Apt {
    pub(crate) fn connect() -> Result<Self> {
        let manager = Manager::connect()?;
        let session = manager.open(SERVICE, IfFull::Wait)?;
        let (_, _, mutex) = session.blocking_call(GetLockHandle { flags: 0 })?;
        Ok(Self { manager, mutex })
    }

    pub(crate) fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        let session = self.begin_call()?;
        let reply = session.blocking_call(command);
        self.end_call(session);
        reply
    }

    // These two are shared by every command.
    #[inline(never)]
    fn begin_call(&self) -> Result<Client> {
        self.mutex.blocking_wait()?;
        let session = self.manager.open_registered(SERVICE, IfFull::Wait);
        session.inspect_err(|_| self.unlock())
    }

    #[inline(never)]
    fn end_call(&self, session: Client) {
        drop(session);
        self.unlock();
    }

    fn unlock(&self) {
        // It cannot fail: this thread holds the mutex.
        let _ = svc::release_mutex(self.mutex.as_raw());
    }

    pub(crate) fn sleep_if_lid_is_shut(&self) {
        self.utility(4, &[0]);
    }

    pub(crate) fn lock_transition(&self, transition: Transition) {
        self.utility(5, &[transition as u8, 0, 0, 0, 1, 0, 0, 0]);
    }

    pub(crate) fn unlock_transition(&self, transition: Transition) {
        self.utility(7, &[transition as u8, 0, 0, 0]);
    }

    fn utility(&self, id: u32, input: &[u8]) {
        // As in libctru, a sequence goes on whatever these answer.
        let _ = self.call(AppletUtility {
            id,
            input_size: input.len() as u32,
            output_size: 1,
            input: Static(input),
            output: StaticMut(&mut [0]),
        });
    }
}
