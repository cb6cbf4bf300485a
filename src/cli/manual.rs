//! The man page: one page for all subcommands.

use std::io::{self, Write};

use clap::{Arg, Command, CommandFactory};
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use super::arguments::Arguments;
use crate::system::settings::KEYS;

pub fn page() -> io::Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    examples(&command, &mut page)?;
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    subcommands(&command, &mut page)?;

    let variables: Vec<_> = KEYS.iter().map(|key| key.variable).collect();
    Roff::new()
        .control("SH", ["ENVIRONMENT"])
        .control("na", [])
        .text([roman(format!("The settings are {}.", variables.join(", ")))])
        .text([roman("They override the file that OMNIVML_CONFIG names, else")])
        .text([roman("~/.config/omnivml/config.toml, else /etc/omnivml/config.toml.")])
        .text([roman("NO_COLOR turns colour off.")])
        .to_writer(&mut page)?;
    Ok(page)
}

fn subcommands(parent: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        if command.has_subcommands() {
            subcommands(command, page)?;
            continue;
        }
        let hide_help = |it: Arg| if it.get_id() == "help" { it.hide(true) } else { it };
        let man = Man::new(command.clone().mut_args(hide_help));
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        writeln!(page, ".SS {}", command.get_bin_name().unwrap_or_default())?;
        for line in String::from_utf8_lossy(&sections).lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".sp" } else { line })?;
        }
        examples(command, page)?;
    }
    Ok(())
}

fn examples(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    Roff::new()
        .control("PP", [])
        .control("nf", [])
        .text([roman(text)])
        .control("fi", [])
        .to_writer(page)
}
