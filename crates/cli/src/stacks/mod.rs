//! What runs on each of a program's stacks, from its call graph and the runtime's notes.

mod depth;
mod graph;
mod listing;
mod refusal;

use std::collections::{BTreeMap, BTreeSet};

use leveret_elf::{Elf, Note, Setting, StackRecord, Threads, notes, stack_records};

use self::graph::{Call, FunctionId, Graph};

pub struct Stacks<'a> {
    elf: &'a Elf,
    graph: Graph,
    notes: Vec<Note>,
    records: Vec<StackRecord>,
    threads: Vec<Thread>,
}

/// One place where the program starts a thread.
struct Thread {
    entry: FunctionId,
    bytes: u32,
    setting: Setting,
    /// What the runtime's indirect calls reach on this thread, by the function that makes them.
    dispatches: BTreeMap<FunctionId, BTreeSet<FunctionId>>,
    /// The least depth at which each function is entered, and from which caller.
    reached: BTreeMap<FunctionId, (u32, Option<FunctionId>)>,
}

impl<'a> Stacks<'a> {
    pub fn of(elf: &'a Elf) -> Self {
        let file = elf.parsed();
        let mut stacks = Self {
            elf,
            graph: Graph::of(elf),
            notes: notes(&file),
            records: stack_records(&file),
            threads: Vec::new(),
        };
        let starts = stacks.notes.iter().filter_map(|note| match *note {
            Note::Thread {
                entry,
                bytes,
                setting,
            } => Some((setting, bytes, stacks.function_at(entry)?)),
            _ => None,
        });
        let starts = starts.collect::<BTreeSet<_>>().into_iter();
        stacks.threads = starts
            .map(|(setting, bytes, entry)| stacks.explore(entry, bytes, setting))
            .collect();
        stacks
    }

    fn function_at(&self, address: u32) -> Option<FunctionId> {
        let start = self.elf.symbol_at(address)?.range.start;
        self.graph.functions.contains_key(&start).then_some(start)
    }

    /// A task that a thread reaches may spawn others, so this goes on until nothing is added.
    fn explore(&self, entry: FunctionId, bytes: u32, setting: Setting) -> Thread {
        let mut thread = Thread {
            entry,
            bytes,
            setting,
            dispatches: BTreeMap::new(),
            reached: BTreeMap::new(),
        };
        loop {
            thread.reached = depth::shallowest(entry, |function| self.calls_on(&thread, function));
            let dispatches = self.dispatches_on(&thread);
            if dispatches == thread.dispatches {
                return thread;
            }
            thread.dispatches = dispatches;
        }
    }

    fn dispatches_on(&self, thread: &Thread) -> BTreeMap<FunctionId, BTreeSet<FunctionId>> {
        let on_thread = |place| {
            let function = self.function_at(place);
            function.filter(|function| thread.reached.contains_key(function))
        };
        let admits = |threads| match threads {
            Threads::Any => true,
            Threads::Reaching(place) => on_thread(place).is_some(),
            Threads::Sized(setting) => [setting, Setting::TYPE].contains(&thread.setting),
        };
        let mut dispatches = BTreeMap::<_, BTreeSet<_>>::new();
        for &note in &self.notes {
            if let Note::Dispatch { place, dispatcher } = note
                && let Some(caller) = on_thread(place)
            {
                let targets = self.notes.iter().filter_map(|note| match *note {
                    Note::Target {
                        function,
                        dispatcher: wanted,
                        threads,
                    } if wanted == dispatcher && admits(threads) => self.function_at(function),
                    _ => None,
                });
                dispatches.entry(caller).or_default().extend(targets);
            }
        }
        dispatches
    }

    fn calls_on(&self, thread: &Thread, caller: FunctionId) -> Vec<Call> {
        let function = &self.graph.functions[&caller];
        let targets = thread.dispatches.get(&caller).into_iter().flatten();
        let kept = function.frame;
        let dispatched = targets.map(|&callee| Call { callee, kept });
        function.calls.iter().copied().chain(dispatched).collect()
    }

    /// The program's own function in this code, if it has one, or else its symbol.
    fn name_of(&self, function: FunctionId) -> String {
        let own = self
            .elf
            .own_function_in(self.graph.functions[&function].code.clone());
        let symbol = || self.elf.symbol_at(function).map(|symbol| symbol.name());
        own.map(|frame| frame.function)
            .or_else(symbol)
            .unwrap_or_default()
    }

    /// What to raise, and what to call the stack.
    fn setting_of(&self, thread: &Thread) -> Option<&StackRecord> {
        self.records_of(thread).next()
    }

    fn records_of(&self, thread: &Thread) -> impl Iterator<Item = &StackRecord> {
        let key = (thread.setting, thread.bytes);
        self.records
            .iter()
            .filter(move |record| (record.setting, record.bytes) == key)
    }

    fn title_of(&self, thread: &Thread) -> String {
        if thread.setting == Setting::MAIN {
            return "main".to_owned();
        }
        if thread.setting != Setting::TYPE {
            let setting = self
                .setting_of(thread)
                .map(|record| record.setting_name.clone());
            return setting.unwrap_or_else(|| "one of Leveret's threads".to_owned());
        }
        let statics = self
            .records_of(thread)
            .filter_map(|record| self.elf.symbol_at(record.address));
        let names: BTreeSet<String> = statics.map(|symbol| symbol.name()).collect();
        match names.first() {
            Some(only) if names.len() == 1 => only.clone(),
            _ => format!("the thread that runs {}", self.name_of(thread.entry)),
        }
    }
}
