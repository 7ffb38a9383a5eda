//! What each operator proposes, and what each noise rule takes away.

mod support;

use support::{body, change, described};

#[track_caller]
fn assert_has(found: &[String], expected: &str) {
    assert!(found.iter().any(|mutant| mutant == expected), "no `{expected}` in {found:#?}");
}

#[test]
fn each_construct_gets_its_mutant() {
    for (code, expected) in [
        ("x = a >= b", "boundary: a >= b => a > b"),
        ("x = a < b < c", "boundary: a < b < c => a < b <= c"),
        ("x = a not in b", "comparison: a not in b => a in b"),
        ("x = a and b and c", "logic: a and b and c => a or b or c"),
        ("x = a and b and c", "drop-operand: a and b and c => a and c"),
        ("x = not a", "negation: not a => a"),
        ("x = a // b", "arithmetic: a // b => a * b"),
        ("x = c / a ** b", "arithmetic: a ** b => (a * b)"),
        ("x += a", "arithmetic: x += a => x -= a"),
        ("f(True)", "boolean: True => False"),
        ("f(0o644)", "number: 0o644 => 0o645"),
        ("f(1_000.5)", "number: 1_000.5 => 1001.5"),
        ("x = min(a, b)", "paired-call: min(a, b) => max(a, b)"),
        ("x = a.startswith(b)", "paired-call: a.startswith(b) => a.endswith(b)"),
        ("return(a)", "empty-return: (a) =>  None"),
        ("yield a", "empty-return: a => None"),
        ("yield from a", "empty-return: a => ()"),
        ("f(lambda: a)", "empty-return: a => None"),
        ("self.x: int = a", "empty-value: a => None"),
        ("self.x = None", "drop-statement: self.x = None => pass"),
        ("if a:\n    f()\nelif b:\n    g()", "always-taken: b => True"),
        ("if m := f():\n    g(m)", "never-taken: m := f() => (m := f()) and False"),
        ("x = a if b else c", "never-taken: b => False"),
        ("x = [a for a in b if c]", "always-taken: c => True"),
        ("while a:\n    f()", "skip-loop: a => False"),
        ("for a in b:\n    f()", "skip-loop: b => ()"),
        ("match a:\n    case [1, x]:\n        f()", "never-taken: [1, x] => [1, x] if False"),
        ("try:\n    f()\nexcept E as e:\n    g()", "drop-handler: E => ()"),
        ("try:\n    f()\nexcept:\n    g()", "drop-handler: except => except ()"),
        ("form.errors", "drop-statement: form.errors => pass"),
        ("self = None", "drop-statement: self = None => pass"),
        ("raise E", "drop-statement: raise E => pass"),
        ("if a:\n    return\nf()", "drop-statement: return => pass"),
        ("x = await f()", "drop-await: await f() => f()"),
        ("with atomic():\n    f()", "drop-context: atomic() => __import__(\"contextlib\").ExitStack()"),
        ("@login_required\ndef g(n=3):\n    pass", "drop-decorator: @login_required => "),
        ("@property\ndef g(n=3):\n    pass", "number: 3 => 4"),
        ("def g():\n    f()\n    yield 1", "empty-body: f()\n        yield 1 => return; yield"),
        ("x: Annotated[int, Field(gt=7)]", "number: 7 => 8"),
    ] {
        assert_has(&described(&body(code)), expected);
    }
}

#[test]
fn an_assignment_is_dropped_where_it_refines_clears_or_overwrites_a_value() {
    for (code, is_dropped) in [
        ("a = a.strip()", true),
        ("self.a = int(self.a) + 1", true),
        ("self.a = []", true),
        ("self.a = a.strip()", false),
        ("g()\nself.a = b", true),
        ("a = b\nif c:\n    g(a)\n    a = d", true),
        ("if c:\n    a = b\n    d = a\nelse:\n    a = c\n    d = a", false),
        ("a = cast(A, a)", false),
        ("a = wraps(b)(a)", false),
        ("a = []", false),
        ("while a: a = a.next", false),
    ] {
        let found = described(&body(code));
        let drops_assignment = |mutant: &String| mutant.starts_with("drop-statement") && mutant.contains(" = ");
        assert_eq!(found.iter().any(drops_assignment), is_dropped, "{code}: {found:?}");
    }
}

