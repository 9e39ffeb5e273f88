//! Waiting for any of several sockets.

use super::{CLIENT, Returned, Session, SocketNumber};
use crate::horizon::ipc::{ProcessId, Static, StaticMut};
use crate::{Result, commands};

commands! {
    struct Poll<'a> = 0x0014_0084, "cannot wait for the sockets" {
        count: u32,
        millis: u32,
        client: ProcessId,
        questions: Static<'a, 10>,
        answers: StaticMut<'a, 0>,
    } -> i32;
}

const READABLE: u32 = 0x01;
/// 3dbrew has the first of the two bits, and libctru's programs use the second.
const WRITABLE: u32 = 0x08 | 0x10;

/// What a socket is wanted for, or is ready for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Events {
    pub(crate) read: bool,
    pub(crate) write: bool,
}

/// The socket, the events wanted and the events found, as the service reads them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct PollEntry([[u8; 4]; 3]);

impl PollEntry {
    pub(crate) const UNUSED: Self = Self([[0; _]; _]);

    pub(crate) fn new(socket: SocketNumber, wanted: Events) -> Self {
        let bits = u32::from(wanted.read) * READABLE + u32::from(wanted.write) * WRITABLE;
        Self([socket.0, bits, 0].map(u32::to_le_bytes))
    }

    /// Sources disagree on the other bits, so each means "try both again".
    pub(crate) fn found(&self) -> Events {
        let bits = u32::from_le_bytes(self.0[2]);
        Events {
            read: bits & !WRITABLE != 0,
            write: bits & !READABLE != 0,
        }
    }
}

impl Session {
    /// Blocks until a socket is ready, or for `millis`. There must be 1 to 64 questions, and as
    /// many answers.
    pub(crate) fn poll(
        &self,
        questions: &[PollEntry],
        answers: &mut [PollEntry],
        millis: u32,
    ) -> Result<()> {
        assert!(questions.len() == answers.len());
        let (count, bytes) = (questions.len() as u32, size_of_val(questions));
        // SAFETY: an entry is nothing but bytes, and any bytes are an entry.
        let (questions, answers) = unsafe {
            (
                core::slice::from_raw_parts(questions.as_ptr().cast(), bytes),
                core::slice::from_raw_parts_mut(answers.as_mut_ptr().cast(), bytes),
            )
        };
        let request = Poll {
            count,
            millis,
            client: CLIENT,
            questions: Static(questions),
            answers: StaticMut(answers),
        };
        self.call(request)?.status()
    }

    /// Whether `socket` has something to read or accept, or gets it within `millis`.
    pub(crate) fn is_readable(&self, socket: SocketNumber, millis: u32) -> Result<bool> {
        let (read, write) = (true, false);
        Ok(self.poll_one(socket, Events { read, write }, millis)?.read)
    }

    pub(super) fn is_writable(&self, socket: SocketNumber) -> Result<bool> {
        let (read, write) = (false, true);
        Ok(self.poll_one(socket, Events { read, write }, 0)?.write)
    }

    fn poll_one(&self, socket: SocketNumber, wanted: Events, millis: u32) -> Result<Events> {
        let mut answers = [PollEntry::UNUSED];
        self.poll(&[PollEntry::new(socket, wanted)], &mut answers, millis)?;
        Ok(answers[0].found())
    }
}
