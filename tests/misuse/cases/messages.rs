// Nothing of the user's own may decide which memory or handle a message names.

use leveret::horizon::{Handle, RawHandle};
use leveret::ipc::{Client, Field, Mapped, Request, StaticMut};
use leveret::{__private, commands};

struct Forged;

impl Field for Forged { //~ requires an `unsafe impl`
    const PLAIN_WORDS: usize = 0;

    fn encode(&mut self, writer: &mut __private::Writer) {
        writer.plain(0); //~ is private
    }
}

impl AsMut<[u8]> for Forged {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut []
    }
}

fn field(_: impl Field) {}

fn a_buffer_of_the_user_s_own() {
    field(StaticMut::<0, _>(&mut Forged)); //~ Sealed
}

commands!(struct AnyLength<'a> = 1 { into: StaticMut<'a, 0> };);

fn a_server_that_does_not_know_the_length(mut request: Request) {
    request.answer(async |_: AnyLength| Ok(())); //~ Decode
}

// A reply's buffers are gone when the call returns.
commands!(struct Dangles = 1 {} -> Mapped<'static>;); //~ `Decode` is not general enough

fn what_needs_a_promise() {
    Client::connect("ptm:u"); //~ is unsafe
    Handle::from_raw(RawHandle(1)); //~ is unsafe
    Handle::duplicate_raw(RawHandle(1)); //~ is unsafe
}
