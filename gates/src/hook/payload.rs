//! What a client sends. Clients load each other's hook files, so the payload alone says who is asking, and any field
//! may be missing.

use std::path::PathBuf;

use diffmut_engine::gate::Attempt;
use serde_json::Value;

const VERIFIER: &str = "diffmut-verifier";

pub(super) struct Payload(pub Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    SessionStart { continues: bool },
    TurnStart,
    TurnEnd,
    VerifierStart,
    VerifierTool,
    VerifierEnd,
}

/// A plugin's agents carry its name in front.
fn is_verifier(agent: &Value) -> bool {
    agent["agent_type"].as_str().is_some_and(|name| name.rsplit(':').next() == Some(VERIFIER))
}

impl Payload {
    /// The first of these fields that holds text.
    pub fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.0[name].as_str().filter(|text| !text.is_empty()))
    }

    /// `None` for all that is no business of the gate's.
    pub fn event(&self) -> Option<Event> {
        let source = self.text(&["source"]);
        // Copilot's own payloads do not name their event.
        let implied = self.0.get("stopReason").map(|_| "stop").or(source.map(|_| "sessionstart"));
        let cut_short = self.text(&["status"]).is_some_and(|status| status != "completed");
        let planning = self.text(&["permission_mode", "composer_mode"]) == Some("plan");
        match &*self.text(&["hook_event_name"]).or(implied)?.to_lowercase() {
            "sessionstart" => {
                Some(Event::SessionStart { continues: matches!(source, Some("resume" | "compact" | "fork")) })
            }
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Some(Event::TurnStart),
            "stop" | "agentstop" | "afteragent" if !cut_short && !planning => Some(Event::TurnEnd),
            "subagentstart" if is_verifier(&self.0) => Some(Event::VerifierStart),
            "pretooluse" if is_verifier(&self.0) => Some(Event::VerifierTool),
            "subagentstop" if is_verifier(&self.0) => Some(Event::VerifierEnd),
            _ => None,
        }
    }

    pub fn session(&self) -> &str {
        self.text(&["conversation_id", "session_id", "sessionId"]).unwrap_or("default")
    }

    pub fn agent(&self) -> &str {
        self.text(&["agent_id"]).unwrap_or(VERIFIER)
    }

    pub fn is_from_cursor(&self) -> bool {
        self.text(&["cursor_version", "conversation_id"]).is_some()
    }

    /// Where the agent works, which need not be where the hook was started.
    pub fn folders(&self) -> Vec<PathBuf> {
        let roots = self.0["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match roots.map(PathBuf::from).collect::<Vec<_>>() {
            roots if roots.is_empty() => vec![self.text(&["cwd"]).unwrap_or(".").into()],
            roots => roots,
        }
    }

    pub fn attempt(&self) -> Attempt {
        let at_work =
            |task: &Value| is_verifier(task) && matches!(task["status"].as_str(), None | Some("running" | "pending"));
        let generation = self.text(&["generation_id"]).map(|id| format!("{id} {}", self.0["loop_count"]));
        // The transcript grows between any two attempts.
        let transcript =
            self.text(&["transcript_path", "transcriptPath"]).and_then(|path| std::fs::metadata(path).ok());
        let length = transcript.map(|file| file.len()).filter(|&length| length > 0);
        Attempt {
            verifier_running: self.0["background_tasks"].as_array().map(|tasks| tasks.iter().any(at_work)),
            identity: generation.or(length.map(|length| length.to_string())),
        }
    }
}
