//! What each operator proposes, and what it spares.

use crate::support::{change_in, described};
use crate::{assert_has, body_in, mutants};

#[test]
fn each_construct_gets_its_mutant() {
    for (code, expected) in [
        ("x = a >= b", "boundary: a >= b => a > b"),
        ("x = a !== b", "comparison: a !== b => a === b"),
        ("x = a instanceof B", "comparison: a instanceof B => !(a instanceof B)"),
        ("x = !a && !b && !c", "logic: !a && !b && !c => !a || !b || !c"),
        ("x = a && b && c", "drop-operand: a && b && c => a && c"),
        ("x = a ?? b", "drop-operand: a ?? b => a"),
        ("x = a?.b?.[0]?.(1)", "drop-optional: a?.b?.[0]?.(1) => a.b[0](1)"),
        ("x = !a", "negation: !a => a"),
        ("x = a+-b", "arithmetic: a+-b => a- -b"),
        ("x = c / a ** b", "arithmetic: a ** b => (a * b)"),
        ("x += a", "arithmetic: x += a => x -= a"),
        ("x = a[i++]", "arithmetic: i++ => i--"),
        ("g(true)", "boolean: true => false"),
        ("g(0o644)", "number: 0o644 => 0o645"),
        ("g(0xE)", "number: 0xE => 0xf"),
        ("g(1_000.5)", "number: 1_000.5 => 1001.5"),
        ("g(9n)", "number: 9n => 10n"),
        ("x = Math.min(a, b)", "paired-call: Math.min(a, b) => Math.max(a, b)"),
        ("return(a)", "empty-return: (a) =>  undefined"),
        ("return<a />", "empty-return: <a /> =>  undefined"),
        ("yield a", "empty-return: a => undefined"),
        ("yield* a", "empty-return: a => []"),
        ("g(() => a)", "empty-return: a => undefined"),
        ("this.x = a", "empty-value: a => undefined"),
        ("const { x } = a", "empty-value: a => {}"),
        ("function g({ a = [] } = b) {}", "empty-value: [] => undefined"),
        ("class A { x = a }", "empty-value: a => undefined"),
        ("this.x = null;", "drop-statement: this.x = null; => {}"),
        ("x ??= a", "drop-statement: x ??= a => {}"),
        ("throw e", "drop-statement: throw e => {}"),
        ("if (a) {\n  return\n}\ng()", "drop-statement: return => {}"),
        ("if (a) g(); else if (b) h()", "always-taken: b => true"),
        ("x = b ? a : c", "never-taken: b => false"),
        ("x = a.filter((b) => b.c)", "always-taken: b.c => true"),
        ("while (a) g()", "skip-loop: a => false"),
        ("for (let i = 0; i < n; i++) g()", "skip-loop: i < n => false"),
        ("for await (const a of b) g()", "skip-loop: b => []"),
        ("switch (a) { case B: g() }", "never-taken: B => NaN"),
        ("switch (a) { case B: g(); break; default: h() }", "drop-statement: break; => {}"),
        ("try { g() } catch (e) { h() }", "drop-handler: catch (e) { h() } => catch (e) { throw e; }"),
        ("g().catch(h)", "drop-handler: g().catch(h) => g()"),
        ("x = await (a || b)(c)", "drop-await: await (a || b)(c) => (a || b)(c)"),
        ("x = await [a].b", "drop-await: await [a].b => [a].b"),
        ("x = await g()", "drop-await: await g() => g()"),
        ("try { return await g() } finally {}", "drop-await: await g() => g()"),
        ("class A { @UseGuards(B) g() {} }", "drop-decorator: @UseGuards(B) => "),
        ("const g = () => { 'use strict'; h(); i() }", "empty-body: h(); i() => return;"),
        ("class A extends B { constructor() { super(); g(); h() } }", "empty-body: g(); h() => return;"),
        ("x = <p>{a && <b />}</p>", "drop-operand: a && <b /> => <b />"),
        ("g()\na && (x = b)", "drop-operand: a && (x = b) => ;(x = b)"),
        ("g(() => a || { b })", "drop-operand: a || { b } => ({ b })"),
    ] {
        assert_has(&mutants(code), expected);
    }
}

