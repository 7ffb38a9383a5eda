//! A verdict is given again only while nothing that it depends on has changed.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::project::{Project, STRONG};

impl Project {
    fn reuses(&self, arguments: &[&str]) -> bool {
        self.say(arguments).1.contains("its results are reused")
    }

    /// A run after `edit` is made afresh, and is then the one to reuse.
    #[track_caller]
    fn notices(&self, edit: impl FnOnce(&Self)) {
        edit(self);
        assert_eq!([self.reuses(&[]), self.reuses(&[])], [false, true]);
    }
}

#[test]
fn an_unchanged_run_is_reused_and_says_so_but_declared_checks_run_again() {
    let project = Project::weak();
    project.write("diffmut.toml", "[[check]]\nid = 'count'\nkind = 'command'\ncommand = 'echo >> ../count'");
    let first = project.verify(&[]).0;
    project.write("shop/fees.py", project.read("shop/fees.py")).must(&[".venv/bin/python", "-m", "pytest", "-q"]);
    let second = project.verify(&[]).0;
    assert_eq!((&second["reusedFrom"], &first["reusedFrom"]), (&first["runId"], &Value::Null));
    assert!(["verdict", "mutants", "findings", "summary"].iter().all(|field| first[field] == second[field]));
    assert_eq!(project.expect(&[], 1, "its results are reused").matches("reused").count(), 1);
    assert_eq!(project.read("../count"), "\n\n\n");
    project.expect(&["status"], 1, "fresh, fail");
}

#[test]
fn whatever_the_tests_can_read_ends_the_reuse() {
    let mut project = Project::strong();
    let (site, outside) = (project.site(), project.home.path().join("library"));
    let install = |name: &str, content: &str| std::fs::write(site.join(name), content).unwrap();
    project.write("../library/helper.py", "").write("../data/limit", "1").write(".coverage.data", "1");
    symlink("../data", project.root.join("data")).unwrap();
    install("library.pth", outside.to_str().unwrap());
    install("limits.py", "FREE = 0");
    project.notices(|p| {
        _ = p.write("tests/test_fees.py", format!("from limits import FREE\n{STRONG}").replace("0]", "FREE]"))
    });
    project.notices(|p| _ = p.write(".coverage.data", "2"));
    project.notices(|p| _ = p.write("../data/limit", "2"));
    project.notices(|p| _ = p.write("../library/helper.py", "x = 1"));
    project.notices(|p| _ = p.must(&["ln", "-sf", "/usr/bin/python3", ".venv/bin/other"]));
    project.notices(|p| _ = p.must(&["chmod", "+x", "shop/fees.py"]));
    project.set(&[("SHOP_MODE", "live")]).notices(|_| {});
    install("limits.py", "FREE = 10");
    assert_eq!(project.verify(&[]).verdict(), "fail");
    assert!(!project.reuses(&[]), "red tests are run again");
}

#[test]
fn other_arguments_doubt_and_ci_are_never_reused() {
    let mut project = Project::strong();
    project.notices(|_| {});
    assert!(!project.reuses(&["--no-cache"]) && !project.reuses(&["--", "-k", "fee"]));
    project.write("a.go", "package a\n");
    assert!(!project.reuses(&[]) && !project.reuses(&[]), "an incomplete run was reused");
    std::fs::remove_file(project.root.join("a.go")).unwrap();
    project.set(&[("CI", "true")]);
    assert!(!project.reuses(&["--base", "main"]) && !project.reuses(&["--base", "main"]));
    let unknown = Project::quick("");
    assert!(!unknown.reuses(&[]) && !unknown.reuses(&[]), "nothing is known of what a plain command reads");
}

#[test]
fn a_crate_is_reused_until_cargos_settings_change() {
    let project = Project::empty();
    project
        .write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[workspace]\n")
        .write("src/lib.rs", "")
        .commit();
    project.notices(|p| _ = p.write("src/lib.rs", "#[test]\nfn green() {}\n"));
    project.notices(|p| _ = p.write("../.cargo/config.toml", "[env]\nSHOP_MODE = 'live'\n"));
    let gap_and_unbuilt =
        "pub fn one() -> u8 { 1 }\n#[cfg(windows)]\npub fn two() -> u8 { 2 }\n#[test]\nfn green() {}\n";
    project.notices(|p| _ = p.write("src/lib.rs", gap_and_unbuilt));
}

#[test]
fn a_node_project_is_reused_until_a_package_changes() {
    let project = Project::empty();
    project.write(".gitignore", "node_modules\n").write("package.json", r#"{ "scripts": { "test": "node --test" } }"#);
    project.write("node_modules/limit/index.js", "").commit();
    project.notices(|p| _ = p.write("test/a.test.js", "require('node:test')('loads', () => { require('limit'); });\n"));
    assert!(project.write("node_modules/.cache/tool", "a").reuses(&[]));
    project.notices(|p| _ = p.write("node_modules/limit/index.js", "exports.a = 1;\n"));
}
