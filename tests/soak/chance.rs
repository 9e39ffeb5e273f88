//! Random choices, pauses and cancellations.

use core::cell::RefCell;
use core::future::poll_fn;
use core::mem;
use core::pin::{Pin, pin};
use core::task::Poll;

use fastrand::Rng;
use leveret::task::yield_now;
use leveret::time::{Duration, sleep, timeout};
use leveret::worker::Urgency;

use crate::support::micros;

pub struct Chance(RefCell<Rng>);

impl Chance {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(Rng::with_seed(seed)))
    }

    pub fn fork(&self) -> Self {
        Self::new(self.0.borrow_mut().u64(..))
    }

    /// In 32 bits, so that a seed means the same on the desktop and on ARM.
    #[inline(never)]
    pub fn below(&self, limit: usize) -> usize {
        self.0.borrow_mut().u32(..limit as u32) as usize
    }

    pub fn one_in(&self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn urgency(&self) -> Urgency {
        self.pick(&[Urgency::Low, Urgency::Normal, Urgency::High])
    }

    /// Up to 8 ms, with each order of magnitude about as likely.
    pub fn duration(&self) -> Duration {
        micros(self.below(16 << self.below(10)) as u64)
    }

    pub async fn pause(&self) {
        match self.below(4) {
            0 => {}
            1 => yield_now().await,
            _ => sleep(self.duration()).await,
        }
    }

    /// Gives `None` if it has dropped `future`. Half are left alone, so that a lost wake hangs.
    pub async fn attempt<F: Future>(&self, future: F) -> Option<F::Output> {
        let mut future = pin!(future);
        let fate = self.pick(&FATES);
        let mut is_first_poll = true;
        let fated = poll_fn(|context| {
            let is_first_poll = mem::take(&mut is_first_poll);
            match fate {
                Fate::NeverPolled => Poll::Ready(None),
                Fate::WokenInVain if !is_first_poll => Poll::Ready(None),
                _ => match future.as_mut().poll(context) {
                    Poll::Pending if fate == Fate::PolledOnce => Poll::Ready(None),
                    progress => progress.map(Some),
                },
            }
        });
        match fate {
            Fate::TimedOut => timeout(self.duration(), fated).await.ok().flatten(),
            Fate::Neglected => {
                let mut fated = pin!(fated);
                neglect(fated.as_mut(), sleep(self.duration())).await.0
            }
            _ => fated.await,
        }
    }

    /// Attempts `step` until it finishes. For futures that promise to lose nothing.
    pub async fn persist<T>(&self, mut step: impl AsyncFnMut() -> T) -> T {
        loop {
            if let Some(output) = self.attempt(step()).await {
                return output;
            }
        }
    }
}

/// Polls `future` once, leaves it unpolled while `meanwhile` runs, and then finishes it.
pub async fn neglect<F: Future, T>(
    mut future: Pin<&mut F>,
    meanwhile: impl Future<Output = T>,
) -> (F::Output, T) {
    let first = poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await;
    let other = meanwhile.await;
    match first {
        Poll::Ready(output) => (output, other),
        Poll::Pending => (future.await, other),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Finished,
    NeverPolled,
    PolledOnce,
    /// It is dropped when it has been chosen, and not yet told.
    WokenInVain,
    TimedOut,
    /// It is left unpolled for a while, and then finished.
    Neglected,
}

const FATES: [Fate; 10] = {
    let mut fates = [Fate::Finished; _];
    fates[0] = Fate::NeverPolled;
    fates[1] = Fate::PolledOnce;
    fates[2] = Fate::WokenInVain;
    fates[3] = Fate::TimedOut;
    fates[4] = Fate::TimedOut;
    fates[5] = Fate::Neglected;
    fates
};