#[test]
fn typescript_gets_mutants_that_its_checker_accepts() {
    for (code, expected) in [
        ("return a", "empty-return: a => undefined as any"),
        ("x = a\n  ?.b", "drop-optional: a\n  ?.b => a!\n  .b"),
        ("x = (1 + await g())", "drop-await: await g() => (g() as any)"),
        ("for (const a of b) g()", "skip-loop: b => [] as any"),
        ("enum A { B = 4 }", "number: 4 => 5"),
        ("class A { constructor(private a: 7 = 7) {} }", "number: 7 => 8"),
    ] {
        assert_has(&described(&body_in("m.ts", code)), expected);
    }
}

#[test]
fn the_grammar_is_mended_where_it_misgroups() {
    for (code, expected) in [
        ("x = a && b!.c >= 5", "boundary: b!.c >= 5 => b!.c > 5"),
        ("x = await g<T>(1) + 1", "drop-await: await g<T>(1) => (g<T>(1) as any)"),
        ("x = a && b as T === c", "drop-operand: a && b as T === c => b as T === c"),
        ("x = !g<T>(a)", "negation: !g<T>(a) => g<T>(a)"),
        ("x = <any>a.b() + c", "arithmetic: <any>a.b() + c => <any>a.b() - c"),
    ] {
        assert_has(&described(&body_in("m.ts", code)), expected);
    }
    assert_eq!(described(&body_in("m.ts", "tag<T>`a`")), ["drop-statement: tag<T>`a` => {}"]);
}

#[test]
fn flow_is_read_but_gets_no_typescript() {
    let found = described(&change_in("m.js", "", "// @flow\nconst f = (a: ?number): mixed => a\n"));
    assert_eq!(found, ["empty-return: a => undefined"]);
}

#[test]
fn types_are_never_mutated() {
    let types = "export type * from './a';\ninterface A<in out T, out U> { a: 1; b: true }\n\
        type B = import('b').C<-1>[];\ndeclare const c = 5;\nfunction d(a: 2): 3;\n\
        abstract class E<T extends 4> { declare a: 5; abstract b(): false }\nlet f: typeof import('f');\n";
    assert_eq!(described(&change_in("m.ts", "", types)), Vec::<String>::new());
    assert_eq!(described(&body_in("m.ts", "g<1>(a as 2, b satisfies true)")).len(), 1);
}

#[test]
fn no_mutant_is_made_that_changes_nothing_or_repeats_another() {
    for (code, spared) in [
        ("g(); return;", "drop-statement: return"),
        ("for (a of b) { g(); continue }", "drop-statement: continue"),
        ("switch (a) { case 1: g(); break; default: break }", "drop-statement: break"),
        ("switch (a) { case B: default: g() }", "never-taken"),
        ("try { g() } catch (e) { console.error(e); throw e }", "drop-handler"),
        ("return await g()", "drop-await"),
        ("x = a > b ? a : b", "boundary"),
        ("if (a.length > 0) g()", "boundary"),
        ("if (a === b) g()", "comparison"),
        ("if (!a || b) g()", "negation"),
        ("if (a && b) g()", "logic"),
        ("if (a !== -1) g()", "number"),
        ("const a = []", "empty-value"),
        ("g(a ?? undefined)", "drop-operand: a ?? undefined => a"),
        ("return Promise.resolve()", "empty-return"),
        ("if (a) g()", "drop-statement"),
        ("x = a || 'none'", "logic"),
        ("x = 'a' + b", "arithmetic"),
        ("x = a | 0", "number"),
        ("for (;; i++) g()", "arithmetic"),
        ("a.sort((b, c) => (b < c ? -1 : 1))", "number"),
        ("x = { 1: a, b: void 0, c: 9007199254740992 }", "number"),
        ("const g = () => {}", "empty-value"),
        ("class A extends B { constructor() { super() } }", "drop-statement"),
    ] {
        let found = mutants(code);
        assert!(found.iter().all(|mutant| !mutant.starts_with(spared)), "{code}: {found:#?}");
    }
}

#[test]
fn a_write_to_shared_state_lingers() {
    for (code, lingers) in [
        ("count += 1", true),
        ("cache.set(a, 1)", true),
        ("a.forEach((b) => { seen[b] = 1 })", true),
        ("const own = []; own.push(1)", false),
        ("this.count += 1", false),
        ("let own; function g() { own += 1 }", false),
    ] {
        let analysis = body_in("m.js", code);
        assert!(!analysis.mutants.is_empty() && analysis.mutants.iter().all(|m| m.lingers == lingers), "{code}");
    }
}
