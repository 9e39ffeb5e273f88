//! What goes through workers and the reactor: jobs, kernel objects and IPC.

use core::convert::Infallible;

use leveret::future::{Either, join_array, select};
use leveret::horizon::{Event, Handle, Reset, ResultCode, Timer};
use leveret::ipc::{self, Client, Command, Connection, Mapped, Static, StaticMut};
use leveret::reactor::Watcher;
use leveret::time::{Instant, timeout};
use leveret::worker::{BLOCKING, SERVICES};
use leveret::{ErrorKind, Result, commands, thread};

use super::Scene;
use crate::chance::Chance;
use crate::goods::{PATTERN, Parcel, assert_same};
use crate::stage::Partner;
use crate::support::micros;

commands! {
    struct Double = 1 { number: u32 } -> (u32, Handle);
    struct Join<'a> = 2 {
        head: Static<'a, 0>,
        tail: Mapped<'a>,
        both: StaticMut<'a, 0, [u8; 24]>,
    };
}

pub async fn job(scene: &Scene) -> Result<()> {
    let chance = &scene.chance;
    let run = async |number| {
        let (parcel, time) = (Parcel::new(number), chance.duration() / 4);
        let job = chance.pick(&[&BLOCKING, &SERVICES]).run(move || {
            thread::sleep(time);
            Parcel::new(parcel.number + 1)
        });
        if let Some(result) = chance.attempt(job.urgency(chance.urgency())).await {
            assert_eq!(result?.number, number + 1);
        }
        Ok(())
    };
    join_array([10, 20, 30, 40].map(run))
        .await
        .into_iter()
        .collect()
}

/// A signal is taken exactly once, whichever waits are dropped.
pub async fn kernel_objects(scene: &Scene) -> Result<()> {
    let chance = &scene.chance;
    let event = Event::new(Reset::OneShot)?;
    let watcher = Watcher::new(&event)?;
    let partner = Partner::start(scene, async move |chance| {
        chance.pause().await;
        event.signal()
    });
    let partner = partner.await?;
    chance.persist(async || watcher.wait().await).await?;
    let again = timeout(micros(200), watcher.wait()).await;
    assert!(again.is_err(), "one signal was taken twice");
    drop(watcher);
    partner.finish().await?;

    let (timer, delay, start) = (
        Timer::new(Reset::OneShot)?,
        chance.duration(),
        Instant::now(),
    );
    let watcher = Watcher::new(&timer)?;
    timer.start(delay + micros(1))?;
    chance.persist(async || watcher.wait().await).await?;
    assert!(start.elapsed() >= delay, "a timer fired early");
    Ok(())
}

pub async fn session(scene: &Scene) -> Result<()> {
    let (connection, client) = match ipc::session() {
        Err(error) if error.kind() == ErrorKind::Full => return Ok(()),
        made => made?,
    };
    let chance = &scene.chance;
    match select(serve(connection, chance), ask(&client, chance)).await {
        Either::First(Err(error)) => Err(error),
        Either::Second(outcome) => outcome,
    }
}

/// The client is on another executor, and the server learns when it has gone.
pub async fn port(scene: &Scene) -> Result<()> {
    let ((listener, connector), chance) = (ipc::port(1)?, &scene.chance);
    let partner = Partner::start(scene, async move |chance| {
        ask(&connector.connect()?, &chance).await
    });
    let partner = partner.await?;
    let connection = match chance.persist(async || listener.accept().await).await {
        Err(error) if error.kind() == ErrorKind::Full => return Ok(()),
        accepted => accepted?,
    };
    let Err(end) = serve(connection, chance).await;
    assert_eq!(end.kind(), ErrorKind::Closed);
    partner.finish().await
}

async fn serve(mut connection: Connection, chance: &Chance) -> Result<Infallible> {
    loop {
        let Some(request) = chance.attempt(connection.next()).await else {
            continue;
        };
        let mut request = request?;
        chance.pause().await;
        match request.id() {
            Double::ID => request.answer(double).await,
            _ => request.answer(join).await,
        }
    }
}

async fn double(Double { number }: Double) -> Result<(u32, Handle), ResultCode> {
    Ok((2 * number, Event::new(Reset::OneShot).unwrap().into()))
}

async fn join(Join { head, tail, both }: Join<'_>) -> Result<(), ResultCode> {
    let (first, second) = both.0.split_at_mut(head.0.len());
    first.copy_from_slice(head.0);
    second.copy_from_slice(tail.0);
    Ok(())
}

async fn ask(client: &Client, chance: &Chance) -> Result<()> {
    let number = chance.below(1000) as u32;
    if let Some(reply) = chance.attempt(client.call(Double { number })).await {
        assert_eq!(reply?.0, 2 * number);
    }
    let whole = &PATTERN[chance.below(251)..][..24];
    let (head, tail) = whole.split_at(1 + chance.below(22));
    let joining = client.call_with([0; 24], move |client, both| {
        client.blocking_call(Join {
            head: Static(head),
            tail: Mapped(tail),
            both: StaticMut(both),
        })
    });
    if let Some((outcome, both)) = chance.attempt(joining).await {
        outcome?;
        assert_same(&both, whole);
    }
    Ok(())
}
