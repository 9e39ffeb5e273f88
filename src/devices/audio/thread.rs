//! The thread that owns the DSP: it starts it, answers each frame, and gives it up to the system.

use core::time::Duration;

use super::firmware::Firmware;
use super::mixer::{self, Mixer, Progress, SHUT_DOWN, STAGE_CHANGES, Stage, WORK};
use crate::Result;
use crate::app::{self, Member, Participant, Suspension, dsp_loan};
use crate::base::settings::AUDIO_STACK;
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::services::cfg;
use crate::horizon::services::dsp::{Dsp, FRAME_TIME, Master};
use crate::horizon::shared_page;
use crate::thread::{self, Builder, Daemon, Priority, set_stack};
use crate::wait::blocking::block_for;

/// So many frames that change nothing show that the DSP has taken all that came before.
const FRAMES_TO_SETTLE: u32 = 2;
/// The system must get its answer, even if the thread has panicked in a waker.
const LONGEST_HAND_OVER: Duration = Duration::from_secs(3);

static DAEMON: Daemon = Daemon::new();
static PART: Part = Part::new(Rank::Connections, stop);
static MEMBER: Member = Member::new(&LifeCycleHooks);
set_stack!(static STACK: AUDIO_STACK);

/// Has the DSP started, unless it is on.
pub(super) fn start() -> Result<()> {
    PART.join();
    app::join(&MEMBER);
    let settings = Builder::new()
        .name("leveret audio")
        .priority(Priority::HIGHEST);
    DAEMON.start_with(settings, &STACK, || Ok(run))?;
    mixer::inspect(|mixer| {
        if mixer.stage == Stage::Off {
            mixer.stage = Stage::Starting;
        }
    });
    WORK.notify_one();
    Ok(())
}

fn stop() -> Result<(), StuckThread> {
    DAEMON.stop(|| WORK.notify_one())
}

fn run() {
    while !DAEMON.is_stopping() {
        if mixer::inspect(|mixer| mixer.stage) != Stage::Starting {
            WORK.blocking_notified();
            continue;
        }
        match Driver::new() {
            Ok(mut driver) => {
                let reason = driver.serve().err().unwrap_or(SHUT_DOWN);
                driver.dsp.unload();
                let is_loaded = driver.dsp.is_loaded();
                drop(driver);
                mixer::turn_off(reason, is_loaded);
            }
            Err(error) => mixer::turn_off(error, false),
        }
    }
    mixer::turn_off(SHUT_DOWN, false);
}

struct Driver {
    dsp: Dsp,
    firmware: Firmware,
    output_mode: u8,
    /// What the DSP has been told.
    master: Option<Master>,
}

impl Driver {
    #[inline(never)]
    fn new() -> Result<Self> {
        const STEREO: u8 = 1;
        Ok(Self {
            firmware: Firmware::find()?,
            dsp: Dsp::connect()?,
            output_mode: cfg::read(cfg::SOUND_OUTPUT).map_or(STEREO, |[mode]| mode),
            master: None,
        })
    }

    /// Returns when the thread is to stop. The DSP may then still be loaded.
    fn serve(&mut self) -> Result<()> {
        while claim_dsp() {
            self.firmware.load_into(&mut self.dsp)?;
            self.dsp.start()?;
            self.master = None;
            mixer::inspect(Mixer::note_start);
            STAGE_CHANGES.notify_waiters();

            while !dsp_loan::is_lent() {
                if DAEMON.is_stopping() {
                    return self.dsp.stop();
                }
                match mixer::inspect(|mixer| mixer.is_idle()) {
                    true => WORK.blocking_notified(),
                    false => _ = self.answer_frame(false)?,
                }
            }
            self.hold_voices()?;
            self.dsp.suspend()?;
            self.dsp.unload();
        }
        Ok(())
    }

    /// Says whether any voice needs more frames.
    #[inline(never)]
    fn answer_frame(&mut self, is_held: bool) -> Result<bool> {
        STACK.check();
        let (is_busy, progress) = self.dsp.exchange(|frame| {
            mixer::inspect(|mixer| {
                let master = Master {
                    volume: mixer.volume.unwrap_or(1.0),
                    output_mode: self.output_mode,
                    has_headphones: shared_page::has_headphones(),
                };
                if self.master.replace(master) != Some(master) {
                    frame.set_master(master);
                }
                mixer.exchange(frame, is_held)
            })
        })?;
        progress.announce();
        Ok(is_busy)
    }

    /// Pauses the voices, so that the DSP is suspended with no setting on its way and none playing.
    fn hold_voices(&mut self) -> Result<()> {
        /// A program that keeps changing a paused voice must not keep the system waiting.
        const MOST_FRAMES: u32 = 8;
        let mut calm_frames = 0;
        for _ in 0..MOST_FRAMES {
            calm_frames = match self.answer_frame(true)? {
                true => 0,
                false => calm_frames + 1,
            };
            if calm_frames == FRAMES_TO_SETTLE {
                break;
            }
        }
        Ok(())
    }
}

/// Waits until the DSP is the program's. It is false if the thread is to stop first.
fn claim_dsp() -> bool {
    loop {
        // Under the lock, so that the life cycle either is seen here, or sees the claim.
        let holds_dsp = mixer::inspect(|mixer| {
            mixer.holds_dsp = !dsp_loan::is_lent() && !DAEMON.is_stopping();
            mixer.holds_dsp
        });
        if holds_dsp {
            return true;
        }
        STAGE_CHANGES.notify_waiters();
        if DAEMON.is_stopping() {
            return false;
        }
        if dsp_loan::is_forfeit() {
            discard_sound();
        }
        WORK.blocking_notified();
    }
}

/// A program that was closed from the menu never gets the DSP back, but its waits must end.
fn discard_sound() {
    // It keeps a writer that never ends from taking the whole core.
    thread::sleep(FRAME_TIME);
    mixer::inspect(Mixer::discard);
    STAGE_CHANGES.notify_waiters();
    Progress::EVERYWHERE.announce();
}

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    fn suspend(&self, cause: Suspension) {
        if cause == Suspension::Sound {
            WORK.notify_one();
            let given_up = || mixer::inspect(|mixer| !mixer.holds_dsp).then_some(());
            let _ = block_for(LONGEST_HAND_OVER, mixer::wait_on(&STAGE_CHANGES, given_up));
        }
    }

    fn resume(&self, cause: Suspension) {
        if cause == Suspension::Sound {
            WORK.notify_one();
        }
    }

    fn close(&self) {
        // The shutdown has reported a thread that is stuck.
        let _ = stop();
        mixer::inspect(|mixer| (mixer.volume, mixer.underruns) = (None, 0));
    }
}
