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
        Self {
            own: flags_lacking_in(other.1, own.1).unwrap_or("this run".into()),
            other: flags_lacking_in(own.1, other.1).unwrap_or("other run".into()),
        }
    }
}

fn flags_lacking_in(run: &RunInfo, of: &RunInfo) -> Option<String> {
    let (mut flags, mut known) = (of.args.words().to_vec(), run.args.words());
    // llc's flags follow from those of a compile command.
    if let (Some(own), Some(other)) = (&of.build, &run.build)
        && own.command != other.command
    {
        (flags, known) = (own.command.clone(), &other.command);
    }
    flags.retain(|flag| !known.contains(flag));
    if flags.is_empty() { None } else { Some(flags.join(" ")) }
}
