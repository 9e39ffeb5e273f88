//! What stops a program, and how the report places it.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use crate::assembler::*;
use crate::runner::{install, run};

const BX_R0: u32 = 0xE12F_FF10;
const BX_LR: u32 = 0xE12F_FF1E;
const UNDEFINED: u32 = 0xE7F0_00F0;

#[test]
fn each_forbidden_instruction_is_named_and_placed() {
    const LDR: u32 = 0xE590_1000;
    const STR: u32 = 0xE580_1000;
    const LDREX: u32 = 0xE190_1F9F;
    const LDM: u32 = 0xE890_0006;
    const READ_CONTROL_REGISTER: u32 = 0xEE11_0F10;
    const MOVW: u32 = 0xE300_0001;
    const BKPT: u32 = 0xE120_0070;
    let cases = [
        (0, LDR, "read of unmapped address 0x00000000\n"),
        (BASE, STR, "write to read-only address 0x00100000\n"),
        (READ_ONLY, STR, "write to read-only address 0x00101000\n"),
        (DATA, BX_R0, "jump to 0x00102000, which is not code"),
        (BASE + 1, BX_R0, "Thumb"),
        (0, BX_LR, "without ExitThread"),
        (DATA + 2, LDREX, "0x00102002 is not aligned"),
        (DATA + 1, LDM, "0x00102001 is not aligned"),
        (0, UNDEFINED, "instruction 0xe7f000f0"),
        (0, READ_CONTROL_REGISTER, "privileged instruction"),
        (0, MOVW, "undefined"),
        (0, BKPT, "breakpoint"),
        (0, 0xEF00_007B, "SVC 0x7b is not modelled"),
        (
            0,
            0xEF00_003D,
            "OutputDebugString: the program may not read",
        ),
    ];
    for (r0, instruction, reason) in cases {
        let outcome = run(|program| _ = program.set(0, r0).emit(&[instruction]));
        outcome.assert_stopped(70, reason);
        outcome.assert_stopped(70, "fault in thread 1");
        outcome.assert_stopped(70, "pc 0x00100010");
    }
}

#[test]
fn what_an_arm11_allows_does_not_fault() {
    const LDMNE: u32 = 0x1890_0006;
    const YIELD: u32 = 0xE320_F001;
    const CLREX: u32 = 0xF57F_F01F;
    const VADD: u32 = 0xEE30_0B01;
    let outcome = run(|program| {
        program.set(0, DATA + 1).load(1, 0, 0).add(1, 0);
        program.emit(&[LDMNE, YIELD, CLREX, VADD]).exit(3);
    });
    assert_eq!((outcome.status, &outcome.stderr[..]), (3, ""));
}

#[test]
fn the_first_stack_holds_4_kib_and_no_more() {
    const PUSH_R0: u32 = 0xE52D_0004;
    let push = |words| run(|program| _ = program.repeat(words, |p| _ = p.emit(&[PUSH_R0])));
    assert_eq!(push(1024).status, 0);
    push(1025).assert_stopped(70, "0x0fffeffc (stack overflow");
}

#[test]
fn a_thread_that_could_never_run_is_refused() {
    let create = |entry, stack| {
        run(|program| _ = program.svc(0x08, &[(0, 0x30), (1, entry), (3, stack), (4, 0)]))
    };
    create(DATA, END_OF_BSS).assert_stopped(70, "is not ARM code");
    create(BASE, DATA).assert_stopped(70, "is not writable");
}

#[test]
fn the_instruction_limit_is_exact() {
    let installed = install(|program| _ = program.branch(ALWAYS, program.here()));
    let outcome = installed.run(0, &["--max-instructions", "1234", "--stats"]);
    outcome.assert_stopped(70, "the limit of 1234 instructions was reached");
    outcome.assert_stopped(70, "1234 instructions, 0 barriers");
}

#[test]
fn a_deadlock_places_every_thread_by_name() {
    let mut places = Vec::new();
    let outcome = run(|program| {
        program.read_only.extend(b"sleeper");
        program.spawn(0x20, 0, |thread| {
            thread.thread_block(0);
            for (offset, word) in [(0x70, 0x4C56_4E4D), (0x74, READ_ONLY), (0x78, 7)] {
                thread.set(1, word).store(1, 0, offset);
            }
            places.push(thread.svc(0x0A, &[(0, u32::MAX), (1, u32::MAX)]).here());
        });
        places.push(program.join(1).here());
    });
    outcome.assert_stopped(71, "waits for the exit of thread 2 'sleeper'");
    for after_call in places {
        outcome.assert_stopped(71, &format!("pc {:#010x}", after_call.address() - 4));
    }
}

/// Its entry point is 0, so the offsets are also addresses.
pub fn elf_with_functions(functions: &[(&str, u64)]) -> Vec<u8> {
    let mut elf = Object::new(BinaryFormat::Elf, Architecture::Arm, Endianness::Little);
    let text = elf.section_id(StandardSection::Text);
    elf.append_section_data(text, &[0; 0x100], 4);
    for &(name, value) in functions {
        elf.add_symbol(Symbol {
            name: name.into(),
            value,
            size: 8,
            kind: SymbolKind::Text,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    elf.write().unwrap()
}

#[test]
fn a_report_names_the_function_and_its_caller_at_any_base() {
    const NOP: u32 = 0xE320_F000;
    const CALL_NEXT: u32 = 0xEBFF_FFFF;
    let installed = install(|program| _ = program.emit(&[NOP, CALL_NEXT, NOP, UNDEFINED]));
    installed.run(0, &[]).assert_stopped(70, "no ELF file");

    let functions = [("_start", 0), ("_ZN4demo5crash17h0123456789abcdefE", 8)];
    installed.write("demo.elf", &elf_with_functions(&functions));
    let moved = installed.run(0, &["--base", "0x00208000"]);
    moved.assert_stopped(70, "pc 0x0020800c in demo::crash\n");
    moved.assert_stopped(70, "lr 0x00208008 in _start\n");

    installed.write("demo.elf", b"not an ELF file");
    let unnamed = installed.run(0, &[]);
    unnamed.assert_stopped(70, "pc 0x0010000c, lr 0x00100008 (no names: demo.elf");
}
