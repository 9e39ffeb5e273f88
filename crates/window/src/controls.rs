//! Turns the keys and the mouse into what the player does to the console.

use std::mem;

use leveret_sim::front_end::{Button, Event, STICK_REACH, Scene};
use miniquad::KeyCode;

use crate::keys::{self, Command, StickKeys};

const BOTTOM_SCREEN_SIZE: [i32; 2] = [320, 240];
/// Each axis of a stick that is pushed into a corner: its reach, over the root of 2.
const DIAGONAL_REACH: i16 = 110;

/// What the window shows beside the screens.
pub struct Status {
    /// A keyboard's text is as it has been typed so far.
    pub scene: Scene,
    pub shows_keys: bool,
    pub is_lid_shut: bool,
    pub is_wifi_off: bool,
    pub is_card_out: bool,
    pub is_closing: bool,
}

pub struct Controls {
    pub status: Status,
    /// As the model last told it.
    reported_scene: Scene,
    /// The keys that are down, and whether the console knows of each.
    down: Vec<(KeyCode, bool)>,
    stylus: Option<[u16; 2]>,
    events: Vec<Event>,
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            status: Status {
                scene: Scene::Program,
                shows_keys: false,
                is_lid_shut: false,
                is_wifi_off: false,
                is_card_out: false,
                is_closing: false,
            },
            reported_scene: Scene::Program,
            down: Vec::new(),
            stylus: None,
            events: Vec::new(),
        }
    }
}

impl Controls {
    pub fn take_events(&mut self) -> Vec<Event> {
        mem::take(&mut self.events)
    }

    pub fn enter(&mut self, scene: Scene) {
        if scene != self.reported_scene {
            self.reported_scene = scene.clone();
            self.status.scene = scene;
        }
    }

    /// A key that is held comes here again each time that it repeats.
    pub fn press(&mut self, key: KeyCode) {
        let is_repeat = self.down.iter().any(|&(other, _)| other == key);
        let is_for_console = self.status.scene == Scene::Program;
        if !is_repeat {
            self.down.push((key, is_for_console));
        }
        match (keys::command(key), &mut self.status.scene, key) {
            (_, Scene::Keyboard(prompt), KeyCode::Backspace) => _ = prompt.text.pop(),
            _ if is_repeat => {}
            (Some(command), ..) => self.obey(command),
            (_, Scene::Keyboard(prompt), KeyCode::Enter | KeyCode::KpEnter) => {
                let text = prompt.text.clone();
                self.answer(Event::Type(text));
            }
            (_, Scene::Keyboard(_), KeyCode::Escape) => self.answer(Event::Cancel),
            (_, Scene::Program, _) => self.report(key, Event::Hold),
            _ => {}
        }
    }

    pub fn release(&mut self, key: KeyCode) {
        let place = self.down.iter().position(|&(other, _)| other == key);
        if let Some((_, true)) = place.map(|place| self.down.remove(place)) {
            self.report(key, Event::Release);
        }
    }

    pub fn release_all(&mut self) {
        while let Some(&(key, _)) = self.down.first() {
            self.release(key);
        }
        self.lift_stylus();
    }

    pub fn type_text(&mut self, text: &str) {
        // The key that asked for the keyboard may still be down, and repeating.
        let is_left_over = self.down.last().is_some_and(|&(key, is_for_console)| {
            is_for_console
                && keys::button(key).is_some()
                && text.eq_ignore_ascii_case(&format!("{key:?}"))
        });
        if let (Scene::Keyboard(prompt), false) = (&mut self.status.scene, is_left_over) {
            prompt.text = prompt.admit(&(prompt.text.clone() + text));
        }
    }

    fn answer(&mut self, answer: Event) {
        self.events.push(answer);
        // The next keyboard may be the same as this one, and come within a frame.
        self.reported_scene = Scene::Program;
        self.status.scene = Scene::Program;
    }

    fn obey(&mut self, command: Command) {
        let flip = |switch: &mut bool| {
            *switch = !*switch;
            *switch
        };
        let status = &mut self.status;
        self.events.push(match command {
            Command::List => {
                flip(&mut status.shows_keys);
                return;
            }
            Command::Home => Event::Home,
            Command::Power => Event::Power,
            Command::Lid => Event::LidShut(flip(&mut status.is_lid_shut)),
            Command::Wifi => Event::WifiOff(flip(&mut status.is_wifi_off)),
            Command::Card => Event::CardOut(flip(&mut status.is_card_out)),
            Command::Screenshot => Event::Screenshot,
        });
    }

