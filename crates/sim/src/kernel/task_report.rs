//! The part of a deadlock's report that says what tasks wait for.

use super::{Kernel, World};
use crate::machine::{Machine, ThreadId};
use crate::tasks::{Actor, Detail, Pending};

/// Tasks of one pool that wait alike.
struct Alike<'a> {
    first: usize,
    count: usize,
    pool: Option<&'a str>,
    thread: Option<ThreadId>,
    waits: Vec<String>,
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn task_lines(&self) -> Vec<String> {
        let mut groups: Vec<Alike> = Vec::new();
        for (&task, &thread) in &self.tasks.live {
            let pool = self.tasks.slot_of(task).map(|(pool, _)| pool.name.as_str());
            let waits = self.wait_lines(Actor::Task(task));
            let is_alike = |group: &&mut Alike| {
                (group.pool, group.thread, &group.waits) == (pool, thread, &waits)
            };
            match groups.iter_mut().find(is_alike) {
                Some(group) => group.count += 1,
                None => groups.push(Alike {
                    first: task,
                    count: 1,
                    pool,
                    thread,
                    waits,
                }),
            }
        }
        groups.sort_by_key(|group| group.pool);
        let lines = groups.into_iter().map(|group| self.lines_of(group));
        lines.flatten().collect()
    }

    fn lines_of(&self, group: Alike) -> Vec<String> {
        let who = match group.count - 1 {
            0 => self.tasks.title(group.first),
            more => format!("{}, and {more} more,", self.tasks.title(group.first)),
        };
        let Some(thread) = group.thread else {
            return vec![format!("  {who} has not been polled yet")];
        };
        let mut lines = vec![format!("  {who} on {}", self.title(thread))];
        if self.tasks.actor_on(thread) == Actor::Task(group.first) {
            lines.push("    is in the middle of a poll, which keeps its thread".to_owned());
        } else if group.waits.is_empty() {
            lines.push("    waits for a future that is not one of Leveret's".to_owned());
        }
        lines.extend(group.waits);
        lines
    }

    pub(super) fn wait_lines(&self, actor: Actor) -> Vec<String> {
        let mut lines = Vec::new();
        for pending in self.tasks.waits_of(actor) {
            lines.push(format!("    waits for {}", self.describe_pending(pending)));
            let place = self.machine.own_call_among(&pending.calls);
            lines.extend(place.map(|place| format!("      in {place}")));
        }
        lines
    }

    fn describe_pending(&self, pending: &Pending) -> String {
        let (what, detail) = self.tasks.explain(pending);
        let named = |object| match self.machine.static_at(object) {
            Some(name) => format!("{what} ({name})"),
            None => what.to_owned(),
        };
        match detail {
            Detail::Object(object) => named(object),
            Detail::Task(task) => format!("the end of {}", self.tasks.title(task)),
            Detail::HeldBy(mutex, Actor::Task(task)) => {
                format!("{}, locked by {}", named(mutex), self.tasks.title(task))
            }
            Detail::HeldBy(mutex, Actor::Thread(thread)) => {
                format!("{}, locked by {}", named(mutex), self.title(thread))
            }
        }
    }
}
