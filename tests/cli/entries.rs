//! The entry-point check: what it must not accuse, what it must catch, its settings and its probes.

use std::fmt;

use serde_json::{Value, json};

use crate::project::{Project, stderr, stdout};

/// Evidence, or what `diffmut entries` lists.
pub struct Entries(pub Value);

impl Entries {
    fn all(&self, list: &str) -> impl Iterator<Item = &Value> {
        self.0[list].as_array().unwrap().iter()
    }

    fn field(&self, list: &str, field: &str, is_it: impl Fn(&str) -> bool) -> &str {
        let key = if list == "checks" { "id" } else { "name" };
        self.all(list)
            .find(|item| is_it(item[key].as_str().unwrap()))
            .map_or("absent", |item| item[field].as_str().unwrap())
    }

    pub fn reach(&self, function: &str) -> &str {
        self.field("functions", "reach", |name| {
            name.strip_suffix(function).is_some_and(|rest| rest.ends_with(['.', ':']))
        })
    }

    pub fn status(&self, entry: &str) -> &str {
        self.field("entryPoints", "status", |name| name == entry)
    }

    pub fn check(&self, id: &str) -> &str {
        self.field("checks", "status", |name| name == id)
    }

    /// Of the findings that have no mutants.
    pub fn kinds(&self) -> Vec<&str> {
        self.all("findings").filter(|it| it["mutants"] == json!([])).map(|it| it["kind"].as_str().unwrap()).collect()
    }
}

impl fmt::Display for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines =
            ["functions", "entryPoints", "checks", "notes"].into_iter().filter_map(|list| self.0[list].as_array());
        lines.flatten().try_for_each(|item| write!(f, "\n{item}"))
    }
}

pub fn listing(project: &Project, arguments: &[&str]) -> Entries {
    let output = project.diffmut(&[&["entries", "--format", "json"], arguments].concat());
    let found = Entries(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output))));
    assert_eq!(output.status.code(), Some(i32::from(!found.kinds().is_empty())));
    found
}

const SCRIPT: &str = "[project]\nname = 'shop'\nversion = '1'\nscripts.shop = 'shop.cli:main'\n";
const CLI: &str = "from . import fees\n\ndef main():\n    return fees.fee()\n";
const FEES: &str = "def fee():\n    return '5'\n";
const TAX: &str = "\ndef tax():\n    return '10'\n";
const PYTHON: &[(&str, &str)] =
    &[("pyproject.toml", SCRIPT), ("shop/__init__.py", ""), ("shop/cli.py", CLI), ("shop/fees.py", FEES)];
