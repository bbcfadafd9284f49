-- Creates ws.parent and its routines, which store the struct Parent.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.parent (
    id     integer NOT NULL,
    name   text NOT NULL,
    email  text NOT NULL,
    city   text NOT NULL,
    plan   smallint NOT NULL,
    visits bigint NOT NULL,
    score  double precision NOT NULL,
    active boolean NOT NULL,
    token  uuid NOT NULL,
    seen   timestamptz NOT NULL,
    CONSTRAINT parent_pkey PRIMARY KEY (id)
);

CREATE TABLE ws.parent_phones (
    id      integer NOT NULL,
    ordinal integer NOT NULL,
    number  text NOT NULL,
    kind    smallint NOT NULL,
    CONSTRAINT parent_phones_pkey PRIMARY KEY (id, ordinal),
    CONSTRAINT parent_phones_fkey FOREIGN KEY (id)
        REFERENCES ws.parent (id) ON DELETE CASCADE
);

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_parent_v1(p_id integer)
RETURNS TABLE (
    name          text,
    email         text,
    city          text,
    plan          smallint,
    visits        bigint,
    score         double precision,
    active        boolean,
    token         uuid,
    seen          timestamptz,
    phones_number text[],
    phones_kind   smallint[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.email, t.city, t.plan, t.visits, t.score, t.active, t.token, t.seen,
           coalesce(list1.phones_number, '{}'), coalesce(list1.phones_kind, '{}')
    FROM ws.parent AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number,
               array_agg(c.kind ORDER BY c.ordinal) AS phones_kind
        FROM ws.parent_phones AS c WHERE c.id = p_id) AS list1
    WHERE t.id = p_id;
END
$$;

CREATE FUNCTION ws.write_parent_v1(
    p_id            integer,
    p_name          text,
    p_email         text,
    p_city          text,
    p_plan          smallint,
    p_visits        bigint,
    p_score         double precision,
    p_active        boolean,
    p_token         uuid,
    p_seen          timestamptz,
    p_phones_number text[],
    p_phones_kind   smallint[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.parent AS t (id, name, email, city, plan, visits, score, active, token, seen)
    VALUES (p_id, p_name, p_email, p_city, p_plan, p_visits, p_score, p_active, p_token, p_seen)
    ON CONFLICT ON CONSTRAINT parent_pkey DO UPDATE
    SET name = p_name,
        email = p_email,
        city = p_city,
        plan = p_plan,
        visits = p_visits,
        score = p_score,
        active = p_active,
        token = p_token,
        seen = p_seen;

    DELETE FROM ws.parent_phones AS c WHERE c.id = p_id;
    INSERT INTO ws.parent_phones (id, ordinal, number, kind)
    SELECT p_id, n.ordinal, n.number, n.kind
    FROM unnest(p_phones_number, p_phones_kind) WITH ORDINALITY AS n (number, kind, ordinal);
END
$$;

CREATE FUNCTION ws.clear_parent_v1(p_id integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.parent AS t WHERE t.id = p_id;
END
$$;

CREATE FUNCTION ws.batch_read_parent_v1(
    batch_state text,
    batch_keys  text[],
    p_id        integer[])
RETURNS TABLE (
    name          text,
    email         text,
    city          text,
    plan          smallint,
    visits        bigint,
    score         double precision,
    active        boolean,
    token         uuid,
    seen          timestamptz,
    phones_number text[],
    phones_kind   smallint[],
    batch_item    integer,
    batch_found   boolean,
    batch_etag    uuid,
    batch_cleared boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.email, t.city, t.plan, t.visits, t.score, t.active, t.token, t.seen,
           coalesce(list1.phones_number, '{}'), coalesce(list1.phones_kind, '{}'),
           k.batch_item::integer, t.id IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_id)
        WITH ORDINALITY AS k (batch_keys, p_id, batch_item)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.parent AS t WHERE t.id = k.p_id LIMIT 1) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number,
               array_agg(c.kind ORDER BY c.ordinal) AS phones_kind
        FROM ws.parent_phones AS c WHERE c.id = k.p_id) AS list1;
END
$$;

CREATE FUNCTION ws.batch_write_parent_v1(
    batch_state           text,
    batch_keys            text[],
    batch_expected_etags  uuid[],
    batch_new_etags       uuid[],
    p_id                  integer[],
    p_name                text[],
    p_email               text[],
    p_city                text[],
    p_plan                smallint[],
    p_visits              bigint[],
    p_score               double precision[],
    p_active              boolean[],
    p_token               uuid[],
    p_seen                timestamptz[],
    batch_phones_items    integer[],
    batch_phones_ordinals integer[],
    p_phones_number       text[],
    p_phones_kind         smallint[])
RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET lock_timeout = '100ms'
AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
    claimed_item integer;
BEGIN
    claimed := orleans.etag_claim_batch_v1(
        batch_state, batch_keys, batch_expected_etags, batch_new_etags);

    INSERT INTO ws.parent AS t (id, name, email, city, plan, visits, score, active, token, seen)
    SELECT k.p_id, k.p_name, k.p_email, k.p_city, k.p_plan, k.p_visits, k.p_score, k.p_active,
           k.p_token, k.p_seen
    FROM unnest(p_id, p_name, p_email, p_city, p_plan, p_visits, p_score, p_active, p_token, p_seen)
        WITH ORDINALITY AS k (
            p_id, p_name, p_email, p_city, p_plan, p_visits, p_score, p_active, p_token, p_seen,
            batch_item)
    WHERE k.batch_item = ANY (claimed)
    ON CONFLICT ON CONSTRAINT parent_pkey DO UPDATE
    SET name = excluded.name,
        email = excluded.email,
        city = excluded.city,
        plan = excluded.plan,
        visits = excluded.visits,
        score = excluded.score,
        active = excluded.active,
        token = excluded.token,
        seen = excluded.seen;

    -- Key by key: a join that was planned while the table was small would go on scanning it.
    FOREACH claimed_item IN ARRAY claimed LOOP
        DELETE FROM ws.parent_phones AS c WHERE c.id = p_id[claimed_item];
    END LOOP;

    INSERT INTO ws.parent_phones (id, ordinal, number, kind)
    SELECT p_id[n.batch_phones_items], n.batch_phones_ordinals, n.p_phones_number, n.p_phones_kind
    FROM unnest(batch_phones_items, batch_phones_ordinals, p_phones_number, p_phones_kind)
        AS n (batch_phones_items, batch_phones_ordinals, p_phones_number, p_phones_kind)
    WHERE n.batch_phones_items = ANY (claimed);

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.parent TO orleans_reporter;
GRANT SELECT ON ws.parent_phones TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_parent_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_parent_v1(integer) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_parent_v1(
    integer, text, text, text, smallint, bigint, double precision, boolean, uuid, timestamptz,
    text[], smallint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_parent_v1(
    integer, text, text, text, smallint, bigint, double precision, boolean, uuid, timestamptz,
    text[], smallint[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_parent_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_parent_v1(integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_parent_v1(text, text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_parent_v1(text, text[], integer[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_parent_v1(
    text, text[], uuid[], uuid[], integer[], text[], text[], text[], smallint[], bigint[],
    double precision[], boolean[], uuid[], timestamptz[], integer[], integer[], text[], smallint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_parent_v1(
    text, text[], uuid[], uuid[], integer[], text[], text[], text[], smallint[], bigint[],
    double precision[], boolean[], uuid[], timestamptz[], integer[], integer[], text[], smallint[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"parent","step":1,"fingerprint":14388931679998978947,"state_name":"ws.parent","last_id":16,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"parent","columns":[
-- {"id":2,"name":"id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"name","family":"Text","type":"text"},
-- {"id":4,"name":"email","family":"Text","type":"text"},
-- {"id":5,"name":"city","family":"Text","type":"text"},
-- {"id":6,"name":"plan","family":"I16","type":"smallint"},
-- {"id":7,"name":"visits","family":"I64","type":"bigint"},
-- {"id":8,"name":"score","family":"F64","type":"double precision"},
-- {"id":9,"name":"active","family":"Bool","type":"boolean"},
-- {"id":10,"name":"token","family":"Uuid","type":"uuid"},
-- {"id":11,"name":"seen","family":"Instant","type":"timestamptz"}]},
-- {"id":12,"name":"parent_phones","columns":[
-- {"id":13,"name":"id","role":"Key","family":"I32","type":"integer"},
-- {"id":14,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":15,"name":"number","family":"Text","type":"text"},
-- {"id":16,"name":"kind","family":"I16","type":"smallint"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"id","family":"I32","type":"integer"},{"column":3,"name":"name","family":"Text","type":"text"},{"column":4,"name":"email","family":"Text","type":"text"},{"column":5,"name":"city","family":"Text","type":"text"},{"column":6,"name":"plan","family":"I16","type":"smallint"},{"column":7,"name":"visits","family":"I64","type":"bigint"},{"column":8,"name":"score","family":"F64","type":"double precision"},{"column":9,"name":"active","family":"Bool","type":"boolean"},{"column":10,"name":"token","family":"Uuid","type":"uuid"},{"column":11,"name":"seen","family":"Instant","type":"timestamptz"}]},
-- {"table":12,"name":"phones_","slots":[{"column":15,"name":"number","family":"Text","type":"text"},{"column":16,"name":"kind","family":"I16","type":"smallint"}]}]}]}
-- argentsea-model end
