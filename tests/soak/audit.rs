//! Checks that everything has come back. What cannot be counted is filled to its default capacity.

use core::array;
use core::fmt::Debug;
use core::pin::pin;
use core::task::Poll;

use heapless::Vec;
use leveret::fs::{self, BufWriter, File};
use leveret::future::join_array;
use leveret::horizon::{Event, Reset, Resource};
use leveret::net::UdpSocket;
use leveret::reactor::Watcher;
use leveret::test::{CardDelays, CardUse, Model, Service};
use leveret::time::sleep;
use leveret::worker::{BLOCKING, SERVICES, Urgency, Workers};
use leveret::{Result, ipc, thread};

use crate::goods::{PATTERN, Parcel};
use crate::scenes;
use crate::stage::{ACTING, PARTNERS, PLAYING};
use crate::support::{Counter, millis, poll_once};

const OVER_SMALL_BUFFER: usize = 4100;
const WRITE: u16 = 0x0803;

/// Between the acts. Nothing has been shut down, which would close a leaked file or socket.
pub async fn at_rest(model: &Model) -> Result<()> {
    model.set_card_delays(CardDelays::None);
    becomes("parcels alive", 0, Parcel::alive).await;
    becomes("slots in use", [0; 3], slots_in_use).await;
    becomes("sockets", 0, || model.network().status().sockets).await;
    becomes("listings", 0, || model.card_use().directories).await;
    // The RomFS stays open from its first use, even if a pulled card has left it dead.
    let _ = fs::exists("romfs:/level.txt").await;
    becomes("files", 1, || model.card_use().files).await;
    assert!(!model.network().status().holds_wifi);
    scenes::assert_locks_are_free();
    scenes::check_shared_save().await?;

    fill_requests(&BLOCKING).await;
    fill_requests(&SERVICES).await;
    fill_reactor().await?;
    fill_path_requests().await?;
    fill_buffers(model).await?;
    fill_files().await?;
    fill_sockets().await
}

pub fn after_exit(model: &Model, handles_before: u32) -> Result<()> {
    // A scene's own thread is not the runtime's to stop.
    thread::sleep(millis(100));
    assert_eq!(Parcel::alive(), 0, "parcels alive");
    assert_eq!(slots_in_use(), [0; 3], "slots in use");
    scenes::assert_locks_are_free();
    assert_eq!(model.card_use(), CardUse::default());
    let network = model.network().status();
    assert!(!network.is_started && !network.holds_wifi, "{network:?}");
    assert!(model.life().exit.is_some());

    scenes::reclaim_stack()?;
    leveret::block_on(scenes::check_shared_save())??;
    leveret::shutdown()?;
    assert_eq!(model.open_handles(), handles_before, "handles");
    assert_eq!(Resource::Threads.usage()?.used, 1, "threads");
    Ok(())
}

fn slots_in_use() -> [usize; 3] {
    [
        ACTING.capacity() - ACTING.available(),
        PLAYING.capacity() - PLAYING.available(),
        PARTNERS.capacity() - PARTNERS.available(),
    ]
}

/// Workers give back what was abandoned in their own time, which is under a second.
pub async fn becomes<T: PartialEq + Debug>(what: &str, expected: T, look: impl Fn() -> T) {
    for doublings in 0..10 {
        if look() == expected {
            return;
        }
        sleep(millis(1 << doublings)).await;
    }
    assert_eq!(look(), expected, "{what}");
}

/// A job that is polled only once runs if it finds a free slot, and then keeps it.
async fn fill_requests(workers: &'static Workers) {
    static RUN: Counter = Counter::new();
    let urgencies = [Urgency::Low, Urgency::Normal, Urgency::High];
    let job = |number: usize| workers.run(|| RUN.add()).urgency(urgencies[number % 3]);
    let mut jobs = pin!(join_array(array::from_fn::<_, 24, _>(job)));
    assert!(poll_once(jobs.as_mut()).is_pending());
    becomes("free request slots", 24, || RUN.get()).await;
    RUN.take();
}

