//! Node projects. Each sample in `corpus/node` marks the lines whose mutants go unnoticed with `// gap`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use serde::Deserialize;
use serde_json::json;

use crate::project::{Project, tools};
use crate::samples::agree;

/// A name, the tools' folder that has the runner, its command, and what its tests import.
const RUNNERS: &[(&str, &str, &str, &str)] = &[
    ("vitest", "node", "vitest run", "vitest"),
    ("vitest-4", "node-middle", "vitest run --pool=threads", "vitest"),
    ("vitest-3", "node-oldest", "vitest run", "vitest"),
    ("jest", "node", "jest", ""),
    ("jest-29", "node-oldest", "jest", ""),
    ("mocha", "node", "mocha", ""),
    ("mocha-11", "node-oldest", "mocha", ""),
    ("node", "node", "node --test", "node:test"),
    ("typescript-7", "node-typescript", "node --test", "node:test"),
    ("node-20", "node-oldest", "node --test", "node:test"),
];
const FEE: &str = "exports.fee = (total) => {\n  if (total >= 50) return 0;\n  return 5;\n};\n";
const WEAK: &str = "assert.deepStrictEqual([fee(10), fee(90)], [5, 0]);";
const STRONG: &str = "assert.deepStrictEqual([fee(49), fee(50), fee(51)], [5, 0, 0]);";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    runners: Vec<String>,
    /// Whether it is written for `require`. Otherwise it is an ES module under the runners that suit one.
    #[serde(default)]
    commonjs: bool,
    #[serde(default)]
    scripts: BTreeMap<String, String>,
    #[serde(default)]
    some: Vec<String>,
    #[serde(default)]
    base: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
}

impl Project {
    /// With a link to each package of one of the tools' folders. `None` if that is not installed here.
    pub fn node_from(folder: &str, manifest: serde_json::Value) -> Option<Self> {
        let mut project = Self::empty();
        let store = project.root.join("node_modules");
        let own = fs::read_dir(tools().join(folder).join("node_modules")).ok()?;
        fs::create_dir(&store).unwrap();
        for package in own.flatten() {
            symlink(package.path().canonicalize().unwrap(), store.join(package.file_name())).unwrap();
        }
        if folder == "node-oldest" {
            let path = format!("{}:{}", tools().join("node20/bin").display(), std::env::var("PATH").unwrap());
            project.environment.insert("PATH".into(), path);
        }
        project.write(".gitignore", "node_modules\n.venv\n__pycache__\n").write("package.json", manifest.to_string());
        Some(project)
    }

    pub fn node(script: &str) -> Self {
        Self::node_from("node", json!({ "name": "shop", "scripts": { "test": script } })).unwrap()
    }
}

/// Spells a sample's `PRELUDE { … } FROM "…";` and `EXPORT { … };` for a runner.
fn spell(text: &str, is_module: bool, framework: &str) -> String {
    let names = "{ beforeEach, describe, it }";
    let mut prelude = match (is_module, framework) {
        (true, _) => "import assert from 'node:assert';".to_owned(),
        (false, "vitest") => "const assert = require('node:assert'); import { it } from 'vitest';".to_owned(),
        (false, _) => "const assert = require('node:assert');".to_owned(),
    };
    match (is_module, framework) {
        (_, "") | (false, "vitest") => {}
        (true, _) => prelude += &format!("import {names} from '{framework}';"),
        (false, _) => prelude += &format!("const {names} = require('{framework}');"),
    }
    let Some((before, (path, after))) = text.split_once(" FROM ").map(|(a, b)| (a, b.split_once(';').unwrap())) else {
        return text.replace("EXPORT", if is_module { "export" } else { "module.exports =" });
    };
    match is_module {
        true => format!("{} from {path};{after}", before.replace("PRELUDE", &format!("{prelude} import"))),
        false => format!("{} = require({path});{after}", before.replace("PRELUDE", &format!("{prelude} const"))),
    }
}

