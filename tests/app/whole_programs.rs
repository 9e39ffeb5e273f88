//! Programs that use files, sockets and workers under the life cycle.

use core::future::pending;
use core::pin::pin;

use leveret::app::LifeCycle;
use leveret::fs::{self, BufWriter, File};
use leveret::horizon::{Event, Reset, Resource};
use leveret::input::Input;
use leveret::net::{self, TcpListener, TcpStream};
use leveret::reactor::Watcher;
use leveret::screen::{FRAME, Screen};
use leveret::sync::Mutex;
use leveret::test::Action::{Close, OpenLid, ShutLid};
use leveret::test::{Behaviour, CardDelays, CardUse, Exit, Model, Service, with_life_cycle};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::worker::{SERVICES, spawn_blocking};
use leveret::{Executor, Result, Spawner, block_on, println, task_pool, thread};

use crate::support::plan;
use crate::support::{Counter, if_on_model, millis, poll_once};

const PORT: u16 = 3027;

static DROPS: Counter = Counter::new();

async fn accept(listener: TcpListener) -> Result<()> {
    let _token = DROPS.token();
    listener.accept().await.map(drop)
}

async fn read_socket(mut stream: TcpStream) -> Result<usize> {
    let _token = DROPS.token();
    stream.read(&mut [0; 16]).await
}

async fn read_file(mut file: File) -> Result<()> {
    let _token = DROPS.token();
    loop {
        file.read_at(&mut [0; 64], 0).await?;
    }
}

async fn write_and_sleep(file: File) -> Result<()> {
    let (_token, mut writer) = (DROPS.token(), BufWriter::new(file));
    writer.write_all(b"level 3").await?;
    sleep(Duration::from_secs(3600)).await;
    Ok(())
}

async fn load(mut file: File) -> Result<usize> {
    let (mut buffer, mut total) = ([0; 32 * 1024], 0);
    loop {
        match file.read(&mut buffer).await? {
            0 => return Ok(total),
            count => total += count,
        }
    }
}

task_pool! {
    static ACCEPT: [accept; 1];
    static READ_SOCKET: [read_socket; 1];
    static READ_FILE: [read_file; 1];
    static WRITE_AND_SLEEP: [write_and_sleep; 1];
    static LOAD: [load; 1];
}

async fn leave_much_pending(spawner: Spawner) -> Result<()> {
    let (model, _wifi) = (Model::connect()?, net::keep_wifi_up()?);
    let listener = TcpListener::bind(PORT).await?;
    let _client = model.network().connect(PORT, Behaviour::Manual);
    let (stream, _) = listener.accept().await?;
    fs::write("map", &[7; 64]).await?;
    let (map, save) = (File::open("map").await?, File::create("save").await?);

    ACCEPT.spawn(spawner, || accept(listener))?;
    READ_SOCKET.spawn(spawner, || read_socket(stream))?;
    READ_FILE.spawn(spawner, || read_file(map))?;
    WRITE_AND_SLEEP.spawn(spawner, || write_and_sleep(save))?;
    model.act_after(millis(10), Close);
    pending().await
}

fn used(resource: Resource) -> u32 {
    resource.usage().unwrap().used
}

fn objects() -> [u32; 3] {
    [Resource::Semaphores, Resource::Arbiters, Resource::Timers].map(used)
}

