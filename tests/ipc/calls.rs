//! Clients and servers in one process.

use core::pin::pin;

use leveret::future::join;
use leveret::horizon::Platform;
use leveret::horizon::{Event, Handle, Reset, Resource, ResultCode};
use leveret::ipc::{
    self, Client, Command, Connection, Mapped, MappedMut, ProcessId, Static, StaticMut,
};
use leveret::sync::Notify;
use leveret::test::{Model, Switch};
use leveret::time::{sleep, timeout};
use leveret::worker::spawn_blocking;
use leveret::{ErrorKind, Result, Spawner, commands, task_pool};

use crate::support::*;

commands! {
    struct Add = 1 { small: u32, large: u64 } -> u64;
    struct Refuse = 2, "the test says no" {};
    struct Identify = 3 { client: ProcessId } -> u32;
    struct Trade = 4 { moved: Handle } -> Handle;
    struct CopyMapped<'a> = 5 { from: Mapped<'a>, to: MappedMut<'a> };
    struct CopyStatic<'a> = 6 { from: Static<'a, 0>, to: StaticMut<'a, 0, [u8; 7]> };
    struct Linger = 7 {} -> Handle;
    struct Unknown = 99 {};
    struct MisshapenAdd = 1 { small: u32 } -> u64;
    struct GreedyAdd = 1 { small: u32, large: u64 } -> (u64, Handle);
}

const REFUSED: ResultCode = ResultCode::from_bits(0xE0E3_F801);

static LINGERING: Notify = Notify::new();
static CARRY_ON: Notify = Notify::new();

async fn add(Add { small, large }: Add) -> Result<u64, ResultCode> {
    Ok(u64::from(small) + large)
}

/// Signals the event that it is given, and gives it back.
async fn trade(Trade { moved }: Trade) -> Result<Handle, ResultCode> {
    let event = Event::from(moved);
    event.signal().unwrap();
    Ok(event.into())
}

async fn copy_mapped(CopyMapped { from, to }: CopyMapped<'_>) -> Result<(), ResultCode> {
    to.0.copy_from_slice(from.0);
    Ok(())
}

async fn copy_static(CopyStatic { from, to }: CopyStatic<'_>) -> Result<(), ResultCode> {
    to.0[..from.0.len()].copy_from_slice(from.0);
    Ok(())
}

async fn linger(_: Linger) -> Result<Handle, ResultCode> {
    LINGERING.notify_one();
    CARRY_ON.notified().await;
    Ok(Event::new(Reset::OneShot).unwrap().into())
}

async fn serve(mut connection: Connection) -> ErrorKind {
    loop {
        let mut request = match connection.next().await {
            Ok(request) => request,
            Err(error) => return error.kind(),
        };
        match request.id() {
            Add::ID => request.answer(add).await,
            Refuse::ID => request.answer(async |_: Refuse| Err(REFUSED)).await,
            Identify::ID => {
                request
                    .answer(async |Identify { client }| Ok(client.0))
                    .await
            }
            Trade::ID => request.answer(trade).await,
            CopyMapped::ID => request.answer(copy_mapped).await,
            CopyStatic::ID => request.answer(copy_static).await,
            Linger::ID => request.answer(linger).await,
            _ => {}
        }
    }
}

task_pool!(static SERVE: [serve; 3]);

fn served_client(spawner: Spawner) -> Result<Client> {
    let (connection, client) = ipc::session()?;
    SERVE.spawn(spawner, || serve(connection))?;
    Ok(client)
}

async fn check_adding(client: &Client) -> Result<()> {
    let (small, large) = (u32::MAX, 0x0123_4567_0000_0001);
    assert_eq!(
        client.call(Add { small, large }).await?,
        0x0123_4568_0000_0000
    );
    Ok(())
}

