//! Reads what the runtime has to tell when a thread reaches one of its probes.

use std::collections::BTreeMap;
use std::rc::Rc;

use leveret_sim::driver::{Address, Pool, Probe, Ticks};
use unicorn_engine::Unicorn;

use crate::cpu::{general_register, read_register};
use crate::instruction::{LR, SP};
use crate::meter::Meter;
use crate::symbols::{ProbeSite, Symbols};

/// Enough to get from inside any of Leveret's futures to the code that awaits it.
const MOST_CALLS: usize = 8;
const LONGEST_NAME: u32 = 256;

pub struct Probes {
    symbols: Rc<Symbols>,
    sites: BTreeMap<Address, Vec<ProbeSite>>,
}

/// A probe, and how far into its turn the thread reached it.
pub type Observation = (Ticks, Probe);

fn word_at(engine: &Unicorn<Meter>, address: Address) -> Option<u32> {
    let mut bytes = [0; 4];
    engine.mem_read(address.0.into(), &mut bytes).ok()?;
    Some(u32::from_le_bytes(bytes))
}

fn pool_at(engine: &Unicorn<Meter>, record: Address) -> Option<Pool> {
    let word = |index: u32| word_at(engine, record.offset(4 * index));
    let name = engine.mem_read_as_vec(word(0)?.into(), word(1)?.min(LONGEST_NAME) as usize);
    Some(Pool {
        name: String::from_utf8_lossy(&name.ok()?).into_owned(),
        first: word(2)? as usize,
        stride: word(3)? as usize,
        capacity: word(4)? as usize,
    })
}

impl Probes {
    pub fn new(symbols: Rc<Symbols>) -> Self {
        let mut sites = BTreeMap::<_, Vec<_>>::new();
        for site in symbols.probe_sites() {
            sites.entry(site.place).or_default().push(site);
        }
        Self { symbols, sites }
    }

    pub fn places(&self) -> impl Iterator<Item = Address> {
        self.sites.keys().copied()
    }

    /// The thread on the engine is about to execute the instruction at `place`.
    pub fn read(&self, engine: &Unicorn<Meter>, place: Address) -> Vec<Probe> {
        let register = |number| read_register(engine, general_register(number));
        let read = |site: &ProbeSite| {
            let value = register(site.register);
            if site.id == Probe::POOL_OPENED {
                return pool_at(engine, Address(value)).map(Probe::PoolOpened);
            }
            let mut probe = Probe::decode(site.id, value as usize)?;
            if let Probe::Pending(pending) = &mut probe {
                let registers = [place, Address(register(LR)), Address(register(SP))];
                let word_at = |address| word_at(engine, address);
                pending.calls = self.symbols.callers(registers, word_at, MOST_CALLS);
            }
            Some(probe)
        };
        let sites = self.sites.get(&place).into_iter().flatten();
        sites.filter_map(read).collect()
    }
}
