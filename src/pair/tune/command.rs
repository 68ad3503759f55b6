//! `linkgauge tune`. It is no MPI job itself, and launches many short ones.

use super::flags::{TuneFlags, TuneFormat};
use super::launches::{Launches, figures_of};
use super::search;
use super::search::launcher::{Launcher as _, default_failed};
use super::trial_report::TrialReport;
use bench::tunables::{self, Tunable, as_bytes};
use document::terminal;
use host::probe::launcher::Launcher;
use itertools::Itertools;
use record::failure::{Failure, Result, Status};
use record::files::{self, OutputFile};
use record::formats::json::record_json;
use record::units::{amount, long_duration};
use record::{Code, Environment, Level, Record, Tune, Variables};
use std::time::SystemTime;

pub fn run(flags: &TuneFlags) -> Result<Status> {
    if Launcher::detect().is_some_and(|launcher| launcher.started_several()) {
        fail!("tune starts the launcher itself; run `linkgauge tune -- mpirun -np 2`");
    }
    flags.check()?;
    files::check_apart(&flags.output, &flags.candidates)?;
    let mut output = flags.output.as_deref().map(OutputFile::check).transpose()?;
    let mut tunables = flags.tries.clone();
    for path in &flags.candidates {
        tunables.extend(super::own_candidates::tunables(path)?);
    }
    let started = Environment::of_this_process(SystemTime::now());
    let save_early_end = |file: &OutputFile, failure: &Failure| {
        file.update(record_json(&Record::ended_early(started.clone(), failure)).as_bytes())
    };
    if let Some(file) = output.as_mut().filter(|file| !file.is_stream()) {
        file.set_older_aside()?;
        let running = failure!(
            Unfinished,
            "tune had not ended when this file was saved, so it was killed or is still running; \
             its stderr has the cause"
        );
        save_early_end(file, &running)?;
    }
    let record = match search(flags, tunables, &started) {
        Ok(record) => record,
        Err(failure) => {
            // The failure itself matters more than that it could not be saved.
            let _ = output.map(|file| save_early_end(&file, &failure));
            return Err(failure);
        }
    };
    let json = record_json(&record);
    // Neither failure may keep the other output from being made.
    let printed = files::print(&match flags.format {
        TuneFormat::Summary => record
            .tune
            .iter()
            .map(|own| terminal::for_stdout(&super::text::document(&record, own)))
            .collect(),
        TuneFormat::Json => json.clone(),
    });
    output.map_or(Ok(()), |file| file.replace(json.as_bytes()))?;
    printed.map(|()| Status::Measured)
}

fn search(flags: &TuneFlags, mut tunables: Vec<Tunable>, started: &Environment) -> Result<Record> {
    let mut launches = Launches::new(flags);
    let read = tunables.iter().map(|own| own.variable.clone()).collect_vec();
    let first = launches.first(&read)?.map_err(|loss| default_failed(&loss))?;
    tunables.extend(tunables::built_in().into_iter().filter(|_| !flags.only_mine));
    tunables.retain(|own| own.applies_to(&first.route));
    let present = first.ranks[0].of_library.clone();
    let candidates = to_try(&tunables, &first)?;
    let found = search::search(&mut launches, &figures_of(&first.record), candidates, flags.time)?;

    let (settings, left_some) = (&found.settings, search::left_some_untried(&found));
    let overruled = set_by_launcher(settings, &first);
    let TrialReport { record, route, breaks, .. } = first;
    let mut findings = record.findings;
    findings.retain(|finding| finding.level == Level::Warning);
    findings.extend((left_some || found.confirmation_cut_short).then(|| {
        let task = if left_some { "try every setting" } else { "confirm or rule out a gain" };
        Code::CutShort.warning(format!(
            "{} was too short to {task}; raise --time, or give fewer --sizes",
            long_duration(flags.time)
        ))
    }));
    let tune = Tune {
        memory: memory_taken(&tunables, &present, settings),
        unconfirmed: settings
            .keys()
            .filter(|name| !tunables::can_be_read_back(name))
            .cloned()
            .collect(),
        overruled,
        path: route.in_words().into(),
        present,
        breaks,
        launches: launches.count,
        seconds: launches.seconds(),
        ..found
    };
    drop(launches);
    let environment = Environment { command: started.command.clone(), ..record.environment };
    let mut record = Record { tune: Some(tune), findings, ..Record::new(environment) };
    record.hide_secrets();
    Ok(record)
}

/// Each variable's first value comes before any second one, in case the time runs out.
fn to_try(tunables: &[Tunable], first: &TrialReport) -> Result<Vec<Variables>> {
    let mut nics = first.ranks[0].nics.clone();
    nics.retain(|nic| first.ranks.iter().all(|rank| rank.nics.contains(nic)));
    let of_tunable = |own: &Tunable| {
        let present = first.ranks[0].of_library.get(&own.variable).map(String::as_str);
        own.candidates(present, &nics)
            .into_iter()
            .enumerate()
            .map(|(place, values)| (place * usize::from(!own.each_nic), values))
            .collect_vec()
    };
    let all = tunables
        .iter()
        .flat_map(of_tunable)
        .sorted_by_key(|own| own.0)
        .map(|own| own.1)
        .unique()
        .collect_vec();
    if all.is_empty() {
        fail!(
            "tune knows no other setting for this library over {}; name some with --try VARIABLE=VALUE",
            first.route.in_words()
        );
    }
    Ok(all)
}

/// Those for which a rank of the first launch had a value that this process has not.
fn set_by_launcher(settings: &Variables, first: &TrialReport) -> Vec<String> {
    let is_set = |name: &&String| {
        let mut values = first.ranks.iter().filter_map(|rank| rank.of_environment.get(*name));
        values.any(|value| std::env::var(name).as_ref() != Ok(value))
    };
    settings.keys().filter(is_set).cloned().collect()
}

fn memory_taken(tunables: &[Tunable], present: &Variables, settings: &Variables) -> Vec<String> {
    let of_tunable = |own: &Tunable| {
        let bytes = |values: &Variables| Some(amount(as_bytes(values.get(&own.variable)?)?));
        let before =
            bytes(present).map(|before| format!(" in place of {before}")).unwrap_or_default();
        Some(format!(
            "{} takes {}{before} for {}",
            own.variable,
            bytes(settings)?,
            own.memory_for.as_ref()?
        ))
    };
    tunables.iter().filter_map(of_tunable).unique().collect()
}
