//! The memory functions of a `.3dsx`, beside those of compiler-builtins that they replace.

extern crate compiler_builtins;

use core::hint::black_box;

use compiler_builtins::mem;
use harness::Side::{self, Baseline, Leveret};
use harness::{ROUNDS, measure};

const BYTES: usize = 1024;

#[repr(align(4))]
struct Buffer([u8; BYTES + 1]);

/// Gives `operation` a target and a source that are equal and equally long.
fn repeat(row: &str, side: Side, offset: usize, operation: impl Fn(&mut [u8], &[u8])) {
    let (mut target, source) = (Buffer([7; _]), Buffer([7; _]));
    let (target, source) = (&mut target.0[..BYTES], &source.0[offset..][..BYTES]);
    measure(row, side, || {
        (0..ROUNDS).for_each(|_| operation(black_box(target), black_box(source)));
        ROUNDS
    });
}

pub fn run() {
    for (row, offset) in [("memcpy_1k", 0), ("memcpy_1k_unaligned", 1)] {
        repeat(row, Leveret, offset, <[u8]>::copy_from_slice);
        repeat(row, Baseline, offset, |target, source| {
            // SAFETY: the slices are equally long.
            unsafe { mem::memcpy(target.as_mut_ptr(), source.as_ptr(), target.len()) };
        });
    }
    repeat("memset_1k", Leveret, 0, |target, _| target.fill(7));
    repeat("memset_1k", Baseline, 0, |target, _| {
        // SAFETY: it is given the slice's own length.
        unsafe { mem::memset(target.as_mut_ptr(), 7, target.len()) };
    });
    repeat("memcmp_1k", Leveret, 0, |one, two| assert!(one == two));
    repeat("memcmp_1k", Baseline, 0, |one, two| {
        // SAFETY: the slices are equally long.
        assert!(unsafe { mem::memcmp(one.as_ptr(), two.as_ptr(), one.len()) } == 0);
    });
}
