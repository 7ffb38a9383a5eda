//! Loads entry points, and runs the probes that a project declares: in a copy, confined and under the guard.

mod server;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::server::{Answer, Request, Server};
use crate::Runner;
use crate::copy::Copy;
use crate::output::Captured;
use crate::plain::PlainCommand;
use crate::process::{Heard, Launch, Supervised};
use crate::run::Code;
use crate::stop::Stop;

/// A module that takes longer is waiting for something.
const LOAD_LIMIT: Duration = Duration::from_secs(60);

/// A program that imports modules, and answers with one JSON line for each.
#[derive(Clone, Copy)]
pub struct Loader {
    program: &'static str,
    name: &'static str,
    source: &'static str,
}

impl Loader {
    pub const PYTHON: Self =
        Self { program: "python", name: "_diffmut_load.py", source: include_str!("../../shims/python/load.py") };
    pub const NODE: Self =
        Self { program: "node", name: "diffmut-load.cjs", source: include_str!("../../shims/node/load.cjs") };
}

/// One module to import. Paths are relative to the checkout's root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    pub file: String,
    pub module: String,
    /// A name that it must have.
    pub attribute: Option<String>,
    /// Where its imports are looked for.
    pub roots: Vec<String>,
    /// For a script, whose other statements would do its work.
    pub imports_only: bool,
    /// Whether it is an app, whose table of routes is wanted.
    pub routes: bool,
    /// Django's.
    pub settings: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Loaded {
    /// Why it did not load.
    pub error: Option<String>,
    /// Whether the project's code is at fault, and not the surroundings.
    pub certain: bool,
    /// A top-level module that was not found.
    pub missing: Option<String>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Route {
    pub method: String,
    pub path: String,
    /// Where its handler is defined, and its name.
    pub file: String,
    pub handler: String,
}

/// A copy, with the environment that a project's tests get.
pub struct Stage {
    copy: Copy,
    command: Option<PlainCommand>,
}

impl Loaded {
    pub fn unanswered(reason: String) -> Self {
        Self { error: Some(reason), ..Self::default() }
    }
}

impl Stage {
    pub fn new(mut copy: Copy, runner: Option<&dyn Runner>) -> Result<Self> {
        let command = runner.map(|runner| runner.prepare(&mut copy)).transpose()?;
        Ok(Self { copy, command })
    }

    /// Puts the copy right, and says how to start `words` in it. With no `folder`, in the project's.
    fn launch(&mut self, folder: Option<&Path>, words: Vec<PathBuf>) -> Result<Launch> {
        self.copy.reset(Code::Plain(&Vec::new()))?;
        let mut launch = self.copy.launch(folder.unwrap_or(Path::new("")), words);
        if let Some(command) = &self.command {
            command.set_up.iter().try_for_each(|set_up| set_up())?;
            let (theirs, own) = (command.launch.clone(), launch);
            launch = match folder {
                Some(_) => Launch {
                    environment: [theirs.environment, own.environment].concat(),
                    writable: theirs.writable,
                    ..own
                },
                None => Launch { words: own.words, ..theirs },
            };
        }
        Ok(launch)
    }

    fn shell(&mut self, folder: &Path, line: &str) -> Result<Launch> {
        self.launch(Some(folder), ["/bin/sh", "-c", line].map(PathBuf::from).into())
    }

    /// One answer for each. A module that ends or stalls its process costs only its own answer.
    pub fn load(&mut self, loader: Loader, loads: &[Load], stop: &Stop) -> Result<Vec<Loaded>> {
        let mut answers: Vec<Loaded> = Vec::new();
        while answers.len() < loads.len() {
            let [script, asked, answered] =
                [loader.name, "loads.json", "loaded.jsonl"].map(|name| self.copy.temporary().join(name));
            let words =
                vec![loader.program.into(), script.clone(), self.copy.root().into(), asked.clone(), answered.clone()];
            let launch = self.launch(None, words)?;
            fs::write(script, loader.source)?;
            fs::write(asked, serde_json::to_vec(&loads[answers.len()..])?)?;
            let (code, _) = finish(&launch, LOAD_LIMIT, stop)?;
            let before = answers.len();
            answers.extend(
                fs::read_to_string(answered)
                    .unwrap_or_default()
                    .lines()
                    .map_while(|line| serde_json::from_str(line).ok()),
            );
            if answers.len() == before {
                let reason = code
                    .map_or("it did not finish loading".into(), |code| format!("its process ended with code {code}"));
                answers.push(Loaded::unanswered(reason));
            }
        }
        Ok(answers)
    }

    /// The exit code, or `None` past the limit, and the output.
    pub fn run(&mut self, folder: &Path, line: &str, limit: Duration, stop: &Stop) -> Result<(Option<i32>, Captured)> {
        finish(&self.shell(folder, line)?, limit, stop)
    }
}

fn finish(launch: &Launch, limit: Duration, stop: &Stop) -> Result<(Option<i32>, Captured)> {
    let mut process = Supervised::start(launch, false)?;
    let heard = process.listen(Instant::now() + limit, None, stop)?;
    process.end();
    Ok((if let Heard::Ended(code) = heard { Some(code) } else { None }, process.take_output()))
}
