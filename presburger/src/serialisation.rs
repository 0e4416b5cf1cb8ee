//! With the feature `serde`, every value is serialised as a string in isl's notation.

use alloc::string::String;
use core::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Aff, BasicMap, BasicSet, Int, Map, MultiAff, MultiPwAff, MultiUnionPwAff, MultiVal, Point,
    PwAff, PwMultiAff, RationalMap, RationalSet, Set, Space, UnionMap, UnionPwAff, UnionPwMultiAff,
    UnionSet, Val,
};

macro_rules! as_text {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
            }
        }
    )*};
}
as_text!(Int, Space, Point, BasicSet, BasicMap, Set, Map, UnionSet, UnionMap);
as_text!(Aff, MultiAff, PwAff, PwMultiAff, UnionPwAff, UnionPwMultiAff);
as_text!(MultiVal, MultiPwAff, MultiUnionPwAff, Val, RationalSet, RationalMap);

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use alloc::vec::Vec;

    use crate::Map;

    #[test]
    fn values_travel_as_text_and_bad_text_is_an_error() {
        let json = r#"["[n] -> { S[i] -> A[i + 1] : i < n }"]"#;
        let maps: Vec<Map> = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&maps).unwrap(), json);
        let error = serde_json::from_str::<Map>(r#""{ S[i] -> A[j + 1] }""#).unwrap_err();
        assert!(error.to_string().starts_with("1:13: "), "{error}");
    }
}
