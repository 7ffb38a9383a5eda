//! Finds the commands with which a project already checks itself.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Declared, command_check};
use crate::snapshot::Snapshot;

const LOCKFILES: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
/// Each check, with the names that its script goes by.
const SCRIPTS: &[(&str, &[&str])] = &[
    ("test", &["test"]),
    ("typecheck", &["typecheck", "type-check", "check-types"]),
    ("lint", &["lint"]),
    ("build", &["build"]),
];

pub(super) fn discover(root: &Path, snapshot: &Snapshot) -> Result<Vec<Declared>> {
    let read = |name: &str| std::fs::read(root.join(name)).ok().map(|content| crate::plain_text(&content));
    let has = |name: &str| root.join(name).exists();
    let mut found = Vec::new();
    if let Some(manifest) = read("package.json") {
        let manifest: Value = serde_json::from_str(&manifest).context("package.json is not JSON; mend it")?;
        let named = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
        let locked = LOCKFILES.iter().find(|(file, _)| has(file));
        let manager = locked.or(LOCKFILES.iter().find(|(_, name)| Some(*name) == named)).map_or("npm", |pair| pair.1);
        // `npm init` writes a test script that only complains.
        let is_real = |name: &&&str| manifest["scripts"][**name].as_str().is_some_and(|s| !s.contains("no test spec"));
        for (id, names) in SCRIPTS {
            found.extend(names.iter().find(is_real).map(|name| command_check(id, format!("{manager} run {name}"))));
        }
    }
    let any_file = |test: &dyn Fn(&str) -> bool| snapshot.files.keys().filter_map(|p| p.rsplit('/').next()).any(test);
    let configured = ["pyproject.toml", "setup.cfg", "tox.ini"].iter().filter_map(|name| read(name));
    if has("pytest.ini")
        || configured.into_iter().any(|text| text.contains("pytest"))
        || any_file(&|name| name == "conftest.py" || name.starts_with("test_") && name.ends_with(".py"))
    {
        let python = if has(".venv/bin/python") { ".venv/bin/python" } else { "python3" };
        found.push(command_check("pytest", format!("{python} -m pytest")));
    }
    found.extend(has("Cargo.toml").then(|| command_check("cargo-test", "cargo test --workspace".into())));
    let has_go_tests = has("go.mod") && any_file(&|name| name.ends_with("_test.go"));
    found.extend(has_go_tests.then(|| command_check("go-test", "go test ./...".into())));
    Ok(found)
}

/// The command line that stands in for a built-in runner.
pub(crate) fn test_command(root: &Path, snapshot: &Snapshot, arguments: &[String]) -> Result<Option<String>> {
    let arguments = shlex::try_join(arguments.iter().map(String::as_str))?;
    let tests = discover(root, snapshot)?.into_iter().filter(|check| check.id == "test" || check.id.ends_with("-test"));
    let lines = tests.map(|check| check.kind.demand()).map(|line| match &*arguments {
        "" => line,
        _ if line.starts_with("npm ") => format!("{line} -- {arguments}"),
        _ => format!("{line} {arguments}"),
    });
    Ok(lines.reduce(|all, line| format!("{all} && {line}")))
}
