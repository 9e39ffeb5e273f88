//! Controlling and observing the model from a test.

use super::skip;
use crate::horizon::ipc::{Client, Command, Mapped, MappedMut};
use crate::horizon::{Platform, svc};
use crate::time::{Duration, Instant};
use crate::{Result, commands};

commands! {
    struct CountCalls = 0x0001_0080 { number: u32, thread: u32 } -> u32;
    struct OpenHandles = 0x0002_0000 {} -> u32;
    struct SetClock = 0x0003_0080 { ticks: u64 };
    struct SetSwitch = 0x0004_0080 { id: u32, on: bool };
    struct Seed = 0x0005_0000 {} -> u64;
    struct SetNoise = 0x0006_0040 { on: bool };
    struct MarkProfile = 0x000C_0040 { is_counting: bool };
    struct StartRegion<'a> = 0x000E_0042 { size: u32, name: Mapped<'a> };
    struct ReadCounters = 0x0007_0000 {} -> (u64, u64, u64, u64);
    struct CountRequests = 0x0009_0080 { service: u32, command: u32 } -> u32;
    struct SlowRequests = 0x000A_00C0 { service: u32, command: u16, micros: u32 };
    struct CountSessions = 0x000D_0040 { service: u32 } -> u32;
    struct TakeOutput<'a> = 0x000F_0042 { size: u32, into: MappedMut<'a> } -> u32;
    struct CountInOutput<'a> = 0x0010_0042 { size: u32, text: Mapped<'a> } -> u32;
    struct Compute = 0x0012_0040 { micros: u32 };
    struct SetFault = 0x0011_0080 { id: u32, on: bool };
}

/// The controls of the model. Using them takes no virtual time, and is left out of every count.
///
/// Those of its methods that return no `Result` panic if the model refuses them.
#[derive(Debug)]
pub struct Model(Client);

/// A fact of the platform that is in doubt, or that differs between consoles.
///
/// `docs/internals/model-kernel.md` says which of them a seed sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Switch {
    /// There is no core 2.
    Old3ds = 1,
    /// A timed arbitration reports a timeout even when it was woken.
    WakeLooksLikeTimeout = 2,
    /// Core 1 admits one thread of the program.
    OneThreadOnSystemCore = 3,
    /// A woken thread runs before its ready equals.
    WokenThreadGoesFirst = 6,
    /// Waiting for a server's session takes its request.
    WaitTakesRequest = 9,
    /// Nobody has set the screens up since power-on.
    ScreensAreCold = 23,
    /// There is no HOME Menu, as when the console starts straight into a launcher.
    NoHomeMenu = 24,
    /// Reading beyond the end of a file gives 0 bytes, and not an error.
    ReadingPastTheEndGivesNothing = 10,
    /// What a file gains without being written holds stale bytes.
    GapsHoldStaleData = 11,
    /// The card serves one request at a time, over all sessions.
    CardServesOneRequest = 12,
    /// What the program sends to its own addresses vanishes.
    NoLoopback = 13,
    /// A poll of sockets always waits out its timeout.
    PollWaitsOutItsTimeout = 14,
    /// A poll reports neither errors nor hang-ups.
    NoErrorBits = 15,
    /// A socket's error option says "in progress" for ever after a connect.
    StaleErrorOption = 16,
    /// A TCP send takes only a random part of its bytes.
    PartialWrites = 17,
    /// An accepted socket blocks, whatever its listener does.
    AcceptedSocketsBlock = 18,
    /// A UDP socket cannot send until it is bound.
    UnboundSocketCannotSend = 19,
    /// A socket that has failed never shows in a poll.
    FailedSocketIsNeverReady = 20,
    /// The clock stands still while the console sleeps.
    TickStopsInSleep = 21,
    /// Wi-Fi and sockets survive the lid and sleep.
    SocketsSurviveSleep = 22,
    /// Closing a connection resets the peer, unless that has every byte and the end already.
    ClosingDiscardsUnsent = 26,
    /// A connection that has ended both ways still names its peer.
    EndedSocketKeepsItsPeer = 27,
    /// Calling connect again before the socket is writable ends the attempt.
    EarlyConnectFails = 28,
    /// The kernel says that it is Citra, which cannot be asked whether a service exists.
    PosesAsCitra = 29,
    /// The kernel says that it is Panda3DS, which cannot either.
    PosesAsPanda = 30,
}

