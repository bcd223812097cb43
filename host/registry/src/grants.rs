//! Grants as sets. Every result is sorted and has no repeats.

use std::collections::BTreeSet;

use wave_sandbox::Grants;

/// What is in both.
pub fn common(left: &Grants, right: &Grants) -> Grants {
    combine(left, right, |left, right| left & right)
}

/// What is in either.
pub fn joined(left: &Grants, right: &Grants) -> Grants {
    combine(left, right, |left, right| left | right)
}

/// What `asked` has that `allowed` lacks, if anything.
pub fn beyond(asked: &Grants, allowed: &Grants) -> Option<Grants> {
    let more = combine(asked, allowed, |asked, allowed| asked - allowed);
    (more != Grants::default()).then_some(more)
}

/// A phrase for each grant, to follow "it may".
pub fn phrases(grants: &Grants) -> Vec<String> {
    let Grants { read, read_settings, programs, variables } = grants;
    let path = |path: &String| match path.ends_with('/') {
        true => format!("read everything in {path:?}"),
        false => format!("read {path:?}"),
    };
    (read.iter().map(path))
        .chain(
            read_settings.iter().map(|it| format!("read the file that its setting {it:?} names")),
        )
        .chain(programs.iter().map(|it| format!("start the program {it:?}")))
        .chain(variables.iter().map(|it| format!("pass on the variable {it:?}")))
        .collect()
}

type Set = BTreeSet<String>;

fn combine(left: &Grants, right: &Grants, operation: fn(&Set, &Set) -> Set) -> Grants {
    let apply = |left: &[String], right: &[String]| {
        let [left, right] = [left, right].map(|entries| entries.iter().cloned().collect());
        operation(&left, &right).into_iter().collect()
    };
    Grants {
        read: apply(&left.read, &right.read),
        read_settings: apply(&left.read_settings, &right.read_settings),
        programs: apply(&left.programs, &right.programs),
        variables: apply(&left.variables, &right.variables),
    }
}
