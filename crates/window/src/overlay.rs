//! What the window draws itself: the list of keys, and stand-ins for the menu and the keyboard.

use leveret_sim::front_end::{BOTTOM_SCREEN_CORNER, Colour, HEIGHT, Prompt, Scene, WIDTH};

use crate::canvas::{Canvas, LINE_HEIGHT, wrap};
use crate::controls::Status;
use crate::keys;

const PANEL: Colour = [0x20, 0x28, 0x38];
const TEXT: Colour = [0xF0; 3];
const FAINT: Colour = [0xA0; 3];
const ACCENT: Colour = [0xFF, 0xC0, 0x40];

const MARGIN: usize = BOTTOM_SCREEN_CORNER[0];
const BOTTOM_SCREEN: usize = BOTTOM_SCREEN_CORNER[1];
const PADDING: usize = 10;
const TEXT_WIDTH: usize = WIDTH - 2 * (MARGIN + PADDING);
const MOST_TYPED_LINES: usize = 10;

pub fn draw(canvas: &mut Canvas, status: &Status) {
    draw_margins(canvas, status);
    match &status.scene {
        _ if status.is_closing => draw_panel(canvas, &[("The program is closing.", TEXT)]),
        Scene::Program => {}
        Scene::Menu => draw_panel(
            canvas,
            &[("HOME Menu", ACCENT), ("F2 returns to the program.", TEXT)],
        ),
        Scene::Sleep => draw_panel(
            canvas,
            &[("The console sleeps.", ACCENT), ("F4 opens the lid.", TEXT)],
        ),
        Scene::Keyboard(prompt) => draw_keyboard(canvas, prompt),
    }
    if status.shows_keys {
        draw_keys(canvas);
    }
}

/// Beside the bottom screen, so that they hide nothing.
fn draw_margins(canvas: &mut Canvas, status: &Status) {
    let mut note = |left, row, words: [&str; 2], colour| {
        for (line, word) in (3 * row..).zip(words) {
            canvas.write(word, [left, BOTTOM_SCREEN + 6 + line * LINE_HEIGHT], colour);
        }
    };
    note(5, 0, ["F1:", "keys"], FAINT);
    let switches = [
        (status.is_lid_shut, ["Lid", "shut"]),
        (status.is_wifi_off, ["Wi-Fi", "off"]),
        (status.is_card_out, ["Card", "out"]),
    ];
    for (row, (is_shown, words)) in switches.into_iter().enumerate() {
        if is_shown {
            note(WIDTH - MARGIN + 5, row, words, ACCENT);
        }
    }
}

/// At the foot of the bottom screen.
fn draw_panel(canvas: &mut Canvas, lines: &[(&str, Colour)]) {
    let top = HEIGHT - 2 * PADDING - lines.len() * LINE_HEIGHT;
    canvas.fill(MARGIN..WIDTH - MARGIN, top..HEIGHT, PANEL);
    for (number, &(line, colour)) in lines.iter().enumerate() {
        let corner = [MARGIN + PADDING, top + PADDING + number * LINE_HEIGHT];
        canvas.write(line, corner, colour);
    }
}

fn draw_keyboard(canvas: &mut Canvas, prompt: &Prompt) {
    let typed = match prompt.is_password {
        true => "*".repeat(prompt.text.chars().count()),
        false => prompt.text.clone(),
    } + "_";
    let typed = wrap(&typed, TEXT_WIDTH);
    let latest = &typed[typed.len().saturating_sub(MOST_TYPED_LINES)..];
    let keys = match prompt.is_number_pad {
        true => "Type digits. Enter confirms, and Esc cancels.",
        false => "Type. Enter confirms, and Esc cancels.",
    };
    let hint = wrap(&prompt.hint, TEXT_WIDTH).into_iter();
    let mut lines: Vec<_> = hint.map(|line| (line, ACCENT)).collect();
    lines.extend(latest.iter().map(|&line| (line, TEXT)));
    lines.extend([("", FAINT), (keys, FAINT)]);
    draw_panel(canvas, &lines);
}

fn draw_keys(canvas: &mut Canvas) {
    canvas.fill(0..WIDTH, 0..BOTTOM_SCREEN, PANEL);
    for (number, (keys, meaning)) in keys::LIST.into_iter().enumerate() {
        let top = PADDING + number * (LINE_HEIGHT + 2);
        canvas.write(keys, [MARGIN, top], ACCENT);
        canvas.write(meaning, [MARGIN + 100, top], TEXT);
    }
}
