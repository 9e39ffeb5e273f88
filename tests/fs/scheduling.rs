//! What must carry on while the card, or the program, is busy.

use core::cell::Cell;
use core::pin::pin;

use leveret::Result;
use leveret::fs::{self, File, Urgency};
use leveret::future::{Either, Either3, join, join_array, select, select3};
use leveret::net::{Ipv4Addr, SocketAddrV4, TcpStream};
use leveret::screen::Screen;
use leveret::test::{Behaviour, CardDelays, Model, Service, Switch, with_life_cycle};
use leveret::thread::{self, Builder, Core, Priority};
use leveret::time::{Duration, Instant, Ticker, sleep};
use leveret::worker::spawn_blocking;

use crate::fixtures::*;
use crate::support::*;

/// The model's time for a chunk, and for an audio read, each with room for a seed's noise.
const CHUNK_TIME: Duration = micros(13_000);
const AUDIO_TIME: Duration = micros(3000);

/// Writes and reads a file in each frame, for ever, and counts the frames that were on time.
async fn play(frames: &Cell<u32>, period: Duration) -> Result<()> {
    let mut ticker = Ticker::every(period);
    loop {
        let due = ticker.next().await;
        fs::write(at!("frame"), b"saved").await?;
        assert_eq!(fs::read(at!("frame"), &mut [0; 8]).await?, b"saved");
        assert!(due.elapsed() < millis(15), "{:?}", due.elapsed());
        frames.set(frames.get() + 1);
    }
}

async fn big_file(path: &str, size: usize, urgency: Urgency) -> Result<File> {
    let mut file = File::create_new(path).await?;
    file.set_len(size as u64).await?;
    file.set_urgency(urgency);
    Ok(file)
}

async fn load_owned(file: &mut File, buffer: &'static mut [u8]) {
    let (count, buffer) = file.read_owned(buffer, ..).await;
    assert_eq!(count, Ok(buffer.len()));
}

/// Makes audio reads at odd moments of a load, and gives the longest wait.
async fn longest_wait_during(load: impl Future, urgency: Urgency) -> Result<Duration> {
    let mut audio = big_file(at!("audio"), 4 * KIB, urgency).await?;
    let listen = async {
        let mut longest = Duration::ZERO;
        for _ in 0..6 {
            sleep(micros(4700)).await;
            let start = Instant::now();
            audio.read_exact_at(&mut [0; 4 * KIB], 0).await?;
            longest = longest.max(start.elapsed());
        }
        Ok((longest, Instant::now()))
    };
    let (_, heard): (_, Result<_>) = join(load, listen).await;
    let (longest, heard_at) = heard?;
    assert!(heard_at.elapsed() > CHUNK_TIME, "the load ended too soon");
    Ok(longest)
}

async fn start_on_serial_card() -> Result<Model> {
    let model = start_on_model().await?;
    model.set(Switch::CardServesOneRequest, true);
    Ok(model)
}

