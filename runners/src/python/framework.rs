//! Which test framework a project uses, and with what arguments.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::interpreter::Interpreter;
use crate::Project;

/// By convention, what a reusable Django app has in place of `manage.py`.
const DJANGO_SCRIPT: &str = "runtests.py";
/// Where plugins do not load by themselves, pytest would refuse this one's options.
const LOAD_COVERAGE: &str = "-ppytest_cov";
/// More would not fit on a command line.
const MOST_IGNORED: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Pytest,
    Unittest,
    Django,
    /// Any other command line, for the shell.
    Other,
}

#[derive(Debug)]
pub(super) struct Framework {
    kind: Kind,
    arguments: Vec<String>,
    pub reason: &'static str,
}

impl Framework {
    pub fn detect(project: &Project, interpreter: &Interpreter) -> Result<Self> {
        let (kind, mut arguments, reason) = match &project.command {
            Some(command) => {
                let (kind, arguments) = recognise(command).unwrap_or((Kind::Other, vec![command.clone()]));
                (kind, arguments, "named in diffmut.toml")
            }
            None => guess(project, interpreter),
        };
        let missing = kind == Kind::Pytest && !interpreter.has("pytest");
        ensure!(
            !missing,
            "the tests need pytest, which {} ({}) does not have; install the project's test dependencies there, or \
             activate the environment that has them",
            interpreter.executable.display(),
            interpreter.reason
        );
        match kind {
            Kind::Other if !project.arguments.is_empty() => arguments[0] += &format!(" {}", join(&project.arguments)),
            _ => arguments.extend_from_slice(&project.arguments),
        }
        if kind == Kind::Django && arguments[0] != DJANGO_SCRIPT {
            arguments.push("--noinput".into());
        }
        Ok(Self { kind, arguments, reason })
    }

    /// `None` for a framework that cannot leave files out.
    pub fn ignoring(&self, project: &Project, files: &[&String]) -> Option<Self> {
        let found = files.iter().filter(|file| pytest_would_find(file)).take(MOST_IGNORED);
        let inside = found.filter_map(|file| Path::new(file).strip_prefix(&project.folder).ok());
        let arguments = inside.map(|file| format!("--ignore={}", file.display())).chain(self.arguments.clone());
        (self.kind == Kind::Pytest).then(|| Self { arguments: arguments.collect(), ..*self })
    }

    /// The words after `python`.
    fn words(&self) -> Vec<String> {
        let start: &[&str] = match self.kind {
            Kind::Pytest => &["-m", "pytest"],
            Kind::Unittest => &["-m", "unittest"],
            Kind::Django | Kind::Other => &[],
        };
        start.iter().map(|word| word.to_string()).chain(self.arguments.iter().cloned()).collect()
    }

    pub fn display(&self) -> String {
        if self.kind == Kind::Other { self.arguments.concat() } else { format!("python {}", join(&self.words())) }
    }

    pub fn plain(&self, python: &Path, interpreter: &Interpreter) -> Vec<PathBuf> {
        let start = if self.kind == Kind::Other { vec!["/bin/sh".into(), "-c".into()] } else { vec![python.into()] };
        let mut words = self.words();
        if self.kind == Kind::Other {
            words = words.iter().map(|command| without_floors(command)).collect();
        }
        if self.kind == Kind::Pytest {
            // A coverage floor kills nothing. Options go first, as arguments may end in `--`.
            let coverage = [LOAD_COVERAGE, "--no-cov"].into_iter().filter(|_| interpreter.has("pytest_cov"));
            let options = ["-q", "--tb=short"].into_iter().chain(coverage);
            words.splice(2..2, options.map(String::from));
        }
        start.into_iter().chain(words.into_iter().map(PathBuf::from)).collect()
    }

    /// Lifts a coverage floor in the settings of a pytest that some other command starts.
    pub fn variables(&self, interpreter: &Interpreter) -> Option<(String, Option<OsString>)> {
        let mut options = std::env::var_os("PYTEST_ADDOPTS").unwrap_or_default();
        options.push(format!(" {LOAD_COVERAGE} --cov-fail-under=0"));
        (self.kind == Kind::Other && interpreter.has("pytest_cov")).then(|| ("PYTEST_ADDOPTS".into(), Some(options)))
    }

    /// The shim's adapter, and the arguments that it hands to the framework.
    pub fn adapter(&self) -> Option<(&'static str, Vec<String>)> {
        let name = match self.kind {
            Kind::Pytest => "pytest",
            Kind::Unittest => "unittest",
            Kind::Django => "django",
            Kind::Other => return None,
        };
        let quiet = (self.kind == Kind::Pytest).then(|| "-q".to_owned());
        Some((name, quiet.into_iter().chain(self.arguments.iter().cloned()).collect()))
    }

