//! A value that was read as an `other` variant is written back, or the write is refused.

use argentsea::{Call, GrainState, Json, Model, Persistent, SqlValue, Storage};
use conformance::{Backend, Db, on_every_backend};
use serde::{Deserialize, Serialize};

use super::{assert_refused, common, load};

on_every_backend![
    unknown_values_stay_through_other_changes,
    children_take_theirs_along,
    a_copy_or_a_doubtful_change_is_refused,
    a_copy_over_another_unknown_value_is_refused,
    a_known_variant_or_a_discard_replaces_one,
    the_variant_is_deliberate_until_it_has_stood_in;
    needing_sql:
    calls_and_bulk_loads_refuse_a_copy,
];

/// The tests run in one process, and read only `Gold` as its `other` variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, SqlValue)]
enum Plan {
    #[default]
    Free,
    #[argentsea(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, SqlValue)]
#[repr(i16)]
enum Rank {
    Low = 1,
    #[default]
    #[argentsea(other)]
    Unknown = -1,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Notes {
    n: i32,
}

macro_rules! team {
    ($team:ident, $site:ident, $seat:ident, $plan:ty, $rank:ty, $notes:ty) => {
        #[derive(Clone, Debug, GrainState, PartialEq)]
        #[argentsea(
            read = "ws.read_team_v1",
            write = "ws.write_team_v1",
            clear = "ws.clear_team_v1"
        )]
        #[argentsea(postgres(param_prefix = "p_"), name = "team")]
        struct $team {
            #[argentsea(key)]
            id: i32,
            visits: i32,
            plan: $plan,
            spare: Option<$plan>,
            rank: $rank,
            #[argentsea(sqlserver(skip))]
            history: Vec<$plan>,
            #[argentsea(flatten, prefix = "home_")]
            home: Option<$site>,
            #[argentsea(flatten, prefix = "away_")]
            away: Option<$site>,
            #[argentsea(children)]
            seats: Vec<$seat>,
        }

        #[derive(Clone, Debug, Model, PartialEq)]
        struct $site {
            name: String,
            plan: $plan,
        }

        #[derive(Clone, Debug, Model, PartialEq)]
        struct $seat {
            name: String,
            plan: $plan,
            notes: Option<$notes>,
        }
    };
}
team!(Team, Site, Seat, Plan, Rank, Json<Notes>);
team!(Newer, NewerSite, NewerSeat, String, i16, String);

type Change = fn(&mut Team);

