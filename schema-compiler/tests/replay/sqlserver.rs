use argentsea_catalog::Dialect::SqlServer;
use argentsea_catalog::{Base, Mode, Results, Size};

use crate::{SQLSERVER_HISTORY, compile, names, routine, shape};

#[test]
fn routines_follow_guards_renames_and_drops() {
    let schema = compile(SqlServer, SQLSERVER_HISTORY).unwrap();
    assert_eq!(
        names(&schema),
        ["shop.Place", "Shop.Final", "dbo.Price", "dbo.Parts"]
    );
    assert!(schema.warnings.is_empty(), "{:?}", schema.warnings);

    let params = &routine(&schema, "Place").params;
    let summary = params.iter().map(|param| {
        (
            param.name.as_deref().unwrap(),
            param.ty.base,
            param.mode,
            param.has_default,
        )
    });
    assert_eq!(
        Vec::from_iter(summary),
        [
            ("Lines", Base::Table, Mode::In, false),
            ("Fee", Base::Money, Mode::In, true),
            ("Id", Base::Int, Mode::InOut, true)
        ]
    );
    assert_eq!(
        shape(&params[0].ty.columns),
        "No int!, Amount decimal(9,2)!, Note sysname?"
    );
    assert!(params[0].ty.columns[0].has_default);
    let Results::Known(sets) = &routine(&schema, "Parts").results else {
        panic!()
    };
    assert_eq!(shape(&sets[0].columns), "Part char(2)!, Size int?");
}

#[test]
fn tables_follow_changes_in_any_order() {
    let schema = compile(SqlServer, SQLSERVER_HISTORY).unwrap();
    let mut columns = schema.relations[0].columns.clone().unwrap();
    assert_eq!(columns.remove(4).name.as_deref(), Some("Twice"));
    assert_eq!(
        shape(&columns),
        "Id int!, La]bel nvarchar(40)!, Code Shop.Code?, Parent int?, Mass float(10)?, Made datetime!"
    );
    assert_eq!(
        (columns[2].ty.base, columns[2].ty.size),
        (Base::VarChar, Size::Len(8))
    );
    assert_eq!(columns[4].ty.base, Base::Real);
}

#[test]
fn sizes_that_are_left_out_are_the_servers() {
    let script = "CREATE PROC p @a varchar, @b nvarchar(max), @c sysname, @d decimal, @e datetime2, @f image AS";
    let schema = compile(SqlServer, script).unwrap();
    assert_eq!(
        Vec::from_iter(schema.routines[0].params.iter().map(|param| param.ty.size)),
        [
            Size::Len(1),
            Size::Any,
            Size::Len(128),
            Size::Digits(18, 0),
            Size::Fraction(7),
            Size::Any
        ]
    );
}
