//! Random operations and cancellations, against a file that is only an array.

use fastrand::Rng;
use leveret::Result;
use leveret::fs::{self, File, SeekFrom, Urgency};
use leveret::future::{Either, join_array, select};
use leveret::test::CardDelays;
use leveret::time::sleep;

use crate::fixtures::*;
use crate::support::*;

const STEPS: usize = if cfg!(target_os = "horizon") { 40 } else { 300 };
const LONGEST: usize = CHUNK + 4000;
const LARGEST: usize = 100 * KIB;

/// What the file should hold.
struct Reference {
    bytes: &'static mut [u8],
    size: usize,
    cursor: usize,
}

impl Reference {
    fn resize(&mut self, size: usize) {
        self.bytes[self.size.min(size)..size].fill(0);
        self.size = size;
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.resize(self.size.max(offset + bytes.len()));
            self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn read(&self, offset: usize, most: usize) -> &[u8] {
        let rest = self.bytes[..self.size].get(offset..).unwrap_or(&[]);
        &rest[..most.min(rest.len())]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Never,
    Drop,
    DropOrLeak,
}

struct Chance {
    rng: Rng,
    ending: Ending,
    interruptions: u32,
}

impl Chance {
    /// Gives `None` if it gave up on `future`, before or after its first poll.
    async fn attempt<F: Future>(&mut self, future: F) -> Option<F::Output> {
        let patience = sleep(micros(1 << self.rng.u32(..15)));
        let winner = match (self.ending, self.rng.u8(..8)) {
            (Ending::Never, _) | (_, 0..4) => Either::First(future.await),
            (_, 4) => Either::Second(()),
            (Ending::DropOrLeak, 5) => select(leak(future), patience).await,
            _ => select(future, patience).await,
        };
        self.interruptions += u32::from(winner.is_second());
        match winner {
            Either::First(output) => Some(output),
            Either::Second(()) => None,
        }
    }

    /// Mostly small, and now and then more than a chunk.
    fn length(&mut self, most: usize) -> usize {
        let length = match self.rng.u8(..16) {
            0 => LONGEST - self.rng.usize(..8000),
            1 => self.rng.usize(..LONGEST),
            _ => self.rng.usize(..300),
        };
        length.min(most)
    }

    fn bytes(&mut self, offset: usize) -> &'static [u8] {
        let length = self.length(LARGEST - offset);
        &PATTERN[self.rng.usize(..PATTERN.len() - length)..][..length]
    }
}

struct Player {
    paths: [&'static str; 2],
    reference: Reference,
    chance: Chance,
    buffer: Option<&'static mut [u8]>,
}

impl Player {
    fn new(paths: [&'static str; 2], memory: &'static mut [u8], seed: u64, ending: Ending) -> Self {
        let (bytes, buffer) = memory.split_at_mut(LARGEST);
        Self {
            paths,
            reference: Reference {
                bytes,
                size: 0,
                cursor: 0,
            },
            chance: Chance {
                rng: Rng::with_seed(seed),
                ending,
                interruptions: 0,
            },
            buffer: Some(buffer),
        }
    }

    async fn play(&mut self) -> Result<()> {
        let mut file = File::create_new(self.paths[0]).await?;
        for _ in 0..STEPS {
            let near = (self.reference.size + self.chance.length(LARGEST)).min(LARGEST);
            let offset = self.chance.rng.usize(..=near);
            match self.chance.rng.u8(..16) {
                0..4 => self.write(&mut file).await?,
                4..6 => self.write_at(&mut file, offset).await?,
                6..9 => self.read(&mut file).await?,
                9..11 => self.read_at(&mut file, offset).await?,
                11 => self.resize(&mut file, offset).await?,
                12 => self.chance.attempt(file.flush()).await.unwrap_or(Ok(()))?,
                13 => file = self.reopen(file).await?,
                _ => {
                    let seek = self
                        .chance
                        .attempt(file.seek(SeekFrom::Start(offset as u64)));
                    if seek.await.transpose()?.is_some() {
                        self.reference.cursor = offset;
                    }
                }
            }
        }
        assert_eq!(file.stream_position().await?, self.reference.cursor as u64);
        drop(file);
        assert_holds(self.paths[0], self.reference.read(0, LARGEST)).await
    }

    /// The buffer, from wherever the last owned transfer left it.
    async fn buffer(&mut self, file: &mut File) -> &'static mut [u8] {
        match self.buffer.take() {
            Some(buffer) => buffer,
            None => file.reclaim().await.expect("the buffer was lost"),
        }
    }

    async fn write(&mut self, file: &mut File) -> Result<()> {
        let start = self.reference.cursor;
        let bytes = self.chance.bytes(start);
        let outcome = if self.chance.rng.bool() {
            self.chance.attempt(file.write_all(bytes)).await
        } else {
            let buffer = self.buffer(file).await;
            buffer[..bytes.len()].copy_from_slice(bytes);
            let ended = self.chance.attempt(file.write_owned(buffer, ..bytes.len()));
            let (outcome, buffer) = ended.await.unzip();
            self.buffer = buffer;
            outcome
        };
        let count = match outcome.transpose()? {
            Some(()) => bytes.len(),
            None => file.stream_position().await? as usize - start,
        };
        self.reference.write(start, &bytes[..count]);
        self.reference.cursor += count;
        Ok(())
    }