    pub fn no_tests(&self) -> fn(i32, &str) -> bool {
        match self.kind {
            Kind::Pytest => |code, _| code == 5,
            Kind::Unittest | Kind::Django => |_, output| output.contains("Ran 0 tests in"),
            Kind::Other => |_, _| false,
        }
    }
}

fn join(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Sets pytest-cov's `--cov-fail-under` and coverage's `--fail-under` to zero.
fn without_floors(command: &str) -> String {
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut pieces = command.split("-fail-under");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, rest| match rest.trim_start_matches(['=', ' ']).starts_with(is_digit) {
        true => text + "-fail-under=0" + rest.trim_start_matches(['=', ' ']).trim_start_matches(is_digit),
        false => text + "-fail-under" + rest,
    })
}

/// A command line that only starts a known framework can still take the fast path.
fn recognise(command: &str) -> Option<(Kind, Vec<String>)> {
    let words = shlex::split(command).filter(|_| !command.contains(['|', '&', ';', '<', '>', '$', '`', '*', '\n']))?;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let inner = match &words[..] {
        ["uv", "run", "--frozen" | "--locked" | "--no-sync", rest @ ..] | ["uv" | "poetry", "run", rest @ ..] => rest,
        all => all,
    };
    let (kind, arguments) = match inner {
        ["pytest", rest @ ..] | ["python" | "python3", "-m", "pytest", rest @ ..] => (Kind::Pytest, rest),
        ["python" | "python3", "-m", "unittest", rest @ ..] => (Kind::Unittest, rest),
        ["python" | "python3", "manage.py", "test", ..] | ["python" | "python3", "-m", "django", "test", ..] => {
            (Kind::Django, &inner[1..])
        }
        _ => return None,
    };
    Some((kind, arguments.iter().map(|word| word.to_string()).collect()))
}

fn guess(project: &Project, interpreter: &Interpreter) -> (Kind, Vec<String>, &'static str) {
    let folder = project.root.join(&project.folder);
    let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
    let settings = ["pyproject.toml", "setup.cfg", "tox.ini"].map(|name| read(folder.join(name))).concat();
    let own_settings =
        ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"].iter().any(|n| folder.join(n).exists());
    let configured = own_settings || ["[tool.pytest", "[tool:pytest]", "[pytest]"].iter().any(|s| settings.contains(s));
    let written_for_pytest = || {
        project.test_files.iter().any(|file| {
            let text = read(project.root.join(file));
            let marks = ["import pytest", "from pytest ", "def test_", "async def test_"];
            file.ends_with("conftest.py") || text.lines().any(|line| marks.iter().any(|mark| line.starts_with(mark)))
        })
    };
    // In a suite of `TestCase`s with no pytest at hand, a function that is named like a test is a helper.
    let has_only_helpers = || {
        let text: String = project.test_files.iter().map(|file| read(project.root.join(file))).collect();
        let (methods, functions) = (text.matches("\n    def test").count(), text.matches("\ndef test").count());
        text.contains("TestCase") && !text.contains("pytest") && methods > functions * 10
    };
    let django = read(folder.join("manage.py")).contains("django");
    if configured {
        (Kind::Pytest, Vec::new(), "the project has pytest settings")
    } else if django && !(interpreter.has("pytest_django") && written_for_pytest()) {
        (Kind::Django, vec!["manage.py".into(), "test".into()], "the project has Django's manage.py")
    } else if written_for_pytest() && (interpreter.has("pytest") || !has_only_helpers()) {
        (Kind::Pytest, Vec::new(), "the tests are written for pytest")
    } else if read(folder.join(DJANGO_SCRIPT)).contains("django") {
        (Kind::Django, vec![DJANGO_SCRIPT.into()], "the project has a runtests.py for Django")
    } else if interpreter.has("pytest") && project.test_files.iter().any(|file| pytest_would_find(file)) {
        (Kind::Pytest, Vec::new(), "pytest is installed")
    } else {
        (Kind::Unittest, discovery(project, &folder), "the tests need only the standard library")
    }
}

fn pytest_would_find(file: &str) -> bool {
    file.rsplit('/').next().is_some_and(|name| name.starts_with("test_") || name.ends_with("_test.py"))
}

/// unittest looks only into packages, so a plain folder of tests must be named.
fn discovery(project: &Project, folder: &Path) -> Vec<String> {
    let is_plain_folder = |name: &&str| folder.join(name).is_dir() && !folder.join(name).join("__init__.py").exists();
    let start = ["tests", "test"].into_iter().find(is_plain_folder).filter(|_| project.arguments.is_empty());
    start.map(|start| ["discover", "-s", start].map(String::from).into()).unwrap_or_default()
}
