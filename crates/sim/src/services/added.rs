//! The services that a test adds and serves itself, and the memory blocks that they share.

use super::manager::service_name;
use super::{System, unknown_request};
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::Message;
use crate::kernel::ipc::{Rights, StandIn};
use crate::kernel::objects::{Object, ObjectId};
use crate::kernel::pages::MAPPED_BLOCKS;
use crate::machine::{Access, Machine, PAGE_SIZE, ThreadId};
use crate::result::{Refusal, ResultCode};

const ADD_SERVICE: u32 = 0x0401_0142;
const CREATE_BLOCK: u32 = 0x0402_0040;
const READ_BLOCK: u32 = 0x0403_0084;
const WRITE_BLOCK: u32 = 0x0404_0084;

const ALREADY_REGISTERED: ResultCode = ResultCode(0xD900_1BFC);
/// A larger one could never be mapped.
const LARGEST_BLOCK: u32 = MAPPED_BLOCKS.end - MAPPED_BLOCKS.start;

#[derive(Clone, Copy)]
pub(super) struct AddedService {
    /// The client end, to which this holds a reference.
    port: ObjectId,
    stand_in: StandIn,
    /// Of all added services together, since one runtime serves them all.
    most_clients: usize,
}

fn handle_in(request: &Message) -> Result<ObjectId, ResultCode> {
    request.only_handle().ok_or(ResultCode::INVALID_HANDLE)
}

impl<M: Machine> System<M> {
    pub(super) fn added_service(&self, name: &[u8]) -> Option<AddedService> {
        let added = self.world.manager.added.get(name).copied();
        added.filter(|added| self.is_served_port(added.port))
    }

    /// Gives the client end of a new session.
    pub(super) fn connect_to_added(&mut self, added: AddedService) -> Result<ObjectId, ResultCode> {
        if self.clients_of_stand_ins() >= added.most_clients {
            return Err(ResultCode::PORT_FULL);
        }
        self.connect_to_stand_in(added.port, added.stand_in)
    }

    /// Unlike the other control commands, these answer a bad argument with a failure.
    pub(super) fn control_added(
        &mut self,
        caller: ThreadId,
        request: Message,
    ) -> Result<Message, String> {
        let reply = match self.obey_added(caller, &request) {
            Ok(reply) => reply,
            Err(refusal) => request.reply(refusal.code()?, &[]),
        };
        let reply = reply.returning_buffers_of(&request);
        self.discard_message(request);
        Ok(reply)
    }

    fn obey_added(&mut self, caller: ThreadId, request: &Message) -> Result<Message, Refusal> {
        let success = request.reply(ResultCode::SUCCESS, &[]);
        match (request.header(), &request.words[..]) {
            (ADD_SERVICE, &[.., most_clients, slot_size]) => {
                let added = AddedService {
                    port: handle_in(request)?,
                    stand_in: StandIn {
                        server: caller,
                        slot_size,
                    },
                    most_clients: most_clients as usize,
                };
                self.add_service(service_name(&request.words)?, added)?;
            }
            (CREATE_BLOCK, &[size]) => {
                let block = self.create_service_block(size)?;
                return Ok(success.with_handle(Some(block), true));
            }
            (READ_BLOCK, &[offset, size]) => {
                let target = request.mapped_buffer(Rights::Write, size)?;
                let bytes = self.read_block(handle_in(request)?, offset, size)?;
                self.write_bytes(target.address, &bytes)?;
            }
            (WRITE_BLOCK, &[offset, size]) => {
                let bytes = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                self.write_block(handle_in(request)?, offset, &bytes)?;
            }
            _ => return Err(unknown_request(request).into()),
        }
        Ok(success)
    }

    fn add_service(&mut self, name: Vec<u8>, added: AddedService) -> Result<(), ResultCode> {
        if !self.is_served_port(added.port) {
            return Err(ResultCode::INVALID_HANDLE);
        }
        if self.added_service(&name).is_some() {
            return Err(ALREADY_REGISTERED);
        }
        self.objects.retain(added.port);
        if let Some(closed) = self.world.manager.added.insert(name, added) {
            self.objects.release(closed.port);
        }
        Ok(())
    }

    /// It is a service's, so it counts towards none of the program's limits.
    fn create_service_block(&mut self, size: u32) -> Result<ObjectId, ResultCode> {
        if !(1..=LARGEST_BLOCK).contains(&size) {
            return Err(ResultCode::OUT_OF_RANGE);
        }
        self.objects.require_free_handles(1)?;
        let block = Block::shared(size.next_multiple_of(PAGE_SIZE), Some(Access::Write));
        Ok(self.objects.insert(Object::Block(block), None))
    }
}
