//! Channels and signals between two executors. Nothing is lost, repeated or out of order.

use core::pin::pin;

use leveret::sync::oneshot::Oneshot;
use leveret::sync::{Channel, Notify, Watch};
use leveret::{ErrorKind, Result};

use super::Scene;
use crate::chance::Chance;
use crate::goods::Parcel;
use crate::stage::{Partner, SCENES};

const ROUNDS: usize = 5;

type Line = Channel<Parcel, 2>;

/// Closes and empties the channel, which is static and so would keep its items.
struct Drain(&'static Line);

impl Drop for Drain {
    fn drop(&mut self) {
        self.0.close();
        while self.0.try_recv().is_ok() {}
    }
}

pub async fn channel(scene: &Scene) -> Result<()> {
    static LINES: [Line; SCENES] = [const { Channel::new() }; _];
    let (line, chance) = (&LINES[scene.number], &scene.chance);
    let _drain = Drain(line);
    let partner = Partner::start(scene, move |chance| produce(line, chance)).await?;
    for expected in 0..ROUNDS {
        chance.pause().await;
        let parcel = chance.persist(async || line.recv().await).await?;
        assert_eq!(parcel.number, expected);
    }
    let end = chance.persist(async || line.recv().await).await;
    assert_eq!(end.err().map(|error| error.kind()), Some(ErrorKind::Closed));
    partner.finish().await
}

async fn produce(line: &Line, chance: Chance) -> Result<()> {
    for number in 0..ROUNDS {
        let mut unsent = Some(Parcel::new(number));
        while let Some(parcel) = unsent.take() {
            if chance.one_in(2) {
                let vacancy = chance.persist(async || line.reserve().await).await?;
                vacancy.send(parcel)?;
                break;
            }
            let mut sending = pin!(line.send(parcel));
            match chance.attempt(sending.as_mut()).await {
                Some(sent) => sent?,
                None => unsent = sending.take_back(),
            }
        }
    }
    line.close();
    Ok(())
}

/// A rally: each value of a watch is answered through a `Notify`, and a oneshot ends it.
pub async fn signals(scene: &Scene) -> Result<()> {
    static SIGNALS: [(Watch<usize>, Notify, Oneshot<Parcel>); SCENES] =
        [const { (Watch::new(0), Notify::new(), Oneshot::new()) }; _];
    let ((serve, answer, end), chance) = (&SIGNALS[scene.number], &scene.chance);
    let (mut serves, (sender, mut receiver)) = (serve.subscribe(), end.split()?);
    let partner = Partner::start(scene, async move |chance| {
        for round in 1..=ROUNDS {
            assert_eq!(chance.persist(async || serves.changed().await).await, round);
            answer.notify_one();
        }
        Ok(sender.send(Parcel::new(ROUNDS))?)
    });
    let partner = partner.await?;
    for round in 1..=ROUNDS {
        serve.send(round);
        chance.persist(async || answer.notified().await).await;
    }
    let parcel = chance.persist(async || receiver.recv().await).await?;
    assert_eq!(parcel.number, ROUNDS);
    assert!(answer.try_notified().is_err(), "a notification was doubled");
    partner.finish().await
}
