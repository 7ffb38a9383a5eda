//! clap, derived and built by hand. A subcommand runs the `match` arm that asks for it.

use diffmut_mutators::Language;
use diffmut_mutators::references::{Kind, Value};

use super::{Framework, Holder, PLAIN, Reading, Role, Site, Target, no_label};
use crate::entries::graph::{Graph, Place};
use crate::entries::index::File;
use crate::entries::links::{Child, Link};
use crate::evidence::EntryKind;

pub(super) static CLAP: Framework = Framework {
    kind: EntryKind::Cli,
    language: Language::Rust,
    packages: &["clap"],
    types: &["Command", "Subcommand"],
    methods: &["subcommand", "subcommands"],
    starts: &["get_matches", "get_matches_from", "try_get_matches", "try_get_matches_from"],
    dispatches: true,
    read,
    more: derived,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let file = site.call.file;
    match site.path.as_str() {
        "Command.new" | "App.new" | "SubCommand.with_name" => {
            let word = site.label(0, "");
            let is_on_command = |branch: Place<'a>| {
                let subject = branch.get().values.first().map(|subject| site.graph.evaluate(branch.file, subject));
                let is_asked =
                    |thing| matches!(thing, super::Thing::Call(call) if call.get().name().contains("subcommand"));
                subject.unwrap_or_default().into_iter().any(is_asked)
            };
            let doors = word.as_ref().map(|word| site.graph.branches(file, word, is_on_command));
            let doors = doors.filter(|doors| !doors.is_empty());
            Some(Reading::makes(Role::Part, word).and(doors.map(|doors| Target::Branches(doors).here())))
        }
        "command" if site.call.decorated().is_none() => Some(Reading::makes(Role::Part, no_label())),
        "subcommand" | "subcommands" => Some(Reading::adds([Target::Parts(site.argument(0, "")?).here()])),
        _ => None,
    }
}

fn derived<'a>(graph: &Graph<'a>, file: &'a File, _: &[Link<'a>]) -> Vec<Link<'a>> {
    let mut links = Vec::new();
    for (choice, variant) in
        file.places().filter(|place| lists_commands(*place)).flat_map(|c| c.children().map(move |v| (c, v)))
    {
        let Some(word) = word(choice, variant) else { continue };
        let link = |child| Link {
            label: Some(word.clone()),
            ..Link::new(&CLAP, Holder::Defined(choice), child, choice.parent(), variant.header())
        };
        let fields = |of: Place<'a>| of.get().values.iter().flat_map(move |field| graph.places(of.file, field));
        let nested = fields(variant).flat_map(|field| [field].into_iter().chain(fields(field)));
        let nested: Vec<_> = nested.filter(|inner| lists_commands(*inner)).collect();
        links.extend(nested.iter().map(|inner| link(Child::Part(Holder::Defined(*inner)))));
        let asks_for_it = |branch: Place<'a>| {
            branch.get().values.first().is_some_and(|pattern| graph.places(branch.file, pattern).contains(&variant))
        };
        if nested.is_empty() {
            links.push(link(Child::Handler {
                named: vec![variant],
                doors: graph.branches(file, variant.name(), asks_for_it),
            }));
        }
    }
    links
}

fn lists_commands(place: Place) -> bool {
    let derives =
        place.decorators().filter(|call| call.get().name() == "derive").flat_map(|call| &call.get().arguments);
    let mut derived = derives.filter_map(Value::name);
    place.kind() == Kind::Type
        && derived.any(|name| name == "Subcommand" || name == "Parser")
        && place.children().next().is_some()
}

/// `None` for a variant that is no subcommand.
fn word(choice: Place, variant: Place) -> Option<String> {
    let setting = |of: Place<'_>, key: &str| {
        let value = of
            .decorators()
            .filter(|call| ["command", "clap"].contains(&call.get().name()))
            .find_map(|call| call.get().keyword(key));
        if let Some(Value::Text(text)) = value { Some(text.clone()) } else { None }
    };
    let flags: Vec<_> = variant.decorators().flat_map(|call| &call.get().arguments).filter_map(Value::name).collect();
    if variant.kind() != Kind::Variable || flags.contains(&"skip") || flags.contains(&"external_subcommand") {
        return None;
    }
    let separator = match setting(choice, "rename_all").as_deref() {
        Some("snake_case") => "_",
        Some("lower" | "lowercase") => "",
        _ => "-",
    };
    let letters: Vec<_> = variant.name().chars().collect();
    let words = letters.chunk_by(|a, b| a.is_uppercase() || !b.is_uppercase()).map(String::from_iter);
    let spelled = words.collect::<Vec<_>>().join(separator).to_lowercase();
    Some(if flags.contains(&"flatten") { String::new() } else { setting(variant, "name").unwrap_or(spelled) })
}
