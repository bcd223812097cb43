//! The command that goes on with a launch which stopped.

/// The command as it was `typed`, ready for a `--start-wave`. Every flag that limits or redirects
/// spending must survive, so only those that choose the first wave are taken out.
pub(super) fn command(mut typed: impl Iterator<Item = String>) -> Option<String> {
    let mut kept = Vec::new();
    while let Some(word) = typed.next() {
        match word.as_str() {
            "--start-wave" => drop(typed.next()),
            "--" | "--auto-next" => {}
            _ if word.starts_with("--start-wave=") => {}
            // The only value that may look like a flag.
            "--coordination-note" => kept.extend([word].into_iter().chain(typed.next())),
            _ => kept.push(word),
        }
    }
    shlex::try_join(kept.iter().map(String::as_str)).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_choice_of_the_first_wave_is_taken_out() {
        for (typed, kept) in [
            ("wave launch --start-wave 1 --end-wave 5", "wave launch --end-wave 5"),
            ("wave launch --start-wave=1 --lane ops", "wave launch --lane ops"),
            ("wave --repo-root 'a b' launch --auto-next", "wave --repo-root 'a b' launch"),
            (
                "wave launch -- --coordination-note --auto-next",
                "wave launch --coordination-note --auto-next",
            ),
        ] {
            let command = super::command(shlex::split(typed).unwrap().into_iter());
            assert_eq!(command.as_deref(), Some(kept));
        }
    }
}
