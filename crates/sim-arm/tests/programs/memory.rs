//! The permissions of memory that the kernel hands out.

use crate::assembler::*;
use crate::runner::run;

const HEAP: u32 = 0x0800_0000;

/// Allocates three pages and writes 41 to the second, whose address it leaves in r8.
fn allocate(program: &mut Program) -> &mut Program {
    program.svc(0x01, &[(0, 3), (1, HEAP), (2, 0), (3, 0x3000), (4, 3)]);
    program.set(8, HEAP + 0x1000).set(0, 41).store(0, 8, 0)
}

fn lend_second_page(program: &mut Program, own_permission: u32) -> &mut Program {
    program.svc(
        0x1E,
        &[(0, 3), (1, HEAP + 0x1000), (2, 0x1000), (3, own_permission)],
    )
}

#[test]
fn a_freed_page_faults_and_its_neighbours_do_not() {
    let outcome = run(|program| {
        allocate(program).svc(0x01, &[(0, 1), (1, HEAP + 0x1000), (2, 0), (3, 0x1000)]);
        program
            .set(7, HEAP)
            .store(0, 7, 0)
            .set(7, HEAP + 0x2000)
            .store(0, 7, 0);
        program.load(0, 8, 0);
    });
    outcome.assert_stopped(70, "read of unmapped address 0x08001000");
}

#[test]
fn lent_pages_have_the_permission_that_was_kept() {
    run(|program| _ = lend_second_page(allocate(program), 0).load(0, 8, 0))
        .assert_stopped(70, "read of inaccessible address 0x08001000");
    run(|program| {
        _ = lend_second_page(allocate(program), 1)
            .load(0, 8, 0)
            .store(0, 8, 0)
    })
    .assert_stopped(70, "write to read-only address 0x08001000");
    let outcome = run(|program| {
        lend_second_page(allocate(program), 1)
            .copy(0, 1)
            .svc(0x23, &[]);
        program.load(0, 8, 0).store(0, 8, 4).dump_registers();
    });
    assert_eq!(outcome.dumps()[0][0], 41);
}

#[test]
fn query_memory_describes_the_programs_code() {
    let outcome = run(|program| _ = program.svc(0x02, &[(2, BASE + 4)]).dump_registers());
    assert_eq!(outcome.dumps()[0][..6], [0, BASE, 0x1000, 5, 8, 0]);
}
