//! A heap, for programs that ask for one with [`heap!`](crate::heap!). Leveret itself never uses it.
//!
//! ```
//! extern crate alloc;
//!
//! leveret::heap!(1024 * 1024);
//!
//! # fn main() { leveret::test::run(|| {
//! let squares: alloc::vec::Vec<u32> = (0..1000).map(|n| n * n).collect();
//! assert!(leveret::heap::usage().peak >= 4 * squares.len());
//! # }); }
//! ```

mod allocator;
mod arena;
#[cfg(not(target_os = "horizon"))]
mod desktop;
mod regions;
mod tally;

#[doc(hidden)]
pub use allocator::Allocator;
#[cfg(target_os = "horizon")]
pub(crate) use regions::free_all;
pub(crate) use tally::latest_refusal;
pub use tally::{Usage, usage};

/// Gives the program a heap, so that it can use `alloc`. Call it once, beside [`main!`](crate::main).
///
/// | Form | The heap |
/// |---|---|
/// | `heap!(4 * 1024 * 1024)` | Has that many bytes, rounded up to pages of 4 KiB. It takes them at the first allocation |
/// | `heap!(free_memory)` | Grows as it is used, until only 4 MiB are left for stacks, screens, sockets and sound |
///
/// Any thread on any core may allocate. The desktop enforces the same limit.
#[macro_export]
macro_rules! heap {
    (free_memory) => {
        $crate::heap!(@define 0);
    };
    (@define $bytes:expr) => {
        #[global_allocator]
        static __LEVERET_HEAP: $crate::heap::Allocator<{ $bytes }> = $crate::heap::Allocator;

        #[cfg(target_os = "horizon")]
        ::core::arch::global_asm!(
            ".pushsection .leveret.notes, \"\", %progbits",
            ".word 7, {}, 0, 0",
            ".popsection",
            const $crate::heap::Allocator::<{ $bytes }>::BYTES,
        );
    };
    ($bytes:expr $(,)?) => {
        const _: () = ::core::assert!(
            ::core::matches!($bytes as u64, 1..=0x0B00_0000),
            "the size of a heap is in bytes, from 1 to 176 MiB; `heap!(free_memory)` takes what there is"
        );
        $crate::heap!(@define $bytes);
    };
}
