//! One screen, and the egui context that draws on it.

use std::mem;

use egui::{Context, Event, Frame, PlatformOutput, RawInput, Theme, Ui, ViewportId};
use leveret::screen::Screen;
use leveret::time::Instant;

use crate::canvas::Canvas;

const MARGIN: i8 = 6;
/// Also the width of the atlas of glyphs, for which epaint wants no less.
const MOST_TEXTURE_SIDE: usize = 1024;

pub(crate) struct Panel {
    /// For the next frame.
    pub(crate) events: Vec<Event>,
    context: Context,
    canvas: Canvas,
    screen: Screen,
    start: Instant,
    /// When egui wants its next frame.
    due: Option<Instant>,
    has_presented: bool,
}

impl Panel {
    pub(crate) fn new(mut screen: Screen) -> Self {
        let context = Context::default();
        context.set_theme(Theme::Dark);
        context.all_styles_mut(|style| {
            // Each would cost frames, or time in each, and a stylus has no use for it.
            style.visuals.text_cursor.blink = false;
            style.interaction.selectable_labels = false;
        });
        context.set_request_repaint_callback(|request| {
            if request.delay.is_zero() {
                crate::request_repaint();
            }
        });
        let start = Instant::now();
        Self {
            events: Vec::new(),
            context,
            canvas: Canvas::new(screen.framebuffer().len()),
            screen,
            start,
            due: Some(start),
            // `Screen::top` has.
            has_presented: true,
        }
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn vblank(&self) -> impl Future<Output = Instant> {
        self.screen.vblank()
    }

    pub(crate) fn take_presented(&mut self) -> bool {
        mem::take(&mut self.has_presented)
    }

    pub(crate) fn take_due(&mut self) -> Option<Instant> {
        self.due.take()
    }

    pub(crate) fn draw(&mut self, mut contents: impl FnMut(&mut Ui)) -> PlatformOutput {
        let now = Instant::now();
        let input = RawInput {
            screen_rect: Some(self.canvas.rect() / self.context.zoom_factor()),
            max_texture_side: Some(MOST_TEXTURE_SIDE),
            time: Some(now.duration_since(self.start).as_secs_f64()),
            events: mem::take(&mut self.events),
            ..RawInput::default()
        };
        let output = self.context.run_ui(input, |ui| {
            Frame::NONE.inner_margin(MARGIN).show(ui, &mut contents);
        });
        let viewport = output.viewport_output.get(&ViewportId::ROOT);
        self.due = viewport.map(|viewport| now + viewport.repaint_delay);

        let (textures, scale) = (&output.textures_delta, output.pixels_per_point);
        if self
            .canvas
            .paint(&self.context, output.shapes, textures, scale)
        {
            self.canvas.copy_to(self.screen.framebuffer());
            self.screen.present();
            self.has_presented = true;
        }
        output.platform_output
    }
}
