//! `srv:`, which hands out sessions to the other services and delivers notifications.

use std::collections::{BTreeMap, VecDeque};

use super::added::AddedService;
use super::hardware::low_byte;
use super::{Answer, Request, Service, System, unknown_request};
use crate::kernel::calls::flag;
use crate::kernel::ipc::message::{Item, Message};
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::kernel::sync::Semaphore;
use crate::machine::Machine;
use crate::result::{ResultCode, stop_run};
use crate::switches::Switch;

const REGISTER_CLIENT: u32 = 0x0001_0002;
const ENABLE_NOTIFICATION: u32 = 0x0002_0000;
const GET_SERVICE_HANDLE: u32 = 0x0005_0100;
const SUBSCRIBE: u32 = 0x0009_0040;
const UNSUBSCRIBE: u32 = 0x000A_0040;
const RECEIVE_NOTIFICATION: u32 = 0x000B_0000;
const PUBLISH_TO_SUBSCRIBER: u32 = 0x000C_0080;
const IS_SERVICE_REGISTERED: u32 = 0x000E_00C0;

const ALREADY_SUBSCRIBED: ResultCode = ResultCode(0xD900_6403);
const NOT_FOUND: ResultCode = ResultCode(0xD880_6404);
/// For the length of a name, and for too many subscriptions.
const BAD_SIZE: ResultCode = ResultCode(0xD900_6405);
const NUL_IN_NAME: ResultCode = ResultCode(0xD900_6407);

/// Needs no subscription.
const TERMINATE: u32 = 0x100;
/// Asks Luma3DS to end the program, and to start its title again.
const CHAINLOAD: u32 = 0x3000;
const MOST_PENDING: usize = 16;
const MOST_SUBSCRIPTIONS: usize = 17;

pub(super) struct Manager {
    /// By name. They hide the model's own for as long as their ports are served.
    pub added: BTreeMap<Vec<u8>, AddedService>,
    semaphore: ObjectId,
    notifications_enabled: bool,
    subscriptions: Vec<u32>,
    pending: VecDeque<u32>,
}

impl Manager {
    pub fn new(objects: &mut Objects) -> Self {
        let semaphore = Semaphore {
            count: 0,
            maximum: MOST_PENDING as i32,
        };
        Self {
            added: BTreeMap::new(),
            semaphore: objects.insert(Object::Semaphore(semaphore), None),
            notifications_enabled: false,
            subscriptions: Vec::new(),
            pending: VecDeque::new(),
        }
    }

    fn subscribe(&mut self, id: u32) -> ResultCode {
        if !self.notifications_enabled {
            return NOT_FOUND;
        }
        if self.subscriptions.contains(&id) {
            return ALREADY_SUBSCRIBED;
        }
        if self.subscriptions.len() == MOST_SUBSCRIPTIONS {
            return BAD_SIZE;
        }
        self.subscriptions.push(id);
        ResultCode::SUCCESS
    }

    fn unsubscribe(&mut self, id: u32) -> ResultCode {
        if !self.subscriptions.contains(&id) {
            return NOT_FOUND;
        }
        self.subscriptions.retain(|&other| other != id);
        ResultCode::SUCCESS
    }
}

/// The name in the first three words of a request.
pub(super) fn service_name(words: &[u32]) -> Result<Vec<u8>, ResultCode> {
    let padded = [words[0].to_le_bytes(), words[1].to_le_bytes()].concat();
    let name = padded.get(..words[2] as usize);
    let name = name.filter(|name| !name.is_empty()).ok_or(BAD_SIZE)?;
    if name.contains(&0) {
        return Err(NUL_IN_NAME);
    }
    Ok(name.to_vec())
}

impl<M: Machine> System<M> {
    pub(super) fn serve_manager(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        if request.is_first_on_session && message.header() != REGISTER_CLIENT {
            stop_run!("the first request on a session must be RegisterClient");
        }
        let emulators = [Switch::PosesAsCitra, Switch::PosesAsPanda];
        let is_emulator = emulators.into_iter().any(|it| self.switches.is_on(it));
        let manager = &mut self.world.manager;
        let reply = match (message.header(), &message.items[..]) {
            (REGISTER_CLIENT, [Item::ProcessId]) => message.reply(ResultCode::SUCCESS, &[]),
            (GET_SERVICE_HANDLE, _) => return self.get_service_handle(message),
            (IS_SERVICE_REGISTERED, _) if is_emulator => {
                stop_run!("an emulator does not have IsServiceRegistered")
            }
            (IS_SERVICE_REGISTERED, _) => match service_name(&message.words) {
                Ok(name) => {
                    let exists = self.added_service(&name).is_some()
                        || Service::registered_as(&name).is_some();
                    message.reply(ResultCode::SUCCESS, &[low_byte(exists)])
                }
                Err(code) => message.reply(code, &[]),
            },
            (ENABLE_NOTIFICATION, _) => {
                manager.notifications_enabled = true;
                let semaphore = self.objects.retain(manager.semaphore);
                let reply = message.reply(ResultCode::SUCCESS, &[]);
                reply.with_handle(Some(semaphore), false)
            }
            (SUBSCRIBE, _) => message.reply(manager.subscribe(message.words[0]), &[]),
            (UNSUBSCRIBE, _) => message.reply(manager.unsubscribe(message.words[0]), &[]),
            (RECEIVE_NOTIFICATION, _) => match manager.pending.pop_front() {
                Some(id) => message.reply(ResultCode::SUCCESS, &[id]),
                None => message.reply(NOT_FOUND, &[]),
            },
            (PUBLISH_TO_SUBSCRIBER, _) if message.words == [CHAINLOAD, 0] => {
                self.publish_notification(TERMINATE);
                message.reply(ResultCode::SUCCESS, &[])
            }
            _ => return Err(unknown_request(message)),
        };
        Ok(reply.into())
    }

    fn get_service_handle(&mut self, message: &Message) -> Result<Answer, String> {
        let refuse = |code| Ok(message.reply(code, &[]).with_handle(None, true).into());
        let waits_while_full = !flag(message.words[3])?;
        let name = match service_name(&message.words) {
            Ok(name) => name,
            Err(code) => return refuse(code),
        };
        let shown = name.escape_ascii();
        let connected = if let Some(added) = self.added_service(&name) {
            self.connect_to_added(added)
        } else if let Some(service) = Service::registered_as(&name) {
            match self.is_taken_by_others(service) {
                true => Err(ResultCode::PORT_FULL),
                false => self.connect_to_system(service.server()),
            }
        } else {
            let reason = format!("no service named '{shown}' is registered in the model");
            return Ok(Answer::not_yet(reason));
        };
        match connected {
            Ok(session) => {
                let reply = message.reply(ResultCode::SUCCESS, &[]);
                Ok(reply.with_handle(Some(session), true).into())
            }
            Err(ResultCode::PORT_FULL) if waits_while_full => {
                Ok(Answer::not_yet(format!("'{shown}' has no free session")))
            }
            Err(code) => refuse(code),
        }
    }

    /// Does nothing unless the program listens for `id`, and drops it if the queue is full.
    pub(super) fn publish_notification(&mut self, id: u32) {
        let manager = &mut self.world.manager;
        let is_wanted = id == TERMINATE || manager.subscriptions.contains(&id);
        if !manager.notifications_enabled || !is_wanted || manager.pending.len() == MOST_PENDING {
            return;
        }
        manager.pending.push_back(id);
        if let Object::Semaphore(semaphore) = self.objects.get_mut(manager.semaphore) {
            semaphore.count = semaphore.maximum.min(semaphore.count + 1);
        }
    }
}
