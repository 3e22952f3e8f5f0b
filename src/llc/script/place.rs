//! The names of the files that a RUN line may use.

/// Where a command runs.
#[derive(Default)]
pub(in crate::llc) struct Place<'a> {
    /// That of the test.
    pub file_name: &'a str,
    /// The `%t` folder that a `cd` has entered.
    pub folder: Option<String>,
}

impl Place<'_> {
    /// One name for each file: `%t/a.ll` for the `./a.ll` that follows `cd %t`.
    pub fn resolve(&self, file: &str) -> String {
        if file.starts_with("%t") {
            return file.trim_end_matches('/').into();
        }
        match &self.folder {
            Some(folder) if !file.starts_with(['%', '/', '-']) => {
                format!("{folder}/{}", file.trim_start_matches("./").trim_end_matches('/'))
            }
            _ => file.into(),
        }
    }
}

/// `%t/a/b.ll`, then `%t/a`, then `%t`.
pub fn with_folders(file: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(file), |file| folder_of(file))
}

/// The `%t` folder that holds a file.
pub fn folder_of(file: &str) -> Option<&str> {
    let (folder, _name) = file.rsplit_once('/')?;
    if folder.starts_with("%t") { Some(folder) } else { None }
}
