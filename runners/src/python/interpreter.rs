//! Finds the interpreter that the project's own tests would use, and asks it about itself.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::Project;

const OLDEST: (u32, u32) = (3, 9);

#[derive(Clone, Debug, Default)]
pub(super) struct Interpreter {
    /// What was started to find `executable`.
    pub program: PathBuf,
    pub executable: PathBuf,
    pub version: String,
    pub reason: &'static str,
    pub prefix: PathBuf,
    pub scripts: PathBuf,
    /// Where a virtual environment of this interpreter keeps its packages, relative to its root.
    pub layout: PathBuf,
    pub sites: Vec<PathBuf>,
    /// All places that it imports from, but its standard library.
    pub imports: Vec<PathBuf>,
    modules: Vec<String>,
}

impl Interpreter {
    pub fn find(project: &Project) -> Result<Self> {
        let (program, reason) = locate(project).context(
            "no Python interpreter was found; create a .venv, activate an environment, or set `python` in diffmut.toml",
        )?;
        let output = Command::new(&program)
            .args([
                "-B",
                "-c",
                concat!(
                    "import sys; sys.path[:] = filter(None, sys.path)\n",
                    include_str!("../../shims/python/probe.py")
                ),
            ])
            .current_dir(project.root.join(&project.folder))
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {} ({reason}); repair that environment", program.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} ({reason}) does not work; repair it:\n{complaint}", program.display());
        let found = Self { reason, program: program.clone(), ..Self::parse(&output.stdout) };
        let mut numbers = found.version.split('.').map(|number| number.parse().unwrap_or(0));
        let new_enough = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= OLDEST;
        ensure!(new_enough, "{} is Python {}; use 3.9 or later", program.display(), found.version);
        Ok(found)
    }

    fn parse(entries: &[u8]) -> Self {
        let mut found = Self::default();
        for entry in entries.split(|&byte| byte == 0) {
            let Some(at) = entry.iter().position(|&byte| byte == b'=') else { continue };
            let value = PathBuf::from(OsStr::from_bytes(&entry[at + 1..]));
            match &entry[..at] {
                b"version" => found.version = value.display().to_string(),
                b"executable" => found.executable = value,
                b"prefix" => found.prefix = value,
                b"scripts" => found.scripts = value,
                b"layout" => found.layout = value.strip_prefix(".").unwrap_or(&value).into(),
                b"site" => found.sites.push(value),
                b"imports" => found.imports.push(value),
                b"module" => found.modules.push(value.display().to_string()),
                _ => {}
            }
        }
        found
    }

    pub fn has(&self, module: &str) -> bool {
        self.modules.iter().any(|name| name == module)
    }
}

fn locate(project: &Project) -> Option<(PathBuf, &'static str)> {
    let folder = project.root.join(&project.folder);
    let python_of = |environment: PathBuf| {
        Some(environment.join("bin/python")).filter(|python| python.is_symlink() || python.exists())
    };
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| folder.join(value));
    let beside = |root: &Path| {
        let mut folders = project.folder.ancestors().map(|folder| root.join(folder));
        folders.find_map(|folder| [".venv", "venv", "env"].iter().find_map(|name| python_of(folder.join(name))))
    };
    let on_path = || ["python", "python3"].iter().find_map(|name| which::which(name).ok());
    let ways: [(&dyn Fn() -> Option<PathBuf>, _); 7] = [
        (&|| project.interpreter.as_ref().map(|path| project.root.join(path)), "named in diffmut.toml"),
        (&|| python_of(variable("VIRTUAL_ENV")?), "the active virtual environment"),
        (&|| python_of(variable("UV_PROJECT_ENVIRONMENT")?), "uv's project environment"),
        (&|| beside(&project.root), "the project's virtual environment"),
        (&|| python_of(poetry_environment(&folder)?), "Poetry's environment"),
        (&|| project.sibling_checkouts.iter().find_map(|root| beside(root)), "the main worktree's environment"),
        (&on_path, "the first on PATH"),
    ];
    ways.into_iter().find_map(|(way, reason)| Some((way()?, reason)))
}

fn poetry_environment(folder: &Path) -> Option<PathBuf> {
    let manifest = std::fs::read_to_string(folder.join("pyproject.toml")).ok()?;
    if !manifest.contains("[tool.poetry") && !folder.join("poetry.lock").exists() {
        return None;
    }
    let asked =
        Command::new("poetry").args(["env", "info", "--path"]).current_dir(folder).stdin(Stdio::null()).output();
    let output = asked.ok().filter(|output| output.status.success())?;
    Some(OsStr::from_bytes(output.stdout.trim_ascii()).into())
}
