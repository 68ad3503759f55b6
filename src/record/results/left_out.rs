//! The values for which a result file has no key.

pub fn is_false(flag: &bool) -> bool {
    !flag
}

pub fn is_zero(count: &u64) -> bool {
    *count == 0
}