    /// A short write happens wholly or not at all.
    async fn write_at(&mut self, file: &mut File, offset: usize) -> Result<()> {
        let bytes = self.chance.bytes(offset);
        let bytes = &bytes[..bytes.len().min(300)];
        let outcome = self.chance.attempt(file.write_all_at(bytes, offset as u64));
        let mut has_happened = outcome.await.transpose()?.is_some();
        if !has_happened {
            let mut found = [0; 300];
            let count = file
                .read_at(&mut found[..bytes.len()], offset as u64)
                .await?;
            has_happened = found[..count] == *bytes;
        }
        if has_happened {
            self.reference.write(offset, bytes);
        }
        Ok(())
    }

    async fn read(&mut self, file: &mut File) -> Result<()> {
        let (buffer, length) = (self.buffer(file).await, self.chance.length(LONGEST));
        let expected = self.reference.read(self.reference.cursor, length);
        let count = if self.chance.rng.bool() {
            let read = self
                .chance
                .attempt(file.read_exact(&mut buffer[..expected.len()]));
            let outcome = read.await;
            self.buffer = Some(buffer);
            outcome.transpose()?.map(|()| expected.len())
        } else {
            let ended = self.chance.attempt(file.read_owned(buffer, ..length));
            let (outcome, buffer) = ended.await.unzip();
            self.buffer = buffer;
            outcome.transpose()?
        };
        if let (Some(count), Some(buffer)) = (count, &self.buffer) {
            assert!(buffer[..count] == *expected);
            self.reference.cursor += count;
        }
        Ok(())
    }

    async fn read_at(&mut self, file: &mut File, offset: usize) -> Result<()> {
        let mut found = [0; 300];
        let outcome = self.chance.attempt(file.read_at(&mut found, offset as u64));
        match outcome.await.transpose()? {
            Some(count) => assert_eq!(found[..count], *self.reference.read(offset, 300)),
            None => assert_eq!(found, [0; 300]),
        }
        Ok(())
    }

    async fn resize(&mut self, file: &mut File, size: usize) -> Result<()> {
        let outcome = self.chance.attempt(file.set_len(size as u64)).await;
        let is_done = outcome.transpose()?.is_some();
        let found = file.metadata().await?.len() as usize;
        assert!(found == size || !is_done && found == self.reference.size);
        self.reference.resize(found);
        Ok(())
    }

    /// Closes the file, and opens it again under its other name.
    async fn reopen(&mut self, mut file: File) -> Result<File> {
        self.buffer = Some(self.buffer(&mut file).await);
        // A leaked close or open would keep the file locked.
        let ending = self.chance.ending;
        if ending == Ending::DropOrLeak {
            self.chance.ending = Ending::Drop;
        }
        self.chance.attempt(file.close()).await.transpose()?;
        let [old, new] = self.paths;
        self.chance
            .attempt(fs::rename(old, new))
            .await
            .transpose()?;
        if !fs::exists(old).await? {
            self.paths = [new, old];
        }
        let urgency = [Urgency::Low, Urgency::Normal, Urgency::High][self.chance.rng.usize(..3)];
        let options = File::options().read(true).write(true).urgency(urgency);
        self.reference.cursor = 0;
        loop {
            if let Some(file) = self.chance.attempt(options.open(self.paths[0])).await {
                self.chance.ending = ending;
                return file;
            }
        }
    }
}

fn seed() -> u64 {
    model_if_any().map_or(0, |model| model.seed())
}

leveret::tests!(
    async fn one_file_agrees_with_the_reference_through_drops_and_leaks() -> Result<()> {
        start_afresh().await?;
        let [memory] = buffers([LARGEST + LONGEST]);
        let mut player = Player::new([at!("a"), at!("b")], memory, seed(), Ending::DropOrLeak);
        player.play().await?;
        assert!(player.chance.interruptions > 0);
        Ok(())
    }

    async fn four_files_at_once_agree_with_their_references() -> Result<()> {
        start_afresh().await?;
        let model = model_if_any();
        if let Some(model) = &model {
            model.set_card_delays(CardDelays::Random);
        }
        let mut names = [
            [at!("a"), at!("e")],
            [at!("b"), at!("f")],
            [at!("c"), at!("g")],
            [at!("d"), at!("h")],
        ]
        .into_iter()
        .zip(4 * seed()..);
        let mut players = buffers([LARGEST + LONGEST; 4]).map(|memory| {
            let (paths, seed) = names.next().unwrap();
            Player::new(paths, memory, seed, Ending::Drop)
        });
        let outcomes = join_array(players.each_mut().map(Player::play)).await;
        assert_eq!(outcomes, [Ok(()); 4]);
        assert!(model.is_none_or(|model| model.card_use().files == 0));
        Ok(())
    }

    async fn no_delay_the_measured_delay_and_random_delays_give_the_same_file() -> Result<()> {
        start_afresh().await?;
        let delays = [CardDelays::None, CardDelays::Measured, CardDelays::Random];
        let mut first = None;
        for (delays, memory) in delays.into_iter().zip(buffers([LARGEST + LONGEST; 3])) {
            if_on_model(|model| model.set_card_delays(delays));
            start_afresh().await?;
            let mut player = Player::new([at!("a"), at!("b")], memory, seed(), Ending::Never);
            player.play().await?;
            let path = player.paths[0];
            let first = first.get_or_insert(player.reference);
            assert_holds(path, first.read(0, LARGEST)).await?;
        }
        Ok(())
    }
);
