//! Names the two runs of a comparison by what tells them apart.

use crate::load::RunInfo;
use crate::plan::Request;

pub struct RunNames {
    pub own: String,
    pub other: String,
}

type Described<'a> = (&'a Request, &'a RunInfo);

impl RunNames {
    pub(super) fn new(own: Described, other: Described) -> Self {
        // The shortest first.
        let namings: [fn(Described) -> Option<String>; 5] = [
            |(_, info)| {
                Some(info.back_end().map_or("log".into(), |own| format!("{} {}", info.back_end_name(), own.major)))
            },
            |(_, info)| Some(format!("{} {}", info.back_end_name(), info.back_end()?.version)),
            |(request, _)| Some(request.input.name().rsplit('/').next()?.to_owned()),
            |(request, _)| Some(request.input.name()),
            |(_, info)| Some(info.back_end()?.path.display().to_string()),
        ];
        for name_of in namings {
            if let (Some(own), Some(other)) = (name_of(own), name_of(other))
                && own != other
            {
                return Self { own, other };
            }
        }
        let (_, own_info) = own;
        let (_, other_info) = other;
        Self {
            own: flags_only_in(own_info, other_info).unwrap_or("this run".into()),
            other: flags_only_in(other_info, own_info).unwrap_or("other run".into()),
        }
    }
}

/// Those that `run` has and `other_run` lacks.
fn flags_only_in(run: &RunInfo, other_run: &RunInfo) -> Option<String> {
    let mut flags = run.args.words().to_vec();
    let mut known = other_run.args.words();
    // llc's flags follow from those of a compile command.
    if let (Some(own), Some(other)) = (&run.build, &other_run.build)
        && own.command != other.command
    {
        flags.clone_from(&own.command);
        known = &other.command;
    }
    flags.retain(|flag| !known.contains(flag));
    if flags.is_empty() { None } else { Some(flags.join(" ")) }
}
