//! What a role's logins are to be able to do, and the privileges that each of those things takes.

use std::collections::{BTreeSet, HashMap, HashSet};

use argentsea_catalog::Dialect;
use argentsea_catalog::access::{
    Access, Audience, Needs, Privilege, READER, RoutineAccess, WRITER,
};

use super::catalog::{Catalog, Kind, Link, Right};

/// A routine, a statement file, or a table that a script grants.
#[derive(Default)]
pub(super) struct Use {
    /// What follows "cannot" in a message. It is empty for a script's grant.
    pub action: String,
    /// Its name, if it is a routine that is granted only because Rust code may call it.
    pub routine: Option<String>,
    /// The privilege that the scripts give or leave, unless it is a statement file.
    pub own: Option<Right>,
    pub rights: BTreeSet<Right>,
    /// The schemas of its search paths, in which it may find types, operators or extensions' functions.
    pub searched: BTreeSet<Right>,
    may_write: bool,
}

/// As whom the server reaches an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum As {
    /// The login, which needs the privilege.
    Login,
    /// The login, but with no check: a trigger, or a table behind a view.
    Unchecked,
    /// The owner of a routine that is running.
    Owner,
}

/// Which of the routines that the scripts leave open are called.
#[derive(Clone, Copy)]
pub(super) enum Called<'a> {
    All,
    /// Those that the Rust code names, and these.
    NamedAnd(&'a BTreeSet<String>),
}

/// The scripts' code, matched with the server's objects.
pub(super) struct Code<'a> {
    called: Called<'a>,
    access: &'a Access,
    catalog: &'a Catalog,
    /// For each of `access.routines`, its place in the catalog.
    places: Vec<Option<usize>>,
    by_place: HashMap<usize, &'a RoutineAccess>,
}

struct Walk<'a> {
    code: &'a Code<'a>,
    pending: Vec<(Right, As)>,
    found: Use,
}

impl<'a> Code<'a> {
    pub fn new(access: &'a Access, catalog: &'a Catalog, called: Called<'a>) -> Self {
        let places = Vec::from_iter(access.routines.iter().map(|it| catalog.routine(it)));
        let pairs = places.iter().zip(&access.routines);
        let by_place = pairs.filter_map(|(place, routine)| Some(((*place)?, routine)));
        Self {
            by_place: by_place.collect(),
            called,
            access,
            catalog,
            places,
        }
    }

    fn routines(&self) -> impl Iterator<Item = (usize, &'a RoutineAccess)> {
        let pairs = self.places.iter().zip(&self.access.routines);
        pairs.filter_map(|(place, routine)| Some(((*place)?, routine)))
    }

    /// The routines that PostgreSQL's default, and no script, opens to `PUBLIC`.
    pub fn open_by_default(&self) -> impl Iterator<Item = usize> {
        let is_open = |(place, routine): &(usize, &RoutineAccess)| {
            self.catalog.dialect == Dialect::Postgres
                && routine.audience == Audience::Application
                && !self.catalog.objects[*place].is_of_extension
        };
        self.routines().filter(is_open).map(|(place, _)| place)
    }

    /// `is_open` says whether the server agrees that a privilege is given or left. It is asked only
    /// if the scripts may have revoked one unseen.
    pub fn uses(&self, role: &str, is_open: impl Fn(Right) -> bool) -> Vec<Use> {
        let catalog = self.catalog;
        let may = |it: &Use| role == WRITER || (role == READER && !it.may_write);
        let (mut uses, mut granted) = (Vec::new(), Vec::new());
        for (place, routine) in self.routines() {
            let object = &catalog.objects[place];
            let is_granted = routine.roles.iter().any(|it| it == role);
            let (name, is_open) = (
                routine.name.to_string(),
                routine.audience != Audience::Nobody,
            );
            let is_due = is_granted || (is_open && (routine.is_provided || object.is_implied));
            let is_called = match self.called {
                Called::All => true,
                Called::NamedAnd(others) => routine.is_named || others.contains(&name),
            };
            if object.kind == Kind::Trigger || !(is_due || (is_open && is_called)) {
                continue;
            }
            let mut walk = self.walk(format!("run {}", object.title()));
            walk.found.routine = Some(name).filter(|_| !is_due);
            walk.found.own = Some((place, object.call()));
            walk.by_name((place, object.call()), As::Login);
            walk.needs(&routine.signature, |_| As::Login, true);
            match walk.finish() {
                found if may(&found) => uses.push(found),
                found if is_granted => granted.push(found),
                _ => {}
            }
        }
        for (name, needs) in &self.access.statements {
            let mut walk = self.walk(format!("run the statement file `{name}`"));
            walk.needs(needs, |_| As::Login, true);
            uses.extend(Some(walk.finish()).filter(may));
        }
        for grant in self.access.grants.iter().filter(|it| it.role == role) {
            let place = catalog.find(&grant.on, grant.privilege, &[]);
            if let Some(place) = place.filter(|&it| catalog.objects[it].takes(grant.privilege)) {
                let right = (place, grant.privilege);
                let mut walk = self.walk(String::new());
                walk.found.own = Some(right);
                walk.by_name(right, As::Login);
                granted.push(walk.finish());
            }
        }
        // Only a script's own `GRANT` lets another login than the writer write.
        for found in granted.iter_mut().filter(|_| role != WRITER) {
            let own = found.own;
            (found.rights).retain(|&right| Some(right) == own || !is_write(catalog, right));
        }
        uses.extend(granted);
        uses.retain(|it| !self.access.unread_revokes || it.own.is_none_or(&is_open));
        uses
    }

