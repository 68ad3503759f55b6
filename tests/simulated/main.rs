//! The diagnosis as a classifier, on made-up networks of our own. tests/fabrics has those of others.

extern crate linkgauge_diagnosis as diagnosis;

mod bisection;
mod dead_pairs;
mod disturbances;
mod fat_tree;
mod faults;
mod matrix;
mod schedules;
mod small;
mod trees;
mod watch;
