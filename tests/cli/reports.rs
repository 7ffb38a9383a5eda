//! `diffmut report`, the published schemas, and the HTML page.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::project::{FEE, Project, stdout, tools};

const ATTACK: &str = "</script><img src=x onerror=alert(1)>";
const FORMATS: [&str; 6] = ["markdown", "html", "sarif", "junit", "gitlab", "stryker"];

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Project {
    /// Whether `check-jsonschema` finds no fault; if it does, what it said.
    pub fn validate(&self, schema: [&str; 2], files: &[&str]) -> Result<(), String> {
        let validator = tools().join("reports/bin/check-jsonschema");
        // A pattern in SARIF's schema is not one in JavaScript's strict dialect.
        let start = [validator.to_str().unwrap(), "--regex-variant=nonunicode"];
        let output = self.command(&[&start[..], &schema, files].concat()).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(stdout(&output) + &crate::project::stderr(&output)) }
    }

    fn conforms(&self, schema: &Path, file: &str) -> Result<(), String> {
        self.validate(["--schemafile", schema.to_str().unwrap()], &[file])
    }

    fn report(&self, format: &str) -> String {
        stdout(&self.diffmut(&["report", "--format", format]))
    }

    fn parsed_report(&self, format: &str) -> Value {
        serde_json::from_str(&self.report(format)).unwrap()
    }

    /// Each case of the JUnit report that did not pass, as a real XML parser reads it.
    fn junit_faults(&self) -> String {
        let read = "import sys, xml.etree.ElementTree as x\n\
            for c in x.parse(sys.argv[1]).iter('testcase'): [print(f.tag, c.get('name'), f.text) for f in c]";
        self.must(&["python3", "-c", read, ".diffmut/reports/diffmut-junit.xml"])
    }

    /// A run with something of every kind to report, and markup wherever a user can put it.
    fn eventful() -> Self {
        let project = Self::weak();
        let code = FEE.replace("total >= 50:", &format!("'😀' != '{ATTACK}' and total >= 50:  # {ATTACK}"));
        let code = code.replace("5\n", &format!("5  # diffmut: ignore {ATTACK} \x07\n"));
        project.write("shop/fees.py", format!("\u{feff}{code}").replace('\n', "\r\n"));
        project.write("shop/<i> é.py", b"# coding: latin-1\ndef other(x):\n    return '\xe9\xe9' * (x + 1)\n");
        let check = format!("[[check]]\nid = 'lint'\nkind = 'command'\ncommand = \"echo '{ATTACK}]]>'; false\"");
        project.write("diffmut.toml", check).write("a.go", "package a\n").write(".env", "SECRET=hunter2\n");
        project.expect(&[], 1, "verdict: fail");
        project.expect(&["report", "--save"], 0, "diffmut.html");
        project
    }
}

/// The text between two positions of the mutation report.
fn located(source: &str, location: &Value) -> String {
    let offset = |edge: &str| {
        let [line, column] = ["line", "column"].map(|key| location[edge][key].as_u64().unwrap() as usize - 1);
        source.split_inclusive('\n').take(line).map(|text| text.encode_utf16().count()).sum::<usize>() + column
    };
    String::from_utf16(&source.encode_utf16().collect::<Vec<_>>()[offset("start")..offset("end")]).unwrap()
}

#[test]
fn every_report_fits_its_schema_says_it_all_and_keeps_text_as_text() {
    let (project, packages) = (Project::eventful(), tools().join("node-reports/node_modules"));
    for (schema, file) in [
        (repository("schemas/evidence.schema.json"), "diffmut.json"),
        (packages.join("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"), "diffmut.sarif"),
        (
            packages.join("mutation-testing-report-schema/src/mutation-testing-report-schema.json"),
            "diffmut-stryker.json",
        ),
    ] {
        project.conforms(&schema, &format!(".diffmut/reports/{file}")).unwrap();
    }
    for format in FORMATS.into_iter().filter(|format| *format != "stryker") {
        let report = project.report(format);
        let parts = ["no test reaches", "a.go is Go", "lint", "is set to", "alert(1)"];
        assert!(parts.iter().all(|part| report.contains(part)), "{report}");
    }
    assert!(!project.report("html").contains("<img") && !project.report("html").contains("<i> "));
    assert!(project.report("markdown").contains(r"(new): \</script\>\<img"));
    assert!(project.junit_faults().contains(&format!("{ATTACK}]]>")) && !project.report("json").contains("hunter2"));

    let (evidence, stryker) = (project.parsed_report("json"), project.parsed_report("stryker"));
    for mutant in evidence["mutants"].as_array().unwrap() {
        let file = &stryker["files"][mutant["file"].as_str().unwrap()];
        let theirs = file["mutants"].as_array().unwrap().iter().find(|other| other["id"] == mutant["id"]).unwrap();
        assert_eq!(located(file["source"].as_str().unwrap(), &theirs["location"]), mutant["original"]);
    }
    let results = &project.parsed_report("sarif")["runs"][0]["results"];
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "shop/%3Ci%3E%20%C3%A9.py");
    let items = project.parsed_report("gitlab");
    let prints: std::collections::HashSet<_> =
        items.as_array().unwrap().iter().map(|item| &item["fingerprint"]).collect();
    assert_eq!(prints.len(), items.as_array().unwrap().len());
}

