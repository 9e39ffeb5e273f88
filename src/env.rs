//! The program's arguments.

use core::ffi::{CStr, c_char};
use core::iter::FusedIterator;
use core::net::Ipv4Addr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::{fmt, iter, ptr};

/// The launcher's block: a count, then strings that end in NUL.
static BLOCK: AtomicPtr<u32> = AtomicPtr::new(ptr::null_mut());

/// # Safety
///
/// `block` must be null, or such a block that lasts and never changes.
pub(crate) unsafe fn set_arguments(block: *const u32) {
    BLOCK.store(block.cast_mut(), Release);
}

/// The arguments that the launcher gave, starting with the program's own path.
///
/// There are none under Azahar, or in a program that calls neither [`main!`](crate::main) nor
/// [`host::attach`](crate::host::attach). An argument ends before its first byte that is not UTF-8.
pub fn args() -> Args {
    let mut args = all_arguments();
    // The Homebrew Menu appends the sender's address to a program that came over the network.
    if args.clone().last_bytes().and_then(link_address).is_some() {
        args.left -= 1;
    }
    args
}

/// The computer that sent the program over the network, if one did.
pub(crate) fn sender() -> Option<Ipv4Addr> {
    let address = all_arguments().last_bytes().and_then(link_address)?;
    Some(address.to_le_bytes().into())
}

fn all_arguments() -> Args {
    let block = BLOCK.load(Acquire);
    Args {
        // SAFETY: the promise made to `set_arguments`.
        left: unsafe { block.as_ref() }.map_or(0, |&count| count as usize),
        next: block.wrapping_add(1).cast(),
    }
}

fn link_address(argument: &[u8]) -> Option<u32> {
    let digits = argument
        .strip_suffix(b"_3DSLINK_")
        .filter(|digits| digits.len() == 8)?;
    digits.iter().try_fold(0, |address, &digit| {
        Some(address << 4 | char::from(digit).to_digit(16)?)
    })
}

/// The iterator of [`args`].
#[derive(Clone)]
pub struct Args {
    left: usize,
    next: *const c_char,
}

// SAFETY: it points into a block that never changes.
unsafe impl Send for Args {}
// SAFETY: as above.
unsafe impl Sync for Args {}

impl Args {
    fn next_bytes(&mut self) -> Option<&'static [u8]> {
        self.left = self.left.checked_sub(1)?;
        // SAFETY: the block holds as many strings as it counts.
        let bytes = unsafe { CStr::from_ptr(self.next) }.to_bytes();
        self.next = self.next.wrapping_add(bytes.len() + 1);
        Some(bytes)
    }

    fn last_bytes(mut self) -> Option<&'static [u8]> {
        iter::from_fn(|| self.next_bytes()).last()
    }
}

impl Iterator for Args {
    type Item = &'static str;

    fn next(&mut self) -> Option<&'static str> {
        let bytes = self.next_bytes()?;
        Some(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Args {}
impl FusedIterator for Args {}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