#[test]
fn an_edit_that_no_other_operator_tests_is_undone() {
    for (old, new, expected) in [
        ("x = re.compile('a+')", "x = re.compile('a*')", "undo-edit: 'a*' => 'a+'"),
        ("x = s.lower()", "x = s.casefold()", "undo-edit: s.casefold() => s.lower()"),
        ("x = s", "x = s.strip()", "undo-edit: s.strip() => s"),
        ("f(a, b)", "f(b, a)", "undo-edit: f(b, a) => f(a, b)"),
        ("f(a)", "f(a, key=b)", "undo-edit: f(a, key=b) => f(a)"),
        ("f(a, key=a)", "f(a)", "undo-edit: f(a) => f(a, key=a)"),
        ("x = ('a',)", "x = ('a', 'b')", "undo-edit: ('a', 'b') => ('a',)"),
        ("x = {'a': p}", "x = {'a': p, 'b': q}", "undo-edit: {'a': p, 'b': q} => {'a': p}"),
        ("def f(a=1): g(a)", "def f(b, a: int = None): g(a)", "undo-edit: None => (1)"),
        ("A\ndef f(a=A): g(a)", "A\ndef f(a=B): g(a)", "undo-edit: B => A"),
        ("try: f()\nexcept A as e: g()", "try: f()\nexcept (A, B) as e: g()", "undo-edit: (A, B) => A"),
        ("try: f()\nexcept KeyError: g()", "try: f()\nexcept Exception: g()", "undo-edit: Exception => KeyError"),
        ("class V(View): pass", "class V(Guard, View): pass", "undo-edit: V(Guard, View) => V(View)"),
        ("A\nclass V(A): pass", "A\nclass V(B): pass", "undo-edit: B => A"),
        ("class V(m.Login, A): pass", "m.Login\nclass V(A): pass", "undo-edit: V(A) => V(m.Login, A)"),
        ("a\nf('a%s' % a)", "a\nf(f'b{a}')", "undo-edit: f'b{a}' => 'a%s' % a"),
        ("f(a.get(b, a))", "f(a.get(b))", "undo-edit: a.get(b) => a.get(b, a)"),
        ("f('a')", "try:\n    f('b')\nfinally:\n    pass", "undo-edit: 'b' => 'a'"),
        ("LIMIT = 10", "LIMIT = None", "undo-edit: None => (10)"),
        ("def f(a):\n    return a", "def f(a):\n    return None", "undo-edit: None => a"),
        ("if a:\n    raise KeyError(a)", "if a:\n    pass", "restore-guard: pass => raise KeyError(a)"),
        ("def f():\n    raise KeyError", "def f():\n    return None", "restore-guard: return None => raise KeyError"),
        ("class V: pass", "class V(Guard): pass", "undo-edit: V(Guard) => V"),
        ("match a:\n case 'x': f()", "match a:\n case 'x' | K.Y: f()", "undo-edit: 'x' | K.Y => 'x'"),
        ("if a == 'x': f()", "if a in ('x', 'y'): f()", "undo-edit: a in ('x', 'y') => (a == 'x')"),
        ("class V:\n    checks = [p.Staff]", "class V:\n    checks = [p.Anyone]", "undo-edit: p.Anyone => p.Staff"),
        ("def f(a):\n    return a.net", "def f(a):\n    return a.gross", "undo-edit: a.gross => a.net"),
        ("def f(a, b):\n    return a", "def f(a, b):\n    return b", "undo-edit: b => a"),
        ("def f(a, b):\n    return a.c", "def f(a, b):\n    return b.c", "undo-edit: b.c => a.c"),
        ("def f(a, b):\n    return a, b", "def f(a, b):\n    return b, a", "undo-edit: b, a => (a, b)"),
        ("x = abs(a - b + c)", "x = abs(b - a + c)", "undo-edit: b - a => (a - b)"),
        ("x = a | b", "x = b | a", "undo-edit: b | a => (a | b)"),
        ("x = a or b", "x = b or a", "undo-edit: b or a => (a or b)"),
        ("if a and b or c: f()", "if a and (b or c): f()", "undo-edit: a and (b or c) => (a and b or c)"),
        ("x = a - b - c", "x = a - (b - c)", "undo-edit: a - (b - c) => (a - b - c)"),
        ("x = len(a - b)", "x = len(a) - b", "undo-edit: len(a) - b => len(a - b)"),
        ("x = a", "x = int(a.strip())", "undo-edit: int(a.strip()) => a"),
        ("x = a + b", "b; x = a", "undo-edit: a => (a + b)"),
        ("b\nif a and b: f()", "b\nif a: f()", "undo-edit: a => (a and b)"),
        ("x = [b for b in a if b]", "x = [b for b in a]", "undo-edit: [b for b in a] => [b for b in a if b]"),
        ("def f(a):\n    return g(a)", "def f(a):\n    b = a.strip()\n    return g(b)", "undo-edit: b => a"),
        ("f(f'{a}')", "b = g(a)\nf(f'{a}-{b}')", "undo-edit: f'{a}-{b}' => f'{a}'"),
        ("x = a[b:]", "x = a[b:c]", "undo-edit: a[b:c] => a[b:]"),
        ("x = a in ('bc')", "x = a in ('bc',)", "undo-edit: ('bc',) => 'bc'"),
        ("x = a + f'{a:.1f}'", "x = a + f'{a:.2f}'", "undo-edit: f'{a:.2f}' => f'{a:.1f}'"),
        (
            "def f(a):\n    if a < 0:\n        return None\n    return a",
            "def f(a):\n    return a",
            "restore-guard: return a => if (a < 0): return None\n    return a",
        ),
    ] {
        assert_has(&described(&change(old, new)), expected);
    }
}

