//! Refusing ranks that were started with different settings.

use comm::Group;
use record::failure::{Failure, Result};
use serde_json::Value;

/// Collective.
pub fn agree(group: &dyn Group, task: Result<Value>) -> Result<()> {
    let task = group.agree(task)?;
    let first = group.broadcast(0, &task)?;
    let difference = difference("the command", &first, &task).map(|(setting, theirs, ours)| {
        Failure::new(format!(
            "the ranks were started with different settings: {setting} is {theirs} on rank 0 and \
             {ours} on rank {}; give every rank the same arguments",
            group.rank()
        ))
    });
    group.agree(difference.map_or(Ok(()), Err))
}

/// The innermost named value that differs, and its two forms.
fn difference(name: &str, left: &Value, right: &Value) -> Option<(String, String, String)> {
    let inner = match (left, right) {
        _ if left == right => return None,
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).find_map(|key| difference(key, &left[key], &right[key]))
        }
        (Value::Array(a), Value::Array(b)) if a.first().is_some_and(Value::is_object) => {
            a.iter().zip(b).find_map(|(a, b)| difference(name, a, b))
        }
        _ => None,
    };
    let brief = |value: &Value| match value {
        Value::Null => "not set".to_owned(),
        Value::Array(items) if items.iter().all(Value::is_number) && items.len() > 4 => {
            format!("{} to {} ({} values)", items[0], items[items.len() - 1], items.len())
        }
        Value::Array(items) if items.iter().any(Value::is_object) => "set".to_owned(),
        Value::Object(_) => "set".to_owned(),
        value => value.to_string(),
    };
    inner.or_else(|| Some((name.to_owned(), brief(left), brief(right))))
}
