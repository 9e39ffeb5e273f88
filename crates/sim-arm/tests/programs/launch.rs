//! What a program finds when it starts, and what the command line does.

use crate::assembler::*;
use crate::runner::{install, run};

const PARAMETERS: [u32; 7] = [u32::from_le_bytes(*b"_prm"), 0, 0x300, 0, 0, 0, 0];

#[test]
fn a_line_is_printed_and_the_status_reaches_the_host() {
    let outcome = run(|program| {
        program.read_only.extend(b"hello");
        program.svc(0x3D, &[(0, READ_ONLY), (1, 5)]).exit(7);
    });
    assert_eq!((outcome.status, &outcome.stdout[..]), (7, &b"hello\n"[..]));
}

#[test]
fn the_parameter_block_is_filled_in_as_luma_does() {
    let outcome = run(|program| {
        program.aside(|program| _ = program.emit(&PARAMETERS));
        program.set(8, BASE);
        for register in 0..6 {
            program.load(register, 8, 8 + 4 * register);
        }
        program.load(6, 0, 0).dump_registers();
    });
    let expected = [
        END_OF_BSS + 0xFFC,
        0x300,
        48 << 20,
        64 << 20,
        END_OF_BSS,
        4,
        0,
    ];
    assert_eq!(outcome.dumps()[0][..7], expected);
}

#[test]
fn arguments_follow_the_path_as_far_as_they_fit() {
    let installed = install(|program| {
        program.aside(|program| _ = program.emit(&PARAMETERS));
        program.svc(0x3D, &[(0, END_OF_BSS), (1, 32)]);
    });
    let outcome = installed.run(0, &["--", "one", "--x"]);
    assert_eq!(
        outcome.stdout,
        b"\x03\0\0\0sdmc:/3ds/demo.3dsx\0one\0--x\0\n"
    );
    assert_eq!(installed.run(0, &["--", &"x".repeat(999)]).status, 0);
    let too_long = installed.run(0, &["--", &"x".repeat(1000)]);
    too_long.assert_stopped(2, "take 1025 bytes, and only 1024 fit");
}

#[test]
fn what_luma_does_not_promise_is_garbage() {
    const VMRS_R2_FPSCR: u32 = 0xEEF1_2A10;
    let outcome = run(|program| {
        program.set(0, BSS).load(0, 0, 0);
        program.thread_block(3).load(1, 3, 0x40);
        program.emit(&[VMRS_R2_FPSCR]).copy(4, SP).dump_registers();
    });
    let [bss, block_word, fpscr, block, sp, untouched @ ..] = outcome.dumps()[0];
    assert!(bss != 0 && block_word != 0 && !untouched.contains(&0));
    assert_ne!(fpscr >> 22 & 3, 0);
    assert_eq!((block, sp), (0x1FF8_2000, 0x1000_0000));
}

#[test]
fn a_call_destroys_r0_to_r3_and_r12_alone() {
    let outcome = run(|program| {
        let own_numbers: Vec<_> = (0..13).map(|register| (register, register)).collect();
        program.svc(0x11, &own_numbers).dump_registers();
        program.svc(0x2A, &[(1, 0x2_0000), (2, 0)]).dump_registers();
    });
    let dumps = outcome.dumps();
    let changed = (0..13).filter(|&register| dumps[0][register] != register as u32);
    assert_eq!(changed.collect::<Vec<_>>(), [1, 2, 3, 12]);
    assert_eq!(dumps[1][..3], [0, 0x4C56_0002, 0]);
}

#[test]
fn instructions_barriers_calls_and_ticks_are_counted() {
    const BARRIERS: [u32; 3] = [0xEE07_0FBA, 0xEE07_0F9A, 0xEE07_0F95];
    let installed = install(|program| {
        program.repeat(10, |program| _ = program.emit(&BARRIERS));
        program.svc(0x28, &[]);
    });
    let instructions = 4 + 10 * 5 + 1 + 5;
    let ticks = 4 + 10 * (3 * 2 + 2) + (8 + 340) + (4 + 8 + 1000);
    let line = format!("{instructions} instructions, 30 barriers, 2 SVCs, {ticks} ticks");
    installed.run(0, &["--stats"]).assert_stopped(0, &line);
}

#[test]
fn unusable_input_is_explained() {
    let installed = install(|_| ());
    let cases = [
        (["--base", "0x100004"], "multiple of 0x1000"),
        (["--base", "0x0FFFE000"], "overlap the first stack"),
        (["--base", "nowhere"], "invalid value 'nowhere'"),
        (["--elf", "absent.elf"], "absent.elf is missing"),
    ];
    for (arguments, text) in cases {
        installed.run(0, &arguments).assert_stopped(2, text);
    }
    installed.write("demo.3dsx", b"3DSX ");
    let truncated = installed.run(0, &[]);
    truncated.assert_stopped(2, "cannot run demo.3dsx: the file is truncated");
}