#[test]
fn a_deleted_guard_comes_back_wherever_it_stood() {
    let restored = |old: &str, new: &str| -> Vec<String> {
        let analysis = change(old, new);
        let guards = analysis.mutants.iter().filter(|mutant| mutant.operator.name() == "restore-guard");
        guards.map(|mutant| String::from_utf8(analysis.edited(mutant)).unwrap()).collect()
    };
    for (before, guard, after) in [
        ("def f(a):\n    g(a)\n", "    if (a < 0): raise ValueError\n", ""),
        ("def f(a):\n    if a:\n        g()\n    else:\n        h()\n", "    if (a < 0): return 1\n", ""),
        ("def f(a):\n    for b in a:\n        g(b)\n", "        if (b): break\n", "    return a\n"),
        ("def f(a):\n", "    if (a < 0): return None\n", "    if (a > 9): return None\n    return a\n"),
        ("def f(a):\n    if (a > 9): return None\n", "    if (a < 0): return None\n", "    return a\n"),
        ("import login_required\n@route\n", "@login_required\n", "def f(a):\n    return a\n"),
    ] {
        let old = [before, guard, after].concat();
        assert_eq!(restored(&old.replace("if (", "if ").replace("): ", ": "), &[before, after].concat()), [old]);
    }
    let old = "def f(a):\n    if a < 0: return 0\n    return a * 2\n";
    let expected = "def f(a):\n    if (a < 0): return 0\n    return a * 3\n";
    assert_eq!(restored(old, "def f(a):\n    return a * 3\n"), [expected]);
    assert_eq!(restored(old, "def f(a):\n    return max(a, 0) * 2\n"), [""; 0]);
}

