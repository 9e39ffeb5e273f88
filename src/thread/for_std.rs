//! What threads do differently in a program that has `std`.

use core::ptr;

use super::stack_info::IS_GUARDED;
use super::{Builder, JoinHandle, StackInfo, StaticStack};
use crate::{Rejected, Result};

// SAFETY: `leveret-std` defines them so.
unsafe extern "Rust" {
    #[link_name = "__leveret_std_begin_thread"]
    pub(super) safe fn begin_thread();
    #[link_name = "__leveret_std_end_thread"]
    pub(super) safe fn end_thread();
}

/// A stack whose size is chosen while the program runs.
pub struct SizedStack(StackInfo);

impl SizedStack {
    /// The size for a thread that asks for none.
    pub const DEFAULT_BYTES: usize = 256 * 1024;

    /// A stack that no thread uses yet. `bytes` must be whole pages.
    pub const fn new(bytes: usize) -> Self {
        const { assert!(IS_GUARDED, "`std` needs a LEVERET_STACK_GAP above 0") };
        assert!(bytes > 0 && bytes.is_multiple_of(4096));
        let setting_name = "`stack_size` of its `std::thread::Builder`";
        Self(StackInfo::new(bytes, Self::SETTING, setting_name))
    }

    /// As [`Builder::spawn`].
    pub fn spawn<F>(&'static self, builder: Builder, body: F) -> Result<JoinHandle<()>, Rejected<F>>
    where
        F: FnOnce() + Send + 'static,
    {
        const { assert!(size_of::<F>() <= 64, "the closure must fit in any stack") };
        builder.spawn_on(self, body)
    }
}

impl StaticStack for SizedStack {
    const BYTES: usize = Self::DEFAULT_BYTES;
    const SETTING: u32 = 0;

    fn claim(&'static self, name: &'static str) -> Result<&'static StackInfo> {
        // SAFETY: stacks are guarded, so the memory is not used.
        unsafe { self.0.claim(name, ptr::null_mut(), 0) }
    }
}
