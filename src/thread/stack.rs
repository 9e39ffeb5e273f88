//! The stacks that programs and Leveret declare.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::{fmt, ops};

use super::StackInfo;
use super::stack_info::IS_GUARDED;
use crate::Result;

/// The stack of one thread at a time. Declare it as a `static`.
///
/// Its memory is allocated when a thread first starts on it, above a gap that is not mapped. So an
/// overflow faults before it touches anything else, and the report names the thread.
///
/// Under libctru there is no memory to allocate, and the static itself is the stack. There an
/// overflow is found afterwards, when the thread ends or its executor next goes idle.
#[repr(C, align(8))]
pub struct Stack<const BYTES: usize> {
    memory: UnsafeCell<MaybeUninit<[[u8; BYTES]; !IS_GUARDED as usize]>>,
    /// Above the memory, where this stack's own overflow cannot reach it.
    info: StackInfo,
}

// SAFETY: `StackInfo::claim` gives the memory to one thread at a time.
unsafe impl<const BYTES: usize> Sync for Stack<BYTES> {}

impl<const BYTES: usize> Stack<BYTES> {
    /// A stack that no thread uses yet.
    pub const fn new() -> Self {
        Self::sized_by(<Self as StaticStack>::SETTING, "the size of its `Stack`")
    }

    const fn sized_by(setting: u32, setting_name: &'static str) -> Self {
        Self {
            memory: UnsafeCell::new(MaybeUninit::uninit()),
            info: StackInfo::new(BYTES & !7, setting, setting_name),
        }
    }
}

impl<const BYTES: usize> Default for Stack<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for Stack<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stack").field("size", &BYTES).finish()
    }
}

/// A stack whose size, and whatever sets that, are known from its type.
pub(crate) trait StaticStack: 'static {
    const BYTES: usize;
    /// The id of the setting, or 0 for a [`Stack`] of the program's own.
    const SETTING: u32;

    /// Takes the stack for a thread called `name`, unless another still has it.
    fn claim(&'static self, name: &'static str) -> Result<&'static StackInfo>;
}

impl<const BYTES: usize> StaticStack for Stack<BYTES> {
    const BYTES: usize = BYTES & !7;
    const SETTING: u32 = 0;

    fn claim(&'static self, name: &'static str) -> Result<&'static StackInfo> {
        let memory = self.memory.get().cast();
        // SAFETY: the memory is this stack's, and of that size unless stacks are guarded.
        unsafe { self.info.claim(name, memory, BYTES & !7) }
    }
}

/// A stack that one of Leveret's settings sizes.
#[doc(hidden)]
pub struct SetStack<const SETTING: u32, const BYTES: usize>(Stack<BYTES>);

impl<const SETTING: u32, const BYTES: usize> SetStack<SETTING, BYTES> {
    /// `setting_name` ends the advice "raise ...".
    pub const fn new(setting_name: &'static str) -> Self {
        Self(Stack::sized_by(SETTING, setting_name))
    }
}

impl<const SETTING: u32, const BYTES: usize> StaticStack for SetStack<SETTING, BYTES> {
    const BYTES: usize = BYTES & !7;
    const SETTING: u32 = SETTING;

    fn claim(&'static self, name: &'static str) -> Result<&'static StackInfo> {
        self.0.claim(name)
    }
}

impl<const SETTING: u32, const BYTES: usize> ops::Deref for SetStack<SETTING, BYTES> {
    type Target = StackInfo;

    fn deref(&self) -> &StackInfo {
        &self.0.info
    }
}

/// The setting of the main thread's stack.
#[cfg(target_os = "horizon")]
#[doc(hidden)]
pub type MainStack<const BYTES: usize> = SetStack<2, BYTES>;

/// A number of 24 bits for a setting's name. Those below 256 have other meanings.
pub(crate) const fn setting_id(name: &str) -> u32 {
    let (mut hash, mut rest) = (0_u32, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        (hash, rest) = (hash.wrapping_mul(31).wrapping_add(*byte as u32), tail);
    }
    hash & 0xFF_FFFF | 0x100
}

/// Declares a stack, or an array of them, whose size is the setting of that name.
macro_rules! set_stack {
    (static $name:ident: [$setting:ident; $count:expr]) => {
        static $name: [$crate::thread::set_stack!(@type $setting); $count] =
            [const { $crate::thread::set_stack!(@new $setting) }; _];
    };
    (static $name:ident: $setting:ident) => {
        static $name: $crate::thread::set_stack!(@type $setting) =
            $crate::thread::set_stack!(@new $setting);
    };
    (@type $setting:ident) => {
        $crate::thread::SetStack<{ $crate::thread::setting_id(stringify!($setting)) }, $setting>
    };
    (@new $setting:ident) => {
        $crate::thread::SetStack::new(concat!("LEVERET_", stringify!($setting)))
    };
}
pub(crate) use set_stack;
