//! What a message can hold, and the plain values.

use super::message::Descriptor;
use super::{Reader, Writer};
use crate::horizon::ResultCode;

/// A part of a request or a reply. The [`ipc`](crate::ipc) module lists the types.
///
/// # Safety
///
/// Only Leveret and its macro may implement it. The hidden items are not part of the public API.
pub unsafe trait Field {
    #[doc(hidden)]
    const PLAIN_WORDS: usize;
    #[doc(hidden)]
    const TRANSLATED_WORDS: usize = 0;
    /// What a field of a request adds to the reply.
    #[doc(hidden)]
    const RETURNED_WORDS: usize = 0;

    /// Names only memory and handles that `self` holds.
    #[doc(hidden)]
    fn encode(&mut self, writer: &mut Writer);
}

/// A [`Field`] that can be read from a message that lives for `'a`.
pub trait Decode<'a>: Field + Sized {
    #[doc(hidden)]
    fn decode(reader: &mut Reader<'a>) -> Option<Self>;
}

macro_rules! one_word {
    ($($type:ty: $to_word:expr, $from_word:expr;)*) => {$(
        // SAFETY: it is a plain word.
        unsafe impl Field for $type {
            const PLAIN_WORDS: usize = 1;

            fn encode(&mut self, writer: &mut Writer) {
                writer.plain($to_word(*self));
            }
        }

        impl Decode<'_> for $type {
            fn decode(reader: &mut Reader<'_>) -> Option<Self> {
                reader.plain().map($from_word)
            }
        }
    )*};
}

// Services leave garbage above a narrow value.
one_word! {
    u32: u32::from, u32::from;
    u16: u32::from, |word| word as u16;
    u8: u32::from, |word| word as u8;
    bool: u32::from, |word| word as u8 != 0;
    i32: i32::cast_unsigned, u32::cast_signed;
    f32: f32::to_bits, f32::from_bits;
}

macro_rules! two_words {
    ($($type:ty),*) => {$(
        // SAFETY: it is plain words.
        unsafe impl Field for $type {
            const PLAIN_WORDS: usize = 2;

            fn encode(&mut self, writer: &mut Writer) {
                self.to_le_bytes().encode(writer);
            }
        }

        impl Decode<'_> for $type {
            fn decode(reader: &mut Reader<'_>) -> Option<Self> {
                Decode::decode(reader).map(Self::from_le_bytes)
            }
        }
    )*};
}
two_words!(u64, i64);

// SAFETY: it is plain words.
unsafe impl<const COUNT: usize> Field for [u32; COUNT] {
    const PLAIN_WORDS: usize = COUNT;

    fn encode(&mut self, writer: &mut Writer) {
        self.iter().for_each(|&word| writer.plain(word));
    }
}

impl<const COUNT: usize> Decode<'_> for [u32; COUNT] {
    fn decode(reader: &mut Reader<'_>) -> Option<Self> {
        let mut words = [0; COUNT];
        for word in &mut words {
            *word = reader.plain()?;
        }
        Some(words)
    }
}

// SAFETY: it is plain words.
unsafe impl<const COUNT: usize> Field for [u8; COUNT] {
    const PLAIN_WORDS: usize = COUNT.div_ceil(4);

    fn encode(&mut self, writer: &mut Writer) {
        for chunk in self.chunks(4) {
            let mut word = [0; 4];
            word[..chunk.len()].copy_from_slice(chunk);
            writer.plain(u32::from_le_bytes(word));
        }
    }
}

impl<const COUNT: usize> Decode<'_> for [u8; COUNT] {
    fn decode(reader: &mut Reader<'_>) -> Option<Self> {
        let mut bytes = [0; COUNT];
        for chunk in bytes.chunks_mut(4) {
            chunk.copy_from_slice(&reader.plain()?.to_le_bytes()[..chunk.len()]);
        }
        Some(bytes)
    }
}

/// The sender's process id. The kernel fills it in, so a client sends `ProcessId::default()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProcessId(pub u32);

// SAFETY: it names neither memory nor a handle.
unsafe impl Field for ProcessId {
    const PLAIN_WORDS: usize = 0;
    const TRANSLATED_WORDS: usize = 2;

    fn encode(&mut self, writer: &mut Writer) {
        writer.translated(Descriptor::ProcessId, &[self.0]);
    }
}

impl Decode<'_> for ProcessId {
    fn decode(reader: &mut Reader<'_>) -> Option<Self> {
        reader.process_id().map(Self)
    }
}

// SAFETY: it is the plain word that every reply starts with.
unsafe impl Field for ResultCode {
    const PLAIN_WORDS: usize = 0;

    fn encode(&mut self, writer: &mut Writer) {
        writer.result(*self);
    }
}

impl Decode<'_> for ResultCode {
    fn decode(reader: &mut Reader<'_>) -> Option<Self> {
        Some(reader.result)
    }
}

macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        // SAFETY: it names what its parts do.
        #[allow(non_snake_case, unused_variables)]
        unsafe impl<$($first: Field, $($rest: Field),*)?> Field for ($($first, $($rest),*)?) {
            const PLAIN_WORDS: usize = 0 $(+ $first::PLAIN_WORDS $(+ $rest::PLAIN_WORDS)*)?;
            const TRANSLATED_WORDS: usize =
                0 $(+ $first::TRANSLATED_WORDS $(+ $rest::TRANSLATED_WORDS)*)?;
            const RETURNED_WORDS: usize =
                0 $(+ $first::RETURNED_WORDS $(+ $rest::RETURNED_WORDS)*)?;

            fn encode(&mut self, writer: &mut Writer) {
                let ($($first, $($rest),*)?) = self;
                $($first.encode(writer); $($rest.encode(writer);)*)?
            }
        }

        #[allow(unused_variables)]
        impl<'a, $($first: Decode<'a>, $($rest: Decode<'a>),*)?> Decode<'a>
            for ($($first, $($rest),*)?)
        {
            fn decode(reader: &mut Reader<'a>) -> Option<Self> {
                Some(($($first::decode(reader)?, $($rest::decode(reader)?),*)?))
            }
        }
        $(tuples!($($rest)*);)?
    };
}
tuples!(A B C D E F G H);
