//! Serves the run to gdb.

mod registers;
mod target;

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;

use gdbstub::common::{Signal, Tid};
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, MultiThreadStopReason};
use leveret_sim::driver::{Stop, ThreadId, Ticks};

use crate::meter::Trap;
use crate::run::{Pause, Run};

/// How long a thread runs before the connection is looked at again.
const SLICE: Ticks = Ticks(100_000);
const SLICES_PER_LOOK: u32 = 64;

type Reason = MultiThreadStopReason<u32>;

struct Debuggee<'a> {
    run: &'a mut Run,
    /// The thread that is to stop after one instruction.
    stepping: Option<ThreadId>,
    /// The threads that gdb has told to go on, if it wants the others to stand still.
    resumed: Vec<ThreadId>,
    is_locked: bool,
    /// What gdb has been shown, and what happens when it goes on.
    trap: Option<Trap>,
    end: Option<Stop>,
    /// The thread that ran last.
    latest: ThreadId,
}

fn tid(thread: ThreadId) -> Tid {
    Tid::new(thread.0 as usize).expect("no thread has the id 0")
}

/// Waits for gdb, and runs the program as it says. If it detaches, the program runs on.
pub fn serve(run: &mut Run, port: u16, elf: Option<&Path>) -> Stop {
    let mut debuggee = Debuggee {
        run,
        stepping: None,
        resumed: Vec::new(),
        is_locked: false,
        trap: None,
        end: None,
        latest: ThreadId(1),
    };
    match accept(port, elf) {
        Ok(connection) => debuggee.obey(connection),
        Err(error) => Stop::Unusable(format!(
            "cannot wait for gdb on port {port}: {error}; choose another with `--gdb PORT`"
        )),
    }
}

fn accept(port: u16, elf: Option<&Path>) -> io::Result<TcpStream> {
    // Whoever connects can make the program use the card and the network.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let connect = format!("target remote {}", listener.local_addr()?);
    let elf = elf.map(Path::to_string_lossy);
    let mut words = vec!["gdb-multiarch", "-ex", &connect];
    words.extend(elf.as_deref());
    eprintln!("leveret-sim: waiting for: {}", shell_words::join(words));
    Ok(listener.accept()?.0)
}

impl Debuggee<'_> {
    fn obey(&mut self, connection: TcpStream) -> Stop {
        match GdbStub::new(connection).run_blocking::<Self>(self) {
            Ok(DisconnectReason::Kill) => {
                let killed = || Stop::Break("gdb ended the program".to_owned());
                return self.end.take().unwrap_or_else(killed);
            }
            Ok(_) => {}
            Err(error) => eprintln!("leveret-sim: lost gdb, so the program runs on: {error}"),
        }
        self.run.kernel.machine().heed_breakpoints(false);
        let raised = self.trap.take().map_or(Ok(()), |trap| self.run.raise(trap));
        let end = self.end.take().or(raised.err());
        end.unwrap_or_else(|| self.run.run_to_end())
    }

    /// Runs for a moment, and gives the reason to stop if there is one.
    fn advance(&mut self) -> Result<Option<Reason>, Stop> {
        if let Some(trap) = self.trap.take() {
            self.run.raise(trap)?;
        }
        let thread = self.run.next_thread()?;
        self.latest = thread;
        // The kernel decides who runs. So the others cannot stand still, but they pass breakpoints.
        let is_watched = !self.is_locked || self.resumed.contains(&thread);
        self.run.kernel.machine().heed_breakpoints(is_watched);
        let is_stepping = self.stepping == Some(thread);
        let pause = self
            .run
            .advance(if is_stepping { Ticks(1) } else { SLICE })?;
        Ok(match pause {
            Pause::Breakpoint => Some(Reason::SwBreak(tid(thread))),
            Pause::Trap(trap) => {
                self.trap = Some(trap);
                Some(self.signal(match trap {
                    Trap::Read(_) | Trap::Write(_) | Trap::Fetch(_) => Signal::SIGSEGV,
                    Trap::Misaligned(_) => Signal::SIGBUS,
                    _ => Signal::SIGILL,
                }))
            }
            Pause::Passing => is_stepping.then(|| self.signal(Signal::SIGTRAP)),
        })
    }

    fn signal(&self, signal: Signal) -> Reason {
        let mut live = self.run.kernel.live_threads();
        let thread = live.find(|&thread| thread == self.latest);
        let thread = thread.or_else(|| self.run.kernel.live_threads().next());
        let tid = tid(thread.unwrap_or(self.latest));
        Reason::SignalWithThread { tid, signal }
    }

    /// A run that ends badly first stops where it is, so that its threads can be looked at.
    fn next_reason(&mut self) -> Option<Reason> {
        if let Some(stop) = &self.end {
            return Some(Reason::Exited(stop.status()));
        }
        self.advance()
            .unwrap_or_else(|stop| match self.end.insert(stop) {
                Stop::Exit(status) => Some(Reason::Exited(*status)),
                _ => Some(self.signal(Signal::SIGABRT)),
            })
    }
}

impl BlockingEventLoop for Debuggee<'_> {
    type Target = Self;
    type Connection = TcpStream;
    type StopReason = Reason;

    fn wait_for_stop_reason(
        debuggee: &mut Self,
        connection: &mut TcpStream,
    ) -> Result<Event<Reason>, WaitForStopReasonError<&'static str, io::Error>> {
        loop {
            if let Some(reason) = (0..SLICES_PER_LOOK).find_map(|_| debuggee.next_reason()) {
                return Ok(Event::TargetStopped(reason));
            }
            let next = ConnectionExt::peek(connection).map_err(WaitForStopReasonError::Connection);
            if next?.is_some() {
                let byte = ConnectionExt::read(connection);
                return Ok(Event::IncomingData(
                    byte.map_err(WaitForStopReasonError::Connection)?,
                ));
            }
        }
    }

    fn on_interrupt(debuggee: &mut Self) -> Result<Option<Reason>, &'static str> {
        Ok(Some(debuggee.signal(Signal::SIGINT)))
    }
}
