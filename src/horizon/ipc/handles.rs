//! Handles in messages: a borrowed one is copied, and an owned one is moved.

use core::mem::ManuallyDrop;
use core::time::Duration;

use super::message::Descriptor;
use super::{Decode, Field, Reader, Writer};
use crate::horizon::clock::Instant;
use crate::horizon::{Handle, RawHandle, ResultCode, svc};

/// A handle's number comes back only after 32,767 others have been made and closed. Even four
/// cores of a New 3DS take longer than this for that.
const NUMBERS_ARE_UNIQUE_FOR: Duration = Duration::from_millis(25);

impl Writer {
    /// Sends the message with `kernel_call`. If the session is closed, the kernel does not say
    /// whether it took the handles that move, so those that are still open are closed here.
    ///
    /// # Safety
    ///
    /// After `Ok` or `SESSION_CLOSED`, the caller must not use or close those handles.
    #[inline]
    pub(crate) unsafe fn send(
        &self,
        kernel_call: impl FnOnce() -> svc::Result<()>,
    ) -> svc::Result<()> {
        let start = self.moves_handles.then(Instant::now);
        let outcome = kernel_call();
        if let (Some(start), Err(ResultCode::SESSION_CLOSED)) = (start, outcome) {
            // SAFETY: the caller's promise.
            unsafe { self.close_undelivered_handles(start) };
        }
        outcome
    }

    /// # Safety
    ///
    /// The handles that the message moves must have been the caller's at `start`.
    #[cold]
    unsafe fn close_undelivered_handles(&self, start: Instant) {
        for (descriptor, places) in self.message.descriptors() {
            let Descriptor::Handles { moved: true, .. } = descriptor else {
                continue;
            };
            for &word in self.message.0[places].iter().filter(|&&word| word != 0) {
                // SAFETY: it is only duplicated, until it is known to be the caller's still.
                let handle = ManuallyDrop::new(unsafe { Handle::from_raw(RawHandle(word)) });
                if handle.try_clone().is_ok() && start.elapsed() < NUMBERS_ARE_UNIQUE_FOR {
                    drop(ManuallyDrop::into_inner(handle));
                }
            }
        }
    }
}

fn send<const COUNT: usize>(writer: &mut Writer, moved: bool, handles: [Option<&Handle>; COUNT]) {
    const { assert!(COUNT > 0, "a list of handles cannot be empty") };
    let moved = moved && writer.may_move_handles;
    writer.moves_handles |= moved;
    let words = handles.map(|handle| handle.map_or(0, |handle| handle.as_raw().0));
    writer.translated(
        Descriptor::Handles {
            count: COUNT,
            moved,
        },
        &words,
    );
}

macro_rules! handle_fields {
    ($type:ty, moved: $moved:literal, $read:ident) => {
        // SAFETY: it names a handle that it holds.
        #[allow(clippy::extra_unused_lifetimes)]
        unsafe impl<'a> Field for $type {
            const PLAIN_WORDS: usize = 0;
            const TRANSLATED_WORDS: usize = 2;

            fn encode(&mut self, writer: &mut Writer) {
                send(writer, $moved, [Some(self)]);
            }
        }

        impl<'a> Decode<'a> for $type {
            fn decode(reader: &mut Reader<'a>) -> Option<Self> {
                reader.$read()?
            }
        }

        // SAFETY: it names a handle that it holds, or none.
        #[allow(clippy::extra_unused_lifetimes)]
        unsafe impl<'a> Field for Option<$type> {
            const PLAIN_WORDS: usize = 0;
            const TRANSLATED_WORDS: usize = 2;

            fn encode(&mut self, writer: &mut Writer) {
                send(
                    writer,
                    $moved,
                    [self.as_ref().map(|handle| -> &Handle { handle })],
                );
            }
        }

        impl<'a> Decode<'a> for Option<$type> {
            fn decode(reader: &mut Reader<'a>) -> Option<Self> {
                reader.$read()
            }
        }

        // SAFETY: it names handles that it holds.
        #[allow(clippy::extra_unused_lifetimes)]
        unsafe impl<'a, const COUNT: usize> Field for [$type; COUNT] {
            const PLAIN_WORDS: usize = 0;
            const TRANSLATED_WORDS: usize = 1 + COUNT;

            fn encode(&mut self, writer: &mut Writer) {
                send(
                    writer,
                    $moved,
                    self.each_ref().map(|handle| Some::<&Handle>(handle)),
                );
            }
        }

        impl<'a, const COUNT: usize> Decode<'a> for [$type; COUNT] {
            fn decode(reader: &mut Reader<'a>) -> Option<Self> {
                let handles = (0..COUNT).map_while(|_| reader.$read()?);
                handles
                    .collect::<heapless::Vec<_, COUNT>>()
                    .into_array()
                    .ok()
            }
        }
    };
}

handle_fields!(Handle, moved: true, take_handle);
handle_fields!(&'a Handle, moved: false, borrow_handle);
