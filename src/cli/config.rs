//! The config file.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use color_eyre::eyre::{Result, bail, eyre};
use etcetera::BaseStrategy;
use serde::{Deserialize, Deserializer};

use crate::app::Action;
use crate::check::Rule;
use crate::text::{decode, printable};
use crate::ui::{Key, Keymap};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub llc: Option<PathBuf>,
    pub theme: Option<String>,
    keys: HashMap<Named<Action>, Keys>,
    rules: HashMap<Named<Rule>, bool>,
}

/// Read through `FromStr`, so that a wrong name is an error at its line.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Named<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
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
        names.iter().map(|name| name.parse()).collect::<Result<_, _>>().map(Self).map_err(serde::de::Error::custom)
    }
}

impl Config {
    /// Reads the named file, or else the usual one, which need not exist.
    pub fn read(named: Option<&Path>) -> Result<Self> {
        let usual = || Some(etcetera::choose_base_strategy().ok()?.config_dir().join("mirdbg/config.toml"));
        let Some(path) = named.map(PathBuf::from).or_else(usual) else { return Ok(Self::default()) };
        let text = match std::fs::read(&path) {
            Ok(bytes) => decode(&bytes).map_err(|_| eyre!("the config file {} is no text file", path.display()))?,
            Err(error) if named.is_none() && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            Err(error) => bail!("cannot read the config file {}: {error}", path.display()),
        };
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .map_or(1, |span| text.as_bytes()[..span.start].iter().filter(|&&byte| byte == b'\n').count() + 1);
            let quoted = text.lines().nth(line - 1).unwrap_or_default();
            eyre!("{}", printable(&format!("{}, line {line}: {}\n  {quoted}", path.display(), error.message())))
        })?;
        let beside = |file: &Path| path.parent().map(|folder| folder.join(file)).filter(|file| file.is_file());
        config.theme =
            config.theme.map(|theme| beside(Path::new(&theme)).map_or(theme, |file| file.to_string_lossy().into()));
        Ok(config)
    }

    pub fn disabled_rules(&self) -> Vec<Rule> {
        self.rules.iter().filter(|(_, on)| !**on).map(|(rule, _)| rule.0).collect()
    }

    pub fn keymap(&self) -> Keymap {
        Keymap::new(&self.keys.iter().map(|(action, keys)| (action.0, keys.0.clone())).collect())
    }
}