const RUST: &[(&str, &str)] = &[
    ("Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n"),
    ("src/main.rs", "mod fees;\nfn main() { fees::fee(); }\n"),
    ("src/fees.rs", "pub fn fee() -> u8 { 5 }\n"),
];
const NODE: &[(&str, &str)] = &[
    ("package.json", r#"{ "name": "shop", "private": true, "bin": "src/cli.js" }"#),
    ("src/cli.js", "import { fee } from './fees.js';\nfee();\n"),
    ("src/fees.js", "export const fee = () => 5;\n"),
];

fn with(project: Project, base: &[(&str, &str)]) -> Project {
    base.iter().for_each(|(path, content)| _ = project.write(path, content));
    project.commit();
    project
}

/// Each row appends to files of `base`, after which `tax` has that reach.
fn reaches(base: &[(&str, &str)], rows: &[(&str, &[(&str, &str)])]) {
    let project = with(Project::empty(), base);
    for (reach, additions) in rows {
        for (path, text) in *additions {
            project.write(path, std::fs::read_to_string(project.root.join(path)).unwrap_or_default() + text);
        }
        let found = listing(&project, &[]);
        assert_eq!(found.reach("tax"), *reach, "{additions:?}{found}");
        project.git(&["reset", "-q", "--hard"]);
        project.git(&["clean", "-qfd"]);
    }
}

#[test]
fn python_is_only_accused_where_nothing_can_reach_it() {
    let (fees, cli, tax) = ("shop/fees.py", "shop/cli.py", ("shop/fees.py", TAX));
    let method = (fees, "\nclass Till:\n    def tax(self):\n        return 1\n    def ring(self):\n        return 2\n");
    reaches(
        PYTHON,
        &[
            ("unwired", &[tax, ("tests/test_tax.py", "from shop.fees import tax\ntax()\n"), ("README.md", "`tax()`")]),
            ("unwired", &[tax, (cli, "from .fees import tax\n\"\"\"tax\"\"\"\n# tax()\nprint('the tax is due')\n")]),
            ("unwired", &[tax, (fees, "\ndef total():\n    return tax()\n")]),
            ("unwired", &[tax, (cli, "    def inner(tax):\n        return tax\n")]),
            ("unwired", &[("shop/tax.py", "import functools\n\n@functools.cache\ndef tax():\n    return tax()\n")]),
            ("unwired", &[method, (cli, "    fees.Till().ring()\n")]),
            ("unknown", &[method, (cli, "    till = fees.Till()\n    observer.schedule(till)\n")]),
            ("unknown", &[method, (cli, "    fees.Till().ring()\n    observer.schedule(fees.Till())\n")]),
            ("unwired", &[method, (cli, "    other.tax()\n")]),
            ("wired", &[method, (cli, "    fees.Till().tax()\n")]),
            ("wired", &[tax, (cli, "    from .fees import tax as vat\n    vat()\n")]),
            (
                "wired",
                &[tax, ("shop/all.py", "from .fees import *\n"), (cli, "    import shop.all\n    shop.all.tax()\n")],
            ),
            ("wired", &[tax, (fees, "RULES = {'vat': tax}\n")]),
            ("wired", &[tax, ("report.py", "from shop.fees import tax\nif __name__ == '__main__':\n    tax()\n")]),
            ("wired", &[tax, ("shop/__init__.py", "from .fees import fee\n")]),
            ("wired", &[tax, ("diffmut.toml", "entries.entry = [{ files = ['shop'], functions = ['t*'] }]")]),
            ("wired", &[tax, ("diffmut.toml", "entries.libraries = ['shop']")]),
            ("unknown", &[(fees, "\n@app.task\ndef tax():\n    return 1\n")]),
            ("unknown", &[(fees, "\ndef tax():  # diffmut: ignore the next release calls it\n    return 1\n")]),
            ("unknown", &[(fees, "\nclass Till(cmd.Cmd):\n    def tax(self):\n        return 1\n")]),
            ("unknown", &[method, (cli, "    till = fees.Till()\n    till.ring()\n    getattr(till, input())()\n")]),
            ("unknown", &[tax, (cli, "    getattr(fees, input())()\n")]),
            ("unknown", &[tax, (fees, "\nglobals()[input()]()\n")]),
            ("unknown", &[tax, (cli, "    importlib.import_module(f'shop.{input()}')\n")]),
            ("unknown", &[tax, (cli, "    schedule('shop.fees.tax')\n")]),
            ("unknown", &[tax, ("jobs.yml", "nightly:\n  call: shop.fees:tax\n")]),
            ("unknown", &[method, (cli, "    fees.Till().ring()\n"), ("shop/till.html", "<b>{{ till.tax }}</b>")]),
            ("unknown", &[tax, ("examples/demo.py", "from shop.fees import tax\ntax()\n")]),
            ("unknown", &[tax, ("shop/old.py", "print tax( '\n")]),
        ],
    );
}

#[test]
fn rust_is_only_accused_where_nothing_can_reach_it() {
    let (fees, main, tax) = ("src/fees.rs", "src/main.rs", ("src/fees.rs", "pub fn tax() -> u8 { 1 }\n"));
    let file = ("src/vat.rs", "pub fn tax() -> u8 { 1 }\n");
    reaches(
        RUST,
        &[
            (
                "unwired",
                &[tax, (main, "#[cfg(test)]\nmod checks;\n"), ("src/checks.rs", "fn t() { crate::fees::tax(); }")],
            ),
            ("unwired", &[tax, (main, "fn other(tax: u8, order: Order) -> u8 { tax + order.tax() }\n")]),
            ("unwired", &[file]),
            ("unwired", &[(fees, "pub struct Till;\nimpl Till { pub fn tax(&self) -> u8 { 1 } }\n")]),
            ("wired", &[("src/lib.rs", "pub mod vat;\n"), file]),
            (
                "wired",
                &[
                    ("src/bin/till.rs", "#[path = \"../vat.rs\"]\nmod a;\nfn main() { print!(\"{}\", a::tax()); }"),
                    file,
                ],
            ),
            ("wired", &[("src/lib.rs", "pub mod index;\n"), ("src/index.rs", file.1)]),
            ("unknown", &[("src/lib.rs", "include!(\"vat.rs\");\n"), file]),
            ("unknown", &[tax, (main, "macro_rules! call { () => { fees::tax() } }\n")]),
            ("unknown", &[tax, (main, "struct Order { #[serde(default = \"fees::tax\")] vat: u8 }\n")]),
            ("unknown", &[(fees, "#[no_mangle]\npub extern \"C\" fn tax() -> u8 { 1 }\n")]),
            ("unknown", &[(fees, "impl Taxed for u8 { fn tax(&self) -> u8 { 1 } }\n")]),
        ],
    );
}

#[test]
fn javascript_is_only_accused_where_nothing_can_reach_it() {
    let (fees, cli, tax) = ("src/fees.js", "src/cli.js", ("src/fees.js", "export function tax() { return 1; }\n"));
    reaches(
        NODE,
        &[
            ("unwired", &[tax, ("test/tax.test.js", "import { tax } from '../src/fees.js';\ntax();\n")]),
            (
                "unwired",
                &[("src/vat.js", "const tax = () => 1;\nmodule.exports = { tax };\n"), (cli, "order.tax();\n")],
            ),
            ("wired", &[tax, (cli, "import { tax as vat } from '@/fees';\nvat();\n")]),
            ("wired", &[tax, (cli, "const { tax } = await import('./fees.js');\ntax();\n")]),
            (
                "wired",
                &[
                    ("src/vat.jsx", "export default function tax() { return 1; }\n"),
                    (cli, "import V from './vat';\n<V />;\n"),
                ],
            ),
            ("unknown", &[tax, (cli, "import * as all from './fees.js';\nall[process.argv[2]]();\n")]),
            ("unknown", &[tax, (cli, "import('./fees.js').then((all) => all.tax());\n")]),
            ("unknown", &[tax, (cli, "await import(`./${process.argv[2]}.js`);\n")]),
            ("unknown", &[tax, ("src/Till.vue", "<script>import { tax } from './fees.js'</script>\n")]),
            ("unknown", &[(fees, "export class Till extends Base { tax() { return 1; } }\n")]),
        ],
    );
}

#[test]
fn a_function_that_the_change_cuts_off_is_unwired_and_one_that_was_dead_is_not() {
    for (base, file, call) in
        [(PYTHON, "shop/cli.py", "fees.fee()"), (RUST, "src/main.rs", "fees::fee()"), (NODE, "src/cli.js", "fee()")]
    {
        let project = with(Project::empty(), base);
        project.write(file, project.read(file).replace(call, "1"));
        assert_eq!(listing(&project, &[]).reach("fee"), "unwired", "{file}");
        let (fees, text) = base.last().unwrap();
        project.commit().write(fees, text.replace('5', "6"));
        assert_eq!(listing(&project, &[]).reach("fee"), "unknown", "{file}");
    }
}

#[test]
fn a_handler_that_loses_its_route_is_no_export_and_no_name_in_text_saves_it() {
    let route = "@app.get('/tax')\n";
    let views = format!("import flask\napp = flask.Flask('shop')\n{route}@checked\ndef tax():\n    return '1'\n");
    let init = "from .views import *\n__all__ = ['views']";
    let library = [("shop/__init__.py", init), ("shop/views.py", &views), ("a.html", "{{ url_for('tax') }}")];
    let project = with(Project::empty(), &library);
    assert_eq!(listing(project.write("shop/views.py", views.replace(route, "")), &[]).reach("tax"), "unwired");
    assert_eq!(listing(project.write("shop/views.py", views.replace(route, "@routed\n")), &[]).reach("tax"), "wired");
}

#[test]
fn the_listing_draws_the_paths_and_says_what_to_wire() {
    let project = with(Project::empty(), PYTHON);
    project
        .write("shop/fees.py", format!("\u{feff}{}", format!("{}{TAX}", FEES.replace('5', "6")).replace('\n', "\r\n")));
    let text = stdout(&project.diffmut(&["entries"]));
    let tree = "  shop\n  └─ shop.cli.main\n     └─ shop.fees.fee  shop/fees.py:1  wired\n  shop.fees.tax  shop/fees.py:4  unwired";
    assert!(
        text.contains(tree) && text.contains("4 | def tax():") && text.contains("call it from the command"),
        "{text}"
    );
}

#[test]
fn a_fault_that_the_base_had_is_only_noted() {
    let project = with(Project::python(), PYTHON);
    project
        .write("shop/cli.py", format!("from .fees import refund\n{CLI}"))
        .write("shop/__init__.py", "__all__ = ['gone']\n")
        .commit();
    project
        .write("shop/fees.py", format!("import os\n{FEES}"))
        .write("shop/__init__.py", "import os\n__all__ = ['gone']\n");
    let found = listing(&project, &["--load"]);
    assert!(
        found.status("shop") == "broken" && found.status("shop.gone") == "broken" && found.kinds().is_empty(),
        "{found}"
    );
}

#[test]
fn loading_runs_no_program_and_blames_no_surroundings() {
    let (project, common) = (with(Project::python(), PYTHON), tempfile::tempdir().unwrap());
    let mark = common.path().join("ran");
    project.write("shop/cli.py", format!("def main():\n    open({mark:?}, 'w')\n\nmain()\n"));
    assert!(listing(&project, &["--load"]).status("shop") == "ok" && !mark.exists());
    for start in ["import not_installed", "import os; os.environ['SHOP_KEY']", "import os; os._exit(1)"] {
        project.write("shop/cli.py", format!("{start}\n{CLI}"));
        assert_eq!(listing(&project, &["--load"]).status("shop"), "unknown", "{start}");
    }
}

fn tested_directly() -> Project {
    let project = with(Project::python(), PYTHON);
    project.write("shop/fees.py", FEES.replace('5', "6"));
    project.write("tests/test_fees.py", "from shop.fees import fee\n\ndef test_fee():\n    assert fee() == '6'\n");
    project
}

#[test]
fn a_setting_requires_exercise_and_a_run_without_switches_accuses_nothing() {
    let project = tested_directly();
    let check = |settings: &str, arguments| {
        let found = Entries(project.write("diffmut.toml", settings).verify(arguments).0);
        (found.check("entry-points").to_owned(), found.0["verdict"].as_str().unwrap().to_owned())
    };
    assert_eq!(check("", &[]), ("pass".into(), "pass".into()));
    assert_eq!(check("entries.require = 'exercised'", &[]), ("fail".into(), "fail".into()));
    assert_eq!(check("entries.require = 'exercised'", &["--reference"]), ("unknown".into(), "incomplete".into()));
    assert_eq!(check("entries = { require = 'exercised', mode = 'optional' }", &[]), ("fail".into(), "pass".into()));
    assert_eq!(check("entries.mode = 'off'", &[]), ("absent".into(), "pass".into()));
}

#[test]
fn declared_probes_run_for_real_and_their_server_is_stopped() {
    let (project, common) = (tested_directly(), tempfile::tempdir().unwrap());
    let port = common.path().join("port");
    let settings = format!(
        r#"[entries]
        command = [
            {{ run = "python -c 'from shop.cli import main; print(main())'", contains = "6" }},
            {{ run = "echo 5", contains = "6" }},
            {{ run = "exit 2", exit_code = 2 }},
            {{ run = "exit 3" }},
        ]
        [[entries.server]]
        run = 'echo $PORT >{port:?}; python -m http.server --bind $HOST $PORT'
        request = [{{ path = "/shop/fees.py", contains = "'6'" }}, {{ path = "/gone" }}, {{ method = "post", path = "/", status = 501 }}]
        [[entries.server]]
        run = "exit 4"
        request = []
        "#
    );
    let found = Entries(project.write("diffmut.toml", settings).verify(&[]).0);
    let with = |status| {
        found
            .all("entryPoints")
            .filter(|it| it["status"] == status)
            .map(|it| it["name"].as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(with("broken"), ["echo 5", "exit 3", "GET /gone", "exit 4"], "{found}");
    assert_eq!((with("ok").len(), found.check("entry-points")), (5, "fail"), "{found}");
    let port: u16 = std::fs::read_to_string(port).unwrap().trim().parse().unwrap();
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_probe_that_gives_no_answer_is_no_pass_and_a_wrong_one_is_refused() {
    let project = tested_directly();
    project.write("diffmut.toml", "entries.server = [{ run = 'sleep 60', timeout = '200ms', request = [] }]");
    let evidence = project.verify(&[]);
    assert!(evidence.verdict() == "incomplete" && evidence.says("use the port in $PORT"), "{:#}", evidence.0["checks"]);
    let output =
        project.write("diffmut.toml", "entries.server = [{ run = 'true', request = [{ path = 'fee' }] }]").diffmut(&[]);
    assert!(output.status.code() == Some(2) && stderr(&output).contains("must start with `/`"));
}
