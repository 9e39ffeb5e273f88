//! Services that a test gives to the model, reached by name as a driver reaches the system's.

use leveret::future::{join, join_array};
use leveret::horizon::{Event, Handle, MappedBlock, Reset, Resource, ResultCode};
use leveret::ipc::{Client, Command, Connection, Listener, Mapped, MappedMut, Static, StaticMut};
use leveret::reactor::Watcher;
use leveret::test::{Model, Switch};
use leveret::time::sleep;
use leveret::{Error, ErrorKind, Result, Spawner, commands, task_pool};

use crate::support::*;

#[allow(dead_code, reason = "only its kernel calls are needed")]
#[path = "../host/raw.rs"]
mod raw;

commands! {
    struct GetLevel = 1 {} -> u8;
    struct Reverse<'a> = 2 { from: Mapped<'a>, to: MappedMut<'a> };
    struct Measure<'a> = 3 { text: Static<'a, 0>, spare: Option<Handle> } -> u32;
    struct GetName<'a> = 4 { name: StaticMut<'a, 0, [u8; 8]> } -> Handle;
    struct GetShortName<'a> = 4 { name: StaticMut<'a, 0, [u8; 4]> } -> Handle;
    struct GetNameWithNoRoom = 4 {} -> Handle;
    struct GetHandles = 5 {} -> [Handle; 2];
    struct Lend = 6 { block: Handle };
    struct AskSettings = 7 {} -> u8;
    struct Unknown = 99 {};
    /// Of `cfg:u`.
    struct GetSystemModel = 0x0005_0000 {} -> u8;
}

const MCU: &str = "mcu::NWM";
const LEVEL: u8 = 87;
const PAGE: usize = 0x1000;
const UNKNOWN_COMMAND: ResultCode = ResultCode::from_bits(0xD900_182F);
const WOULD_WAIT_FOR_ITSELF: ResultCode = ResultCode::from_bits(0xE0A3_FBF0);
const BUFFER_TOO_LONG: ResultCode = ResultCode::from_bits(0xE0E3_FBE9);

fn connect(name: &str) -> Result<Client> {
    // SAFETY: these commands go only to the test's own server, or name no memory.
    unsafe { Client::connect(name) }
}

#[track_caller]
fn assert_error(error: Error, kind: ErrorKind, text: &str) {
    let printed: heapless::String<200> = heapless::format!("{error}").unwrap();
    assert_eq!((error.kind(), printed.as_str()), (kind, text));
}

async fn reverse(Reverse { from, to }: Reverse<'_>) -> Result<(), ResultCode> {
    to.0.copy_from_slice(from.0);
    to.0.reverse();
    Ok(())
}

async fn measure(Measure { text, .. }: Measure<'_>) -> Result<u32, ResultCode> {
    Ok(text.0.len() as u32)
}

async fn get_name(GetName { name }: GetName<'_>) -> Result<Handle, ResultCode> {
    *name.0 = *b"leverets";
    Ok(Event::new(Reset::OneShot).unwrap().into())
}

/// Needs a worker of its own, once every client's call has taken one.
async fn ask_settings(_: AskSettings) -> Result<u8, ResultCode> {
    sleep(millis(5)).await;
    let settings = connect("cfg:u").unwrap();
    settings.call(GetSystemModel {}).await.unwrap();
    Ok(LEVEL)
}

async fn serve(mut connection: Connection) {
    while let Ok(mut request) = connection.next().await {
        match request.id() {
            GetLevel::ID => request.answer(async |_: GetLevel| Ok(LEVEL)).await,
            Reverse::ID => request.answer(reverse).await,
            Measure::ID => request.answer(measure).await,
            GetName::ID => request.answer(get_name).await,
            AskSettings::ID => request.answer(ask_settings).await,
            _ => {}
        }
    }
}

/// Serves one client after another.
async fn listen(listener: Listener) {
    loop {
        serve(listener.accept().await.unwrap()).await;
    }
}

task_pool!(static LISTEN: [listen; 2]);

fn start_service(spawner: Spawner, name: &str) -> Result<()> {
    let listener = Model::connect()?.add_service(name)?;
    LISTEN.spawn(spawner, || listen(listener))?;
    Ok(())
}

