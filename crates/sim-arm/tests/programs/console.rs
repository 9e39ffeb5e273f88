//! The screens, the buttons and the configuration page, as ARM code sees them.

use crate::assembler::*;
use crate::runner::{install, run};

const SHARED: u32 = 0x1000_0000;
const THIS_PROCESS: u32 = 0xFFFF_8001;

/// Spins, with no call, until the word at `address` is not 0. Then dumps it in r0.
fn spin_on(program: &mut Program, address: u32) {
    let top = program.set(8, address).here();
    program.load(0, 8, 0).add(0, 0).branch(EQUAL, top);
    program.dump_registers();
}

fn map_pad(program: &mut Program) {
    program.open_service(b"hid:USER").request(&[0x000A_0000]);
    program.load(0, 10, 0x8C);
    program.svc(0x1F, &[(1, SHARED), (2, 1), (3, 0x1000_0000)]);
}

#[test]
fn a_spinning_thread_sees_a_scripted_button_in_memory_that_it_cannot_write() {
    let installed = install(|program| {
        map_pad(program);
        spin_on(program, SHARED + 0x1C);
    });
    let options = ["--max-instructions", "5000000", "--input", "1ms press B+X"];
    assert_eq!(installed.run(0, &options).dumps()[0][0], 0x402);

    let writer = run(|program| {
        map_pad(program);
        program.set(8, SHARED).store(0, 8, 0);
    });
    writer.assert_stopped(70, "write to read-only address 0x10000000");
}

#[test]
fn a_spinning_thread_sees_a_vblank_and_a_break_still_leaves_a_screenshot() {
    let installed = install(|program| {
        program.open_service(b"gsp::Gpu");
        program.request(&[0x0016_0042, 0, 0, THIS_PROCESS]);
        program.svc(0x17, &[(1, 0)]);
        program
            .write_message(&[0x0013_0042, 1, 0])
            .store(1, 10, 0x8C);
        program.copy(0, 9).svc(0x32, &[]).load(0, 10, 0x90);
        program.svc(0x1F, &[(1, SHARED), (2, 3), (3, 0x1000_0000)]);
        spin_on(program, SHARED + 0x40 + 0xC);
        program.svc(0x3C, &[(0, 0)]);
    });
    let options = ["--max-instructions", "5000000", "--screenshot", "end.png"];
    let outcome = installed.run(0, &options);
    outcome.assert_stopped(101, "called Break");
    assert_eq!(outcome.stdout[..2], [2, 3]);
    assert!(installed.read("end.png").starts_with(b"\x89PNG"));

    let unusable = installed.run(0, &["--screenshot", "a.png", "--screenshot-at", "soon"]);
    unusable.assert_stopped(2, "'soon' is not a time");
}

#[test]
fn the_configuration_page_can_only_be_read() {
    let outcome = run(|program| {
        program
            .set(8, 0x1FF8_0000)
            .load(0, 8, 0x10)
            .dump_registers();
        program.store(0, 8, 0);
    });
    assert_eq!(outcome.stdout[..4], [2, 0, 0, 0]);
    outcome.assert_stopped(70, "write to read-only address 0x1ff80000");
}

#[test]
fn the_launcher_sets_the_run_flags_that_it_is_given() {
    let installed = install(|program| {
        program.aside(|block| _ = block.emit(&[u32::from_le_bytes(*b"_prm"), 0, 0, 0, 0, 0, 0]));
        program.set(8, BASE).load(0, 8, 0x1C).dump_registers();
    });
    assert_eq!(installed.run(0, &["--run-flags", "2"]).dumps()[0][0], 2);
}
