//! What a copy holds besides the project: the shims, their state, and caches that outlast a run.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::copy::Copy;
use crate::mirror::Entry;

macro_rules! shims {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../shims/node/", $name))),)*] };
}

const SHIMS: &[(&str, &str)] = shims! {
    "channel.cjs" "document.cjs" "hangs.cjs" "jest.cjs" "jest-circus.cjs" "mocha.cjs" "mocha-preload.cjs" "modules.cjs" "modules-hooks.mjs"
    "node-test.cjs" "record.cjs" "run.cjs" "runtime.cjs" "surroundings.cjs" "types.cjs" "vitest.cjs" "vitest-runner.mjs" "watch.cjs"
};
const ACCESSOR: &str = include_str!("../../shims/node/accessor.js");
/// Test runners neither transform nor reload what lies in a `node_modules`.
const SHIM_FOLDER: &str = "node_modules/diffmut";

#[derive(Clone)]
pub(super) struct Tools {
    folder: PathBuf,
    /// `runtime.cjs` finds this folder from its own.
    state: PathBuf,
}

impl Tools {
    pub fn of(copy: &Copy) -> Self {
        Self { folder: copy.tools.folder.clone(), state: copy.slot.folder.join("node") }
    }

    pub fn shim(&self, name: &str) -> PathBuf {
        self.folder.join(SHIM_FOLDER).join(name)
    }

    /// Holds a `node` that loads the recorder, even where a script sets `NODE_OPTIONS` itself.
    pub fn recording_path(&self) -> PathBuf {
        self.folder.join("recording")
    }

    pub fn recorder_option(&self) -> String {
        format!("--require {}", json!(self.shim("record.cjs")))
    }

    pub fn install(&self, copy: &mut Copy, node: &Path) -> Result<()> {
        for (name, text) in SHIMS {
            copy.tools.plan(Path::new(SHIM_FOLDER).join(name), Entry::bytes(text.as_bytes()));
        }
        let (option, node) = (self.recorder_option(), node.to_string_lossy());
        let (option, node) = (shlex::try_quote(&option)?, shlex::try_quote(&node)?);
        let launcher = format!("#!/bin/sh\nNODE_OPTIONS={option}\" $NODE_OPTIONS\" exec {node} \"$@\"\n");
        copy.tools.plan("recording/node", Entry::Bytes { content: launcher.into_bytes().into(), executable: true });
        copy.tools.sync()?;
        let jest_cache = self.state.join("jest");
        fs::create_dir_all(&jest_cache)?;
        copy.keep_temporary(&jest_cache_name(), &jest_cache);
        // Each run of vitest has a folder of its own in here.
        crate::mirror::remove(&self.kept())?;
        fs::create_dir(self.kept())?;
        self.switch_off()?;
        let accessor = ACCESSOR.replace("\"RUNTIME\"", &json!(self.shim("runtime.cjs")).to_string());
        copy.append_to_instrumented(format!("\n;{accessor}").as_bytes());
        Ok(())
    }

    fn kept(&self) -> PathBuf {
        self.state.join("kept")
    }

    /// No package manager installs or asks anything, and no task runner answers from its cache.
    pub fn variables(&self, folder: &Path) -> Vec<(String, Option<OsString>)> {
        let fixed = [
            ("npm_config_update_notifier", "false"),
            ("npm_config_logs_max", "0"),
            ("npm_config_yes", "false"),
            ("pnpm_config_verify_deps_before_run", "false"),
            ("COREPACK_ENABLE_AUTO_PIN", "0"),
            ("TURBO_FORCE", "true"),
            ("TURBO_DAEMON", "false"),
            ("NX_SKIP_NX_CACHE", "true"),
            ("NX_DAEMON", "false"),
        ];
        let own = folder.ancestors().take_while(|above| above.starts_with(self.state.parent().unwrap_or(folder)));
        // pnpm 10 reads this name, and npm warns of it.
        let for_pnpm = own.clone().any(|above| above.join("pnpm-lock.yaml").exists());
        let fixed = fixed.into_iter().chain(for_pnpm.then_some(("npm_config_verify_deps_before_run", "false")));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = own.map(|above| above.join("node_modules/.bin")).chain(std::env::split_paths(&inherited));
        let set = fixed.map(|(name, value)| (name, value.into())).chain([
            ("npm_config_cache", self.state.join("npm").into()),
            ("DIFFMUT_KEPT", self.kept().into()),
            ("PATH", std::env::join_paths(path).unwrap_or_else(|_| inherited.clone())),
        ]);
        set.map(|(name, value)| (name.to_owned(), Some(value))).chain([("NODE_TEST_CONTEXT".into(), None)]).collect()
    }

    /// Tells child processes and worker threads which mutants are on.
    pub fn publish(&self, switches: &[(u32, u32)], loop_budget: Option<u64>) -> Result<()> {
        let setting = json!({ "switches": switches, "loopBudget": loop_budget });
        Ok(fs::write(self.state.join("switches"), setting.to_string())?)
    }

    pub fn switch_off(&self) -> Result<()> {
        self.publish(&[], None)?;
        self.take_reports().map(drop)
    }

    /// The keys that were reported outside a test runner's own thread.
    pub fn take_reports(&self) -> Result<Vec<u32>> {
        let file = self.state.join("reports");
        let words = fs::read_to_string(&file).unwrap_or_default();
        fs::write(file, "")?;
        Ok(words.split(' ').filter_map(|word| word.parse().ok()).collect())
    }
}

/// In the temporary folder, jest names its cache by the user's id in base 36.
fn jest_cache_name() -> String {
    let id = rustix::process::getuid().as_raw();
    let rests = std::iter::successors(Some(id), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("jest_{}", digits.iter().rev().collect::<String>())
}
