-- Creates ws.member and its routines, which store the struct Member.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.member (
    member_id    integer NOT NULL,
    name         varchar(40) NOT NULL,
    tier         text NOT NULL,
    billing_city text,
    billing_zip  text,
    CONSTRAINT member_pkey PRIMARY KEY (member_id),
    CONSTRAINT member_tier_check CHECK (tier IN ('Free', 'Paid'))
);
COMMENT ON TABLE ws.member IS 'Stored through generated routines, which have set-based forms.';

CREATE TABLE ws.member_phones (
    member_id integer NOT NULL,
    ordinal   integer NOT NULL,
    number    text NOT NULL,
    extension smallint,
    CONSTRAINT member_phones_pkey PRIMARY KEY (member_id, ordinal),
    CONSTRAINT member_phones_fkey FOREIGN KEY (member_id)
        REFERENCES ws.member (member_id) ON DELETE CASCADE
);

CREATE TABLE ws.member_scores (
    member_id integer NOT NULL,
    ordinal   integer NOT NULL,
    value     bigint NOT NULL,
    CONSTRAINT member_scores_pkey PRIMARY KEY (member_id, ordinal),
    CONSTRAINT member_scores_fkey FOREIGN KEY (member_id)
        REFERENCES ws.member (member_id) ON DELETE CASCADE
);

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_member_v1(p_member_id integer)
RETURNS TABLE (
    name             varchar(40),
    tier             text,
    billing_city     text,
    billing_zip      text,
    phones_number    text[],
    phones_extension smallint[],
    scores           bigint[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.tier, t.billing_city, t.billing_zip,
           coalesce(list1.phones_number, '{}'), coalesce(list1.phones_extension, '{}'),
           coalesce(list2.scores, '{}')
    FROM ws.member AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number,
               array_agg(c.extension ORDER BY c.ordinal) AS phones_extension
        FROM ws.member_phones AS c WHERE c.member_id = p_member_id) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.value ORDER BY c.ordinal) AS scores
        FROM ws.member_scores AS c WHERE c.member_id = p_member_id) AS list2
    WHERE t.member_id = p_member_id;
END
$$;

CREATE FUNCTION ws.write_member_v1(
    p_member_id        integer,
    p_name             varchar(40),
    p_tier             text,
    p_billing_city     text,
    p_billing_zip      text,
    p_phones_number    text[],
    p_phones_extension smallint[],
    p_scores           bigint[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.member AS t (member_id, name, tier, billing_city, billing_zip)
    VALUES (p_member_id, p_name, p_tier, p_billing_city, p_billing_zip)
    ON CONFLICT ON CONSTRAINT member_pkey DO UPDATE
    SET name = p_name,
        tier = p_tier,
        billing_city = p_billing_city,
        billing_zip = p_billing_zip;

    DELETE FROM ws.member_phones AS c WHERE c.member_id = p_member_id;
    INSERT INTO ws.member_phones (member_id, ordinal, number, extension)
    SELECT p_member_id, n.ordinal, n.number, n.extension
    FROM unnest(p_phones_number, p_phones_extension) WITH ORDINALITY AS n (number, extension, ordinal);

    DELETE FROM ws.member_scores AS c WHERE c.member_id = p_member_id;
    INSERT INTO ws.member_scores (member_id, ordinal, value)
    SELECT p_member_id, n.ordinal, n.value
    FROM unnest(p_scores) WITH ORDINALITY AS n (value, ordinal);
END
$$;

CREATE FUNCTION ws.clear_member_v1(p_member_id integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.member AS t WHERE t.member_id = p_member_id;
END
$$;

CREATE FUNCTION ws.batch_read_member_v1(
    batch_state text,
    batch_keys  text[],
    p_member_id integer[])
RETURNS TABLE (
    name             varchar(40),
    tier             text,
    billing_city     text,
    billing_zip      text,
    phones_number    text[],
    phones_extension smallint[],
    scores           bigint[],
    batch_item       integer,
    batch_found      boolean,
    batch_etag       uuid,
    batch_cleared    boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.name, t.tier, t.billing_city, t.billing_zip,
           coalesce(list1.phones_number, '{}'), coalesce(list1.phones_extension, '{}'),
           coalesce(list2.scores, '{}'),
           k.batch_item::integer, t.member_id IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_member_id)
        WITH ORDINALITY AS k (batch_keys, p_member_id, batch_item)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.member AS t WHERE t.member_id = k.p_member_id LIMIT 1) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.number ORDER BY c.ordinal) AS phones_number,
               array_agg(c.extension ORDER BY c.ordinal) AS phones_extension
        FROM ws.member_phones AS c WHERE c.member_id = k.p_member_id) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.value ORDER BY c.ordinal) AS scores
        FROM ws.member_scores AS c WHERE c.member_id = k.p_member_id) AS list2;
END
$$;

