//! Passing a processor exception to the program's handler, as Luma3DS does.

use super::{Kernel, World};
use crate::machine::{Access, Address, Buffer, Machine, ThreadId};
use crate::stop::Stop;

/// Where a thread's block holds the handler, the top of its stack, and the place for its data.
const HANDLER_OFFSET: u32 = 0x40;
/// Six words about the exception, then r0 to r15 and the status.
const INFO_WORDS: usize = 6;

/// What the processor could not go on from.
#[derive(Clone, Copy, Debug)]
pub enum Exception {
    /// A jump to what is not code.
    PrefetchAbort,
    /// A bad access to this address.
    DataAbort(Address),
    /// An instruction that it does not know.
    Undefined,
}

/// The registers with which a thread enters its handler.
#[derive(Clone, Copy, Debug)]
pub struct HandlerCall {
    /// Its pc.
    pub entry: Address,
    /// Its sp.
    pub stack_top: Address,
    /// Its r0 and r1, which point to what is known of the exception and to the registers.
    pub arguments: [Address; 2],
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Hands an exception to the thread's handler, or else to the main thread's.
    pub fn raise_exception(
        &mut self,
        thread: ThreadId,
        exception: Exception,
        registers: [u32; 17],
        reason: &str,
    ) -> Result<HandlerCall, Stop> {
        let main = self.threads.iter().next().map(|main| main.id);
        let mut owners = [Some(thread), main].into_iter().flatten();
        let handler = owners.find_map(|owner| self.handler_of(owner));
        let handler = handler.filter(|&[entry, stack_top, _]| {
            let allows = |address, access| self.machine.allows(Buffer { address, size: 4 }, access);
            allows(entry, Access::Read) && allows(stack_top, Access::Write)
        });
        let (kind, address) = match exception {
            Exception::PrefetchAbort => (0, registers[15]),
            Exception::DataAbort(address) => (1, address.0),
            Exception::Undefined => (2, 0),
        };
        let mut words: [u32; INFO_WORDS] = std::array::from_fn(|_| self.garbage.u32(..));
        // The kind is one byte.
        (words[0], words[2]) = (words[0] << 8 | kind, address);
        let words = words.into_iter().chain(registers);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();

        match handler {
            Some([entry, stack_top, data])
                if self.handled_fault.is_none() && self.write_bytes(data, &bytes).is_ok() =>
            {
                self.handled_fault = Some(self.fault_headline(thread, reason));
                Ok(HandlerCall {
                    entry,
                    stack_top,
                    arguments: [data, data.offset(4 * INFO_WORDS as u32)],
                })
            }
            _ => Err(self.fault(thread, reason)),
        }
    }

    /// Any word but 0 counts as a handler, even if it is what the block happened to hold.
    fn handler_of(&self, thread: ThreadId) -> Option<[Address; 3]> {
        let place = self.threads[thread].block.offset(HANDLER_OFFSET);
        let words: [u32; 3] = self.read_words(place, 3).ok()?.try_into().ok()?;
        (words[0] != 0).then_some(words.map(Address))
    }
}
