//! Handles in messages: a borrowed one is copied, and an owned one is moved.

use super::message::Descriptor;
use super::{Decode, Field, Reader, Writer};
use crate::horizon::Handle;

fn send<const COUNT: usize>(writer: &mut Writer, moved: bool, handles: [Option<&Handle>; COUNT]) {
    const { assert!(COUNT > 0, "a list of handles cannot be empty") };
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
