//! A job raises the same finding for run after run, and for pair after pair.

use record::units::some_of;
use record::{Finding, Level};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Repeats(HashMap<(String, Level), FirstOfCode>);

struct FirstOfCode {
    /// In the record's findings.
    place: usize,
    message: String,
    hosts: HashSet<String>,
    later_hosts: Vec<String>,
}

impl Repeats {
    /// Says whether the finding was news. One that names hosts joins the first of its code.
    pub fn add(&mut self, findings: &mut Vec<Finding>, finding: &Finding) -> bool {
        if finding.hosts.is_empty() {
            let is_news = !findings.contains(finding);
            findings.extend(is_news.then(|| finding.clone()));
            return is_news;
        }
        let key = (finding.code.clone(), finding.level);
        let Some(first) = self.0.get_mut(&key) else {
            let (message, hosts) =
                (finding.message.clone(), finding.hosts.iter().cloned().collect());
            let first =
                FirstOfCode { place: findings.len(), message, hosts, later_hosts: Vec::new() };
            self.0.insert(key, first);
            findings.push(finding.clone());
            return true;
        };
        let new = finding.hosts.iter().filter(|&host| first.hosts.insert(host.clone()));
        let new = Vec::from_iter(new.cloned());
        if new.is_empty() {
            return false;
        }
        first.later_hosts.extend_from_slice(&new);
        let kept = &mut findings[first.place];
        kept.hosts.extend(new);
        kept.message =
            format!("{}. The same was seen at {}", first.message, some_of(&first.later_hosts));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::Code;

    #[test]
    fn every_host_and_every_different_conclusion_is_kept_once() {
        let busy = |host| Code::BusyCpu.warning(format!("{host} waited; stop it")).at([host]);
        let doubt = |text: &str| Code::Disturbed.warning(text.into());
        let raised = [busy("h1"), doubt("a"), busy("h1"), busy("h5"), doubt("b"), doubt("a")];
        let (mut repeats, mut kept) = (Repeats::default(), Vec::new());
        let news = raised.map(|finding| repeats.add(&mut kept, &finding));
        assert_eq!(news, [true, true, false, true, true, false]);
        let both = Code::BusyCpu.warning("h1 waited; stop it. The same was seen at h5".into());
        assert_eq!(kept, [both.at(["h1", "h5"]), doubt("a"), doubt("b")]);
    }
}