/// A way in which a device goes wrong, or is less kind than usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The DSP needs a file of firmware, as a console's does. Any file with a sound header will do.
    DspNeedsFirmware = 1,
    /// The DSP takes no firmware, as if its hashes were wrong.
    DspRefusesFirmware = 2,
    /// The DSP neither starts, mixes nor stops.
    DspHangs = 3,
    /// The DSP reports on its voices one frame late.
    DspReportsLate = 4,
    /// A voice gives one silent frame before its first sample, as in Azahar.
    DspStartsVoicesLate = 5,
    /// The system cannot start the keyboard.
    KeyboardIsMissing = 6,
    /// The keyboard gives a length that lies beyond its memory.
    KeyboardOverruns = 7,
    /// The system gives no random bytes.
    RandomFails = 8,
    /// Another process has the one session to the battery's gauge.
    BatteryGaugeIsBusy = 9,
    /// The system's settings cannot be read.
    SettingsFail = 10,
    /// The language, the region and the model have numbers that no console has.
    SettingsAreUnknown = 11,
    /// The system refuses to change the processor's speed.
    SpeedIsRefused = 12,
    /// The system asks for half a second to be added to its clock, which fades over each hour.
    ClockDrifts = 13,
    /// Other processes have all the sessions to the service for ZL, ZR and the C-stick.
    ExtraControlsAreBusy = 14,
    /// The system has no font.
    FontIsMissing = 15,
    /// The system has yet to load its font. Set it before the font's first use.
    FontIsLoading = 16,
    /// The font's links lead out of its memory. Set it before the font's first use.
    FontIsDamaged = 17,
    /// Every file's time of modification is 0, as in Azahar.
    FilesHaveNoTimes = 18,
}

/// A system service that the model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// `srv:`, the service manager.
    Manager = 1,
    /// `APT:U`.
    Applets = 2,
    /// `fs:USER`, which gets the requests on paths.
    FileSystem = 3,
    /// All open files.
    Files = 4,
    /// All open directories.
    Directories = 5,
    /// `soc:U`.
    Sockets = 6,
    /// `ndm:u`.
    NetworkDaemons = 7,
    /// `dsp::DSP`.
    Dsp = 12,
    /// `ps:ps`, which gives random bytes.
    Random = 13,
    /// `mcu::HWC`, which measures the battery.
    BatteryGauge = 14,
    /// `ir:rst`, which samples ZL, ZR and the C-stick.
    ExtraControls = 15,
}

/// The work that one thread has done. The desktop runs no ARM code, so it counts only kernel calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// ARM instructions.
    pub instructions: u64,
    /// Memory barriers.
    pub barriers: u64,
    /// Kernel calls.
    pub kernel_calls: u64,
    /// The ticks for which it ran, its kernel calls included.
    pub ticks: u64,
}

impl Model {
    /// Connects to the model.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) on an emulator or a console. The running test is
    /// then reported as skipped, so it can simply use `?`.
    pub fn connect() -> Result<Self> {
        let is_model = matches!(
            Platform::current(),
            Platform::NativeModel | Platform::ArmModel
        );
        match is_model.then(|| svc::connect_to_port(c"leveret:sim")) {
            Some(Ok(session)) => Ok(Self(session.into())),
            _ => Err(skip("this needs Leveret's model")),
        }
    }

