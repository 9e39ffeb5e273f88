//! The two screens, as the person sees them.

use std::path::Path;

use super::framebuffer::{Framebuffer, capture_record};
use crate::machine::Machine;
use crate::picture::{self, Picture, Screen};
use crate::services::System;
use crate::time::Ticks;

#[derive(Clone, Copy)]
pub(super) struct Display {
    pub framebuffer: Option<Framebuffer>,
    pub frames: u32,
    /// Off only until the first client since boot has set the hardware up.
    pub is_clocked: bool,
}

impl Default for Display {
    fn default() -> Self {
        Self {
            framebuffer: None,
            frames: 0,
            is_clocked: true,
        }
    }
}

impl<M: Machine> System<M> {
    pub(in crate::services) fn are_screens_lit(&self) -> bool {
        let gsp = &self.world.gsp;
        gsp.has_right() && !gsp.is_forced_black
    }

    pub(in crate::services) fn picture_on(&self, screen: Screen) -> Picture {
        let framebuffer = self.world.gsp.displays[screen as usize].framebuffer;
        if let Some(backdrop) = self.keyboard_backdrop()
            && let Some((framebuffer, record)) = framebuffer.zip(self.expected_capture_record())
        {
            let offset = record[2 + 3 * screen as usize];
            return framebuffer.picture_in_capture(&backdrop[offset as usize..]);
        }
        match framebuffer {
            Some(framebuffer) if self.are_screens_lit() => framebuffer.picture(&self.pages),
            _ => Picture::black(screen),
        }
    }

    /// What the screen will show at `moment`, if no thread runs until then.
    pub(in crate::services) fn picture_at(&self, screen: Screen, moment: Ticks) -> Picture {
        match self.framebuffer_due_by(screen, moment) {
            Some(framebuffer) if self.are_screens_lit() => framebuffer.picture(&self.pages),
            _ => self.picture_on(screen),
        }
    }

    fn pictures(&self) -> [Picture; 2] {
        Screen::BOTH.map(|screen| self.picture_on(screen))
    }

    /// Call it before the screens go dark.
    pub(super) fn keep_last_picture(&mut self) {
        if self.world.gsp.final_screenshot.is_some() && self.are_screens_lit() {
            self.world.gsp.last_lit = Some(self.pictures());
        }
    }

    /// Does nothing to screens that are the menu's.
    pub(in crate::services) fn force_screens_black(&mut self) {
        self.keep_last_picture();
        let gsp = &mut self.world.gsp;
        gsp.is_forced_black |= gsp.has_right();
    }

    pub(in crate::services) fn save_screenshot(&self, file: &Path) -> Result<(), String> {
        picture::save(&self.pictures(), file)
    }

    pub(in crate::services) fn save_final_screenshot(&mut self) -> Result<(), String> {
        // A console goes on to the next vblank after a crash. A bad record leaves the old picture.
        let _ = self.show_presented_frames();
        self.keep_last_picture();
        let gsp = &mut self.world.gsp;
        match (gsp.final_screenshot.take(), gsp.last_lit.take()) {
            (Some(file), Some(pictures)) => picture::save(&pictures, &file),
            (Some(file), None) => self.save_screenshot(&file),
            (None, _) => Ok(()),
        }
    }

    /// What the menu must be told about the program's screens, if it has any.
    pub(in crate::services) fn expected_capture_record(&self) -> Option<[u32; 8]> {
        let [top, bottom] = self.world.gsp.displays;
        Some(capture_record(top.framebuffer?, bottom.framebuffer?))
    }

    /// As the control port reports it.
    pub(in crate::services) fn screen_status(&self) -> Vec<u32> {
        let gsp = &self.world.gsp;
        let [top, bottom] = gsp.displays;
        vec![
            gsp.has_right().into(),
            gsp.relay.is_some().into(),
            self.are_screens_lit().into(),
            gsp.vblanks as u32,
            top.frames,
            bottom.frames,
        ]
    }
}
