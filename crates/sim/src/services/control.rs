//! `leveret:sim`, the port through which tests inspect and steer the model. No console has it.

use super::{Service, System, unknown_request};
use crate::kernel::calls::{CallResult, Outcome, flag};
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::{Machine, ProfileMark, ThreadId};
use crate::result::{ResultCode, stop_run};
use crate::switches::Switch;
use crate::time::{Ticks, join_words, split_words};

const COUNT_CALLS: u32 = 0x0001_0080;
const OPEN_HANDLES: u32 = 0x0002_0000;
const SET_CLOCK: u32 = 0x0003_0080;
const SET_SWITCH: u32 = 0x0004_0080;
const SEED: u32 = 0x0005_0000;
const SET_NOISE: u32 = 0x0006_0040;
const COUNTERS: u32 = 0x0007_0000;
const PUBLISH_NOTIFICATION: u32 = 0x0008_0040;
const COUNT_REQUESTS: u32 = 0x0009_0080;
const SLOW_REQUESTS: u32 = 0x000A_00C0;
const COUNT_WAKES: u32 = 0x000B_0040;
const MARK_PROFILE: u32 = 0x000C_0040;
const COUNT_SESSIONS: u32 = 0x000D_0040;
const START_REGION: u32 = 0x000E_0042;
const TAKE_OUTPUT: u32 = 0x000F_0042;
const COUNT_IN_OUTPUT: u32 = 0x0010_0042;
const SET_FAULT: u32 = 0x0011_0080;
const COMPUTE: u32 = 0x0012_0040;

/// The high byte of a command's id says which part of the model it is for.
const CARD_COMMANDS: u16 = 1;
const NETWORK_COMMANDS: u16 = 2;
const CONSOLE_COMMANDS: u16 = 3;
const ADDED_SERVICE_COMMANDS: u16 = 4;
const SOUND_COMMANDS: u16 = 5;

const EVERY_COMMAND: u32 = u32::MAX;
const EVERY_CALL: u32 = u32::MAX;
const EVERY_THREAD: u32 = 0;

fn command_id(word: u32) -> Result<u16, String> {
    u16::try_from(word)
        .map_err(|_| format!("{word:#x} is not a command id, the high half of a header"))
}

impl<M: Machine> System<M> {
    pub(super) fn serve_control(&mut self, caller: ThreadId) -> CallResult {
        let request = self.take_message(caller)?;
        let success = |values: Vec<u32>| request.reply(ResultCode::SUCCESS, &values);
        let reply = match request.command >> 8 {
            ADDED_SERVICE_COMMANDS => self.control_added(caller, request)?,
            CARD_COMMANDS => success(self.control_card(&request)?),
            NETWORK_COMMANDS => success(self.control_network(&request)?),
            CONSOLE_COMMANDS => success(self.control_console(&request)?),
            SOUND_COMMANDS => success(self.control_sound(&request)?),
            _ => success(self.obey(caller, &request)?),
        };
        self.update_shared_page();
        self.give_message(caller, reply)?;
        Ok(Outcome::success(&[]))
    }

    /// Gives the reply from word 2 on.
    fn obey(&mut self, caller: ThreadId, request: &Message) -> Result<Vec<u32>, String> {
        match (request.header(), &request.words[..]) {
            (COUNT_CALLS, &[number, thread]) => return Ok(vec![self.count_calls(number, thread)?]),
            (OPEN_HANDLES, []) => return Ok(vec![self.objects.open_handles() as u32]),
            (SEED, []) => return Ok(split_words(self.seed).to_vec()),
            (COUNTERS, []) => {
                let counters = self.machine.counters(caller);
                let calls = self.call_counts.total(Some(caller), None);
                let ticks = self.threads[caller].time_running.0;
                let counts = [counters.instructions, counters.barriers, calls, ticks];
                return Ok(counts.map(split_words).concat());
            }
            (COUNT_REQUESTS, &[service, command]) => {
                let command = (command != EVERY_COMMAND).then(|| command_id(command));
                let log = &self.world.log;
                return Ok(vec![
                    log.count(Service::from_id(service)?, command.transpose()?),
                ]);
            }
            (COUNT_SESSIONS, &[service]) => {
                return Ok(vec![self.count_sessions(Service::from_id(service)?) as u32]);
            }
            (COUNT_WAKES, &[thread]) => {
                let counts = self.wake_counts.iter();
                let wanted = counts.filter(|(id, _)| thread == EVERY_THREAD || thread == id.0);
                return Ok(vec![wanted.map(|(_, count)| count).sum()]);
            }
            (SLOW_REQUESTS, &[service, command, micros]) => {
                let key = (Service::from_id(service)?, command_id(command)?);
                let delay = Ticks::from_micros(micros.into());
                self.world.log.extra_delays.insert(key, delay);
            }
            (MARK_PROFILE, [0]) => self.machine.mark_profile(ProfileMark::Stop),
            (MARK_PROFILE, [1]) => self.machine.mark_profile(ProfileMark::Start("")),
            (MARK_PROFILE, [2]) => self.machine.mark_profile(ProfileMark::Reset),
            (START_REGION, &[size]) => {
                let name = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                let name = String::from_utf8_lossy(&name);
                self.machine.mark_profile(ProfileMark::Start(&name));
            }
            (TAKE_OUTPUT, &[size]) => {
                let buffer = request.mapped_buffer(Rights::Write, size)?;
                let text = self.output.take(size as usize);
                self.write_bytes(buffer.address, text.as_bytes())?;
                return Ok(vec![text.len() as u32]);
            }
            (COUNT_IN_OUTPUT, &[size]) => {
                let text = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                let count = self.output.count(&String::from_utf8_lossy(&text));
                return Ok(vec![count as u32]);
            }
            (SET_CLOCK, &[low, high]) => {
                self.tick_offset = join_words(low, high).wrapping_sub(self.now.0);
            }
            (SET_SWITCH, &[id, on]) => match Switch::from_id(id) {
                Some(switch) => {
                    self.switches.set(switch, flag(on)?);
                    self.fill_configuration_page();
                }
                None => stop_run!("there is no switch {id}"),
            },
            (SET_FAULT, &[id, on]) => self.world.faults.set(id, flag(on)?)?,
            (COMPUTE, &[micros]) => {
                self.threads[caller].pretended_work = Ticks::from_micros(micros.into());
            }
            (SET_NOISE, &[on]) => self.noise.enabled = flag(on)?,
            (PUBLISH_NOTIFICATION, &[id]) => self.publish_notification(id),
            _ => return Err(unknown_request(request)),
        }
        Ok(Vec::new())
    }

    fn count_calls(&self, number: u32, thread: u32) -> Result<u32, String> {
        let number = match u8::try_from(number) {
            Ok(number) => Some(number),
            Err(_) if number == EVERY_CALL => None,
            Err(_) => stop_run!("{number:#x} is not the number of a supervisor call"),
        };
        let thread = (thread != EVERY_THREAD).then_some(ThreadId(thread));
        Ok(self.call_counts.total(thread, number) as u32)
    }
}
