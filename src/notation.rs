//! Text in isl's notation that may be sets or maps.

use motzkin_presburger::{Error, Result, UnionMap, UnionSet};

pub enum SetOrMap {
    Set(UnionSet),
    Map(UnionMap),
}

/// `{ }` is read as a set. If the text is neither, the reading that gets further says why, since
/// that is likelier to be the one that was meant.
pub fn read(text: &str) -> Result<SetOrMap> {
    let reach = |error: &Error| match error {
        Error::Parse { line, column, .. } => (*line, *column),
        _ => (usize::MAX, 0),
    };
    text.parse().map(SetOrMap::Set).or_else(|as_set| {
        let further = |as_map| if reach(&as_map) > reach(&as_set) { as_map } else { as_set };
        text.parse().map(SetOrMap::Map).map_err(further)
    })
}
