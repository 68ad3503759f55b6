//! A card for each benchmark, with the figure that a reader looks for first.

use super::curves::Section;
use super::inputs::Inputs;
use super::series::Source;
use bench::analysis::ceiling;
use document::html_words::words;
use itertools::Itertools;
use maud::{Markup, html};
use record::units::{counted, figure, size};

pub fn html(sections: &[Section], inputs: &Inputs) -> Markup {
    html! {
        div.cards {
            @for section in sections.iter().filter(|section| section.first_run().settings.layout.is_none()) {
                @let run = section.first_run();
                @let groups = section.sources.iter().copied().into_group_map_by(|own| own.job.directory);
                div.card {
                    span.quiet { (run.benchmark) (if run.unit.more_is_better() { ", peak" } else { ", lowest" }) }
                    @for (directory, sources) in groups.iter().sorted_by_key(|own| own.0) {
                        (headline(sources, directory.map(|own| (own, &*inputs.directories[own]))))
                    }
                }
            }
        }
    }
}

fn range(figures: impl Iterator<Item = f64>) -> Option<String> {
    let (low, high) = figures.minmax().into_option()?;
    Some([low, high].map(figure).iter().dedup().join(" – "))
}

fn headline(sources: &[Source], directory: Option<(usize, &str)>) -> Markup {
    let (run, best) = (sources[0].run, sources[0].best_row());
    let rates = sources
        .iter()
        .filter_map(|own| own.run.rows.iter().filter_map(|row| row.message_rate).reduce(f64::max));
    let set_ups = sources.iter().map(|own| own.set_up()).unique().count();
    html! {
        span.big {
            (range(sources.iter().map(|own| own.best_row().value)).unwrap_or_default()) " " small { (words(run.unit.symbol())) }
        }
        span.quiet {
            @if let Some((colour, name)) = directory { b class=(format!("c{colour}")) { (name) } " " }
            @if sources.len() > 1 {
                "over " (counted(sources.len(), "run"))
                @if set_ups > 1 { " of " (set_ups) " set-ups" }
            }
            @else {
                "at " (size(best.size))
                @if let Some(share) = ceiling::share(run, best).filter(|_| run.unit.is_rate()) {
                    (format!(", {:.0}% of ", 100.0 * share))
                    (if run.link_rate_mb_s.is_some() { "the link rate" } else { "a plain copy" })
                }
            }
            @if let Some(rates) = range(rates) { "; up to " (rates) " messages/s" }
        }
    }
}
