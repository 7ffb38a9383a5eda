//! The reasons not to accuse a definition that nothing names: reflection, decorators, and its name in text.

use diffmut_mutators::references::{Call, Kind, Lookup, Text, Value};

use super::graph::{CallSite, Graph, Place};
use super::index::{File, Role, is_word_byte, last, occurrences, upwards};
use super::uses::Use;

/// The code that may reach it, where that is known, and the reason.
pub(super) type Doubt<'a> = (Option<Place<'a>>, String);

const LARGEST_SETTINGS: u64 = 256 << 10;
const PROSE_AND_DATA: &[&str] = &[
    "adoc", "css", "csv", "diff", "gif", "gz", "ico", "jpeg", "jpg", "jsonl", "less", "lock", "log", "map", "markdown",
    "md", "mo", "patch", "pdf", "png", "po", "pot", "pyi", "rst", "scss", "snap", "svg", "tsv", "ttf", "txt", "webp",
    "woff", "woff2", "zip",
];
const NO_SETTINGS: &[&str] = &[
    "CHANGE",
    "CODEOWNERS",
    "COPYING",
    "LICEN",
    "NEWS",
    "README",
    "SOURCES",
    ".git",
    "diffmut.toml",
    "package-lock",
    "pnpm-lock",
];
const TEST_DATA: &[&str] = &["__snapshots__", "__tests__", "fixtures", "test", "testdata", "tests"];
const MOST_EXPOSERS: usize = 16;

impl<'a> Graph<'a> {
    pub(super) fn doubts(&self, place: Place<'a>, was_registered: bool) -> Vec<Doubt<'a>> {
        let (file, dialect) = (place.file, place.file.dialect());
        let only = |reason: String| vec![(None, reason)];
        if dialect.is_orphan(self, file) {
            return Vec::new();
        }
        if place.index == 0 {
            return only(format!("the top level of {} uses it", file.path));
        }
        if place.get().anonymous || place.kind() == Kind::Module || file.role == Role::Aside {
            return Vec::new();
        }
        let is_unknown = |call: &CallSite<'a>| {
            !file.vocabulary().inert.contains(&call.get().name())
                && self.read(*call).is_none_or(|read| read.reading.is_none())
        };
        let is_registered = was_registered || !self.own_links(place).is_empty();
        let holder = place.is_method().then(|| place.parent());
        let mut decorators = place.decorators().chain(holder.into_iter().flat_map(Place::decorators));
        if let Some(call) = decorators.find(is_unknown).filter(|_| !is_registered) {
            return only(format!("`{}`, which decorates `{}`, may register it", call.get().name(), place.name()));
        }
        if self.is_of_unused_type(place) {
            return Vec::new();
        }
        if let Some(reason) = self.uses(place).gap.clone().or_else(|| self.inheritance(place)) {
            return only(reason);
        }
        if let Some(reason) = dialect.convention(self, place).filter(|_| !is_registered) {
            return only(reason);
        }
        let mut doubts = match holder {
            _ if place.is_local() => self.reflection_in(file).filter(|_| file.has("locals")).into_iter().collect(),
            Some(holder) => [self.lookups(place, holder), Vec::from_iter(self.duck_typing(place, holder))].concat(),
            None => self.doubts_of_name(place, was_registered),
        };
        if doubts.is_empty() && !is_registered && !place.is_local() && !self.is_view_method(place) {
            doubts.extend(self.in_text(place.file, place.name(), &|_| true, Some(place)));
        }
        doubts
    }

    /// What may reach a name at a module's top level without spelling it out in code.
    pub fn doubts_of_name(&self, place: Place<'a>, was_registered: bool) -> Vec<Doubt<'a>> {
        let mut doubts = Vec::from_iter(self.reflection_in(place.file));
        let are_values = place.file.dialect().is_dynamic();
        for file in if are_values { self.exposers(place) } else { Vec::new() } {
            doubts.extend(self.reflection_in(file).filter(|_| file != place.file));
            let uses = self.uses(file.top());
            let is_itself = |found: &&Use<'a>| {
                found.mention.whole
                    && self.places(found.owner.file, &found.mention.value).iter().all(|it| it.index == 0)
            };
            let reason = format!("{} is passed around as a whole", file.path);
            doubts.extend(uses.mentions.iter().filter(is_itself).map(|found| (Some(found.owner), reason.clone())));
            // What loads a handler's file by name did so before too, and left it to the handler to register.
            let loaded = || (!was_registered).then(|| self.doubt_of_file(file)).flatten();
            doubts.extend(uses.gap.clone().or_else(loaded).map(|reason| (None, reason)));
        }
        for separator in place.file.vocabulary().separators {
            let qualified = [place.file.import_name(), separator, place.name()].concat();
            doubts.extend(self.in_text(place.file, &qualified, &|_| true, None));
        }
        doubts
    }

