//! A Markdown view with a size limit. Over it, whole lines go, the least important first.

use std::cmp::Reverse;

/// How much a line matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    Background,
    Low,
    Normal,
    /// Of low priority, and the agent has not been shown it before.
    UnseenAside,
    /// Anything else that it has not been shown.
    Unseen,
    Blocking,
    /// The agent has not been shown it, and it blocks or is among its newest messages.
    Pressing,
    /// Kept even over the limit.
    Essential,
}

pub(super) struct Line {
    pub(super) weight: Weight,
    pub(super) text: String,
    /// The id of the record that it gives.
    pub(super) record: Option<String>,
}

/// A title and sections of bullets.
pub struct Page {
    title: String,
    sections: Vec<(&'static str, Vec<Line>)>,
}

impl Page {
    pub(super) fn new(title: String) -> Self {
        Self { title, sections: Vec::new() }
    }

    /// An empty heading puts the lines straight under the title.
    pub(super) fn section(&mut self, heading: &'static str, lines: impl IntoIterator<Item = Line>) {
        self.sections.push((heading, lines.into_iter().collect()));
    }

    /// The page with every line.
    pub fn whole(&self) -> String {
        self.render(|_| true, "")
    }

    /// The page in at most `limit` characters, or `None` if the whole of it fits. `rest` is the
    /// file that has all of it.
    pub fn shortened(&self, limit: usize, rest: &str) -> Option<String> {
        self.kept(limit, rest).map(|kept| self.render(|index| kept[index], rest))
    }

    /// The ids of the records that [`Self::shortened`] keeps.
    pub(crate) fn records_within(&self, limit: usize, rest: &str) -> Option<Vec<String>> {
        let kept = self.lines().zip(self.kept(limit, rest)?).filter(|(_, is_kept)| *is_kept);
        Some(kept.filter_map(|(line, _)| line.record.clone()).collect())
    }

    /// For each line, whether there is room for it. `None` if there is for all.
    fn kept(&self, limit: usize, rest: &str) -> Option<Vec<bool>> {
        let length = |text: &str| text.chars().count();
        if length(&self.whole()) <= limit {
            return None;
        }
        let mut lines: Vec<_> = self.lines().enumerate().collect();
        lines.sort_by_key(|(index, line)| Reverse((line.weight, *index)));
        let mut room = limit.saturating_sub(length(&self.render(|_| false, rest)));
        let mut kept = vec![false; lines.len()];
        for (index, line) in lines {
            let cost = length(&line.text) + "- \n".len();
            if cost > room && line.weight < Weight::Essential {
                break;
            }
            room = room.saturating_sub(cost);
            kept[index] = true;
        }
        Some(kept)
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.sections.iter().flat_map(|(_, lines)| lines)
    }

    fn render(&self, is_kept: impl Fn(usize) -> bool, rest: &str) -> String {
        let mut text = format!("# {}\n", self.title);
        let (mut index, mut left_out) = (0, 0);
        for (heading, lines) in &self.sections {
            text += &if heading.is_empty() { "\n".into() } else { format!("\n## {heading}\n") };
            let kept = lines.iter().zip(index..).filter(|(_, index)| is_kept(*index));
            let shown = kept.map(|(line, _)| text += &format!("- {}\n", line.text)).count();
            match lines.len() - shown {
                0 if lines.is_empty() => text += "- None.\n",
                0 => {}
                more => text += &format!("- ({more} more)\n"),
            }
            left_out += lines.len() - shown;
            index += lines.len();
        }
        if left_out > 0 {
            text += &format!("\n{left_out} line(s) did not fit. All of them are in {rest}.\n");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(weights: &[Weight]) -> Page {
        let mut page = Page::new("T".into());
        let line = |(n, &weight)| Line {
            weight,
            text: format!("line {n} {}", "x".repeat(90)),
            record: None,
        };
        page.section("S", weights.iter().enumerate().map(line));
        page
    }

    #[test]
    fn drops_the_lightest_and_then_the_oldest() {
        let page = page(&[Weight::Blocking, Weight::Low, Weight::Normal, Weight::Normal]);
        let text = page.shortened(300, "all.md").unwrap();
        let kept: Vec<_> = (0..4).filter(|n| text.contains(&format!("line {n} "))).collect();
        assert_eq!(kept, [0, 3]);
        assert!(
            text.len() <= 300 && text.contains("2 line(s) did not fit. All of them are in all.md.")
        );
    }

    #[test]
    fn keeps_essential_lines_over_the_limit() {
        let text = page(&[Weight::Essential; 5]).shortened(100, "all.md").unwrap();
        assert_eq!(text.matches("- line").count(), 5);
    }
}