#[test]
fn a_refactoring_is_not_undone() {
    for (old, new) in [
        ("def f(a):\n    return g(a)", "def f(b):\n    return g(b)"),
        ("def f(a):\n    return g(h(a))", "def f(a):\n    b = h(a)\n    return g(b)"),
        ("def f(a):\n    return a\ndef g(a, b): h(a, b)", "def f(b):\n    return b\ndef g(a, b): h(a, b)"),
        ("def f(a):\n    return g(a)", "def f(a):\n    b = cast(B, a)\n    return g(b)"),
        ("if a is not None and a: f()", "if a: f()"),
        ("def f(a, b):\n    if a and not b: g()", "def f(a, b):\n    if a:\n        if b: return\n        g()"),
        ("def f(a):\n    return g(a.strip())", "def f(a):\n    a = a.strip()\n    return g(a)"),
        ("def f(a, b, c):\n    if a or b or c: g()", "def f(a, b, c):\n    if a or b: g()\n    elif c: g()"),
        ("if a and b == 0 and c == 0: f()", "if a and b == c == 0: f()"),
        ("f(re.I | re.M)", "f(re.M | re.I)"),
        ("f(a == b)", "f(b == a)"),
        ("if a or b: f()", "if b or a: f()"),
        ("f(1 + a)", "f(a + 1)"),
        ("f(a + (b - a), a or (b or a))", "f(a + b - a, a or b or a)"),
        ("raise E()", "raise E"),
        ("x = a[0:b], a[b:len(a)]", "x = a[:b], a[b:]"),
        ("x = a in (A, B), isinstance(a, (A, B))", "x = a in (B, A), isinstance(a, (B, A))"),
        ("f(a=p, b=q)", "f(b=q, a=p)"),
        ("f(a)", "f(a, strict=True)"),
        ("f('%s: %.2f' % (a, b))", "f(f'{a}: {b:.2f}')"),
        ("f('{}: {x}'.format(a, x=b))", "f(f'{a}: {b}')"),
        ("f(a + '/b')", "f(f'{a}/b')"),
        ("A, self\nsuper(A, self).f()", "A, self\nsuper().f()"),
        ("f(dict(a=b))", "f({'a': b})"),
        ("f(a.get(b, None), range(0, b), a.keys())", "f(a.get(b), range(b), a)"),
        ("isinstance(a, (A, B))", "isinstance(a, A | B)"),
        ("import math\nmath.sqrt(a)", "from math import sqrt\nsqrt(a)"),
        ("Thread\nclass V(Thread): pass", "Thread\nclass V: pass"),
        ("@app.get('/', summary='a')\ndef f(): g()", "@app.get('/', summary='b', tags=['c'])\ndef f(): g()"),
        ("def f(a='r'): g(a)", "def f(a=modes.READ): g(a)"),
        ("def f(a):\n    return a._net", "def f(a):\n    return a.net"),
        ("try: f()\nexcept IOError: g()", "try: f()\nexcept OSError: g()"),
        ("class V(object): pass", "class V(Generic[T]): pass"),
        ("match a:\n case [x]: f(x)", "match a:\n case [x, y]: f(x)"),
    ] {
        // Old text is only undone where its names still exist.
        let [old, new] =
            [old, new].map(|code| if code.starts_with("f(") { format!("a, b\n{code}") } else { code.into() });
        let found = described(&change(&old, &new));
        assert!(!found.iter().any(|mutant| mutant.starts_with("undo")), "{new}: {found:?}");
    }
}

