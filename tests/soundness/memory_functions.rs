//! The memory functions that a `.3dsx` gets, at every alignment and small length. On the desktop
//! the same tests run the host's.

use core::ffi::{c_int, c_void};
use core::hint::black_box;
use core::ops::Range;

/// Beyond two rounds of each function's longest step.
const LENGTHS: Range<usize> = 0..140;
const ALIGNMENTS: Range<usize> = 0..4;
/// Within a word, within a step, and beyond one.
const DISTANCES: [usize; 10] = [0, 1, 2, 3, 4, 7, 20, 32, 33, 70];
const BYTES: usize = 200;
/// Room to see a stray write before the start.
const GUARD: usize = 8;

type Copier = unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void;

unsafe extern "C" {
    fn memcpy(target: *mut c_void, source: *const c_void, count: usize) -> *mut c_void;
    fn memmove(target: *mut c_void, source: *const c_void, count: usize) -> *mut c_void;
    fn memset(target: *mut c_void, byte: c_int, count: usize) -> *mut c_void;
}

/// Each byte is its own index at first.
#[repr(align(4))]
struct Buffer([u8; BYTES]);

impl Buffer {
    fn new() -> Self {
        Self(core::array::from_fn(|index| index as u8))
    }

    /// Goes byte by byte, so that the functions under test are not their own judges.
    #[track_caller]
    fn assert_changed_only(&self, changed: Range<usize>, expected: impl Fn(usize) -> u8) {
        for (index, &byte) in self.0.iter().enumerate() {
            let wanted = match changed.contains(&index) {
                true => expected(index - changed.start),
                false => index as u8,
            };
            assert_eq!(byte, wanted, "at {index}, for {changed:?}");
        }
    }
}

fn check_copy(copy: Copier, from: usize, to: usize, length: usize, source: Option<&Buffer>) {
    let mut buffer = Buffer::new();
    let start = buffer.0.as_mut_ptr();
    let source = source.map_or(start.cast_const(), |source| source.0.as_ptr());
    let (source, target) = (source.wrapping_add(from), start.wrapping_add(to));
    assert!(from.max(to) + length <= BYTES);
    // SAFETY: both ranges lie within their buffers, and only `memmove` is given one buffer for both.
    let result = unsafe { black_box(copy)(target.cast(), source.cast(), length) };
    assert_eq!(result, target.cast());
    buffer.assert_changed_only(to..to + length, |index| (from + index) as u8);
}

leveret::tests!(
    fn a_copy_moves_exactly_its_bytes() {
        let source = Buffer::new();
        for length in LENGTHS {
            for (from, to) in ALIGNMENTS.flat_map(|from| ALIGNMENTS.map(move |to| (from, to))) {
                check_copy(memcpy, from, GUARD + to, length, Some(&source));
            }
        }
    }

    fn a_move_may_overlap_in_either_direction() {
        for length in LENGTHS.take(76) {
            for (low, distance) in ALIGNMENTS.flat_map(|low| DISTANCES.map(|far| (low, far))) {
                let (low, high) = (GUARD + low, GUARD + low + distance);
                check_copy(memmove, low, high, length, None);
                check_copy(memmove, high, low, length, None);
            }
        }
    }

    fn a_fill_sets_exactly_its_bytes() {
        for length in LENGTHS {
            for start in ALIGNMENTS.map(|offset| GUARD + offset) {
                let range = start..start + length;
                let mut buffer = Buffer::new();
                let target = buffer.0[range.clone()].as_mut_ptr().cast();
                // SAFETY: the range lies within the buffer.
                let result = unsafe { black_box(memset)(target, black_box(0x12EE), length) };
                assert_eq!(result, target);
                buffer.assert_changed_only(range.clone(), |_| 0xEE);

                // The compiler calls other forms, of which one is for zeros.
                black_box(&mut buffer.0[range.clone()]).fill(black_box(0xDD));
                buffer.assert_changed_only(range.clone(), |_| 0xDD);
                black_box(&mut buffer.0[range.clone()]).fill(0);
                buffer.assert_changed_only(range, |_| 0);
            }
        }
    }

    fn the_first_byte_that_differs_decides_a_comparison() {
        for length in LENGTHS.take(28) {
            for (left, right) in ALIGNMENTS.flat_map(|one| ALIGNMENTS.map(move |two| (one, two))) {
                let (mut one, mut two) = (Buffer([1; _]), Buffer([2; _]));
                let (lesser, greater) =
                    (&mut one.0[left..][..length], &mut two.0[right..][..length]);
                lesser.fill(0x7F);
                greater.fill(0x7F);
                assert!(black_box(&*lesser) == black_box(&*greater));
                assert!(black_box(&*lesser).cmp(black_box(greater)).is_eq());
                for index in (0..length).rev() {
                    greater[index] = 0x80;
                    assert!(black_box(&*lesser) != black_box(&*greater));
                    assert!(black_box(&*lesser) < black_box(&*greater));
                    assert!(black_box(&*greater) > black_box(&*lesser));
                    // Later bytes say the opposite.
                    greater[index] = 0;
                }
            }
        }
    }
);
