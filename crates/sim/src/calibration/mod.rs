//! What the example `latency` has found out about one console, for the model to follow.

mod table;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use self::table::Row;
use crate::costs::Costs;
use crate::svc::Svc;
use crate::switches::Switch;
use crate::time::Ticks;

const LONGEST_CALL: Ticks = Ticks::from_micros(1_000_000);
const SLOW_MEGAHERTZ: u64 = 268;

const KERNEL_CALLS: [(&str, Svc); 13] = [
    ("GetSystemTick", Svc::GetSystemTick),
    ("ReleaseSemaphore", Svc::ReleaseSemaphore),
    ("WaitSync1", Svc::WaitSynchronization1),
    ("ClearEvent", Svc::ClearEvent),
    ("SignalEvent", Svc::SignalEvent),
    ("CreateEvent", Svc::CreateEvent),
    ("CloseHandle", Svc::CloseHandle),
    ("SetTimer", Svc::SetTimer),
    ("WaitSyncN, of 3", Svc::WaitSynchronizationN),
    ("ArbitrateAddress", Svc::ArbitrateAddress),
    ("ReleaseMutex", Svc::ReleaseMutex),
    ("GetThreadPriority", Svc::GetThreadPriority),
    ("SetThreadPriority", Svc::SetThreadPriority),
];

/// With their command ids. A receive that finds nothing counts only if there is no other.
const SOCKET_CALLS: [(&str, &[u16]); 7] = [
    ("socket", &[0x02]),
    ("close", &[0x0B]),
    ("fcntl", &[0x13]),
    ("poll, for 0 ms", &[0x14]),
    ("recvfrom, empty", &[0x07, 0x08]),
    ("sendto, 512 B", &[0x09, 0x0A]),
    ("recvfrom, 512 B", &[0x07, 0x08]),
];

/// Whatever it does not say stays as the model has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Calibration {
    pub(crate) switches: Vec<(Switch, bool)>,
    pub(crate) costs: Costs,
}

impl Calibration {
    /// Reads a `latency.csv`, as it was written or as a spreadsheet has saved it.
    ///
    /// # Errors
    ///
    /// A message that names the file, and the line if one is to blame.
    pub fn load(path: &Path) -> Result<Self, String> {
        let bytes = fs::read(path).map_err(|error| error.to_string());
        let calibration = bytes.and_then(|bytes| Self::parse(&bytes));
        calibration.map_err(|reason| format!("cannot use {}: {reason}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut calibration = Self::default();
        let rows = table::rows(bytes)?;
        if rows.is_empty() {
            return Err("it has no rows, so `latency` may not have finished".into());
        }
        for row in rows {
            let added = calibration.add(&row);
            added.map_err(|reason| format!("line {}: {reason}", row.line))?;
        }
        Ok(calibration)
    }

    fn add(&mut self, row: &Row) -> Result<(), String> {
        let name = row.name.as_str();
        let unknown = || format!("`{name}` is no {} that `latency` measures", row.kind);
        match row.kind.as_str() {
            "fact" => self.add_fact(name, &row.note)?,
            "switch" => self.add_switch(name, &row.note)?,
            "kernel call" if name == "SendSyncRequest" => self.costs.request = Some(cost_in(row)?),
            "kernel call" => {
                let call = KERNEL_CALLS.iter().find(|call| call.0 == name);
                let &(_, svc) = call.ok_or_else(unknown)?;
                self.costs.kernel_calls.insert(svc as u8, cost_in(row)?);
            }
            "socket call" => {
                let call = SOCKET_CALLS.iter().find(|call| call.0 == name);
                for &command in call.ok_or_else(unknown)?.1 {
                    let (cost, requests) = (cost_in(row)?, &mut self.costs.socket_requests);
                    if name != "recvfrom, empty" || !requests.contains_key(&command) {
                        requests.insert(command, cost);
                    }
                }
            }
            // They follow from the costs.
            "leveret" | "raw" => {}
            other => return Err(format!("there is no kind of row called `{other}`")),
        }
        Ok(())
    }

    fn add_fact(&mut self, name: &str, value: &str) -> Result<(), String> {
        match (name, value) {
            (_, "unknown") => {}
            ("console", _) => self
                .switches
                .push((Switch::Old3ds, !value.starts_with("New"))),
            ("clock MHz", _) => {
                let multiple = (whole_number(value)? + SLOW_MEGAHERTZ / 2) / SLOW_MEGAHERTZ;
                self.costs.cycles_per_tick = Some(multiple.clamp(1, 3));
            }
            ("loopback wakes a poll", "no: nothing arrives") => {
                self.switches.push((Switch::NoLoopback, true));
            }
            ("loopback wakes a poll", _) if !value.starts_with("not tried") => {
                let waits = value == "no: it waits its time";
                self.switches.push((Switch::NoLoopback, false));
                self.switches.push((Switch::PollWaitsOutItsTimeout, waits));
            }
            _ => {}
        }
        Ok(())
    }

    /// Its name starts with its id.
    fn add_switch(&mut self, name: &str, value: &str) -> Result<(), String> {
        let id = name.split(' ').next().and_then(|id| id.parse().ok());
        let switch = id.and_then(Switch::from_id);
        let switch = switch.ok_or_else(|| format!("the model has no switch `{name}`"))?;
        match value.to_lowercase().as_str() {
            "on" => self.switches.push((switch, true)),
            "off" => self.switches.push((switch, false)),
            "unknown" => {}
            _ => return Err(format!("a switch is on, off or unknown, not `{value}`")),
        }
        Ok(())
    }

    /// Whether the console has only two cores.
    pub(crate) fn is_old_3ds(&self) -> bool {
        self.switches.contains(&(Switch::Old3ds, true))
    }
}

fn whole_number(text: &str) -> Result<u64, String> {
    let number = text.parse::<u32>().map(u64::from);
    number.map_err(|_| format!("`{text}` is not a whole number in plain digits"))
}

fn cost_in(row: &Row) -> Result<Ticks, String> {
    match Ticks(whole_number(&row.median)?) {
        cost if cost > LONGEST_CALL => Err(format!("{} ticks is more than a second", cost.0)),
        // A loop on a call that cost nothing would stop time.
        cost => Ok(cost.max(Ticks(1))),
    }
}
