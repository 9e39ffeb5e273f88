//! A run that somebody watches: it keeps to the wall clock, and feeds a front end.
//!
//! Watching adds no alarm to the run, and what the player does goes on the agenda for a moment that
//! no core has reached. So a script of those actions repeats the run tick for tick.

use std::thread;
use std::time::{Duration, Instant};

use super::Action;
use super::player::{Player, RecordingStart};
use crate::front_end::{Event, FrontEnd, Sample, Scene, View};
use crate::kernel::World;
use crate::machine::Machine;
use crate::picture::{self, Picture, Screen};
use crate::services::System;
use crate::services::gsp::FRAME;
use crate::stop::{Stop, warn};
use crate::time::Ticks;

/// How far virtual time may run ahead. The host cannot wait for less.
const LARGEST_LEAD: Ticks = Ticks::from_micros(1000);
/// Time lost to a slow host beyond this is not made up, or the game would race afterwards.
const LARGEST_LAG: Ticks = Ticks::from_micros(100_000);
/// How often the front end is asked for events.
const LONGEST_WAIT: Duration = Duration::from_millis(4);

/// A front end that may not be open yet.
pub(crate) struct Watcher {
    pub front_end: Box<dyn FrontEnd>,
    pub program: String,
    /// It then opens at once, and the run fails if it cannot.
    pub is_forced: bool,
    pub recording: Option<RecordingStart>,
}

#[derive(Default)]
pub(crate) struct Audience {
    /// Until the screens are lit.
    waiting: Option<Watcher>,
    live: Option<Live>,
}

impl Audience {
    pub fn of(watcher: Watcher) -> Self {
        Self {
            waiting: Some(watcher),
            live: None,
        }
    }

    pub fn is_present(&self) -> bool {
        self.live.is_some()
    }

    pub fn hear(&mut self, samples: &[Sample]) {
        if let Some(live) = &mut self.live {
            live.front_end.play(samples);
        }
    }

    pub fn dismiss(&mut self) {
        if let Some(mut live) = self.live.take() {
            live.front_end.close();
        }
        if self.waiting.take().is_some_and(|it| it.recording.is_some()) {
            warn("nothing was recorded: the screens were never lit, so no window opened");
        }
    }
}

struct Live {
    front_end: Box<dyn FrontEnd>,
    player: Player,
    /// One moment, on both clocks.
    anchor: (Instant, Ticks),
    /// The number of the latest frame that was shown.
    shown: Option<u64>,
}

impl Live {
    /// What virtual time should be.
    fn reading(&self) -> Ticks {
        let (instant, ticks) = self.anchor;
        ticks + Ticks::from_nanos(instant.elapsed().as_nanos() as u64)
    }

    fn set_clock(&mut self, reading: Ticks) {
        self.anchor = (Instant::now(), reading);
    }

    /// Tells whether `moment` lies in a frame that has yet to be shown.
    fn enter_frame(&mut self, moment: Ticks) -> bool {
        let frame = Some(moment.0 / FRAME.0);
        let is_new = frame > self.shown;
        self.shown = self.shown.max(frame);
        is_new
    }
}

impl<M: Machine> System<M> {
    /// Opens the front end, if there is one and its time has come.
    pub(in crate::services) fn admit_audience(&mut self) -> Result<(), Stop> {
        let is_lit = self.are_screens_lit();
        let is_due = |watcher: &mut Watcher| watcher.is_forced || is_lit;
        let Some(mut watcher) = self.world.audience.waiting.take_if(is_due) else {
            return Ok(());
        };
        match watcher.front_end.open() {
            Ok(()) => {
                let recorder = watcher.recording.map(|start| start()).transpose();
                let recorder = recorder.inspect_err(|_| watcher.front_end.close());
                self.world.audience.live = Some(Live {
                    front_end: watcher.front_end,
                    player: Player::new(watcher.program, recorder.map_err(Stop::Unusable)?),
                    anchor: (Instant::now(), self.now),
                    shown: None,
                });
            }
            Err(reason) if watcher.is_forced || watcher.recording.is_some() => {
                return Err(Stop::Unusable(format!("cannot open a window: {reason}")));
            }
            Err(reason) => warn(&format!("the run goes on without a window: {reason}")),
        }
        Ok(())
    }

