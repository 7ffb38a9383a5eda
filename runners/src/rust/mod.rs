//! Cargo packages and workspaces: one instrumented build, whose test programs every worker runs directly.

mod build;
mod helpers;
mod inputs;
mod libtest;
mod modules;
mod target;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use anyhow::Result;

use self::build::SharedBuild;
pub(crate) use self::helpers::run_helper_if_asked;
pub use self::modules::module_attributes;
use self::workspace::Workspace;
use crate::copy::Copy;
use crate::output::Captured;
use crate::plain::PlainCommand;
use crate::process::Launch;
use crate::run::{Collection, Observer, Outcome, Overlay, Run};
use crate::shim::ShimSession;
use crate::stop::Stop;
use crate::{Build, Compiler, Project, Runner, Session};

pub struct Rust {
    project: Project,
    workspace: Workspace,
    shared: Arc<RwLock<Option<SharedBuild>>>,
    /// Set once the tests have passed without debug information, which plain edits can then do without as well.
    lean: AtomicBool,
}

impl Rust {
    pub const MARKERS: &[&str] = &["Cargo.toml"];

    /// An error names what is missing and how to supply it.
    pub fn detect(project: Project) -> Result<Self> {
        let workspace = Workspace::read(&project)?;
        Ok(Self { project, workspace, shared: Arc::default(), lean: AtomicBool::new(false) })
    }

    /// The words of the plain command. Every member is tested, since the killer may be in another crate.
    fn cargo_test(&self) -> Vec<String> {
        let chooses = |word: &String| word.starts_with("-p") || word.starts_with("--package") || word == "--workspace";
        let own = self.project.arguments.iter().take_while(|word| *word != "--");
        let whole = (!own.into_iter().any(chooses)).then_some("--workspace");
        let start = ["cargo", "test"].into_iter().chain(whole).map(String::from);
        start.chain(self.project.arguments.iter().cloned()).collect()
    }

    fn display(&self) -> String {
        let words = self.cargo_test();
        self.project
            .command
            .clone()
            .unwrap_or_else(|| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
    }

    /// Makes a copy ready for cargo, and says how to start `words` in it.
    fn launch(&self, copy: &mut Copy, words: Vec<String>, lean: bool) -> Result<Launch> {
        for (path, content) in &self.workspace.relocated_manifests {
            copy.amend(path, content.clone());
        }
        // Cargo writes a missing lock file, and would resolve again each time that it was taken away.
        copy.tolerate(&self.project.folder.join("Cargo.lock"));
        let wrappers = helpers::install_wrappers(copy, lean)?;
        let mut words: Vec<PathBuf> = words.into_iter().map(PathBuf::from).collect();
        if words[0] == Path::new("cargo") {
            let above = self.workspace.configurations_above.iter().flat_map(|file| ["--config".into(), file.clone()]);
            words.splice(1..1, above);
        }
        let mut launch = copy.launch(&self.project.folder, words);
        let target = target::folder(copy).into_os_string();
        let folders = [("CARGO_TARGET_DIR", target.clone()), ("CARGO_BUILD_BUILD_DIR", target)];
        let variables = folders.into_iter().chain(wrappers);
        launch.environment.extend(variables.map(|(name, value)| (name.to_owned(), Some(value))));
        launch.environment.extend(TEST_VARIABLES.iter().map(|(name, value)| (name.to_string(), Some(value.into()))));
        launch.environment.extend(SNAPSHOT_UPDATES.iter().map(|name| (name.to_string(), None)));
        launch.writable.iter_mut().for_each(|writable| writable.extend(workspace::cargo_caches()));
        Ok(launch)
    }
}

const TARGET_OPTIONS: &[&str] = &["--all-targets", "--bench", "--bin", "--doc", "--example", "--lib", "--test"];
/// Snapshots are only compared, and random cases are the same each time.
const TEST_VARIABLES: &[(&str, &str)] =
    &[("INSTA_UPDATE", "no"), ("PROPTEST_RNG_SEED", "0"), ("CARGO_TERM_COLOR", "never")];
const SNAPSHOT_UPDATES: &[&str] =
    &["INSTA_FORCE_PASS", "SNAPSHOTS", "TRYBUILD", "TRYCMD", "UPDATE_EXPECT", "UPDATE_GOLDENFILES"];

impl Runner for Rust {
    fn findings(&self) -> Vec<(&'static str, String)> {
        let seed = &self.workspace.target;
        let reuse =
            if seed.exists() { "dependencies are reused from it" } else { "absent, so dependencies are built once" };
        vec![("tests", self.display()), ("target", format!("{} ({reuse})", seed.display()))]
    }

