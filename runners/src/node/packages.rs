//! Which packages' tests judge a change, and the command that runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::Node;
use crate::Project;

/// The command for a package that has a test runner and no script for it.
const RUNNERS: &[(&str, &str)] = &[("vitest", "vitest run"), ("jest", "jest"), ("mocha", "mocha")];

struct Manifest(Value);

impl Manifest {
    fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(Node::MARKER);
        let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        parsed.map(Self).with_context(|| format!("fix the JSON in {}", file.display()))
    }

    /// `npm init` writes a script that only fails.
    fn has_test_script(&self) -> bool {
        let is_real = |script: &str| {
            !script.trim().is_empty()
                && (!script.starts_with("echo ") || script.contains("&& ") && !script.contains("exit "))
        };
        self.0["scripts"]["test"].as_str().is_some_and(is_real)
    }

    fn direct_script(&self) -> Option<String> {
        let (scripts, text) = (&self.0["scripts"], |key: &str| self.0[key].as_str().unwrap_or_default().to_owned());
        let script = scripts["test"].as_str().filter(|script| !script.contains(['$', '&', '|', ';']))?;
        let is_runner = ["vitest", "jest", "mocha", "node"].contains(&script.split(' ').next()?);
        let variables = [
            ("npm_lifecycle_event", "test".into()),
            ("npm_package_name", text("name")),
            ("npm_package_version", text("version")),
        ];
        let set = variables.iter().map(|(name, value)| Some(format!("{name}={} ", shlex::try_quote(value).ok()?)));
        let is_alone =
            scripts.get("pretest").is_none() && scripts.get("posttest").is_none() && self.0.get("config").is_none();
        (is_runner && is_alone).then_some(set.collect::<Option<String>>()? + script)
    }

    fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"].iter().any(|kind| self.0[kind].get(name).is_some())
    }

    fn runner(&self) -> Option<&'static str> {
        RUNNERS.iter().find(|(name, _)| self.depends_on(name)).map(|(_, command)| *command)
    }
}

/// The folder whose tests judge a package: its workspace's, else the nearest that has tests, else its own.
pub fn node_home(root: &Path, package: &Path) -> PathBuf {
    let manifests: Vec<_> =
        package.ancestors().filter_map(|f| Some((f, Manifest::read(&root.join(f)).ok()?))).collect();
    let workspace = manifests.iter().find(|(folder, manifest)| {
        manifest.0.get("workspaces").is_some() || root.join(folder).join("pnpm-workspace.yaml").exists()
    });
    let tested = || manifests.iter().find(|(_, manifest)| manifest.has_test_script() || manifest.runner().is_some());
    workspace.or_else(tested).map_or(package, |(folder, _)| folder).to_owned()
}

pub(super) fn is_ready(home: &Path, has_test_files: bool) -> bool {
    let Ok(manifest) = Manifest::read(home) else { return has_test_files };
    let needs = ["dependencies", "devDependencies"]
        .iter()
        .any(|kind| manifest.0[kind].as_object().is_some_and(|named| !named.is_empty()));
    let installed =
        home.ancestors().any(|folder| folder.join("node_modules").exists() || folder.join(".pnp.cjs").exists());
    (has_test_files || manifest.has_test_script()) && (installed || !needs)
}

pub(super) struct TestScript {
    /// For a shell, in the project's folder.
    pub line: String,
    pub reason: &'static str,
    /// The same without npm, which takes a quarter of a second to start, where that is sure to make no difference.
    pub direct: Option<String>,
}

