//! The one build that all workers share, in a copy of its own.
//!
//! `cargo test` runs as the user would run it, but with diffmut as the runner of each test program. That gives each
//! program's exact folder, arguments and environment, and the doctests, which rustdoc would throw away.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, Message};

use super::helpers::RECORD;
use super::libtest::{Program, Programs};
use super::target;
use crate::copy::Copy;
use crate::mirror::remove;
use crate::process::{Heard, Launch, Supervised};
use crate::run::{Code, Overlay};
use crate::stop::Stop;
use crate::{Build, Complaint};

const LIMIT: Duration = Duration::from_secs(2 * 3600);
const FLOW_ERRORS: &[&str] = &["E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506"];
/// These belong to the worker, not to the build.
const WORKERS_OWN: &[&str] = &["TMPDIR", "PWD", "OLDPWD", "DIFFMUT_WORKER", "CARGO_MAKEFLAGS", "SHLVL", "_"];

pub(super) struct SharedBuild {
    copy: Copy,
    launch: Launch,
    overlay: Overlay,
    programs: Vec<Program>,
}

/// The function that an error says cannot be called at compile time.
fn needs_const(message: &str) -> Option<String> {
    let path = message.split('`').nth(1).filter(|_| message.contains("non-const"))?;
    path.rsplit("::").find(|part| !part.starts_with('<')).map(String::from)
}

impl SharedBuild {
    pub fn new(copy: Copy, launch: Launch) -> Result<Self> {
        remove(&copy.slot.folder.join("state"))?;
        fs::create_dir_all(copy.slot.folder.join("state"))?;
        Ok(Self { copy, launch, overlay: Vec::new(), programs: Vec::new() })
    }

    pub fn restore(&mut self) -> Result<()> {
        self.copy.reset(Code::Plain(&self.overlay))
    }

