//! Node projects: vitest, jest, mocha and `node:test`, started as the project's own test script starts them.

mod follower;
mod inputs;
mod links;
mod messages;
mod packages;
mod script;
mod server;
mod session;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::packages::TestScript;
pub use self::packages::node_home;
use self::session::NodeSession;
use self::tools::Tools;
use crate::copy::Copy;
use crate::mirror::Entry;
use crate::plain::PlainCommand;
use crate::process::Launch;
use crate::{Project, Runner, Session};

/// The first version in which any module can load a built-in one, which instrumented code in a child process needs.
const LEAST_VERSION: (u32, u32) = (20, 16);

pub struct Node {
    project: Project,
    executable: PathBuf,
    version: String,
    script: TestScript,
    /// What stands in for the checkout's `node_modules` folders.
    links: Vec<(PathBuf, Entry)>,
}

impl Node {
    pub const MARKER: &str = "package.json";

    /// An error names what is missing and how to supply it.
    pub fn detect(project: Project) -> Result<Self> {
        let script = TestScript::choose(&project)?;
        // A version manager's `node` is a launcher, which picks by the folder.
        let asked = Command::new("node")
            .args(["-p", "process.versions.node + ' ' + process.execPath"])
            .env_remove("NODE_OPTIONS")
            .current_dir(project.root.join(&project.folder))
            .output()
            .context("`node` cannot be started; install Node 20 or later")?;
        ensure!(asked.status.success(), "`node` fails: {}", String::from_utf8_lossy(&asked.stderr).trim());
        let answer = String::from_utf8_lossy(&asked.stdout);
        let (version, executable) = answer.trim_end().split_once(' ').context("`node` gave no version")?;
        let links = links::survey(&project);
        Ok(Self { executable: executable.into(), version: version.into(), script, links, project })
    }

    /// Whether a folder has tests to run, and the packages that they need.
    pub fn is_ready(home: &Path, has_test_files: bool) -> bool {
        packages::is_ready(home, has_test_files)
    }

    fn has_adapters(&self) -> bool {
        let mut numbers = self.version.split('.').map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= LEAST_VERSION
    }
}

impl Runner for Node {
    fn findings(&self) -> Vec<(&'static str, String)> {
        vec![
            ("node", format!("{} (Node {})", self.executable.display(), self.version)),
            ("tests", format!("{} ({})", self.script.line, self.script.reason)),
        ]
    }

    fn prepare(&self, copy: &mut Copy) -> Result<PlainCommand> {
        let tools = Tools::of(copy);
        tools.install(copy, &self.executable)?;
        links::plant(copy, &self.project.root, &self.links)?;
        let words = ["sh", "-c", &self.script.line].map(PathBuf::from).into();
        let mut launch = copy.launch(&self.project.folder, words);
        launch.environment.extend(tools.variables(&launch.folder));
        Ok(PlainCommand {
            display: self.script.line.clone(),
            launch,
            found_no_tests: |code, output| {
                let signs = ["No test files found", "No tests found, exiting"];
                code != 0 && signs.iter().any(|sign| output.contains(sign))
                    || code == 0 && ["# tests 0\n", "ℹ tests 0\n", "\n  0 passing"].iter().any(|s| output.contains(s))
            },
            did_not_compile: |_| false,
            set_up: None,
        })
    }

    fn session(&self, copy: &Copy, command: &PlainCommand) -> Option<Box<dyn Session>> {
        let words = ["sh", "-c", self.script.direct.as_ref().unwrap_or(&self.script.line)].map(PathBuf::from).into();
        let script = Launch { words, ..command.launch.clone() };
        self.has_adapters().then(|| Box::new(NodeSession::new(Tools::of(copy), script)) as _)
    }

    fn inputs(&self) -> Option<Vec<PathBuf>> {
        inputs::inputs(&self.project, &self.executable)
    }

    fn rejects(&self, _: &[u8]) -> Result<Option<String>> {
        Ok(None)
    }
}
