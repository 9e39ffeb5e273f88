//! Facts about the program that are left in its ELF file, for `cargo leveret` and the ARM model.
//!
//! A note is four words in a section that is not loaded. It costs no instruction, and no byte of
//! the `.3dsx`. `docs/internals/model-kernel.md` lists the kinds.

/// A function that makes an indirect call, whose targets have notes of their own.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "horizon"), allow(dead_code))]
pub(crate) enum Dispatcher {
    Executor = 1,
    Worker = 2,
    Print = 3,
    Screen = 4,
}

/// Which threads may call a target. Any other number is the id of the setting that sizes them.
#[cfg_attr(not(target_os = "horizon"), allow(dead_code))]
pub(crate) mod threads {
    pub(crate) const ANY: u32 = 0;
    /// Those that reach the note itself.
    pub(crate) const OWN: u32 = 1;
}

/// `2b` among the words is the address of the next instruction.
macro_rules! note {
    ($kind:literal, $words:literal, $($operands:tt)*) => {{
        #[cfg(target_os = "horizon")]
        // SAFETY: it emits no instruction, and the section is not loaded.
        unsafe {
            core::arch::asm!(
                "2:",
                ".pushsection .leveret.notes, \"\", %progbits",
                concat!(".word ", $kind, ", ", $words),
                ".popsection",
                $($operands)*,
                options(nomem, nostack, preserves_flags),
            );
        }
    }};
}
pub(crate) use note;

/// A thread starts in `$entry`, on a stack of the type `$stack`.
macro_rules! thread_entry {
    ($entry:path, $stack:ty) => {
        $crate::horizon::notes::note!(
            1,
            "{}, {}, {}",
            sym $entry,
            const <$stack>::BYTES,
            const <$stack>::SETTING
        )
    };
}
pub(crate) use thread_entry;

/// This function makes the indirect call of a [`Dispatcher`].
macro_rules! dispatch {
    ($dispatcher:ident) => {
        $crate::horizon::notes::note!(
            2,
            "2b, {}, 0",
            const $crate::horizon::notes::Dispatcher::$dispatcher as u32
        )
    };
}
pub(crate) use dispatch;

/// That [`Dispatcher`] may call `$function`, on those [`threads`].
macro_rules! target {
    ($dispatcher:ident, $function:path, $threads:expr) => {
        $crate::horizon::notes::note!(
            3,
            "2b, {}, {}",
            sym $function,
            const $threads << 8 | $crate::horizon::notes::Dispatcher::$dispatcher as u32
        )
    };
}
pub(crate) use target;
