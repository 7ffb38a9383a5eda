//! `diffmut list`: each changed file, the account of its lines, and its mutants.

use diffmut_engine::evidence::{FileRecord, FileState, MutantRecord, Status, counted};
use diffmut_engine::{Account, Listing};

use super::text::{BOLD, DIM, YELLOW, edit, labelled, line, styled, waiver};

pub fn listing(listing: &Listing) -> String {
    let mut out = String::new();
    for file in &listing.files {
        out += &heading(file);
        let mut mutants = listing.mutants.iter().filter(|mutant| mutant.file == file.path).peekable();
        let ranges = if file.account.is_some() { &[][..] } else { &file.lines };
        for range in ranges {
            let lines = if range.first == range.last {
                range.first.to_string()
            } else {
                format!("{}-{}", range.first, range.last)
            };
            let text = format!("  {lines:<9} {}", account(range.account, &range.reason));
            out += &(if range.account == Account::Mutated { text } else { styled(DIM, text) } + "\n");
            out.extend(std::iter::from_fn(|| mutants.next_if(|mutant| mutant.line <= range.last)).map(row));
        }
        out.extend(mutants.map(row));
    }
    out.extend(listing.waivers.iter().map(waiver));
    out.extend(listing.obstacles.iter().map(|obstacle| labelled(YELLOW, "incomplete", obstacle)));
    let (mutants, files) = (counted(listing.mutants.len(), "mutant"), counted(listing.files.len(), "changed file"));
    let suppressed = listing.suppressed.iter().map(|(rule, count)| format!("{count} by `{rule}`")).collect::<Vec<_>>();
    let suppressed =
        if suppressed.is_empty() { String::new() } else { format!("; suppressed {}", suppressed.join(", ")) };
    out + &format!("{mutants} in {files}, against {}{suppressed}\n", line(&listing.scope.description))
}

fn heading(file: &FileRecord) -> String {
    let origin = match (file.state, &file.renamed_from) {
        (_, Some(from)) => format!(" (was {})", line(from)),
        (FileState::Added, _) => " (new)".to_owned(),
        _ => String::new(),
    };
    let whole =
        file.account.map(|whole| styled(DIM, format!("  {}", account(whole, file.reason.as_deref().unwrap_or("")))));
    format!("{}{origin}{}\n", styled(BOLD, line(&file.path)), whole.unwrap_or_default())
}

fn account(account: Account, reason: &str) -> String {
    let name = format!("{account:?}").to_lowercase();
    if reason.is_empty() { name } else { format!("{name}: {reason}") }
}

fn row(mutant: &MutantRecord) -> String {
    let waived = if mutant.status == Status::Waived { " (waived)" } else { "" };
    format!("    {} {:>5}  {:<14} {}{waived}\n", mutant.id, mutant.line, mutant.operator.name(), edit(mutant, false))
}
