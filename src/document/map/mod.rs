//! A scan's pairs as a square, for a terminal and for a page.

pub mod characters;
mod grid;
mod labels;
pub mod link_states;
mod lookup;
pub mod overview;
pub mod page;
mod square;
mod worst;
