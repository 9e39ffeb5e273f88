//! Every kind of field, there and back.

use core::mem::ManuallyDrop;

use proptest::collection::vec;
use proptest::prelude::*;

use super::decode_reply;
use super::{Server, made_up_handle, request};
use crate::commands;
use crate::horizon::ipc::{
    Field, Mapped, MappedMut, MappedReadWrite, ProcessId, Static, StaticMut, Writer,
};
use crate::horizon::seam::address_of;
use crate::horizon::{Handle, ResultCode};

type Narrow = (u8, u16, u32, i32, bool);
type Wide = (u64, i64, [u32; 3], [u8; 7]);
type Moved = (Handle, Option<Handle>, [Handle; 2]);

commands! {
    struct Values = 0x1234 { narrow: Narrow, client: ProcessId, real: f32, wide: Wide };
    struct Handles<'a> = 2 {
        moved: Moved,
        between: u32,
        copied: (&'a Handle, Option<&'a Handle>, [&'a Handle; 2]),
    };
    struct Buffers<'a> = 3 {
        sent: Static<'a, 15>,
        received: StaticMut<'a, 2, [u8; 5]>,
        read: Mapped<'a>,
        between: u32,
        written: MappedMut<'a>,
        both: MappedReadWrite<'a>,
    };
}

/// Four handles, of which the second may be none.
fn handle_numbers() -> impl Strategy<Value = [u32; 4]> {
    (1_u32.., prop_oneof![Just(0), 1_u32..], 1_u32.., 1_u32..).prop_map(Into::into)
}

fn moved([a, b, c, d]: [u32; 4]) -> Moved {
    let optional = (b != 0).then(|| made_up_handle(b));
    (made_up_handle(a), optional, [c, d].map(made_up_handle))
}

fn numbers((a, b, [c, d]): (&Handle, Option<&Handle>, [&Handle; 2])) -> [u32; 4] {
    [Some(a), b, Some(c), Some(d)].map(|handle| handle.map_or(0, |handle| handle.as_raw().0))
}

fn borrowed((a, b, list): &Moved) -> (&Handle, Option<&Handle>, [&Handle; 2]) {
    (a, b.as_ref(), list.each_ref())
}

proptest! {
    #[test]
    fn values_reach_the_server(narrow: Narrow, id: u32, bits: u32, wide: Wide) {
        let (client, real) = (ProcessId(id), f32::from_bits(bits));
        let message = request(&mut Values { narrow, client, real, wide }).message;
        // The layout is stated here too, or a mistake that both ends make would pass.
        prop_assert_eq!(message.0[0], 0x1234 << 16 | 15 << 6 | 2);
        prop_assert_eq!(&message.0[6..9], [bits, wide.0 as u32, (wide.0 >> 32) as u32]);
        prop_assert_eq!(&message.0[16..18], [0x20, id]);

        let mut server = Server::new(&message);
        // SAFETY: the command has no buffers.
        let got = unsafe { server.decode::<Values>() }.unwrap();
        let got = (got.narrow, got.client, got.real.to_bits(), got.wide);
        prop_assert_eq!(got, (narrow, client, bits, wide));
    }

    #[test]
    fn handles_reach_the_server(own in handle_numbers(), lent in handle_numbers(), between: u32) {
        let kept = ManuallyDrop::new(moved(lent));
        let (moved, copied) = (moved(own), borrowed(&kept));
        let message = request(&mut *ManuallyDrop::new(Handles { moved, between, copied })).message;
        let words = |moves: u32, [a, b, c, d]: [u32; 4]| [moves, a, moves, b, 1 << 26 | moves, c, d];
        prop_assert_eq!(&message.0[..2], [2 << 16 | 1 << 6 | 14, between]);
        prop_assert_eq!(&message.0[2..16], [words(0x10, own), words(0, lent)].concat());

        let mut server = Server::new(&message);
        // SAFETY: the command has no buffers.
        let got = unsafe { server.decode::<Handles>() }.unwrap();
        prop_assert_eq!((numbers(borrowed(&got.moved)), numbers(got.copied)), (own, lent));
        // The request keeps those that it lent, to close them, and only those.
        let left = &server.request.message().0[2..16];
        prop_assert_eq!(left, [words(0x10, [0; 4]), words(0, lent)].concat());
    }

    #[test]
    fn buffers_reach_the_server(mut buffers in vec(vec(any::<u8>(), 0..40), 4), between: u32) {
        let (before, mut slot) = (buffers.clone(), [1; 5]);
        let [sent, read, written, both] = &mut buffers[..] else { unreachable!() };
        let word_pair = |bytes: &[u8], shift: u32, kind: u32| {
            [(bytes.len() as u32) << shift | kind, address_of(bytes.as_ptr())]
        };
        let expected = [
            [3 << 16 | 1 << 6 | 8, between],
            // As libctru sends an empty one.
            match word_pair(sent, 14, 15 << 10 | 2) {
                [descriptor, _] if sent.is_empty() => [descriptor, 0],
                pair => pair,
            },
            word_pair(read, 4, 0xA),
            word_pair(written, 4, 0xC),
            word_pair(both, 4, 0xE),
        ];
        let message = request(&mut Buffers {
            sent: Static(sent),
            received: StaticMut(&mut slot),
            read: Mapped(read),
            between,
            written: MappedMut(written),
            both: MappedReadWrite(both),
        })
        .message;
        prop_assert_eq!(&message.0[..10], expected.concat());

        let mut server = Server::new(&message);
        // SAFETY: the buffers live on, and nothing else uses them meanwhile.
        let got = unsafe { server.decode::<Buffers>() }.unwrap();
        prop_assert_eq!(&[got.sent.0, got.read.0, &*got.written.0, &*got.both.0][..], before);
        prop_assert_eq!(*got.received.0, [0; 5]);
        prop_assert_eq!(server.lent[2].get().map(|lent| lent.len()), Some(5));
    }

    #[test]
    fn a_reply_reaches_the_client(
        success in 0..1_u32 << 31,
        values: (Narrow, Wide),
        id: u32,
        handles in handle_numbers(),
    ) {
        type Reply = (Moved, (Narrow, Wide), ResultCode, ProcessId);
        let success = ResultCode::from_bits(success);
        let mut writer = Writer::reply(1, ResultCode::SUCCESS, Reply::PLAIN_WORDS);
        ManuallyDrop::new((moved(handles), values, success, ProcessId(id))).encode(&mut writer);

        let got = ManuallyDrop::new(decode_reply::<Reply>(writer.message)?);
        let got = (numbers(borrowed(&got.0)), got.1, got.2, got.3);
        prop_assert_eq!(got, (handles, values, success, ProcessId(id)));
    }

    #[test]
    fn a_failure_reaches_the_client_whatever_the_command(
        id in prop_oneof![Just(0xFFFF), any::<u16>()],
        failure in 1_u32 << 31..,
    ) {
        let failure = ResultCode::from_bits(failure);
        let message = Writer::reply(id, failure, 0).message;
        prop_assert_ne!(message.id(), 0xFFFF, "the kernel would not send it");
        let error = decode_reply::<Wide>(message.clone()).unwrap_err();
        prop_assert_eq!(error.code(), Some(failure));
    }
}