impl TestScript {
    pub fn choose(project: &Project) -> Result<Self> {
        let arguments = shlex::try_join(project.arguments.iter().map(String::as_str))?;
        let with_arguments = |command: &str, separator: &str| match arguments.as_str() {
            "" => command.to_owned(),
            arguments => format!("{command} {separator}{arguments}"),
        };
        if let Some(command) = &project.command {
            return Ok(Self {
                line: with_arguments(command, ""),
                direct: None,
                reason: "`test_command` in diffmut.toml",
            });
        }
        let home = project.root.join(&project.folder);
        let (own, members) = (Manifest::read(&home)?, Members::read(project));
        // Yarn's Plug'n'Play has no `node_modules` for npm to look in.
        let plugged = home.join(".pnp.cjs").exists();
        let test = if plugged { with_arguments("yarn test", "") } else { with_arguments("npm test", "-- ") };
        let changed = members.holding(&project.concerned);
        let affected = members.tested(members.with_dependents(&changed));
        let self_sufficient = !changed.is_empty() && members.tested(changed.clone()) == changed;
        if !affected.is_empty() && !affected.contains(&*project.folder) && (self_sufficient || !own.has_test_script()) {
            let enter = |folder: &&Path| {
                let inside = folder.strip_prefix(&project.folder)?.to_string_lossy();
                anyhow::Ok(format!("(cd ./{} && {test})", shlex::try_quote(&inside)?))
            };
            let line = affected.iter().map(enter).collect::<Result<Vec<_>>>()?.join(" && ");
            return Ok(Self {
                line,
                direct: None,
                reason: "the scripts of the changed packages and of those that depend on them",
            });
        }
        if own.has_test_script() {
            let is_configured = plugged
                || home.ancestors().any(|folder| folder.join(".npmrc").exists() && folder.starts_with(&project.root));
            let direct = own.direct_script().filter(|_| !is_configured).map(|line| with_arguments(&line, ""));
            return Ok(Self { line: test, direct, reason: "the `test` script in package.json" });
        }
        let uses_node =
            |file: &String| fs::read_to_string(project.root.join(file)).is_ok_and(|t| t.contains("node:test"));
        match own.runner().or(project.test_files.iter().any(uses_node).then_some("node --test")) {
            Some(command) => Ok(Self {
                line: with_arguments(command, ""),
                direct: None,
                reason: "package.json has no `test` script",
            }),
            None => bail!(crate::NO_TESTS),
        }
    }
}

/// The project's packages, by folder.
struct Members<'a>(BTreeMap<&'a Path, Manifest>);

type Folders<'a> = BTreeSet<&'a Path>;

impl<'a> Members<'a> {
    fn read(project: &'a Project) -> Self {
        let inside = project.packages.iter().filter(|folder| node_home(&project.root, folder) == project.folder);
        Self(inside.filter_map(|f| Some((f.as_path(), Manifest::read(&project.root.join(f)).ok()?))).collect())
    }

    /// All of them, where a file lies in none or no file has changed.
    fn holding(&self, files: &[String]) -> Folders<'a> {
        // A manifest without a name only says what kind of modules a folder has.
        let named = |folder: &Path| self.0.get_key_value(folder).filter(|(_, manifest)| manifest.0["name"].is_string());
        let nearest = |file: &String| Path::new(file).ancestors().find_map(named).map(|(folder, _)| *folder);
        let found: Option<Folders> = files.iter().map(nearest).collect();
        found.filter(|folders| !folders.is_empty()).unwrap_or_else(|| self.0.keys().copied().collect())
    }

    fn with_dependents(&self, changed: &Folders<'a>) -> Folders<'a> {
        // Every package depends on the files of the one around it.
        let needs = |folder: &Path, manifest: &Manifest, other: &Path| {
            folder.starts_with(other) || self.0[other].0["name"].as_str().is_some_and(|name| manifest.depends_on(name))
        };
        let (mut found, mut fresh) = (changed.clone(), Vec::from_iter(changed.iter().copied()));
        while let Some(other) = fresh.pop() {
            let dependents = self.0.iter().filter(|(folder, manifest)| needs(folder, manifest, other));
            fresh.extend(dependents.map(|(folder, _)| *folder).filter(|folder| found.insert(folder)));
        }
        found
    }

    fn tested(&self, mut folders: Folders<'a>) -> Folders<'a> {
        folders.retain(|folder| self.0[folder].has_test_script());
        folders
    }
}
