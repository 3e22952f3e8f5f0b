//! Opens the user's editor.

use std::path::Path;
use std::process::Command;

use color_eyre::eyre::{Result, bail, eyre};

/// Runs `$VISUAL`, `$EDITOR` or vi in the foreground, at `line` (from 1) of `path`.
pub fn edit(path: &Path, line: usize) -> Result<()> {
    let chosen = ["VISUAL", "EDITOR"].iter().filter_map(|name| std::env::var(name).ok()).find(|v| !v.trim().is_empty());
    let editor = chosen.unwrap_or_else(|| "vi".into());
    // An absolute path cannot be taken for a flag or a `+command`.
    let status = command(&editor, &std::path::absolute(path)?, line.max(1))?.status();
    match status.map_err(|error| eyre!("cannot start `{editor}`: {error}; set $EDITOR to your editor"))? {
        status if status.success() => Ok(()),
        status => bail!("`{editor}` ended with {status}"),
    }
}

fn command(editor: &str, path: &Path, line: usize) -> Result<Command> {
    let words =
        if Path::new(editor).is_file() { vec![editor.into()] } else { shlex::split(editor).unwrap_or_default() };
    let Some((program, args)) = words.split_first() else {
        bail!("cannot read the editor command `{editor}`; check the quotes in $VISUAL and $EDITOR");
    };
    let mut place = path.as_os_str().to_owned();
    place.push(format!(":{line}"));
    let mut command = Command::new(program);
    command.args(args);
    match program.rsplit('/').next().unwrap_or_default() {
        "code" | "code-insiders" | "codium" | "cursor" => command.arg("-g").arg(place),
        "hx" | "helix" | "subl" | "zed" => command.arg(place),
        _ => command.arg(format!("+{line}")).arg(path),
    };
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_line_as_each_editor_wants() {
        for (editor, args) in [("vim", "+7 /f"), ("code --wait", "--wait -g /f:7"), ("'/my bin/hx'", "/f:7")] {
            let command = command(editor, Path::new("/f"), 7).unwrap();
            assert_eq!(command.get_args().collect::<Vec<_>>(), args.split(' ').collect::<Vec<_>>());
        }
        assert!(command("'vim", Path::new("/f"), 7).is_err());
    }
}