    fn walk(&self, action: String) -> Walk<'_> {
        Walk {
            code: self,
            pending: Vec::new(),
            found: Use {
                action,
                ..Use::default()
            },
        }
    }
}

fn is_write(catalog: &Catalog, (place, privilege): Right) -> bool {
    match privilege {
        Privilege::Usage => catalog.objects[place].kind == Kind::Sequence,
        Privilege::Execute | Privilege::Select => false,
        _ => true,
    }
}

impl Walk<'_> {
    /// Looking a name up takes `USAGE` on its schema.
    fn by_name(&mut self, right: Right, who: As) {
        let catalog = self.code.catalog;
        let schema = catalog.schema(&catalog.objects[right.0].schema);
        (self.pending).extend(schema.map(|it| ((it, Privilege::Usage), who)));
        self.pending.push((right, who));
    }

    fn needs(&mut self, needs: &Needs, who: impl Fn(Right) -> As, is_login: bool) {
        let Code {
            catalog, places, ..
        } = self.code;
        let objects = needs.objects.iter().filter_map(|(privilege, name)| {
            Some((
                catalog.find(name, *privilege, &needs.search_path)?,
                *privilege,
            ))
        });
        let calls = needs.calls.iter().filter_map(|&index| *places.get(index)?);
        for right in objects.chain(calls.map(|it| (it, catalog.objects[it].call()))) {
            self.by_name(right, who(right));
        }
        if is_login {
            let usage = |name: &String| Some((catalog.schema(name)?, Privilege::Usage));
            (self.found.rights).extend(needs.qualifiers.iter().filter_map(usage));
            (self.found.searched).extend(needs.search_path.iter().filter_map(usage));
        }
    }

    fn finish(mut self) -> Use {
        let catalog = self.code.catalog;
        let mut seen = HashSet::new();
        while let Some((right, who)) = self.pending.pop() {
            if !seen.insert((right, who)) {
                continue;
            }
            let object = &catalog.objects[right.0];
            self.found.may_write |= is_write(catalog, right);
            if who == As::Login && object.takes(right.1) {
                self.found.rights.insert(right);
            }
            for &(next, link) in catalog.links.get(&right).into_iter().flatten() {
                let who = match (link, who) {
                    (Link::Deferred, _) => As::Unchecked,
                    (_, As::Owner) => As::Owner,
                    (Link::Fired, _) => As::Unchecked,
                    (Link::Checked, _) => As::Login,
                };
                self.pending.push((next, who));
            }
            if object.is_routine() {
                self.body(right.0, who);
            }
        }
        self.found
    }

    fn body(&mut self, place: usize, who: As) {
        let (catalog, routine) = (self.code.catalog, self.code.by_place.get(&place));
        let object = &catalog.objects[place];
        // SQL Server checks nothing between objects of one owner, except for DDL and `TRUNCATE`.
        let has_chain = catalog.dialect == Dialect::SqlServer;
        // Its dynamic SQL and unknown calls are not stopped by the login's lack of privileges.
        if object.runs_as_owner || has_chain {
            self.found.may_write |= !routine.is_some_and(|it| it.read_only);
        }
        let Some(routine) = routine else { return };
        let is_owner = who == As::Owner || object.runs_as_owner;
        let who = |(other, privilege): Right| {
            let is_same_owner = catalog.objects[other].owner == object.owner;
            match has_chain && is_same_owner && privilege != Privilege::Alter {
                _ if is_owner => As::Owner,
                true => As::Unchecked,
                false => As::Login,
            }
        };
        self.needs(&routine.needs, who, !is_owner);
    }
}
