//! Counting what each instruction of the program costs, region by region.

mod report;

pub use self::report::ProfileOptions;

use std::iter::Sum;

use leveret_sim::driver::{ProfileMark, Ticks};

/// What one instruction, or a set of them, has done in all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub instructions: u64,
    pub barriers: u64,
    pub calls: u64,
    /// What those calls were charged. The instructions' own time is apart from this.
    pub kernel_ticks: u64,
    pub own_ticks: u64,
}

impl Tally {
    fn ticks(self) -> u64 {
        self.own_ticks + self.kernel_ticks
    }

    pub fn add_call(&mut self, cost: Ticks) {
        self.calls += 1;
        self.kernel_ticks += cost.0;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            instructions: sum.instructions + next.instructions,
            barriers: sum.barriers + next.barriers,
            calls: sum.calls + next.calls,
            kernel_ticks: sum.kernel_ticks + next.kernel_ticks,
            own_ticks: sum.own_ticks + next.own_ticks,
        })
    }
}

struct Region {
    name: String,
    /// One for each word of the code.
    tallies: Vec<Tally>,
}

pub struct Profile {
    code_words: usize,
    /// In the order in which they first began.
    regions: Vec<Region>,
    current: Option<usize>,
    is_marked: bool,
}

impl Profile {
    /// Counts the whole run, until the program marks something.
    pub fn new(code_words: usize) -> Self {
        let mut profile = Self {
            code_words,
            regions: Vec::new(),
            current: None,
            is_marked: false,
        };
        profile.start("");
        profile
    }

    /// For the instruction at this index of the code, while counting is on.
    #[inline]
    pub fn tally(&mut self, index: usize) -> Option<&mut Tally> {
        self.regions[self.current?].tallies.get_mut(index)
    }

    pub fn mark(&mut self, mark: ProfileMark) {
        let is_first = !std::mem::replace(&mut self.is_marked, true);
        match mark {
            ProfileMark::Start(name) => {
                if is_first {
                    self.regions.clear();
                }
                self.start(name);
            }
            ProfileMark::Stop => self.current = None,
            ProfileMark::Reset => {
                for region in &mut self.regions {
                    region.tallies.fill(Tally::default());
                }
            }
        }
    }

    fn start(&mut self, name: &str) {
        let known = self.regions.iter().position(|region| region.name == name);
        self.current = Some(known.unwrap_or(self.regions.len()));
        if known.is_none() {
            self.regions.push(Region {
                name: name.to_owned(),
                tallies: vec![Tally::default(); self.code_words],
            });
        }
    }
}
