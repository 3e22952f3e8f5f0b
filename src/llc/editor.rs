//! Opens the user's editor.

use std::path::Path;
use std::process::Command;

use color_eyre::eyre::{Result, bail};

use super::signals::run_in_foreground;

/// Runs `$VISUAL`, `$EDITOR` or vi in the foreground, at `line` (from 1) of `path`.
pub fn edit(path: &Path, line: usize) -> Result<()> {
    let editor = chosen_editor();
    // An absolute path cannot be taken for a flag or a `+command`.
    let path = std::path::absolute(path)?;
    match run_in_foreground(&mut command(&editor, &path, line.max(1))?) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => bail!("`{editor}` ended with {status}"),
        Err(error) => bail!("cannot start `{editor}`: {error}; set $EDITOR to your editor"),
    }
}

fn chosen_editor() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(variable)
            && !editor.trim().is_empty()
        {
            return editor;
        }
    }
    "vi".into()
}

fn command(editor: &str, path: &Path, line: usize) -> Result<Command> {
    // The path of a program may hold spaces, and is then seldom quoted.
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