    /// Lends the front end to `use_it`, if it is open.
    fn with_live<T>(&mut self, use_it: impl FnOnce(&mut Self, &mut Live) -> T) -> Option<T> {
        let mut live = self.world.audience.live.take()?;
        let result = use_it(self, &mut live);
        self.world.audience.live = Some(live);
        Some(result)
    }

    /// Gives the moment up to which time passes: `alarm`, unless the player or the host acts first.
    pub(in crate::services) fn keep_pace(&mut self, alarm: Ticks) -> Ticks {
        let now = self.now;
        // The sleep was waited for as it began.
        if self.world.asleep_until().is_some() && self.world.audience.is_present() {
            self.world.soc.network.note_look_at_host(alarm);
            return alarm;
        }
        let moment = self.with_live(|system, live| system.wait_live(live, alarm.max(now)));
        let network = &mut self.world.soc.network;
        let moment = moment.unwrap_or_else(|| network.wait_for_host(now, alarm));
        network.note_look_at_host(moment);
        moment
    }

    fn wait_live(&mut self, live: &mut Live, mut alarm: Ticks) -> Ticks {
        if live.reading() > alarm + LARGEST_LAG {
            live.set_clock(alarm);
        }
        loop {
            let moment = live.reading().min(alarm - Ticks(1)).max(self.now);
            if live.enter_frame(moment) {
                live.front_end.show(self.view_at(moment));
            }
            self.plan_events(live, moment);
            alarm = alarm.min(self.world.agenda.next_moment().unwrap_or(alarm));

            let lead = alarm - live.reading();
            let is_due = lead < LARGEST_LEAD;
            let limit = match is_due {
                true => Duration::ZERO,
                false => lead.duration().min(LONGEST_WAIT),
            };
            if self.world.soc.network.pause_for_host(limit) {
                return live.reading().min(alarm).max(self.now);
            }
            if is_due {
                return alarm;
            }
        }
    }

    /// The console has fallen asleep, and no thread runs. Waits until the lid is to be opened.
    pub(super) fn sleep_live(&mut self, stops_tick: bool) {
        self.with_live(|system, live| {
            let pixels = picture::join(&Screen::BOTH.map(Picture::black));
            let scene = Scene::Sleep;
            live.front_end.show(View { pixels, scene });
            let opening = loop {
                let moment = live.reading();
                system.plan_events(live, moment);
                match system.world.agenda.moment_of(&Action::OpenLid) {
                    Some(opening) if opening <= moment => break opening,
                    _ => thread::sleep(LONGEST_WAIT),
                }
            };
            live.set_clock(if stops_tick { system.now } else { opening });
            live.shown = None;
        });
    }

    fn plan_events(&mut self, live: &mut Live, moment: Ticks) {
        while let Some(event) = live.front_end.take_event() {
            // A late answer would wait for the next keyboard.
            let is_answer = matches!(event, Event::Type(_) | Event::Cancel);
            if is_answer && self.world.apt.keyboard.prompt().is_none() {
                continue;
            }
            let after = moment.max(self.elapsed());
            live.player.plan(event, after, &mut self.world.agenda);
        }
    }

    /// What the console will show at `moment`, if no thread runs until then.
    fn view_at(&self, moment: Ticks) -> View {
        let apt = &self.world.apt;
        let scene = match apt.keyboard.prompt() {
            Some(prompt) => Scene::Keyboard(prompt.clone()),
            None if apt.is_in_menu() => Scene::Menu,
            None => Scene::Program,
        };
        let pixels = picture::join(&Screen::BOTH.map(|screen| self.picture_at(screen, moment)));
        View { pixels, scene }
    }

    /// A thread that computes where it gets no vblanks must not shut the player out.
    pub(in crate::services) fn next_look_at_player(&self) -> Option<Ticks> {
        let next_frame = || Ticks((self.now.0 / FRAME.0 + 1) * FRAME.0);
        self.world.audience.is_present().then(next_frame)
    }
}
