//! Pages that need nothing but a browser, and their drawings as an SVG file.

mod comparisons;
mod curves;
mod figures;
mod findings;
mod fit;
mod hardware;
mod headlines;
mod inputs;
mod parts;
mod problems;
mod series;
mod set_up;

pub use inputs::{Inputs, shorten_paths};

use document::{Tone, drawing, html};
use itertools::Itertools;
use maud::html;
use record::failure::Result;
use record::units::some_of;

const FOOTER: &str = "Unless its key says otherwise, a band is the 95% interval within one launch; separate launches differ by more.";

pub fn page(title: &str, inputs: &Inputs) -> String {
    let (sections, comparisons) = (curves::sections(inputs), comparisons::of(inputs));
    let problems = problems::of(inputs, &comparisons);
    let environments = inputs.environments().collect_vec();
    let hardware = inputs.hardware().collect_vec();
    let hosts = environments.iter().flat_map(|own| own.environment.hosts());
    let hosts = hosts.chain(hardware.iter().map(|own| &*own.host)).unique().collect_vec();
    let dates =
        environments.iter().filter_map(|own| own.environment.started.as_ref()?.get(..10)).minmax();
    let dates = dates.into_option().map(|(first, last)| [first, last].iter().dedup().join(" to "));
    let summary = [Some(some_of(&hosts)).filter(|hosts| !hosts.is_empty()), dates];
    let (bad, others): (Vec<_>, Vec<_>) =
        inputs.documents().partition(|(_, own)| matches!(own.tone(), Tone::Bad | Tone::Doubt));
    let main = html! {
        (problems::html(&problems))
        @for (job, own) in bad { (html::section(own, &job.name)) }
        (headlines::html(&sections, inputs))
        @for comparison in &comparisons { (comparison.html()) }
        @for (job, own) in others { (html::section(own, &job.name)) }
        (findings::html(inputs, problems.is_empty()))
        @for section in &sections { (section.html()) }
        (set_up::html(&environments))
        (hardware::html(&hardware))
    };
    html::page(title, &summary.iter().flatten().join(" · "), main, FOOTER)
}

pub fn figure(inputs: &Inputs) -> Result<String> {
    let sections = curves::sections(inputs);
    let charts = sections.iter().filter_map(|section| Some(section.chart()?.drawing()));
    let others = inputs.documents().flat_map(|(job, own)| html::drawings(&own.blocks, &job.name));
    let drawings = charts.chain(others).collect_vec();
    if drawings.is_empty() {
        fail!("these results have no curve or map to draw; write an .html page instead");
    }
    Ok(drawing::file(&drawings))
}
