//! Times what `build.rs` does, on generated scripts of several sizes.
//!
//! `cargo run -p argentsea-schema --example compile_time`, unoptimized as a build script is.

use std::error::Error;
use std::fs;
use std::time::Instant;

use argentsea_schema::__private::Project;

/// A table with a read and a write routine. `#` stands for a number.
const POSTGRES: &str = "
CREATE TABLE app.item# (id bigint PRIMARY KEY, name varchar(80) NOT NULL, price numeric(9, 2), made timestamptz, note text);
CREATE FUNCTION app.read#(wanted bigint)
RETURNS TABLE (name varchar, price numeric, made timestamptz, note text) LANGUAGE sql STABLE
AS $$ SELECT i.name, i.price, i.made, i.note FROM app.item# i WHERE i.id = wanted $$;
CREATE PROCEDURE app.write#(a bigint, b varchar(80), c numeric(9, 2), d timestamptz, e text) LANGUAGE plpgsql
AS $$ BEGIN
    UPDATE app.item# SET name = b, price = c, made = d, note = e WHERE id = a;
    IF NOT FOUND THEN INSERT INTO app.item# VALUES (a, b, c, d, e); END IF;
END $$;";

const SQLSERVER: &str = "
CREATE TABLE app.Item# (Id bigint PRIMARY KEY, Name nvarchar(80) NOT NULL, Price decimal(9, 2), Made datetime2, Note nvarchar(max));
GO
CREATE PROCEDURE app.Read# @Id bigint AS SELECT i.Name, i.Price, i.Made, i.Note FROM app.Item# i WHERE i.Id = @Id;
GO
CREATE PROCEDURE app.Write# @A bigint, @B nvarchar(80), @C decimal(9, 2), @D datetime2, @E nvarchar(max) AS
BEGIN
    UPDATE app.Item# SET Name = @B, Price = @C, Made = @D, Note = @E WHERE Id = @A;
    IF @@ROWCOUNT = 0 INSERT INTO app.Item# VALUES (@A, @B, @C, @D, @E);
END
GO";

fn main() -> Result<(), Box<dyn Error>> {
    for (dialect, template) in [("postgres", POSTGRES), ("sqlserver", SQLSERVER)] {
        for routines in [500, 5000] {
            let root = tempfile::tempdir()?;
            let folder = root.path().join("sql").join(dialect).join("tenant");
            fs::create_dir_all(&folder)?;
            for number in 0..routines / 2 {
                fs::write(
                    folder.join(format!("{number}.sql")),
                    template.replace('#', &number.to_string()),
                )?;
            }
            let start = Instant::now();
            let bytes = Project::load(root.path())?.catalog(&mut Vec::new())?.len();
            println!(
                "{dialect}: {routines} routines in {:.2?}, {bytes} bytes",
                start.elapsed()
            );
        }
    }
    Ok(())
}
