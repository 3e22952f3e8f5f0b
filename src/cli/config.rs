//! The config file.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use color_eyre::eyre::{Report, Result, bail, eyre};
use etcetera::BaseStrategy;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::app::Action;
use crate::check::Rule;
use crate::plan::Language;
use crate::text::{decode, printable};
use crate::ui::{Key, Keymap};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub llc: Option<PathBuf>,
    pub theme: Option<String>,
    #[serde(rename = "llvm-checkout")]
    pub llvm_checkout: Option<PathBuf>,
    compile: HashMap<Language, Words>,
    keys: HashMap<Named<Action>, Keys>,
    rules: HashMap<Named<Rule>, bool>,
}

/// Read through `FromStr`, so that a wrong name is an error at its line.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Named<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Ok(Self(name.parse().map_err(D::Error::custom)?))
    }
}

/// A command, split as a shell would split it.
#[derive(Debug)]
struct Words(Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match shlex::split(&String::deserialize(deserializer)?) {
            Some(words) if words.is_empty() => Err(D::Error::custom("the command is empty")),
            Some(words) => Ok(Self(words)),
            None => Err(D::Error::custom("the command has an open quote")),
        }
    }
}

/// One key, or a list of them.
#[derive(Debug)]
struct Keys(Vec<Key>);

impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a key such as \"ctrl-n\", or a list of keys")]
        enum Names {
            One(String),
            Many(Vec<String>),
        }
        let names = match Names::deserialize(deserializer)? {
            Names::One(name) => vec![name],
            Names::Many(names) => names,
        };
        let mut keys = Vec::new();
        for name in names {
            keys.push(name.parse().map_err(D::Error::custom)?);
        }
        Ok(Self(keys))
    }
}

impl Config {
    /// Reads the named file, or else the usual one, which need not exist.
    pub fn read(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.map(PathBuf::from).or_else(usual_path) else { return Ok(Self::default()) };
        let bytes = match std::fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if named.is_none() && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            Err(error) => bail!("cannot read the config file {}: {error}", path.display()),
        };
        let text = decode(&bytes).map_err(|_| eyre!("the config file {} is no text file", path.display()))?;
        let mut config: Self = toml::from_str(&text).map_err(|error| error_at_its_line(&path, &text, &error))?;
        if let Some(theme) = &mut config.theme
            && let Some(file) = file_beside(&path, theme)
        {
            *theme = file.to_string_lossy().into();
        }
        Ok(config)
    }

    pub fn disabled_rules(&self) -> Vec<Rule> {
        let mut disabled = Vec::new();
        for (Named(rule), is_on) in &self.rules {
            if !is_on {
                disabled.push(*rule);
            }
        }
        disabled
    }

    pub fn compile_commands(&self) -> HashMap<Language, Vec<String>> {
        self.compile.iter().map(|(&language, Words(words))| (language, words.clone())).collect()
    }

    pub fn keymap(&self) -> Keymap {
        let chosen = self.keys.iter().map(|(Named(action), Keys(keys))| (*action, keys.clone()));
        Keymap::new(&chosen.collect())
    }
}

fn usual_path() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.config_dir().join("mirdbg/config.toml"))
}

/// A path in the config file starts from the file's own folder.
fn file_beside(config: &Path, name: &str) -> Option<PathBuf> {
    let file = config.parent()?.join(name);
    if file.is_file() { Some(file) } else { None }
}

fn error_at_its_line(path: &Path, text: &str, error: &toml::de::Error) -> Report {
    let offset = error.span().map_or(0, |span| span.start);
    let lines_before = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let quoted = text.lines().nth(lines_before).unwrap_or_default();
    let message = format!("{}, line {}: {}\n  {quoted}", path.display(), lines_before + 1, error.message());
    eyre!("{}", printable(&message))
}
