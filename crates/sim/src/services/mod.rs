//! The system's services, each in a file or a folder of its own.
//!
//! A new one needs a variant of [`Service`] with its names, its session limit and its `serve`
//! function, and a field of [`Services`] if it has state. Queueing, translation and delays are
//! handled in [`requests`].

mod added;
mod apt;
mod clock;
mod console;
mod control;
mod dsp;
mod extra_controls;
mod faults;
mod font;
mod fs;
mod gsp;
mod hardware;
mod hid;
mod manager;
mod ndm;
mod random;
mod requests;
mod shared_page;
mod soc;
mod world;

pub(crate) use self::apt::{Gesture, Reply, Signal, WakeUp};
pub(crate) use self::clock::local_time_of;
pub(crate) use self::console::{Action, Agenda, Audience, Recorder, RecordingStart, Watcher};
pub use self::font::glyph;
pub(crate) use self::hid::Input;
pub(crate) use self::random::host_random_bytes;
pub(crate) use self::shared_page::Condition;

use fastrand::Rng;

use self::apt::Apt;
use self::clock::Clock;
use self::dsp::Dsp;
use self::extra_controls::ExtraControls;
use self::faults::{Fault, Faults};
use self::fs::FileSystem;
use self::gsp::Gsp;
use self::hardware::Locale;
use self::hid::Hid;
use self::manager::Manager;
use self::ndm::LinkClaim;
use self::random::Random;
use self::requests::{Answer, Request, RequestLog, unknown_request};
use self::shared_page::SharedPage;
use self::soc::Sockets;
use crate::config::Config;
use crate::kernel::objects::{ObjectId, Objects};
use crate::kernel::{Kernel, SystemServer};
use crate::machine::Machine;
use crate::result::stop_run;
use crate::sound::Output;

/// The kernel, with these services as its world.
pub(crate) type System<M> = Kernel<M, Services>;

/// The number is its id on the control port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Service {
    Manager = 1,
    Apt = 2,
    FileSystem = 3,
    File = 4,
    Directory = 5,
    Sockets = 6,
    Link = 7,
    Gsp = 8,
    Hid = 9,
    Power = 10,
    Settings = 11,
    Dsp = 12,
    Random = 13,
    BatteryGauge = 14,
    ExtraControls = 15,
}

impl Service {
    const ALL: &[Self] = &[
        Self::Manager,
        Self::Apt,
        Self::FileSystem,
        Self::File,
        Self::Directory,
        Self::Sockets,
        Self::Link,
        Self::Gsp,
        Self::Hid,
        Self::Power,
        Self::Settings,
        Self::Dsp,
        Self::Random,
        Self::BatteryGauge,
        Self::ExtraControls,
    ];

    fn from_id(id: u32) -> Result<Self, String> {
        match Self::ALL.iter().find(|service| **service as u32 == id) {
            Some(service) => Ok(*service),
            None => stop_run!("there is no service {id}"),
        }
    }

    /// How the kernel knows it.
    fn server(self) -> SystemServer {
        SystemServer {
            id: self as u32,
            name: self.name(),
            most_sessions: self.most_sessions(),
        }
    }

    /// The service that the manager hands out by this name.
    fn registered_as(name: &[u8]) -> Option<Self> {
        match name {
            b"APT:U" | b"APT:S" | b"APT:A" => Some(Self::Apt),
            b"fs:USER" => Some(Self::FileSystem),
            b"soc:U" => Some(Self::Sockets),
            b"ndm:u" => Some(Self::Link),
            b"gsp::Gpu" => Some(Self::Gsp),
            b"hid:USER" | b"hid:SPVR" => Some(Self::Hid),
            b"ptm:sysm" => Some(Self::Power),
            b"cfg:u" => Some(Self::Settings),
            b"dsp::DSP" => Some(Self::Dsp),
            b"ps:ps" => Some(Self::Random),
            b"mcu::HWC" => Some(Self::BatteryGauge),
            b"ir:rst" => Some(Self::ExtraControls),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Manager => "srv:",
            Self::Apt => "APT",
            Self::FileSystem => "fs:USER",
            Self::File => "a file of fs:USER",
            Self::Directory => "a directory of fs:USER",
            Self::Sockets => "soc:U",
            Self::Link => "ndm:u",
            Self::Gsp => "gsp::Gpu",
            Self::Hid => "hid:USER",
            Self::Power => "ptm:sysm",
            Self::Settings => "cfg:u",
            Self::Dsp => "dsp::DSP",
            Self::Random => "ps:ps",
            Self::BatteryGauge => "mcu::HWC",
            Self::ExtraControls => "ir:rst",
        }
    }