#[test]
fn each_noise_rule_silences_its_code_and_keeps_its_near_miss() {
    for (rule, noise, near_miss) in [
        ("logging", "self.logger.info('%d', n + 1)", "self.login(n + 1)"),
        ("logging", "if n > 9:\n    log.debug(n)", "if n > 9:\n    math.log(n)"),
        ("logging", "log = logging.getLogger(__name__)", "log = open(name)"),
        ("logging", "log = logger.bind(n=1)\nlog.opt(depth=1).info(n)", "socket.bind(n).info(1)"),
        (
            "logging",
            "if a:\n    log.info(a)\nelif n > 9:\n    log.info(n)",
            "if TYPE_CHECKING:\n    pass\nelif n > 9:\n    log.info(n)\nelse:\n    pass",
        ),
        ("message", "assert 0, f(usage='%d' % 1)", "with Bill(usage=n * 2) as b:\n    pass"),
        ("type-only", "@overload\ndef g(raw: bool = False): ...", "@overload\ndef g(raw: bool = False): return"),
        ("type-only", "with t.cast(A | B, a) as b:\n    pass", "with cast(a * b, Integer) as b:\n    pass"),
        ("tuning", "@dataclass(slots=True)\nclass A: pass", "@dataclass(frozen=True)\nclass A: pass"),
        ("metrics", "statsd.incr('x', 1)", "counter.incr('x', 1)"),
        ("sleep", "await asyncio.sleep(n * 2)", "expiry = n * 2"),
        ("message", "msg = f'{n + 1} items'\nassert 0, ValueError(msg)", "print(f'{n + 1} items')"),
        ("lock", "with self._lock:\n    pass", "with self._clock:\n    pass"),
        (
            "import",
            "try:\n    import a\nexcept ImportError:\n    a = f()",
            "try:\n    pass\nexcept ImportError:\n    a = f()",
        ),
        ("type-only", "if TYPE_CHECKING:\n    x = 1", "if CHECKING:\n    x = 1"),
        ("type-only", "raise NotImplementedError", "raise ValueError"),
        ("main-guard", "if __name__ == '__main__':\n    main()", "if name == '__main__':\n    main()"),
        ("assertion", "assert n > 0", "check(n > 0)"),
    ] {
        let silenced = body(noise);
        assert_eq!(described(&silenced), Vec::<String>::new(), "{noise}");
        assert!(silenced.suppressed.contains_key(rule), "{noise}: {:?}", silenced.suppressed);
        assert!(!described(&body(near_miss)).is_empty(), "{near_miss}");
    }
}

#[test]
fn declarations_are_noise_and_values_are_not() {
    for noise in
        ["__version__ = '1.2'", "__all__ = ['a']", "T = TypeVar('T')", "Id = Union[int, str]", "Id = int | None"]
    {
        assert_eq!(described(&change("", noise)), Vec::<String>::new(), "{noise}");
    }
    for value in ["version = '1.2'", "ALL = ['a']", "MASK = A | B"] {
        assert!(!described(&change("", value)).is_empty(), "{value}");
    }
}

#[test]
fn a_raise_keeps_its_status_code_and_loses_its_wording() {
    let found = described(&body("raise HTTPError(404, f'no {n + 1}', timeout=3)"));
    assert_eq!(found.len(), 2, "{found:?}");
    assert_has(&found, "number: 404 => 405");
    let undone = |code: &str| described(&change(&code.replace('_', "a"), code)).iter().any(|m| m.starts_with("undo"));
    assert!(undone("raise Invalid('no', code='_')"));
    assert!(!["raise Invalid('_')", "sys.exit('_')", "parser.error('_')"].into_iter().any(undone));
}

#[test]
fn no_provable_equivalent_is_proposed() {
    for (code, operator) in [
        ("f()\nreturn None", "drop-statement: return"),
        ("for a in b:\n    f()\n    continue", "drop-statement: continue"),
        ("x = a if a > b else b", "boundary"),
        ("if a > top:\n    a = top", "boundary"),
        ("x = a * 1", "arithmetic"),
        ("return False", "empty-return"),
        ("if not isinstance(a, str):\n    a = str(a)", "always-taken"),
        ("x = time.monotonic() - start > limit", "boundary"),
    ] {
        let found = described(&body(code));
        assert!(!found.iter().any(|mutant| mutant.starts_with(operator)), "{code}: {found:?}");
    }
}
