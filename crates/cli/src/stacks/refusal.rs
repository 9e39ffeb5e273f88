//! Refuses a program that cannot run one of its functions without overflowing a stack.

use std::iter;

use anyhow::{Result, bail};
use leveret_elf::Note;

use super::graph::FunctionId;
use super::{Stacks, Thread};

const KEEP_IT_ELSEWHERE: &str = "keep the large value in a `static` or a `StaticCell`";

impl Stacks<'_> {
    /// Fails if a function overflows by its shortest way, on whichever thread it runs.
    pub fn refuse_overflows(&self) -> Result<()> {
        for (&id, function) in &self.graph.functions {
            let Some((thread, depth)) = self.roomiest_place_for(id) else {
                continue;
            };
            let needed = depth.saturating_add(function.frame);
            // Leveret's own functions have paths that a program may never take.
            if needed > thread.bytes && (function.frame > thread.bytes || self.has_own_code(id)) {
                let path = iter::successors(Some(id), |callee| thread.reached.get(callee)?.1);
                let largest = path.max_by_key(|function| self.graph.functions[function].frame);
                bail!(self.overflow(largest.unwrap_or(id), needed, thread));
            }
        }
        Ok(())
    }

    /// A function that only indirect calls reach may run anywhere.
    fn roomiest_place_for(&self, function: FunctionId) -> Option<(&Thread, u32)> {
        let threads = self.threads.iter();
        let known = threads.filter_map(|thread| Some((thread, thread.reached.get(&function)?.0)));
        let room = |&(thread, depth): &(&Thread, u32)| thread.bytes.saturating_sub(depth);
        let anywhere = || {
            self.threads
                .iter()
                .map(|thread| (thread, 0))
                .max_by_key(room)
        };
        known.max_by_key(room).or_else(anywhere)
    }

    /// Fails if a frame could reach across the gap below a stack, and so not fault.
    pub fn refuse_jumps(&self) -> Result<()> {
        let gap = self.notes.iter().find_map(|note| match *note {
            Note::Gap { bytes } if bytes > 0 => Some(bytes),
            _ => None,
        });
        let largest = self
            .graph
            .functions
            .iter()
            .max_by_key(|(_, function)| function.frame);
        match (gap, largest.map(|(&id, function)| (id, function.frame))) {
            (Some(gap), Some((id, frame))) if frame > gap => bail!(
                "{} has a frame of {frame} bytes, which could jump the gap of {gap} below a stack\n\
                 help: {KEEP_IT_ELSEWHERE}, or set LEVERET_STACK_GAP to at least {frame}",
                self.place_of(id)
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn has_own_code(&self, function: FunctionId) -> bool {
        self.elf
            .has_own_code(self.graph.functions[&function].code.clone())
    }

    fn place_of(&self, function: FunctionId) -> String {
        let own = self
            .elf
            .own_function_in(self.graph.functions[&function].code.clone());
        own.map_or_else(|| self.name_of(function), |frame| frame.to_string())
    }

    fn overflow(&self, culprit: FunctionId, needed: u32, thread: &Thread) -> String {
        let (place, frame) = (self.place_of(culprit), self.graph.functions[&culprit].frame);
        let (title, bytes) = (self.title_of(thread), thread.bytes);
        let setting = self.setting_of(thread);
        let setting = setting.map_or("its size", |record| &record.setting_name);
        format!(
            "{place} has a frame of {frame} bytes, with all that is inlined into it\n\
             note: the calls through it need {needed} bytes, and the stack ({title}) has {bytes}\n\
             help: {KEEP_IT_ELSEWHERE}, or raise {setting}"
        )
    }
}
