//! A picture that is drawn in parts must be the one that a whole redraw gives.

use egui::{CentralPanel, Color32, Frame, RawInput, ScrollArea, Ui};

use super::*;

const PIXELS: usize = 400 * HEIGHT;
/// How far the list is scrolled in each frame.
const OFFSETS: [f32; 14] = [
    0.0, 0.0, 18.0, 36.0, 37.0, 90.0, 72.0, 71.0, 71.5, 82.5, 300.0, 310.0, 0.0, 5.0,
];

fn rows(ui: &mut Ui, numbers: Range<usize>) {
    for number in numbers {
        match number % 5 {
            0 => _ = ui.button(format!("Button {number}")),
            1 => _ = ui.label("A line that recurs"),
            2 => _ = ui.colored_label(Color32::YELLOW, "jump ".repeat(number)),
            _ => _ = ui.label(format!("Line {number}")),
        }
    }
}

fn list(ui: &mut Ui, frame: usize) {
    let list = ScrollArea::vertical().vertical_scroll_offset(OFFSETS[frame]);
    list.auto_shrink(false).show(ui, |ui| rows(ui, 0..40));
}

/// Gives the number of frames in which more than two lines of text were moved.
fn compare_with_whole_redraws(contents: impl Fn(&mut Ui, usize)) -> usize {
    let context = Context::default();
    let (mut in_parts, mut whole) = (Canvas::new(PIXELS), Canvas::new(PIXELS));
    let mut framebuffers = [vec![0; PIXELS], vec![0; PIXELS]];
    let mut scrolls = 0;
    for frame in 0..OFFSETS.len() {
        let input = RawInput {
            screen_rect: Some(whole.rect()),
            ..RawInput::default()
        };
        let output = context.run_ui(input, |ui| contents(ui, frame));
        let before = in_parts.damage.shapes().to_vec();
        (whole.damage, whole.stale) = Default::default();
        for canvas in [&mut in_parts, &mut whole] {
            canvas.paint(&context, output.shapes.clone(), &output.textures_delta, 1.0);
        }
        let scroll = Scroll::find(&before, in_parts.damage.shapes(), whole.rect());
        scrolls += usize::from(scroll.is_some_and(|scroll| scroll.rows.len() > 40));

        let (shown, mut expected) = (&mut framebuffers[frame % 2], vec![0; PIXELS]);
        in_parts.copy_to(shown);
        whole.copy_to(&mut expected);
        let wrong = (0..PIXELS).find(|&index| shown[index] != expected[index]);
        let place = wrong.map(|index| (index / HEIGHT, HEIGHT - 1 - index % HEIGHT));
        assert_eq!(place, None, "in frame {frame}");
    }
    scrolls
}

#[test]
fn a_log_whose_lines_come_and_go() {
    let scrolls = compare_with_whole_redraws(|ui, frame| {
        ui.heading("Log");
        rows(ui, frame..frame + 9);
    });
    assert!(scrolls >= 10, "{scrolls}");
}

#[test]
fn a_list_that_scrolls_in_a_panel() {
    let scrolls = compare_with_whole_redraws(|ui, frame| {
        CentralPanel::default().show_inside(ui, |ui| {
            ui.heading(format!("Frame {frame}"));
            Frame::window(ui.style()).show(ui, |ui| list(ui, frame));
        });
    });
    assert!(scrolls >= 6, "{scrolls}");
}

#[test]
fn a_list_that_scrolls_under_a_shape_that_stays() {
    let scrolls = compare_with_whole_redraws(|ui, frame| {
        list(ui, frame);
        let painter = ui.painter();
        painter.circle_filled(pos2(40.0, 100.0), 15.0, Color32::RED);
        let veil = Rect::from_min_max(pos2(10.0, 130.0), pos2(90.0, 200.0));
        painter.rect_filled(veil, 8.0, Color32::from_white_alpha(60));
    });
    assert!(scrolls >= 6, "{scrolls}");
}
