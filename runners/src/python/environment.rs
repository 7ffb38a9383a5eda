//! A virtual environment for one copy, which borrows the packages of the project's own.
//!
//! Nothing is installed. Because `sys.executable`, `PATH` and every console script lead here, child processes import
//! the copy and find the active mutant even with an empty environment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::installed::changed_packages;
use super::interpreter::Interpreter;
use crate::Project;
use crate::copy::Copy;
use crate::mirror::{Entry, Mirror};
use crate::protocol::SEED;

macro_rules! shims {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../shims/python/", $name)))),*] };
}

const SHIMS: &[(&str, &str)] = shims![
    "_diffmut_boot.py",
    "_diffmut_channel.py",
    "_diffmut_deadlock.py",
    "_diffmut_django.py",
    "_diffmut_fork.py",
    "_diffmut_hypothesis.py",
    "_diffmut_lean.py",
    "_diffmut_loops.py",
    "_diffmut_pytest.py",
    "_diffmut_run.py",
    "_diffmut_switch.py",
    "_diffmut_unittest.py",
    "_diffmut_watch.py",
    "_diffmut_worker.py"
];
const LARGEST_SCRIPT: u64 = 1 << 20;

pub(super) struct Environment {
    prefix: PathBuf,
    pub python: PathBuf,
    /// Holds the files through which the processes of a run talk.
    pub state: PathBuf,
}

impl Environment {
    pub fn of(copy: &Copy) -> Self {
        let prefix = copy.tools.folder.clone();
        Self { python: prefix.join("bin/python"), prefix, state: copy.slot.folder.join("state") }
    }

    pub fn build(&self, copy: &mut Copy, project: &Project, interpreter: &Interpreter) -> Result<()> {
        let program = interpreter.executable.canonicalize()?;
        let settings = self.settings(copy, project, interpreter);
        let tools = &mut copy.tools;
        tools.plan("pyvenv.cfg", Entry::bytes(configuration(interpreter, &program).into_bytes()));
        for (name, source) in SHIMS {
            tools.plan(interpreter.layout.join(name), Entry::bytes(source.as_bytes()));
        }
        let start = b"import _diffmut_boot; _diffmut_boot.start()\n";
        tools.plan(interpreter.layout.join("diffmut.pth"), Entry::bytes(&start[..]));
        tools.plan(interpreter.layout.join("diffmut.settings"), Entry::bytes(settings));
        for data in ["etc", "include", "share"].into_iter().filter(|data| interpreter.prefix.join(data).exists()) {
            tools.plan(data, Entry::Link(interpreter.prefix.join(data)));
        }
        self.plan_scripts(tools, interpreter)?;
        let minor = interpreter.version.rsplit_once('.').map_or("3", |(minor, _)| minor);
        for name in ["python", "python3", &format!("python{minor}")] {
            tools.plan(Path::new("bin").join(name), Entry::Link(program.clone()));
        }
        tools.sync()?;
        crate::mirror::remove(&self.state)?;
        fs::create_dir_all(&self.state)?;
        // Commands such as `.venv/bin/pytest` keep working, and lead here too.
        if let Some(inside) = interpreter.prefix.strip_prefix(&project.root).ok().filter(|path| path.parent().is_some())
        {
            copy.files.plan(inside, Entry::Link(self.prefix.clone()));
        }
        Ok(())
    }

    fn plan_scripts(&self, tools: &mut Mirror, interpreter: &Interpreter) -> Result<()> {
        let python = self.python.to_str().and_then(|python| shlex::try_quote(python).ok());
        let python = python.context("the cache folder's path is not UTF-8; set DIFFMUT_CACHE_DIR to another")?;
        // Both the shell and Python can read this, and it takes a path of any length, with spaces.
        let header = format!("#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n");
        for script in fs::read_dir(&interpreter.scripts).into_iter().flatten().flatten() {
            let entry = match script_body(&script.path(), interpreter) {
                Some(body) => Entry::Bytes { content: [header.as_bytes(), &body].concat().into(), executable: true },
                None => Entry::Link(script.path()),
            };
            tools.plan(Path::new("bin").join(script.file_name()), entry);
        }
        Ok(())
    }

    fn settings(&self, copy: &Copy, project: &Project, interpreter: &Interpreter) -> Vec<u8> {
        let mut entries = vec![
            ("copy", copy.root().to_owned()),
            ("state", self.state.clone()),
            ("bytecode", copy.slot.folder.join("bytecode")),
            ("private", copy.temporary().to_owned()),
            ("private", self.prefix.clone()),
            ("worker", copy.slot.number.to_string().into()),
            ("checkout", project.root.clone()),
        ];
        entries.extend(project.sibling_checkouts.iter().map(|root| ("checkout", root.clone())));
        entries.extend(interpreter.sites.iter().map(|site| ("site", site.clone())));
        entries.extend(
            changed_packages(project, interpreter).into_iter().map(|package| ("package", copy.root().join(package))),
        );
        let encode =
            |(name, path): &(&str, PathBuf)| [name.as_bytes(), b"=", path.as_os_str().as_encoded_bytes()].concat();
        entries.iter().map(encode).collect::<Vec<_>>().join(&0)
    }

    pub fn variables(&self) -> Vec<(String, Option<OsString>)> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([self.prefix.join("bin")].into_iter().chain(std::env::split_paths(&inherited)));
        let hash_seed = std::env::var_os("PYTHONHASHSEED").filter(|seed| seed != "random" && !seed.is_empty());
        let variables = [
            ("PATH", Some(path.unwrap_or(inherited))),
            ("VIRTUAL_ENV", Some(self.prefix.clone().into())),
            ("PYTHONHASHSEED", Some(hash_seed.unwrap_or(SEED.to_string().into()))),
            // Bytecode goes to the copy, where it is kept in step with each edit.
            ("PYTHONPYCACHEPREFIX", None),
            ("PYTHONDONTWRITEBYTECODE", None),
            // `uv run` must use this environment as it is.
            ("UV_PROJECT_ENVIRONMENT", Some(self.prefix.clone().into())),
            ("UV_NO_SYNC", Some("1".into())),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }
}

fn configuration(interpreter: &Interpreter, program: &Path) -> String {
    let own = fs::read_to_string(interpreter.prefix.join("pyvenv.cfg")).unwrap_or_default();
    let beside = format!("home = {}", program.parent().unwrap_or(program).display());
    let home = own.lines().find(|line| line.starts_with("home")).unwrap_or(&beside);
    format!("{home}\ninclude-system-site-packages = false\nversion = {}\n", interpreter.version)
}

/// What follows the lines with which a console script starts the project's interpreter.
fn script_body(path: &Path, interpreter: &Interpreter) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let mut content = vec![0; 2];
    file.read_exact(&mut content).ok().filter(|()| content == b"#!")?;
    file.take(LARGEST_SCRIPT).read_to_end(&mut content).ok().filter(|&length| (length as u64) < LARGEST_SCRIPT)?;
    let lines = content.split_inclusive(|&byte| byte == b'\n');
    let header: usize =
        lines.take(if content.starts_with(b"#!/bin/sh\n'''exec'") { 3 } else { 1 }).map(<[u8]>::len).sum();
    let start = String::from_utf8_lossy(&content[..header]);
    let own = interpreter.executable.with_file_name("python");
    // A relocatable script finds the interpreter beside itself.
    (start.contains(own.to_str()?) || start.contains("/'python")).then(|| content[header..].to_vec())
}
