//! Commands that between them have every kind of field.

use std::hint::black_box;

use crate::horizon::ipc::{
    Client, Command, Mapped, MappedMut, MappedReadWrite, ProcessId, Static, StaticMut,
};
use crate::horizon::{Handle, ResultCode};
use crate::kernel::new_handle;
use crate::request::Request;

crate::commands! {
    struct Plain = 1 { a: u64, b: [u8; 5], c: bool, d: f32 } -> (ResultCode, i64, [u32; 2], u16);
    struct Moved = 2 { id: ProcessId, one: Handle, some: [Handle; 3] } -> (Option<Handle>, [Handle; 2]);
    struct Copied<'a> = 3 { one: Option<&'a Handle>, some: [&'a Handle; 2] } -> (ProcessId, Handle);
    struct Buffers<'a> = 4 {
        first: Static<'a, 0>,
        second: Static<'a, 15>,
        back: StaticMut<'a, 1, [u8; 9]>,
        read: Mapped<'a>,
        write: MappedMut<'a>,
        both: MappedReadWrite<'a>,
    } -> u32;
    struct Longest = 5 { words: [u32; 63] } -> [u32; 62];
}

/// A sound request for each, and two sound replies.
pub const SAMPLES: [&[u32]; 7] = [
    &[0x1_0180, 1, 2, 3, 4, 5, 6],
    &[0x2_0008, 0x20, 1, 0x10, 1, 0x0800_0010, 1, 1, 1],
    &[0x3_0005, 0, 0, 0x0400_0000, 1, 1],
    &[
        0x4_000A, 0x2_0002, 0, 0x2_3C02, 0, 0x8A, 0, 0x8C, 0, 0x8E, 0,
    ],
    &[0x5_0FC0],
    &[0x2_0044, 0, 0x0800_0010, 1, 1, 1],
    &[0x3_0044, 0, 0x20, 1, 0, 1],
];

/// Declares a command with no fields for the reply of each, and calls it.
macro_rules! call_for_replies {
    ($client:expr, $($command:ty),*) => {$({
        crate::commands! { struct Ask = 1 {} -> <$command as Command>::Reply; }
        let _ = $client.blocking_call(Ask {});
    })*};
}

pub fn call_each(client: &Client) {
    call_for_replies!(
        client,
        Plain,
        Moved,
        Copied<'static>,
        Buffers<'static>,
        Longest
    );
}

pub async fn answer(mut request: Request<'_>) {
    match request.id() {
        Plain::ID => {
            request
                .answer(async |_: Plain| Err(ResultCode::from_bits(!0)))
                .await
        }
        Moved::ID => request.answer(moved).await,
        Copied::ID => request.answer(copied).await,
        Buffers::ID => request.answer(buffers).await,
        Longest::ID => request.answer(async |_: Longest| Ok([0; _])).await,
        _ => {}
    }
}

async fn moved(
    Moved { one, some, .. }: Moved,
) -> Result<(Option<Handle>, [Handle; 2]), ResultCode> {
    let [first, _, last] = some;
    Ok((Some(one), [first, last]))
}

async fn copied(Copied { one, some }: Copied<'_>) -> Result<(ProcessId, Handle), ResultCode> {
    for handle in some.into_iter().chain(one) {
        handle.try_clone().unwrap();
    }
    Ok((ProcessId::default(), new_handle()))
}

async fn buffers(command: Buffers<'_>) -> Result<u32, ResultCode> {
    black_box([command.first.0, command.second.0, command.read.0].concat());
    for buffer in [command.back.0, command.write.0, command.both.0] {
        buffer.fill(1);
    }
    Ok(0)
}
