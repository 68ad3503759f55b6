//! The cables that each pair's messages take between the switches, where the tables are known.

use record::Cable;

/// A cable in one direction. An even number goes from its `from` to its `to`, and the next one back.
pub type Hop = u32;

#[derive(Debug)]
pub struct Routes {
    pub cables: Vec<Cable>,
    /// By the sender's leaf and the receiver, since switches forward by destination.
    pub paths: Vec<Vec<Box<[Hop]>>>,
}
