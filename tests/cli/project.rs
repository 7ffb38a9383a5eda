//! A scratch git project, and the calls that a user makes on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const FEE: &str = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n";
pub const WEAK: &str = "from shop.fees import fee\n\ndef test_fee():\n    assert [fee(10), fee(90)] == [5, 0]\n";
pub const STRONG: &str =
    "from shop.fees import fee\n\ndef test_fee():\n    assert [fee(49), fee(50), fee(51)] == [5, 0, 0]\n";

/// Where `scripts/test` installs the pinned tools, with one folder for each Python that it found.
pub fn tools() -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/test-tools");
    assert!(tools.join("python/bin/python").exists(), "run scripts/test, which installs the test tools");
    tools
}

pub struct Project {
    pub root: PathBuf,
    /// Holds the project and its cache. It is outside the system's temporary folder, as users' checkouts are.
    pub home: TempDir,
    pub environment: BTreeMap<String, String>,
}

impl Project {
    pub fn empty() -> Self {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let root = home.path().join("my shöp");
        fs::create_dir(&root).unwrap();
        let ceiling = ("GIT_CEILING_DIRECTORIES".to_owned(), home.path().display().to_string());
        let project = Self { root, home, environment: BTreeMap::from([ceiling]) };
        project.git(&["init", "-qb", "main"]);
        project.write(".gitignore", ".venv\n__pycache__\n*.egg-info\n.coverage*\ntarget\n");
        project
    }

    /// With its own `.venv`, which borrows the packages of one of the tools' environments.
    pub fn python_from(environment: &Path) -> Self {
        let project = Self::empty();
        project.must(&[environment.join("bin/python").to_str().unwrap(), "-m", "venv", "--without-pip", ".venv"]);
        fs::write(site(&project.root.join(".venv")).join("tools.pth"), site(environment).to_str().unwrap()).unwrap();
        project.write("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1\"\n");
        project
    }

    /// pytest's plugins are off, since loading them doubles the time of a small run.
    pub fn python() -> Self {
        let mut project = Self::python_with_plugins();
        project.environment.insert("PYTEST_DISABLE_PLUGIN_AUTOLOAD".into(), "1".into());
        project
    }

    pub fn python_with_plugins() -> Self {
        Self::python_from(&tools().join("python"))
    }

    /// Commits a flat fee, and then changes it to `FEE` with these tests.
    pub fn with_change(self, tests: &str) -> Self {
        self.write("shop/__init__.py", "").write("shop/fees.py", "def fee(total):\n    return 4\n").commit();
        self.write("shop/fees.py", FEE).write("tests/test_fees.py", tests);
        self
    }

    pub fn weak() -> Self {
        Self::python().with_change(WEAK)
    }

    pub fn strong() -> Self {
        Self::python().with_change(STRONG)
    }

    pub fn site(&self) -> PathBuf {
        site(&self.root.join(".venv"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let program = if words[0].starts_with('.') { self.root.join(words[0]) } else { words[0].into() };
        let mut command = Command::new(program);
        let inherited = [
            "CI",
            "GIT_",
            "GITHUB_",
            "GITLAB_",
            "PYTHON",
            "PYTEST_",
            "VIRTUAL_ENV",
            "UV_",
            "CARGO_TARGET",
            "CARGO_BUILD",
            "RUSTC_WORKSPACE",
            "CLAUDE",
        ];
        for (name, _) in std::env::vars().filter(|(name, _)| inherited.iter().any(|start| name.starts_with(start))) {
            command.env_remove(name);
        }
        command.args(&words[1..]).current_dir(&self.root).env("DIFFMUT_CACHE_DIR", self.home.path().join("cache"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").envs(&self.environment);
        command
    }

    pub fn must(&self, words: &[&str]) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words:?}: {}{}", stdout(&output), stderr(&output));
        stdout(&output)
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        self.must(&[&git, arguments].concat())
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change", "--allow-empty"]);
        self
    }

    pub fn diffmut_command(&self, arguments: &[&str]) -> Command {
        self.command(&[&[env!("CARGO_BIN_EXE_diffmut")], arguments].concat())
    }

    pub fn diffmut(&self, arguments: &[&str]) -> Output {
        self.diffmut_command(arguments).output().unwrap()
    }

    /// Every file under the root but diffmut's evidence: ignored files, the environment and `.git` too.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let walk = walkdir::WalkDir::new(&self.root).into_iter().filter_entry(|entry| entry.file_name() != ".diffmut");
        let files = walk.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
    }

    /// Runs the main job, and checks its exit code and that it changed nothing of the user's.
    pub fn verify(&self, arguments: &[&str]) -> Evidence {
        let before = self.contents();
        let output = self.diffmut(&[&["--format", "json"], arguments].concat());
        let evidence =
            Evidence(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output))));
        let code = ["pass", "fail", "", "incomplete"].iter().position(|&verdict| verdict == evidence.verdict());
        assert_eq!(output.status.code(), code.map(|code| code as i32));
        assert!(self.contents() == before, "the checkout was changed");
        evidence
    }

    /// The files that have mutants, without running anything.
    pub fn mutated_files(&self, arguments: &[&str]) -> Vec<String> {
        let output = self.diffmut(&[&["list", "--format", "json"], arguments].concat());
        Evidence(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)))).files()
    }
}

fn site(environment: &Path) -> PathBuf {
    fs::read_dir(environment.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages")
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Waits for a condition. The limit only keeps a broken test from hanging.
pub fn eventually(condition: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    condition()
}

#[derive(Debug)]
pub struct Evidence(pub Value);

impl Evidence {
    pub fn verdict(&self) -> &str {
        self.0["verdict"].as_str().unwrap()
    }

    pub fn mutants(&self) -> &[Value] {
        self.0["mutants"].as_array().unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let mut files: Vec<_> =
            self.mutants().iter().map(|mutant| mutant["file"].as_str().unwrap().to_owned()).collect();
        files.dedup();
        files
    }

    pub fn with_status(&self, statuses: &[&str]) -> Vec<&Value> {
        self.mutants().iter().filter(|mutant| statuses.iter().any(|status| mutant["status"] == *status)).collect()
    }

    /// The lines on which a mutant went unnoticed.
    pub fn missed(&self) -> Vec<u64> {
        let lines =
            self.with_status(&["survived", "uncovered"]).into_iter().map(|mutant| mutant["line"].as_u64().unwrap());
        lines.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub fn check(&self, id: &str) -> &str {
        let checks = self.0["checks"].as_array().unwrap();
        checks.iter().find(|check| check["id"] == id).unwrap()["status"].as_str().unwrap()
    }

    pub fn says(&self, text: &str) -> bool {
        [&self.0["checks"], &self.0["notes"], &self.0["summary"]].iter().any(|part| part.to_string().contains(text))
    }
}
