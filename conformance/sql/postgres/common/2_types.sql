CREATE EXTENSION citext;
CREATE EXTENSION hstore;
CREATE SCHEMA t;
CREATE TYPE t.mood AS ENUM ('sad', 'so, "so"', 'glad');
CREATE DOMAIN t.good_mood AS t.mood CHECK (VALUE <> 'sad');
CREATE DOMAIN t.code AS varchar(3) CHECK (VALUE <> 'bad');
CREATE DOMAIN t.tags AS text[];

-- Each gives the server's text for the value that was sent, and the server's value for a text.
CREATE FUNCTION t.bool(value boolean, literal text, OUT shown text, OUT parsed boolean)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::boolean $$;
CREATE FUNCTION t.byte_char(value "char", literal text, OUT shown text, OUT parsed "char")
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::"char" $$;
CREATE FUNCTION t.int2(value smallint, literal text, OUT shown text, OUT parsed smallint)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::smallint $$;
CREATE FUNCTION t.int4(value integer, literal text, OUT shown text, OUT parsed integer)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::integer $$;
CREATE FUNCTION t.int8(value bigint, literal text, OUT shown text, OUT parsed bigint)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::bigint $$;
CREATE FUNCTION t.oid(value oid, literal text, OUT shown text, OUT parsed oid)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::oid $$;
CREATE FUNCTION t.float4(value real, literal text, OUT shown text, OUT parsed real)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::real $$;
CREATE FUNCTION t.float8(value double precision, literal text, OUT shown text, OUT parsed double precision)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::double precision $$;
CREATE FUNCTION t.numeric(value numeric, literal text, OUT shown text, OUT parsed numeric)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::numeric $$;
CREATE FUNCTION t.price(value numeric(6, 2), literal text, OUT shown text, OUT parsed numeric(6, 2))
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::numeric(6, 2) $$;
CREATE FUNCTION t.money(value money, literal text, OUT shown text, OUT parsed money)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::money $$;
CREATE FUNCTION t.text(value text, literal text, OUT shown text, OUT parsed text)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::text $$;
CREATE FUNCTION t.varchar(value varchar(3), literal text, OUT shown text, OUT parsed varchar(3))
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::varchar(3) $$;
CREATE FUNCTION t.bpchar(value char(3), literal text, OUT shown text, OUT parsed char(3))
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::char(3) $$;
CREATE FUNCTION t.name(value name, literal text, OUT shown text, OUT parsed name)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::name $$;
CREATE FUNCTION t.citext(value citext, literal text, OUT shown text, OUT parsed citext)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::citext $$;
CREATE FUNCTION t.xml(value xml, literal text, OUT shown text, OUT parsed xml)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::xml $$;
CREATE FUNCTION t.inet(value inet, literal text, OUT shown text, OUT parsed inet)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::inet $$;
CREATE FUNCTION t.bytea(value bytea, literal text, OUT shown text, OUT parsed bytea)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::bytea $$;
CREATE FUNCTION t.uuid(value uuid, literal text, OUT shown text, OUT parsed uuid)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::uuid $$;
CREATE FUNCTION t.date(value date, literal text, OUT shown text, OUT parsed date)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::date $$;
CREATE FUNCTION t.time(value time, literal text, OUT shown text, OUT parsed time)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::time $$;
CREATE FUNCTION t.timestamp(value timestamp, literal text, OUT shown text, OUT parsed timestamp)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::timestamp $$;
CREATE FUNCTION t.timestamptz(value timestamptz, literal text, OUT shown text, OUT parsed timestamptz)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::timestamptz $$;
CREATE FUNCTION t.millis(value timestamptz(3), literal text, OUT shown text, OUT parsed timestamptz(3))
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::timestamptz(3) $$;
CREATE FUNCTION t.interval(value interval, literal text, OUT shown text, OUT parsed interval)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::interval $$;
CREATE FUNCTION t.json(value json, literal text, OUT shown text, OUT parsed json)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::json $$;
CREATE FUNCTION t.jsonb(value jsonb, literal text, OUT shown text, OUT parsed jsonb)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::jsonb $$;
CREATE FUNCTION t.hstore(value hstore, literal text, OUT shown text, OUT parsed hstore)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::hstore $$;
CREATE FUNCTION t.mood(value t.mood, literal text, OUT shown text, OUT parsed t.mood)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.mood $$;
CREATE FUNCTION t.code(value t.code, literal text, OUT shown text, OUT parsed t.code)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.code $$;
CREATE FUNCTION t.good_mood(value t.good_mood, literal text, OUT shown text, OUT parsed t.good_mood)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.good_mood $$;
CREATE FUNCTION t.int4s(value integer[], literal text, OUT shown text, OUT parsed integer[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::integer[] $$;
CREATE FUNCTION t.texts(value varchar(3)[], literal text, OUT shown text, OUT parsed varchar(3)[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::varchar(3)[] $$;
CREATE FUNCTION t.numerics(value numeric[], literal text, OUT shown text, OUT parsed numeric[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::numeric[] $$;
CREATE FUNCTION t.byteas(value bytea[], literal text, OUT shown text, OUT parsed bytea[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::bytea[] $$;
CREATE FUNCTION t.jsonbs(value jsonb[], literal text, OUT shown text, OUT parsed jsonb[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::jsonb[] $$;
CREATE FUNCTION t.moods(value t.mood[], literal text, OUT shown text, OUT parsed t.mood[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.mood[] $$;
CREATE FUNCTION t.codes(value t.code[], literal text, OUT shown text, OUT parsed t.code[])
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.code[] $$;
CREATE FUNCTION t.tags(value t.tags, literal text, OUT shown text, OUT parsed t.tags)
    LANGUAGE sql AS $$ INSERT INTO ws.audit VALUES ('') RETURNING value::text, literal::t.tags $$;
