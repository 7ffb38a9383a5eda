//! Known ways for a mutation tool to go wrong, under Node. Each case runs with one runner, and a slow test with all.

use crate::project::{Evidence, Project};

const RUNNERS: [&str; 4] = ["node --test", "mocha", "jest", "vitest run --globals"];
const FEE: &str = "exports.fee = (total) => {\n  if (total >= 50) return 0;\n  return 5;\n};\n";
const WEAK: &str = "it('fee', () => assert.deepStrictEqual([shop.fee(10), shop.fee(90)], [5, 0]));\n";

fn shop(runner: &str, source: &str, tests: &str) -> Project {
    let project = Project::node(runner);
    let framework = if runner.contains("node --test") { "const { it } = require('node:test');" } else { "" };
    let imports = "const assert = require('node:assert'), fs = require('node:fs'), shop = require('../index.js');";
    project.commit().write("index.js", source).write("test/a.test.js", format!("{imports}{framework}\n{tests}"));
    project
}

fn killers(evidence: &Evidence) -> Vec<&str> {
    evidence.with_status(&["killed", "timeout"]).iter().map(|mutant| mutant["killedBy"].as_str().unwrap()).collect()
}

fn a_flaky_test_kills_nothing(runner: &str) {
    let common = tempfile::tempdir().unwrap();
    let runs = common.path().join("runs");
    let flaky = format!(
        "it('flaky', () => {{ shop.fee(50); fs.appendFileSync({runs:?}, 'x'); assert(fs.statSync({runs:?}).size % 3); }});"
    );
    let evidence = shop(runner, FEE, &[WEAK, &flaky].concat()).verify(&["--jobs", "1"]);
    assert!(evidence.verdict() != "pass", "{:#}", evidence.0);
    assert!(killers(&evidence).iter().all(|name| name.ends_with("fee")), "{:#}", evidence.0);
}

fn a_test_that_reads_the_source_kills_nothing(runner: &str) {
    let reader = format!("it('text', () => {{ shop.fee(50); assert.equal(fs.readFileSync('index.js'), {FEE:?}); }});");
    let evidence = shop(runner, FEE, &[WEAK, &reader].concat()).verify(&[]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![2]), "{:#}", evidence.0);
}

fn workers_that_clash_kill_nothing(runner: &str) {
    let common = tempfile::tempdir().unwrap();
    let lock = common.path().join("lock");
    let tests = format!(
        "it('locks', async () => {{ fs.mkdirSync({lock:?}); try {{ await new Promise((done) => setTimeout(done, 100)); \
         [10, 50].map(shop.fee); }} finally {{ fs.rmdirSync({lock:?}); }} }});"
    );
    let evidence = shop(runner, FEE, &tests).verify(&["--jobs", "2"]);
    assert!(evidence.verdict() == "fail" && killers(&evidence).is_empty(), "{:#}", evidence.0);
}

fn a_mutant_spoils_neither_its_copy_nor_the_checkout(runner: &str) {
    let source = "exports.size = (reset, path) => {\n  if (reset) try { require('fs').writeFileSync(path, ''); } catch {}\n  \
        return require('fs').statSync(path).size;\n};\nexports.other = () => 1;\n";
    let tests = "it('a', () => { shop.other(); assert.equal(shop.size(false, 'rates.txt'), 1); });";
    let project = shop(runner, source, tests);
    if diffmut_runners::confinement_available() {
        let outside = format!("it('b', () => void shop.size(false, {:?}));", project.root.join("rates.txt"));
        project.write("test/a.test.js", project.read("test/a.test.js") + &outside);
    }
    let evidence = project.write("rates.txt", "5").verify(&["--jobs", "1"]);
    assert!(evidence.missed().contains(&5) && !evidence.missed().contains(&3), "{:#}", evidence.0);
}

