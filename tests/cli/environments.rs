//! However the project is installed, its tests and their children meet the mutant.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{FEE, Project, STRONG, WEAK, stdout, tools};

const MANIFEST: &str = "[project]\nname = 'shop'\nversion = '1'\n[project.scripts]\nshop = 'shop:main'\n";
const MAIN: &str =
    "import sys\n\ndef main():\n    from .fees import fee\n    print(*(fee(int(n)) for n in sys.argv[1:]))\n";
const THROUGH_SCRIPT: &str = "import subprocess, sys, pathlib\n\ndef test_script(tmp_path):\n    \
    shop = pathlib.Path(sys.executable).with_name('shop')\n    \
    assert subprocess.check_output([shop, '49', '50'], cwd=tmp_path, env={}) == b'5 0\\n'\n";

/// A project whose package lies in `folder`, tested only through its console script.
fn installed(folder: &str, layout: &str, pip_options: &[&str]) -> Project {
    let project = Project::python();
    project.write("pyproject.toml", format!("{MANIFEST}{layout}")).write(&format!("{folder}/__init__.py"), MAIN);
    project.write(&format!("{folder}/fees.py"), "").write("tests/test_script.py", THROUGH_SCRIPT);
    project.must(
        &[
            &[".venv/bin/python", "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"],
            pip_options,
            &["."],
        ]
        .concat(),
    );
    project.commit().write(&format!("{folder}/fees.py"), FEE);
    project
}

#[test]
fn an_editable_install_by_path() {
    assert_eq!(installed("src/shop", "", &["-e"]).verify(&[]).verdict(), "pass");
}

#[test]
fn an_editable_install_by_finder() {
    let layout = "[tool.setuptools]\npackages = ['shop']\npackage-dir = { shop = 'code' }\n";
    assert_eq!(installed("code", layout, &["-e"]).verify(&[]).verdict(), "pass");
}

#[test]
fn an_installed_copy() {
    assert_eq!(installed("src/shop", "", &[]).verify(&[]).verdict(), "pass");
}