/// Runs `driver` on a thread of its own, where it may block, while a task serves it.
async fn with_blocking_driver(spawner: Spawner, driver: fn(Client) -> Result<()>) -> Result<()> {
    start_service(spawner, MCU)?;
    leveret::worker::spawn_blocking(move || driver(connect(MCU)?)).await?
}

/// Makes a block of a new page, which the driver may go on using, and gives the page too.
fn lend_page(others_permission: u32) -> (Handle, *mut u8) {
    const ALLOCATE_LINEAR: u32 = 0x1_0003;
    const READ_WRITE: u32 = 3;
    let size = PAGE as u32;
    // SAFETY: ControlMemory chooses an address that is free.
    let [result, page, ..] =
        unsafe { raw::svc::<0x01>([ALLOCATE_LINEAR, 0, 0, size, READ_WRITE, 0]) };
    assert_eq!(result, 0);
    // SAFETY: the page is never freed, and is reached only through a raw pointer.
    let made = unsafe { raw::svc::<0x1E>([others_permission, page, size, READ_WRITE, 0, 0]) };
    (raw::created(made), raw::pointer_to(page))
}

leveret::tests!(
    async fn a_driver_reaches_a_service_that_a_task_serves(spawner: Spawner) -> Result<()> {
        start_service(spawner, MCU)?;
        let mcu = connect(MCU)?;
        assert_eq!(mcu.call(GetLevel {}).await?, LEVEL);
        let refusal = mcu.call(Unknown {}).await.unwrap_err();
        assert_eq!(refusal.code(), Some(UNKNOWN_COMMAND));
        Ok(())
    }

    async fn blocking_calls_carry_buffers_from_another_thread(spawner: Spawner) -> Result<()> {
        with_blocking_driver(spawner, |mcu| {
            let (mut reversed, mut name) = ([0; 4], [0; 8]);
            mcu.blocking_call(Reverse {
                from: Mapped(b"hare"),
                to: MappedMut(&mut reversed),
            })?;
            mcu.blocking_call(GetName {
                name: StaticMut(&mut name),
            })?;
            assert_eq!((&reversed, &name), (b"erah", b"leverets"));
            Ok(())
        })
        .await
    }

    fn the_main_thread_blocks_on_a_service_that_another_thread_serves() -> Result<()> {
        static ADDED: Counter = Counter::new();
        Model::connect()?;
        let server = leveret::thread::Builder::new().spawn(&STACKS[0], || {
            leveret::block_on(async {
                let listener = Model::connect().unwrap().add_service(MCU).unwrap();
                ADDED.add();
                serve(listener.accept().await.unwrap()).await;
            })
        })?;
        ADDED.block_until(1);
        assert_eq!(connect(MCU)?.blocking_call(GetLevel {})?, LEVEL);
        server.join()?;
        Ok(())
    }

    async fn a_blocking_call_on_the_serving_thread_fails(spawner: Spawner) -> Result<()> {
        start_service(spawner, MCU)?;
        let mcu = connect(MCU)?;
        let error = mcu.blocking_call(GetLevel {}).unwrap_err();
        assert_eq!(error.code(), Some(WOULD_WAIT_FOR_ITSELF));
        assert_eq!(mcu.call(GetLevel {}).await?, LEVEL);
        Ok(())
    }

    async fn a_request_that_is_too_long_fails_and_leaks_no_handle(spawner: Spawner) -> Result<()> {
        static TEXT: [u8; 1025] = [b'x'; _];
        with_blocking_driver(spawner, |mcu| {
            let events = Resource::Events.usage()?;
            let send = |text| {
                let spare = Some(Event::new(Reset::OneShot)?.into());
                mcu.blocking_call(Measure {
                    text: Static(text),
                    spare,
                })
            };
            assert_eq!(send(&TEXT).unwrap_err().code(), Some(BUFFER_TOO_LONG));
            assert_eq!(Resource::Events.usage()?, events);
            assert_eq!(send(&TEXT[1..])?, 1024);
            Ok(())
        })
        .await
    }

    async fn a_reply_that_is_too_long_fails_and_leaks_no_handle(spawner: Spawner) -> Result<()> {
        with_blocking_driver(spawner, |mcu| {
            mcu.blocking_call(GetLevel {})?;
            let events = Resource::Events.usage()?;
            let mut names = [[0; 4]; 2];
            let short = mcu.blocking_call(GetShortName {
                name: StaticMut(&mut names[0]),
            });
            assert_eq!(short.unwrap_err().code(), Some(BUFFER_TOO_LONG));
            assert_eq!(names, [[0; 4]; 2]);
            let unopened = mcu.blocking_call(GetNameWithNoRoom {});
            assert_eq!(unopened.unwrap_err().code(), Some(BUFFER_TOO_LONG));
            assert_eq!(Resource::Events.usage()?, events);
            assert_eq!(mcu.blocking_call(GetLevel {})?, LEVEL);
            Ok(())
        })
        .await
    }

    async fn handlers_get_a_worker_while_every_client_keeps_one(spawner: Spawner) -> Result<()> {
        start_service(spawner, MCU)?;
        start_service(spawner, "ir:rst")?;
        let clients = [MCU, MCU, MCU, "ir:rst"].map(|name| connect(name).unwrap());
        assert_eq!(connect("ir:rst").unwrap_err().kind(), ErrorKind::InUse);
        let calls = clients.map(async |client| client.call(AskSettings {}).await);
        assert_eq!(join_array(calls).await, [Ok(LEVEL); 4]);
        Ok(())
    }

    async fn clients_that_have_left_take_no_room(spawner: Spawner) -> Result<()> {
        start_service(spawner, MCU)?;
        for _ in 0..10 {
            connect(MCU)?;
        }
        assert_eq!(connect(MCU)?.call(GetLevel {}).await?, LEVEL);
        Ok(())
    }

    async fn a_service_hands_over_an_event_and_a_block() -> Result<()> {
        let model = Model::connect()?;
        let listener = model.add_service(MCU)?;
        let (event, block) = (Event::new(Reset::OneShot)?, model.create_block(PAGE + 1)?);
        model.write_block(&block, 0, &[1])?;
        let mcu = connect(MCU)?;
        let mut connection = listener.accept().await?;
        let handles = [event.try_clone()?, block.try_clone()?];
        let serving = async {
            let mut request = connection.next().await.unwrap();
            request.answer(async |_: GetHandles| Ok(handles)).await;
        };
        let [drivers_event, drivers_block] = join(serving, mcu.call(GetHandles {})).await.1?;
        let (mapped, last) = (
            MappedBlock::read_write(drivers_block, 2 * PAGE)?,
            2 * PAGE - 4,
        );

        model.write_block(&block, last, &[2])?;
        event.signal()?;
        Watcher::new(&drivers_event)?.wait().await?;
        let seen = [0, last].map(|offset| mapped.load(offset));
        assert_eq!(seen, [1, 2]);

        mapped.update(0, |word| word | 3 << 8);
        let mut bytes = [0xFF; 3];
        model.read_block(&block, 0, &mut bytes)?;
        assert_eq!(bytes, [1, 3, 0]);
        Ok(())
    }

    async fn a_service_uses_a_block_that_its_driver_lends() -> Result<()> {
        let model = Model::connect()?;
        let listener = model.add_service(MCU)?;
        let (block, page) = lend_page(3);
        // SAFETY: both bytes lie in the page.
        unsafe { page.cast::<[u8; 2]>().write_volatile([20, 0]) };
        let double = async |Lend { block }| {
            let mut first = [0];
            model.read_block(&block, 0, &mut first).unwrap();
            model.write_block(&block, 1, &[2 * first[0]]).unwrap();
            Ok(())
        };
        let mcu = connect(MCU)?;
        let mut connection = listener.accept().await?;
        let serving = async { connection.next().await.unwrap().answer(double).await };
        join(serving, mcu.call(Lend { block })).await.1?;
        // SAFETY: as above.
        assert_eq!(unsafe { page.cast::<[u8; 2]>().read_volatile() }, [20, 40]);
        Ok(())
    }

    fn a_block_is_used_only_as_its_lender_allows() -> Result<()> {
        let model = Model::connect()?;
        let ((readable, _), (closed, _)) = (lend_page(1), lend_page(0));
        model.read_block(&readable, 0, &mut [0])?;
        let refusals = [
            model.write_block(&readable, 0, &[1]),
            model.read_block(&closed, 0, &mut [0]),
        ];
        for refusal in refusals {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::PermissionDenied);
        }
        Ok(())
    }

    fn bad_sizes_ranges_and_handles_of_blocks_are_errors() -> Result<()> {
        let model = Model::connect()?;
        for size in [0, (64 << 20) + 1, usize::MAX] {
            let text = "cannot create the block: its size must be from 1 byte to 64 MiB";
            assert_error(
                model.create_block(size).unwrap_err(),
                ErrorKind::InvalidInput,
                text,
            );
        }
        let block = model.create_block(1)?;
        model.write_block(&block, PAGE, &[])?;
        for offset in [PAGE - 1, usize::MAX] {
            let error = model.write_block(&block, offset, &[1, 2]).unwrap_err();
            assert_error(
                error,
                ErrorKind::InvalidInput,
                "cannot write beyond the end of the block",
            );
            let error = model.read_block(&block, offset, &mut [0; 2]).unwrap_err();
            assert_error(
                error,
                ErrorKind::InvalidInput,
                "cannot read beyond the end of the block",
            );
        }
        let events = Resource::Events.usage()?;
        let error = model
            .read_block(&*Event::new(Reset::OneShot)?, 0, &mut [0])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert_eq!(Resource::Events.usage()?, events);
        Ok(())
    }

    fn bad_names_are_refused_with_their_reasons() -> Result<()> {
        let model = Model::connect()?;
        let _listener = model.add_service(MCU)?;
        let handles = model.open_handles();
        for (name, kind, reason) in [
            (
                "",
                ErrorKind::InvalidInput,
                "a service's name has 1 to 8 bytes",
            ),
            (
                "mcu::HWC2",
                ErrorKind::InvalidInput,
                "a service's name has 1 to 8 bytes",
            ),
            (
                "ééééé",
                ErrorKind::InvalidInput,
                "a service's name has 1 to 8 bytes",
            ),
            (
                "mcu\0",
                ErrorKind::InvalidInput,
                "a service's name has no NUL in it",
            ),
            (MCU, ErrorKind::AlreadyExists, "it has been added already"),
            (
                "fs:USER",
                ErrorKind::PermissionDenied,
                "Leveret's own driver trusts its replies, so it cannot be replaced",
            ),
        ] {
            let text: heapless::String<200> =
                heapless::format!("cannot add the service {name:?}: {reason}").unwrap();
            assert_error(model.add_service(name).unwrap_err(), kind, &text);
        }
        assert_eq!(model.open_handles(), handles);
        Ok(())
    }

    async fn a_service_hides_the_models_own_until_it_is_dropped() -> Result<()> {
        let listener = Model::connect()?.add_service("cfg:u")?;
        let settings = connect("cfg:u")?;
        let mut connection = listener.accept().await?;
        let serving = async {
            let mut request = connection.next().await.unwrap();
            request.answer(async |_: GetSystemModel| Ok(5)).await;
        };
        assert_eq!(join(serving, settings.call(GetSystemModel {})).await.1?, 5);
        drop(listener);
        let models_own = connect("cfg:u")?.blocking_call(GetSystemModel {})?;
        assert!(matches!(models_own, 0 | 2));
        Ok(())
    }

    async fn dropping_the_listener_frees_the_name_and_fails_who_waits() -> Result<()> {
        let model = Model::connect()?;
        assert_eq!(connect(MCU).unwrap_err().kind(), ErrorKind::NotFound);
        let listener = model.add_service(MCU)?;
        let mcu = connect(MCU)?;
        let leaving = async move {
            sleep(millis(1)).await;
            drop(listener);
        };
        let call = join(leaving, mcu.call(GetLevel {})).await.1;
        assert_eq!(call.unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(connect(MCU).unwrap_err().kind(), ErrorKind::NotFound);
        model.add_service(MCU)?;
        Ok(())
    }

    async fn a_name_is_free_at_once_after_a_wait_for_clients_was_given_up() -> Result<()> {
        let model = Model::connect()?;
        for _ in 0..3 {
            let listener = model.add_service(MCU)?;
            assert!(
                leveret::time::timeout(millis(1), listener.accept())
                    .await
                    .is_err()
            );
        }
        Ok(())
    }

    #[should_panic(expected = "no service named 'mcu::NWM' is registered")]
    fn where_the_manager_cannot_be_asked_an_unknown_name_waits_for_ever() -> Result<()> {
        Model::connect()?.set(Switch::PosesAsCitra, true);
        connect(MCU).map(drop)
    }
);
