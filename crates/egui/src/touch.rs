//! The stylus, as egui's pointer.

use egui::{Modifiers, PointerButton, Pos2, pos2};
use leveret::input::Event;

#[derive(Default)]
pub(crate) struct Stylus {
    /// Where it is, while it is down.
    position: Option<Pos2>,
}

impl Stylus {
    pub(crate) fn is_down(&self) -> bool {
        self.position.is_some()
    }

    /// Adds what `event` means to egui, and tells whether it meant anything. A point is `zoom` pixels.
    pub(crate) fn translate(
        &mut self,
        event: Event,
        zoom: f32,
        events: &mut Vec<egui::Event>,
    ) -> bool {
        match event {
            Event::Touched { x, y } | Event::Dragged { x, y } => {
                let position = pos2(x.into(), y.into()) / zoom;
                events.push(egui::Event::PointerMoved(position));
                if self.position.replace(position).is_none() {
                    events.push(button(position, true));
                }
            }
            Event::Lifted => {
                events.extend(self.position.take().map(|position| button(position, false)));
                events.push(egui::Event::PointerGone);
            }
            _ => return false,
        }
        true
    }
}

fn button(pos: Pos2, pressed: bool) -> egui::Event {
    egui::Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    }
}
