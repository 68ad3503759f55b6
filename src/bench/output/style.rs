//! How the output should look.

use record::formats::Format;

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub format: Format,
    pub decimals: usize,
    pub field_width: Option<usize>,
    /// OSU's tables get a column for each direction.
    pub split: bool,
    /// `mbw_mr` leaves out the message rate.
    pub hide_rate: bool,
    /// `mbw_mr` has a column for each window.
    pub window_grid: bool,
    /// Rows know the link's rate as they are printed, and not only once the run is over.
    pub link_rate_given: bool,
    /// Nothing is printed before the job is over.
    pub at_end: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            format: Format::Classic,
            decimals: 2,
            field_width: None,
            split: false,
            hide_rate: false,
            window_grid: false,
            link_rate_given: false,
            at_end: false,
        }
    }
}
