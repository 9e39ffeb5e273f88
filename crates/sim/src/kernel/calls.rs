//! Supervisor calls: from their registers to their effects, and back.

use std::collections::BTreeMap;

use super::limits::{Figure, Resource};
use super::objects::{Handle, Object};
use super::process::exit_process;
use super::{Kernel, World};
use crate::machine::{Address, Buffer, CallRegisters, Machine, ThreadId, ThreadStart};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::stop::Stop;
use crate::svc::Svc;
use crate::time::{Timeout, signed_nanos, split_words};

/// r0 to r3, which any call may destroy.
const SCRATCH_REGISTERS: usize = 4;

/// What a call leaves in r0 to r5. The rest of r0 to r3 get garbage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outputs([Option<u32>; 6]);

impl Outputs {
    /// `values` from r0 on, for the few calls that give no result code.
    pub fn bare(values: &[u32]) -> Self {
        Self(std::array::from_fn(|index| values.get(index).copied()))
    }

    /// `code` in r0, and `values` from r1 on.
    pub fn new(code: ResultCode, values: &[u32]) -> Self {
        let mut outputs = Self::bare(values);
        outputs.0.rotate_right(1);
        outputs.0[0] = Some(code.0);
        outputs
    }
}

pub(crate) enum Outcome {
    Returns(Outputs),
    /// The caller is blocked, or has exited.
    Suspended,
}

impl Outcome {
    pub fn success(values: &[u32]) -> Self {
        Self::Returns(Outputs::new(ResultCode::SUCCESS, values))
    }
}

pub(crate) type CallResult = Result<Outcome, Refusal>;

#[derive(Default)]
pub(crate) struct CallCounts(BTreeMap<(ThreadId, u8), u64>);

impl CallCounts {
    pub fn record(&mut self, thread: ThreadId, svc: Svc) {
        *self.0.entry((thread, svc as u8)).or_default() += 1;
    }

