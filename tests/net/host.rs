//! Inside a program that has taken all memory, and may have started the service itself.

use core::mem::{self, MaybeUninit};

use leveret::horizon::Handle;
use leveret::ipc::{Client, ProcessId};
use leveret::net::{TcpListener, host};
use leveret::test::{Behaviour, Model, Service, require_own_process};
use leveret::{ErrorKind, Result, commands};
use static_cell::ConstStaticCell;

use crate::fixtures::*;
use crate::raw_memory::{allocate, block_for_the_service, use_up_the_heap};

commands! {
    struct Initialise<'a> = 0x0001_0044 { bytes: u32, client: ProcessId, block: &'a Handle };
    struct Finalise = 0x0019_0000 {};
    struct Socket = 0x0002_00C2 { family: u32, kind: u32, protocol: u32, client: ProcessId } -> i32;
}

/// Does what `socInit` does, and opens a socket of the host's own.
fn start_as_libctru_does() -> Result<Client> {
    let (bytes, client) = (0x10_0000, ProcessId::default());
    let block = &block_for_the_service(bytes);
    // SAFETY: the service gets only memory that nothing else uses.
    let session = unsafe { Client::connect("soc:U") }?;
    session.blocking_call(Initialise {
        bytes,
        client,
        block,
    })?;
    let socket = session.blocking_call(Socket {
        family: 2,
        kind: 1,
        protocol: 0,
        client,
    })?;
    assert!(socket >= 0);
    Ok(session)
}

/// Uses the network, and leaves a socket open.
async fn talk() -> Result<()> {
    let peers = Peers::new();
    let (mut stream, _) = peers.connection(Behaviour::Echo).await?;
    stream.write_all(b"x").await?;
    stream.read_exact(&mut [0]).await?;
    mem::forget(stream);
    Ok(())
}

fn starts_and_stops(model: &Model) -> [u32; 2] {
    [INITIALISE, FINALISE].map(|command| model.requests_of(Service::Sockets, command))
}

leveret::tests!(
    async fn with_no_memory_left_the_error_points_to_the_hooks() -> Result<()> {
        require_own_process()?;
        use_up_the_heap();
        let error = TcpListener::bind(PORT).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitReached);
        let text: heapless::String<200> = heapless::format!("{error}").unwrap();
        assert!(text.contains("leveret::net::host"));
        if_on_model(|model| assert_eq!(model.sessions(Service::Sockets), 0));
        Ok(())
    }

    async fn a_close_that_fails_is_printed() -> Result<()> {
        let model = Model::connect()?;
        let session = start_as_libctru_does()?;
        host::share_service(true)?;
        let (stream, _) = connection(&model, Behaviour::Echo).await?;
        let _open_at_the_shutdown = TcpListener::bind(PORT).await?;
        session.blocking_call(Finalise {})?;
        drop(stream);
        leveret::shutdown()?;
        assert_eq!(
            model.take_printed(&mut [0; 300]),
            "error: cannot close the socket for 192.0.2.1:7: \
             the socket service is not initialised (0xD8E07006)\n\
             error: cannot close the socket for port 3027: \
             the socket service is not initialised (0xD8E07006)\n"
        );
        Ok(())
    }

    async fn a_shared_service_is_neither_started_nor_stopped() -> Result<()> {
        require_own_process()?;
        let _session = start_as_libctru_does()?;
        use_up_the_heap();
        host::share_service(true)?;
        for _ in 0..2 {
            talk().await?;
            assert_eq!(kind(host::share_service(false)), ErrorKind::InUse);
            leveret::shutdown()?;

            if_on_model(|model| assert!(model.network().status().is_started));
            if_on_model(|model| assert_eq!(model.network().status().sockets, 1));
            if_on_model(|model| assert_eq!(model.sessions(Service::Sockets), 1));
        }
        if_on_model(|model| assert_eq!(starts_and_stops(model), [1, 0]));
        Ok(())
    }

    async fn a_service_that_is_found_started_is_not_stopped() -> Result<()> {
        require_own_process()?;
        let _session = start_as_libctru_does()?;
        host::give_memory(allocate(0x6_0000))?;
        talk().await?;
        host::take_memory().unwrap().fill(MaybeUninit::new(0));
        leveret::shutdown()?;
        if_on_model(|model| assert_eq!(starts_and_stops(model), [2, 0]));
        if_on_model(|model| assert_eq!(model.network().status().sockets, 1));
        Ok(())
    }

    async fn given_memory_serves_each_start_and_comes_back() -> Result<()> {
        require_own_process()?;
        // As `malloc` would give it: its ends lie inside pages that others use.
        let (before, memory) = allocate(0x6_2000).split_at_mut(8);
        let (memory, after) = memory.split_at_mut(0x6_1000);
        let place = memory.as_ptr_range();
        use_up_the_heap();
        host::give_memory(memory)?;
        for _ in 0..2 {
            talk().await?;
            assert!(host::take_memory().is_none());
            before.fill(MaybeUninit::new(1));
            after.fill(MaybeUninit::new(1));
            leveret::shutdown()?;
        }
        if_on_model(|model| assert_eq!(starts_and_stops(model), [2, 2]));

        let memory = host::take_memory().unwrap();
        assert_eq!(memory.as_ptr_range(), place);
        memory.fill(MaybeUninit::new(0));
        assert_eq!(kind(TcpListener::bind(PORT).await), ErrorKind::LimitReached);
        Ok(())
    }

    async fn memory_that_will_not_do_comes_back_at_once() -> Result<()> {
        static NOT_HEAP: ConstStaticCell<[MaybeUninit<u8>; 0x7_0000]> =
            ConstStaticCell::new([MaybeUninit::uninit(); _]);
        require_own_process()?;
        let refusal = |memory: &'static mut [MaybeUninit<u8>]| {
            let place = memory.as_ptr_range();
            let refused = host::give_memory(memory).unwrap_err();
            let kind = refused.kind();
            assert_eq!(refused.into_inner().as_ptr_range(), place);
            kind
        };
        assert_eq!(refusal(&mut []), ErrorKind::InvalidInput);
        assert_eq!(
            refusal(&mut allocate(0x6_0000)[1..]),
            ErrorKind::InvalidInput
        );
        assert_eq!(refusal(NOT_HEAP.take()), ErrorKind::InvalidInput);

        host::give_memory(allocate(0x6_0000))?;
        assert_eq!(refusal(allocate(0x6_0000)), ErrorKind::InUse);
        let _listener = TcpListener::bind(PORT).await?;
        assert_eq!(refusal(allocate(0x6_0000)), ErrorKind::InUse);
        Ok(())
    }
);
