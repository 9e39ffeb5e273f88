//! Pre-emption, cores and the exclusive monitor.

use std::collections::BTreeSet;

use crate::assembler::*;
use crate::runner::{Installed, install, run};

const LDREX_R1_R8: u32 = 0xE198_1F9F;
const STREX_R2_R1_R8: u32 = 0xE188_2F91;

/// Uses r0 and r8.
fn spin_until_set(program: &mut Program, address: u32) {
    let top = program.set(8, address).here();
    program.load(0, 8, 0).add(0, 0).branch(EQUAL, top);
}

#[test]
fn a_deadline_pre_empts_a_loop_on_time() {
    let outcome = run(|program| {
        program.spawn(0x20, 0, |thread| {
            thread.svc(0x28, &[]).copy(5, 0).sleep(1_000_000);
            thread.svc(0x28, &[]).dump_registers().exit(0);
        });
        program.branch(ALWAYS, program.here());
    });
    let [after, _, _, _, _, before, ..] = outcome.dumps()[0];
    assert_eq!(after - before, (1 + 8 + 8 + 946) + 268_111 + (8 + 340));
}

#[test]
fn a_store_on_one_core_is_soon_seen_on_another() {
    let outcome = run(|program| {
        program.spawn(0x30, 2, |thread| {
            spin_until_set(thread, DATA);
            thread.copy(5, 0).svc(0x28, &[]).dump_registers().exit(0);
        });
        program.set(8, DATA).svc(0x28, &[]).store(0, 8, 0);
        program.branch(ALWAYS, program.here());
    });
    let [seen_at, _, _, _, _, stored_at, ..] = outcome.dumps()[0];
    let latency = seen_at - stored_at - (8 + 340);
    assert!(latency < 120, "{latency}");
}

/// Two cores each add 1 to a word 300 times, and the sum is dumped in r0.
fn count_on_two_cores(increment: fn(&mut Program)) -> Installed {
    install(|program| {
        program.spawn(0x30, 2, |thread| {
            thread.set(8, DATA).repeat(300, increment);
        });
        program.copy(9, 1).set(8, DATA).repeat(300, increment);
        program.join(9).load(0, 8, 0).dump_registers();
    })
}

#[test]
fn seeds_vary_a_race_and_repeat_it() {
    let racy = count_on_two_cores(|program| _ = program.load(1, 8, 0).add(1, 1).store(1, 8, 0));
    let sums: BTreeSet<_> = (1..=12)
        .map(|seed| racy.run(seed, &[]).dumps()[0][0])
        .collect();
    assert!(sums.len() > 4, "{sums:?}");
    assert_eq!(racy.run(5, &["--stats"]), racy.run(5, &["--stats"]));
}

#[test]
fn exclusive_increments_are_never_lost() {
    let atomic = count_on_two_cores(|program| {
        let retry = program.here();
        program
            .emit(&[LDREX_R1_R8])
            .add(1, 1)
            .emit(&[STREX_R2_R1_R8]);
        program.add(2, 0).branch(NOT_EQUAL, retry);
    });
    for seed in 0..12 {
        assert_eq!(atomic.run(seed, &[]).dumps()[0][0], 600, "seed {seed}");
    }
}

#[test]
fn a_thread_switch_clears_the_monitor_and_keeps_everything_else() {
    const VMOV_D15_FROM_R6_R7: u32 = 0xEC47_6B1F;
    const VMOV_R4_R5_FROM_D15: u32 = 0xEC55_4B1F;
    let store_exclusive_beside = |core| {
        let outcome = run(|program| {
            program.spawn(0x20, core, |thread| {
                thread.sleep(100_000).emit(&[VMOV_D15_FROM_R6_R7]);
                thread.set(8, DATA + 4).store(8, 8, 0);
            });
            program.set(6, 66).set(7, 77).emit(&[VMOV_D15_FROM_R6_R7]);
            program.set(8, DATA).emit(&[LDREX_R1_R8]);
            spin_until_set(program, DATA + 4);
            program
                .set(8, DATA)
                .emit(&[STREX_R2_R1_R8, VMOV_R4_R5_FROM_D15]);
            program.thread_block(3).dump_registers();
        });
        outcome.dumps()[0]
    };
    assert_eq!(store_exclusive_beside(0)[2..6], [1, 0x1FF8_2000, 66, 77]);
    assert_eq!(store_exclusive_beside(2)[2..6], [0, 0x1FF8_2000, 66, 77]);
}

#[test]
fn noise_moves_a_pre_emption_to_every_instruction_of_a_block() {
    let installed = install(|program| {
        program.spawn(0x20, 0, |thread| {
            thread.set(8, DATA).repeat(40, |thread| {
                thread.sleep(20_000).load(0, 8, 0).dump_registers();
            });
            thread.exit(0);
        });
        program.set(8, DATA);
        for register in 0..6 {
            program.set(register, register);
        }
        let top = program.here();
        for register in 0..6 {
            program.store(register, 8, 0);
        }
        program.branch(ALWAYS, top);
    });
    let dumps = (1..=3).flat_map(|seed| installed.run(seed, &[]).dumps());
    let last_stored: BTreeSet<_> = dumps.map(|registers| registers[0]).collect();
    assert_eq!(last_stored, (0..6).collect());
}
