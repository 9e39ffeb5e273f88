//! Drawing the figures.

use core::fmt;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_6X10;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};
use heapless::String;
use leveret::horizon::Platform;
use leveret::screen::Screen;
use leveret::time::TICKS_PER_SECOND;

use super::csv;
use super::report::{Kind, Report};
use super::samples::{COUNT, Micros, Summary, bin_of};

const PAPER: Rgb565 = Rgb565::new(2, 5, 4);
const STRIPE: Rgb565 = Rgb565::new(3, 8, 6);
const GRID: Rgb565 = Rgb565::new(6, 14, 10);
const DIM: Rgb565 = Rgb565::new(16, 36, 21);
const INK: Rgb565 = Rgb565::new(28, 58, 30);
const ACCENT: Rgb565 = Rgb565::new(31, 46, 7);
const RAW: Rgb565 = Rgb565::new(10, 44, 29);

const FIRST_ROW: i32 = 27;
const ROW_HEIGHT: i32 = 20;
const PLOT_LEFT: i32 = 268;
const BIN_WIDTH: i32 = 2;

fn fill(screen: &mut Screen, corner: (i32, i32), size: (i32, i32), colour: Rgb565) {
    let size = Size::new(size.0 as u32, size.1 as u32);
    let Ok(()) = screen.fill_solid(&Rectangle::new(corner.into(), size), colour);
}

fn write(screen: &mut Screen, corner: (i32, i32), ink: Rgb565, text: impl fmt::Display) {
    let mut line = String::<80>::new();
    let _ = fmt::write(&mut line, format_args!("{text}"));
    let style = MonoTextStyle::new(&FONT_6X10, ink);
    let Ok(_) = Text::with_baseline(&line, corner.into(), style, Baseline::Top).draw(screen);
}

fn place(report: &Report) -> &'static str {
    match report.platform {
        Platform::Console => "a console",
        Platform::Azahar => "Azahar, an emulator",
        Platform::NativeModel => "the desktop model",
        Platform::ArmModel => "the ARM model",
        _ => "an emulator",
    }
}

/// A row for each latency, with Leveret's histogram above its line and the kernel's below.
pub fn draw_latencies(screen: &mut Screen, report: &Report) {
    let Ok(()) = screen.clear(PAPER);
    let (place, console) = (place(report), report.console);
    write(screen, (4, 3), ACCENT, "Leveret");
    write(
        screen,
        (52, 3),
        INK,
        format_args!("latency on {place} ({console})"),
    );
    write(
        screen,
        (4, 16),
        DIM,
        format_args!("{:<28}{:>7}{:>8}", "µs", "median", "p99"),
    );

    let count = report.of_kind(Kind::Leveret).count() as i32;
    for number in (0..count).step_by(2) {
        let top = FIRST_ROW + number * ROW_HEIGHT;
        fill(screen, (0, top), (400, ROW_HEIGHT), STRIPE);
    }
    let foot = FIRST_ROW + count * ROW_HEIGHT;
    for (micros, label) in [(1, "1"), (10, "10"), (100, "100"), (1000, "1000")] {
        let ticks = (micros * TICKS_PER_SECOND / 1_000_000) as u32;
        let x = PLOT_LEFT + BIN_WIDTH * bin_of(ticks) as i32;
        fill(screen, (x, FIRST_ROW), (1, foot - FIRST_ROW), GRID);
        write(screen, (x - 3 * label.len() as i32, 16), DIM, label);
    }

    let mut top = FIRST_ROW - ROW_HEIGHT;
    for row in &report.rows {
        let (y, name_ink, ink, indent) = match row.kind {
            Kind::Leveret => {
                top += ROW_HEIGHT;
                (top + 1, INK, ACCENT, 0)
            }
            Kind::Raw => (top + 10, DIM, RAW, 12),
            _ => continue,
        };
        let (median, p99) = (Micros(row.summary.median), Micros(row.summary.p99));
        write(screen, (4 + indent, y), name_ink, row.name);
        write(screen, (172, y), ink, format_args!("{median:7}{p99:8}"));
        draw_histogram(screen, top + ROW_HEIGHT / 2, &row.summary, row.kind);
    }

    for (x, ink, label) in [(4, ACCENT, "Leveret"), (70, RAW, "the kernel alone")] {
        fill(screen, (x, foot + 4), (6, 6), ink);
        write(screen, (x + 10, foot + 2), DIM, label);
    }
    write(
        screen,
        (PLOT_LEFT, foot + 2),
        DIM,
        format_args!("{COUNT} samples each"),
    );
}

fn draw_histogram(screen: &mut Screen, line: i32, summary: &Summary, kind: Kind) {
    let most = summary.bins.into_iter().max().unwrap_or(1);
    for (bin, count) in (0..).zip(summary.bins) {
        let height = i32::from((9 * count).div_ceil(most));
        let (y, ink) = match kind {
            Kind::Raw => (line, RAW),
            _ => (line - height, ACCENT),
        };
        fill(
            screen,
            (PLOT_LEFT + bin * BIN_WIDTH, y),
            (BIN_WIDTH, height),
            ink,
        );
    }
}

pub fn draw_costs(screen: &mut Screen, report: &Report, is_saved: bool) {
    let Ok(()) = screen.clear(PAPER);
    let mut y = 4;
    for (kind, title) in [
        (Kind::KernelCall, "Kernel calls"),
        (Kind::SocketCall, "Socket calls"),
    ] {
        fill(screen, (0, y - 2), (320, 13), STRIPE);
        write(screen, (4, y), ACCENT, title);
        write(screen, (262, y), DIM, "median µs");
        y += 14;
        let lines = report.of_kind(kind).count().div_ceil(2) as i32;
        for (number, row) in (0..).zip(report.of_kind(kind)) {
            let (x, y) = (4 + 162 * (number / lines), y + 11 * (number % lines));
            write(screen, (x, y), INK, row.name);
            write(
                screen,
                (x + 108, y),
                RAW,
                format_args!("{:7}", Micros(row.summary.median)),
            );
        }
        y += 11 * lines + 6;
    }
    write(screen, (4, y), INK, "Does loopback wake a poll?");
    write(screen, (166, y), RAW, report.loopback);

    let verdict = if is_saved {
        "Saved"
    } else {
        "Could not be saved"
    };
    write(
        screen,
        (4, 208),
        DIM,
        format_args!("{verdict} as {}", csv::PATH),
    );
    fill(screen, (0, 223), (320, 17), STRIPE);
    write(screen, (103, 227), ACCENT, "Press START to exit");
}
