//! The system's window, and its events.

use std::time::{Duration, Instant};
use std::{panic, process, thread};

use leveret_sim::front_end::{Colour, Event, HEIGHT, WIDTH};
use miniquad::conf::{Conf, LinuxBackend, Platform};
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, window};

use crate::canvas::Canvas;
use crate::controls::Controls;
use crate::layout::Layout;
use crate::link::Link;
use crate::renderer::Renderer;
use crate::{is_set, overlay, warn};

const FIRST_SCALE: usize = 2;
/// A little over a frame. Where the display does not pace the drawing, the model's frames do.
const LONGEST_WAIT: Duration = Duration::from_millis(25);
/// So that a double click is not taken for an order to kill.
const TIME_TO_RESPOND: Duration = Duration::from_secs(2);
/// The model's status for a program that has frozen the console.
const FROZEN: i32 = 71;

/// miniquad panics if it cannot open a window. Caught in the hook, that works with `panic = "abort"` too.
pub fn report_failure_to(link: Link) {
    let (window_thread, usual_hook) = (thread::current().id(), panic::take_hook());
    panic::set_hook(Box::new(move |info| {
        if thread::current().id() != window_thread {
            return usual_hook(info);
        }
        let cause = info.payload_as_str().unwrap_or("no reason is known");
        link.fail(format!("the display or its OpenGL is unusable ({cause})"))
    }));
}

/// Returns only if the window is lost or never opens, and says why.
pub fn show(title: String, link: Link) -> &'static str {
    let linux_backend = match (is_set("DISPLAY"), is_set("WAYLAND_DISPLAY")) {
        (false, false) if cfg!(target_os = "linux") => return "there is no display",
        (false, true) => LinuxBackend::WaylandOnly,
        _ => LinuxBackend::X11Only,
    };
    let conf = Conf {
        window_title: title,
        window_width: (FIRST_SCALE * WIDTH) as i32,
        window_height: (FIRST_SCALE * HEIGHT) as i32,
        // Otherwise the system would stretch the picture by a fraction.
        high_dpi: true,
        icon: None,
        platform: Platform {
            linux_backend,
            linux_wm_class: "leveret",
            ..Platform::default()
        },
        ..Conf::default()
    };
    miniquad::start(conf, move || Box::new(Window::new(link)));
    "the system has taken it away"
}

struct Window {
    link: Link,
    renderer: Renderer,
    controls: Controls,
    screens: Vec<Colour>,
    first_close: Option<Instant>,
}

impl Window {
    fn new(link: Link) -> Self {
        let renderer = Renderer::new();
        link.announce_opening();
        Self {
            link,
            renderer,
            controls: Controls::default(),
            screens: vec![[0; 3]; WIDTH * HEIGHT],
            first_close: None,
        }
    }
}

fn layout() -> Layout {
    let (width, height) = window::screen_size();
    Layout::fitting(width as i32, height as i32)
}

impl EventHandler for Window {
    fn update(&mut self) {
        self.link.send(self.controls.take_events());
        if let Some(view) = self.link.next_view(LONGEST_WAIT) {
            self.screens = view.pixels;
            self.controls.enter(view.scene);
        }
    }

    fn draw(&mut self) {
        let mut canvas = Canvas(self.screens.clone());
        overlay::draw(&mut canvas, &self.controls.status);
        self.renderer.draw(&canvas, layout());
    }

    fn key_down_event(&mut self, key: KeyCode, modifiers: KeyMods, _is_repeat: bool) {
        if is_shortcut(modifiers) && key == KeyCode::V {
            let pasted = window::clipboard_get().unwrap_or_default();
            self.controls.type_text(&pasted);
        } else if !is_shortcut(modifiers) && !modifiers.alt {
            self.controls.press(key);
        }
    }

    fn key_up_event(&mut self, key: KeyCode, _: KeyMods) {
        self.controls.release(key);
    }

    fn char_event(&mut self, character: char, modifiers: KeyMods, _is_repeat: bool) {
        // macOS gives its arrows and function keys these codes.
        let is_function_key = ('\u{F700}'..='\u{F8FF}').contains(&character);
        if !is_shortcut(modifiers) && !is_function_key {
            self.controls.type_text(&character.to_string());
        }
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        if button == MouseButton::Left {
            self.controls.lower_stylus(layout().on_bottom_screen(x, y));
        }
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.controls.move_stylus(layout().on_bottom_screen(x, y));
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, _: f32, _: f32) {
        if button == MouseButton::Left {
            self.controls.lift_stylus();
        }
    }

    // It also comes when the focus is lost, after which no key would be reported as let go.
    fn window_minimized_event(&mut self) {
        self.controls.release_all();
    }

    fn quit_requested_event(&mut self) {
        window::cancel_quit();
        let since = *self.first_close.get_or_insert_with(Instant::now);
        if since.elapsed() > TIME_TO_RESPOND && self.link.is_close_ignored() {
            warn("the program was ended by force: it neither waits nor calls the kernel");
            process::exit(FROZEN);
        }
        self.link.send(self.controls.take_events());
        self.link.send([Event::Close]);
        self.controls.status.is_closing = true;
    }
}

/// Windows reports AltGr, which types characters, as Ctrl and Alt.
fn is_shortcut(modifiers: KeyMods) -> bool {
    modifiers.logo || modifiers.ctrl && !modifiers.alt
}
