//! What each client needs, and in which files. Claude Code's parts are those of the plugin.

use anyhow::{Result, ensure};
use diffmut_engine::{Misuse, Workspace};
use serde_json::{Value, json};

use super::merge::Part;
use super::{Parts, Request, fences};

const HOOK: &str = "diffmut hook";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const CURSOR_HOOKS: &str = ".cursor/hooks.json";
const COPILOT_HOOKS: &str = ".github/hooks/diffmut.json";
const DSH_HOOKS: &str = ".dsh/diffmut-hooks.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Copilot,
    Dsh,
    Github,
    Gitlab,
    Git,
}

fn embedded(text: &str) -> Value {
    serde_json::from_str(text).expect("the plugin's files are JSON")
}

fn prose(text: &str) -> Part {
    Part::Section { text: text.into(), comment: ("<!--", " -->") }
}

fn hooks(events: &[&str], entry: Value) -> Value {
    json!({ "hooks": events.iter().map(|event| (*event, json!([entry]))).collect::<Value>() })
}

fn flat_hooks(events: &[&str], handler: Value) -> Part {
    Part::Json(json!({ "version": 1, "hooks": hooks(events, handler)["hooks"] }))
}

/// Each file with diffmut's part of it, and what is left for the user to do.
pub(super) fn parts(workspace: &Workspace, request: Request) -> Result<(Parts, Vec<String>)> {
    ensure!(
        !request.local || request.client == Client::Claude,
        Misuse("only `init claude` has --local; leave it out".into())
    );
    ensure!(
        request.is_for_pipeline() || (request.shards.is_none() && request.install.is_none()),
        Misuse("only `init github` and `init gitlab` have --shards and --install; leave them out".into())
    );
    let read = |path: &str| std::fs::read_to_string(workspace.root.join(path)).unwrap_or_default();
    let server = embedded(include_str!("../../plugin/.mcp.json"));
    let handler = json!({ "type": "command", "command": HOOK, "timeout": 30 });
    let nested = Part::Json(hooks(&["SessionStart", "UserPromptSubmit", "Stop"], json!({ "hooks": [handler] })));
    let instructions = prose(include_str!("../../texts/agents.md"));
    let (mut parts, note) = match request.client {
        Client::Claude => return Ok(claude(workspace, request.local, server)),
        Client::Github => return fences::github(workspace, request),
        Client::Gitlab => return fences::gitlab(workspace, request),
        Client::Git => return fences::git(workspace),
        Client::Codex => {
            let (config, mut parts) = (".codex/config.toml", vec![(CODEX_HOOKS, nested)]);
            // A second table of the same name would break the file.
            if !read(config).contains("mcp_servers.diffmut") || read(config).contains("# diffmut: begin") {
                parts.push((
                    config,
                    Part::Section { text: include_str!("../../texts/codex.toml").into(), comment: ("#", "") },
                ));
            }
            (parts, "Codex skips a new hook until you trust it in /hooks")
        }
        Client::Cursor => {
            let hooks = flat_hooks(&["sessionStart", "stop"], json!({ "command": HOOK, "timeout": 30 }));
            (vec![(CURSOR_HOOKS, hooks), (".cursor/mcp.json", Part::Json(server))], "start a new chat in Cursor")
        }
        Client::Gemini => {
            // Gemini takes a missing program's complaint for a reason to go on, without end.
            let command = format!("{HOOK} || echo '{{}}'");
            let handler = json!({ "name": "diffmut", "type": "command", "command": command, "timeout": 30_000 });
            let mut settings = hooks(&["SessionStart", "BeforeAgent", "AfterAgent"], json!({ "hooks": [handler] }));
            settings["mcpServers"] = server["mcpServers"].clone();
            let parts =
                vec![(".gemini/settings.json".into(), Part::Json(settings)), ("GEMINI.md".into(), instructions)];
            return Ok((parts, vec!["start a new Gemini session".into()]));
        }
        Client::Copilot => {
            let handler = json!({ "type": "command", "command": HOOK, "timeoutSec": 30 });
            let parts = vec![(COPILOT_HOOKS, flat_hooks(&["sessionStart", "agentStop"], handler))];
            (parts, "for the tools, add `diffmut mcp` as an MCP server in Copilot")
        }
        Client::Dsh => {
            let path = json!(workspace.root.join(DSH_HOOKS).to_string_lossy()).to_string();
            let patch = Part::Whole(include_str!("../../texts/dsh.yml").replace("HOOKS_FILE", &path));
            let note = "start DSH with `--patch .dsh/diffmut.patch.yml`; that file holds this checkout's own path";
            (vec![(DSH_HOOKS, nested), (".dsh/diffmut.patch.yml", patch)], note)
        }
    };
    let others = [CODEX_HOOKS, CURSOR_HOOKS, COPILOT_HOOKS, DSH_HOOKS].into_iter().filter(|file| *file != parts[0].0);
    let still_needed = request.remove && others.map(read).any(|text| text.contains(HOOK));
    parts.extend((!still_needed).then_some(("AGENTS.md", instructions)));
    Ok((parts.into_iter().map(|(path, part)| (path.into(), part)).collect(), vec![note.into()]))
}

fn claude(workspace: &Workspace, local: bool, server: Value) -> (Parts, Vec<String>) {
    let (settings, memory) = match local {
        true => (".claude/settings.local.json", "CLAUDE.local.md"),
        false => (".claude/settings.json", "CLAUDE.md"),
    };
    let files = [
        (settings, Part::Json(embedded(include_str!("../../plugin/hooks/hooks.json")))),
        (
            ".claude/agents/diffmut-verifier.md",
            Part::Whole(include_str!("../../plugin/agents/diffmut-verifier.md").into()),
        ),
        (".claude/commands/selfcheck.md", Part::Whole(include_str!("../../plugin/commands/selfcheck.md").into())),
        (memory, prose(include_str!("../../texts/claude.md"))),
    ];
    let ignored =
        Part::Section { text: files.iter().map(|(path, _)| format!("/{path}\n")).collect(), comment: ("#", "") };
    let mut parts: Parts = files.into_iter().map(|(path, part)| (path.into(), part)).collect();
    let mut notes = vec!["start a new Claude Code session".to_owned()];
    if local {
        parts.extend(workspace.private_ignore_file().map(|path| (path, ignored)));
        notes.push("for the tools, run `claude mcp add diffmut -- diffmut mcp`".into());
    } else {
        parts.push((".mcp.json".into(), Part::Json(server)));
    }
    (parts, notes)
}
