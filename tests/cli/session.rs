//! The calls that a coding agent's client makes on a project.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::{Project, stderr, stdout};

impl Project {
    /// A committed project whose test command always passes, for cases in which no mutant matters.
    pub fn quick(settings: &str) -> Self {
        let project = Self::empty();
        project
            .write("diffmut.toml", format!("test_command = \"true\"\n{settings}"))
            .write("notes.txt", "a\n")
            .commit();
        project
    }

    pub fn hook_raw(&self, arguments: &[&str], input: &str) -> Value {
        let mut command = self.diffmut_command(&[&["hook"], arguments].concat());
        let command = command.current_dir(self.home.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// In Claude Code's shape.
    pub fn hook(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({ "session_id": "s1", "cwd": self.root, "hook_event_name": event });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.hook_raw(&[], &payload.to_string())
    }

    pub fn start(&self) -> &Self {
        assert_eq!(self.hook("SessionStart", json!({ "source": "startup" })), json!({}));
        self
    }

    pub fn stop(&self) -> Value {
        self.hook("Stop", json!({}))
    }

    /// The reason; empty if the turn may end.
    pub fn held(&self) -> String {
        self.stop()["reason"].as_str().unwrap_or_default().to_owned()
    }

    /// The exit code, and both outputs.
    pub fn say(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.diffmut(arguments);
        (output.status.code().unwrap(), stdout(&output) + &stderr(&output))
    }

    #[track_caller]
    pub fn expect(&self, arguments: &[&str], code: i32, part: &str) -> String {
        let (actual, text) = self.say(arguments);
        assert!(actual == code && text.contains(part), "{arguments:?} gave {actual}: {text}");
        text
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.diffmut(&[arguments, &["--format", "json"]].concat());
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)))
    }
}

/// The warning to the user of an answer that lets the turn end.
#[track_caller]
pub fn warning(answer: &Value) -> &str {
    assert!(answer.get("decision").is_none(), "{answer}");
    answer["systemMessage"].as_str().unwrap_or_else(|| panic!("{answer}"))
}
