//! One round of each fault in `benches/faults.py` that needs no privilege or idle machine.

use std::process::Command;

use crate::project::{stderr, stdout, tools};

#[test]
fn a_fault_leaves_the_right_answer_or_none() {
    let mut script = Command::new(tools().join("python/bin/python"));
    script.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/faults.py")]);
    script.args([
        "kill-diffmut",
        "kill-worker",
        "corrupt",
        "--rounds",
        "1",
        "--diffmut",
        env!("CARGO_BIN_EXE_diffmut"),
    ]);
    let output = script.output().unwrap();
    assert!(output.status.success() && stdout(&output).lines().count() == 3, "{}{}", stdout(&output), stderr(&output));
}
