//! The thread that answers the system, and serves the participants.

use core::time::Duration;

use heapless::Vec;

use super::applet::{self, Applet};
use super::exit_route::LastStep;
use super::participant::{self, MOST_MEMBERS};
use super::status::{self, Exit, Progress, Status, Veto};
use super::{library_applet, link};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::base::settings::{EXIT_MILLIS, LIFE_CYCLE_STACK};
use crate::base::shutdown::StuckThread;
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::{RawHandle, svc};
use crate::print::print_error;
use crate::thread::{Builder, JoinHandle, Priority, set_stack};
use crate::wait::lock::Lock;

const GRACE: Duration = Duration::from_millis(EXIT_MILLIS as u64);

shared_static! {
    static THREAD: Lock<Option<JoinHandle<LastStep>>> = Lock::new(None);
}
set_stack!(static STACK: LIFE_CYCLE_STACK);

/// Takes the applet. If the thread cannot start, the program has left APT.
pub(super) fn start(applet: Applet, wake_event: RawHandle) -> Result<()> {
    let settings = Builder::new()
        .name("leveret life cycle")
        .priority(Priority::WAITING);
    match settings.spawn_on(&STACK, move || run(applet, wake_event)) {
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

/// Waits until the program is in front or told to close, then closes the participants and leaves APT.
///
/// `None` if another thread is doing so, or this is the life cycle's own.
pub(crate) fn stop() -> Option<LastStep> {
    let thread = THREAD.lock().take_if(|thread| !thread.is_current())?;
    status::update(|status| status.progress = Progress::Done);
    participant::wake_thread();
    Some(thread.join())
}

#[cfg(target_os = "horizon")]
pub(crate) fn is_current() -> bool {
    STACK.is_current()
}

pub(super) fn leave(applet: Applet) -> LastStep {
    status::update(|status| status.is_started = false);
    participant::close();
    applet.leave()
}

// Inlined into the start of a thread, it would not be optimised for size.
#[inline(never)]
fn run(mut applet: Applet, wake_event: RawHandle) -> LastStep {
    let mut countdown = Countdown::IDLE;
    loop {
        STACK.check();
        let status = status::get();
        if applet.owes_a_jump() && !status.is_ordered_to_close {
            applet.visit_menu();
            continue;
        }
        if !applet.is_asleep()
            && let Some(visit) = library_applet::take_planned()
        {
            visit(&mut applet);
            continue;
        }
        applet.allow_sleep(status.allows(Veto::Sleep));
        let may_leave = !applet.is_asleep() || status.is_ordered_to_close;
        if status.progress == Progress::Done && may_leave {
            return leave(applet);
        }
        match countdown.advance(&status) {
            Some(timeout) => serve_one(&mut applet, wake_event, timeout),
            None => leave_without_main(applet),
        }
    }
}

fn serve_one(applet: &mut Applet, wake_event: RawHandle, mut timeout: KernelTimeout) {
    const OWN_HANDLES: usize = 3;
    let [notification, parameter] = applet.events();
    let mut handles: Vec<_, { OWN_HANDLES + MOST_MEMBERS }> =
        Vec::from([notification, parameter, wake_event]);
    let mut heard = Vec::<_, MOST_MEMBERS>::new();
    for member in participant::members() {
        if let Some(deadline) = member.deadline() {
            let now = Instant::now();
            if now >= deadline {
                return member.serve();
            }
            timeout = timeout.sooner(KernelTimeout::between(now, deadline));
        }
        if let Some(event) = member.listen() {
            handles.extend([event]);
            heard.extend([member]);
        }
    }
    match applet::wait(&handles, timeout) {
        Some(index @ (0 | 1)) => applet.answer(index),
        Some(2) | None => {}
        Some(index) => heard[index - OWN_HANDLES].serve(),
    }
}

/// The system is waiting, and would wait for ever.
fn leave_without_main(applet: Applet) -> ! {
    print_error(&StuckThread { name: "main" });
    super::program::shut_down();
    link::close(1);
    leave(applet).take();
    svc::exit_process(1)
}

/// The limits that run once the exit has begun.
struct Countdown {
    for_guards: Option<ExitLimit>,
    for_main: Option<ExitLimit>,
}

impl Countdown {
    const IDLE: Self = Self {
        for_guards: None,
        for_main: None,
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
        if status.is_ordered_to_close && status.progress == Progress::InMain {
            timeout = next_wait(&mut self.for_main, 2 * GRACE)?;
        }
        Some(timeout)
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
