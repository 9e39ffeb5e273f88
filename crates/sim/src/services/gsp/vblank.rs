//! What happens in GSP's shared memory at the end of each frame.

use super::framebuffer::Framebuffer;
use crate::machine::Machine;
use crate::picture::Screen;
use crate::result::stop_run;
use crate::services::System;
use crate::switches::Switch;
use crate::time::Ticks;

pub(in crate::services) const FRAME: Ticks = Ticks(4_481_136);

const QUEUE_SIZE: u32 = 0x40;
const QUEUE_ENTRIES: u32 = 0x0C;
const QUEUE_LENGTH: u32 = 0x34;
const MOST_WAITING_VBLANKS: u8 = 0x20;
const SKIP_VBLANKS: u8 = 1;
const TOP_VBLANK: u8 = 2;

const FRAMEBUFFERS: u32 = 0x200;
const RECORD_SIZE: u32 = 7 * 4;

impl<M: Machine> System<M> {
    fn gets_vblanks(&self) -> bool {
        let gsp = &self.world.gsp;
        gsp.relay.is_some()
            && gsp.displays.iter().all(|display| display.is_clocked)
            && (gsp.has_right() || self.switches.is_on(Switch::VblankNeedsNoRight))
    }

    /// The next vblank, if anything could notice it at that moment.
    pub(in crate::services) fn next_noticed_vblank(&self, is_busy: bool) -> Option<Ticks> {
        let gsp = &self.world.gsp;
        let event = gsp.relay.as_ref()?.event;
        (self.gets_vblanks() && (is_busy || self.is_awaited(event))).then(|| gsp.beat.next())
    }

    pub(in crate::services) fn deliver_due_vblanks(&mut self) -> Result<(), String> {
        let due = self.world.gsp.beat.advance(self.now);
        if due == 0 || !self.gets_vblanks() {
            return Ok(());
        }
        self.world.gsp.vblanks += due;
        self.show_presented_frames()?;
        for _ in 0..due.min(MOST_WAITING_VBLANKS.into()) {
            for screen in Screen::BOTH {
                self.queue_vblank(screen)?;
            }
        }
        Ok(())
    }

    fn framebuffers_offset(&self, screen: Screen) -> u32 {
        FRAMEBUFFERS + 0x80 * self.world.gsp.client_index + 0x40 * screen as u32
    }

    /// The record of a frame that has been presented, and waits for a vblank.
    fn presented_record(&self, screen: Screen) -> Result<Option<[u32; 7]>, String> {
        let gsp = &self.world.gsp;
        if !gsp.has_right() || gsp.relay.is_none() {
            return Ok(None);
        }
        let offset = self.framebuffers_offset(screen);
        let [header] = self.read_shared(gsp.block, offset);
        match header.to_le_bytes() {
            [_, 0, ..] => Ok(None),
            [index @ (0 | 1), 1, ..] => {
                let record = offset + 4 + RECORD_SIZE * u32::from(index);
                Ok(Some(self.read_shared(gsp.block, record)))
            }
            _ => stop_run!("the framebuffers' header {header:#x} has a byte above 1"),
        }
    }

    /// The frame that a vblank up to `moment` will have shown, once it is caught up with.
    pub(super) fn framebuffer_due_by(&self, screen: Screen, moment: Ticks) -> Option<Framebuffer> {
        let is_due = self.gets_vblanks() && self.world.gsp.beat.next() <= moment;
        let record = self.presented_record(screen).ok()?.filter(|_| is_due)?;
        Framebuffer::from_record(screen, record, &self.pages).ok()
    }

    pub(super) fn show_presented_frames(&mut self) -> Result<(), String> {
        for screen in Screen::BOTH {
            let Some(record) = self.presented_record(screen)? else {
                continue;
            };
            self.show(screen, record)?;
            let (block, offset) = (self.world.gsp.block, self.framebuffers_offset(screen));
            let [header] = self.read_shared(block, offset);
            self.write_shared(block, offset, &[header & !0xFF00]);
        }
        Ok(())
    }

    pub(super) fn show(&mut self, screen: Screen, record: [u32; 7]) -> Result<(), String> {
        let display = &mut self.world.gsp.displays[screen as usize];
        display.framebuffer = Some(Framebuffer::from_record(screen, record, &self.pages)?);
        display.frames += 1;
        if let Some(timeline) = &mut self.timeline {
            timeline.show_frame(format!("{screen:?} frame"), self.now);
        }
        self.note_progress();
        Ok(())
    }

    fn queue_vblank(&mut self, screen: Screen) -> Result<(), String> {
        let gsp = &self.world.gsp;
        let (block, queue) = (gsp.block, QUEUE_SIZE * gsp.client_index);
        let [header] = self.read_shared(block, queue);
        let [position, count, overflowed, flags] = header.to_le_bytes();
        if u32::from(position) >= QUEUE_LENGTH || u32::from(count) > QUEUE_LENGTH {
            stop_run!("the interrupt queue's header {header:#x} points beyond its 0x34 entries");
        }
        if count >= MOST_WAITING_VBLANKS || flags & SKIP_VBLANKS != 0 {
            return Ok(());
        }
        if let Some(relay) = &gsp.relay {
            self.set_event(relay.event);
        }
        let entry = queue + QUEUE_ENTRIES + u32::from(position + count) % QUEUE_LENGTH;
        self.write_shared_bytes(block, entry, &[TOP_VBLANK + screen as u8]);
        self.write_shared_bytes(block, queue, &[position, count + 1, overflowed, flags]);
        Ok(())
    }
}
