//! commander and yargs.

use diffmut_mutators::Language;
use diffmut_mutators::references::Value;

use super::{Framework, PLAIN, Reading, Role, Site, Target, no_label};
use crate::entries::resolve::Thing;
use crate::evidence::EntryKind;

pub(super) static COMMANDER: Framework = Framework {
    kind: EntryKind::Cli,
    language: Language::JavaScript,
    packages: &["commander", "@commander-js/extra-typings"],
    methods: &["command", "addCommand", "action"],
    starts: &["parse", "parseAsync"],
    namer: Some("name"),
    parameters: &["program", "Command"],
    singletons: &[
        "commander",
        "commander.default",
        "commander.program",
        "commander.default.program",
        "@commander-js/extra-typings.program",
    ],
    read: commander,
    ..PLAIN
};

pub(super) static YARGS: Framework = Framework {
    kind: EntryKind::Cli,
    language: Language::JavaScript,
    packages: &["yargs"],
    methods: &["command"],
    parameters: &["yargs", "Argv"],
    singletons: &["yargs", "yargs.default"],
    read: yargs,
    ..PLAIN
};

/// `quote <total>` is the command `quote`.
fn word(usage: Option<String>) -> Option<String> {
    let first = |usage: String| usage.split_whitespace().next().unwrap_or_default().to_owned();
    usage.map(first).map(|word| if word == "$0" || word == "*" { String::new() } else { word })
}

fn commander<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    Some(match site.name() {
        "Command" | "createCommand" => Reading::makes(Role::Part, site.label(0, "")),
        _ if !site.on_holder => return None,
        // With a description it names another program, and gives back its receiver.
        "command" if matches!(site.argument(1, ""), Some(Value::Text(_))) => Reading::adds([]),
        "command" => Reading::makes(Role::Part, word(site.label(0, ""))),
        "addCommand" => Reading::adds([Target::Parts(site.argument(0, "")?).here()]),
        "action" => Reading::adds([site.handler(0, "")?.here()]),
        _ => return None,
    })
}

fn yargs<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let (graph, file, arguments) = (site.graph, site.call.file, &site.call.get().arguments);
    match (site.name(), &arguments[..]) {
        ("", _) => Some(Reading::makes(Role::App, no_label())),
        ("command", [modules]) => {
            let modules =
                graph.elements(file, modules).into_iter().flat_map(|(file, value)| graph.evaluate(file, value));
            let command = |module: Thing<'a>| {
                let field = |name| graph.member(module.clone(), name).into_iter().flat_map(|field| graph.expand(field));
                let usage = field("command").find_map(|thing| match thing {
                    Thing::Literal(file, value) => {
                        graph.elements(file, value).first().and_then(|(file, first)| graph.text(file, first))
                    }
                    _ => None,
                });
                Some(Target::Function(field("handler").find_map(|thing| thing.place())?).at(word(usage)))
            };
            Some(Reading::adds(modules.filter_map(command)))
        }
        ("command", [usage, _, rest @ ..]) => {
            let word = word(site.texts(Some(usage)).into_iter().next());
            let builder = rest.first().map(|builder| Target::Parts(builder).at(word.clone()));
            Some(Reading::adds(builder.into_iter().chain(site.handler(3, "handler").map(|handler| handler.at(word)))))
        }
        _ => None,
    }
}
