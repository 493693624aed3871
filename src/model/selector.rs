//! Which arguments of a call a table's row means.

use schemars::JsonSchema;
use serde::Deserialize;

/// Selectors separated by spaces, such as `0:dest ?1..`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Selectors(Vec<Selector>);

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub(crate) shape: Shape,
    pub(crate) place: Place,
    /// Takes every second or third of the values.
    pub(crate) step: usize,
    pub(crate) keywords: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    One,
    /// `*`: the elements of a collection, or the keys of a map.
    Each,
    /// `?`: either.
    Either,
    /// `~`: either, passing over arguments that cannot be keys, such as counts and options.
    KeyLike,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    At(usize),
    /// `N..`, or `N..-M` to leave out the last M.
    From {
        first: usize,
        less: usize,
    },
    /// `n@N`: that argument says how many of the following ones are meant.
    Counted(usize),
    Last,
    /// What the receiver carries.
    This,
    /// The method's own name, as the first of a command's words.
    Name,
    /// `-`: only by keyword.
    Keyword,
}

impl Selectors {
    pub(crate) fn iter(&self) -> std::slice::Iter<'_, Selector> {
        self.0.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether each value is an argument of its own, and not an element or something that the receiver carries.
    pub(super) fn are_plain_arguments(&self) -> bool {
        self.0.iter().all(|own| own.shape == Shape::One && matches!(own.place, Place::At(_) | Place::From { .. }))
    }

    pub(crate) fn may_select_many(&self) -> bool {
        let is_one = |only: &Selector| only.shape == Shape::One && matches!(only.place, Place::At(_) | Place::This);
        self.0.len() > 1 || !self.0.iter().all(is_one)
    }
}

impl TryFrom<String> for Selectors {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let selector =
            |word| parse(word).ok_or_else(|| format!("`{word}` is not a selector, such as `0`, `*1` or `?1..`"));
        text.split_whitespace().map(selector).collect::<Result<_, _>>().map(Self)
    }
}

fn parse(word: &str) -> Option<Selector> {
    let (shape, word) = match word.split_at_checked(1)? {
        ("*", rest) => (Shape::Each, rest),
        ("?", rest) => (Shape::Either, rest),
        ("~", rest) => (Shape::KeyLike, rest),
        _ => (Shape::One, word),
    };
    let mut names = word.split(':');
    let position = names.next()?;
    let (position, step) = position.split_once('/').unwrap_or((position, "1"));
    let place = match (position, position.split_once(".."), position.strip_prefix("n@")) {
        ("this", ..) => Place::This,
        ("last", ..) => Place::Last,
        ("name", ..) => Place::Name,
        ("-", ..) => Place::Keyword,
        (_, Some((first, "")), _) => Place::From { first: first.parse().ok()?, less: 0 },
        (_, Some((first, end)), _) => {
            Place::From { first: first.parse().ok()?, less: end.strip_prefix('-')?.parse().ok()? }
        }
        (_, _, Some(count)) => Place::Counted(count.parse().ok()?),
        _ => Place::At(position.parse().ok()?),
    };
    let step = step.parse().ok().filter(|step| *step > 0)?;
    Some(Selector { shape, place, step, keywords: names.map(str::to_owned).collect() })
}
