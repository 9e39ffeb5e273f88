//! Hands the kernel's turns to the processor.
//!
//! A turn can be put down and taken up again without the kernel's knowing. So a breakpoint or a
//! single step changes nothing about the run.

use leveret_sim::driver::{Kernel, Stop, ThreadId, Ticks, Turn};

use crate::machine::Arm;
use crate::meter::{Exit, Trap};
use crate::timeline::TraceFile;

pub struct Run {
    pub kernel: Kernel<Arm>,
    max_instructions: u64,
    trace: Option<TraceFile>,
    /// The turn that is under way, and how much of it has been spent. Both count the processor's
    /// cycles, which are ticks unless the clock is fast.
    turn: Option<(Turn, Ticks)>,
}

/// Why a thread has been left where it is.
pub enum Pause {
    /// It goes on by itself.
    Passing,
    Breakpoint,
    /// It goes on with [`Run::raise`].
    Trap(Trap),
}

fn in_ticks(kernel: &Kernel<Arm>, cycles: Ticks) -> Ticks {
    Ticks(cycles.0.div_ceil(kernel.costs().cycles_per_tick()))
}

impl Run {
    pub fn new(mut kernel: Kernel<Arm>, max_instructions: u64, trace: Option<TraceFile>) -> Self {
        kernel.keep_timeline(trace.is_some());
        Self {
            kernel,
            max_instructions,
            trace,
            turn: None,
        }
    }

    pub fn run_to_end(&mut self) -> Stop {
        loop {
            let outcome = match self.advance(Ticks::NEVER) {
                Ok(Pause::Trap(trap)) => self.raise(trap),
                Ok(Pause::Passing | Pause::Breakpoint) => Ok(()),
                Err(stop) => Err(stop),
            };
            if let Err(stop) = outcome {
                return stop;
            }
        }
    }

    /// The thread whose instruction comes next. Time passes until there is one.
    pub fn next_thread(&mut self) -> Result<ThreadId, Stop> {
        Ok(self.current_turn()?.0.thread)
    }

    fn current_turn(&mut self) -> Result<(Turn, Ticks), Stop> {
        if let Some(current) = self.turn {
            return Ok(current);
        }
        let mut turn = self.kernel.next_turn()?;
        let limit = self.max_instructions;
        let instructions_left = limit - self.kernel.machine().totals().instructions;
        if instructions_left == 0 {
            let reason = format!("the limit of {limit} instructions was reached");
            return Err(self.kernel.fault(turn.thread, &reason));
        }
        let cycles = turn
            .length
            .0
            .saturating_mul(self.kernel.costs().cycles_per_tick());
        // No instruction takes less than a cycle, so this cannot overshoot the limit.
        turn.length = Ticks(cycles.min(instructions_left));
        self.kernel.machine().begin_turn(turn);
        Ok(*self.turn.insert((turn, Ticks(0))))
    }

    /// Runs the next thread for at least one instruction, and for about `most`.
    pub fn advance(&mut self, most: Ticks) -> Result<Pause, Stop> {
        let (turn, before) = self.current_turn()?;
        let (kernel, thread) = (&mut self.kernel, turn.thread);
        let (exit, spent) = kernel.machine().run(thread, most.min(turn.length - before));
        for (moment, probe) in kernel.machine().take_observations() {
            kernel.observe(thread, in_ticks(kernel, before + moment), probe);
        }
        let spent = before + spent;
        self.turn = Some((turn, spent));
        self.write_trace(false);
        let has_time_left = spent < turn.length;
        let spent = in_ticks(&self.kernel, spent);
        match exit {
            Exit::Breakpoint => return Ok(Pause::Breakpoint),
            Exit::Trap(trap) => return Ok(Pause::Trap(trap)),
            Exit::TimeUp if has_time_left => return Ok(Pause::Passing),
            Exit::TimeUp | Exit::Hint => self.kernel.end_turn(thread, spent),
            Exit::Call(number) => self.call(thread, spent, number)?,
        }
        self.turn = None;
        Ok(Pause::Passing)
    }

    fn call(&mut self, thread: ThreadId, spent: Ticks, number: u8) -> Result<(), Stop> {
        let arguments = self.kernel.machine().call_registers();
        match self.kernel.call(thread, spent, number, arguments)? {
            Some(results) => self.kernel.machine().return_from_call(results),
            None => {
                let cost = self.kernel.costs().call_cost(number);
                self.kernel.machine().profile_call(cost);
            }
        }
        Ok(())
    }

    /// Sends the thread that has just trapped to the program's handler.
    pub fn raise(&mut self, trap: Trap) -> Result<(), Stop> {
        let (turn, spent) = self.turn.take().expect("a trap leaves its turn under way");
        let (kernel, thread) = (&mut self.kernel, turn.thread);
        kernel.end_turn(thread, in_ticks(kernel, spent));
        let reason = kernel.machine().explain(trap);
        let Some((exception, registers)) = kernel.machine().exception_of(thread, trap) else {
            return Err(kernel.fault(thread, &reason));
        };
        let handler = kernel.raise_exception(thread, exception, registers, &reason)?;
        kernel.machine().enter_handler(handler);
        Ok(())
    }

    pub fn write_trace(&mut self, is_end: bool) {
        let Some(trace) = &mut self.trace else {
            return;
        };
        let has_room = trace.add(self.kernel.take_events(is_end));
        if (is_end || !has_room)
            && let Some(trace) = self.trace.take()
        {
            self.kernel.keep_timeline(false);
            trace.finish();
        }
    }
}