    pub(super) fn try_call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.0.blocking_call(command)
    }

    #[track_caller]
    pub(super) fn call<C: Command>(&self, command: C) -> C::Reply {
        match self.try_call(command) {
            Ok(reply) => reply,
            Err(error) => panic!("{error}"),
        }
    }

    /// How many kernel calls the program's threads have begun.
    pub fn kernel_calls(&self) -> u32 {
        self.call(CountCalls {
            number: u32::MAX,
            thread: 0,
        })
    }

    /// How many of them had this SVC number.
    pub fn kernel_calls_of(&self, svc_number: u8) -> u32 {
        self.call(CountCalls {
            number: svc_number.into(),
            thread: 0,
        })
    }

    /// How many requests have reached `service`.
    pub fn requests(&self, service: Service) -> u32 {
        self.call(CountRequests {
            service: service as u32,
            command: u32::MAX,
        })
    }

    /// How many of them had this command id, which is the upper half of the header.
    pub fn requests_of(&self, service: Service, command: u16) -> u32 {
        self.call(CountRequests {
            service: service as u32,
            command: command.into(),
        })
    }

    /// Makes each later request with this command id take `extra` longer, up to an hour.
    pub fn slow_requests(&self, service: Service, command: u16, extra: Duration) {
        self.call(SlowRequests {
            service: service as u32,
            command,
            micros: extra.as_micros().try_into().unwrap_or(u32::MAX),
        });
    }

    /// How many sessions the program has with `service`.
    pub fn sessions(&self, service: Service) -> u32 {
        let service = service as u32;
        self.call(CountSessions { service })
    }

    /// How many handles the program has open.
    pub fn open_handles(&self) -> u32 {
        self.call(OpenHandles {})
    }

    /// How often `text` occurs in what the program has printed, and
    /// [`take_printed`](Self::take_printed) has not taken. Each line ends in `\n`.
    ///
    /// ```
    /// # leveret::test::run(|| -> leveret::Result<()> {
    /// let model = leveret::test::Model::connect()?;
    /// leveret::println!("{} carrots left", 3);
    /// assert_eq!(model.times_printed("3 carrots"), 1);
    /// assert_eq!(model.take_printed(&mut [0; 64]), "3 carrots left\n");
    /// assert_eq!(model.times_printed("3 carrots"), 0);
    /// # Ok(()) });
    /// ```
    pub fn times_printed(&self, text: &str) -> u32 {
        self.call(CountInOutput {
            size: text.len() as u32,
            text: Mapped(text.as_bytes()),
        })
    }

    /// Takes what the program has printed, oldest first. What does not fit in `buffer` is left for
    /// the next call. The model keeps the latest 4 MiB.
    pub fn take_printed<'a>(&self, buffer: &'a mut [u8]) -> &'a str {
        let length = self.call(TakeOutput {
            size: buffer.len() as u32,
            into: MappedMut(buffer),
        });
        str::from_utf8(&buffer[..length as usize]).expect("the model gives whole characters")
    }

    /// The work of the calling thread.
    pub fn counters(&self) -> Counters {
        let (instructions, barriers, kernel_calls, ticks) = self.call(ReadCounters {});
        Counters {
            instructions,
            barriers,
            kernel_calls,
            ticks,
        }
    }

    /// Runs `work`. `cargo leveret run --profile` then counts only such regions, each apart.
    pub fn profile<T>(&self, region: &str, work: impl FnOnce() -> T) -> T {
        self.call(StartRegion {
            size: region.len() as u32,
            name: Mapped(region.as_bytes()),
        });
        let output = work();
        self.call(MarkProfile { is_counting: false });
        output
    }

    /// Keeps the core for `duration`, up to an hour, as a computation would. Higher threads
    /// interrupt it, and their time comes on top. It takes almost no real time.
    pub fn compute(&self, duration: Duration) {
        let micros = duration.as_micros().try_into().unwrap_or(u32::MAX);
        self.call(Compute { micros });
        // The model charges the time before the thread's next kernel call.
        Instant::now();
    }

    /// Moves the system tick. Call it before anything has read the clock.
    pub fn set_clock(&self, now: Instant) {
        self.call(SetClock { ticks: now.ticks() });
    }

    /// Settles a doubtful fact one way or the other.
    pub fn set(&self, switch: Switch, on: bool) {
        self.call(SetSwitch {
            id: switch as u32,
            on,
        });
    }

    /// Has a device go wrong from now on, or no longer.
    pub fn set_fault(&self, fault: Fault, on: bool) {
        let id = fault as u32;
        self.call(SetFault { id, on });
    }

    /// Turns the random stalls and delays on or off. They are on for every seed but 0.
    pub fn set_noise(&self, on: bool) {
        self.call(SetNoise { on });
    }

    /// The seed of this run.
    pub fn seed(&self) -> u64 {
        self.call(Seed {})
    }
}
