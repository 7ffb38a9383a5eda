//! The MCP server, driven by the official Python SDK.

use crate::project::{Project, tools};

fn drive(handshake: &str) {
    let (project, python) = (Project::weak(), tools().join("python/bin/python"));
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp_client.py");
    let said = project.must(&[python.to_str().unwrap(), client, env!("CARGO_BIN_EXE_diffmut"), handshake]);
    assert_eq!(said, "every tool answered, and the run was cancelled\n");
}

#[test]
fn a_current_client_drives_every_tool_and_cancels_a_run() {
    drive("auto");
}

#[test]
fn so_does_one_that_uses_the_older_handshake() {
    drive("legacy");
}
