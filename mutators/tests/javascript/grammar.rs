//! Valid code that the grammars reject or misgroup as they are published.

/// Each is checked against the compiler's parse, with all its mutants.
pub const GAPS: &[(&str, &str)] = &[
    ("ts", "interface A<in T, out U, in out V = 1> {}\nclass B<const T, out U extends T> { a = 1 }"),
    (
        "ts",
        "export type * from 'a'\nexport type * as b from 'b'\nexport * as default from 'c'\nexport * as if from 'c'",
    ),
    ("ts", "let a: import('a').B<C>[] = g<typeof import('a')>(1), b: keyof import('a').B = 2"),
    ("ts", "let a: import('a', { with: { 'resolution-mode': 'import' } }).B<C> = g(1)"),
    (
        "ts",
        "export { a } from 'a' with { type: 'json' }\nimport type { B } from 'b' with { 'resolution-mode': 'import' }\ng(\n1)",
    ),
    (
        "js",
        "import a from 'a' assert { type: 'json' }\nexport { b as if, c as 'd e' } from 'b'\nimport { new as e } from 'e'",
    ),
    ("ts", "async function f() { using a: A = g(1); await using b = g(2); for (using c of d) g(3) }"),
    ("ts", "async function f() { using a = g(1); await using b = g(2) }"),
    ("js", "async function f() { x = await (a || b)(1) + await (c) * 2 + await [3].d + await -e + await `f` }"),
    ("js", "async function f() { using a = g(1); await using b = g(2) }"),
    (
        "ts",
        "abstract class A extends B {\n  static accessor a = 1\n  abstract override b: 1\n  override accessor c = 2\n  abstract accessor d: 1\n}",
    ),
    (
        "ts",
        "abstract class A extends B {\n  declare static readonly a: 1\n  protected abstract override readonly b: 1\n  static override async *c() { g(1) }\n  static { g(2) }\n}",
    ),
    ("js", "class A {\n  accessor a = 1\n  #b\n\n  [c] = 2\n  #d\n  *e() { g(3) }\n  static\n  h = 4\n}"),
    (
        "ts",
        "interface A {\n  <T>(a: T): T // why\n  /** Why. */\n  <\n    T,\n  >(a: T): T[]\n  in: 1\n  abstract: 2\n  in_stock: 3\n  new <T>(a: T): T\n}\nif (a)\n  <any>g(1)",
    ),
    (
        "ts",
        "interface A { get a(): 1; set a(b: 1); get: 2; readonly?: 3; accessor: 4; declare: 5; static: 6; async: 7 }",
    ),
    ("ts", "g<<T>(a: T) => T>(1); let a: (any, string) => void = g(2); type B = ReturnType<<T>() => T>"),
    ("ts", "type A<T> = T extends [infer U extends string, ...infer V] ? `${U}-${Lowercase<U>}` : unique symbol"),
    ("ts", "type A = [a?: 1, ...rest: B[]] | [number: 1, string?: 2] | (abstract new () => void) | readonly B[]"),
    ("ts", "type A<T> = { -readonly [K in keyof T as `a${K & string}`]+?: T[K] }"),
    ("ts", "type A = typeof this.a | typeof a.b<C> | typeof a['b'] | -1n | (new () => B)[] | A.B.C<D>['e']"),
    ("ts", "function f(this: A, a): asserts this is B { g(1) }"),
    (
        "ts",
        "declare global { var a: 1 }\ndeclare module 'a' {\n  global { var b: 2 } }\nexport default function () { g(1) }",
    ),
    (
        "ts",
        "import a = require('a')\nexport import b = a.b\nimport type c = require('c')\nexport import d = require('d')\nexport = g(1)",
    ),
    ("ts", "export default abstract class { a = 1 }\nexport declare const enum A { B = 1 }\nnamespace C.D { g(1) }"),
    ("ts", "export default interface A {}\nimport { type B, type default as C } from 'a'\nexport { type D }"),
    (
        "ts",
        "let type = 1, of = 2, as = 3, satisfies = 4, namespace = 5, abstract = 6, unique = 8, is = 9\ntype = as + is",
    ),
    ("ts", "x = a < b < c; x = a < b || c > d; x = a < (b) && c > 1; x = a + b < c; x = a << b < c; x = a == b < c"),
    ("ts", "x = a + g<T>(1) * 2; x = -g<A | B>(1) + 1; x = a && new B<C>(1).d; x = a ? g<T>(1) : typeof g<T>(2)"),
    ("ts", "x = a || g<'a' | 'b'>(1); x = a ?? g<A[]>(1); x = a + g<{ a: 1 }>(1); x = !g?.<T>(1); x = a && g<T>"),
    ("ts", "x = tag<{ a?: 1; b: 2 }>`a${1 + 1}`; x = a && b.c<D | E>`f${2}`; x = g(a)<B<C>>`d`"),
    (
        "ts",
        "x = a + b! * 2; x = a! + b! + c!; x = -a!.b; a!.b! += 1; x = a ? b! : c!.d; x = await a!.b(); a!++; x = ++a!.b",
    ),
    (
        "ts",
        "x = a + b as T + 1; x = a === b as T; x = a ? b : c as T || d; x = !a as T && b; x = a ?? b as T ?? c; x = a || b as any as T && c",
    ),
    (
        "ts",
        "x = <T>a + 1; x = <const>[1]; x = () => <T>{ a: 1 }; x = <T>(a) => a + 1; x = <T><U>a.b * 2; x = <T>-a + 1; (<T>a).b = 1",
    ),
    ("ts", "x = a ? (b) : c => d + 1; x = a ? (b): c => d + 1 : e; x = a ? async (b): Promise<C> => 1 : 2"),
    (
        "js",
        "x = a ? b : c ?? d; x = a ?? b ? c : d; x = a ?? b | c; x = a ** b ** -c; x = new new A(1)(2); x = a ? b = 1 : c = 2; x = a?.5:1",
    ),
    (
        "js",
        "x = /[/]/v.test(a) / 2; x = a\n/b/g; x = 1_0n + 0B1 + 1e+3; x = `\\${a}${`${1}`}`; x = '\\u{1F600}\\\r\n' + é.length",
    ),
    (
        "js",
        "for (let of of a) g(1); for (async.a of b) g(2); for (var i = 0, n = ('a' in b); i < n;) g(3); a: b: for (;;) break a",
    ),
    ("js", "@a.b(1) export class A { @c d = 1; @e static f() { g(2) } }"),
    ("ts", "@a<T>(1) export default class A { constructor(@b(1) private readonly c = 2) {} @d e = 3; @(f.h) g() {} }"),
    ("tsx", "x = <a href=\"?a=1&b=2&c\" d='&e f'>R&D & a&&b &amp; {1 + 1}</a>"),
    ("jsx", "x = <a href=\"?a=1&b=2&c\" class=\"a\" for='b' c:d=\"&\">R&D & a&&b &#; {1 + 1} // text\n</a>"),
    (
        "tsx",
        "x = <A<T> b={1} c=<d /> {...e}><this.F /><g-h />{...i}<></></A>; x = <T,>(a: T) => 1; x = <T extends U>(a) => 2",
    ),
];
