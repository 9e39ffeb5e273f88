//! Streaming the level, a little ahead of the hare.
//!
//! Each line of the file is a column of tiles, from the bottom: `#` is ground and `v` a carrot.

use leveret::fs::{BufReader, File};
use leveret::sync::Channel;
use leveret::task::JoinHandle;
use leveret::{Result, Spawner, println, task_pool};

#[derive(Clone, Copy, Default)]
pub struct Column {
    /// In tiles.
    pub ground: u8,
    pub carrot: Option<u8>,
}

static COLUMNS: Channel<Column, 16> = Channel::new();

async fn load(first: usize) -> Result<()> {
    let mut lines = BufReader::<64>::with_capacity(File::open("romfs:/level.txt").await?);
    let mut number = 0;
    while let Some(line) = lines.next_line().await? {
        let column = Column {
            ground: line.bytes().take_while(|&tile| tile == b'#').count() as u8,
            carrot: line.find('v').map(|height| height as u8),
        };
        if number >= first {
            COLUMNS.send(column).await?;
        }
        number += 1;
    }
    Ok(())
}

task_pool!(static LOAD: [load; 1]);

pub enum Progress {
    Loading(JoinHandle<Result<()>>),
    Cancelled,
    Complete,
}

pub struct Loader {
    spawner: Spawner,
    pub progress: Progress,
    /// The columns that the game has taken.
    pub taken: usize,
}

impl Loader {
    pub fn start(spawner: Spawner) -> Result<Self> {
        Ok(Self {
            spawner,
            progress: Progress::Loading(LOAD.spawn(spawner, || load(0))?),
            taken: 0,
        })
    }

    pub fn toggle(&mut self) -> Result<()> {
        match &self.progress {
            Progress::Loading(task) => task.abort(),
            Progress::Cancelled => {
                let first = self.taken + COLUMNS.len();
                println!("loading from column {first}");
                self.progress = Progress::Loading(LOAD.spawn(self.spawner, move || load(first))?);
            }
            Progress::Complete => {}
        }
        Ok(())
    }

    /// Notices that the task has ended, and passes its error on.
    pub fn check(&mut self) -> Result<()> {
        if let Progress::Loading(task) = &mut self.progress
            && let Some(ended) = task.take_result()
        {
            self.progress = match ended {
                Ok(outcome) => outcome.map(|()| Progress::Complete)?,
                Err(_aborted) => {
                    println!("the load was cancelled");
                    Progress::Cancelled
                }
            };
        }
        Ok(())
    }

    pub fn take(&mut self) -> Option<Column> {
        let column = COLUMNS.try_recv().ok()?;
        self.taken += 1;
        Some(column)
    }

    pub fn is_used_up(&self) -> bool {
        matches!(self.progress, Progress::Complete) && COLUMNS.is_empty()
    }
}