    fn most_sessions(self) -> usize {
        match self {
            Self::Manager => 64,
            Self::Apt | Self::BatteryGauge => 1,
            Self::ExtraControls => 2,
            Self::FileSystem => 30,
            Self::Sockets => 18,
            Self::Link | Self::Hid => 6,
            Self::Gsp | Self::Power | Self::Settings | Self::Dsp | Self::Random => 4,
            Self::File | Self::Directory => usize::MAX,
        }
    }
}

pub(crate) struct Services {
    manager: Manager,
    apt: Apt,
    fs: FileSystem,
    soc: Sockets,
    ndm: LinkClaim,
    gsp: Gsp,
    hid: Hid,
    extra_controls: ExtraControls,
    dsp: Dsp,
    clock: Clock,
    random: Random,
    shared_page: SharedPage,
    locale: Locale,
    font: Option<ObjectId>,
    faults: Faults,
    /// What ConfigureNew3DSCPU last set.
    cpu_setting: u32,
    agenda: Agenda,
    audience: Audience,
    lid_took_wifi: bool,
    log: RequestLog,
}

impl Services {
    pub fn new(
        config: Config,
        agenda: Agenda,
        sound: Output,
        audience: Audience,
        objects: &mut Objects,
    ) -> Self {
        // Apart from the kernel's, so that using a service does not change the noise.
        let mut rng = Rng::with_seed(!config.seed);
        Self {
            manager: Manager::new(objects),
            apt: Apt::new(objects),
            soc: Sockets::new(config.reach, rng.fork()),
            ndm: LinkClaim::default(),
            gsp: Gsp::new(&config, objects),
            hid: Hid::new(objects),
            dsp: Dsp::new(sound, objects),
            extra_controls: ExtraControls::default(),
            clock: Clock::new(&config),
            random: Random::new(&config),
            shared_page: SharedPage::default(),
            locale: Locale::default(),
            font: None,
            faults: Faults::default(),
            cpu_setting: 0,
            agenda,
            audience,
            lid_took_wifi: false,
            fs: FileSystem::new(config, rng.fork()),
            log: RequestLog::default(),
        }
    }

    /// Gives the host back what the services took from it.
    pub fn shut_down(&mut self) {
        self.audience.dismiss();
        self.fs.shut_down();
        self.soc.network.drain_to_host();
    }
}

impl<M: Machine> System<M> {
    fn count_sessions(&self, service: Service) -> usize {
        self.connections.sessions_to(service.server()).count()
    }

    /// Whether other processes have all of its sessions.
    fn is_taken_by_others(&self, service: Service) -> bool {
        match service {
            Service::BatteryGauge => self.world.faults.has(Fault::BatteryGaugeIsBusy),
            Service::ExtraControls => self.world.faults.has(Fault::ExtraControlsAreBusy),
            _ => false,
        }
    }

    fn serve(&mut self, service: Service, request: &Request) -> Result<Answer, String> {
        if self.world.apt.closer == Some(request.client) {
            stop_run!("a request came after the APT command that may end the process");
        }
        match service {
            Service::Manager => self.serve_manager(request),
            Service::Apt => self.serve_apt(request),
            Service::FileSystem | Service::File | Service::Directory => {
                self.serve_card(service, request)
            }
            Service::Sockets => self.serve_sockets(request),
            Service::Link => self.world.ndm.serve(request),
            Service::Gsp => self.serve_gsp(request),
            Service::Hid => self.serve_hid(request),
            Service::Power => self.serve_power(request),
            Service::Settings => self.serve_settings(request),
            Service::Dsp => self.serve_dsp(request),
            Service::Random => self.serve_random(request),
            Service::BatteryGauge => self.serve_battery_gauge(request),
            Service::ExtraControls => self.serve_extra_controls(request),
        }
    }
}
