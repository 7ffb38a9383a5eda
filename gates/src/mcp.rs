//! `diffmut mcp`: the same operations as tools, over standard input and output.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use diffmut_engine::{Declared, Options, Progress, Scope, Stop, Workspace};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::report::{Report, markdown};
use crate::{ci, terminal};

/// The least time between two reports of progress.
const PACE: Duration = Duration::from_millis(200);

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Place {
    /// A folder in the repository. The default is the server's own.
    path: Option<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlanRequest {
    /// A folder in the repository. The default is the server's own.
    path: Option<PathBuf>,
    /// Checks to add. Each has `id`, `kind` and perhaps `required`. Kind "command" has `command` and perhaps `timeout`
    /// ("90s"); kind "file" has `path` and perhaps `contains` or `matches`; kind "manual" has `requirement`.
    #[serde(default)]
    add: Vec<Map<String, Value>>,
    /// Also list the project's own test, typecheck, lint and build commands.
    #[serde(default)]
    discover: bool,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerifyRequest {
    /// A folder in the repository. The default is the server's own.
    path: Option<PathBuf>,
    /// Compare with the merge base with this revision, instead of the default branch.
    base: Option<String>,
    /// Verify what changed since the gate's newest mark.
    #[serde(default)]
    since_mark: bool,
    /// Verify what changed since this session's mark.
    session: Option<String>,
    /// Treat every line as changed.
    #[serde(default)]
    all: bool,
    /// Run the tests even if nothing has changed since the last run.
    #[serde(default)]
    no_cache: bool,
    /// Stop after this many seconds, with the results so far.
    budget_seconds: Option<u64>,
}

impl VerifyRequest {
    fn scope(&self) -> Result<Scope> {
        let mark = (self.since_mark || self.session.is_some()).then(|| Scope::Mark(self.session.clone()));
        let mut scopes =
            [self.base.clone().map(Scope::Base), mark, self.all.then_some(Scope::All)].into_iter().flatten();
        let scope = scopes.next().unwrap_or_default();
        ensure!(scopes.next().is_none(), "give only one of `base`, `since_mark` and `all`");
        Ok(scope)
    }
}

/// Text for the model, and the same in brief for programs.
type Reply = Result<(String, Value)>;

async fn work(path: Option<PathBuf>, job: impl FnOnce(&Workspace) -> Reply + Send + 'static) -> CallToolResult {
    let run = move || {
        let folder = path.unwrap_or(".".into());
        ensure!(folder.is_dir(), "{} is not a folder; give one in the repository as `path`", folder.display());
        job(&ci::open(&folder)?)
    };
    match tokio::task::spawn_blocking(run).await.context("diffmut crashed; please report it").flatten() {
        Ok((text, mut document)) => {
            let text = anstream::adapter::strip_str(&text).to_string();
            // Some clients show the model only the structured half.
            document["text"] = text.clone().into();
            let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
            result.structured_content = Some(document);
            result
        }
        Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
    }
}

/// However a call ends, by cancellation or with its connection, its run ends too.
struct Interrupter(Stop);

impl Drop for Interrupter {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

#[derive(Clone)]
struct Server;

#[tool_router]
impl Server {
    /// Show the checks that define "done", add up to 12 more, or discover the project's own. None can be removed.
    #[tool]
    async fn plan(&self, Parameters(request): Parameters<PlanRequest>) -> CallToolResult {
        let job = move |workspace: &Workspace| {
            let additions: Vec<Declared> =
                serde_json::from_value(json!(request.add)).context("mend the checks in `add`")?;
            let plan = diffmut_engine::plan(workspace, additions, request.discover)?;
            Ok((terminal::plan(&plan), json!(plan)))
        };
        work(request.path, job).await
    }

    /// Run the tests, mutate the changed lines, run the planned checks, and store a verdict: pass, fail or incomplete.
    #[tool]
    async fn verify(
        &self,
        Parameters(request): Parameters<VerifyRequest>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let stop = Stop::after(request.budget_seconds.map(Duration::from_secs));
        let interrupter = Interrupter(stop.clone());
        let (reports, mut latest) = tokio::sync::watch::channel(String::new());
        let mut run = std::pin::pin!(work(request.path.clone(), move |workspace| {
            let options = Options {
                fail_fast: false,
                scope: request.scope()?,
                jobs: None,
                reference: false,
                test_arguments: Vec::new(),
                shard: None,
                may_reuse: !request.no_cache,
                stop,
            };
            let report = |progress: Progress| _ = terminal::activity(&progress).map(|text| reports.send(text));
            let evidence = diffmut_engine::verify(workspace, &options, &report)?;
            let document =
                json!({ "verdict": evidence.verdict, "runId": evidence.run_id, "summary": evidence.summary });
            Ok((terminal::report(&evidence), document))
        }));
        let forward = async {
            let mut count = 0.0;
            while let (Some(token), Ok(())) = (call.meta.get_progress_token(), latest.changed().await) {
                count += 1.0;
                let message = latest.borrow_and_update().clone();
                let _ =
                    call.peer.notify_progress(ProgressNotificationParam::new(token, count).with_message(message)).await;
                tokio::time::sleep(PACE).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            result = &mut run => return result,
            () = call.ct.cancelled() => drop(interrupter),
            () = forward => {}
        }
        run.await
    }

    /// Say whether the stored evidence is fresh, stale, invalid or missing, with its verdict. Runs nothing.
    #[tool(annotations(read_only_hint = true))]
    async fn status(&self, Parameters(Place { path }): Parameters<Place>) -> CallToolResult {
        let job = |workspace: &Workspace| {
            let standing = diffmut_engine::status(workspace)?;
            Ok((terminal::status(&standing), terminal::status_document(&standing)))
        };
        work(path, job).await
    }

    /// Render the stored evidence as Markdown for a hand-over, with its digest and fingerprint. Runs nothing.
    #[tool(annotations(read_only_hint = true))]
    async fn report(&self, Parameters(Place { path }): Parameters<Place>) -> CallToolResult {
        let job = |workspace: &Workspace| {
            let standing = diffmut_engine::status(workspace)?;
            Ok((markdown::render(&Report::of(&standing)?), terminal::status_document(&standing)))
        };
        work(path, job).await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("diffmut", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("../texts/mcp.md"))
    }
}

/// Serves until standard input ends.
pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        let service = Server.serve(rmcp::transport::stdio()).await;
        service.context("no MCP client spoke; `diffmut init` sets one up to start this command")?.waiting().await?;
        Ok(())
    });
    // The guards end whatever a run has left.
    runtime.shutdown_background();
    served
}