fn an_exit_with_success_is_no_pass_and_a_late_error_kills(runner: &str) {
    let source = "exports.a = () => true;\nexports.b = () => true;\n";
    let tests = "it('a', () => { if (!shop.a()) process.reallyExit(0); });\n\
        it('b', async () => { if (!shop.b()) setImmediate(() => { throw Error('late'); }); \
        await new Promise((done) => setTimeout(done, 20)); });";
    let project = shop(runner, source, tests);
    let evidence = project.verify(&[]);
    let killed = |line| evidence.with_status(&["killed"]).iter().any(|mutant| mutant["line"] == line);
    // Some runners notice that their worker is gone.
    let plain = project.write("index.js", source.replacen("true", "false", 1)).command(&["npm", "test"]).output();
    assert!(killed(2) && (!killed(1) || !plain.unwrap().status.success()), "{:#}", evidence.0);
}

fn code_for_another_system_is_unknown(runner: &str) {
    let source = "exports.mark = () => {\n  if (process.platform === 'win32') return '\\\\';\n  return '/';\n};\n";
    let evidence = shop(runner, source, "it('mark', () => assert.equal(shop.mark(), '/'));").verify(&[]);
    assert!(evidence.verdict() == "incomplete" && evidence.missed().is_empty(), "{:#}", evidence.0);
}

macro_rules! cases {
    ($($case:ident $runner:literal)*) => {
        mod under_one_runner {
            $(#[test]
            fn $case() {
                super::$case(super::RUNNERS[$runner]);
            })*
        }

        mod under_every_runner {
            $(#[test]
            #[ignore = "slow: starts four runners"]
            fn $case() {
                super::RUNNERS.into_iter().inspect(|runner| eprintln!("{runner}")).for_each(super::$case);
            })*
        }
    };
}

cases! {
    a_flaky_test_kills_nothing 1
    a_test_that_reads_the_source_kills_nothing 0
    workers_that_clash_kill_nothing 1
    a_mutant_spoils_neither_its_copy_nor_the_checkout 0
    an_exit_with_success_is_no_pass_and_a_late_error_kills 0
    code_for_another_system_is_unknown 1
}

#[test]
fn snapshots_are_only_compared_and_a_coverage_floor_kills_nothing() {
    let runner = r#"jest --updateSnapshot --coverage --coverageThreshold='{"global":{"branches":100}}'"#;
    let project = shop(runner, FEE, "it('fee', () => expect([10, 90].map(shop.fee)).toMatchSnapshot());");
    project.write(".gitignore", "node_modules\ncoverage\n").must(&["npm", "test"]);
    let evidence = project.verify(&[]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![2]), "{:#}", evidence.0);
}

#[test]
fn a_worker_whose_first_start_fails_starts_again() {
    let common = tempfile::tempdir().unwrap();
    let fails_once = format!("if mkdir {:?} 2>/dev/null; then sleep 1; exit 1; fi", common.path().join("started"));
    let project = shop("sh once.sh && node --test", FEE, WEAK);
    project.write("test/b.test.js", project.read("test/a.test.js")).write("once.sh", fails_once);
    let waits = "require('node:test')('waits', () => new Promise((done) => setTimeout(done, 1500)));";
    project.write("test/c.test.js", waits);
    let evidence = project.verify(&["--jobs", "2"]);
    assert!(evidence.missed() == [2] && evidence.with_status(&["unknown"]).is_empty(), "{:#}", evidence.0);
}

#[test]
fn a_last_run_of_the_whole_script_that_is_killed_blames_no_test() {
    let common = tempfile::tempdir().unwrap();
    let once = format!("[ -n \"$DIFFMUT_RECORD\" ] || ! mkdir {:?} || kill -9 $$", common.path().join("killed"));
    let project = shop("sh once.sh && node --test", "exports.a = () => true;\n", "it('a', () => assert(shop.a()));");
    let evidence = project.write("once.sh", once).verify(&[]);
    assert!(evidence.verdict() == "incomplete" && evidence.says("failed once"), "{:#}", evidence.0);
}

#[test]
#[ignore = "slow: the mutant fills 2 GiB"]
fn a_mutant_that_allocates_for_ever_is_ended() {
    let tests = "it('memory', () => { const ready = shop.ready(), kept = []; while (!ready) kept.push(Buffer.alloc(1e7, 1)); });";
    let evidence = shop(RUNNERS[0], "exports.ready = () => true;\n", tests).verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.with_status(&["killed"]).is_empty(), "{:#}", evidence.0);
}