/// Each seat is `name:plan`, and has notes with an unknown member if a `+` follows.
fn seats(text: &str) -> Vec<NewerSeat> {
    let seat = |text: &str| {
        let (name, plan) = text.split_once(':').unwrap();
        NewerSeat {
            name: name.into(),
            plan: plan.trim_end_matches('+').into(),
            notes: plan.ends_with('+').then(|| r#"{ "n": 1, "x": 2 }"#.into()),
        }
    };
    text.split(' ').map(seat).collect()
}

fn free_seat() -> Seat {
    Seat {
        name: "new".into(),
        plan: Plan::Free,
        notes: None,
    }
}

async fn newer(storage: &Storage) -> Newer {
    load(storage, 1).await.into_state()
}

/// Stores a record with unknown values everywhere, and loads it as the older struct.
async fn team_with(storage: &Storage, stored_seats: &str) -> Persistent<Team> {
    let site = |name: &str, plan: &str| {
        Some(NewerSite {
            name: name.into(),
            plan: plan.into(),
        })
    };
    let mut handle = load::<Newer>(storage, 1).await;
    *handle.state_mut() = Newer {
        id: 1,
        visits: 0,
        plan: "Gold".into(),
        spare: None,
        rank: 7,
        history: vec!["Gold".into(), "Free".into()],
        home: site("Oslo", "Gold"),
        away: site("Rome", "Gold"),
        seats: seats(stored_seats),
    };
    handle.write().await.unwrap();
    load(storage, 1).await
}

async fn unknown_values_stay_through_other_changes(backend: Backend) {
    let storage = common(&backend);
    let mut team = team_with(&storage, "a:Gold+ b:Gold d:Gold d:Gold d:Free").await;
    assert_eq!(
        (team.state().plan, team.state().rank),
        (Plan::Unknown, Rank::Unknown)
    );
    let mut expected = newer(&storage).await;
    for visits in 1..3 {
        team.state_mut().spare = Some(Plan::Unknown);
        assert_refused(team.write().await, &["`spare`"]);
        team.state_mut().spare = None;

        (team.state_mut().visits, expected.visits) = (visits, visits);
        team.state_mut().home.as_mut().unwrap().name += "!";
        expected.home.as_mut().unwrap().name += "!";
        team.state_mut().history.reverse();
        expected.history.reverse();
        team.write().await.unwrap();
        assert_eq!(newer(&storage).await, expected);
    }
}

async fn children_take_theirs_along(backend: Backend) {
    let cases: [(&str, Change, &str); _] = [
        (
            "a:Gold+ b:Gold c:Free",
            |it| it.seats.reverse(),
            "c:Free b:Gold a:Gold+",
        ),
        (
            "a:Gold+ b:Gold",
            |it| it.seats.insert(0, free_seat()),
            "new:Free a:Gold+ b:Gold",
        ),
        ("a:Gold+ b:Gold", |it| drop(it.seats.remove(0)), "b:Gold"),
        (
            "a:Gold+ b:Gold",
            |it| it.seats[0].name = "z".into(),
            "z:Gold+ b:Gold",
        ),
        (
            "a:Gold b:Gold",
            |it| it.seats[0].plan = Plan::Free,
            "a:Free b:Gold",
        ),
        (
            "a:Gold b:Gold",
            |it| it.seats[0] = free_seat(),
            "new:Free b:Gold",
        ),
        (
            "a:Gold a:Gold",
            |it| it.seats = vec![free_seat()],
            "new:Free",
        ),
        ("a:Gold a:Gold", |it| it.seats.truncate(1), "a:Gold"),
    ];
    let storage = common(&backend);
    for (stored, change, expected) in cases {
        let mut team = team_with(&storage, stored).await;
        change(team.state_mut());
        team.write()
            .await
            .unwrap_or_else(|error| panic!("{expected}: {error}"));
        assert_eq!(newer(&storage).await.seats, seats(expected));
    }

    let mut team = team_with(&storage, "a:Gold+ b:Gold").await;
    team.state_mut().seats[0].notes.as_mut().unwrap().n = 5;
    team.state_mut().seats.reverse();
    team.write().await.unwrap();
    assert_eq!(
        newer(&storage).await.seats[1].notes.as_deref(),
        Some(r#"{"n":5,"x":2}"#)
    );
}

async fn a_copy_or_a_doubtful_change_is_refused(backend: Backend) {
    let cases: [(&str, Change, &str); _] = [
        ("a:Free", |it| it.spare = Some(it.plan), "`spare`"),
        ("a:Free", |it| it.seats[0].plan = it.plan, "`seats.plan`"),
        (
            "a:Gold",
            |it| it.seats.push(it.seats[0].clone()),
            "`seats.plan`",
        ),
        ("a:Unknown", |it| it.seats[0].plan = it.plan, "`seats.plan`"),
        (
            "a:Gold b:Gold",
            |it| it.seats.iter_mut().for_each(|it| it.name += "!"),
            "`seats.plan`",
        ),
    ];
    let storage = common(&backend);
    for (stored, change, field) in cases {
        let mut team = team_with(&storage, stored).await;
        let before = newer(&storage).await;
        change(team.state_mut());
        let message = assert_refused(team.write().await, &[field, "`Team`", "`Unknown(String)`"]);
        assert!(!message.contains("Gold"), "{message}");
        assert_eq!(newer(&storage).await, before);
    }

    // The `other` variant that a new record starts with is no copy, unless the state was changed.
    let (mut other, team) = (
        load::<Team>(&storage, 2).await,
        load::<Team>(&storage, 1).await,
    );
    other.write().await.unwrap();
    assert_eq!(load::<Newer>(&storage, 2).await.state().rank, -1);
    for mut other in [other, load(&storage, 3).await] {
        other.state_mut().rank = team.state().rank;
        assert_refused(other.write().await, &["`rank`", "`Unknown(String)`"]);
        other.state_mut().plan = team.state().plan;
        assert_refused(other.write().await, &["`plan`"]);
    }
}

async fn a_copy_over_another_unknown_value_is_refused(backend: Backend) {
    #[derive(Clone, Copy, Debug, Default, PartialEq, SqlValue)]
    enum Metal {
        #[default]
        Free,
        #[argentsea(other)]
        Unknown,
    }
    #[derive(Clone, Debug, Default, PartialEq, SqlValue)]
    enum Carried {
        #[default]
        Free,
        #[argentsea(other)]
        Unknown(String),
    }
    team!(Older, OlderSite, OlderSeat, Metal, i16, String);
    team!(Carrying, CarryingSite, CarryingSeat, Carried, i16, String);

    let storage = common(&backend);
    for (id, plan, stored_seats) in [
        (1, "Gold", "a:Tin a:Lead"),
        (2, "Silver", "a:Free"),
        (3, "Free", "a:Tin"),
    ] {
        let mut handle = load::<Newer>(&storage, id).await;
        (handle.state_mut().plan, handle.state_mut().seats) = (plan.into(), seats(stored_seats));
        handle.write().await.unwrap();
    }
    let gold = load::<Older>(&storage, 1).await.state().plan;
    type Edit<'a> = &'a dyn Fn(&mut Older);
    let cases: [(i32, Edit<'_>, &str); _] = [
        (1, &|it| it.plan = it.seats[0].plan, "`plan`"),
        (
            1,
            &|it| (it.plan, it.seats[1].plan) = (Metal::Free, it.seats[0].plan),
            "`seats.plan`",
        ),
        (2, &|it| it.plan = gold, "`plan`"),
        (3, &|it| it.seats[0].plan = gold, "`seats.plan`"),
    ];
    for (id, change, field) in cases {
        let before = load::<Newer>(&storage, id).await.into_state();
        let mut older = load::<Older>(&storage, id).await;
        older.write().await.unwrap();
        change(older.state_mut());
        assert_refused(
            older.write().await,
            &[field, "`Older`", "`Unknown(String)`"],
        );
        assert_eq!(*load::<Newer>(&storage, id).await.state(), before);
    }

    let mut older = load::<Older>(&storage, 3).await;
    older.state_mut().seats[0].plan = Metal::Free;
    older.write().await.unwrap();

    let mut carrying = load::<Carrying>(&storage, 2).await;
    carrying.state_mut().plan = load::<Carrying>(&storage, 1).await.into_state().plan;
    carrying.write().await.unwrap();
    assert_eq!(load::<Newer>(&storage, 2).await.state().plan, "Gold");
}

async fn a_known_variant_or_a_discard_replaces_one(backend: Backend) {
    let storage = common(&backend);
    let mut team = team_with(&storage, "a:Gold").await;
    team.state_mut().rank = Rank::Low;
    team.write().await.unwrap();
    let stored = newer(&storage).await;
    assert_eq!((stored.rank, &*stored.plan), (1, "Gold"));

    team.discard_unknown();
    for _ in 0..2 {
        team.write().await.unwrap();
        let stored = newer(&storage).await;
        assert_eq!(
            (&*stored.plan, stored.seats),
            ("Unknown", seats("a:Unknown"))
        );
    }
}

async fn the_variant_is_deliberate_until_it_has_stood_in(backend: Backend) {
    /// No test stores a value that it does not know.
    #[derive(Debug, PartialEq, SqlValue)]
    enum Colour {
        #[argentsea(other)]
        Unknown,
    }
    #[derive(GrainState)]
    #[argentsea(
        read = "ws.read_paper_v1",
        write = "ws.write_paper_v1",
        clear = "ws.clear_paper_v1"
    )]
    #[argentsea(postgres(param_prefix = "p_"))]
    struct Painted {
        #[argentsea(key)]
        id: i32,
        visits: i32,
        parsed: Option<String>,
        exact: Option<Colour>,
    }
    for id in 1..3 {
        let mut paper = load::<Painted>(&common(&backend), id).await;
        paper.state_mut().exact = Some(Colour::Unknown);
        paper.write().await.unwrap();
        paper.reload().await.unwrap();
        assert_eq!(paper.state().exact, Some(Colour::Unknown));
    }
}

async fn calls_and_bulk_loads_refuse_a_copy(backend: Backend) {
    #[derive(Model)]
    struct Row {
        id: i32,
        visits: i32,
        parsed: Option<String>,
        exact: Plan,
    }
    #[derive(Call)]
    #[argentsea(routine = "ws.write_paper_v1", postgres(param_prefix = "p_"))]
    struct Write {
        #[argentsea(flatten)]
        row: Row,
    }
    #[derive(Call)]
    #[argentsea(routine = "ws.count_papers_v1", postgres(param_prefix = "p_"), returns = i64)]
    struct Count {
        exact: Plan,
    }
    let exact = team_with(&common(&backend), "a:Free").await.state().plan;
    let row = || Row {
        id: 1,
        visits: 0,
        parsed: None,
        exact,
    };
    let db = backend.client().database("Common").unwrap().writer();
    let cause = &["xact`", "`Unknown(String)`"];
    assert_refused(db.execute(&Write { row: row() }).await, cause);
    assert_refused(db.bulk_insert("ws.paper", &[row()]).await.map(drop), cause);
    assert_eq!(backend.count(Db::Common, "ws.paper").await, 0);
    assert_eq!(db.query(&Count { exact }).await.unwrap(), 0);
}

/// How the routines that 0.1 generated treat children once their enum has grown: they match each
/// by the values that the older struct sees, and refuse where that leaves an unknown one over.
const WRITE_AS_0_1_DID: &str = "
    ALTER FUNCTION ws.write_team_v1 RENAME TO write_team_plainly;
    CREATE FUNCTION ws.write_team_v1(
        p_id integer, p_visits integer, p_plan text, p_spare text, p_rank smallint, p_history text[],
        p_home_name text, p_home_plan text, p_away_name text, p_away_plan text,
        p_seats_name text[], p_seats_plan text[], p_seats_notes json[])
    RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        IF EXISTS (
            SELECT 1 FROM (
                SELECT SUM(had) AS had, SUM(sent) AS sent, MAX(newer) AS newer
                FROM (
                    SELECT name, CASE WHEN plan NOT IN ('Free', 'Unknown') THEN 'Unknown' ELSE plan END AS seen,
                           1 AS had, 0 AS sent, CASE WHEN plan NOT IN ('Free', 'Unknown') THEN 1 ELSE 0 END AS newer
                    FROM ws.seat WHERE id = p_id
                    UNION ALL
                    SELECT n.name, n.plan, 0, 1, 0 FROM unnest(p_seats_name, p_seats_plan) AS n (name, plan)) AS children
                GROUP BY name, seen) AS alike
            HAVING MAX(CASE WHEN sent < had THEN newer END) = 1
               AND MAX(CASE WHEN sent > had THEN 1 WHEN sent > 0 AND sent < had THEN newer END) = 1)
        THEN
            RAISE 'version 1 cannot change a row of ws.seat that holds values which it does not know';
        END IF;
        PERFORM ws.write_team_plainly(
            p_id, p_visits, p_plan, p_spare, p_rank, p_history, p_home_name, p_home_plan, p_away_name, p_away_plan,
            p_seats_name,
            ARRAY(
                SELECT CASE WHEN n.plan = 'Unknown' AND c.plan NOT IN ('Free', 'Unknown') THEN c.plan ELSE n.plan END
                FROM unnest(p_seats_name, p_seats_plan) WITH ORDINALITY AS n (name, plan, ordinal)
                LEFT JOIN ws.seat AS c ON c.id = p_id AND c.name = n.name ORDER BY n.ordinal),
            p_seats_notes);
    END
    $$";

#[tokio::test]
async fn routines_that_keep_variants_themselves_still_take_writes() {
    let backend = Backend::postgres();
    let storage = common(&backend);
    let mut team = team_with(&storage, "a:Gold+ b:Gold").await;
    backend.execute(Db::Common, WRITE_AS_0_1_DID).await;
    for expected in ["b:Gold a:Gold+", "a:Gold+ b:Gold"] {
        team.state_mut().seats.reverse();
        team.write().await.unwrap();
        let stored = newer(&storage).await;
        assert_eq!((&*stored.plan, stored.seats), ("Gold", seats(expected)));
    }
    team.state_mut().seats[1].name = "z".into();
    assert_refused(team.write().await, &["which it does not know"]);
}
