//! Runs the commands and the servers that the settings declare, for real.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use diffmut_mutators::Language;
use diffmut_runners::{Captured, Request, Stage, Stop};

use super::entry::Entry;
use super::index::join;
use super::settings::{CommandProbe, RequestProbe, ServerProbe};
use crate::change::Scene;
use crate::evidence::EntryKind;
use crate::projects::Projects;

const SHOWN: usize = 200;

pub(super) struct Probed {
    pub kind: EntryKind,
    /// The command line, or the method and the path.
    pub name: String,
    /// What the settings hold of it.
    pub text: String,
    pub fault: Option<String>,
}

impl Probed {
    /// Whether it went in by a command or a route.
    pub fn enters(&self, entry: &Entry) -> bool {
        let (own, theirs) = (self.name.split('?').next().unwrap_or_default(), entry.name.as_str());
        let is_variable = |part: &str| part.contains(['{', '<', ':', '[', '*', '…']) || part == "ANY ";
        let fits = match self.kind {
            EntryKind::Http => {
                let [own, theirs] = [own, theirs].map(|name| name.split('/').collect::<Vec<_>>());
                own.len() == theirs.len() && own.iter().zip(&theirs).all(|(a, b)| a == b || is_variable(b))
            }
            _ => {
                let mut words = self.name.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word));
                let wanted: Vec<_> = theirs.split(' ').collect();
                wanted[usize::from(wanted.len() > 1)..].iter().all(|wanted| words.any(|word| word == *wanted))
            }
        };
        fits && self.kind == entry.kind
    }
}

impl Scene<'_> {
    pub(super) fn probe(&self, stop: &Stop) -> Result<Vec<Probed>> {
        let settings = &self.change.settings.entries;
        let mut probed = Vec::new();
        for command in &settings.commands {
            let fault = run(&mut self.stage_in(&command.folder)?, command, stop)?;
            probed.push(Probed { kind: EntryKind::Cli, name: command.run.clone(), text: command.run.clone(), fault });
        }
        for server in &settings.servers {
            probed.extend(serve(&mut self.stage_in(&server.folder)?, server, stop)?);
        }
        Ok(probed)
    }

    /// With the environment of the project in a folder, if there is one.
    fn stage_in(&self, folder: &str) -> Result<Stage> {
        let real = crate::within(&self.workspace.root, Path::new(folder))?;
        ensure!(
            real.is_dir() && Path::new(folder).is_relative(),
            "a probe's `folder`, {folder}, is no folder of the checkout; mend it"
        );
        let projects = Projects::survey(self.workspace, self.snapshot, &self.change.settings);
        let has_manifest = |language: &Language| {
            let manifests = super::languages::dialect(*language).vocabulary().manifests;
            super::index::upwards(folder)
                .any(|above| manifests.iter().any(|name| self.snapshot.files.contains_key(&join(above, name))))
        };
        let mut homes: Vec<_> =
            Language::ALL.into_iter().filter(has_manifest).map(|it| projects.owner(it, &join(folder, "_"))).collect();
        homes.sort_by_key(|(_, home)| std::cmp::Reverse(home.components().count()));
        let home = homes.first().cloned().unwrap_or((Language::Python, Default::default()));
        match self.stage(&projects, Some(&home), false)? {
            Ok(stage) => Ok(stage),
            Err(_) => self.stage(&projects, None, false)?.map_err(anyhow::Error::msg),
        }
    }
}

fn end_of(text: &str) -> String {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = &flat[flat.ceil_char_boundary(flat.len().saturating_sub(SHOWN))..];
    if end.is_empty() {
        "nothing".into()
    } else {
        format!("`{}{end}`", if end.len() < flat.len() { "…" } else { "" })
    }
}

fn could_start(line: &str, code: Option<i32>, output: &Captured) -> Result<()> {
    ensure!(
        !matches!(code, Some(126 | 127)),
        "the shell cannot start `{line}`, and says {}; install what it needs",
        end_of(&output.text)
    );
    Ok(())
}

/// What is wrong, if anything.
fn run(stage: &mut Stage, probe: &CommandProbe, stop: &Stop) -> Result<Option<String>> {
    let (code, output) = stage.run(Path::new(&probe.folder), &probe.run, probe.timeout, stop)?;
    let printed = end_of(&output.text);
    Ok(match (code, &probe.contains) {
        (None, _) => bail!(
            "`{}` ran for over {}; mend it or raise its `timeout`",
            probe.run,
            humantime::format_duration(probe.timeout)
        ),
        (Some(found), _) if found != probe.exit_code => {
            could_start(&probe.run, code, &output)?;
            Some(format!("it exits with {found}, not {}, and prints {printed}", probe.exit_code))
        }
        (_, Some(text)) if !output.text.replace("\r\n", "\n").contains(text) => {
            ensure!(!output.truncated, "`{}` prints too much to search; pipe it through grep", probe.run);
            Some(format!("it prints {printed}, without `{text}`"))
        }
        _ => None,
    })
}

fn serve(stage: &mut Stage, probe: &ServerProbe, stop: &Stop) -> Result<Vec<Probed>> {
    let server = match stage.serve(Path::new(&probe.folder), &probe.run, probe.timeout, stop)? {
        Ok(server) => server,
        Err((None, _)) => bail!(
            "`{}` did not listen within {}; have it use the port in $PORT, or raise its `timeout`",
            probe.run,
            humantime::format_duration(probe.timeout)
        ),
        Err((Some(code), output)) => {
            could_start(&probe.run, Some(code), &output)?;
            let fault = Some(format!("it exits with {code} before it listens, and prints {}", end_of(&output.text)));
            return Ok(vec![Probed { kind: EntryKind::Http, name: probe.run.clone(), text: probe.run.clone(), fault }]);
        }
    };
    let send = |RequestProbe { method, path, headers, body, status, contains }: &RequestProbe| {
        stop.check()?;
        let method = &method.to_uppercase();
        let fault = match (server.send(&Request { method, path, headers, body }, probe.timeout), contains) {
            (Err(error), _) => Some(format!("it gives no answer ({error})")),
            (Ok(answer), _) if answer.status != *status => {
                Some(format!("it answers {}, not {status}, with {}", answer.status, end_of(&answer.body)))
            }
            (Ok(answer), Some(text)) if !answer.body.contains(text) => {
                Some(format!("it answers {}, without `{text}`", end_of(&answer.body)))
            }
            _ => None,
        };
        Ok(Probed { kind: EntryKind::Http, name: format!("{method} {path}"), text: path.clone(), fault })
    };
    probe.requests.iter().map(send).collect()
}
