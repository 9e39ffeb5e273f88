//! Commands at the edge of what can be declared.

use leveret::horizon::{Handle, ResultCode};
use leveret::ipc::{self, Client, Command, Connection, Static, StaticMut};
use leveret::thread::{self, JoinHandle, Stack};
use leveret::{ErrorKind, Result, commands};

const MALFORMED: Option<ResultCode> = Some(ResultCode::from_bits(0xD900_1830));

commands! {
    struct SendTwice<'a> = 1 { first: Static<'a, 3>, second: Static<'a, 3> };
    struct ReceiveTwice<'a> = 2 {
        first: StaticMut<'a, 3, [u8; 4]>,
        second: StaticMut<'a, 3, [u8; 4]>,
    };
    struct Longest<'a> = 3 { into: StaticMut<'a, 0, [u8; 4]> } -> [u32; 60];
    struct Fill<'a> = 4 { into: StaticMut<'a, 0, [u8; 64]> };
    struct FillLess<'a> = 4 { into: StaticMut<'a, 0> };
    struct FillNothing = 4 {};
    struct Tell<'a> = 5 { bytes: Static<'a, 0> };
}

/// Runs `calls` on another thread, with the client of a new session.
fn with_client<T: Send + 'static>(calls: fn(Client) -> T) -> Result<(Connection, JoinHandle<T>)> {
    static STACK: Stack<16384> = Stack::new();
    let (connection, client) = ipc::session()?;
    Ok((connection, thread::spawn(&STACK, move || calls(client))?))
}

fn code_of<C: Command>(client: &Client, command: C) -> Option<ResultCode> {
    client.blocking_call(command).err()?.code()
}

leveret::tests!(
    async fn two_buffers_for_one_slot_of_the_server_are_refused() -> Result<()> {
        let (mut connection, client) = with_client(|client| {
            let (first, second) = (Static(b"hare"), Static(b"doe"));
            code_of(&client, SendTwice { first, second })
        })?;
        let mut request = connection.next().await?;
        request.answer(async |_: SendTwice| Ok(())).await;
        drop(request);
        assert_eq!(client.await?, MALFORMED);
        Ok(())
    }

    async fn two_buffers_for_one_slot_of_the_client_are_refused() -> Result<()> {
        let (mut connection, client) = with_client(|client| {
            let (first, second) = (StaticMut(&mut [0; 4]), StaticMut(&mut [0; 4]));
            code_of(&client, ReceiveTwice { first, second })
        })?;
        let mut request = connection.next().await?;
        request.answer(async |_: ReceiveTwice| Ok(())).await;
        drop(request);
        assert_eq!(client.await?, MALFORMED);
        Ok(())
    }

    async fn a_reply_that_is_longer_than_its_slot_is_an_error_and_spills_nowhere() -> Result<()> {
        let (mut connection, client) = with_client(|client| {
            // It forgets whose session this is.
            let client = Client::from(Handle::from(client));
            let mut bytes = [0; 64];
            let into = StaticMut(&mut bytes[..8]);
            let outcomes = [
                client.blocking_call(FillLess { into }),
                client.blocking_call(FillNothing {}),
            ];
            (outcomes.map(|outcome| outcome.unwrap_err().kind()), bytes)
        })?;
        for _ in 0..2 {
            let fill = async |Fill { into }: Fill| {
                into.0.fill(7);
                Ok(())
            };
            connection.next().await?.answer(fill).await;
        }
        let (kinds, bytes) = client.await?;
        assert_eq!(kinds, [ErrorKind::InvalidData; 2]);
        assert_eq!(bytes[8..], [0; 56]);
        Ok(())
    }

    async fn a_request_that_is_longer_than_the_servers_slot_is_refused() -> Result<()> {
        let (_connection, client) = with_client(|client| {
            let client = Client::from(Handle::from(client));
            client.blocking_call(Tell {
                bytes: Static(&[0; 1025]),
            })
        })?;
        assert_eq!(client.await?.unwrap_err().kind(), ErrorKind::InvalidInput);
        Ok(())
    }

    async fn the_longest_reply_that_builds_arrives_whole() -> Result<()> {
        let (mut connection, client) = with_client(|client| {
            let mut bytes = [0; 4];
            let into = StaticMut(&mut bytes);
            (client.blocking_call(Longest { into }), bytes)
        })?;
        let mut request = connection.next().await?;
        let fill = async |Longest { into }: Longest| {
            *into.0 = *b"hare";
            Ok([7; 60])
        };
        request.answer(fill).await;
        drop(request);
        assert_eq!(client.await?, (Ok([7; 60]), *b"hare"));
        Ok(())
    }
);