fn check(text: &str, runner: &str) {
    let sample: Sample = toml::from_str(text).unwrap();
    assert!(sample.runners.iter().any(|listed| listed == runner));
    let &(_, folder, command, framework) = RUNNERS.iter().find(|known| known.0 == runner).unwrap();
    let is_module = !sample.commonjs && (!framework.is_empty() && runner != "node-20" || runner == "mocha-11");
    let mut scripts = sample.scripts.clone();
    scripts.entry("test".into()).or_insert(command.into());
    let kind = if is_module { "module" } else { "commonjs" };
    let Some(project) = Project::node_from(folder, json!({ "name": "shop", "type": kind, "scripts": scripts })) else {
        return eprintln!("{runner} is not installed");
    };
    sample.base.iter().for_each(|(path, content)| _ = project.write(path, content));
    project.commit();
    sample.files.iter().for_each(|(path, content)| _ = project.write(path, spell(content, is_module, framework)));
    let evidence = project.verify(&[]);
    let sources = sample.files.iter().filter(|(path, _)| path.starts_with("src/"));
    let marked = sources.flat_map(|(_, text)| text.lines().zip(1..).filter(|(line, _)| line.ends_with("// gap")));
    assert_eq!(evidence.missed(), marked.map(|(_, number)| number).collect::<Vec<u64>>(), "{:#}", evidence.0);
    assert!(evidence.check("tests") == "pass" && evidence.with_status(&["unknown"]).is_empty(), "{:#}", evidence.0);
    // Any other note tells of a slower way that the runner had to take.
    let mut notes = evidence.0["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    assert!(notes.all(|note| note.contains("wired")) && !evidence.mutants().is_empty(), "{:#}", evidence.0["notes"]);
    assert!(sample.some.iter().all(|status| !evidence.with_status(&[status]).is_empty()), "{:#}", evidence.0["counts"]);
}

macro_rules! samples {
    ($($sample:ident: $($name:ident $runner:literal),*;)*) => {
        $(mod $sample {
            $(#[test]
            fn $name() {
                super::check(include_str!(concat!("../../corpus/node/", stringify!($sample), ".toml")), $runner);
            })*
        })*

        #[test]
        fn every_sample_is_listed() {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/node");
            assert_eq!(fs::read_dir(folder).unwrap().count(), [$(stringify!($sample)),*].len());
        }
    };
}

samples! {
    state: vitest "vitest", vitest_4 "vitest-4", vitest_3 "vitest-3", jest "jest", jest_29 "jest-29", mocha "mocha",
        mocha_11 "mocha-11", node "node", node_20 "node-20";
    elsewhere: vitest "vitest", jest "jest", mocha "mocha", node "node";
    backtracking: node "node";
    vitest_features: vitest "vitest", vitest_4 "vitest-4";
    jest_features: jest "jest";
    built: mocha "mocha";
    native_types: node "typescript-7";
    global_setup: jest "jest";
    neighbours: node "node";
}

fn test_of(from: &str, body: &str) -> String {
    format!(
        "const assert = require('node:assert');\nconst {{ fee }} = require('{from}');\nrequire('node:test')('fee', () => {{ {body} }});\n"
    )
}

fn changed(script: &str, body: &str) -> Project {
    let project = Project::node(script);
    project.write("index.js", "exports.fee = () => 4;\n").commit();
    project.write("index.js", FEE).write("test/fee.js", test_of("../index.js", body));
    project
}

#[test]
fn statuses_are_those_of_plain_edits_in_files_as_windows_saves_them() {
    let project = changed("node --test", WEAK);
    project.write("index.js", format!("\u{feff}// é\r\n{}", FEE.replace('\n', "\r\n")));
    let evidence = project.verify(&[]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![3]));
    agree(&project, &evidence, &["node", "--test"]);
}

#[test]
fn failing_tests_fail_the_change() {
    let evidence = changed("node --test", "assert.strictEqual(fee(1), 4);").verify(&[]);
    assert_eq!((evidence.verdict(), evidence.check("tests")), ("fail", "fail"));
}

#[test]
fn fail_fast_stops_at_a_gap_that_the_type_checker_lets_through() {
    let manifest = json!({ "name": "shop", "type": "module", "scripts": { "test": "tsc -p . && node --test" } });
    let project = Project::node_from("node-typescript", manifest).unwrap();
    let options = json!({ "strict": true, "noEmit": true, "module": "nodenext" });
    project.write("tsconfig.json", json!({ "compilerOptions": options, "include": ["src"] }).to_string()).commit();
    let unreached = "export function tax(total: number) {\n  return total / 10;\n}\n";
    let fee = FEE.replace("exports.fee = (total)", "export const fee = (total: number)");
    project.write("src/fees.ts", fee + unreached);
    let imports =
        "import assert from 'node:assert'; import test from 'node:test'; import { fee } from '../src/fees.ts';";
    project.write("test/fee.js", format!("{imports} test('fee', () => {{ {STRONG} }});"));
    let evidence = project.verify(&["--fail-fast", "--jobs", "1"]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![6]), "{:#}", evidence.0);
    assert!(evidence.says("--fail-fast") && !evidence.with_status(&["unknown"]).is_empty(), "{:#}", evidence.0);
}

