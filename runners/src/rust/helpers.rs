//! diffmut in the roles that cargo starts it in: as the wrapper of rustc and rustdoc, and as the runner that records test programs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::libtest::{self, Program};
use crate::copy::Copy;

const RUNTIME: &str = include_str!("../../shims/rust/runtime.rs");
const WRAPPER: &str = "diffmut-rustc-";
const DOC_WRAPPER: &str = "diffmut-rustdoc";
/// Names the user's own rustdoc for its wrapper.
const RUSTDOC: &str = "DIFFMUT_RUSTDOC";
const LEAN: &str = "-lean";
pub(super) const RECORD: &str = "--record-test-program";

fn short_digest(parts: &[&[u8]]) -> String {
    hex::encode(&parts.iter().fold(Sha256::new(), |digest, part| digest.chain_update(part)).finalize()[..6])
}

/// The variable in which a test process finds its session. A test that runs diffmut itself gets another.
pub(super) fn session_variable(state: &Path) -> String {
    format!("DIFFMUT_SESSION_{}", short_digest(&[state.as_os_str().as_encoded_bytes()]))
}

/// The variables that make cargo call the wrappers.
pub(super) fn install_wrappers(copy: &Copy, lean: bool) -> Result<[(&'static str, OsString); 3]> {
    // Cargo names a member's artifacts after the wrapper's path, so each kind of build keeps its own.
    let name = format!("{WRAPPER}{}{}", short_digest(&[RUNTIME.as_bytes()]), if lean { LEAN } else { "" });
    // A test may run diffmut, whose wrapper must not call the outer one.
    let rustdoc = std::env::var_os(RUSTDOC).or(std::env::var_os("RUSTDOC")).unwrap_or("rustdoc".into());
    Ok([
        ("RUSTC_WORKSPACE_WRAPPER", link(copy, &name)?.into()),
        ("RUSTDOC", link(copy, DOC_WRAPPER)?.into()),
        (RUSTDOC, rustdoc),
    ])
}

fn link(copy: &Copy, name: &str) -> Result<PathBuf> {
    let (wrapper, own) = (copy.slot.folder.join(name), std::env::current_exe()?);
    if fs::read_link(&wrapper).ok().as_ref() != Some(&own) {
        crate::mirror::remove(&wrapper)?;
        std::os::unix::fs::symlink(own, &wrapper)?;
    }
    Ok(wrapper)
}

/// `None` if this process is diffmut as the user started it.
pub(crate) fn run_helper_if_asked(arguments: &[OsString]) -> Option<Result<i32>> {
    let is_wrapper =
        |own: &OsString| Path::new(own).file_name().is_some_and(|name| name.to_string_lossy().starts_with(WRAPPER));
    match arguments {
        [own, rustc, rest @ ..] if is_wrapper(own) => Some(wrap(Path::new(own), rustc, rest)),
        [own, rest @ ..] if Path::new(own).ends_with(DOC_WRAPPER) => Some(wrap_rustdoc(Path::new(own), rest)),
        [_, flag, records, target, program, rest @ ..] if flag == RECORD => {
            Some(record(records.as_ref(), target.as_ref(), program.as_ref(), rest))
        }
        [_, flag] if flag == libtest::ARGUMENT => Some(libtest::serve().map(|()| 0)),
        _ => None,
    }
}

/// Only the workspace's own crates come here, so the dependencies' flags, and their builds, stay as they are.
fn wrap(own: &Path, rustc: &OsString, arguments: &[OsString]) -> Result<i32> {
    let mut command = Command::new(rustc);
    command.args(arguments);
    if arguments.iter().any(|argument| argument == "--out-dir") {
        // A lint kills nothing.
        command.arg("--cap-lints=allow");
        if own.to_string_lossy().ends_with(LEAN) {
            let target = arguments.iter().skip_while(|argument| *argument != "--target").take(2);
            let runtime = runtime(rustc, &own.with_file_name("state"), &runtime_folder(own), target.collect())?;
            command
                .arg(search_path(own))
                .args(["-Cdebuginfo=0", "-Cstrip=debuginfo", "--extern"])
                .arg(format!("diffmut_runtime={}", runtime.display()));
        }
    }
    Err(command.exec().into())
}

fn wrap_rustdoc(own: &Path, arguments: &[OsString]) -> Result<i32> {
    let rustdoc = std::env::var_os(RUSTDOC).unwrap_or("rustdoc".into());
    Err(Command::new(rustdoc).args(arguments).arg(search_path(own)).exec().into())
}

fn runtime_folder(wrapper: &Path) -> PathBuf {
    wrapper.with_file_name("runtime")
}

/// Any crate or doctest that links an instrumented crate must find the runtime too.
fn search_path(wrapper: &Path) -> String {
    format!("-Ldependency={}", runtime_folder(wrapper).display())
}

fn runtime(rustc: &OsString, state: &Path, folder: &Path, target: Vec<&OsString>) -> Result<PathBuf> {
    let compiler = which::which(rustc)
        .ok()
        .and_then(|path| Some(format!("{path:?} {:?}", path.metadata().ok()?.modified().ok()?)));
    let version = short_digest(&[RUNTIME.as_bytes(), format!("{compiler:?} {target:?}").as_bytes()]);
    let library = folder.join(format!("libdiffmut_runtime-{version}.rlib"));
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("diffmut_runtime.lock"))?;
    lock.lock()?;
    if !library.exists() {
        let source = folder.join("diffmut_runtime.rs");
        fs::write(&source, RUNTIME)?;
        let output = Command::new(rustc)
            .args(["--edition=2021", "--crate-type=rlib", "--cap-lints=allow", "-Copt-level=1", "-Ccodegen-units=1"])
            .args([format!("-Cmetadata={version}"), format!("-Cextra-filename=-{version}")])
            .args(target)
            .arg("--out-dir")
            .args([folder, &source])
            .envs([
                ("DIFFMUT_STATE", state.as_os_str()),
                ("DIFFMUT_SESSION_VARIABLE", session_variable(state).as_ref()),
            ])
            .output()?;
        ensure!(output.status.success(), "the runtime does not compile: {}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(library)
}

/// Notes how cargo would have started a test program. A doctest is kept and run, as rustdoc judges it by its exit.
fn record(records: &Path, target: &Path, program: &Path, arguments: &[OsString]) -> Result<i32> {
    let folder = std::env::current_dir()?;
    let (file, name) = tempfile::Builder::new().suffix(".json").tempfile_in(records)?.keep()?;
    let environment =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let mut found = Program {
        path: folder.join(program),
        arguments: arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
        environment: environment.collect(),
        folder,
        succeeds: true,
        ..Program::default()
    };
    let mut code = 0;
    if !found.path.starts_with(target) {
        found.path = name.with_extension("doctest");
        fs::hard_link(program, &found.path).or_else(|_| fs::copy(program, &found.path).map(drop))?;
        code = Command::new(program).args(arguments).status().context("cannot run a doctest")?.code().unwrap_or(1);
        found.succeeds = code == 0;
    }
    serde_json::to_writer(file, &found)?;
    Ok(code)
}
