//! The way that a path takes through folders and links.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel's own limit, which ends a loop of links.
const MOST_LINKS: usize = 40;

/// The folder entries that decide what a path leads to. None has a link among its ancestors.
#[derive(Default, PartialEq)]
pub struct Route {
    links: Vec<PathBuf>,
    /// The file or folder itself, or the first entry on the way that is missing.
    pub end: PathBuf,
    pub exists: bool,
    pub is_folder: bool,
}

impl Route {
    /// Resolves the path one component at a time, as the kernel does.
    pub fn trace(path: &Path) -> Route {
        let mut route = Route::default();
        let mut remaining = std::path::absolute(path).unwrap_or_default();
        loop {
            let mut components = remaining.components();
            let Some(component) = components.next() else { break };
            let mut rest = components.as_path().to_owned();
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    route.end.pop();
                }
                _ => {
                    route.end.push(component);
                    if let Ok(link_target) = fs::read_link(&route.end) {
                        if route.links.len() == MOST_LINKS {
                            return route;
                        }
                        route.links.push(route.end.clone());
                        route.end.pop();
                        rest = link_target.join(rest);
                    } else if !route.end.exists() {
                        return route;
                    }
                }
            }
            remaining = rest;
        }
        Route { exists: true, is_folder: route.end.is_dir(), ..route }
    }

    pub fn entries(&self) -> impl Iterator<Item = &PathBuf> {
        self.links.iter().chain([&self.end])
    }

    /// `moved` says that `path` came or went, which matters for the folders above an entry too.
    pub fn is_touched_by(&self, path: &Path, moved: bool) -> bool {
        if self.is_folder && path.starts_with(&self.end) {
            return true;
        }
        self.entries().any(|entry| entry == path || (moved && entry.starts_with(path)))
    }
}