    /// `None` matches everything.
    pub fn total(&self, thread: Option<ThreadId>, number: Option<u8>) -> u64 {
        let matching = self.0.iter().filter(|((caller, called), _)| {
            thread.is_none_or(|thread| thread == *caller)
                && number.is_none_or(|number| number == *called)
        });
        matching.map(|(_, count)| count).sum()
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Gives a call its effect, at the present moment.
    pub(super) fn perform(&mut self, caller: ThreadId, svc: Svc) -> Result<(), Stop> {
        let outputs = match self.dispatch(caller, svc) {
            Ok(Outcome::Suspended) => return Ok(()),
            Ok(Outcome::Returns(outputs)) => outputs,
            Err(Refusal::Code(code)) => Outputs::new(code, &[]),
            Err(Refusal::Stop(stop)) => return Err(stop),
            Err(Refusal::Forbidden(reason)) => {
                return Err(self.fault(caller, &format!("{svc:?}: {reason}")));
            }
        };
        self.set_outputs(caller, outputs);
        Ok(())
    }

    pub(super) fn set_outputs(&mut self, thread: ThreadId, outputs: Outputs) {
        if let Some(timeline) = &mut self.timeline {
            timeline.end_call(thread, self.now);
        }
        let thread = &mut self.threads[thread];
        let mut registers: CallRegisters = thread.arguments;
        for (number, output) in outputs.0.into_iter().enumerate() {
            match output {
                Some(value) => registers[number] = value,
                None if number < SCRATCH_REGISTERS => registers[number] = self.garbage.u32(..),
                None => {}
            }
        }
        thread.returned = Some(registers);
    }

    fn dispatch(&mut self, caller: ThreadId, svc: Svc) -> CallResult {
        let [r0, r1, r2, r3, r4, r5] = self.threads[caller].arguments;
        let buffer = |address, size| Buffer {
            address: Address(address),
            size,
        };
        match svc {
            Svc::ExitProcess => Err(exit_process(r0).into()),
            Svc::Break => Err(self.break_report(caller, r0).into()),
            Svc::OutputDebugString => self.output_debug_string(caller, buffer(r0, r1), r2, r3),
            Svc::GetProcessId => self.get_process_id(caller, Handle(r1)),
            Svc::GetSystemInfo => self.get_system_info(r1, r2),
            Svc::GetSystemTick => {
                let tick = self.now.0.wrapping_add(self.tick_offset);
                Ok(Outcome::Returns(Outputs::bare(&split_words(tick))))
            }
            Svc::DuplicateHandle => self.duplicate_handle(caller, Handle(r1)),
            Svc::CloseHandle => self.close_handle(Handle(r0)),
            Svc::InvalidateDataCache => self.invalidate_cache(caller, Handle(r0), buffer(r1, r2)),
            Svc::StoreDataCache | Svc::FlushDataCache => {
                self.store_cache(caller, Handle(r0), buffer(r1, r2))
            }

            Svc::GetResourceLimit => self.get_resource_limit(caller, Handle(r1)),
            Svc::GetResourceLimitValues => {
                self.get_resource_figures(Figure::Limit, Address(r0), Handle(r1), Address(r2), r3)
            }
            Svc::GetResourceCurrentValues => {
                self.get_resource_figures(Figure::InUse, Address(r0), Handle(r1), Address(r2), r3)
            }

            Svc::CreateThread => {
                let start = ThreadStart {
                    entry: Address(r1),
                    argument: r2,
                    stack_top: Address(r3 & !7),
                };
                self.create_thread(start, r0, r4.cast_signed())
            }
            Svc::ExitThread => self.exit_thread(caller),
            Svc::SleepThread => Ok(self.sleep_thread(caller, Timeout::from_words(r0, r1)?)),
            Svc::GetThreadPriority => self.get_thread_priority(caller, Handle(r1)),
            Svc::SetThreadPriority => self.set_thread_priority(caller, Handle(r0), r1),
            Svc::GetThreadId => self.get_thread_id(caller, Handle(r1)),
            Svc::GetProcessorId => {
                let core = self.threads[caller].core;
                Ok(Outcome::Returns(Outputs::bare(&[core.0.into()])))
            }

            Svc::CreateMutex => self.create_mutex(caller, flag(r1)?),
            Svc::ReleaseMutex => self.release_mutex(caller, Handle(r0)),
            Svc::CreateSemaphore => self.create_semaphore(r1.cast_signed(), r2.cast_signed()),
            Svc::ReleaseSemaphore => self.release_semaphore(Handle(r1), r2.cast_signed()),
            Svc::CreateEvent => self.create_event(r1),
            Svc::SignalEvent => self.signal_event(Handle(r0)),
            Svc::ClearEvent => self.clear_event(Handle(r0)),

            Svc::CreateTimer => self.create_timer(r1),
            Svc::SetTimer => self.set_timer(Handle(r0), signed_nanos(r2, r3), signed_nanos(r1, r4)),
            Svc::CancelTimer => self.cancel_timer(Handle(r0)),
            Svc::ClearTimer => self.clear_timer(Handle(r0)),

            Svc::CreateAddressArbiter => self.create(Resource::Arbiters, Object::Arbiter),
            Svc::ArbitrateAddress => {
                let value = r3.cast_signed();
                self.arbitrate(caller, Handle(r0), Address(r1), r2, value, [r4, r5])
            }

            Svc::WaitSynchronization1 => {
                self.wait_for_one(caller, Handle(r0), Timeout::from_words(r2, r3)?)
            }
            Svc::WaitSynchronizationN => {
                let timeout = Timeout::from_words(r0, r4)?;
                self.wait_for_many(caller, Address(r1), r2.cast_signed(), flag(r3)?, timeout)
            }

            Svc::ConnectToPort => self.connect_to_port(Address(r1)),
            Svc::CreatePort => self.create_port(Address(r2), r3.cast_signed()),
            Svc::CreateSessionToPort => self.create_session_to_port(Handle(r1)),
            Svc::CreateSession => self.create_session(),
            Svc::AcceptSession => self.accept_session(Handle(r1)),
            Svc::SendSyncRequest => self.send_request(caller, Handle(r0)),
            Svc::ReplyAndReceive => {
                self.reply_and_receive(caller, Address(r1), r2.cast_signed(), Handle(r3))
            }

            Svc::ControlMemory => self.control_memory(r0, buffer(r1, r3), r2, r4),
            Svc::QueryMemory => self.query_memory(Address(r2)),
            Svc::CreateMemoryBlock => self.create_block(buffer(r1, r2), r3, r0),
            Svc::MapMemoryBlock => self.map_block(Handle(r0), Address(r1), r2, r3),
            Svc::UnmapMemoryBlock => self.unmap_block(Handle(r0), Address(r1)),
        }
    }
}

/// Any other value is most likely a register that the caller forgot to set.
pub(crate) fn flag(word: u32) -> Result<bool, String> {
    match word {
        0 => Ok(false),
        1 => Ok(true),
        _ => stop_run!("a flag must be 0 or 1, not {word:#x}"),
    }
}