    /// The modules that have a definition as a member.
    pub fn exposers(&self, place: Place<'a>) -> Vec<&'a File> {
        let has_exports = place.file.dialect().has_exports();
        let is_member = |alias: &Place| (alias.kind() == Kind::Export) == has_exports && !alias.is_local();
        let aliases = self.uses(place).aliases.clone();
        let mut files: Vec<_> = [place].into_iter().chain(aliases).filter(is_member).map(|alias| alias.file).collect();
        files.dedup();
        let mut next = 0;
        while let Some(file) = files.get(next).filter(|_| next < MOST_EXPOSERS) {
            for alias in self.uses(file.top()).aliases.iter().filter(|a| a.name() == "*" || a.kind() == Kind::Export) {
                files.extend((!files.contains(&alias.file)).then_some(alias.file));
            }
            next += 1;
        }
        files
    }

    /// Code in a file that looks the file's own names up by text.
    fn reflection_in(&self, file: &'a File) -> Option<Doubt<'a>> {
        let (skeleton, names) = (file.skeleton(), file.vocabulary().reflectors);
        let is_on_itself = |lookup: &&Lookup| matches!(&lookup.subject, Value::Name(name, _) if name == "exports");
        if let Some(lookup) = skeleton.lookups.iter().find(is_on_itself) {
            return Some((
                Some(file.top().other(lookup.owner)),
                format!("{} looks its exports up by computed names", file.path),
            ));
        }
        // `exec(code, names)` sees only the names that it is given.
        let is_confined = |value: &Value| {
            skeleton
                .calls
                .iter()
                .any(|call| call.callee == *value && matches!(call.name(), "exec" | "eval") && call.arguments.len() > 1)
        };
        let is_own = |value: &'a Value| self.places(file, value).iter().any(|place| place.kind() == Kind::Variable);
        let mut reflecting =
            skeleton.mentions.iter().filter(|it| it.value.name().is_some_and(|name| names.contains(&name)));
        let found = reflecting.find(|mention| !is_confined(&mention.value) && !is_own(&mention.value))?;
        let reason =
            format!("`{}` at {}:{} may find it by name", found.value.name()?, file.path, file.line_of(found.at));
        Some((Some(Place { file, index: found.owner }), reason))
    }

    /// Why a whole file may be loaded, and any of its names used, by something that cannot be followed.
    pub fn doubt_of_file(&self, file: &'a File) -> Option<String> {
        self.memos.file_doubts.get(file, || {
            let dialect = file.dialect();
            // `shop.app:app` names one member, and not the module.
            let ends_there = |rest: &[u8]| !matches!(rest, [b'.' | b':' | b'/', next, ..] if is_word_byte(*next));
            let named =
                || dialect.spellings(self, file).iter().find_map(|name| self.in_text(file, name, &ends_there, None));
            dialect.file_convention(self, file).or_else(|| self.loader(file)).or_else(|| named().map(|(_, why)| why))
        })
    }

    /// Code that loads modules by computed names, and may come to this one.
    fn loader(&self, file: &'a File) -> Option<String> {
        let dialect = file.dialect();
        let package = self.package(file);
        let mut candidates: Vec<_> =
            file.vocabulary().loaders.iter().flat_map(|name| self.holding(file, name).to_vec()).collect();
        candidates.retain(|loader| loader.is_in(&package.folder) && loader.role == Role::Source);
        let folders: Vec<_> = upwards(file.folder()).filter(|folder| folder.len() > package.folder.len()).collect();
        let names_folder = |loader: &'a File| {
            let own = folders.first().map(|folder| last(folder)).into_iter();
            let names: Vec<_> = own.chain(folders.iter().filter(|f| !loader.is_in(f)).map(|f| last(f))).collect();
            let in_text = |name: &&str| {
                loader.skeleton().texts.iter().any(|t| occurrences(t.text.as_bytes(), name).next().is_some())
            };
            let is_imported = |name: &&str| loader.named(name).any(|place| place.kind() == Kind::Import);
            names.iter().any(|name| in_text(name) || is_imported(name))
        };
        let is_near = |loader: &&File| file.is_in(loader.folder()) || folders.iter().any(|f| loader.has(last(f)));
        candidates.retain(|loader| is_near(loader) && dialect.may_load(loader));
        let (candidates, is_all) = self.affordable(&candidates, file);
        let is_unimported = || self.importers(file).0.is_empty();
        let reaches = |loader: &&'a File| {
            let looks_nearby =
                dialect.has_exports() || loader.has_any(&["__package__", "__path__", "__file__", "__name__"]);
            let is_beside = loader.folder() == file.folder() && looks_nearby;
            let is_above = file.is_in(loader.folder()) && (is_beside || is_unimported());
            loads_by_name(loader) && (is_above || names_folder(loader))
        };
        let found = candidates.into_iter().find(reaches).map(|loader| loader.path.as_str());
        let found = found.or((!is_all).then_some("other code"))?;
        Some(format!("{found} loads modules by computed names, and may load {}", file.path))
    }

