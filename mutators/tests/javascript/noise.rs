//! What each noise rule takes away, and the near miss that it must keep.

use crate::support::{change_in, described};

#[test]
fn each_rule_silences_its_kind() {
    for (code, rule) in [
        ("console.log(a + 1)", "logging"),
        ("if (a > 1) { this.log.warn(a) } else debug('%d', 2)", "logging"),
        ("verbose && logger.child({ a: 1 }).info(a)", "logging"),
        ("const debug = require('debug')('shop')", "logging"),
        ("metrics.increment('sales', 1)", "metrics"),
        ("await sleep(50)", "sleep"),
        ("await new Promise((resolve) => setTimeout(resolve, a * 2))", "sleep"),
        ("const REQUEST_TIMEOUT_MS = 5 * 1000", "tuning"),
        ("Error.captureStackTrace(this, A)", "tuning"),
        ("error.message = `${a + 1} is too many`", "message"),
        ("Button.displayName = 'Button'", "message"),
        ("const Box = styled.div`width: ${(p) => p.a * 2}px`", "styling"),
        ("const { a } = require('a').b", "import"),
        ("const a = await import('a')", "import"),
        ("let a; try { a = require('a') } catch { a = null }", "import"),
        ("exports.a = a", "export-list"),
        ("export const VERSION = '1.2.3'", "version"),
        ("const inBrowser = typeof window !== 'undefined'", "platform"),
        ("switch (a) { default: { const b: never = a; throw new Error(b) } }", "type-only"),
        ("if (require.main === module) { main(1) }", "main-guard"),
        ("if (process.platform === 'win32' || isMac) {} else {}", "platform"),
        ("const checks = process.env.NODE_ENV !== \"production\"", "platform"),
        ("assert(a > 1)", "assertion"),
        ("if (import.meta.vitest) { it('a', () => g(1)) }", "test-code"),
    ] {
        let analysis = change_in("m.tsx", "", code);
        assert_eq!(described(&analysis), Vec::<String>::new(), "{code}");
        assert!(analysis.suppressed.contains_key(rule), "{code}: {:?}", analysis.suppressed);
    }
}

#[test]
fn near_misses_are_still_mutated() {
    for (code, kept) in [
        ("login(a)", "drop-statement"),
        ("x = Math.log(2) + log(3)", "number: 3"),
        ("auditLog.push(a)", "drop-statement"),
        ("#!/usr/bin/env node\nconsole.log(total)", "drop-statement"),
        ("if (a) { console.log(a) } else { g() }", "never-taken"),
        ("try { g() } catch (e) { console.error(e) }", "drop-handler"),
        ("setTimeout(expire, 500)", "drop-statement"),
        ("x = { expiresIn: 3600 }", "number"),
        ("const SESSION_TIMEOUT = 3600", "number"),
        ("markUnreachable(host)", "drop-statement"),
        ("if (client.isWindows) g()", "never-taken"),
        ("throw new Error(`${a} is wrong`)", "drop-statement"),
        ("throw new HttpError(404, 'gone')", "number"),
        ("x = <a className={b ? 'c' : 'd'} tabIndex={1} />", "number"),
        ("const a = require('a')(5)", "number"),
        ("module.exports = { a, limit: 5 }", "number"),
        ("if (typeof a === 'undefined') g()", "never-taken"),
        ("if (typeof window !== 'undefined') {\n  g()\n}", "drop-statement"),
    ] {
        let found = described(&change_in("m.js", "", code));
        assert!(found.iter().any(|mutant| mutant.starts_with(kept)), "{code}: {found:#?}");
    }
}

#[test]
fn new_wording_is_not_undone_but_a_new_code_is() {
    let undone = |old: &str, new: &str| described(&change_in("m.js", old, new)).iter().any(|m| m.starts_with("undo"));
    assert!(!undone("throw new TypeError('too big')", "throw new TypeError('too large')"));
    assert!(undone("throw new AppError('E_BIG', a)", "throw new AppError('E_LARGE', a)"));
}
