//! Each sample in `corpus/samples` gives its expected answer, and each status is what the plain edit gives.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;

use serde::Deserialize;

use crate::project::{Evidence, Project};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    verdict: String,
    /// The lines on which a mutant goes unnoticed.
    missed: Option<Vec<u64>>,
    /// Statuses that must occur, and that must not.
    #[serde(default)]
    some: Vec<String>,
    #[serde(default)]
    none: Vec<String>,
    says: Option<String>,
    /// Whether every mutant must have been judged behind its switch.
    #[serde(default)]
    fast: bool,
    /// Whether pytest loads the installed plugins.
    #[serde(default)]
    plugins: bool,
    #[serde(default)]
    arguments: Vec<String>,
    /// The words after `python` that run the plain tests; empty where plain edits are no oracle.
    #[serde(default = "pytest")]
    oracle: Vec<String>,
    #[serde(default)]
    base: BTreeMap<String, String>,
    change: BTreeMap<String, String>,
}

fn pytest() -> Vec<String> {
    ["-m", "pytest", "-qx", "-p", "no:cacheprovider"].map(String::from).into()
}

fn words(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

fn check(text: &str) {
    let sample: Sample = toml::from_str(text).unwrap();
    let project = if sample.plugins { Project::python_with_plugins() } else { Project::python() };
    let common = tempfile::tempdir().unwrap();
    let write = |files: &BTreeMap<String, String>| {
        for (path, content) in files {
            project.write(path, content.replace("COMMON", &format!("{:?}", common.path())));
        }
    };
    project.write("shop/__init__.py", "");
    write(&sample.base);
    project.commit();
    write(&sample.change);
    let evidence = project.verify(&words(&sample.arguments));
    assert_eq!(evidence.verdict(), sample.verdict, "{:#}", evidence.0);
    assert!(sample.missed.is_none_or(|lines| lines == evidence.missed()), "missed {:?}", evidence.missed());
    assert!(sample.some.iter().all(|status| !evidence.with_status(&[status]).is_empty()), "{:#}", evidence.0["counts"]);
    assert!(evidence.with_status(&words(&sample.none)).is_empty(), "{:#}", evidence.0["counts"]);
    assert!(sample.says.is_none_or(|text| evidence.says(&text)), "{:#}", evidence.0);
    assert!(!sample.fast || !evidence.says("plain edit"), "{:#}", evidence.0["notes"]);
    if !sample.oracle.is_empty() {
        agree(&project, &evidence, &[&[".venv/bin/python"], &words(&sample.oracle)[..]].concat());
    }
}

/// Applies each mutant to the checkout as a plain edit, and runs the plain tests. A hang is left to `some`.
pub fn agree(project: &Project, evidence: &Evidence, command: &[&str]) {
    let passes = || {
        let mut tests = project.command(command);
        tests
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    };
    assert!(passes() && !evidence.mutants().is_empty() && evidence.with_status(&["unknown"]).is_empty());
    for mutant in evidence.with_status(&["killed", "survived", "uncovered"]) {
        let path = project.root.join(mutant["file"].as_str().unwrap());
        let source = fs::read(&path).unwrap();
        let [start, end] = ["start", "end"].map(|field| mutant[field].as_u64().unwrap() as usize);
        assert_eq!(&source[start..end], mutant["original"].as_str().unwrap().as_bytes());
        fs::write(
            &path,
            [&source[..start], mutant["replacement"].as_str().unwrap().as_bytes(), &source[end..]].concat(),
        )
        .unwrap();
        assert_eq!(passes(), mutant["status"] != "killed", "{mutant:#}");
        fs::write(&path, source).unwrap();
    }
}

macro_rules! samples {
    ($($name:ident)*) => {
        $(
            #[test]
            fn $name() {
                check(include_str!(concat!("../../corpus/samples/", stringify!($name), ".toml")));
            }
        )*

        #[test]
        fn every_sample_is_listed() {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/samples");
            assert_eq!(fs::read_dir(folder).unwrap().count(), [$(stringify!($name)),*].len());
        }
    };
}

samples! {
    acting_annotation all_skipped assertion_wording blocked broken_import child_process constants_in_step coverage_floor
    coverage_floor_in_command deadlock deselected django django_module django_script early_exit endless_loop
    failing_tests flaky hostile_tests hypothesis import_time leaked_state lenient_parser literal_site long_loop
    long_loop_in_class memo_cache native_thread needs_neighbour needs_other_file needs_plain_code no_tests other_command
    other_language other_platform outside_test_body parameters_from_source polluted_suite process_pools reads_source
    session_hook session_plugin shared_fixture shared_lock slow_mutant small_fixes snapshot_update spoilt_copy
    swapped_call this_platform thread_at_import type_checker unittest_broken_import unittest_skipped_class
    unittest_subtests unittest_warnings untested_boundary weakened_guards
}
