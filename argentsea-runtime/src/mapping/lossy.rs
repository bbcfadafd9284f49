//! Which types can read a stored value without keeping all of it.

use super::{Layout, Role, Shape};

impl Role {
    pub(crate) const fn is_lossy(&self) -> bool {
        match self {
            Self::Value(kind)
            | Self::Children {
                row: Layout::Scalar(kind),
                ..
            } => kind.is_lossy(),
            Self::Flatten { shape, .. }
            | Self::Children {
                row: Layout::Model(shape),
                ..
            } => shape.is_lossy(),
        }
    }
}

impl Shape {
    pub(crate) const fn is_lossy(&self) -> bool {
        let mut rest = self.templates;
        while let [field, tail @ ..] = rest {
            if field.role.is_lossy() {
                return true;
            }
            rest = tail;
        }
        false
    }
}
