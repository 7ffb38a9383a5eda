//! Input past a limit gets a refusal that names it, and input within one an answer. Neither may crash.

use crate::project::{Project, stderr, stdout};

/// All that `diffmut list` says of one new file, with no more than 2 GiB of data.
fn listed(project: &Project, path: &str, content: String) -> String {
    project.write(path, content);
    let script = "ulimit -d 2097152; exec \"$0\" list --format json";
    let output = project.command(&["sh", "-c", script, env!("CARGO_BIN_EXE_diffmut")]).output().unwrap();
    std::fs::remove_file(project.root.join(path)).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 2 | 3)), "{path}: {}: {:.500}", output.status, stderr(&output));
    stdout(&output) + &stderr(&output)
}

#[test]
fn source_past_a_limit_is_refused() {
    let project = Project::empty();
    project.write("package.json", "{}").commit();
    for (path, start, end) in [("a.py", "x = ", ""), ("a.rs", "fn f() { ", " }"), ("a.ts", "x = ", "")] {
        let deep = ["(".repeat(5000) + "a" + &")".repeat(5000), "-".repeat(5000) + "a", "a + ".repeat(5000) + "a"];
        for code in deep {
            let said = listed(&project, path, format!("{start}{code}{end}\n"));
            assert!(said.contains("500 levels") || said.contains("does not parse"), "{path}: {code:.9}: {said:.500}");
        }
        assert!(listed(&project, path, format!("{start}[{}]{end}", "1,".repeat(20_001))).contains("more than 20000"));
        assert!(listed(&project, path, " ".repeat(5 << 20)).contains("larger than 4 MiB"));
    }
}
