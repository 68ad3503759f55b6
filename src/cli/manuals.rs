//! `linkgauge install-docs`: man pages and shell completions, generated from the flags.

use clap_complete::Shell;
use record::failure::{Result, cause};
use record::files;
use std::path::Path;
use std::{fs, io};

const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions", "{}"),
    (Shell::Zsh, "share/zsh/site-functions", "_{}"),
    (Shell::Fish, "share/fish/vendor_completions.d", "{}.fish"),
];

pub fn install(prefix: &Path, programs: Vec<clap::Command>) -> Result<()> {
    write(prefix, programs).map_err(|error| {
        failure!(
            "cannot write below {}: {}; choose a prefix that you can write to",
            prefix.display(),
            cause(&error)
        )
    })?;
    files::print(&format!(
        "Installed man pages and completions in {}\n",
        prefix.join("share").display()
    ))
}

fn write(prefix: &Path, programs: Vec<clap::Command>) -> io::Result<()> {
    let pages = prefix.join("share/man/man1");
    fs::create_dir_all(&pages)?;
    for mut program in programs {
        let name = program.get_name().to_owned();
        clap_mangen::generate_to(program.clone(), &pages)?;
        for (shell, directory, file) in COMPLETIONS {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program, &name, &mut script);
            fs::create_dir_all(prefix.join(directory))?;
            fs::write(prefix.join(directory).join(file.replace("{}", &name)), script)?;
        }
    }
    Ok(())
}
