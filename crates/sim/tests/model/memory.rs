//! The heap, linear memory and memory blocks.

use leveret_sim::native::{address_of, pointer_to};

use crate::horizon::*;

const WRONG_STATE: u32 = 0xE0A0_1BF5;

/// The base, size, permission and state.
fn query(address: u32) -> [u32; 4] {
    let [0, base, size, permission, state, 0] = svc(0x02, &[0, 0, address, 0, 9, 9]) else {
        panic!("QueryMemory failed");
    };
    [base, size, permission, state]
}

fn try_allocate(address: u32, size: u32) -> u32 {
    svc(0x01, &[3, address, 0, size, 3])[0]
}

fn memory_in_use() -> u64 {
    let (limit, mut value) = (ok(0x38, &[0, THIS_PROCESS]), 0);
    ok(0x3A, &[address_mut(&mut value), limit, address(&1_u32), 1]);
    value
}

#[test]
fn the_heap_is_allocated_queried_and_freed_in_part() {
    succeeds(|| {
        assert_eq!(allocate(HEAP, 0x3_0000), HEAP);
        poke(HEAP + 0xFFFE, b"over an edge");
        assert_eq!(peek(HEAP + 0x1_0003, 7), b"an edge");
        assert_eq!(
            address_of(pointer_to(HEAP).wrapping_add(0x2_0000)),
            HEAP + 0x2_0000
        );
        assert_eq!(query(HEAP + 0x1234), [HEAP, 0x3_0000, 3, 5]);

        ok(0x01, &[1, HEAP + 0x1000, 0, 0x2000, 0]);
        assert_eq!(query(HEAP), [HEAP, 0x1000, 3, 5]);
        assert_eq!(query(HEAP + 0x2000), [HEAP + 0x1000, 0x2000, 0, 0]);
        assert_eq!(memory_in_use(), 0x2_E000);
    });
    stops_with("may not read the 2 bytes at 0x08000fff", || {
        ok(0x3D, &[allocate(HEAP, 0x1000) + 0xFFF, 2]);
    });
}

#[test]
fn bad_allocations_get_their_codes() {
    succeeds(|| {
        allocate(HEAP, 0x2000);
        assert_eq!(try_allocate(HEAP + 0x1000, 0x2000), WRONG_STATE);
        assert_eq!(try_allocate(HEAP + 0x2004, 0x1000), 0xE0E0_1BF1);
        assert_eq!(try_allocate(HEAP + 0x2000, 0x1004), 0xE0E0_1BF2);
        assert_eq!(try_allocate(0x0700_0000, 0x1000), 0xE0E0_1BF5);
        assert_eq!(svc(0x01, &[1, HEAP, 0, 0x3000, 0])[0], WRONG_STATE);
        set_switch(1, true);
        assert_eq!(try_allocate(HEAP + 0x2000, 64 << 20), 0xC860_180A);
    });
}

#[test]
fn linear_memory_is_placed_by_the_kernel_and_used_again() {
    succeeds(|| {
        let (first, second) = (allocate_linear(0x2000), allocate_linear(0x1000));
        assert!(first >= 0x3000_0000 && second == first + 0x2000);
        assert_eq!(query(second), [first, 0x3000, 3, 7]);
        ok(0x01, &[1, first, 0, 0x2000, 0]);
        assert_eq!(allocate_linear(0x3000), second + 0x1000);
        assert_eq!(allocate_linear(0x2000), first);
    });
}

#[test]
fn lent_pages_are_out_of_reach_until_their_block_is_gone() {
    succeeds(|| {
        let block = ok(0x1E, &[3, allocate(HEAP, 0x2000), 0x1000, 0]);
        assert_eq!(query(HEAP), [HEAP, 0x1000, 0, 11]);
        assert_eq!(svc(0x01, &[1, HEAP, 0, 0x2000, 0])[0], WRONG_STATE);
        assert_eq!(svc(0x1E, &[3, HEAP, 0x1000, 0])[0], WRONG_STATE);
        close(block);
        assert_eq!(query(HEAP), [HEAP, 0x2000, 3, 5]);
    });
}

#[test]
fn there_are_16_blocks_and_one_keeps_its_contents_between_mappings() {
    succeeds(|| {
        let blocks = [0; 16].map(|_| ok(0x1E, &[3, 0, 0x1000, 3]));
        assert_eq!(svc(0x1E, &[3, 0, 0x1000, 3])[0], 0xC860_180B);
        let map = |address| svc(0x1F, &[blocks[0], address, 3, 0x1000_0000])[0];
        assert_eq!(map(HEAP), 0xE0E0_1BF5);
        assert_eq!(map(0x1000_0000), 0);
        poke(0x1000_0000, b"kept");
        assert_eq!(svc(0x20, &[blocks[0], 0x1000_1000])[0], WRONG_STATE);
        ok(0x20, &[blocks[0], 0x1000_0000]);
        assert_eq!(map(0x1000_5000), 0);
        assert_eq!(peek(0x1000_5000, 4), b"kept");
        assert_eq!(query(0x1000_5000), [0x1000_5000, 0x1000, 3, 6]);
    });
}
