//! One model of what a command has to say, and a small writer for each place where it is read.

#[macro_use]
extern crate record;

pub mod chart;
pub mod drawing;
pub mod html;
pub mod html_table;
pub mod html_words;
pub mod junit;
pub mod map;
pub mod markdown;
mod model;
pub mod page_file;
pub mod terminal;
mod text;
pub mod verdicts;

pub use model::*;
pub use text::*;
