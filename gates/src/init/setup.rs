//! A first guess at what a pipeline must install before a project's tests can run.

use std::path::Path;

use diffmut_engine::plain_text;

const TEST_GROUPS: &[&str] = &["test", "tests", "testing", "dev"];
const REQUIREMENTS: &[&str] = &[
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
];

pub(super) struct Setup {
    pub language: &'static str,
    /// On GitHub, the action that installs the language, and its input.
    pub action: Option<(&'static str, &'static str)>,
    /// On GitLab.
    pub image: &'static str,
    pub commands: Vec<String>,
}

/// One for each language that has a project at the root.
pub(super) fn detect(root: &Path) -> Vec<Setup> {
    [python(root), node(root), rust(root)].into_iter().flatten().collect()
}

fn python(root: &Path) -> Option<Setup> {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| plain_text(&std::fs::read(root.join(name)).unwrap_or_default());
    ["pyproject.toml", "setup.py", "manage.py"].iter().chain(REQUIREMENTS).find(|name| has(name))?;
    let manifest = toml::Value::Table(read("pyproject.toml").parse().unwrap_or_default());
    let test_group =
        |table: Option<&toml::Value>| TEST_GROUPS.iter().find(|name| table.is_some_and(|t| t.get(name).is_some()));
    let extra = test_group(manifest.get("project").and_then(|project| project.get("optional-dependencies")));
    let group = test_group(manifest.get("dependency-groups"));
    let flag = |flag: &str, name: Option<&&str>| name.map(|name| format!(" {flag} {name}")).unwrap_or_default();
    let commands = if has("uv.lock") {
        ["pip install uv".into(), format!("uv sync --frozen{}{}", flag("--extra", extra), flag("--group", group))]
    } else if has("poetry.lock") {
        ["pip install poetry".into(), format!("poetry install{}", flag("--extras", extra))]
    } else {
        let files: String = REQUIREMENTS.iter().filter(|name| has(name)).map(|name| format!(" -r {name}")).collect();
        let is_package = has("setup.py") || manifest.get("project").or(manifest.get("build-system")).is_some();
        let package = extra.map(|name| format!(" -e '.[{name}]'")).or(is_package.then(|| " -e .".into()));
        let install = format!("pip install pytest{files}{}{}", package.unwrap_or_default(), flag("--group", group));
        ["pip install --upgrade pip".into(), install]
    };
    let input =
        if has(".python-version") { "python-version-file: .python-version" } else { "python-version: \"3.13\"" };
    let action = Some(("actions/setup-python@v6", input));
    Some(Setup { language: "Python", action, image: "python:3.13", commands: commands.into() })
}

fn node(root: &Path) -> Option<Setup> {
    let has = |name: &str| root.join(name).exists();
    let commands: &[&str] = match () {
        () if !has("package.json") => return None,
        () if has("pnpm-lock.yaml") => &["corepack enable", "pnpm install --frozen-lockfile"],
        () if has("yarn.lock") => &["corepack enable", "yarn install --frozen-lockfile"],
        () if has("package-lock.json") => &["npm ci"],
        () => &["npm install --no-package-lock"],
    };
    let action =
        Some(("actions/setup-node@v6", if has(".nvmrc") { "node-version-file: .nvmrc" } else { "node-version: 22" }));
    Some(Setup {
        language: "Node",
        action,
        image: "node:22",
        commands: commands.iter().map(|c| c.to_string()).collect(),
    })
}

/// GitHub's machines have Rust, and cargo fetches the rest.
fn rust(root: &Path) -> Option<Setup> {
    let setup = Setup { language: "Rust", action: None, image: "rust:1", commands: Vec::new() };
    root.join("Cargo.toml").exists().then_some(setup)
}
