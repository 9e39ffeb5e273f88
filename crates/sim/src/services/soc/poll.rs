//! poll.

use super::Sockets;
use super::wire::returning;
use crate::result::stop_run;
use crate::services::{Answer, Request};
use crate::switches::{Switch, Switches};
use crate::time::Ticks;

pub(super) const POLL: u32 = 0x0014_0084;

const ENTRY_SIZE: u32 = 12;
/// As many as there can be sockets.
const MOST_ENTRIES: u32 = 64;

const READABLE: u32 = 0x01;
const WRITABLE: u32 = 0x08;
const INVALID_SOCKET: u32 = 0x20;
// As Azahar reports them.
const ERROR: u32 = 0x20;
const HANG_UP: u32 = 0x40;

impl Sockets {
    pub(super) fn poll(
        &self,
        request: &Request,
        now: Ticks,
        switches: Switches,
    ) -> Result<Answer, String> {
        let message = request.message;
        let (count, milliseconds) = (message.words[0], message.words[1].cast_signed());
        if !(1..=MOST_ENTRIES).contains(&count) {
            stop_run!("poll is known to work with 1 to {MOST_ENTRIES} entries, not {count}");
        }
        let Ok(milliseconds) = u64::try_from(milliseconds) else {
            stop_run!(
                "poll's timeout is {milliseconds}, and no source says what a negative one does"
            );
        };
        let mut array = message
            .sized_static_buffer(10, count * ENTRY_SIZE)?
            .to_vec();
        let mut ready = 0;
        for [socket, wanted, returned] in array.as_chunks_mut().0.as_chunks_mut().0 {
            let (socket, wanted) = (u32::from_le_bytes(*socket), u32::from_le_bytes(*wanted));
            if socket.cast_signed() < 0 {
                stop_run!("poll lists a negative socket, and sources disagree on what that does");
            }
            let events = self.events(socket, wanted, switches);
            ready += u32::from(events != 0);
            *returned = events.to_le_bytes();
        }
        let deadline = request.first_offered + Ticks::from_micros(milliseconds * 1000);
        if now < deadline && (ready == 0 || switches.is_on(Switch::PollWaitsOutItsTimeout)) {
            return Ok(self.postpone("poll blocks".to_owned(), Some(deadline)));
        }
        Ok(Answer::at_once(
            returning(message, Ok(ready)).with_static(0, array),
        ))
    }

    fn events(&self, number: u32, wanted: u32, switches: Switches) -> u32 {
        let Ok(id) = self.socket(number) else {
            return INVALID_SOCKET;
        };
        let socket = &self.network[id];
        let has_failed = socket.require_alive().is_err();
        if has_failed && switches.is_on(Switch::FailedSocketIsNeverReady) {
            return 0;
        }
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        let ready =
            bit(socket.is_readable(), READABLE) | bit(self.network.is_writable(id), WRITABLE);
        let shows_failure = has_failed && !switches.is_on(Switch::NoErrorBits);
        ready & wanted | bit(shows_failure, ERROR | HANG_UP)
    }
}
