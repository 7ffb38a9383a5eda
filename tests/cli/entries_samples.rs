//! Each sample in `corpus/entries` is one framework's change: wired, and then spoilt in several ways.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::entries::{Entries, listing};
use crate::project::{Project, tools};

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    /// Whether its framework takes long to install or to build.
    #[serde(default)]
    heavy: bool,
    base: Files,
    change: Files,
    wired: Case,
    untested: Option<Case>,
    unwired: Case,
    broken: Case,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    /// Whether it needs the main job, or only `diffmut entries --load`.
    run: Option<bool>,
    /// A file, a text in it, and what replaces that.
    edits: Vec<[String; 3]>,
    files: Files,
    functions: BTreeMap<String, String>,
    entries: BTreeMap<String, String>,
}

fn project(sample: &Sample, installs: bool) -> Project {
    let is = |manifest| sample.base.contains_key(manifest);
    let mut project = if is("package.json") || is("Cargo.toml") { Project::empty() } else { Project::python() };
    sample.base.iter().for_each(|(path, content)| _ = project.write(path, content));
    project.write(".gitignore", project.read(".gitignore") + "node_modules\npackage-lock.json\n");
    if is("package.json") && installs {
        project.must(&["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"]);
    } else if is("package.json") {
        std::os::unix::fs::symlink(tools().join("node-frameworks/node_modules"), project.root.join("node_modules"))
            .unwrap();
    } else if installs {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("frameworks");
        project.environment.insert("CARGO_TARGET_DIR".into(), shared.display().to_string());
        project.must(&["cargo", "test", "--no-run"]);
    }
    project.commit();
    project
}

/// A heavy sample's cases that need the main job are checked if `slow`, and all other cases if not.
fn check(text: &str, slow: bool) {
    let sample: Sample = toml::from_str(text).unwrap();
    let project = project(&sample, slow);
    let cases = [
        ("wired", Some(&sample.wired)),
        ("untested", sample.untested.as_ref()),
        ("unwired", Some(&sample.unwired)),
        ("broken", Some(&sample.broken)),
    ];
    for (name, case) in cases.into_iter().filter_map(|(name, case)| Some((name, case?))) {
        let runs = case.run.unwrap_or(name == "wired" || name == "untested");
        if slow != (runs && sample.heavy) {
            continue;
        }
        project.git(&["reset", "-q", "--hard"]);
        project.git(&["clean", "-qfd"]);
        sample.change.iter().chain(&case.files).for_each(|(path, content)| _ = project.write(path, content));
        for [path, old, new] in &case.edits {
            assert!(project.read(path).contains(old), "{name}: {path} lacks `{old}`");
            project.write(path, project.read(path).replacen(old, new, 1));
        }
        let found = if runs { Entries(project.verify(&[]).0) } else { listing(&project, &["--load"]) };
        case.functions.iter().for_each(|(function, reach)| assert_eq!(found.reach(function), reach, "{name}: {found}"));
        case.entries.iter().for_each(|(entry, status)| assert_eq!(found.status(entry), status, "{name}: {found}"));
        assert_eq!(found.kinds().contains(&name), name != "wired", "{name}: {found}");
        assert_eq!(found.kinds().is_empty(), name == "wired", "{name}: {found}");
        assert!(
            !runs || found.check("tests") == "pass" && (found.check("entry-points") == "pass") == (name == "wired"),
            "{name}: {found}"
        );
    }
}

macro_rules! samples {
    ($($name:ident)* ; $($heavy:ident)*) => {
        samples!(@ false, $($name)* $($heavy)*);

        mod slow {
            use super::check;
            $(
                #[test]
                #[ignore = "slow: installs or builds the framework"]
                fn $heavy() {
                    check(include_str!(concat!("../../corpus/entries/", stringify!($heavy), ".toml")), true);
                }
            )*
        }
    };
    (@ false, $($name:ident)*) => {
        $(
            #[test]
            fn $name() {
                check(include_str!(concat!("../../corpus/entries/", stringify!($name), ".toml")), false);
            }
        )*

        #[test]
        fn every_sample_is_listed() {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/entries");
            assert_eq!(std::fs::read_dir(folder).unwrap().count(), [$(stringify!($name)),*].len());
        }
    };
}

samples! {
    argparse click typer flask fastapi starlette django python_exports
    commander yargs express fastify hono node_exports rust_exports;
    next clap clap_builder axum actix
}
