//! Runs the project's test script with `record.cjs` in every Node process, to learn how it starts its test runners.
//! Builds and wrappers run for real, so nothing here has to understand a script's text.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;

use super::tools::Tools;
use crate::copy::Copy;
use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::stop::Stop;

const SCRIPT_LIMIT: Duration = Duration::from_secs(6 * 3600);
/// Node has no way to move a descriptor, and standard input belongs to the tests.
pub(super) const ON_DESCRIPTOR_9: &[&str] = &["sh", "-c", "exec \"$@\" 9<&0 </dev/null", "sh"];
const JEST_FLAGS: &[&str] =
    &["--runInBand", "--coverage=false", "--watch=false", "--watchAll=false", "--no-watchman", "--bail=0"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Adapter {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    /// No test runner, but a build that checks types.
    Tsc,
}

/// One start of a test runner.
#[derive(Debug, Deserialize)]
pub(super) struct Invocation {
    pub adapter: Adapter,
    /// Node and its flags.
    node: Vec<String>,
    /// The runner's program and its arguments.
    program: Vec<String>,
    pub folder: PathBuf,
    environment: BTreeMap<String, String>,
    /// For a runner that lists no files itself.
    pub files: Vec<PathBuf>,
}

/// `Err` holds the output of a script that failed, or that ran instrumented code in some way that has no adapter.
pub(super) fn record(
    copy: &Copy,
    tools: &Tools,
    script: &Launch,
    is_instrumented: bool,
    stop: &Stop,
) -> Result<Result<Vec<Invocation>, Captured>> {
    let file = copy.temporary().join("diffmut-invocations");
    let mut launch = script.clone();
    let mut path = OsString::from(tools.recording_path());
    let usual = launch.environment.iter().rfind(|(name, _)| name == "PATH").and_then(|(_, value)| value.clone());
    path.extend([":".into(), usual.unwrap_or_default()]);
    launch.environment.extend([("PATH".into(), Some(path)), ("DIFFMUT_RECORD".into(), Some(file.clone().into()))]);
    launch.environment.push(("DIFFMUT_SWITCHES".into(), is_instrumented.then(|| "1".into())));
    tools.switch_off()?;
    let mut process = Supervised::start(&launch, false)?;
    let heard = process.listen(Instant::now() + SCRIPT_LIMIT, None, stop)?;
    process.end();
    let lines = fs::read_to_string(&file).unwrap_or_default();
    crate::mirror::remove(&file)?;
    if !matches!(heard, Heard::Ended(0)) || !tools.take_reports()?.is_empty() {
        return Ok(Err(process.take_output()));
    }
    let mut found: Vec<Invocation> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    // The same order in every copy, though a script may start several runners at once.
    found.sort_by(|a, b| a.identity().cmp(&b.identity()));
    found.dedup_by(|later, kept| {
        let is_same = later.identity() == kept.identity() && later.adapter == Adapter::NodeTest;
        kept.files.extend(later.files.iter().filter(|_| is_same).cloned());
        is_same
    });
    Ok(Ok(found))
}

impl Invocation {
    fn identity(&self) -> impl Ord + use<'_> {
        (&self.folder, self.adapter, &self.node, &self.program, self.environment.get("npm_lifecycle_event"))
    }

    /// For a build by `tsc`, what `types.cjs` needs to check a file as it would.
    pub fn checker(&self) -> Option<serde_json::Value> {
        let (program, words) = self.program.split_first().filter(|_| self.adapter == Adapter::Tsc)?;
        Some(serde_json::json!({ "program": program, "words": words, "folder": self.folder }))
    }

    /// The same start, with the adapter in charge.
    pub fn launch(&self, tools: &Tools, script: &Launch) -> Launch {
        let shim = |name| tools.shim(name).display().to_string();
        let (before, after) = match self.adapter {
            Adapter::Vitest => (vec![shim("vitest.cjs")], Vec::new()),
            Adapter::Jest => {
                let flags = JEST_FLAGS.iter().map(|flag| flag.to_string());
                (Vec::new(), flags.chain([format!("--runner={}", shim("jest.cjs"))]).collect())
            }
            Adapter::Mocha => (vec!["--require".into(), shim("mocha-preload.cjs")], Vec::new()),
            Adapter::NodeTest | Adapter::Tsc => (vec![shim("node-test.cjs")], Vec::new()),
        };
        let is_dropped = |word: &&String| match self.adapter {
            Adapter::Jest => ["--maxWorkers", "--bail", "--coverage", "--watch"].iter().any(|f| is_flag(word, f)),
            _ => false,
        };
        let node = self.node.iter().filter(|flag| !flag.contains("-test-coverage"));
        // What follows `--` is no flag.
        let (flags, rest) =
            self.program.split_at(self.program.iter().position(|w| w == "--").unwrap_or(self.program.len()));
        let own = node.chain(&before).chain(flags.iter().filter(|word| !is_dropped(word))).chain(&after).chain(rest);
        let words = ON_DESCRIPTOR_9.iter().map(PathBuf::from).chain(own.map(PathBuf::from)).collect();
        Launch { words, folder: self.folder.clone(), environment: self.variables(tools), ..script.clone() }
    }

    fn variables(&self, tools: &Tools) -> Vec<(String, Option<OsString>)> {
        let recording = format!("{}:", tools.recording_path().display());
        let clean = |name: &str, value: &str| match name {
            "DIFFMUT_RECORD" | "DIFFMUT_SWITCHES" | "NODE_V8_COVERAGE" => None,
            "PATH" => Some(value.replace(&recording, "")),
            "NODE_OPTIONS" => Some(value.replace(&tools.recorder_option(), "")).filter(|rest| !rest.trim().is_empty()),
            _ => Some(value.to_owned()),
        };
        let unset = std::env::vars_os().filter_map(|(name, _)| Some((name.into_string().ok()?, None)));
        let set = self.environment.iter().map(|(name, value)| (name.clone(), clean(name, value).map(Into::into)));
        // The plain command checks types before a pass.
        unset.chain(set).chain([("TS_NODE_TRANSPILE_ONLY".into(), Some("true".into()))]).collect()
    }
}

fn is_flag(word: &str, flag: &str) -> bool {
    word.strip_prefix(flag).is_some_and(|rest| rest.starts_with('='))
}
