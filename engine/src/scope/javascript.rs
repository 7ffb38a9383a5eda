//! What the names of JavaScript and TypeScript files say about them.

use std::path::Path;

use diffmut_mutators::Language;

use super::Class;

const TEST: Class = Class::Test(Some(Language::JavaScript));
/// The last word before the extension, as in `fee.test.ts`.
const INFIXES: &[(&[&str], Class)] = &[
    (
        &["test", "tests", "spec", "test-d", "spec-d", "e2e", "e2e-spec", "cy", "mock", "mocks", "fixture", "fixtures"],
        TEST,
    ),
    (&["tst"], Class::Excluded("type tests")),
    (&["d"], Class::Excluded("type declarations")),
    (&["stories", "story", "bench", "benchmark"], Class::Excluded("docs or examples")),
    (&["gen", "generated", "bundle"], Class::Excluded("generated")),
];
const FOLDERS: &[(&[&str], Class)] = &[
    (&["__tests__", "__test__", "__mocks__", "__fixtures__", "__snapshots__"], TEST),
    (&["__generated__"], Class::Excluded("generated")),
];
/// These count at the top of a package or of its `src` alone: deeper, `test` may be a route.
const TOP_FOLDERS: &[(&[&str], Class)] = &[
    (&["test", "spec", "e2e", "cypress", "test-utils", "test-helpers", "mocks"], TEST),
    (&["dist"], Class::Excluded("generated")),
    (&["example", "demo", "benchmark", "bench"], Class::Excluded("docs or examples")),
];
const TEST_STEMS: &[&str] = &["test", "tests", "setupTests", "test-setup", "test-utils", "vitest.setup", "jest.setup"];
const TOOL_STEMS: &[&str] = &["gulpfile", "Gruntfile", "karma.conf", "vitest.workspace"];

pub(super) fn by_convention(path: &Path, is_package: &dyn Fn(&Path) -> bool) -> Option<Class> {
    let look_up =
        |table: &[(&[&str], Class)], word: &str| table.iter().find(|row| row.0.contains(&word)).map(|row| row.1);
    let is_top = |path: &Path| {
        path.parent().is_some_and(|parent| {
            is_package(parent) || parent.ends_with("src") && parent.parent().is_some_and(is_package)
        })
    };
    let by_folder = |folder: &Path| {
        let name = folder.file_name()?.to_str()?;
        let hidden = name.starts_with('.') && folder.parent().is_some_and(is_package);
        (look_up(FOLDERS, name).or_else(|| look_up(TOP_FOLDERS, name).filter(|_| is_top(folder))))
            .or(hidden.then_some(Class::Excluded("build tooling")))
    };
    let stem = path.file_stem()?.to_str()?;
    // An application's `app.config.ts` is its own code, and lies deeper.
    let is_tool =
        stem.starts_with('.') || TOOL_STEMS.contains(&stem) || stem.split('.').skip(1).any(|word| word == "config");
    let is_test = TEST_STEMS.contains(&stem) && is_top(path) || stem.ends_with("_test") || stem.ends_with("-spec");
    (stem.rsplit_once('.').and_then(|(_, infix)| look_up(INFIXES, infix)))
        .or_else(|| path.ancestors().skip(1).find_map(by_folder))
        .or(is_test.then_some(TEST))
        .or((is_tool && path.parent().is_some_and(is_package)).then_some(Class::Excluded("build tooling")))
}
