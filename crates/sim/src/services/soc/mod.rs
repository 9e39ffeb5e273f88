//! `soc:U`: the commands through which the program uses the [`Network`].

mod calls;
mod control;
mod lookup;
mod options;
mod poll;
mod transfer;
mod wire;

use fastrand::Rng;

use super::{Answer, Request};
use crate::config::Reach;
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::{Item, Message};
use crate::kernel::objects::{Object, ObjectId};
use crate::machine::{Access, Machine};
use crate::net::Network;
use crate::net::socket::{Owner, SocketId};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::System;
use crate::time::Ticks;

const INITIALIZE_SOCKETS: u32 = 0x0001_0044;
const SHUTDOWN_SOCKETS: u32 = 0x0019_0000;
const CLOSE_SOCKETS: u32 = 0x0021_0002;

const NOT_INITIALISED: ResultCode = ResultCode(0xD8E0_7006);
const NO_SUCH_SOCKET: ResultCode = ResultCode(0xD8E0_7007);
const ALREADY_INITIALISED: ResultCode = ResultCode(0xC8A0_700B);

/// Luma3DS gives this much, and nobody is known to give less.
const SMALLEST_BLOCK: u32 = 0x6_0000;

pub(crate) struct Sockets {
    pub network: Network,
    /// The program's memory, which the service holds while it is initialised.
    block: Option<ObjectId>,
    rng: Rng,
}

impl Sockets {
    pub(super) fn new(reach: Reach, rng: Rng) -> Self {
        Self {
            network: Network::new(reach),
            block: None,
            rng,
        }
    }

    fn socket(&self, number: u32) -> Result<SocketId, ResultCode> {
        let id = self.network.owned_by(Owner::Program, number);
        id.ok_or(NO_SUCH_SOCKET)
    }

    fn close_all(&mut self) {
        for id in self.network.program_sockets() {
            self.network.close(id);
        }
    }

    /// The time that the name server takes, if the request is for it.
    pub(super) fn lookup_time(&self, request: &Message) -> Ticks {
        let name = lookup::name_in(request).ok();
        name.map_or(Ticks(0), |name| self.network.names.delay(&name))
    }

    /// Keeps a request, and so its session, waiting.
    fn postpone(&self, reason: String, deadline: Option<Ticks>) -> Answer {
        let until = deadline.into_iter().chain(self.network.next_change()).min();
        Answer::NotYet { reason, until }
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_sockets(&mut self, request: &Request) -> Result<Answer, String> {
        self.world.soc.network.advance(self.now, self.switches);
        let answer = match self.obey_sockets(request) {
            Ok(answer) => answer,
            Err(refusal) => Answer::at_once(request.message.reply(refusal.code()?, &[])),
        };
        if let Answer::Reply { .. } = answer {
            let network = &mut self.world.soc.network;
            network.advance(self.now, self.switches);
            network.exchange_with_host();
        }
        Ok(answer)
    }

    fn obey_sockets(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let (message, soc) = (request.message, &mut self.world.soc);
        let is_anonymous = [SHUTDOWN_SOCKETS, calls::GET_HOST_ID].contains(&message.header())
            || lookup::is_lookup(message);
        if !is_anonymous && !matches!(message.items.first(), Some(Item::ProcessId)) {
            let header = message.header();
            stop_run!("request {header:#010x} lacks the process id, or is not modelled");
        }
        match (message.header(), soc.block) {
            (INITIALIZE_SOCKETS, None) => self.initialise_sockets(message)?,
            (INITIALIZE_SOCKETS, Some(_)) => return Err(ALREADY_INITIALISED.into()),
            (_, None) => return Err(NOT_INITIALISED.into()),
            (SHUTDOWN_SOCKETS, Some(block)) => {
                soc.close_all();
                soc.block = None;
                self.objects.release(block);
            }
            (CLOSE_SOCKETS, _) => soc.close_all(),
            (poll::POLL, _) => return Ok(soc.poll(request, self.now, self.switches)?),
            _ if lookup::is_lookup(message) => return Ok(Answer::at_once(soc.look_up(message)?)),
            _ if transfer::is_transfer(message) => return self.transfer(message),
            _ => return soc.call(message, self.switches),
        }
        Ok(Answer::at_once(message.reply(ResultCode::SUCCESS, &[])))
    }

    fn initialise_sockets(&mut self, message: &Message) -> Result<(), String> {
        let block = message.only_handle();
        let object = block.map(|block| (block, self.objects.get(block)));
        let Some((block, Object::Block(Block::Lent(loan)))) = object else {
            stop_run!("InitializeSockets needs a memory block of the program's own pages");
        };
        if !loan.is_heap {
            stop_run!("the memory block must be made of heap from ControlMemory");
        }
        if (loan.own_access, loan.others_access) != (None, Some(Access::Write)) {
            stop_run!("the memory block needs own permission 0 and others' permission 3");
        }
        let (stated, size) = (message.words[0], loan.pages.size);
        if stated != size {
            stop_run!("the size is given as {stated:#x}, and the block's is {size:#x}");
        }
        if size < SMALLEST_BLOCK {
            stop_run!(
                "a block of {size:#x} bytes is below {SMALLEST_BLOCK:#x}, the least known to work"
            );
        }
        self.world.soc.block = Some(self.objects.retain(block));
        Ok(())
    }
}
