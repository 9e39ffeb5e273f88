//! Declaring a service's commands.

use super::message::{NO_REPLY_ID, WORDS, make_header};
use super::{Decode, Field};

/// A request, and the type of its reply. [`commands!`](crate::commands) implements it.
pub trait Command: Field {
    /// The number in the upper half of the header.
    const ID: u16;
    /// What an error about a malformed reply calls it.
    const NAME: &'static str = "a command";
    /// What an error says if the service reports a failure.
    const FAILURE: &'static str;
    /// What follows the result in the reply.
    type Reply: for<'a> Decode<'a>;
}

/// The header of `C`. It fails the build if `C` is too long, or `stated` is another header.
pub const fn header<C: Command>(stated: u32) -> u32 {
    assert!(
        C::ID != NO_REPLY_ID,
        "no command can have the number 0xFFFF, which tells the kernel that there is no reply"
    );
    assert!(
        C::PLAIN_WORDS + C::TRANSLATED_WORDS < WORDS,
        "a request holds at most 63 words"
    );
    assert!(
        C::Reply::PLAIN_WORDS + C::Reply::TRANSLATED_WORDS + C::RETURNED_WORDS < WORDS - 1,
        "a reply holds at most 62 words, with the buffers that it returns"
    );
    let header = make_header(C::ID, C::PLAIN_WORDS, C::TRANSLATED_WORDS);
    assert!(
        stated <= 0xFFFF || stated == header,
        "the command's fields do not add up to its header"
    );
    header
}

/// Declares a service's commands. Each becomes a struct that implements
/// [`Command`](crate::ipc::Command). See the [`ipc`](crate::ipc) module.
///
/// ```
/// use leveret::horizon::Handle;
/// use leveret::ipc::{MappedMut, ProcessId};
///
/// leveret::commands! {
///     /// A number of your own choosing, or a whole header as 3dbrew gives it.
///     pub struct Open = 0x0001 { client: ProcessId } -> Handle;
///     /// A whole header is checked against the fields, while compiling.
///     pub struct Read<'a> = 0x0802_00C2 { offset: u64, size: u32, into: MappedMut<'a> } -> u32;
///     /// With no reply but the result.
///     pub struct Close = 0x0808_0000 {};
/// }
/// ```
///
/// A string after the number is what an error says if the command fails, as in
/// `= 0x0001, "cannot open the door" { .. }`.
#[macro_export]
macro_rules! commands {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)? = $number:literal
        $(, $failure:literal)?
        { $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? }
        $(-> $reply:ty)?;
    )*) => {$(
        $(#[$attribute])*
        #[allow(missing_docs)]
        $visibility struct $name $(<$lifetime>)? {
            $($(#[$field_attribute])* $visibility $field: $type,)*
        }

        // SAFETY: it names what its fields do.
        unsafe impl $(<$lifetime>)? $crate::ipc::Field for $name $(<$lifetime>)? {
            const PLAIN_WORDS: usize = 0 $(+ <$type as $crate::ipc::Field>::PLAIN_WORDS)*;
            const TRANSLATED_WORDS: usize = 0 $(+ <$type as $crate::ipc::Field>::TRANSLATED_WORDS)*;
            const RETURNED_WORDS: usize = 0 $(+ <$type as $crate::ipc::Field>::RETURNED_WORDS)*;

            fn encode(&mut self, _writer: &mut $crate::__private::Writer) {
                $($crate::ipc::Field::encode(&mut self.$field, _writer);)*
            }
        }

        impl<'__message, $($lifetime)?> $crate::ipc::Decode<'__message> for $name $(<$lifetime>)?
        where
            $($type: $crate::ipc::Decode<'__message>,)*
        {
            fn decode(
                _reader: &mut $crate::__private::Reader<'__message>,
            ) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self {
                    $($field: <$type as $crate::ipc::Decode<'__message>>::decode(_reader)?,)*
                })
            }
        }

        #[allow(unused_parens)]
        impl $(<$lifetime>)? $crate::ipc::Command for $name $(<$lifetime>)? {
            const ID: u16 = {
                let number: u32 = $number;
                (if number > 0xFFFF { number >> 16 } else { number }) as u16
            };
            const NAME: &'static str = ::core::stringify!($name);
            const FAILURE: &'static str = [
                $($failure,)?
                ::core::concat!("the command ", ::core::stringify!($name), " failed"),
            ][0];
            type Reply = ($($reply)?);
        }

        const _: u32 = $crate::__private::header::<$name>($number);
    )*};
}