async fn fill_reactor() -> Result<()> {
    // The reactor frees a dropped entry when it next runs.
    sleep(millis(1)).await;
    let event = Event::new(Reset::OneShot)?;
    let _sessions = [(); 4].map(|()| ipc::session().expect("a session's place is lost"));
    let _watchers = [(); 12].map(|()| Watcher::new(&event).expect("a watcher's place is lost"));
    Ok(())
}

/// A request that is polled only once runs if it finds a free slot.
async fn fill_path_requests() -> Result<()> {
    // A dropped request keeps its place until the card answers, and nothing counts those.
    sleep(millis(100)).await;
    let names = ["0", "1", "2", "3", "4", "5", "6", "7"];
    {
        let mut requests = pin!(join_array(names.map(fs::create_dir)));
        assert!(poll_once(requests.as_mut()).is_pending());
        sleep(millis(10)).await;
    }
    let mut listings = Vec::<_, 8>::new();
    for name in names {
        let listing = fs::read_dir(name).await;
        let listing = listing.expect("a path request's or a listing's place is lost");
        listings.push(listing).unwrap();
    }
    Ok(())
}

async fn fill_buffers(model: &Model) -> Result<()> {
    let names = ["a", "b", "c", "d"];
    let writes = model.requests_of(Service::Files, WRITE);
    let mut writers = Vec::<_, 4>::new();
    for name in names {
        let mut writer = BufWriter::new(File::create(name).await?);
        writer.write_all(&PATTERN[..OVER_SMALL_BUFFER]).await?;
        writers.push(writer).unwrap();
    }
    let written_through = model.requests_of(Service::Files, WRITE) - writes;
    assert_eq!(written_through, 0, "write buffers lost");
    drop(writers);

    let [a, b, c] = join_array([names[0], names[1], names[2]].map(File::open)).await;
    let mut files = [a?, b?, c?];
    files[2].set_urgency(Urgency::High);
    let read = async |file: &mut File| file.read(&mut [0; OVER_SMALL_BUFFER]).await;
    let mut reading = pin!(join_array(files.each_mut().map(read)));
    assert!(poll_once(reading.as_mut()).is_pending());
    sleep(millis(10)).await;
    // With a small buffer, a read would need a second request.
    let counts = Poll::Ready([Ok(OVER_SMALL_BUFFER); 3]);
    assert_eq!(poll_once(reading), counts, "large transfer buffers lost");
    Ok(())
}

async fn fill_files() -> Result<()> {
    let mut files = Vec::<_, 32>::new();
    while !files.is_full() {
        let file = File::open("a").await.expect("a file's place is lost");
        files.push(file).unwrap();
    }
    // Each takes a small buffer, and the runtime panics if one is lost.
    let mut files: [File; 32] = files.into_array().unwrap();
    let read = async |file: &mut File| file.read(&mut [0]).await;
    assert_eq!(join_array(files.each_mut().map(read)).await, [Ok(1); 32]);
    Ok(())
}

async fn fill_sockets() -> Result<()> {
    let mut sockets = Vec::<_, 64>::new();
    for port in (1000..).take(sockets.capacity()) {
        let socket = UdpSocket::bind(port).await;
        sockets
            .push(socket.expect("a socket's place is lost"))
            .unwrap();
    }
    Ok(())
}

leveret::tests!(
    async fn a_place_comes_back_when_the_card_answers_a_dropped_request() -> Result<()> {
        const DELETE_FILE: u16 = 0x0804;
        let model = Model::connect()?;
        model.set_card_delays(CardDelays::None);
        model.slow_requests(Service::FileSystem, DELETE_FILE, millis(20));
        {
            let mut removal = pin!(fs::remove_file("gone"));
            assert!(poll_once(removal.as_mut()).is_pending());
            let begun = || model.requests_of(Service::FileSystem, DELETE_FILE);
            becomes("removals under way", 1, begun).await;
        }
        fill_path_requests().await
    }
);
