//! Many callers of servers in this process, whose handlers need the service workers too.

use core::array;
use core::pin::pin;

use leveret::future::{join, join_array};
use leveret::horizon::ResultCode;
use leveret::ipc::{self, Client, Connection, Listener};
use leveret::net::{Ipv4Addr, lookup_host};
use leveret::task::Group;
use leveret::test::Model;
use leveret::time::{sleep, timeout};
use leveret::worker::{SERVICES, spawn_blocking};
use leveret::{Result, Spawner, commands, task_pool};

use crate::support::*;

commands! {
    struct Count = 1 { from: u32 } -> u32;
}

/// Adds 1, and has `next` add the rest.
async fn serve(mut connection: Connection, next: Option<Client>) {
    let count = async |Count { from }| -> Result<u32, ResultCode> {
        look_up().await.unwrap();
        spawn_blocking(|| ()).await.unwrap();
        let from = SERVICES.run(move || from + 1).await.unwrap();
        match &next {
            Some(next) => Ok(next.call(Count { from }).await.unwrap()),
            None => Ok(from),
        }
    };
    while let Ok(mut request) = connection.next().await {
        request.answer(&count).await;
    }
}

/// Serves three sessions at a time, so that the others wait in the backlog.
async fn listen(spawner: Spawner, listener: Listener, last: Client) -> Result<()> {
    task_pool!(static ACCEPTED: [serve; 3]);
    loop {
        let slot = ACCEPTED.reserve().await;
        let (connection, last) = (listener.accept().await?, last.try_clone()?);
        slot.spawn(spawner, || serve(connection, Some(last)));
    }
}

task_pool! {
    static SERVE: [serve; 4];
    static LISTEN: [listen; 1];
}

/// Only the model has a name server for tests to ask.
async fn look_up() -> Result<()> {
    if model_if_any().is_none() {
        return Ok(SERVICES.run(|| leveret::thread::sleep(millis(2))).await?);
    }
    lookup_host("hare.test:80").await.map(drop)
}

fn add_name() {
    let address = Ipv4Addr::new(192, 0, 2, 1);
    if_on_model(|model| model.network().add_name("hare.test", &[address], millis(2)));
}

/// The first of `length` servers, each of which calls the next.
fn chain(spawner: Spawner, length: u32) -> Result<Client> {
    let next = (length > 1).then(|| chain(spawner, length - 1));
    let (next, (connection, client)) = (next.transpose()?, ipc::session()?);
    SERVE.spawn(spawner, || serve(connection, next))?;
    Ok(client)
}

leveret::tests!(
    async fn two_callers_of_a_handler_that_looks_a_name_up(spawner: Spawner) -> Result<()> {
        add_name();
        let (one, other) = (chain(spawner, 1)?, chain(spawner, 1)?);
        let calls = join(one.call(Count { from: 0 }), other.call(Count { from: 5 }));
        assert_eq!(calls.await, (Ok(1), Ok(6)));
        Ok(())
    }

    async fn more_callers_than_slots_of_servers_that_call_servers(spawner: Spawner) -> Result<()> {
        add_name();
        let client = chain(spawner, 4)?;
        let calls: [_; 20] = array::from_fn(|from| client.call(Count { from: from as u32 }));
        let sums: [_; 20] = array::from_fn(|from| Ok(from as u32 + 4));
        assert_eq!(join_array(calls).await, sums);
        Ok(())
    }

    async fn callers_in_a_backlog_keep_no_accepted_one_waiting(spawner: Spawner) -> Result<()> {
        static ALL: Group = Group::new();
        static ANSWERS: Counter = Counter::new();
        async fn ask_twice(client: Client, delay: u64) {
            sleep(millis(delay)).await;
            for from in 0..2 {
                assert_eq!(client.call(Count { from }).await, Ok(from + 2));
                ANSWERS.add();
            }
        }
        task_pool!(static ASK: [ask_twice; 20]);
        // Azahar accepts the newest client first.
        Model::connect()?;
        add_name();
        let ((listener, connector), last) = (ipc::port(20)?, chain(spawner, 1)?);
        LISTEN.spawn(spawner, || listen(spawner, listener, last))?;
        // Those at the end of the line call first.
        for delay in (0..20).rev() {
            let client = connector.connect()?;
            ASK.spawn(spawner.in_group(&ALL), || ask_twice(client, delay))?;
        }
        ALL.join_all().await;
        assert_eq!(ANSWERS.get(), 40);
        Ok(())
    }

    /// It needs no model, since Azahar accepts the newest client first.
    async fn a_server_of_one_client_at_a_time_serves_its_backlog() -> Result<()> {
        let (listener, connector) = ipc::port(6)?;
        let ask = async |from| connector.connect()?.call(Count { from }).await;
        let serving = async {
            for _ in 0..6 {
                let mut connection = listener.accept().await?;
                let mut request = connection.next().await?;
                request.answer(async |Count { from }| Ok(from + 1)).await;
            }
            Result::Ok(())
        };
        let asking = leveret::future::join_array([0, 1, 2, 3, 4, 5].map(ask));
        let (answers, served) = leveret::future::join(asking, serving).await;
        assert_eq!(answers, [1, 2, 3, 4, 5, 6].map(Ok));
        served
    }

    async fn calls_and_look_ups_that_are_not_polled_hold_up_no_other(
        spawner: Spawner,
    ) -> Result<()> {
        add_name();
        let client = chain(spawner, 1)?;
        let call = || client.call(Count { from: 0 });
        let mut calls = pin!(join_array([(); 3].map(|()| call())));
        let mut look_ups = pin!(join_array([(); 3].map(|()| look_up())));
        assert!(poll_once(calls.as_mut()).is_pending());
        assert!(poll_once(look_ups.as_mut()).is_pending());
        for _ in 0..10 {
            assert_eq!(timeout(millis(1000), call()).await?, Ok(1));
        }
        assert_eq!(calls.await, [Ok(1); 3]);
        assert!(look_ups.await.iter().all(Result::is_ok));
        Ok(())
    }
);