    /// Where a string, a template, a setting or code in another language holds a name. `ends` judges what follows it.
    pub fn in_text(
        &self,
        near: &'a File,
        name: &str,
        ends: &dyn Fn(&[u8]) -> bool,
        own: Option<Place<'a>>,
    ) -> Option<Doubt<'a>> {
        let word = name.trim_start_matches('.');
        let names_it = |text: &[u8]| {
            let is_dotted = |at: usize| word == name || text[..at].ends_with(b".") || text[..at].ends_with(b":");
            occurrences(text, word)
                .any(|at| is_dotted(at) && ends(&text[at + word.len()..]) && !is_prose(text, at, word))
        };
        let (code, is_all) = self.affordable(&self.holding(near, word), near);
        for file in code {
            let is_own = |at: usize| own.is_some_and(|own| own.file == file && own.get().range.contains(&at));
            for text in file.skeleton().texts.iter().filter(|text| !is_own(text.at) && names_it(text.text.as_bytes())) {
                let owner = file.around(text.at, |outer| matches!(outer.kind, Kind::Function | Kind::Module));
                if !self.is_test(owner) && !self.is_label(file, text) {
                    let reason = format!("a string at {}:{} holds `{word}`", file.path, file.line_of(text.at));
                    return Some((Some(owner), reason));
                }
            }
        }
        let others = self.index.holding(word, |file| file.language != near.language && may_name_code(file));
        let found = others.into_iter().find(|file| names_it(file.bytes())).map(|file| file.path.as_str());
        Some((None, format!("{} holds the name `{word}`", found.or((!is_all).then_some("much other code"))?)))
    }

    /// Whether a string is only the name that a framework is given for a command or a route.
    fn is_label(&self, file: &'a File, text: &Text) -> bool {
        let calls = file.calls().filter(|call| call.get().range.contains(&text.at));
        calls.min_by_key(|call| call.get().range.len()).is_some_and(|call| {
            let mut labels = call.get().arguments.first().into_iter().chain(call.get().keyword("name"));
            labels.any(|label| matches!(label, Value::Text(label) if *label == text.text))
                && self.read(call).is_some_and(|read| read.reading.is_some())
        })
    }
}

/// Whether a file hands a loader something other than one module's whole name.
fn loads_by_name(file: &File) -> bool {
    let is_whole = |call: &Call| matches!(call.arguments.first(), Some(Value::Text(name)) if !name.starts_with('.'));
    let calls = file.skeleton().calls.iter().filter(|call| file.vocabulary().loaders.contains(&call.name()));
    calls.into_iter().any(|call| !is_whole(call) || file.dialect().has_exports())
}

fn may_name_code(file: &File) -> bool {
    let extension = file.name().rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_settings = file.size <= LARGEST_SETTINGS
        && !PROSE_AND_DATA.contains(&extension)
        && !NO_SETTINGS.iter().any(|start| file.name().starts_with(start));
    file.role != Role::Test && !file.is_under_any(TEST_DATA) && (file.role != Role::Data || is_settings)
}

/// Whether a word is part of a sentence, a path or a longer name with dashes, or a module that is only run.
fn is_prose(text: &[u8], at: usize, word: &str) -> bool {
    let (before, after) = (&text[..at], &text[at + word.len()..]);
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_code = |mark: &&str| memchr::memmem::find(line, mark.as_bytes()).is_some();
    if line.ends_with(b"-m ") {
        return true;
    }
    if word.contains(['.', ':', '/']) || after.starts_with(b"(") || ["{{", "{%", "<%", "import "].iter().any(is_code) {
        return false;
    }
    let follows_word = matches!(line, [.., letter, b' '] if letter.is_ascii_alphabetic());
    let opens_sentence = matches!(after, [b' ', next, ..] if next.is_ascii_alphabetic() || b"<[".contains(next));
    let is_joined = line.ends_with(b"-") || line.ends_with(b"/") || after.starts_with(b"-") || after.starts_with(b"/");
    is_joined || follows_word || opens_sentence && !line.ends_with(b".") && !line.ends_with(b":")
}
