//! Curves as a PNG file, with no program or font from the system.
//!
//! `plotters` would need a TrueType font and its rasteriser in every binary.

use embedded_graphics::mono_font::{MonoTextStyle, ascii::FONT_8X13};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Line, Polyline, PrimitiveStyle};
use embedded_graphics::text::{Alignment, Text};
use record::Run;
use record::scale::{Scale, drawable};
use std::convert::Infallible;

const SIZE: Size = Size::new(900, 560);
const TOP_LEFT: Point = Point::new(90, 40);
const BOTTOM_RIGHT: Point = Point::new(870, 500);
const GRID: Rgb888 = Rgb888::new(222, 226, 230);
const COLOURS: [Rgb888; 4] = [
    Rgb888::new(26, 115, 201),
    Rgb888::new(224, 102, 26),
    Rgb888::new(26, 154, 108),
    Rgb888::new(180, 85, 196),
];

struct Canvas(Vec<[u8; 3]>);

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        SIZE
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        let area = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| area.contains(pixel.0)) {
            self.0[(at.y * SIZE.width as i32 + at.x) as usize] =
                [colour.r(), colour.g(), colour.b()];
        }
        Ok(())
    }
}

impl Canvas {
    fn write(&mut self, text: &str, at: Point, alignment: Alignment, colour: Rgb888) {
        let Ok(_) =
            Text::with_alignment(text, at, MonoTextStyle::new(&FONT_8X13, colour), alignment)
                .draw(self);
    }

    fn rule(&mut self, from: Point, to: Point) {
        let Ok(()) =
            Line::new(from, to).into_styled(PrimitiveStyle::with_stroke(GRID, 1)).draw(self);
    }

    fn chart(&mut self, runs: &[Run]) {
        let rows = || runs.iter().flat_map(drawable);
        let sizes = Scale::over(rows().map(|row| row.size as f64), 1.15);
        let values = Scale::of_figures(runs[0].unit, rows().map(|row| row.value), 1.4);
        let (span, ink) = (BOTTOM_RIGHT - TOP_LEFT, Rgb888::BLACK);
        let x = |size: f64| TOP_LEFT.x + (sizes.place(size) * f64::from(span.x)) as i32;
        let y = |value: f64| BOTTOM_RIGHT.y - (values.place(value) * f64::from(span.y)) as i32;
        for (value, label) in values.decimal_ticks(10) {
            self.rule(Point::new(TOP_LEFT.x, y(value)), Point::new(BOTTOM_RIGHT.x, y(value)));
            self.write(&label, Point::new(TOP_LEFT.x - 8, y(value) + 4), Alignment::Right, ink);
        }
        for (size, label) in sizes.size_ticks(12) {
            self.rule(Point::new(x(size), TOP_LEFT.y), Point::new(x(size), BOTTOM_RIGHT.y));
            self.write(&label, Point::new(x(size), BOTTOM_RIGHT.y + 18), Alignment::Center, ink);
        }
        self.write(runs[0].unit.symbol(), TOP_LEFT - Point::new(8, 14), Alignment::Right, ink);
        self.write(
            "message size in bytes",
            BOTTOM_RIGHT + Point::new(-span.x / 2, 42),
            Alignment::Center,
            ink,
        );
        for ((run, &colour), line) in runs.iter().zip(COLOURS.iter().cycle()).zip(1..) {
            let points: Vec<_> =
                drawable(run).map(|row| Point::new(x(row.size as f64), y(row.value))).collect();
            let Ok(()) = Polyline::new(&points)
                .into_styled(PrimitiveStyle::with_stroke(colour, 2))
                .draw(self);
            points.iter().for_each(|&point| {
                self.write("o", point + Point::new(0, 3), Alignment::Center, colour)
            });
            self.write(&run.name(), TOP_LEFT + Point::new(10, 16 * line), Alignment::Left, colour);
        }
    }
}

pub fn png(runs: &[Run]) -> Vec<u8> {
    let mut canvas = Canvas(vec![[255; 3]; (SIZE.width * SIZE.height) as usize]);
    if runs.iter().flat_map(drawable).next().is_some() {
        canvas.chart(runs);
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE.width, SIZE.height);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(canvas.0.as_flattened()));
    written.expect("writing to memory");
    file
}