leveret::tests!(
    fn frames_and_sockets_carry_on_while_making_a_folder_takes_8_s() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let model = start_on_model().await?;
            let server = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 7);
            model.network().listen(server, Behaviour::Echo);
            let (screen, mut stream) = (Screen::top()?, TcpStream::connect(server).await?);
            model.slow_requests(Service::FileSystem, command::CREATE_DIRECTORY, millis(8000));

            let (mut frames, mut echoes) = (0, 0);
            let draw = async {
                loop {
                    screen.vblank().await;
                    frames += 1;
                }
            };
            let talk = async {
                let mut answer = [0; 4];
                loop {
                    stream.write_all(b"ping").await.unwrap();
                    stream.read_exact(&mut answer).await.unwrap();
                    echoes += u32::from(answer == *b"ping");
                    sleep(millis(450)).await;
                }
            };
            let Either3::<_, (), ()>::First(made) =
                select3(fs::create_dir(at!("a")), draw, talk).await
            else {
                unreachable!()
            };
            // The screens show 59.83 frames a second.
            assert!(frames >= 478 && echoes >= 16, "{frames}, {echoes}");
            made
        })
    }

    async fn timers_and_other_files_carry_on_while_making_folders_takes_8_s() -> Result<()> {
        let model = start_on_model().await?;
        model.slow_requests(Service::FileSystem, command::CREATE_DIRECTORY, millis(8000));
        let (frames, start) = (Cell::new(0), Instant::now());
        // As many as there are workers.
        let making = join(fs::create_dir(at!("a")), fs::create_dir_all(at!("b")));
        match select(making, play(&frames, millis(500))).await {
            Either::First((first, second)) => first.and(second)?,
            Either::Second(failure) => failure?,
        }
        assert!(start.elapsed() >= millis(16_000) && frames.get() >= 31);
        Ok(())
    }

    async fn file_requests_carry_on_while_closures_compute_for_200_ms() -> Result<()> {
        start_on_model().await?;
        let frames = Cell::new(0);
        // Both of the workers for closures are kept busy.
        let compute = || spawn_blocking(|| compute_for(millis(200)));
        let computing = join(compute(), compute());
        let winner = select(computing, play(&frames, millis(20))).await;
        assert!(matches!(winner, Either::First((Ok(()), Ok(())))));
        assert!(frames.get() >= 9);
        Ok(())
    }

    async fn an_audio_read_behind_a_load_waits_for_one_chunk_at_most() -> Result<()> {
        start_on_serial_card().await?;
        let [buffer] = buffers([LOAD]);
        let mut level = big_file(at!("level"), LOAD, Urgency::Normal).await?;
        let longest = longest_wait_during(load_owned(&mut level, buffer), Urgency::High).await?;
        assert!(longest < CHUNK_TIME + AUDIO_TIME, "{longest:?}");
        Ok(())
    }

    async fn an_audio_read_overtakes_more_loads_than_there_are_workers() -> Result<()> {
        start_on_model().await?;
        let mut levels = heapless::Vec::<_, 5>::new();
        for (number, buffer) in buffers([4 * CHUNK; 5]).into_iter().enumerate() {
            let path = numbered(at!(""), number);
            let file = big_file(&path, buffer.len(), Urgency::Normal).await?;
            levels.push((file, buffer)).unwrap();
        }
        let levels: [_; 5] = levels.into_array().unwrap();
        let loads = levels.map(async |(mut file, buffer)| load_owned(&mut file, buffer).await);
        let longest = longest_wait_during(join_array(loads), Urgency::High).await?;
        assert!(longest < CHUNK_TIME + AUDIO_TIME, "{longest:?}");
        Ok(())
    }

    async fn any_number_of_bulk_loads_is_one_chunk_in_the_way() -> Result<()> {
        start_on_serial_card().await?;
        big_file(at!("level"), 2 * CHUNK, Urgency::Low).await?;
        let load = async |(index, buffer): (usize, &'static mut [u8])| {
            let options = File::options().read(true).urgency(Urgency::Low);
            let mut file = options.open(at!("level")).await.unwrap();
            match index % 2 {
                0 => load_owned(&mut file, buffer).await,
                _ => file.read_exact(buffer).await.unwrap(),
            }
        };
        let mut indices = 0..;
        let loads = buffers([2 * CHUNK; 6]).map(|buffer| load((indices.next().unwrap(), buffer)));
        let longest = longest_wait_during(join_array(loads), Urgency::Normal).await?;
        assert!(longest < CHUNK_TIME + AUDIO_TIME, "{longest:?}");
        Ok(())
    }

    async fn an_urgent_read_has_a_buffer_while_others_hold_all_the_rest() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"x").await?;
        let [mut one, mut two] = [File::open(at!("a")).await?, File::open(at!("a")).await?];
        let mut buffers = ([0], [0]);
        let mut neglected = pin!(join(one.read(&mut buffers.0), two.read(&mut buffers.1)));
        assert!(poll_once(neglected.as_mut()).is_pending());

        let mut audio = File::open(at!("a")).await?;
        audio.set_urgency(Urgency::High);
        assert_eq!(audio.read(&mut [0]).await?, 1);
        assert_eq!(neglected.await, (Ok(1), Ok(1)));
        Ok(())
    }

    async fn an_urgent_read_does_not_wait_for_another_that_is_left_unpolled() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"x").await?;
        let urgent = File::options().read(true).urgency(Urgency::High);
        let [mut music, mut effect] = [urgent.open(at!("a")).await?, urgent.open(at!("a")).await?];
        let mut buffer = [0];
        let mut neglected = pin!(music.read(&mut buffer));
        assert!(poll_once(neglected.as_mut()).is_pending());

        assert_eq!(effect.read(&mut [0]).await?, 1);
        assert_eq!(neglected.await, Ok(1));
        Ok(())
    }

    async fn an_owned_load_goes_on_while_its_executor_is_blocked() -> Result<()> {
        start_afresh().await?;
        let [buffer] = buffers([4 * CHUNK]);
        let mut file = big_file(at!("level"), buffer.len(), Urgency::Normal).await?;
        let mut load = pin!(load_owned(&mut file, buffer));
        assert!(poll_once(load.as_mut()).is_pending());
        thread::sleep(5 * CHUNK_TIME);
        assert!(poll_once(load).is_ready());
        Ok(())
    }

    async fn each_worker_has_a_session_and_the_user_sets_their_number() -> Result<()> {
        let model = Model::connect()?;
        require_core_2()?;
        for (stack, core) in STACKS
            .iter()
            .zip([Core::Application, Core::Extra, Core::Extra])
        {
            fs::add_worker(Builder::new().priority(Priority::HIGH).core(core), stack)?;
        }
        model.slow_requests(Service::FileSystem, command::OPEN_FILE, millis(1000));
        let start = Instant::now();
        let paths = ["a", "b", "c", "d", "e", "f"];
        assert_eq!(join_array(paths.map(fs::exists)).await, [Ok(false); 6]);
        assert_eq!(start.elapsed().as_secs(), 2);
        assert_eq!(model.sessions(Service::FileSystem), 3);
        Ok(())
    }

    async fn threads_on_two_cores_share_the_workers() -> Result<()> {
        start_afresh().await?;
        if_on_model(|model| model.set_card_delays(CardDelays::None));
        async fn churn(path: &str) -> Result<()> {
            for length in 1..8 {
                File::create(path)
                    .await?
                    .write_all(&PATTERN[..length])
                    .await?;
                assert_eq!(fs::read(path, &mut [0; 8]).await?, &PATTERN[..length]);
                fs::remove_file(path).await?;
            }
            Ok(())
        }
        let other = on_other_core(&STACKS[0], || leveret::block_on(churn(at!("a"))));
        churn(at!("b")).await?;
        other.await??
    }
);
