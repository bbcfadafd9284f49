-- Creates ws.sample and its routines, which store the struct Sample.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.sample (
    series     varchar(20) COLLATE "C" NOT NULL,
    number     smallint NOT NULL,
    flag       boolean,
    single     real NOT NULL,
    double     double precision NOT NULL,
    letter     varchar(1),
    bytes      bytea NOT NULL,
    price      numeric(12, 2) NOT NULL,
    token      uuid NOT NULL,
    day        date,
    moment     timestamptz,
    notes      jsonb NOT NULL,
    batch_item integer NOT NULL,
    CONSTRAINT sample_pkey PRIMARY KEY (series, number)
);
COMMENT ON TABLE ws.sample IS 'Generated too, in the common database, with a text in its key and a field of each sort.';
COMMENT ON COLUMN ws.sample.batch_item IS 'Its name is one that the set-based routines would take.';

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_sample_v1(
    p_series varchar(20),
    p_number smallint)
RETURNS TABLE (
    flag       boolean,
    single     real,
    double     double precision,
    letter     varchar(1),
    bytes      bytea,
    price      numeric(12, 2),
    token      uuid,
    day        date,
    moment     timestamptz,
    notes      jsonb,
    batch_item integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.flag, t.single, t.double, t.letter, t.bytes, t.price, t.token, t.day, t.moment,
           t.notes, t.batch_item
    FROM ws.sample AS t
    WHERE t.series = p_series AND t.number = p_number;
END
$$;

CREATE FUNCTION ws.write_sample_v1(
    p_series     varchar(20),
    p_number     smallint,
    p_flag       boolean,
    p_single     real,
    p_double     double precision,
    p_letter     varchar(1),
    p_bytes      bytea,
    p_price      numeric(12, 2),
    p_token      uuid,
    p_day        date,
    p_moment     timestamptz,
    p_notes      jsonb,
    p_batch_item integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.sample AS t (
        series, number, flag, single, double, letter, bytes, price, token, day, moment, notes,
        batch_item)
    VALUES (
        p_series, p_number, p_flag, p_single, p_double, p_letter, p_bytes, p_price, p_token, p_day,
        p_moment, p_notes, p_batch_item)
    ON CONFLICT ON CONSTRAINT sample_pkey DO UPDATE
    SET flag = p_flag,
        single = p_single,
        double = p_double,
        letter = p_letter,
        bytes = p_bytes,
        price = p_price,
        token = p_token,
        day = p_day,
        moment = p_moment,
        notes = p_notes,
        batch_item = p_batch_item;
END
$$;

CREATE FUNCTION ws.clear_sample_v1(
    p_series varchar(20),
    p_number smallint)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.sample AS t WHERE t.series = p_series AND t.number = p_number;
END
$$;

CREATE FUNCTION ws.batch_read_sample_v1(
    batch_state text,
    batch_keys  text[],
    p_series    varchar(20)[],
    p_number    smallint[])
RETURNS TABLE (
    flag          boolean,
    single        real,
    double        double precision,
    letter        varchar(1),
    bytes         bytea,
    price         numeric(12, 2),
    token         uuid,
    day           date,
    moment        timestamptz,
    notes         jsonb,
    batch_item    integer,
    batch_item_   integer,
    batch_found   boolean,
    batch_etag    uuid,
    batch_cleared boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.flag, t.single, t.double, t.letter, t.bytes, t.price, t.token, t.day, t.moment,
           t.notes, t.batch_item,
           k.batch_item_::integer, t.series IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_series, p_number)
        WITH ORDINALITY AS k (batch_keys, p_series, p_number, batch_item_)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.sample AS t WHERE t.series = k.p_series AND t.number = k.p_number LIMIT 1) AS t ON true;
END
$$;

CREATE FUNCTION ws.batch_write_sample_v1(
    batch_state          text,
    batch_keys           text[],
    batch_expected_etags uuid[],
    batch_new_etags      uuid[],
    p_series             varchar(20)[],
    p_number             smallint[],
    p_flag               boolean[],
    p_single             real[],
    p_double             double precision[],
    p_letter             varchar(1)[],
    p_bytes              bytea[],
    p_price              numeric(12, 2)[],
    p_token              uuid[],
    p_day                date[],
    p_moment             timestamptz[],
    p_notes              jsonb[],
    p_batch_item         integer[])
RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET lock_timeout = '100ms'
AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
BEGIN
    claimed := orleans.etag_claim_batch_v1(
        batch_state, batch_keys, batch_expected_etags, batch_new_etags);

    INSERT INTO ws.sample AS t (
        series, number, flag, single, double, letter, bytes, price, token, day, moment, notes,
        batch_item)
    SELECT k.p_series, k.p_number, k.p_flag, k.p_single, k.p_double, k.p_letter, k.p_bytes,
           k.p_price, k.p_token, k.p_day, k.p_moment, k.p_notes, k.p_batch_item
    FROM unnest(
        p_series, p_number, p_flag, p_single, p_double, p_letter, p_bytes, p_price, p_token, p_day,
        p_moment, p_notes, p_batch_item)
        WITH ORDINALITY AS k (
            p_series, p_number, p_flag, p_single, p_double, p_letter, p_bytes, p_price, p_token,
            p_day, p_moment, p_notes, p_batch_item, batch_item_)
    WHERE k.batch_item_ = ANY (claimed)
    ON CONFLICT ON CONSTRAINT sample_pkey DO UPDATE
    SET flag = excluded.flag,
        single = excluded.single,
        double = excluded.double,
        letter = excluded.letter,
        bytes = excluded.bytes,
        price = excluded.price,
        token = excluded.token,
        day = excluded.day,
        moment = excluded.moment,
        notes = excluded.notes,
        batch_item = excluded.batch_item;

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.sample TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_sample_v1(varchar(20), smallint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_sample_v1(varchar(20), smallint) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_sample_v1(
    varchar(20), smallint, boolean, real, double precision, varchar(1), bytea, numeric(12, 2),
    uuid, date, timestamptz, jsonb, integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_sample_v1(
    varchar(20), smallint, boolean, real, double precision, varchar(1), bytea, numeric(12, 2),
    uuid, date, timestamptz, jsonb, integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_sample_v1(varchar(20), smallint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_sample_v1(varchar(20), smallint) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_sample_v1(text, text[], varchar(20)[], smallint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_sample_v1(text, text[], varchar(20)[], smallint[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_sample_v1(
    text, text[], uuid[], uuid[], varchar(20)[], smallint[], boolean[], real[], double precision[],
    varchar(1)[], bytea[], numeric(12, 2)[], uuid[], date[], timestamptz[], jsonb[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_sample_v1(
    text, text[], uuid[], uuid[], varchar(20)[], smallint[], boolean[], real[], double precision[],
    varchar(1)[], bytea[], numeric(12, 2)[], uuid[], date[], timestamptz[], jsonb[], integer[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"sample","step":1,"fingerprint":13732064332506458782,"state_name":"ws.sample","last_id":14,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"sample","doc":"Generated too, in the common database, with a text in its key and a field of each sort.","columns":[
-- {"id":2,"name":"series","role":"Key","family":"Text","type":"varchar","size":{"Len":20}},
-- {"id":3,"name":"number","role":"Key","family":"I16","type":"smallint"},
-- {"id":4,"name":"flag","family":"Bool","type":"boolean","nulls":"Any"},
-- {"id":5,"name":"single","family":"F32","type":"real"},
-- {"id":6,"name":"double","family":"F64","type":"double precision"},
-- {"id":7,"name":"letter","family":"Char","type":"varchar","size":{"Len":1},"nulls":"Any"},
-- {"id":8,"name":"bytes","family":"Bytes","type":"bytea"},
-- {"id":9,"name":"price","family":"Decimal","type":"numeric","size":{"Digits":[12,2]}},
-- {"id":10,"name":"token","family":"Uuid","type":"uuid"},
-- {"id":11,"name":"day","family":"Date","type":"date","nulls":"Any"},
-- {"id":12,"name":"moment","family":"Instant","type":"timestamptz","nulls":"Any"},
-- {"id":13,"name":"notes","family":"Json","type":"jsonb"},
-- {"id":14,"name":"batch_item","doc":"Its name is one that the set-based routines would take.","family":"I32","type":"integer"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"series","family":"Text","type":"varchar","size":{"Len":20}},{"column":3,"name":"number","family":"I16","type":"smallint"},{"column":4,"name":"flag","family":"Bool","type":"boolean","nulls":"Any"},{"column":5,"name":"single","family":"F32","type":"real"},{"column":6,"name":"double","family":"F64","type":"double precision"},{"column":7,"name":"letter","family":"Char","type":"varchar","size":{"Len":1},"nulls":"Any"},{"column":8,"name":"bytes","family":"Bytes","type":"bytea"},{"column":9,"name":"price","family":"Decimal","type":"numeric","size":{"Digits":[12,2]}},{"column":10,"name":"token","family":"Uuid","type":"uuid"},{"column":11,"name":"day","family":"Date","type":"date","nulls":"Any"},{"column":12,"name":"moment","family":"Instant","type":"timestamptz","nulls":"Any"},{"column":13,"name":"notes","family":"Json","type":"jsonb"},{"column":14,"name":"batch_item","family":"I32","type":"integer"}]}]}]}
-- argentsea-model end