#[test]
fn a_pass_needs_the_whole_script_to_pass() {
    let project = changed("eslint --no-config-lookup --rule no-var:2 index.js && node --test", STRONG);
    project.write("index.js", FEE.replace("exports.fee =", "var fee = exports.fee ="));
    let evidence = project.verify(&[]);
    assert_eq!((evidence.verdict(), evidence.check("tests")), ("fail", "fail"));
}

#[test]
fn a_script_with_an_unknown_runner_meets_plain_edits() {
    let project = changed("node test/fee.js", WEAK);
    let evidence = project.verify(&[]);
    assert!(evidence.missed() == [2] && evidence.says("plain edit"), "{:#}", evidence.0);
}

#[test]
fn a_dependent_package_kills_through_its_link() {
    let project = Project::node_from("node", json!({ "private": true, "workspaces": ["packages/*"] })).unwrap();
    let scripts = json!({ "test": "node --test" });
    let app = json!({ "name": "app", "scripts": scripts, "dependencies": { "fees": "workspace:*" } });
    let other = json!({ "name": "other", "scripts": { "test": "exit 1" } });
    project.write("packages/fees/package.json", json!({ "name": "fees", "scripts": scripts }).to_string());
    project.write("packages/app/package.json", app.to_string()).write("packages/other/package.json", other.to_string());
    project.write("packages/fees/test/fee.js", test_of("..", WEAK));
    project.write("packages/app/test/fee.js", test_of("fees", STRONG)).commit();
    // As pnpm lays it out.
    fs::create_dir(project.root.join("packages/app/node_modules")).unwrap();
    symlink("../../fees", project.root.join("packages/app/node_modules/fees")).unwrap();
    let evidence = project.write("packages/fees/index.js", FEE).verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.0["counts"]["tests"] == 2, "{:#}", evidence.0);
}

#[test]
fn one_verdict_covers_two_languages() {
    let project = Project::strong();
    project.write("web/package.json", json!({ "name": "web", "scripts": { "test": "node --test" } }).to_string());
    project.write("web/index.js", FEE).write("web/test/fee.js", test_of("..", WEAK));
    let evidence = project.verify(&[]);
    assert_eq!(evidence.files(), ["shop/fees.py", "web/index.js"]);
    assert!(evidence.with_status(&["survived"]).iter().all(|mutant| mutant["file"] == "web/index.js"));
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![2]));
}

#[test]
fn tests_tooling_and_declarations_are_not_mutated() {
    let project = Project::node("node --test");
    project.commit();
    let left_alone = ["vite.config.ts", "src/a.test.ts", "src/__mocks__/a.js", "test/a.js", "src/a.d.ts", "dist/a.js"];
    let mutated = ["app/test/route.ts", "bin/shop", "src/app/app.config.ts"];
    for path in left_alone.iter().chain(&mutated) {
        project.write(path, "#!/usr/bin/env node\nexport const fee = (total) => total * 2;\n");
    }
    assert_eq!(project.mutated_files(&[]), mutated);
}
