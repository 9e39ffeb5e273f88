//! The thread that draws: the conversation on the top screen, and the controls on the bottom one.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use leveret::input::Button;
use leveret::sync::Channel;
use leveret::{Result, println};
use leveret_egui::Gui;
use leveret_egui::egui::{self, Color32, RichText, TextEdit, Ui};

use crate::clients;

/// As many as fit on the top screen.
const SHOWN_MESSAGES: usize = 11;

static NEW_MESSAGES: Channel<Message, SHOWN_MESSAGES> = Channel::new();

#[derive(Clone, Copy)]
pub enum Author {
    Client(usize),
    Player,
    Program,
}

struct Message {
    text: String,
    colour: Color32,
}

/// Adds a message to the conversation. It never waits: any that it displaces would have scrolled away.
pub fn show(author: Author, text: String) {
    let (text, colour) = match author {
        Author::Client(number) => (format!("{number}: {text}"), Color32::WHITE),
        Author::Player => (format!("You: {text}"), Color32::LIGHT_GREEN),
        Author::Program => (text, Color32::LIGHT_BLUE),
    };
    let _ = NEW_MESSAGES.force_send(Message { text, colour });
    leveret_egui::request_repaint();
}

#[derive(Default)]
struct Chat {
    messages: VecDeque<Message>,
    draft: String,
}

pub fn run() -> Result<()> {
    let prints_timings = leveret::env::args().any(|argument| argument == "frames");
    let (mut gui, mut chat) = (Gui::new()?, Chat::default());
    for context in [gui.top_context(), gui.bottom_context()] {
        context.all_styles_mut(|style| style.spacing.button_padding = egui::vec2(10.0, 6.0));
    }
    while gui.wait()? && !gui.was_pressed(Button::Start) {
        let start = Instant::now();
        gui.bottom(|ui| chat.controls(ui));
        chat.take_new_messages();
        gui.top(|ui| chat.conversation(ui));
        if prints_timings {
            println!("frame: {} us", start.elapsed().as_micros());
        }
    }
    Ok(())
}

impl Chat {
    fn take_new_messages(&mut self) {
        while let Ok(message) = NEW_MESSAGES.try_recv() {
            if self.messages.len() == SHOWN_MESSAGES {
                self.messages.pop_front();
            }
            self.messages.push_back(message);
        }
    }

    fn conversation(&self, ui: &mut Ui) {
        ui.heading("Leveret chat");
        ui.separator();
        let font = egui::TextStyle::Body.resolve(ui.style());
        let (area, painter) = (ui.available_rect_before_wrap(), ui.painter());
        let lay_out = |message: &Message| {
            painter.layout(
                message.text.clone(),
                font.clone(),
                message.colour,
                area.width(),
            )
        };
        // The newest that fit, since a long one takes several rows.
        let mut room = area.height();
        let newest_first = self.messages.iter().rev().map(lay_out).take_while(|text| {
            room -= text.size().y + 2.0;
            room >= 0.0
        });
        let mut corner = area.min;
        for text in Vec::from_iter(newest_first).into_iter().rev() {
            let height = text.size().y + 2.0;
            painter.galley(corner, text, Color32::WHITE);
            corner.y += height;
        }
    }

    fn controls(&mut self, ui: &mut Ui) {
        ui.label(RichText::new(format!("Clients: {}", clients::count())).heading());
        ui.add_space(12.0);
        ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.draft).hint_text("Touch to write");
            ui.add(field.desired_width(240.0).margin(6.0));
            if ui.button("Send").clicked() && !self.draft.is_empty() {
                clients::reply(&std::mem::take(&mut self.draft));
            }
        });
        ui.add_space(12.0);
        ui.horizontal(|ui| {
            for answer in ["Hello!", "Yes", "No"] {
                if ui.button(answer).clicked() {
                    clients::reply(answer);
                }
            }
        });
        ui.add_space(12.0);
        let mut echoes = clients::ECHOES.load(Relaxed);
        ui.checkbox(&mut echoes, "Echo what clients send");
        clients::ECHOES.store(echoes, Relaxed);
        ui.add_space(12.0);
        ui.weak("Press START to leave");
    }
}
