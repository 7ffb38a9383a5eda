//! argparse: a subcommand runs the function in its defaults, or the branch that compares with its name.

use diffmut_mutators::references::Value;

use super::{Framework, PLAIN, Reading, Role, Site, Target};
use crate::entries::graph::Place;
use crate::evidence::EntryKind;

pub(super) static ARGPARSE: Framework = Framework {
    kind: EntryKind::Cli,
    packages: &["argparse"],
    apps: &["ArgumentParser"],
    methods: &["add_parser", "set_defaults"],
    parameters: &["subparsers", "sub_parsers", "subcommands", "ArgumentParser", "_SubParsersAction"],
    dispatches: true,
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let file = site.call.file;
    match site.name() {
        "ArgumentParser" => Some(Reading::makes(Role::App, super::no_label())),
        "add_parser" => {
            let word = site.label(0, "name");
            let doors = word.as_ref().map(|word| site.graph.branches(file, word, |branch| is_on_command(site, branch)));
            let doors = doors.filter(|doors| !doors.is_empty());
            Some(Reading::makes(Role::Part, word).and(doors.map(|doors| Target::Branches(doors).here())))
        }
        "set_defaults" => {
            let is_function = |value: &&'a Value| !site.graph.handlers(file, value).is_empty();
            let handler = site.call.get().keywords.iter().map(|(_, value)| value).find(is_function);
            Some(Reading::adds(handler.map(|value| Target::Handler(file, value).here())))
        }
        _ => None,
    }
}

fn is_on_command<'a>(site: &Site<'_, 'a>, branch: Place<'a>) -> bool {
    let Some(subject) = branch.get().values.first().and_then(Value::name) else { return false };
    let groups = site.call.file.calls().filter(|call| call.get().name() == "add_subparsers");
    groups.filter_map(|call| site.text(call.get().keyword("dest")?)).any(|dest| dest == subject)
}
