-- Creates ws.subscriber and its routines, which store the struct Subscriber.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.subscriber (
    subscriber_id integer NOT NULL,
    name          varchar(255) NOT NULL,
    plan          text NOT NULL,
    lapses        timestamptz,
    billing_city  text NOT NULL,
    CONSTRAINT subscriber_pkey PRIMARY KEY (subscriber_id),
    CONSTRAINT subscriber_plan_check CHECK (plan IN ('Free', 'Paid'))
);
CREATE INDEX subscriber_plan_lapses_idx ON ws.subscriber (plan, lapses);
COMMENT ON TABLE ws.subscriber IS 'Someone who receives the tenant''s service.';
COMMENT ON COLUMN ws.subscriber.lapses IS 'When the plan ends, unless it is renewed.';

CREATE TABLE ws.subscriber_phones (
    subscriber_id integer NOT NULL,
    ordinal       integer NOT NULL,
    number        text NOT NULL,
    CONSTRAINT subscriber_phones_pkey PRIMARY KEY (subscriber_id, ordinal),
    CONSTRAINT subscriber_phones_fkey FOREIGN KEY (subscriber_id)
        REFERENCES ws.subscriber (subscriber_id) ON DELETE CASCADE
);

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_subscriber_v1(p_subscriber_id integer)
RETURNS TABLE (
    name          varchar(255),
    plan          text,
    lapses        timestamptz,
    billing_city  text,
    phones_number text[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.plan, t.lapses, t.billing_city,
           coalesce(list1.phones_number, '{}')
    FROM ws.subscriber AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number
        FROM ws.subscriber_phones AS c WHERE c.subscriber_id = p_subscriber_id) AS list1
    WHERE t.subscriber_id = p_subscriber_id;
END
$$;

CREATE FUNCTION ws.write_subscriber_v1(
    p_subscriber_id integer,
    p_name          varchar(255),
    p_plan          text,
    p_lapses        timestamptz,
    p_billing_city  text,
    p_phones_number text[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.subscriber AS t (subscriber_id, name, plan, lapses, billing_city)
    VALUES (p_subscriber_id, p_name, p_plan, p_lapses, p_billing_city)
    ON CONFLICT ON CONSTRAINT subscriber_pkey DO UPDATE
    SET name = p_name,
        plan = p_plan,
        lapses = p_lapses,
        billing_city = p_billing_city;

    DELETE FROM ws.subscriber_phones AS c WHERE c.subscriber_id = p_subscriber_id;
    INSERT INTO ws.subscriber_phones (subscriber_id, ordinal, number)
    SELECT p_subscriber_id, n.ordinal, n.number
    FROM unnest(p_phones_number) WITH ORDINALITY AS n (number, ordinal);
END
$$;

CREATE FUNCTION ws.clear_subscriber_v1(p_subscriber_id integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.subscriber AS t WHERE t.subscriber_id = p_subscriber_id;
END
$$;

CREATE FUNCTION ws.batch_read_subscriber_v1(
    batch_state     text,
    batch_keys      text[],
    p_subscriber_id integer[])
RETURNS TABLE (
    name          varchar(255),
    plan          text,
    lapses        timestamptz,
    billing_city  text,
    phones_number text[],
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
    SELECT t.name, t.plan, t.lapses, t.billing_city,
           coalesce(list1.phones_number, '{}'),
           k.batch_item::integer, t.subscriber_id IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_subscriber_id)
        WITH ORDINALITY AS k (batch_keys, p_subscriber_id, batch_item)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.subscriber AS t WHERE t.subscriber_id = k.p_subscriber_id LIMIT 1) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number
        FROM ws.subscriber_phones AS c WHERE c.subscriber_id = k.p_subscriber_id) AS list1;
END
$$;

CREATE FUNCTION ws.batch_write_subscriber_v1(
    batch_state           text,
    batch_keys            text[],
    batch_expected_etags  uuid[],
    batch_new_etags       uuid[],
    p_subscriber_id       integer[],
    p_name                varchar(255)[],
    p_plan                text[],
    p_lapses              timestamptz[],
    p_billing_city        text[],
    batch_phones_items    integer[],
    batch_phones_ordinals integer[],
    p_phones_number       text[])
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

    INSERT INTO ws.subscriber AS t (subscriber_id, name, plan, lapses, billing_city)
    SELECT k.p_subscriber_id, k.p_name, k.p_plan, k.p_lapses, k.p_billing_city
    FROM unnest(p_subscriber_id, p_name, p_plan, p_lapses, p_billing_city)
        WITH ORDINALITY AS k (p_subscriber_id, p_name, p_plan, p_lapses, p_billing_city, batch_item)
    WHERE k.batch_item = ANY (claimed)
    ON CONFLICT ON CONSTRAINT subscriber_pkey DO UPDATE
    SET name = excluded.name,
        plan = excluded.plan,
        lapses = excluded.lapses,
        billing_city = excluded.billing_city;

    -- Key by key: a join that was planned while the table was small would go on scanning it.
    FOREACH claimed_item IN ARRAY claimed LOOP
        DELETE FROM ws.subscriber_phones AS c WHERE c.subscriber_id = p_subscriber_id[claimed_item];
    END LOOP;

    INSERT INTO ws.subscriber_phones (subscriber_id, ordinal, number)
    SELECT p_subscriber_id[n.batch_phones_items], n.batch_phones_ordinals, n.p_phones_number
    FROM unnest(batch_phones_items, batch_phones_ordinals, p_phones_number)
        AS n (batch_phones_items, batch_phones_ordinals, p_phones_number)
    WHERE n.batch_phones_items = ANY (claimed);

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.subscriber TO orleans_reporter;
GRANT SELECT ON ws.subscriber_phones TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_subscriber_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_subscriber_v1(integer) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_subscriber_v1(integer, varchar(255), text, timestamptz, text, text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_subscriber_v1(integer, varchar(255), text, timestamptz, text, text[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_subscriber_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_subscriber_v1(integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_subscriber_v1(text, text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_subscriber_v1(text, text[], integer[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_subscriber_v1(
    text, text[], uuid[], uuid[], integer[], varchar(255)[], text[], timestamptz[], text[],
    integer[], integer[], text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_subscriber_v1(
    text, text[], uuid[], uuid[], integer[], varchar(255)[], text[], timestamptz[], text[],
    integer[], integer[], text[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"subscriber","step":1,"fingerprint":4009807262551815043,"state_name":"ws.subscriber","last_id":10,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"subscriber","doc":"Someone who receives the tenant's service.","indexes":[[4,5]],"columns":[
-- {"id":2,"name":"subscriber_id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"name","family":"Text","type":"varchar","size":{"Len":255}},
-- {"id":4,"name":"plan","family":"Label","type":"text","variants":["Free","Paid"]},
-- {"id":5,"name":"lapses","doc":"When the plan ends, unless it is renewed.","family":"Instant","type":"timestamptz","nulls":"Any"},
-- {"id":6,"name":"billing_city","family":"Text","type":"text"}]},
-- {"id":7,"name":"subscriber_phones","columns":[
-- {"id":8,"name":"subscriber_id","role":"Key","family":"I32","type":"integer"},
-- {"id":9,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":10,"name":"number","family":"Text","type":"text"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"subscriber_id","family":"I32","type":"integer"},{"column":3,"name":"name","family":"Text","type":"varchar","size":{"Len":255}},{"column":4,"name":"plan","family":"Label","type":"text","variants":["Free","Paid"]},{"column":5,"name":"lapses","family":"Instant","type":"timestamptz","nulls":"Any"},{"column":6,"name":"billing_city","family":"Text","type":"text"}]},
-- {"table":7,"name":"phones_","slots":[{"column":10,"name":"number","family":"Text","type":"text"}]}]}]}
-- argentsea-model end
