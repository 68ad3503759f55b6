//! A curve in the terminal.

use record::scale::{Scale, drawable};
use record::units::figure;
use record::{Run, Unit};

const WIDTH: usize = 67;
const HEIGHT: usize = 16;

pub fn curve(run: &Run) -> String {
    let points: Vec<_> = drawable(run).map(|row| (row.size as f64, row.value)).collect();
    if points.is_empty() {
        return String::new();
    }
    let sizes = Scale::over(points.iter().map(|point| point.0), 1.0);
    let values = Scale::of_figures(run.unit, points.iter().map(|point| point.1), 1.0);
    let column = |size| (sizes.place(size) * (WIDTH - 1) as f64).round() as usize;
    let mut grid = [[' '; WIDTH]; HEIGHT];
    for &(size, value) in &points {
        grid[(values.place(value) * (HEIGHT - 1) as f64).round() as usize][column(size)] = '*';
    }
    let axes = if run.unit == Unit::Percent { "which is" } else { "both" };
    let mut text =
        format!("\n{} in {} by message size, {axes} logarithmic\n", run.name(), run.unit.symbol());
    for (level, cells) in grid.iter().enumerate().rev() {
        let value = values.value_at(level as f64 / (HEIGHT - 1) as f64);
        let label = if level % 3 == 0 { figure(value) } else { String::new() };
        text += &format!("{label:>9} |{}\n", String::from_iter(cells).trim_end());
    }
    let mut labels = String::new();
    for (size, label) in sizes.size_ticks(9) {
        labels = format!("{labels:<0$}{label}", column(size));
    }
    text + &format!("{:9} +{}\n{:11}{labels}\n", "", "-".repeat(WIDTH), "")
}
