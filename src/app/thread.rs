//! The thread that answers the system, and serves those who wait on the screens or the buttons.

use core::time::Duration;

use super::applet::{self, Applet};
use super::devices::{self, KINDS, Kind};
use super::leaving::Parting;
use super::link;
use super::status::{self, Exit, Progress, Status, Veto};
use crate::config::{EXIT_MILLIS, LIFE_CYCLE_STACK};
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::lock::Lock;
use crate::horizon::{RawHandle, svc};
use crate::primitives::shared_static;
use crate::rt::entry::print_error;
use crate::screen::FRAME;
use crate::thread::{Builder, JoinHandle, Priority, set_stack};
use crate::{Result, StuckThread};

const GRACE: Duration = Duration::from_millis(EXIT_MILLIS as u64);

shared_static! {
    static THREAD: Lock<Option<JoinHandle<Parting>>> = Lock::new(None);
}
set_stack!(static STACK: LIFE_CYCLE_STACK);

/// Takes the applet. If the thread cannot start, the program has left APT.
pub(super) fn start(applet: Applet, bell: RawHandle) -> Result<()> {
    let settings = Builder::new()
        .name("leveret life cycle")
        .priority(Priority::WAITING);
    match settings.spawn_on(&STACK, move || run(applet, bell)) {
        Ok(thread) => *THREAD.lock() = Some(thread),
        Err(rejected) => {
            let error = rejected.error();
            status::update(|status| status.progress = Progress::Done);
            rejected.into_inner()().take();
            return Err(error);
        }
    }
    Ok(())
}

/// Waits until the program is in front or told to close, then closes the devices and leaves APT.
///
/// `None` if another thread is doing so, or this is the life cycle's own.
pub(super) fn stop() -> Option<Parting> {
    let thread = THREAD.lock().take_if(|thread| !thread.is_current())?;
    status::update(|status| status.progress = Progress::Done);
    devices::ring();
    Some(thread.join())
}

#[cfg(target_os = "horizon")]
pub(super) fn is_current() -> bool {
    STACK.is_current()
}

pub(super) fn leave(applet: Applet) -> Parting {
    status::update(|status| status.is_started = false);
    devices::close();
    applet.leave()
}

fn run(mut applet: Applet, bell: RawHandle) -> Parting {
    let mut countdown = Countdown::IDLE;
    loop {
        STACK.check();
        let status = status::get();
        if applet.owes_a_jump() && !status.is_ordered_to_close {
            applet.visit_menu();
            continue;
        }
        applet.allow_sleep(status.allows(Veto::Sleep));
        let may_leave = !applet.is_asleep() || status.is_ordered_to_close;
        if status.progress == Progress::Done && may_leave {
            return leave(applet);
        }
        match countdown.advance(&status) {
            Some(timeout) => serve_one(&mut applet, bell, timeout),
            None => leave_without_main(applet),
        }
    }
}

fn serve_one(applet: &mut Applet, bell: RawHandle, timeout: KernelTimeout) {
    let [notification, parameter] = applet.events();
    let mut handles = heapless::Vec::<_, 5>::from([notification, parameter, bell]);
    let mut heard = heapless::Vec::<Kind, 2>::new();
    for kind in KINDS {
        if let Some(event) = devices::listen(kind) {
            handles.extend([event]);
            heard.extend([kind]);
        }
    }
    match applet::wait(&handles, timeout) {
        Some(index @ (0 | 1)) => applet.answer(index),
        Some(2) | None => {}
        Some(index) => devices::serve(heard[index - 3]),
    }
}

/// The system is waiting, and would wait for ever.
fn leave_without_main(applet: Applet) -> ! {
    print_error(&StuckThread { name: "main" });
    crate::rt::start::shut_down();
    link::close(1);
    leave(applet).take();
    svc::exit_process(1)
}

/// The limits that run once the exit has begun.
struct Countdown {
    for_guards: Option<ExitLimit>,
    for_main: Option<ExitLimit>,
    next_frame: Instant,
}

impl Countdown {
    const IDLE: Self = Self {
        for_guards: None,
        for_main: None,
        next_frame: Instant::from_ticks(0),
    };

    /// Does what is due, and says how long it is until the next. `None` if `main` is overdue.
    fn advance(&mut self, status: &Status) -> Option<KernelTimeout> {
        if !status.is_exiting() {
            *self = Self::IDLE;
            return Some(KernelTimeout::FOREVER);
        }
        let mut timeout = KernelTimeout::FOREVER;
        if status.exit == Exit::Asked {
            match next_wait(&mut self.for_guards, GRACE) {
                Some(wait) => timeout = wait,
                None => pass_over_guards(status),
            }
        }
        if status.is_ordered_to_close {
            if status.progress == Progress::InMain {
                next_wait(&mut self.for_main, 2 * GRACE)?;
            }
            // A frame is short enough to be a step of both limits.
            timeout = self.stand_in_for_vblanks();
        }
        Some(timeout)
    }

    fn stand_in_for_vblanks(&mut self) -> KernelTimeout {
        let now = Instant::now();
        if now >= self.next_frame {
            self.next_frame = now + FRAME;
            devices::screens().inspect(|screens| screens.stand_in_for_vblank());
        }
        KernelTimeout::between(now, self.next_frame)
    }
}

fn next_wait(limit: &mut Option<ExitLimit>, length: Duration) -> Option<KernelTimeout> {
    let limit = limit.get_or_insert_with(|| ExitLimit::start(length));
    limit.next_wait()
}

fn pass_over_guards(status: &Status) {
    if !status.allows(Veto::Exit) {
        print_error(&format_args!(
            "the exit waited {EXIT_MILLIS} ms for a guard from `delay_exit`, and cuts its holder \
             short (LEVERET_EXIT_MILLIS)"
        ));
    }
    status::update(|status| status.exit = Exit::Overdue);
}