CREATE FUNCTION ws.batch_write_member_v1(
    batch_state           text,
    batch_keys            text[],
    batch_expected_etags  uuid[],
    batch_new_etags       uuid[],
    p_member_id           integer[],
    p_name                varchar(40)[],
    p_tier                text[],
    p_billing_city        text[],
    p_billing_zip         text[],
    batch_phones_items    integer[],
    batch_phones_ordinals integer[],
    p_phones_number       text[],
    p_phones_extension    smallint[],
    batch_scores_items    integer[],
    batch_scores_ordinals integer[],
    p_scores              bigint[])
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

    INSERT INTO ws.member AS t (member_id, name, tier, billing_city, billing_zip)
    SELECT k.p_member_id, k.p_name, k.p_tier, k.p_billing_city, k.p_billing_zip
    FROM unnest(p_member_id, p_name, p_tier, p_billing_city, p_billing_zip)
        WITH ORDINALITY AS k (
            p_member_id, p_name, p_tier, p_billing_city, p_billing_zip, batch_item)
    WHERE k.batch_item = ANY (claimed)
    ON CONFLICT ON CONSTRAINT member_pkey DO UPDATE
    SET name = excluded.name,
        tier = excluded.tier,
        billing_city = excluded.billing_city,
        billing_zip = excluded.billing_zip;

    -- Key by key: a join that was planned while the table was small would go on scanning it.
    FOREACH claimed_item IN ARRAY claimed LOOP
        DELETE FROM ws.member_phones AS c WHERE c.member_id = p_member_id[claimed_item];
        DELETE FROM ws.member_scores AS c WHERE c.member_id = p_member_id[claimed_item];
    END LOOP;

    INSERT INTO ws.member_phones (member_id, ordinal, number, extension)
    SELECT p_member_id[n.batch_phones_items], n.batch_phones_ordinals, n.p_phones_number,
           n.p_phones_extension
    FROM unnest(batch_phones_items, batch_phones_ordinals, p_phones_number, p_phones_extension)
        AS n (batch_phones_items, batch_phones_ordinals, p_phones_number, p_phones_extension)
    WHERE n.batch_phones_items = ANY (claimed);

    INSERT INTO ws.member_scores (member_id, ordinal, value)
    SELECT p_member_id[n.batch_scores_items], n.batch_scores_ordinals, n.p_scores
    FROM unnest(batch_scores_items, batch_scores_ordinals, p_scores)
        AS n (batch_scores_items, batch_scores_ordinals, p_scores)
    WHERE n.batch_scores_items = ANY (claimed);

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.member TO orleans_reporter;
GRANT SELECT ON ws.member_phones TO orleans_reporter;
GRANT SELECT ON ws.member_scores TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_member_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_member_v1(integer) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_member_v1(integer, varchar(40), text, text, text, text[], smallint[], bigint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_member_v1(integer, varchar(40), text, text, text, text[], smallint[], bigint[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_member_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_member_v1(integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_member_v1(text, text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_member_v1(text, text[], integer[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_member_v1(
    text, text[], uuid[], uuid[], integer[], varchar(40)[], text[], text[], text[], integer[],
    integer[], text[], smallint[], integer[], integer[], bigint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_member_v1(
    text, text[], uuid[], uuid[], integer[], varchar(40)[], text[], text[], text[], integer[],
    integer[], text[], smallint[], integer[], integer[], bigint[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"member","step":1,"fingerprint":5113645484885143122,"state_name":"ws.member","last_id":15,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"member","doc":"Stored through generated routines, which have set-based forms.","groups":[[5,6]],"columns":[
-- {"id":2,"name":"member_id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"name","family":"Text","type":"varchar","size":{"Len":40}},
-- {"id":4,"name":"tier","family":"Label","type":"text","variants":["Free","Paid"]},
-- {"id":5,"name":"billing_city","family":"Text","type":"text","nulls":"WithGroup"},
-- {"id":6,"name":"billing_zip","family":"Text","type":"text","nulls":"Any"}]},
-- {"id":7,"name":"member_phones","columns":[
-- {"id":8,"name":"member_id","role":"Key","family":"I32","type":"integer"},
-- {"id":9,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":10,"name":"number","family":"Text","type":"text"},
-- {"id":11,"name":"extension","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"id":12,"name":"member_scores","columns":[
-- {"id":13,"name":"member_id","role":"Key","family":"I32","type":"integer"},
-- {"id":14,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":15,"name":"value","family":"I64","type":"bigint"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"member_id","family":"I32","type":"integer"},{"column":3,"name":"name","family":"Text","type":"varchar","size":{"Len":40}},{"column":4,"name":"tier","family":"Label","type":"text","variants":["Free","Paid"]},{"column":5,"name":"billing_city","family":"Text","type":"text","nulls":"WithGroup"},{"column":6,"name":"billing_zip","family":"Text","type":"text","nulls":"Any"}]},
-- {"table":7,"name":"phones_","slots":[{"column":10,"name":"number","family":"Text","type":"text"},{"column":11,"name":"extension","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"table":12,"name":"scores","slots":[{"column":15,"name":"","family":"I64","type":"bigint"}]}]}]}
-- argentsea-model end