    fn report(&mut self, key: KeyCode, button_event: fn(Button) -> Event) {
        let event = match keys::button(key) {
            Some(button) => button_event(button),
            None if keys::CIRCLE_PAD.contains(&key) => Event::Circle(self.stick(keys::CIRCLE_PAD)),
            None if keys::C_STICK.contains(&key) => Event::CStick(self.stick(keys::C_STICK)),
            None => return,
        };
        self.events.push(event);
    }

    fn stick(&self, keys: StickKeys) -> [i16; 2] {
        let [up, left, down, right] = keys.map(|key| i16::from(self.down.contains(&(key, true))));
        let direction = [right - left, up - down];
        let reach = match direction.contains(&0) {
            true => STICK_REACH,
            false => DIAGONAL_REACH,
        };
        direction.map(|axis| axis * reach)
    }

    pub fn lower_stylus(&mut self, place: [i32; 2]) {
        let pixel = nearest_pixel(place);
        if pixel.map(i32::from) == place && self.status.scene == Scene::Program {
            self.stylus = Some(pixel);
            self.events.push(Event::Touch(pixel));
        }
    }

    /// A stylus that is dragged off the screen stays at its edge.
    pub fn move_stylus(&mut self, place: [i32; 2]) {
        let pixel = nearest_pixel(place);
        if self.stylus.is_none_or(|before| before == pixel) {
            return;
        }
        self.stylus = Some(pixel);
        // A mouse reports far more often than the console samples. The first touch stays.
        if let [.., Event::Touch(_), Event::Touch(_)] = self.events[..] {
            self.events.pop();
        }
        self.events.push(Event::Touch(pixel));
    }

    pub fn lift_stylus(&mut self) {
        self.events.extend(self.stylus.take().map(|_| Event::Lift));
    }
}

fn nearest_pixel(place: [i32; 2]) -> [u16; 2] {
    [0, 1].map(|axis| place[axis].clamp(0, BOTTOM_SCREEN_SIZE[axis] - 1) as u16)
}

#[cfg(test)]
mod tests {
    use leveret_sim::front_end::Prompt;

    use super::*;

    fn keyboard() -> Scene {
        Scene::Keyboard(Prompt {
            hint: String::new(),
            text: "ab".into(),
            limit: 3,
            is_number_pad: false,
            is_password: false,
        })
    }

    #[test]
    fn a_repeat_does_nothing_and_a_lost_focus_lets_everything_go() {
        let mut controls = Controls::default();
        for key in [
            KeyCode::A,
            KeyCode::A,
            KeyCode::F5,
            KeyCode::F5,
            KeyCode::E,
            KeyCode::S,
        ] {
            controls.press(key);
        }
        controls.release_all();
        let expected = [
            Event::Hold(Button::A),
            Event::WifiOff(true),
            Event::Circle([0, 156]),
            Event::Circle([-110, 110]),
            Event::Release(Button::A),
            Event::Circle([-156, 0]),
            Event::Circle([0, 0]),
        ];
        assert_eq!(controls.take_events(), expected);
    }

    #[test]
    fn the_keys_that_open_and_confirm_the_keyboard_do_nothing_else() {
        let mut controls = Controls::default();
        controls.press(KeyCode::Y);
        controls.enter(keyboard());
        controls.type_text("y");
        controls.release(KeyCode::Y);
        controls.press(KeyCode::Backspace);
        controls.enter(keyboard());
        controls.type_text("éyz");
        controls.press(KeyCode::Enter);
        controls.enter(Scene::Program);
        controls.press(KeyCode::Enter);
        controls.release_all();
        let expected = [
            Event::Hold(Button::Y),
            Event::Release(Button::Y),
            Event::Type("aéy".into()),
        ];
        assert_eq!(controls.take_events(), expected);
    }

    #[test]
    fn the_keyboard_goes_away_if_the_model_takes_the_answer_within_a_frame() {
        let mut controls = Controls::default();
        controls.enter(keyboard());
        controls.press(KeyCode::Enter);
        controls.enter(Scene::Program);
        assert!(controls.status.scene == Scene::Program);
    }

    #[test]
    fn the_stylus_comes_down_only_on_the_screen_and_stays_on_it() {
        let mut controls = Controls::default();
        controls.lower_stylus([5, -1]);
        controls.move_stylus([5, 5]);
        controls.lift_stylus();
        controls.lower_stylus([1, 2]);
        controls.move_stylus([3, 4]);
        controls.move_stylus([999, -9]);
        controls.lift_stylus();
        let expected = [Event::Touch([1, 2]), Event::Touch([319, 0]), Event::Lift];
        assert_eq!(controls.take_events(), expected);
    }
}
