//! How deep the stack gets along the paths of a call graph.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::graph::{Call, FunctionId};

/// The least depth at which each function that `root` reaches is entered, and from which caller.
pub fn shallowest<Calls: IntoIterator<Item = Call>>(
    root: FunctionId,
    calls_of: impl Fn(FunctionId) -> Calls,
) -> BTreeMap<FunctionId, (u32, Option<FunctionId>)> {
    let mut reached = BTreeMap::new();
    let mut queue = BinaryHeap::from([Reverse((0_u32, root, None))]);
    while let Some(Reverse((depth, function, caller))) = queue.pop() {
        if reached.contains_key(&function) {
            continue;
        }
        reached.insert(function, (depth, caller));
        for Call { callee, kept } in calls_of(function) {
            queue.push(Reverse((
                depth.saturating_add(kept),
                callee,
                Some(function),
            )));
        }
    }
    reached
}

/// The deepest path, with each recursion taken once.
#[derive(Default)]
pub struct Deepest {
    depths: BTreeMap<FunctionId, u32>,
    on_path: BTreeSet<FunctionId>,
    /// The functions that are called while a call of theirs is under way.
    pub recursive: BTreeSet<FunctionId>,
}

impl Deepest {
    /// `describe` gives a function's frame and calls.
    pub fn from(
        &mut self,
        function: FunctionId,
        describe: &impl Fn(FunctionId) -> (u32, Vec<Call>),
    ) -> u32 {
        if let Some(&depth) = self.depths.get(&function) {
            return depth;
        }
        if !self.on_path.insert(function) {
            self.recursive.insert(function);
            return 0;
        }
        let (frame, calls) = describe(function);
        let through = |call: Call| call.kept.saturating_add(self.from(call.callee, describe));
        let depth = calls.into_iter().map(through).fold(frame, u32::max);
        self.on_path.remove(&function);
        self.depths.insert(function, depth);
        depth
    }

    pub fn reached(&self) -> impl Iterator<Item = FunctionId> {
        self.depths.keys().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 1 calls 2 and 3, which both lead to 4. 3 does so by a tail call, and 4 calls 2 again.
    fn describe(function: FunctionId) -> (u32, Vec<Call>) {
        let call = |callee, kept| Call { callee, kept };
        match function {
            1 => (10, vec![call(2, 10), call(3, 10)]),
            2 => (200, vec![call(4, 200)]),
            3 => (50, vec![call(4, 0)]),
            _ => (3000, vec![call(2, 3000)]),
        }
    }

    #[test]
    fn a_tail_call_keeps_nothing_of_its_caller() {
        let reached = shallowest(1, |function| describe(function).1);
        assert_eq!(reached[&4], (10, Some(3)));
    }

    #[test]
    fn a_recursion_counts_once_and_is_named() {
        let mut deepest = Deepest::default();
        assert_eq!(deepest.from(1, &describe), 3210);
        assert_eq!(deepest.recursive, BTreeSet::from([2]));
    }
}