#[test]
fn an_installed_copy_of_a_lone_module() {
    let project = Project::python();
    project.write("src/fees.py", "");
    project.must(&[".venv/bin/python", "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "."]);
    project.commit().write("src/fees.py", FEE);
    assert_eq!(project.write("tests/test_fees.py", STRONG.replace("shop.", "")).verify(&[]).verdict(), "pass");
}

#[test]
fn a_package_named_like_a_dependency_does_not_replace_it() {
    let project = Project::python();
    fs::create_dir(project.site().join("rates")).unwrap();
    fs::write(project.site().join("rates/__init__.py"), "LOW = 5\n").unwrap();
    project.commit().write("src/rates/__init__.py", format!("from rates import LOW\n{}", FEE.replace("n 5", "n LOW")));
    let tests = STRONG.replace("shop.fees", "src.rates");
    assert_eq!(project.write("tests/test_fees.py", tests).verify(&[]).verdict(), "pass");
}

#[test]
fn a_linked_worktree_with_the_main_checkouts_environment() {
    let mut project = installed("src/shop", "", &["-e"]);
    project.git(&["restore", "."]);
    project.git(&["worktree", "add", "-qb", "feature", "../linked"]);
    project.root = project.home.path().join("linked");
    let evidence = project.write("src/shop/fees.py", FEE).verify(&[]);
    assert_eq!((evidence.verdict(), evidence.files()), ("pass", vec!["src/shop/fees.py".into()]));
}

#[test]
fn a_test_that_names_the_checkout_by_its_path() {
    let project = Project::python();
    let tests = format!("import sys\nsys.path.insert(0, {:?})\n{STRONG}", project.root);
    assert_eq!(project.with_change(&tests).verify(&[]).verdict(), "pass");
}

#[test]
fn every_installed_python_gives_the_same_answer() {
    let environments = fs::read_dir(tools()).unwrap().map(|entry| entry.unwrap().path());
    for environment in environments.filter(|path| path.join("bin/pytest").exists()) {
        let project = Project::python_from(&environment).with_change(WEAK);
        project.write("shop/fees.py", format!("{}LOW = 5\n", FEE.replace("return 5", "return LOW")));
        let evidence = project.verify(&[]);
        assert!(evidence.missed() == [2] && !evidence.says("plain edit"), "{environment:?}: {:#}", evidence.0);
    }
}

#[test]
fn an_active_environment_and_poetrys_are_found() {
    let mut project = Project::weak();
    fs::remove_dir_all(project.root.join(".venv")).unwrap();
    let (environment, poetry) = (tools().join("python"), project.home.path().join("poetry"));
    fs::write(&poetry, format!("#!/bin/sh\necho '{}'\n", environment.display())).unwrap();
    fs::set_permissions(&poetry, fs::Permissions::from_mode(0o755)).unwrap();
    project
        .environment
        .insert("PATH".into(), format!("{}:{}", project.home.path().display(), std::env::var("PATH").unwrap()));
    project.write("poetry.lock", "");
    assert!(stdout(&project.diffmut(&["doctor"])).contains("Poetry's environment"));
    project.environment.insert("VIRTUAL_ENV".into(), environment.display().to_string());
    assert!(stdout(&project.diffmut(&["doctor"])).contains("the active virtual environment"));
    assert_eq!(project.verify(&[]).missed(), [2]);
}

#[test]
fn tests_for_pytest_without_pytest_are_incomplete() {
    let project = Project::strong();
    fs::remove_file(project.site().join("tools.pth")).unwrap();
    let evidence = project.verify(&[]);
    assert!(evidence.verdict() == "incomplete" && evidence.says("need pytest"));
}

#[test]
fn a_helper_that_is_named_like_a_test_needs_no_pytest() {
    let methods: String = (0..11).map(|number| format!("    def test_{number}(self): pass\n")).collect();
    let project = Project::python()
        .with_change(&format!("import unittest\ndef test_codec(name): pass\nclass A(unittest.TestCase):\n{methods}"));
    std::fs::remove_file(project.site().join("tools.pth")).unwrap();
    assert!(crate::project::stdout(&project.diffmut(&["doctor"])).contains("python -m unittest"));
}

#[test]
fn a_copy_has_ignored_files_modes_links_and_history() {
    let project = Project::strong();
    project.write(".git/info/exclude", "rates.txt\n").write("rates.txt", "5").write("run.sh", "#!/bin/sh\ncat link\n");
    fs::set_permissions(project.root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(project.root.join("rates.txt"), project.root.join("link")).unwrap();
    let test = "from subprocess import check_output as run\n\ndef test_copy():\n    assert run(['./run.sh']) == b'5'\n    \
        assert run(['git', 'log', '--format=%s']) == b'change\\n'\n    open('link', 'w').write('6')\n";
    assert_eq!(project.write("tests/test_copy.py", test).verify(&[]).verdict(), "pass");
}

#[test]
fn windows_line_ends_a_mark_and_accents_change_nothing() {
    let project = Project::weak();
    let clean = project.verify(&[]);
    project.write("shop/fees.py", format!("\u{feff}{}# Gebühr\r\n", FEE.replace('\n', "\r\n")));
    let saved = project.verify(&[]);
    let answers = |evidence: &crate::project::Evidence| -> Vec<_> {
        evidence
            .mutants()
            .iter()
            .map(|mutant| [&mutant["id"], &mutant["status"], &mutant["line"]].map(Clone::clone))
            .collect()
    };
    assert_eq!(answers(&saved), answers(&clean));
    crate::samples::agree(&project, &saved, &[".venv/bin/python", "-m", "pytest"]);
}

#[test]
fn pytest_settings_above_the_copies_change_nothing() {
    let project = Project::weak();
    fs::write(project.home.path().join("tox.ini"), "[pytest]\n").unwrap();
    assert_eq!(project.verify(&["--jobs", "2"]).missed(), [2]);
}
