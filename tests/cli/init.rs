//! `diffmut init`, and the plugin.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::project::Project;

fn parsed(project: &Project, path: &str) -> Value {
    serde_json::from_str(project.read(path).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn each_client_is_installed_once_and_removed_without_trace() {
    let clients = [
        ("claude", ".claude/settings.json", "/hooks/Stop/0/hooks/0/timeout", 30),
        ("codex", ".codex/hooks.json", "/hooks/Stop/0/hooks/0/timeout", 30),
        ("cursor", ".cursor/hooks.json", "/hooks/stop/0/timeout", 30),
        ("gemini", ".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0/timeout", 30_000),
        ("copilot", ".github/hooks/diffmut.json", "/hooks/agentStop/0/timeoutSec", 30),
        ("dsh", ".dsh/diffmut-hooks.json", "/hooks/Stop/0/hooks/0/timeout", 30),
    ];
    let project = Project::quick("");
    project.write("AGENTS.md", "# Ours\nno last line break").write(".codex/config.toml", "model = \"x\"\n");
    let before = project.contents();
    for (client, file, timeout, expected) in clients {
        project.expect(&["init", client, "--dry-run"], 0, &format!("would create {file}"));
        assert!(project.contents() == before);
        project.expect(&["init", client], 0, file);
        assert_eq!(parsed(&project, file).pointer(timeout), Some(&json!(expected)));
        assert!(project.read(".codex/config.toml").parse::<toml::Table>().is_ok());
        let once = project.contents();
        project.expect(&["init", client], 0, "keep");
        assert!(project.contents() == once);
        project.expect(&["init", client, "--remove"], 0, "delete");
        assert!(project.contents() == before, "{client}");
    }
}

#[test]
fn the_users_files_keep_their_content_and_form() {
    let project = Project::quick("");
    let mine = json!({ "z": "é", "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "make tidy" }] }] }, "a": [] });
    let saved = format!("\u{feff}{mine:#}\n").replace("  ", "\t").replace('\n', "\r\n");
    let settings = project.root.join(".claude/settings.json");
    project.write(".claude/settings.json", &saved).write(".claude/commands/selfcheck.md", "my own");
    std::fs::set_permissions(&settings, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("AGENTS.md", project.write("AGENTS.md", "# Ours\r\n").root.join("CLAUDE.md")).unwrap();
    let before = project.contents();
    project.expect(&["init", "claude"], 0, "keep   .claude/commands/selfcheck.md");
    assert!(project.read(".claude/settings.json").starts_with("\u{feff}{\r\n\t\"z\": \"é\""));
    assert_eq!(parsed(&project, ".claude/settings.json")["hooks"]["Stop"][0], mine["hooks"]["Stop"][0]);
    assert_eq!(settings.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(project.root.join("CLAUDE.md").is_symlink() && project.read("AGENTS.md").contains("**Verify.**"));
    project.expect(&["init", "claude", "--remove"], 0, "update");
    assert!(project.contents() == before);
}

#[test]
fn one_file_that_cannot_be_merged_stops_all() {
    let project = Project::quick("");
    for (content, cause) in [("{ // mine\n}", "not plain JSON"), ("{\"mcpServers\": []}", "should be an object")] {
        let before = project.write(".mcp.json", content).contents();
        assert!(project.expect(&["init", "claude"], 2, cause).contains(".mcp.json"));
        assert!(project.contents() == before);
    }
    symlink(project.home.path(), project.root.join(".cursor")).unwrap();
    project.expect(&["init", "cursor"], 2, "leaves the workspace");
}

#[test]
fn a_local_install_is_invisible_to_git() {
    let project = Project::quick("");
    let before = project.contents();
    project.expect(&["init", "claude", "--local"], 0, ".claude/settings.local.json");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.expect(&["init", "claude", "--local", "--remove"], 0, "delete");
    assert!(project.contents() == before);
}

#[test]
fn shared_instructions_stay_while_a_client_needs_them() {
    let project = Project::quick("");
    ["codex", "cursor"].iter().for_each(|client| _ = project.expect(&["init", client], 0, "AGENTS.md"));
    project.expect(&["init", "codex", "--remove"], 0, "delete");
    assert_eq!(project.read("AGENTS.md").matches("## Finishing a change").count(), 1);
}

#[test]
fn the_marketplace_leads_to_a_plugin_with_what_init_installs() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let load = |path: &Path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    let entry = &load(&repository.join(".claude-plugin/marketplace.json"))["plugins"][0];
    let plugin = repository.join(entry["source"].as_str().unwrap());
    assert_eq!(load(&plugin.join(".claude-plugin/plugin.json"))["name"], entry["name"]);
    let project = Project::quick("");
    project.expect(&["init", "claude"], 0, "create");
    assert_eq!(load(&plugin.join("hooks/hooks.json")), parsed(&project, ".claude/settings.json"));
    assert_eq!(load(&plugin.join(".mcp.json")), parsed(&project, ".mcp.json"));
    for file in ["agents/diffmut-verifier.md", "commands/selfcheck.md"] {
        assert_eq!(std::fs::read_to_string(plugin.join(file)).unwrap(), project.read(&format!(".claude/{file}")));
    }
}
