//! Lists the deepest known use of each stack.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::depth::Deepest;
use super::graph::FunctionId;
use super::{Stacks, Thread};
use crate::output;

struct Use {
    deepest: u32,
    recursive: Vec<FunctionId>,
    /// The deepest first.
    indirect: Vec<FunctionId>,
}

impl Stacks<'_> {
    pub fn report(&self) {
        // Workers of one set start in one function, and are listed once.
        let mut rows = BTreeMap::<_, Use>::new();
        for thread in &self.threads {
            let (key, found) = (
                (thread.setting, self.title_of(thread), thread.bytes),
                self.use_by(thread),
            );
            if rows
                .get(&key)
                .is_none_or(|known| known.deepest < found.deepest)
            {
                rows.insert(key, found);
            }
        }
        output::status("Stacks", "the deepest known use, in bytes");
        for ((_, title, bytes), found) in rows {
            let deepest = found.deepest;
            let caveat = self.caveat(&found);
            output::status(
                "",
                format_args!("{deepest:>6} of {bytes:<6} {title}{caveat}"),
            );
            if deepest > bytes {
                output::warning(format_args!(
                    "{title} may overflow: some calls need {deepest} bytes, and it has {bytes}"
                ));
            }
        }
    }

    fn use_by(&self, thread: &Thread) -> Use {
        let functions = &self.graph.functions;
        let mut search = Deepest::default();
        let describe = |function| (functions[&function].frame, self.calls_on(thread, function));
        let deepest = search.from(thread.entry, &describe);
        let is_indirect = |function: &FunctionId| functions[function].calls_indirectly;
        let mut indirect: Vec<_> = search.reached().filter(is_indirect).collect();
        indirect.sort_by_key(|function| Reverse(thread.reached[function]));
        Use {
            deepest,
            indirect,
            recursive: search.recursive.into_iter().collect(),
        }
    }

    /// Where the figure stops counting.
    fn caveat(&self, found: &Use) -> String {
        let kinds = [
            ("recursion", &found.recursive),
            ("indirect calls", &found.indirect),
        ];
        let places = kinds.into_iter().filter_map(|(kind, functions)| {
            let name = self.name_of(self.most_telling(functions)?);
            Some(match functions.len() - 1 {
                0 => format!("{kind} in {name}"),
                more => format!("{kind} in {name} and {more} more"),
            })
        });
        let places: Vec<String> = places.collect();
        match places.is_empty() {
            true => String::new(),
            false => format!(", or more by {}", places.join(", or by ")),
        }
    }

    /// One that the program wrote, if there is one.
    fn most_telling(&self, functions: &[FunctionId]) -> Option<FunctionId> {
        let own = functions
            .iter()
            .find(|&&function| self.has_own_code(function));
        own.or(functions.first()).copied()
    }
}
