//! What sound costs, how soon it starts, and whether it keeps up under load.
#![no_std]
#![cfg_attr(not(test), no_main)]

use core::net::{Ipv4Addr, SocketAddrV4};

use harness::{Side, report};
use leveret::audio::{Audio, Clip, Format, Stream, VOICES};
use leveret::fs::{File, Urgency};
use leveret::future::join;
use leveret::net::TcpStream;
use leveret::test::{Behaviour, CardDelays, Model};
use leveret::thread::{Builder, Priority, Stack};
use leveret::time::{Duration, Instant, sleep};
use leveret::{ExecutorThread, Result, task_pool};
use static_cell::ConstStaticCell;

const CD: Format = Format::stereo(44_100);
/// As much as a frame of MP3.
const PIECE: [i16; 2304] = [1000; _];
const CLICK: Clip = Clip::from_samples(CD, &PIECE);

const MUSIC: &str = "/music.pcm";
const ORIGINAL: &str = "/original.bin";
const LOAD_BYTES: usize = 16 << 20;
const PEER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 9);

static PLAYER_STACK: Stack<16384> = Stack::new();
static LOAD_STACK: Stack<16384> = Stack::new();
static COPY_BUFFER: ConstStaticCell<[u8; 64 << 10]> = ConstStaticCell::new([0; _]);

task_pool!(static FROM_MEMORY: [from_memory; 1]);
task_pool!(static FROM_CARD: [from_card; 1]);
task_pool!(static LOAD: [load; 1]);

async fn from_memory(mut stream: Stream) {
    while stream.write_all(&PIECE).await.is_ok() {}
}

/// Plays the file over and over, until the stream is stopped.
async fn from_card(mut stream: Stream) -> Result<()> {
    let mut file = File::open(MUSIC).await?;
    file.set_urgency(Urgency::High);
    let mut buffer = [0; 16 << 10];
    for piece in (0..LOAD_BYTES / buffer.len()).cycle() {
        let offset = (piece * buffer.len()) as u64;
        file.read_exact_at(&mut buffer, offset).await?;
        if stream.write_all(&buffer).await.is_err() {
            break;
        }
    }
    Ok(())
}

async fn copy() -> Result<()> {
    let mut from = File::open(ORIGINAL).await?;
    let mut to = File::create("/copy.bin").await?;
    let mut buffer: &'static mut [u8] = COPY_BUFFER.take();
    for _ in 0..LOAD_BYTES / buffer.len() {
        let (read, written);
        (read, buffer) = from.read_owned(buffer, ..).await;
        (written, buffer) = to.write_owned(buffer, ..read?).await;
        written?;
    }
    to.close().await
}

async fn download() -> Result<()> {
    let mut stream = TcpStream::connect(PEER).await?;
    let mut buffer = [0; 16 << 10];
    for _ in 0..LOAD_BYTES / buffer.len() {
        stream.read_exact(&mut buffer).await?;
    }
    Ok(())
}

async fn load() -> Result<()> {
    let (copied, downloaded) = join(copy(), download()).await;
    copied.and(downloaded)
}

/// The longest, over calls at every phase of a frame, to a DSP that is at rest and one that is not.
async fn latency(audio: Audio, model: &Model) -> Result<()> {
    let mut longest = Duration::ZERO;
    let mut time_start = async |clip| -> Result<_> {
        let call = Instant::now();
        let voice = audio.play(clip)?;
        sleep(Duration::from_millis(20)).await;
        let start = model.sound().latest_start;
        assert!(start > call, "the clip has not started");
        longest = longest.max(start - call);
        Ok((voice, start))
    };
    let frame = Duration::from_micros(4889);
    for step in 0..VOICES as u32 {
        let (voice, start) = time_start(CLICK).await?;
        voice.finished().await?;
        leveret::time::sleep_until(start + 20 * frame + frame * step / VOICES as u32).await;
    }
    // Each takes a voice that has no memory yet. The worst call comes just after the DSP's answer.
    for step in 0..VOICES as u32 {
        let (_, start) = time_start(CLICK.looped()).await?;
        leveret::time::sleep_until(start + 8 * frame + Duration::from_micros(20) * step).await;
    }
    report(
        "audio_latency",
        Side::Leveret,
        longest.as_micros() as u64,
        1000,
    );
    Ok(())
}

/// What the main task loses of the core to everything else, the writer's copying included.
async fn cpu(audio: Audio, model: &Model, player: &ExecutorThread) -> Result<()> {
    const WORK: Duration = Duration::from_secs(5);
    let stream = audio.stream(CD)?;
    let voice = stream.voice();
    FROM_MEMORY.spawn_on(player.spawner(), move || from_memory(stream))?;
    let start = Instant::now();
    model.compute(WORK);
    let elapsed = start.elapsed();
    assert!(voice.position() > Some(WORK), "the stream has not played");
    voice.stop();
    let lost = (elapsed - WORK).as_micros() as u64;
    report(
        "audio_cpu",
        Side::Leveret,
        100 * lost,
        elapsed.as_micros() as u32,
    );
    Ok(())
}

/// Counts a frame that the DSP had to wait for, too.
async fn underruns(audio: Audio, model: &Model, player: &ExecutorThread) -> Result<()> {
    const MINUTE: Duration = Duration::from_secs(60);
    for path in [MUSIC, ORIGINAL] {
        let mut file = File::create(path).await?;
        file.set_len(LOAD_BYTES as u64).await?;
        file.close().await?;
    }
    model.set_card_delays(CardDelays::Measured);
    (model.network()).listen(PEER, Behaviour::Source(LOAD_BYTES as u32));
    let below_the_player = Builder::new().priority(Priority::new(0x2C));
    let loader = ExecutorThread::start(below_the_player, &LOAD_STACK)?;

    let stream = audio.stream(CD)?;
    let voice = stream.voice();
    let music = FROM_CARD.spawn_on(player.spawner(), move || from_card(stream))?;
    let loads = LOAD.spawn_on(loader.spawner(), load)?;
    model.compute(MINUTE);
    assert!(loads.is_finished(), "the loads have not had their turn");
    assert!(voice.position() > Some(MINUTE), "the stream has not played");
    let gaps = audio.underruns() + model.sound().stalls;
    report("audio_underruns", Side::Leveret, gaps.into(), 1);
    voice.stop();
    loads.await??;
    music.await?
}

async fn run() -> Result<()> {
    let (audio, model) = (Audio::open().await?, Model::connect()?);
    let player = ExecutorThread::start(Builder::new().priority(Priority::HIGH), &PLAYER_STACK)?;
    cpu(audio, &model, &player).await?;
    underruns(audio, &model, &player).await?;
    latency(audio, &model).await
}

leveret::main!(run, screens = false);
