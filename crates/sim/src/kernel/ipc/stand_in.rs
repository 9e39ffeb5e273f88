//! Sessions on which the program's own server stands in for one of the system's.
//!
//! Its clients take it for another process, and so skip the checks that they make for their own
//! servers. The kernel makes those here, and fails the call.

use super::layout::{Descriptor, Layout};
use super::message::{Item, Message};
use crate::kernel::objects::{Object, ObjectId};
use crate::kernel::{Kernel, World};
use crate::machine::{Machine, ThreadId};
use crate::result::ResultCode;
use crate::stop::warn;

// No console gives these, so they are of the module "application".
const WOULD_WAIT_FOR_ITSELF: ResultCode = ResultCode(0xE0A3_FBF0);
const BUFFER_TOO_LONG: ResultCode = ResultCode(0xE0E3_FBE9);

#[derive(Clone, Copy, Debug)]
pub(crate) struct StandIn {
    /// The only thread that answers.
    pub server: ThreadId,
    /// The size of each of its receive slots.
    pub slot_size: u32,
}

impl StandIn {
    pub(super) fn admit(self, client: ThreadId, request: &Layout) -> Result<(), ResultCode> {
        if client == self.server {
            warn(
                "a blocking call failed, since it would wait for a test's service on its own \
                 thread: call `add_service` on another thread",
            );
            return Err(WOULD_WAIT_FOR_ITSELF);
        }
        for descriptor in &request.descriptors {
            if let Descriptor::Static { buffer, .. } = descriptor
                && buffer.size > self.slot_size
            {
                warn(&format!(
                    "a call failed, since it sends a static buffer of {} bytes and a test's \
                     service takes {}: raise LEVERET_IPC_STATIC_BYTES",
                    buffer.size, self.slot_size,
                ));
                return Err(BUFFER_TOO_LONG);
            }
        }
        Ok(())
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Gives the client end of a new session.
    pub(crate) fn connect_to_stand_in(
        &mut self,
        client_port: ObjectId,
        stand_in: StandIn,
    ) -> Result<ObjectId, ResultCode> {
        let client_end = self.connect(client_port)?;
        if let Object::ClientSession(session) = *self.objects.get(client_end) {
            self.connections[session].stand_in = Some(stand_in);
        }
        Ok(client_end)
    }

    /// The sessions to all stand-ins whose client ends are open.
    pub(crate) fn clients_of_stand_ins(&self) -> usize {
        let sessions = self.connections.sessions.values();
        sessions
            .filter(|session| session.stand_in.is_some() && session.client_open)
            .count()
    }

    /// Gives a failure in place of a reply that `client` has no room for.
    pub(super) fn fit_reply(
        &mut self,
        client: ThreadId,
        reply: Message,
    ) -> Result<Message, String> {
        for item in &reply.items {
            let Item::Static { slot, bytes } = item else {
                continue;
            };
            let room = self.receive_slot(client, *slot)?.map(|buffer| buffer.size);
            if room.is_none_or(|room| bytes.len() > room as usize) {
                warn(&format!(
                    "a call failed, since a test's service replied with {} bytes for receive slot \
                     {slot}, which holds {}. On a console that stops the kernel",
                    bytes.len(),
                    room.unwrap_or(0),
                ));
                let failure = reply.reply(BUFFER_TOO_LONG, &[]);
                self.discard_message(reply);
                return Ok(failure);
            }
        }
        Ok(reply)
    }
}
