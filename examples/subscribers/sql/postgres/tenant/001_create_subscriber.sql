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
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"subscriber_id","family":"I32","type":"integer"},{"column":3,"name":"name","family":"Text","type":"varchar","size":{"Len":255}},{"column":4,"name":"plan","family":"Label","type":"text","variants":["Free","Paid"]},{"column":5,"name":"lapses","family":"Instant","type":"timestamptz","nulls":"Any"},{"column":6,"name":"billing_city","family":"Text","type":"text"}]},
-- {"table":7,"name":"phones_","slots":[{"column":10,"name":"number","family":"Text","type":"text"}]}]}]}
-- argentsea-model end
