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
            |(_, info)| Some(info.llc.as_ref().map_or("log".into(), |llc| format!("llc {}", llc.major))),
            |(_, info)| Some(format!("llc {}", info.llc.as_ref()?.version)),
            |(request, _)| Some(request.input.name().rsplit('/').next()?.to_owned()),
            |(request, _)| Some(request.input.name()),
            |(_, info)| Some(info.llc.as_ref()?.path.display().to_string()),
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
    let mut flags = of.args.words().to_vec();
    flags.retain(|flag| !run.args.words().contains(flag));
    if flags.is_empty() { None } else { Some(flags.join(" ")) }
}
