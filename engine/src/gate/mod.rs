//! Whether a turn of work may end. It reads evidence and runs no test; `gates/` speaks each client's protocol.

mod debt;
mod verifier;

use std::fs::File;

use anyhow::Result;

pub use self::debt::Debt;
use self::debt::Finding;
pub use self::verifier::{MOST_VERIFIER_RUNS, is_test_path};
use crate::evidence::WaiverRecord;
use crate::marks::{Mark, Session, now_ms, sweep};
use crate::scope::{Base, Scope};
use crate::settings::{self, GateSettings, Mode};
use crate::snapshot::Manifest;
use crate::state::State;
use crate::status::Standing;
use crate::workspace::Workspace;

/// A client that loads the hook from two files asks twice about one stop, within this time.
const ECHO_MS: u64 = 3000;

/// One session's gate. No other can change the marks while this lives.
pub struct Gate<'a> {
    workspace: &'a Workspace,
    id: &'a str,
    state: State,
    _lock: File,
}

/// What the client knows about an attempt to end a turn.
#[derive(Debug, Default)]
pub struct Attempt {
    /// Whether a verifier is at work, if the client says.
    pub verifier_running: Option<bool>,
    /// The same for each call about one attempt, and for no other.
    pub identity: Option<String>,
}

#[derive(Debug)]
pub enum Ruling {
    /// There is nothing to verify, or nothing new to say.
    Free,
    Passed {
        settings_changed: bool,
    },
    /// The verifier is at work, and the turn will go on when it reports.
    Deferred,
    Held(Debt),
    /// The turn ends unverified, and a person must be told.
    LetGo(Debt, Why),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    HeldEnough,
    NeedsPerson,
    /// The debt is older than this turn.
    TurnChangedNothing,
}

#[derive(Debug)]
pub struct Decision {
    pub ruling: Ruling,
    pub new_waivers: Vec<WaiverRecord>,
}

impl<'a> Gate<'a> {
    pub fn open(workspace: &'a Workspace, session: &'a str) -> Result<Self> {
        let state = State::of(workspace);
        Ok(Self { workspace, id: session, _lock: state.lock()?, state })
    }

    /// Its own record, or else one with the newest mark.
    fn known(&self) -> Option<Session> {
        let adopted = || Session::newest_mark(&self.state).map(|mark| Session::new(self.id, mark));
        Session::named(&self.state, self.id).or_else(adopted)
    }

    fn mark_now(&self, manifest: &Manifest) -> Result<Session> {
        Ok(Session::new(self.id, Mark::make(self.workspace, manifest, Session::newest_mark(&self.state).as_ref())?))
    }

    /// With no mark at all, work may be under way, so all that a plain run would judge counts.
    fn session(&self) -> Result<Session> {
        match self.known() {
            Some(session) => Ok(session),
            None if self.workspace.git.is_none() => self.mark_now(&Manifest::take(self.workspace)?),
            None => {
                let base = Base::choose(self.workspace, &Scope::Branch);
                let commit = base.map_or(self.workspace.head.clone(), |base| base.commit);
                Ok(Session::new(self.id, Mark::of_commit(self.workspace, commit)?))
            }
        }
    }

    /// A session that has a mark keeps it, whatever the client calls this start.
    pub fn start_session(&self, continues: bool) -> Result<()> {
        let known = if continues { self.known() } else { Session::named(&self.state, self.id) };
        known.map_or_else(|| self.mark_now(&Manifest::take(self.workspace)?), Ok)?.save(&self.state)?;
        sweep(&self.state);
        Ok(())
    }

    pub fn start_turn(&self) -> Result<()> {
        let manifest = Manifest::take(self.workspace)?;
        let mut session = self.known().map_or_else(|| self.mark_now(&manifest), Ok)?;
        // Clients announce a hold's reason, or a verifier's report, as a new prompt; that is still the same turn.
        if !session.unsettled {
            session.turn_began_at = Some(manifest.fingerprint.clone());
        }
        session.verifiers.clear();
        session.save(&self.state)
    }

    pub fn end_turn(&self, attempt: &Attempt) -> Result<Decision> {
        let mut session = self.session()?;
        // Broken settings must not open the gate. The run that it asks for will say what is wrong with them.
        let settings = session.mark.settings(self.workspace).unwrap_or_default();
        let mut decision = Decision { ruling: Ruling::Free, new_waivers: Vec::new() };
        if settings.gate.mode == Mode::Off {
            return Ok(decision);
        }
        let manifest = Manifest::take(self.workspace)?;
        let (tree, increment) = (manifest.fingerprint.clone(), session.mark.increment(self.workspace, &manifest)?);
        if !increment.is_empty() {
            let standing = Standing::of(self.workspace, &manifest)?;
            let waivers = standing.fresh().into_iter().flat_map(|evidence| &evidence.waivers);
            decision.new_waivers = waivers.filter(|waiver| waiver.new && waiver.fault.is_none()).cloned().collect();
            decision.ruling = match self.assess(&session, &settings, &tree, &increment, standing)? {
                Finding::Verified => Ruling::Passed { settings_changed: increment.contains_key(settings::FILE) },
                Finding::Owed(_)
                    if session.turn_began_at.as_ref() == Some(&tree) && session.told_of == Some(tree.clone()) =>
                {
                    decision.new_waivers.clear();
                    Ruling::Free
                }
                Finding::Owed(debt) if session.turn_began_at.as_ref() == Some(&tree) => {
                    Ruling::LetGo(debt, Why::TurnChangedNothing)
                }
                Finding::Owed(_) if verifier::is_running(&session, attempt) => Ruling::Deferred,
                Finding::Owed(debt) if !debt.needs_run() && !debt.unreviewed => Ruling::LetGo(debt, Why::NeedsPerson),
                Finding::Owed(debt) if hold(&mut session, &settings.gate, &tree, attempt) => Ruling::Held(debt),
                Finding::Owed(debt) => Ruling::LetGo(debt, Why::HeldEnough),
            };
        }
        let passed = matches!(decision.ruling, Ruling::Passed { .. });
        if passed {
            session.mark = Mark::make(self.workspace, &manifest, Some(&session.mark))?;
        }
        if passed || matches!(decision.ruling, Ruling::LetGo(_, Why::NeedsPerson)) {
            crate::declared::retire(&self.state);
        }
        if matches!(decision.ruling, Ruling::LetGo(..)) {
            session.told_of = Some(tree.clone());
        }
        session.unsettled = matches!(decision.ruling, Ruling::Held(_) | Ruling::Deferred);
        if !session.unsettled {
            (session.holds, session.last_hold, session.turn_began_at) = (0, None, Some(tree));
        }
        session.save(&self.state)?;
        if passed {
            sweep(&self.state);
        }
        Ok(decision)
    }
}

/// Counts a hold, if one is left.
fn hold(session: &mut Session, settings: &GateSettings, tree: &str, attempt: &Attempt) -> bool {
    let is_echo =
        |(last, at): &(String, u64)| Some(last) == attempt.identity.as_ref() && now_ms().abs_diff(*at) < ECHO_MS;
    if session.last_hold.as_ref().is_some_and(is_echo) {
        return true;
    }
    let holds = match settings.mode {
        Mode::Strict => session.holds < settings.max_holds,
        Mode::Warn => session.held_at.len() < settings.max_holds && !session.held_at.iter().any(|held| held == tree),
        Mode::Off => false,
    };
    if holds {
        session.holds += 1;
        session.held_at.extend((settings.mode == Mode::Warn).then(|| tree.to_owned()));
        session.last_hold = attempt.identity.clone().map(|identity| (identity, now_ms()));
    }
    holds
}
