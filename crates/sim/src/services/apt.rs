//! The part of `APT:U` that gives a program time on core 1.
//!
//! The whole system shares one session. So each command goes: lock, open, send, close, unlock.

use super::{Answer, Request, Service, unknown_request};
use crate::driver::Machine;
use crate::ipc::message::Message;
use crate::ipc::session::Server;
use crate::kernel::Kernel;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::kernel::sync::Mutex;
use crate::result::{ResultCode, stop_run};

const GET_LOCK_HANDLE: u32 = 0x0001_0040;
const SET_APP_CPU_TIME_LIMIT: u32 = 0x004F_0080;

const SMALLEST_SHARE: u32 = 5;
const LARGEST_SHARE: u32 = 89;
const SHARE_TOO_LARGE: ResultCode = ResultCode(0xD8E0_5BF4);

pub(super) struct Apt {
    lock: ObjectId,
    /// The latest command came from the lock's holder, who must close before unlocking.
    used_under_lock: bool,
}

impl Apt {
    pub fn new(objects: &mut Objects) -> Self {
        Self {
            lock: objects.insert(Object::Mutex(Mutex::default()), None),
            used_under_lock: false,
        }
    }
}

impl<M: Machine> Kernel<M> {
    pub(super) fn serve_apt(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let lock = self.services.apt.lock;
        let holds_lock = self.mutex_holder(lock) == Some(request.client);
        if !request.is_first_on_session {
            stop_run!(
                "the session is the system's only one, and must be closed after each command"
            );
        }
        if !holds_lock && message.header() != GET_LOCK_HANDLE {
            stop_run!("every command but GetLockHandle must be sent while holding the APT lock");
        }
        self.services.apt.used_under_lock = holds_lock;

        let reply = match message.header() {
            GET_LOCK_HANDLE => {
                let (attributes, state) = (message.words[0], 0);
                let reply = message.reply(ResultCode::SUCCESS, &[attributes, state]);
                reply.with_handle(Some(self.objects.retain(lock)), false)
            }
            SET_APP_CPU_TIME_LIMIT => message.reply(self.set_time_limit(message)?, &[]),
            _ => return Err(unknown_request(message)),
        };
        Ok(reply.into())
    }

    fn set_time_limit(&mut self, message: &Message) -> Result<ResultCode, String> {
        let (selector, percent) = (message.words[0], message.words[1]);
        if selector != 1 {
            stop_run!("the first word of SetAppCpuTimeLimit must be 1, not {selector}");
        }
        if percent < SMALLEST_SHARE {
            stop_run!("a share of {percent} % is below {SMALLEST_SHARE}, the least known to work");
        }
        if percent > LARGEST_SHARE {
            return Ok(SHARE_TOO_LARGE);
        }
        self.cores.system_core_percent = Some(percent);
        Ok(ResultCode::SUCCESS)
    }

    /// Called when any mutex becomes free.
    pub(crate) fn check_apt_unlock(&mut self, mutex: ObjectId) -> Result<(), String> {
        let apt = &mut self.services.apt;
        if mutex != apt.lock || !std::mem::take(&mut apt.used_under_lock) {
            return Ok(());
        }
        let mut sessions = self.connections.sessions();
        let is_used_and_open = sessions.any(|(_, session)| {
            session.server == Server::Service(Service::Apt) && session.requests_answered > 0
        });
        if is_used_and_open {
            stop_run!("the APT lock was released while the APT session was still open");
        }
        Ok(())
    }
}