    fn prepare(&self, copy: &mut Copy) -> Result<PlainCommand> {
        let words = match &self.project.command {
            Some(command) => vec!["/bin/sh".into(), "-c".into(), command.clone()],
            None => self.cargo_test(),
        };
        let launch = self.launch(copy, words, self.lean.load(Ordering::Relaxed))?;
        let seed = target::Seed::new(&self.workspace, &self.project.arguments, copy);
        Ok(PlainCommand {
            display: self.display(),
            launch,
            found_no_tests: |code, output| code == 0 && ran_nothing(output),
            did_not_compile,
            set_up: Some(Arc::new(move || seed.sow())),
        })
    }

    fn session(&self, copy: &Copy, command: &PlainCommand) -> Option<Box<dyn Session>> {
        let shared = self.shared.read().expect("building does not panic");
        let (programs, folder) = shared.as_ref()?.programs_for(copy)?;
        let mut launch =
            Launch { words: vec![std::env::current_exe().ok()?, libtest::ARGUMENT.into()], ..command.launch.clone() };
        // Printing a panic's backtrace costs far more than most tests. Those that code captures stay as they were.
        let captured = std::env::var_os("RUST_LIB_BACKTRACE").or(std::env::var_os("RUST_BACKTRACE"));
        launch.environment.extend([("RUST_BACKTRACE".into(), None), ("RUST_LIB_BACKTRACE".into(), captured)]);
        // A test may still write by a path that was compiled into it.
        launch.writable.iter_mut().for_each(|writable| writable.push(folder.clone()));
        let inner = ShimSession::new(launch, vec![programs], None);
        Some(Box::new(RustSession { inner, shared: Arc::clone(&self.shared) }))
    }

    /// Doctests are dear to build, and are in no test file.
    fn without_files(&self, _: &[&String]) -> Option<Box<dyn Runner>> {
        let mut project = self.project.clone();
        let own = project.arguments.iter().take_while(|word| *word != "--");
        if own.into_iter().any(|word| TARGET_OPTIONS.iter().any(|option| word.starts_with(option))) {
            return None;
        }
        project.arguments.insert(0, "--tests".into());
        Some(Box::new(Self { project, workspace: self.workspace.clone(), shared: Arc::default(), lean: false.into() }))
    }

    fn inputs(&self) -> Option<Vec<PathBuf>> {
        self.compiler().and_then(|_| inputs::inputs(&self.project, &self.workspace))
    }

    /// Only a build can tell, and the plain command says so itself.
    fn rejects(&self, _: &[u8]) -> Result<Option<String>> {
        Ok(None)
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        self.project.command.is_none().then_some(self)
    }
}

/// A compiler that was killed, or a linker that ran out of disk, says nothing of the code.
fn did_not_compile(output: &str) -> bool {
    let rejected = output.contains("could not compile") && output.contains("previous error");
    (rejected && !output.contains("linking with")) || output.contains("failed to run custom build command")
}

fn ran_nothing(output: &str) -> bool {
    let mut results = output.lines().filter(|line| line.starts_with("test result: ")).peekable();
    results.peek().is_some() && !output.contains("[...]") && results.all(|line| line.contains(" 0 passed;"))
}

impl Compiler for Rust {
    fn runs_at_build_time(&self, file: &str) -> bool {
        self.workspace.runs_at_build_time(&self.project.root.join(file))
    }

    fn build(
        &self,
        claim: &dyn Fn() -> Result<Copy>,
        overlay: &Overlay,
        for_tests: bool,
        stop: &Stop,
    ) -> Result<Build> {
        let mut shared = self.shared.write().expect("building does not panic");
        let shared = match &mut *shared {
            Some(shared) => shared,
            None => {
                let mut copy = claim()?;
                let launch = self.launch(&mut copy, self.cargo_test(), true)?;
                target::Seed::new(&self.workspace, &self.project.arguments, &copy).sow()?;
                shared.insert(SharedBuild::new(copy, launch)?)
            }
        };
        shared.build(overlay, for_tests, stop)
    }

    fn release(&self, tests_passed: bool) {
        self.lean.store(tests_passed, Ordering::Relaxed);
        *self.shared.write().expect("building does not panic") = None;
    }
}

struct RustSession {
    inner: ShimSession,
    shared: Arc<RwLock<Option<SharedBuild>>>,
}

impl Session for RustSession {
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>> {
        self.inner.collect(copy, stop)
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        // The build's own copy is put right whenever no test is running, which holds for every run that confirms a kill.
        if let Some(shared) = self.shared.try_write().ok().as_mut().and_then(|shared| shared.as_mut()) {
            shared.restore()?;
        }
        let _running = self.shared.read().expect("building does not panic");
        self.inner.run(copy, run, observer, stop)
    }
}
