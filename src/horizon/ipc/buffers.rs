//! Buffers in requests.

use super::message::{Descriptor, RECEIVE_SLOTS};
use super::{Decode, Field, Reader, Writer};

/// Bytes that the kernel copies into the server's receive slot `SLOT`, from 0 to 15.
///
/// A Leveret server refuses a request that uses one of its slots, or one of the client's, twice.
#[derive(Clone, Copy, Debug)]
pub struct Static<'a, const SLOT: usize>(pub &'a [u8]);

/// The client's receive slot `SLOT`, into which the kernel copies bytes of the reply.
///
/// It takes no words in the request, so the server does not learn its length. A Leveret server
/// therefore needs `Bytes` to be a `[u8; N]`, and gets `N` zeros to fill in. If they are more than
/// the client has room for, its call fails.
#[derive(Debug)]
pub struct StaticMut<'a, const SLOT: usize, Bytes: ?Sized = [u8]>(pub &'a mut Bytes);

/// Memory that the server may read until it replies.
#[derive(Clone, Copy, Debug)]
pub struct Mapped<'a>(pub &'a [u8]);

/// Memory that the server may write until it replies. It may not see what the memory held.
#[derive(Debug)]
pub struct MappedMut<'a>(pub &'a mut [u8]);

/// Memory that the server may read and write until it replies.
#[derive(Debug)]
pub struct MappedReadWrite<'a>(pub &'a mut [u8]);

const fn checked(slot: usize) -> usize {
    assert!(
        slot < RECEIVE_SLOTS,
        "receive slots are numbered from 0 to 15"
    );
    slot
}

// SAFETY: it names memory that it borrows, which is only read.
unsafe impl<const SLOT: usize> Field for Static<'_, SLOT> {
    const PLAIN_WORDS: usize = 0;
    const TRANSLATED_WORDS: usize = 2;

    fn encode(&mut self, writer: &mut Writer) {
        writer.send_static(const { checked(SLOT) }, self.0);
    }
}

impl<'a, const SLOT: usize> Decode<'a> for Static<'a, SLOT> {
    fn decode(reader: &mut Reader<'a>) -> Option<Self> {
        let buffer = reader.buffer(|bytes| Descriptor::Static { slot: SLOT, bytes })?;
        // SAFETY: a request's buffers are valid for as long as it is read.
        Some(Self(unsafe { &*buffer }))
    }
}

// SAFETY: it names memory that it borrows exclusively.
unsafe impl<const SLOT: usize, Bytes: AsMut<[u8]> + Sealed + ?Sized> Field
    for StaticMut<'_, SLOT, Bytes>
{
    const PLAIN_WORDS: usize = 0;
    const RETURNED_WORDS: usize = 2;

    fn encode(&mut self, writer: &mut Writer) {
        writer.receive_static(const { checked(SLOT) }, self.0.as_mut());
    }
}

/// Types whose `as_mut` gives their own bytes.
pub trait Sealed {}
impl Sealed for [u8] {}
impl<const COUNT: usize> Sealed for [u8; COUNT] {}

impl<'a, const SLOT: usize, const COUNT: usize> Decode<'a> for StaticMut<'a, SLOT, [u8; COUNT]> {
    fn decode(reader: &mut Reader<'a>) -> Option<Self> {
        let buffer = reader.lend(const { checked(SLOT) }, COUNT)?;
        buffer.try_into().ok().map(Self)
    }
}

macro_rules! mapped_fields {
    ($($type:ident: $access:expr, $pointer:ident, $($mutability:ident)?;)*) => {$(
        // SAFETY: it names memory that it borrows, with no more access than it has.
        unsafe impl Field for $type<'_> {
            const PLAIN_WORDS: usize = 0;
            const TRANSLATED_WORDS: usize = 2;
            const RETURNED_WORDS: usize = 2;

            fn encode(&mut self, writer: &mut Writer) {
                writer.map($access, core::ptr::$pointer(self.0));
            }
        }

        impl<'a> Decode<'a> for $type<'a> {
            fn decode(reader: &mut Reader<'a>) -> Option<Self> {
                let buffer = reader.buffer(|bytes| Descriptor::Mapped { access: $access, bytes })?;
                // SAFETY: a request's buffers are valid for as long as it is read, and the
                // descriptor grants this access.
                Some(Self(unsafe { &$($mutability)? *buffer }))
            }
        }
    )*};
}

mapped_fields! {
    Mapped: Descriptor::SERVER_READS, from_ref, ;
    MappedMut: Descriptor::SERVER_WRITES, from_mut, mut;
    MappedReadWrite: Descriptor::SERVER_READS | Descriptor::SERVER_WRITES, from_mut, mut;
}
