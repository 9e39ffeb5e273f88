//! Latencies from another thread to a task whose executor is asleep.

use leveret::Result;
use leveret::horizon::{Event, Reset, Semaphore};
use leveret::reactor::Watcher;
use leveret::sync::{Mutex, Notify};
use leveret::thread::{self, Builder, Core, Priority, Stack};
use leveret::time::{Duration, Instant};
use leveret::worker::spawn_blocking;

use super::samples::{COUNT, Samples};

static STACK: Stack<8192> = Stack::new();
static SENT_AT: Mutex<Instant> = Mutex::new(Instant::from_ticks(0));
static RECEIVER_READY: Notify = Notify::new();
static SENDER_READY: Notify = Notify::new();

/// Core 2 on a New 3DS, and otherwise a share of core 1.
pub fn other_core() -> Result<Core> {
    if let Ok(probe) = Builder::new().core(Core::Extra).spawn(&STACK, || ()) {
        probe.join();
        return Ok(Core::Extra);
    }
    thread::set_system_core_share(30)?;
    Ok(Core::System)
}

/// Lets the receiver fall asleep, and notes the time. The sender signals straight afterwards.
fn get_set() {
    SENDER_READY.notify_one();
    thread::sleep(Duration::from_micros(300));
    let mut sent_at = SENT_AT.blocking_lock();
    *sent_at = Instant::now();
}

/// Runs `send` on a low thread and `receive` here, and times each signal.
async fn measure(
    core: Core,
    send: impl Fn() -> Result<()> + Send + 'static,
    receive: impl AsyncFn() -> Result<()>,
) -> Result<Samples> {
    let settings = Builder::new()
        .name("sender")
        .priority(Priority::LOW)
        .core(core);
    let sender = settings.spawn(&STACK, move || {
        (0..COUNT).try_for_each(|_| {
            RECEIVER_READY.blocking_notified();
            send()
        })
    })?;
    let mut samples = Samples::new();
    while !samples.is_complete() {
        RECEIVER_READY.notify_one();
        SENDER_READY.notified().await;
        receive().await?;
        let received_at = Instant::now();
        samples.add(*SENT_AT.lock().await, received_at);
    }
    sender.join()?;
    Ok(samples)
}

pub async fn notify(core: Core) -> Result<Samples> {
    static SIGNAL: Notify = Notify::new();
    let send = || {
        get_set();
        SIGNAL.notify_one();
        Ok(())
    };
    let receive = async || {
        SIGNAL.notified().await;
        Ok(())
    };
    measure(core, send, receive).await
}

pub async fn raw_semaphore(core: Core) -> Result<Samples> {
    let ours = Semaphore::new(0, 1)?;
    let theirs = Semaphore::from(ours.try_clone()?);
    let send = move || {
        get_set();
        theirs.release(1)
    };
    measure(core, send, async || ours.blocking_wait()).await
}

/// From the thread's unlock until the task has the lock.
pub async fn mutex() -> Result<Samples> {
    static LOCK: Mutex<()> = Mutex::new(());
    let send = || {
        let _held = LOCK.blocking_lock();
        get_set();
        Ok(())
    };
    let receive = async || {
        drop(LOCK.lock().await);
        Ok(())
    };
    measure(Core::Application, send, receive).await
}

fn signaller(event: &Event) -> Result<impl Fn() -> Result<()> + Send + use<>> {
    let event = Event::from(event.try_clone()?);
    Ok(move || {
        get_set();
        event.signal()
    })
}

pub async fn event() -> Result<Samples> {
    let event = Event::new(Reset::OneShot)?;
    let watcher = Watcher::new(&event)?;
    measure(Core::Application, signaller(&event)?, async || {
        watcher.wait().await
    })
    .await
}

pub async fn raw_event() -> Result<Samples> {
    let event = Event::new(Reset::OneShot)?;
    measure(Core::Application, signaller(&event)?, async || {
        event.blocking_wait()
    })
    .await
}

/// To a worker that is asleep, and back.
pub async fn worker() -> Result<Samples> {
    spawn_blocking(|| ()).await?;
    let mut samples = Samples::new();
    while !samples.is_complete() {
        thread::sleep(Duration::from_micros(100));
        let start = Instant::now();
        spawn_blocking(|| ()).await?;
        samples.add_since(start);
    }
    Ok(samples)
}

pub fn raw_round_trip() -> Result<Samples> {
    let (there, back) = (Semaphore::new(0, 1)?, Semaphore::new(0, 1)?);
    let (asked, answer) = (there.try_clone()?, Semaphore::from(back.try_clone()?));
    let echo =
        move || (0..COUNT).try_for_each(|_| asked.blocking_wait().and_then(|()| answer.release(1)));
    let partner = Builder::new().priority(Priority::LOW).spawn(&STACK, echo)?;

    let mut samples = Samples::new();
    while !samples.is_complete() {
        thread::sleep(Duration::from_micros(100));
        let start = Instant::now();
        there.release(1)?;
        back.blocking_wait()?;
        samples.add_since(start);
    }
    partner.join()?;
    Ok(samples)
}
