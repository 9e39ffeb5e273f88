//! The loop that hands the kernel's turns to the processor.

use leveret_sim::driver::{Kernel, Stop, Ticks, call_cost};

use crate::machine::Arm;
use crate::meter::Exit;

pub fn run(kernel: &mut Kernel<Arm>, max_instructions: u64) -> Stop {
    loop {
        if let Err(stop) = take_turn(kernel, max_instructions) {
            return stop;
        }
    }
}

fn take_turn(kernel: &mut Kernel<Arm>, max_instructions: u64) -> Result<(), Stop> {
    let mut turn = kernel.next_turn()?;
    let instructions_left = max_instructions - kernel.machine().totals().instructions;
    if instructions_left == 0 {
        let reason = format!("the limit of {max_instructions} instructions was reached");
        return Err(kernel.fault(turn.thread, &reason));
    }
    // No instruction takes less than a tick, so this cannot overshoot the limit.
    turn.length = turn.length.min(Ticks(instructions_left));

    let (exit, spent) = kernel.machine().take_turn(turn);
    match exit {
        Exit::TimeUp => kernel.end_turn(turn.thread, spent),
        Exit::Call(number) => {
            let arguments = kernel.machine().call_registers();
            match kernel.call(turn.thread, spent, number, arguments)? {
                Some(results) => kernel.machine().return_from_call(results),
                None => kernel.machine().profile_call(call_cost(number)),
            }
        }
        Exit::Trap(trap) => {
            kernel.end_turn(turn.thread, spent);
            let reason = kernel.machine().explain(trap);
            return Err(kernel.fault(turn.thread, &reason));
        }
    }
    Ok(())
}