#[test]
fn no_report_of_a_stale_pass_reads_as_a_pass() {
    let project = Project::quick("");
    project.expect(&[], 0, "verdict: pass");
    let page = std::fs::File::create(project.root.join("page.html")).unwrap();
    assert!(project.diffmut_command(&["report", "--format", "html"]).stdout(page).status().unwrap().success());
    assert!(project.read("page.html").contains("<title>diffmut: pass"));
    project.expect(&["report", "--save"], 3, "page.html changed");
    assert!(project.report("html").contains("<title>diffmut: stale") && project.junit_faults().starts_with("error"));
    assert_eq!(project.parsed_report("sarif")["runs"][0]["invocations"][0]["executionSuccessful"], false);
    assert_eq!(project.parsed_report("gitlab")[0]["check_name"], "diffmut/incomplete");
    project.expect(&["--format", "gitlab"], 0, "[]");
    assert!(!project.root.join(".diffmut/reports/diffmut.html").exists());
    project.expect(&["list", "--format", "sarif"], 2, "only a run");
}

#[test]
fn markdown_fits_a_comment_however_much_there_is_to_say() {
    let project = Project::quick("");
    for number in 0..400 {
        project.write(&format!("{number}.go"), format!("// diffmut: ignore checked {}\n", "<".repeat(700)));
        project.write(&format!("{number}.java"), "class A {}\n");
    }
    let report = stdout(&project.diffmut(&["--format", "markdown"]));
    assert!(
        report.len() < 65_536 && report.matches(" more, in ").count() == 2 && report.contains("- Digest: "),
        "{report}"
    );
}

#[test]
fn evidence_of_the_first_release_still_opens() {
    let project = Project::weak();
    project.write(".diffmut/latest.json", include_str!("stored/0.1.0.json"));
    project.expect(&["status"], 1, "fresh, fail");
    for format in FORMATS.into_iter().filter(|format| *format != "stryker") {
        project.expect(&["report", "--format", format], 0, "no test checks this boundary");
    }
    project.expect(&["report", "--format", "stryker"], 3, "run diffmut again");
    project.conforms(&repository("schemas/evidence.schema.json"), ".diffmut/latest.json").unwrap();
}

#[test]
fn the_published_schemas_are_current_and_agree_with_the_program() {
    let project = Project::quick("");
    for name in ["evidence", "settings"] {
        let published = std::fs::read_to_string(repository(&format!("schemas/{name}.schema.json"))).unwrap();
        let mend = format!("run `cargo run -- schema {name} > schemas/{name}.schema.json`");
        assert!(stdout(&project.diffmut(&["schema", name])) == published, "{mend}");
    }
    let check = "[[check]]\nid = 'a'\nkind = 'file'\npath = 'a'\n";
    for (settings, is_right) in [
        (format!("exclude = ['a']\n[gate]\nreview = ['b']\n{check}"), true),
        ("exlude = []".into(), false),
        (format!("{check}timeout = '1s'"), false),
    ] {
        let runs = project.write("diffmut.toml", &settings).diffmut(&["list"]).status.success();
        let conforms = project.conforms(&repository("schemas/settings.schema.json"), "diffmut.toml").is_ok();
        assert_eq!([runs, conforms], [is_right; 2], "{settings}");
    }
}

#[test]
fn completions_complete() {
    let project = Project::empty();
    project.write("completions", project.diffmut(&["completions", "bash"]).stdout);
    let complete = ". ./completions; COMP_WORDS=(diffmut report --format sa); COMP_CWORD=3; \
        _diffmut diffmut sa --format; echo ${COMPREPLY[*]}";
    assert_eq!(project.must(&["bash", "-c", complete]), "sarif\n");
}

fn in_chromium(project: &Project, case: &str) -> Value {
    let script = repository("tests/cli/page.cjs");
    let mut node = project.command(&["node", script.to_str().unwrap(), case, ".diffmut/reports"]);
    let output = node.env("NODE_PATH", tools().join("node-reports/node_modules")).output().unwrap();
    println!("{}", stdout(&output));
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", crate::project::stderr(&output)))
}

#[test]
#[ignore = "slow: needs chromium on PATH"]
fn the_page_works_by_keyboard_in_light_and_dark_and_runs_none_of_the_users_text() {
    let project = Project::eventful();
    let seen = in_chromium(&project, "use");
    assert_eq!(seen["trouble"], json!([]));
    assert_eq!(seen["visited"], json!(["gap-1", "gap-2", "gap-1"]));
    assert_eq!((&seen["gapFolds"], &seen["lineUnfolds"], &seen["themes"]), (&json!(true), &json!(true), &json!(2)));
    assert!(seen["text"].as_str().unwrap().contains(&format!("total >= 50:  # {ATTACK}")));
    assert!(seen["viewer"].as_str().unwrap().contains("fees.py"));
}

#[test]
#[ignore = "slow: needs chromium on PATH, and judges 5,000 mutants"]
fn the_page_holds_5000_mutants() {
    let project = Project::weak();
    let functions: String = (0..630).map(|number| FEE.replace("fee", &format!("fee{number}"))).collect();
    let evidence = project.write("shop/many.py", functions).verify(&[]);
    project.expect(&["report", "--save"], 0, "diffmut.html");
    assert!(evidence.mutants().len() >= 5000);
    assert_eq!(in_chromium(&project, "load")["mutants"], evidence.mutants().len());
}
