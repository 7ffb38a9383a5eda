//! Carries out declared checks.

use std::io::Read;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use diffmut_runners::{InPlace, Stop};

use super::{Declared, Kind, limit, pattern, within};
use crate::evidence::{Check, CheckStatus, CommandRecord};
use crate::git::LOCATING_VARIABLES;
use crate::settings::Settings;
use crate::verify::explain;

const LARGEST_SEARCHED: u64 = 64 << 20;

pub(crate) struct Runs<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub stop: &'a Stop,
}

pub(crate) fn command_check(id: &str, command: String) -> Declared {
    Declared { id: id.into(), required: true, kind: Kind::Command { command, timeout: None } }
}

impl Runs<'_> {
    pub fn check(&self, declared: &Declared) -> Check {
        let Declared { id, required, kind } = declared;
        let mut check =
            Check { kind: kind.name().into(), required: *required, ..Check::built_in(id, CheckStatus::Unknown, "") };
        let outcome = match kind {
            Kind::Command { command, timeout } => self.command(command, timeout.as_deref(), &mut check),
            Kind::File { path, contains, matches } => self.file(path, contains, matches).map(|fault| {
                let status = if fault.is_some() { CheckStatus::Fail } else { CheckStatus::Pass };
                (status, fault.unwrap_or_else(|| kind.demand()))
            }),
            Kind::Manual { requirement } => {
                check.reasons.push(format!("a person must confirm `{id}`: {requirement}"));
                check.needs_person = true;
                Ok((CheckStatus::Unknown, requirement.clone()))
            }
        };
        (check.status, check.summary) = outcome.unwrap_or_else(|error| {
            check.reasons.push(format!("the check `{id}` gave no answer: {}", explain(&error)));
            (CheckStatus::Error, format!("`{id}` gave no answer"))
        });
        check
    }

    fn command(&self, line: &str, timeout: Option<&str>, check: &mut Check) -> Result<(CheckStatus, String)> {
        self.stop.check()?;
        let (started, limit, kept) = (Instant::now(), limit(timeout)?, self.settings.output_limit());
        let command = InPlace { line, folder: self.root, hidden_variables: LOCATING_VARIABLES, limit, kept };
        let (code, output) = command.run(self.stop)?;
        let record = check.run.insert(CommandRecord::new(line, code, &output, started.elapsed()));
        ensure!(
            code.is_some(),
            "it ran for over {}; mend it or raise its `timeout`",
            humantime::format_duration(limit)
        );
        ensure!(!matches!(code, Some(126 | 127)), "the shell cannot start `{line}`; install what it needs");
        Ok(match (record.exit_code, record.signal) {
            (Some(0), _) => (CheckStatus::Pass, format!("`{line}` passed")),
            (_, Some(signal)) => (CheckStatus::Fail, format!("`{line}` was ended by signal {signal}")),
            (code, None) => (CheckStatus::Fail, format!("`{line}` exited with {}", code.unwrap_or_default())),
        })
    }

    /// What is wrong with the file, if anything.
    fn file(&self, path: &str, contains: &Option<String>, matches: &Option<String>) -> Result<Option<String>> {
        // Again, as a command before this one may have made a link.
        let real = within(self.root, Path::new(path))?;
        if !real.exists() {
            return Ok(Some(format!("{path} does not exist")));
        }
        if contains.is_none() && matches.is_none() {
            return Ok(None);
        }
        if !real.is_file() {
            return Ok(Some(format!("{path} is not a file")));
        }
        let mut content = Vec::new();
        std::fs::File::open(real)?.take(LARGEST_SEARCHED + 1).read_to_end(&mut content)?;
        let most = LARGEST_SEARCHED >> 20;
        ensure!(content.len() as u64 <= LARGEST_SEARCHED, "{path} is over {most} MiB; search it with a command check");
        let text = crate::plain_text(&content);
        Ok(match (contains, matches) {
            (Some(part), _) if !text.contains(&crate::plain_text(part.as_bytes())) => {
                Some(format!("{path} does not contain `{part}`"))
            }
            (_, Some(regex)) if !pattern(regex)?.is_match(&text) => Some(format!("{path} does not match `{regex}`")),
            _ => None,
        })
    }
}
