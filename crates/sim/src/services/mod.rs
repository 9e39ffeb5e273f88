//! The system's services, each in a file or a folder of its own.
//!
//! A new one needs a variant of [`Service`] with its names, its session limit and its `serve`
//! function, and a field of [`Services`] if it has state. Queueing, translation and delays are
//! handled in [`requests`].

mod apt;
mod console;
mod control;
mod fs;
mod gsp;
mod hardware;
mod hid;
mod manager;
mod ndm;
mod requests;
mod soc;

pub(crate) use self::apt::{Gesture, Signal, WakeUp};
pub(crate) use self::control::CONTROL_PORT;
pub(crate) use self::hid::Input;

use fastrand::Rng;

use self::apt::Apt;
use self::fs::FileSystem;
use self::gsp::Gsp;
use self::hid::Hid;
use self::manager::Manager;
use self::ndm::LinkClaim;
use self::requests::{Answer, Request, RequestLog, unknown_request};
use self::soc::Sockets;
use crate::config::Config;
use crate::kernel::Kernel;
use crate::kernel::ipc::SessionId;
use crate::kernel::ipc::session::Server;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::machine::Machine;
use crate::result::{ResultCode, stop_run};
use crate::script::Agenda;

/// The number is its id on the control port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Service {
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
    ];

    fn from_id(id: u32) -> Result<Self, String> {
        match Self::ALL.iter().find(|service| **service as u32 == id) {
            Some(service) => Ok(*service),
            None => stop_run!("there is no service {id}"),
        }
    }

    /// The service that ConnectToPort reaches by this name.
    pub fn at_port(name: &[u8]) -> Option<Self> {
        (name == b"srv:").then_some(Self::Manager)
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
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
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
        }
    }

    fn most_sessions(self) -> usize {
        match self {
            Self::Manager => 64,
            Self::Apt => 1,
            Self::FileSystem => 30,
            Self::Sockets => 18,
            Self::Link | Self::Hid => 6,
            Self::Gsp | Self::Power | Self::Settings => 4,
            Self::File | Self::Directory => usize::MAX,
        }
    }
}

pub(crate) struct Services {
    manager: Manager,
    apt: Apt,
    fs: FileSystem,
    pub soc: Sockets,
    ndm: LinkClaim,
    gsp: Gsp,
    hid: Hid,
    /// What ConfigureNew3DSCPU last set.
    cpu_setting: u32,
    agenda: Agenda,
    lid_took_wifi: bool,
    log: RequestLog,
}

impl Services {
    pub fn new(config: Config, objects: &mut Objects) -> Result<Self, String> {
        // Apart from the kernel's, so that using a service does not change the noise.
        let mut rng = Rng::with_seed(!config.seed);
        Ok(Self {
            manager: Manager::new(objects),
            apt: Apt::new(objects),
            soc: Sockets::new(config.reach, rng.fork()),
            ndm: LinkClaim::default(),
            gsp: Gsp::new(&config, objects),
            hid: Hid::new(objects),
            cpu_setting: 0,
            agenda: Agenda::new(&config)?,
            lid_took_wifi: false,
            fs: FileSystem::new(config, rng.fork()),
            log: RequestLog::default(),
        })
    }
}

impl<M: Machine> Kernel<M> {
    /// Gives the client end of a new session.
    pub(crate) fn connect_to_service(&mut self, service: Service) -> Result<ObjectId, ResultCode> {
        if self.sessions_to(service) >= service.most_sessions() {
            return Err(ResultCode::PORT_FULL);
        }
        Ok(self.open_session(service).1)
    }

    fn open_session(&mut self, service: Service) -> (SessionId, ObjectId) {
        let session = self.connections.add_session(Server::Service(service), None);
        let client_end = self.objects.insert(Object::ClientSession(session), None);
        (session, client_end)
    }

    fn sessions_to(&self, service: Service) -> usize {
        let sessions = self.connections.sessions();
        sessions
            .filter(|(_, session)| session.server == Server::Service(service))
            .count()
    }

    fn serve(&mut self, service: Service, request: &Request) -> Result<Answer, String> {
        if self.services.apt.closer == Some(request.client) {
            stop_run!("a request came after the APT command that may end the process");
        }
        match service {
            Service::Manager => self.serve_manager(request),
            Service::Apt => self.serve_apt(request),
            Service::FileSystem | Service::File | Service::Directory => {
                self.serve_card(service, request)
            }
            Service::Sockets => self.serve_sockets(request),
            Service::Link => self.services.ndm.serve(request),
            Service::Gsp => self.serve_gsp(request),
            Service::Hid => self.serve_hid(request),
            Service::Power => self.serve_power(request),
            Service::Settings => self.serve_settings(request),
        }
    }

    /// Gives the host back what the services took from it.
    pub(crate) fn shut_down_services(&mut self) {
        self.services.fs.shut_down();
        self.services.soc.network.drain_to_host();
    }
}
