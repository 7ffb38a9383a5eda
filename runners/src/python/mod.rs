//! Python projects: pytest, unittest and Django's runner, with the project's own interpreter.

mod environment;
mod framework;
mod inputs;
mod installed;
mod interpreter;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use self::environment::Environment;
use self::framework::Framework;
use self::interpreter::Interpreter;
use crate::copy::Copy;
use crate::plain::PlainCommand;
use crate::process::Launch;
use crate::shim::ShimSession;
use crate::{Project, Runner, Session};

pub struct Python {
    project: Project,
    interpreter: Interpreter,
    framework: Framework,
}

impl Python {
    /// Files that make their folder a Python project.
    pub const MARKERS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"];

    /// An error names what is missing and how to supply it.
    pub fn detect(project: Project) -> Result<Self> {
        let interpreter = Interpreter::find(&project)?;
        let framework = Framework::detect(&project, &interpreter)?;
        Ok(Self { project, interpreter, framework })
    }
}

impl Runner for Python {
    fn findings(&self) -> Vec<(&'static str, String)> {
        let Interpreter { executable, version, reason, .. } = &self.interpreter;
        vec![
            ("interpreter", format!("{} (Python {version}; {reason})", executable.display())),
            ("tests", format!("{} ({})", self.framework.display(), self.framework.reason)),
        ]
    }

    fn prepare(&self, copy: &mut Copy) -> Result<PlainCommand> {
        let environment = Environment::of(copy);
        environment.build(copy, &self.project, &self.interpreter)?;
        let mut launch =
            copy.launch(&self.project.folder, self.framework.plain(&environment.python, &self.interpreter));
        launch.environment.extend(environment.variables());
        launch.environment.extend(self.framework.variables(&self.interpreter));
        Ok(PlainCommand {
            display: self.framework.display(),
            launch,
            found_no_tests: self.framework.no_tests(),
            did_not_compile: |_| false,
            set_up: None,
        })
    }

    fn session(&self, copy: &Copy, command: &PlainCommand) -> Option<Box<dyn Session>> {
        let (adapter, arguments) = self.framework.adapter()?;
        let Environment { python, state, .. } = Environment::of(copy);
        let words = [python, "-m".into(), "_diffmut_worker".into(), PathBuf::from(adapter)].into();
        Some(Box::new(ShimSession::new(
            Launch { words, ..command.launch.clone() },
            arguments,
            Some(state.join("switches")),
        )))
    }

    fn without_files(&self, files: &[&String]) -> Option<Box<dyn Runner>> {
        let framework = self.framework.ignoring(&self.project, files)?;
        Some(Box::new(Self { project: self.project.clone(), interpreter: self.interpreter.clone(), framework }))
    }

    fn inputs(&self) -> Option<Vec<PathBuf>> {
        self.framework.adapter().and_then(|_| inputs::inputs(&self.interpreter))
    }

    fn rejects(&self, source: &[u8]) -> Result<Option<String>> {
        let mut compiler = Command::new(&self.interpreter.executable)
            .args(["-I", "-S", "-B", "-c", include_str!("../../shims/python/check_syntax.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        compiler.stdin.take().expect("it was piped").write_all(source)?;
        let output = compiler.wait_with_output()?;
        ensure!(output.status.success(), "Python's compiler failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()).filter(|complaint| !complaint.is_empty()))
    }
}
