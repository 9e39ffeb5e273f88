//! One mutex and one semaphore, for which tasks, workers and threads contend.

use leveret::Result;
use leveret::future::join3;
use leveret::sync::{Mutex, Semaphore};
use leveret::worker::spawn_blocking;

use super::Scene;
use crate::chance::Chance;
use crate::stage::Partner;
use crate::support::{Counter, Token};

const SEATS: u32 = 2;

static TOTAL: Mutex<u32> = Mutex::new(0);
/// What the total must be.
static ADDITIONS: Counter = Counter::new();
static ROOM: Semaphore = Semaphore::new(SEATS as usize);
static ENTERED: Counter = Counter::new();
static LEFT: Counter = Counter::new();

pub fn assert_locks_are_free() {
    let total = TOTAL.try_lock().expect("the mutex is still held");
    assert_eq!(*total, ADDITIONS.get(), "the mutex had two holders");
    assert_eq!(ROOM.available_permits(), SEATS as usize, "permits");
}

pub async fn mutex(scene: &Scene) -> Result<()> {
    let partner = Partner::start(scene, async |chance| {
        add(&chance).await;
        add(&chance).await;
        Ok(())
    });
    let partner = partner.await?;
    let (chance, on_worker) = (&scene.chance, spawn_blocking(add_blocking));
    let ((), (), added) = join3(add(chance), add(chance), on_worker).await;
    added?;
    partner.finish().await
}

async fn add(chance: &Chance) {
    let mut total = chance.persist(async || TOTAL.lock().await).await;
    let seen = *total;
    chance.pause().await;
    *total = seen + 1;
    ADDITIONS.add();
}

pub fn add_blocking() {
    *TOTAL.blocking_lock() += 1;
    ADDITIONS.add();
}

pub async fn semaphore(scene: &Scene) -> Result<()> {
    let partner = Partner::start(scene, async |chance| {
        visit(&chance).await;
        visit(&chance).await;
        Ok(())
    });
    let partner = partner.await?;
    let (chance, patience) = (&scene.chance, scene.chance.duration());
    let on_worker = spawn_blocking(move || {
        if let Ok(_permit) = ROOM.blocking_acquire_timeout(patience) {
            drop(take_seat());
        }
    });
    let ((), (), visited) = join3(visit(chance), visit(chance), on_worker).await;
    visited?;
    partner.finish().await
}

async fn visit(chance: &Chance) {
    let _permit = chance.persist(async || ROOM.acquire().await).await;
    let _seat = take_seat();
    chance.pause().await;
}

fn take_seat() -> Token {
    ENTERED.add();
    assert!(ENTERED.get() <= LEFT.get() + SEATS, "too many permits");
    LEFT.token()
}
