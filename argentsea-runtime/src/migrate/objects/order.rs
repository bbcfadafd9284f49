//! The order of a table's columns, which their ids give.

use super::snapshot::{Object, Part};

impl Part {
    /// Stands for the order in a finding. No object has such a part.
    pub fn order() -> Self {
        Self {
            kind: "order of columns".into(),
            name: String::new(),
            aspect: String::new(),
        }
    }
}

impl Object {
    pub fn columns(&self) -> Vec<String> {
        let is_column = |part: &Part| part.kind == "column" && part.aspect.is_empty();
        let mut columns = Vec::from_iter(self.parts.iter().filter(|it| is_column(it.0)));
        columns.sort_by_key(|(_, it)| it.id.parse::<u32>().ok());
        Vec::from_iter(columns.into_iter().map(|(it, _)| it.name.clone()))
    }

    /// Numbers the columns anew: those of `first` in that order, and then the others as they are.
    pub fn arrange(&mut self, first: &[String]) {
        let mut columns = self.columns();
        columns.sort_by_key(|name| first.iter().position(|it| it == name).unwrap_or(usize::MAX));
        for (part, definition) in self.parts.iter_mut().filter(|it| it.0.kind == "column") {
            if let Some(place) = columns.iter().position(|it| *it == part.name) {
                definition.id = (place + 1).to_string();
            }
        }
    }

    /// The columns that both have, in the order of each, if that differs.
    pub fn other_order(&self, other: &Self) -> Option<[String; 2]> {
        let (mut ours, mut theirs) = (self.columns(), other.columns());
        ours.retain(|it| theirs.contains(it));
        theirs.retain(|it| ours.contains(it));
        (ours != theirs).then(|| [ours.join(", "), theirs.join(", ")])
    }
}
