//! Tells the shell commands through which an agent speaks from those that only show it things.

/// Whether the output of this shell command is the agent's own statement.
///
/// That holds for `echo`, `printf` and `wave signal`, also inside a wrapper such as `bash -lc`.
/// It does not hold for `wave signal scan`, which reports on some other log.
pub fn is_signal_command(command: &str) -> bool {
    let script = unwrap_shell(command).unwrap_or(command);
    let prints = matches!(script.split_whitespace().next(), Some("echo" | "printf"));
    let signals = |(at, call): (usize, &str)| {
        script[at + call.len()..].split_whitespace().next() != Some("scan")
    };
    prints || script.match_indices("wave signal ").any(signals)
}

/// The script of `<shell> <options ending in c> <script>`, without its opening quote.
fn unwrap_shell(command: &str) -> Option<&str> {
    let (program, mut rest) = first_word(command)?;
    let shell = program.rsplit('/').next()?;
    if !matches!(shell, "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish") {
        return None;
    }
    loop {
        let (option, script) = first_word(rest).filter(|(word, _)| word.starts_with('-'))?;
        if !option.starts_with("--") && option.contains('c') {
            let script = script.trim_start();
            return Some(script.strip_prefix(['"', '\'']).unwrap_or(script));
        }
        rest = script;
    }
}

fn first_word(text: &str) -> Option<(&str, &str)> {
    text.trim_start().split_once(char::is_whitespace)
}
