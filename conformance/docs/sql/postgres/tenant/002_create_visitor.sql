-- Creates ws.visitor and its routines, which store the struct Visitor.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.visitor (
    visitor_id integer NOT NULL,
    name       text NOT NULL,
    visits     integer NOT NULL,
    CONSTRAINT visitor_pkey PRIMARY KEY (visitor_id)
);

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_visitor_v1(p_visitor_id integer)
RETURNS TABLE (
    name   text,
    visits integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.visits
    FROM ws.visitor AS t
    WHERE t.visitor_id = p_visitor_id;
END
$$;

CREATE FUNCTION ws.write_visitor_v1(
    p_visitor_id integer,
    p_name       text,
    p_visits     integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.visitor AS t (visitor_id, name, visits)
    VALUES (p_visitor_id, p_name, p_visits)
    ON CONFLICT ON CONSTRAINT visitor_pkey DO UPDATE
    SET name = p_name,
        visits = p_visits;
END
$$;

CREATE FUNCTION ws.clear_visitor_v1(p_visitor_id integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.visitor AS t WHERE t.visitor_id = p_visitor_id;
END
$$;

CREATE FUNCTION ws.batch_read_visitor_v1(
    batch_state  text,
    batch_keys   text[],
    p_visitor_id integer[])
RETURNS TABLE (
    name          text,
    visits        integer,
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
    SELECT t.name, t.visits,
           k.batch_item::integer, t.visitor_id IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_visitor_id)
        WITH ORDINALITY AS k (batch_keys, p_visitor_id, batch_item)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.visitor AS t WHERE t.visitor_id = k.p_visitor_id LIMIT 1) AS t ON true;
END
$$;

CREATE FUNCTION ws.batch_write_visitor_v1(
    batch_state          text,
    batch_keys           text[],
    batch_expected_etags uuid[],
    batch_new_etags      uuid[],
    p_visitor_id         integer[],
    p_name               text[],
    p_visits             integer[])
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

    INSERT INTO ws.visitor AS t (visitor_id, name, visits)
    SELECT k.p_visitor_id, k.p_name, k.p_visits
    FROM unnest(p_visitor_id, p_name, p_visits)
        WITH ORDINALITY AS k (p_visitor_id, p_name, p_visits, batch_item)
    WHERE k.batch_item = ANY (claimed)
    ON CONFLICT ON CONSTRAINT visitor_pkey DO UPDATE
    SET name = excluded.name,
        visits = excluded.visits;

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.visitor TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_visitor_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_visitor_v1(integer) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_visitor_v1(integer, text, integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_visitor_v1(integer, text, integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_visitor_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_visitor_v1(integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_visitor_v1(text, text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_visitor_v1(text, text[], integer[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_visitor_v1(text, text[], uuid[], uuid[], integer[], text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_visitor_v1(text, text[], uuid[], uuid[], integer[], text[], integer[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"visitor","step":1,"fingerprint":14283810372902845792,"state_name":"ws.visitor","last_id":4,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"visitor","columns":[
-- {"id":2,"name":"visitor_id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"name","family":"Text","type":"text"},
-- {"id":4,"name":"visits","family":"I32","type":"integer"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"visitor_id","family":"I32","type":"integer"},{"column":3,"name":"name","family":"Text","type":"text"},{"column":4,"name":"visits","family":"I32","type":"integer"}]}]}]}
-- argentsea-model end