leveret::tests!(
    fn closed_from_home_with_an_accept_reads_and_a_sleep_pending() -> Result<()> {
        let model = Model::connect()?;
        let before = (model.open_handles(), used(Resource::Threads));
        with_life_cycle(leave_much_pending)?;

        assert_eq!((DROPS.take(), model.life().exit), (4, Some(Exit::Closed)));
        assert_eq!((model.open_handles(), used(Resource::Threads)), before);
        assert_eq!(model.card_use(), CardUse::default());
        let network = model.network().status();
        assert_eq!(
            (network.is_started, network.sockets, network.holds_wifi),
            (false, 0, false)
        );
        model.relaunch();
        assert_eq!(block_on(fs::read("save", &mut [0; 16]))??, b"level 3");
        Ok(())
    }

    fn a_worker_that_is_stuck_in_a_service_call_is_reported_and_left() -> Result<()> {
        const CREATE_DIRECTORY: u16 = 0x0809;
        const OUTPUT_DEBUG_STRING: u8 = 0x3D;
        let (model, start) = (plan(&[(100, Close)])?, Instant::now());
        model.slow_requests(
            Service::FileSystem,
            CREATE_DIRECTORY,
            Duration::from_secs(60),
        );
        with_life_cycle(async || fs::create_dir("slow").await)?;

        assert!((millis(3100)..millis(6500)).contains(&start.elapsed()));
        assert_eq!(model.kernel_calls_of(OUTPUT_DEBUG_STRING), 1);
        assert_eq!(model.life().exit, Some(Exit::Closed));
        // It is the same error that was printed.
        assert_eq!(leveret::shutdown().unwrap_err().name, "leveret files 1");
        model.relaunch();
        thread::sleep(Duration::from_secs(60));
        Ok(())
    }

    fn everything_together_stays_within_its_kernel_objects() -> Result<()> {
        static HELD: Mutex<()> = Mutex::new(());
        let model = Model::connect()?;
        let before = (model.open_handles(), used(Resource::Threads));
        with_life_cycle(async || -> Result<()> {
            let (mut input, top) = (Input::new()?, Screen::top()?);
            let (listener, event) = (TcpListener::bind(PORT).await?, Event::new(Reset::OneShot)?);
            println!("everything");
            fs::write("file", b"x").await?;
            spawn_blocking(|| ()).await?;
            SERVICES.run(|| ()).await?;
            top.vblank().await;
            assert!(timeout(millis(1), input.next()).await.is_err());
            assert!(timeout(millis(1), listener.accept()).await.is_err());
            assert!(
                timeout(millis(1), Watcher::new(&event)?.wait())
                    .await
                    .is_err()
            );

            #[cfg(feature = "log")]
            {
                leveret::logger::init(log::LevelFilter::Info)?;
                log::info!("everything");
            }
            // A foreign waker starts the timekeeper, and a blocked thread needs the arbiter.
            assert!(poll_once(pin!(sleep(millis(1)))).is_pending());
            let _held = HELD.lock().await;
            assert!(HELD.blocking_lock_timeout(millis(5)).is_err());

            let [semaphores, arbiters, timers] = objects();
            assert!(
                semaphores <= 4 && arbiters == 1 && timers == 0,
                "{:?}",
                objects()
            );
            Ok(())
        })?;
        assert_eq!(objects(), [0; 3]);
        assert_eq!((model.open_handles(), used(Resource::Threads)), before);
        Ok(())
    }

    fn a_server_keeps_its_connection_with_the_lid_shut() -> Result<()> {
        let model = plan(&[(100, ShutLid), (2000, OpenLid)])?;
        with_life_cycle(async || -> Result<()> {
            let _awake = (LifeCycle::get()?.forbid_sleep(), net::keep_wifi_up()?);
            let (model, listener) = (Model::connect()?, TcpListener::bind(PORT).await?);
            let _client = model.network().connect(PORT, Behaviour::Echo);
            let (mut stream, _) = listener.accept().await?;
            sleep(millis(1000)).await;

            let mut answer = [0; 3];
            stream.write_all(b"hop").await?;
            stream.read_exact(&mut answer).await?;
            assert_eq!((&answer, model.life().sleeps), (b"hop", 0));
            sleep(millis(1100)).await;
            Ok(())
        })?;
        assert_eq!(model.life().sleeps_refused, 1);
        Ok(())
    }

    fn a_frame_loop_misses_no_frame_while_it_loads() -> Result<()> {
        const LEVEL: &str = "leveret-test-level";
        const BYTES: usize = 1 << 20;
        if_on_model(|model| model.set_card_delays(CardDelays::Random));
        with_life_cycle(|| -> Result<()> {
            let (mut executor, mut top) = (Executor::new()?, Screen::top()?);
            executor.block_on(async { File::create(LEVEL).await?.set_len(BYTES as u64).await })?;
            let level = executor.block_on(File::open(LEVEL))?;
            let loading = LOAD.spawn(executor.spawner(), || load(level))?;

            let (mut last, mut frames) = (executor.block_on(top.vblank()), 0);
            while !loading.is_finished() {
                top.present();
                let vblank = executor.block_on(top.vblank());
                assert!(
                    vblank - last < FRAME + millis(1),
                    "frame {frames} was missed"
                );
                (last, frames) = (vblank, frames + 1);
            }
            assert_eq!(executor.block_on(loading)??, BYTES);
            assert!(frames > 10);
            executor.block_on(fs::remove_file(LEVEL))
        })
    }
);
