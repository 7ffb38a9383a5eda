//! `--shard` and `diffmut merge`.

use serde_json::{Value, json};

use crate::project::{FEE, Project};

impl Project {
    /// Runs one shard into a file in the checkout, as a shell does it.
    fn shard(&self, name: &str, share: &str, arguments: &[&str]) -> Value {
        let file = std::fs::File::create(self.root.join(name)).unwrap();
        let mut command = self.diffmut_command(&[&["--shard", share, "--format", "json"], arguments].concat());
        assert_ne!(command.stdout(file).output().unwrap().status.code(), Some(0));
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

#[test]
fn shards_are_even_and_merge_into_what_one_run_gives() {
    let project = Project::weak();
    let waived = FEE.replace("fee", "other").replace("5\n", "5  # diffmut: ignore agreed\n");
    project.write("shop/more.py", FEE.replace("fee", "uncalled") + &waived);
    let whole = project.verify(&[]).0;
    let parts = [1, 2, 3].map(|number| project.shard(&format!("{number}.json"), &format!("{number}/3"), &[]));
    let sizes = parts.each_ref().map(|part| part["counts"]["mutants"].as_u64().unwrap());
    assert!(sizes[0] - sizes[2] <= 1 && sizes[0] < whole["counts"]["mutants"].as_u64().unwrap() / 2, "{sizes:?}");
    let merged = project.json(&["merge", "3.json", "1.json", "2.json"]);
    let statuses = |run: &Value| -> Value {
        run["mutants"].as_array().unwrap().iter().map(|mutant| json!([mutant["id"], mutant["status"]])).collect()
    };
    assert_eq!(statuses(&merged), statuses(&whole));
    for field in ["verdict", "findings", "counts", "waivers", "sources", "functions", "entryPoints"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    let (shards, checks) = merged["checks"].as_array().unwrap().split_last().unwrap();
    assert_eq!((&json!(checks), &shards["status"]), (&whole["checks"], &json!("pass")));
    project.expect(&["status"], 1, "fresh, fail");
}

#[test]
fn only_the_merge_of_all_shards_passes() {
    let project = Project::strong();
    project.expect(&["--shard", "1/1"], 3, "8 of 8 mutants caught");
    project.expect(&["status"], 3, "only shard 1/1");
    assert_eq!(
        [("1.json", "1/2"), ("2.json", "2/2")].map(|(to, share)| project.shard(to, share, &[])["verdict"].clone()),
        ["incomplete"; 2]
    );
    project.expect(&["merge", "1.json"], 3, "4 not judged");
    project.expect(&["merge", "1.json", "2.json"], 0, "2 shards joined");
}

#[test]
fn a_missing_repeated_damaged_or_foreign_shard_is_incomplete() {
    let project = Project::quick("");
    let start = project.head();
    project.write("notes.txt", "b").commit().write("notes.txt", "old").shard("old.json", "2/2", &[]);
    project.write("notes.txt", "c").write("left.txt", "").shard("litter.json", "2/2", &[]);
    std::fs::remove_file(project.root.join("left.txt")).unwrap();
    let shards: [(_, _, &[&str]); 5] = [
        ("1.json", "1/2", &[]),
        ("2.json", "2/2", &[]),
        ("third.json", "2/3", &[]),
        ("base.json", "2/2", &["--base", &start]),
        ("arguments.json", "2/2", &["--", "-k", "x"]),
    ];
    shards.iter().for_each(|(name, share, arguments)| _ = project.shard(name, share, arguments));
    project.write("empty.json", "").write("edited.json", project.read("2.json").replace("incomplete", "pass"));
    project.write("whole.json", project.diffmut(&["--format", "json"]).stdout);
    for (other, cause) in [
        ("1.json", "are both shard 1/2"),
        ("absent.json", "absent.json is no finished shard"),
        ("empty.json", "empty.json is no finished shard"),
        ("edited.json", "its digest does not match"),
        ("whole.json", "is of a whole run"),
        ("old.json", "is of another tree"),
        ("litter.json", "as to left.txt"),
        ("third.json", "use one N for all"),
        ("base.json", "has another base"),
        ("arguments.json", "other test arguments"),
    ] {
        assert!(project.expect(&["merge", "1.json", other], 3, cause).contains("shard 2/2 is missing"));
        project.expect(&["merge", "1.json", "2.json", other], 3, cause);
    }
    project.expect(&["merge", "1.json", "2.json"], 0, "verdict: pass");
    project.expect(&["merge", "empty.json"], 3, "no finished shard");
    project.expect(&["status"], 3, "no finished run");
    project.write("notes.txt", "d").expect(&["merge", "1.json", "2.json"], 3, "is of another tree");
    ["0/2", "3/2", "1", "a/b", "1/1001"]
        .iter()
        .for_each(|share| _ = project.expect(&["--shard", share], 2, "give K/N"));
}

#[test]
fn a_pipeline_merges_only_its_own_shards_and_runs_declared_checks_once() {
    let project = Project::quick("[[check]]\nid = 'lint'\nkind = 'command'\ncommand = 'false'");
    project.write("notes.txt", "b");
    let mut project = project.pushed();
    let has_lint = |name, share| project.shard(name, share, &[])["checks"].to_string().contains("lint");
    assert_eq!([has_lint("1.json", "1/2"), has_lint("2.json", "2/2")], [true, false]);
    assert_eq!(project.summary(), "");
    let merge = ["merge", "2.json", "1.json"];
    project.expect(&merge, 1, "::error title=the check `lint` failed");
    project.set(&[("GITHUB_RUN_ID", "8")]).expect(&merge, 3, "not made in this pipeline");
    project.set(&[("GITHUB_RUN_ID", "7")]).git(&["add", "1.json"]);
    project.expect(&merge, 3, "1.json is committed");
}
