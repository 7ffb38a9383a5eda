//! How the work of a run is shared out, which must change no answer.

use crate::project::{FEE, Project, WEAK, stderr};

#[test]
#[ignore = "needs an idle machine"]
fn tests_that_wait_get_spare_workers_unless_the_jobs_are_given() {
    let project = Project::python().with_change(&format!("import time\n{}    time.sleep(2)\n", WEAK));
    project.write(
        "shop/fees.py",
        format!("{}\nPAD = [1, 2]\n", FEE.replace("    if", "    [total + 1, total * 2, total - 3].sort()\n    if")),
    );
    let spare = format!("worker {} ", std::thread::available_parallelism().unwrap());
    let log = |arguments: &[&str]| stderr(&project.diffmut(&[&["-v", "--no-cache"], arguments].concat()));
    assert!(log(&[]).contains(&spare) && !log(&["--jobs", "2"]).contains("worker 2 "));
    assert_eq!(project.verify(&[]).missed(), project.verify(&["--jobs", "1", "--no-cache"]).missed());
}

#[test]
fn idle_workers_take_some_of_one_mutants_tests_and_the_last_test_still_kills() {
    let tests = "import time\nimport pytest\nfrom shop.fees import fee\n\n\
        @pytest.mark.parametrize('turn', range(16))\ndef test_fee(turn):\n    time.sleep(0.1)\n    \
        assert [fee(10), fee(90)] == [5, 0]\n    assert fee(50) == 0 or turn != DECISIVE\n";
    let project = Project::python().with_change(&format!("{tests}DECISIVE = None\n"));
    project.write("shop/fees.py", FEE.replace(">=", ">")).commit().write("shop/fees.py", FEE);
    let output = project.diffmut(&["-v", "--jobs", "4", "--format", "json"]);
    let evidence: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let gaps = evidence["findings"][0]["mutants"].as_array().unwrap();
    let log = stderr(&output);
    let workers = |id: &str| {
        let lines = log.lines().filter(|line| line.contains(&format!("{id}, warm")));
        lines.filter_map(|line| line.split_whitespace().nth(3)).collect::<std::collections::HashSet<_>>().len()
    };
    assert!(gaps.iter().any(|id| workers(id.as_str().unwrap()) > 1), "{log}");
    project.write("tests/test_fees.py", format!("{tests}DECISIVE = 15\n"));
    let missed = project.verify(&["--jobs", "4"]).missed();
    assert!(missed.len() < gaps.len() && missed == project.verify(&["--jobs", "1", "--no-cache"]).missed());
}
