//! Messages that are wrong by a little or a lot. Each is judged by a second, plainer reading.

use core::mem::ManuallyDrop;

use proptest::prelude::*;

use super::Server;
use super::decode_reply;
use crate::horizon::ipc::{Mapped, Message, ProcessId, Static, StaticMut};
use crate::horizon::seam::address_of;
use crate::horizon::{Handle, ResultCode};
use crate::{ErrorKind, commands};

commands! {
    struct Upload<'a> = 1 {
        offset: u64,
        client: ProcessId,
        name: Static<'a, 1>,
        bytes: Mapped<'a>,
        done: &'a Handle,
    };
    struct Greedy<'a> = 2 { into: StaticMut<'a, 0, [u8; 17]> };
}

/// What every buffer of a request lies in.
static MEMORY: [u8; 64] = [7; _];

/// Mostly words that look like descriptors, with short buffers and lists.
fn word() -> impl Strategy<Value = u32> {
    prop_oneof![
        0..0x400_u32,
        (0..64_u32, 0..0x40_u32).prop_map(|(count, kind)| count << 26 | kind),
        (0..64_u32, 0..3_u32).prop_map(|(bytes, slot)| bytes << 14 | slot << 10 | 2),
        any::<u32>(),
    ]
}

/// `valid`, with a few words replaced and perhaps other counts in its header, and then garbage.
fn damaged(valid: &'static [u32]) -> impl Strategy<Value = Message> {
    let counts = prop_oneof![3 => Just(0), 1 => 0..4_u32, 1 => 0..0x1000_u32];
    let changes = prop::collection::vec((1..valid.len(), word()), 0..3);
    let garbage = prop::collection::vec(word(), 3);
    (counts, changes, garbage).prop_map(move |(counts, changes, garbage)| {
        let mut words = core::array::from_fn(|place| garbage[place % garbage.len()]);
        words[..valid.len()].copy_from_slice(valid);
        words[0] ^= counts;
        for (place, word) in changes {
            words[place] = word;
        }
        Message(words)
    })
}

/// The plain and the translated words.
fn parts(Message(words): &Message) -> Option<(&[u32], &[u32])> {
    let (plain, translated) = (words[0] as usize >> 6 & 0x3F, words[0] as usize & 0x3F);
    Some(words.get(1..1 + plain + translated)?.split_at(plain))
}

/// The first handle of the list that starts `words`, if it is whole.
fn first_handle(words: &[u32]) -> Option<u32> {
    let (descriptor, rest) = words.split_first()?;
    let list = rest.get(..=*descriptor as usize >> 26)?;
    (descriptor & 0x2E == 0 && list[0] != 0).then_some(list[0])
}

fn judge_reply(message: &Message) -> Result<(u32, u32, u32), Option<ResultCode>> {
    match parts(message) {
        Some((&[result, ..], _)) if result >> 31 != 0 => Err(Some(ResultCode::from_bits(result))),
        Some((&[_, value, ..], [0x20, id, rest @ ..])) => {
            Ok((value, *id, first_handle(rest).ok_or(None)?))
        }
        _ => Err(None),
    }
}

/// The lengths of its two buffers.
fn judge_upload(message: &Message) -> Option<(usize, usize)> {
    let (&[_, _], &[0x20, _, name, _, bytes, _, ref handle @ ..]) = parts(message)? else {
        return None;
    };
    let is_one_handle = handle.len() == 2 && first_handle(handle).is_some();
    let is_valid = name & 0x3C0E == 0x402 && bytes & 0xE == 0xA && is_one_handle;
    is_valid.then_some((name as usize >> 14, bytes as usize >> 4))
}

/// Does what the kernel does: each buffer that arrives is real, and as long as it is said to be.
fn deliver_buffers(message: &mut Message) {
    for (descriptor, shift) in [(5, 14), (7, 4)] {
        message.0[descriptor] &= ((MEMORY.len() as u32) << shift) - 1;
        message.0[descriptor + 1] = address_of(MEMORY.as_ptr());
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn a_reply_is_decoded_only_if_it_holds_what_was_declared(
        message in damaged(&[0x0001_0084, 0, 5, 0x20, 6, 0x10, 7]),
    ) {
        let reply = decode_reply::<(u32, ProcessId, Handle)>(message.clone());
        let reply = match reply {
            Ok((value, id, handle)) => Ok((value, id.0, ManuallyDrop::new(handle).as_raw().0)),
            Err(error) => {
                prop_assert!(error.code().is_some() || error.kind() == ErrorKind::InvalidData);
                Err(error.code())
            }
        };
        prop_assert_eq!(reply, judge_reply(&message));
    }

    #[test]
    fn a_request_is_decoded_only_if_it_is_exactly_the_command(
        mut message in damaged(&[0x0001_0088, 1, 2, 0x20, 3, 0x1_0402, 0, 0x8A, 0, 0, 4]),
    ) {
        // With other plain words the buffers would lie elsewhere.
        message.0[0] = message.0[0] & !0xFC0 | 0x80;
        deliver_buffers(&mut message);
        let mut server = Server::new(&message);
        // SAFETY: wherever the command can find a buffer, there is one.
        let upload = unsafe { server.decode::<Upload>() };
        let got = upload.map(|upload| (upload.name.0, upload.bytes.0));
        let expected = judge_upload(&message).map(|(a, b)| (&MEMORY[..a], &MEMORY[..b]));
        prop_assert_eq!(got, expected);
    }

    #[test]
    fn a_request_with_other_counts_is_not_the_command(message in damaged(&[0x0002_0040, 0])) {
        let mut server = Server::new(&message);
        // SAFETY: a word has no buffer.
        let is_decoded = unsafe { server.decode::<u32>() }.is_some();
        prop_assert_eq!(is_decoded, message.0[0] & 0xFFF == 0x40);
    }

    /// Handles are closed, and buffers copied and returned, by what this lists.
    #[test]
    fn descriptors_lie_one_after_another_among_the_translated_words(
        message in damaged(&[0x0001_003F, 0x20, 1, 0x0400_0000, 2, 3, 0xA, 4]),
    ) {
        let (plain, translated) = parts(&message).unwrap_or_default();
        let mut next = 1 + plain.len();
        for (_, places) in message.descriptors() {
            // Kind 0, which takes in process ids, is followed by as many words as it counts.
            let descriptor = message.0[next];
            let count = if descriptor & 0xE == 0 { (descriptor >> 26) + 1 } else { 1 };
            prop_assert_eq!(&places, &(next + 1..next + 1 + count as usize));
            next = places.end;
        }
        prop_assert!(next <= 1 + plain.len() + translated.len());
    }
}

#[test]
fn a_server_lends_no_more_than_its_room() {
    let mut server = Server::new(&Message::EMPTY);
    // SAFETY: the request names no buffer.
    assert!(unsafe { server.decode::<Greedy>() }.is_none());
}
