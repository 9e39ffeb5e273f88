//! What IPC does on ARM alone: mapped buffers that move, and counters.

use crate::assembler::*;
use crate::runner::{Outcome, run};

const SERVER_READS: u32 = 0xA;
const SERVER_WRITES: u32 = 0xC;
const BUFFER: u32 = DATA + 0x24;

/// Lends a word that holds 41 to a server, which has its address in r7 during both closures.
/// The client then dumps the word in r0.
fn lend(rights: u32, before_reply: fn(&mut Program), after_reply: fn(&mut Program)) -> Outcome {
    run(|program| {
        program.svc(0x49, &[]).copy(9, 2);
        program.set(8, DATA).store(1, 8, 0);
        program.spawn(0x20, 0, |server| {
            server.write_message(&[0xFFFF_0000]);
            server.svc(0x4F, &[(1, DATA), (2, 1), (3, 0)]);
            server.load(7, 10, 0x88);
            before_reply(server);
            server.set(1, DATA).load(3, 1, 0).svc(0x4F, &[(2, 0)]);
            after_reply(server);
        });
        program.set(8, BUFFER).set(0, 41).store(0, 8, 0);
        program.write_message(&[0x0001_0002, 4 << 4 | rights, BUFFER]);
        program.copy(0, 9).svc(0x32, &[]);
        program.load(0, 8, 0).dump_registers();
    })
}

fn increment(server: &mut Program) {
    server.load(0, 7, 0).add(0, 1).store(0, 7, 0);
}

#[test]
fn a_mapped_buffer_appears_elsewhere_and_its_writes_come_back() {
    let dumps = lend(SERVER_WRITES, increment, |server| {
        _ = server.dump_registers()
    })
    .dumps();
    assert_eq!(dumps[0][7], 0x0400_1024);
    assert_eq!(dumps[1][0], 42);
}

#[test]
fn a_mapped_buffer_has_its_permission_and_ends_with_the_request() {
    lend(SERVER_READS, increment, |_| ()).assert_stopped(70, "write to read-only address");
    lend(SERVER_WRITES, increment, increment).assert_stopped(70, "read of unmapped address");
}

#[test]
fn a_client_cannot_lend_read_only_memory_for_writing() {
    let outcome = run(|program| {
        program.svc(0x49, &[]);
        program.write_message(&[0x0001_0002, 4 << 4 | SERVER_WRITES, READ_ONLY]);
        program.copy(0, 2).svc(0x32, &[]);
    });
    outcome.assert_stopped(70, "may not write the 4 bytes at 0x00101000");
}

#[test]
fn the_control_port_counts_the_calling_threads_instructions_and_barriers() {
    const BARRIER: u32 = 0xEE07_0FBA;
    let mut instructions = 0;
    let outcome = run(|program| {
        program.read_only.extend(b"leveret:sim");
        program.emit(&[BARRIER; 3]).svc(0x2D, &[(1, READ_ONLY)]);
        program.write_message(&[0x0007_0000]);
        instructions = (program.copy(0, 1).svc(0x32, &[]).here().address() - BASE) / 4;
        for register in 0..5 {
            program.load(register, 10, 0x84 + 4 * register);
        }
        program.dump_registers();
    });
    assert_eq!(outcome.dumps()[0][..5], [0, instructions, 0, 3, 0]);
}