    pub fn build(&mut self, overlay: &Overlay, for_tests: bool, stop: &Stop) -> Result<Build> {
        (self.overlay, self.programs) = (overlay.clone(), Vec::new());
        self.restore()?;
        let (records, messages) = (self.copy.slot.folder.join("programs"), self.copy.slot.folder.join("messages.json"));
        remove(&records)?;
        fs::create_dir(&records)?;
        let mut process = Supervised::start(&self.command(&records, &messages, for_tests)?, false)?;
        let Heard::Ended(code) = process.listen(Instant::now() + LIMIT, None, stop)? else {
            bail!("the build did not end")
        };
        let (mut artifacts, mut build) = (Vec::new(), Build::default());
        for message in Message::parse_stream(&fs::read(&messages)?[..]).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                    build.errors.extend(self.complaint(&said.message))
                }
                // rustdoc gives a doctest's errors as text.
                Message::TextLine(message) if message.starts_with("error[E0015]") => {
                    let needs_const = needs_const(&message);
                    build.errors.push(Complaint { message, places: Vec::new(), about_flow: false, needs_const })
                }
                _ => {}
            }
        }
        (build.succeeded, build.output) = (code == 0, process.take_output().text);
        if build.succeeded && for_tests {
            self.programs = self.recorded(&records, &artifacts)?;
            self.note_compiled(&mut build);
        }
        Ok(build)
    }

    fn command(&self, records: &Path, messages: &Path, for_tests: bool) -> Result<Launch> {
        let runner = serde_json::to_string(&[
            &std::env::current_exe()?,
            Path::new(RECORD),
            records,
            &target::folder(&self.copy),
        ])?;
        let options = ["--message-format=json".to_owned(), format!("--config=target.'cfg(all())'.runner={runner}")];
        let mut words = self.launch.words.clone();
        let after_test = words.iter().position(|word| word == Path::new("test")).map_or(words.len(), |at| at + 1);
        words.splice(
            after_test..after_test,
            options.into_iter().chain((!for_tests).then(|| "--no-run".into())).map(PathBuf::from),
        );
        let into_file = ["/bin/sh".into(), "-c".into(), r#"exec "$@" >"$0""#.into(), messages.into()];
        Ok(Launch { words: into_file.into_iter().chain(words).collect(), ..self.launch.clone() })
    }

    /// A path as the compiler gives it, from the checkout's root.
    fn relative(&self, path: &str) -> Option<String> {
        let absolute = self.launch.folder.join(path).canonicalize().ok()?;
        Some(absolute.strip_prefix(self.copy.root()).ok()?.to_string_lossy().into_owned())
    }

    fn complaint(&self, diagnostic: &Diagnostic) -> Option<Complaint> {
        let mut spans: Vec<&DiagnosticSpan> = diagnostic.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        let calls = spans
            .into_iter()
            .flat_map(|span| std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span)));
        let place = |span: &DiagnosticSpan| {
            Some((self.relative(&span.file_name)?, span.byte_start as usize..span.byte_end as usize))
        };
        let about_flow = diagnostic.code.as_ref().is_some_and(|code| FLOW_ERRORS.contains(&code.code.as_str()));
        (!diagnostic.spans.is_empty()).then(|| Complaint {
            message: diagnostic.message.clone(),
            places: calls.filter_map(place).collect(),
            about_flow,
            needs_const: needs_const(&diagnostic.message),
        })
    }

    /// rustc's dependency files name each source that it read, and each mark that it expanded.
    fn note_compiled(&self, build: &mut Build) {
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let since = self.overlay.iter().filter_map(|(path, _)| written(&self.copy.root().join(path))).min();
        let current = target::dependency_files(&self.copy).filter(|file| written(file) >= since);
        for text in current.filter_map(|file| fs::read_to_string(file).ok()) {
            build.marks.extend(
                text.lines().filter_map(|line| line.strip_prefix("# env-dep:DIFFMUT_MARK_")?.parse::<u32>().ok()),
            );
            let sources = text
                .lines()
                .filter_map(|line| line.strip_suffix(".rs:"))
                .map(|source| source.replace("\\ ", " ") + ".rs");
            build.files.extend(sources.filter_map(|source| self.relative(&source)));
        }
    }

    fn recorded(&self, records: &Path, artifacts: &[Artifact]) -> Result<Vec<Program>> {
        let built: HashMap<_, _> = artifacts
            .iter()
            .filter_map(|artifact| Some((artifact.executable.as_ref()?.as_std_path(), artifact)))
            .collect();
        let inherited: HashMap<_, _> = std::env::vars_os().collect();
        let mut programs = Vec::new();
        for record in fs::read_dir(records)?
            .flatten()
            .map(|file| file.path())
            .filter(|file| file.extension().is_some_and(|e| e == "json"))
        {
            let mut program: Program = serde_json::from_slice(&fs::read(&record)?)?;
            // It holds the whole environment, secrets included.
            fs::remove_file(record)?;
            let is_cargos = |(name, value): &(String, String)| {
                inherited.get(std::ffi::OsStr::new(name)).is_none_or(|own| own != value.as_str())
            };
            program.environment.retain(|variable| is_cargos(variable) && !WORKERS_OWN.contains(&variable.0.as_str()));
            let artifact = built.get(program.path.as_path());
            program.file =
                artifact.and_then(|artifact| self.relative(artifact.target.src_path.as_str())).unwrap_or_default();
            program.lists_tests = artifact.is_some_and(|artifact| has_standard_harness(artifact));
            program.name = if artifact.is_some() { program.file.clone() } else { doctest_name(&program.path) };
            programs.push(program);
        }
        programs.sort_by(|a, b| (a.file.is_empty(), &a.name).cmp(&(b.file.is_empty(), &b.name)));
        Ok(programs)
    }

    /// The test programs as one worker starts them, from its own copy, and the folder that they were built in.
    pub fn programs_for(&self, worker: &Copy) -> Option<(String, PathBuf)> {
        let (from, to) = (self.copy.root().to_str()?, worker.root().to_str()?);
        let moved = |program: &Program| Program {
            folder: program.folder.to_string_lossy().replacen(from, to, 1).into(),
            environment: program
                .environment
                .iter()
                .map(|(name, value)| (name.clone(), value.replace(from, to)))
                .collect(),
            ..program.clone()
        };
        let programs = Programs {
            state: self.copy.slot.folder.join("state"),
            copy: worker.root().into(),
            programs: self.programs.iter().map(moved).collect(),
        };
        Some((
            serde_json::to_string(&programs).ok().filter(|_| !self.programs.is_empty())?,
            self.copy.slot.folder.clone(),
        ))
    }
}

fn has_standard_harness(artifact: &Artifact) -> bool {
    let manifest: Option<toml::Table> =
        fs::read_to_string(&artifact.manifest_path).ok().and_then(|text| text.parse().ok());
    let kind = artifact
        .target
        .kind
        .first()
        .map(ToString::to_string)
        .filter(|kind| ["bin", "test", "bench", "example"].contains(&kind.as_str()));
    let declared = match manifest.as_ref().and_then(|manifest| manifest.get(kind.as_deref().unwrap_or("lib"))) {
        Some(toml::Value::Array(targets)) => targets
            .iter()
            .find(|target| target.get("name").and_then(|name| name.as_str()) == Some(&artifact.target.name)),
        other => other,
    };
    declared.and_then(|target| target.get("harness")?.as_bool()).unwrap_or(true)
}

/// rustdoc names a doctest's `main` after its file and line, as in `src_lib_rs_12_0`.
fn doctest_name(program: &Path) -> String {
    let content = fs::read(program).unwrap_or_default();
    let symbol =
        memchr::memmem::find(&content, b"_doctest_main_").map(|at| &content[at + 14..content.len().min(at + 300)]);
    let name = symbol.map(String::from_utf8_lossy).and_then(|symbol| {
        let (file, rest) = symbol.split_once("_rs_").or_else(|| symbol.split_once("_md_"))?;
        Some(format!("doctest at line {} of {file}", rest.split('_').next()?))
    });
    name.unwrap_or_else(|| "doctests".into())
}