leveret::tests!(
    async fn words_process_ids_and_handles_make_the_trip(spawner: Spawner) -> Result<()> {
        let client = served_client(spawner)?;
        check_adding(&client).await?;

        let forged = ProcessId(0xBAD);
        assert_ne!(client.call(Identify { client: forged }).await?, 0xBAD);

        let moved = Event::new(Reset::OneShot)?.into();
        let returned = client.call(Trade { moved }).await?;
        returned.blocking_wait_timeout(millis(0))
    }

    async fn static_and_mapped_buffers_make_the_trip(spawner: Spawner) -> Result<()> {
        let client = served_client(spawner)?;
        let (outcome, copies) = client
            .call_with([[0; 7]; 2], |client, [mapped, statically]| {
                client.blocking_call(CopyMapped {
                    from: Mapped(b"leveret"),
                    to: MappedMut(mapped),
                })?;
                client.blocking_call(CopyStatic {
                    from: Static(b"the doe"),
                    to: StaticMut(statically),
                })
            })
            .await;
        assert_eq!(copies, [*b"leveret", *b"the doe"]);
        outcome
    }

    async fn a_bad_call_is_an_error_and_the_session_goes_on(spawner: Spawner) -> Result<()> {
        let client = served_client(spawner)?;
        let refused = client.call(Refuse {}).await.unwrap_err();
        let text: heapless::String<200> = heapless::format!("{refused}").unwrap();
        assert_eq!(refused.code(), Some(REFUSED));
        assert!(text.starts_with("the test says no: "), "{text}");

        assert!(client.call(Unknown {}).await.unwrap_err().code().is_some());
        let misshapen = client.call(MisshapenAdd { small: 1 }).await;
        assert!(misshapen.unwrap_err().code().is_some());
        let short_reply = client.call(GreedyAdd { small: 1, large: 2 }).await;
        let short_reply = short_reply.unwrap_err();
        assert_eq!(short_reply.kind(), ErrorKind::InvalidData);
        let text: heapless::String<200> = heapless::format!("{short_reply}").unwrap();
        assert!(
            text.starts_with("GreedyAdd (0x0001) on the program's own server: "),
            "{text}"
        );
        check_adding(&client).await
    }

    fn a_malformed_reply_names_its_service() -> Result<()> {
        commands!(struct GetModel = 5 {} -> [u32; 9];);
        // SAFETY: the command only reads the console's model.
        let settings = unsafe { Client::connect("cfg:u") }?;
        let error = settings.blocking_call(GetModel {}).unwrap_err();
        let text: heapless::String<200> = heapless::format!("{error}").unwrap();
        assert!(text.starts_with("GetModel (0x0005) on cfg:u: "), "{text}");
        Ok(())
    }

    async fn a_call_that_would_wait_for_its_own_thread_says_so(spawner: Spawner) -> Result<()> {
        let client = served_client(spawner)?;
        let error = client
            .blocking_call(Add { small: 1, large: 2 })
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Deadlock);
        check_adding(&client).await
    }

    async fn each_side_learns_that_the_other_is_gone(spawner: Spawner) -> Result<()> {
        let (connection, client) = ipc::session()?;
        let server = SERVE.spawn(spawner, || serve(connection))?;
        check_adding(&client).await?;
        drop(client);
        assert_eq!(server.await?, ErrorKind::Closed);

        let (_, client) = ipc::session()?;
        let called = client.call(Refuse {}).await;
        assert_eq!(called.unwrap_err().kind(), ErrorKind::Closed);
        Ok(())
    }

    fn services_are_reached_on_emulators_that_cannot_say_which_exist() -> Result<()> {
        let model = Model::connect()?;
        for (switch, platform) in [
            (Switch::PosesAsCitra, Platform::Citra),
            (Switch::PosesAsPanda, Platform::OtherEmulator),
        ] {
            model.set(switch, true);
            assert_eq!(Platform::current(), platform);
            // SAFETY: no command is sent.
            unsafe { ipc::Client::connect("fs:USER") }?;
            model.set(switch, false);
        }
        Ok(())
    }

    async fn a_call_under_way_fails_when_its_server_goes() -> Result<()> {
        // Azahar leaves such a caller asleep for ever.
        Model::connect()?;
        let (connection, client) = ipc::session()?;
        let leave = async {
            sleep(millis(2)).await;
            drop(connection);
        };
        let (called, ()) = join(client.call(Refuse {}), leave).await;
        assert_eq!(called.unwrap_err().kind(), ErrorKind::Closed);
        Ok(())
    }

    async fn a_port_serves_tasks_and_threads_at_once(spawner: Spawner) -> Result<()> {
        let (listener, connector) = ipc::port(3)?;
        let clients = [(); 3].map(|()| connector.connect().unwrap());
        assert_eq!(connector.connect().unwrap_err().kind(), ErrorKind::InUse);

        let [near, far, pooled] = clients;
        let count_up = |client: Client| {
            move || (0..20).try_fold(0, |large, small| client.blocking_call(Add { small, large }))
        };
        let far = on_other_core(&STACKS[0], count_up(far));
        for _ in 0..3 {
            let connection = listener.accept().await?;
            SERVE.spawn(spawner, || serve(connection))?;
        }
        let (pooled, near) = join(spawn_blocking(count_up(pooled)), check_adding(&near)).await;
        assert_eq!((pooled??, far.await??), (190, 190));
        near
    }

    async fn a_moved_handle_is_closed_once_whenever_its_session_closes() -> Result<()> {
        let model = Model::connect()?;
        model.set_noise(false);
        let events = Resource::Events.usage()?.used;
        // A client that is made from a handle does not know that its server is in this process.
        for (is_foreign, wait) in [(false, millis(500)), (true, millis(2))] {
            for moment in ["before", "unreceived", "received"] {
                let (mut connection, mut client) = ipc::session()?;
                if is_foreign {
                    client = Handle::from(client).into();
                }
                let leave = async move {
                    {
                        // The reactor takes the request for it, and it is not polled again.
                        let mut next = pin!(connection.next());
                        if moment == "received" {
                            assert!(poll_once(next.as_mut()).is_pending());
                        }
                        if moment != "before" {
                            sleep(wait).await;
                        }
                    }
                    drop(connection);
                };
                let moved = Event::new(Reset::OneShot)?.into();
                let ((), called) = join(leave, client.call(Trade { moved })).await;
                assert_eq!(called.unwrap_err().kind(), ErrorKind::Closed);
                leveret::shutdown()?;
                assert_eq!(Resource::Events.usage()?.used, events, "{moment}");
            }
        }
        Ok(())
    }

    async fn a_dropped_call_that_fails_is_printed(spawner: Spawner) -> Result<()> {
        let printout = Printout::from_now();
        let (connection, client) = ipc::session()?;
        assert!(timeout(millis(20), client.call(Refuse {})).await.is_err());
        SERVE.spawn(spawner, || serve(connection))?;
        check_adding(&client).await?;
        leveret::shutdown()?;
        let report = "error: a service call that was dropped failed: the test says no";
        assert_eq!(printout.times_printed(report), 1);
        Ok(())
    }

    fn a_service_that_nobody_has_registered_is_named() {
        // SAFETY: no command is sent.
        let error = unsafe { Client::connect("hare:u") }.unwrap_err();
        let text: heapless::String<200> = heapless::format!("{error}").unwrap();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert_eq!(
            text,
            "cannot connect to the service \"hare:u\": no service has that name"
        );
    }

    async fn a_call_that_is_dropped_midway_leaks_no_handle(spawner: Spawner) -> Result<()> {
        let client = served_client(spawner)?;
        let events = Resource::Events.usage()?;
        {
            let mut call = pin!(client.call(Linger {}));
            assert!(poll_once(call.as_mut()).is_pending());
            LINGERING.notified().await;
        }
        CARRY_ON.notify_one();
        check_adding(&client).await?;
        sleep(millis(2)).await;
        assert_eq!(Resource::Events.usage()?, events);
        Ok(())
    }
);
