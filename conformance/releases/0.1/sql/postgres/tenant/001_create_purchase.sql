-- Creates ws.purchase and its routines, which store the struct Purchase.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.purchase (
    order_id       integer NOT NULL,
    part           smallint NOT NULL,
    title          varchar(80) NOT NULL,
    plan           text NOT NULL,
    priority       smallint NOT NULL DEFAULT 1,
    placed         timestamptz,
    due            date,
    total          numeric(12, 2) NOT NULL,
    token          uuid NOT NULL,
    labels         jsonb NOT NULL,
    buyer_shard_id smallint,
    buyer_id       bigint,
    ship_city      text,
    CONSTRAINT purchase_pkey PRIMARY KEY (order_id, part),
    CONSTRAINT purchase_plan_check CHECK (plan IN ('free', 'pro', 'unknown')),
    CONSTRAINT purchase_priority_check CHECK (priority IN (1, 10))
);
CREATE INDEX purchase_plan_placed_idx ON ws.purchase (plan, placed);

CREATE TABLE ws.purchase_lines (
    order_id integer NOT NULL,
    part     smallint NOT NULL,
    ordinal  integer NOT NULL,
    item     text NOT NULL,
    weight   double precision,
    CONSTRAINT purchase_lines_pkey PRIMARY KEY (order_id, part, ordinal),
    CONSTRAINT purchase_lines_fkey FOREIGN KEY (order_id, part)
        REFERENCES ws.purchase (order_id, part) ON DELETE CASCADE
);

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_purchase_v1(
    p_order_id integer,
    p_part     smallint)
RETURNS TABLE (
    title          varchar(80),
    plan           text,
    priority       smallint,
    placed         timestamptz,
    due            date,
    total          numeric(12, 2),
    token          uuid,
    labels         jsonb,
    buyer_shard_id smallint,
    buyer_id       bigint,
    ship_city      text,
    lines_item     text[],
    lines_weight   double precision[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.title, t.plan, t.priority, t.placed, t.due, t.total, t.token, t.labels,
           t.buyer_shard_id, t.buyer_id, t.ship_city,
           coalesce(list1.lines_item, '{}'), coalesce(list1.lines_weight, '{}')
    FROM ws.purchase AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.item ORDER BY c.ordinal) AS lines_item,
               array_agg(c.weight ORDER BY c.ordinal) AS lines_weight
        FROM ws.purchase_lines AS c WHERE c.order_id = p_order_id AND c.part = p_part) AS list1
    WHERE t.order_id = p_order_id AND t.part = p_part;
END
$$;

CREATE FUNCTION ws.write_purchase_v1(
    p_order_id       integer,
    p_part           smallint,
    p_title          varchar(80),
    p_plan           text,
    p_priority       smallint,
    p_placed         timestamptz,
    p_due            date,
    p_total          numeric(12, 2),
    p_token          uuid,
    p_labels         jsonb,
    p_buyer_shard_id smallint,
    p_buyer_id       bigint,
    p_ship_city      text,
    p_lines_item     text[],
    p_lines_weight   double precision[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.purchase AS t (
        order_id, part, title, plan, priority, placed, due, total, token, labels, buyer_shard_id,
        buyer_id, ship_city)
    VALUES (
        p_order_id, p_part, p_title, p_plan, p_priority, p_placed, p_due, p_total, p_token,
        p_labels, p_buyer_shard_id, p_buyer_id, p_ship_city)
    ON CONFLICT ON CONSTRAINT purchase_pkey DO UPDATE
    SET title = p_title,
        plan = p_plan,
        priority = p_priority,
        placed = p_placed,
        due = p_due,
        total = p_total,
        token = p_token,
        labels = p_labels,
        buyer_shard_id = p_buyer_shard_id,
        buyer_id = p_buyer_id,
        ship_city = p_ship_city;

    DELETE FROM ws.purchase_lines AS c WHERE c.order_id = p_order_id AND c.part = p_part;
    INSERT INTO ws.purchase_lines (order_id, part, ordinal, item, weight)
    SELECT p_order_id, p_part, n.ordinal, n.item, n.weight
    FROM unnest(p_lines_item, p_lines_weight) WITH ORDINALITY AS n (item, weight, ordinal);
END
$$;

CREATE FUNCTION ws.clear_purchase_v1(
    p_order_id integer,
    p_part     smallint)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.purchase AS t WHERE t.order_id = p_order_id AND t.part = p_part;
END
$$;

CREATE FUNCTION ws.batch_read_purchase_v1(
    batch_state text,
    batch_keys  text[],
    p_order_id  integer[],
    p_part      smallint[])
RETURNS TABLE (
    title          varchar(80),
    plan           text,
    priority       smallint,
    placed         timestamptz,
    due            date,
    total          numeric(12, 2),
    token          uuid,
    labels         jsonb,
    buyer_shard_id smallint,
    buyer_id       bigint,
    ship_city      text,
    lines_item     text[],
    lines_weight   double precision[],
    batch_item     integer,
    batch_found    boolean,
    batch_etag     uuid,
    batch_cleared  boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.title, t.plan, t.priority, t.placed, t.due, t.total, t.token, t.labels,
           t.buyer_shard_id, t.buyer_id, t.ship_city,
           coalesce(list1.lines_item, '{}'), coalesce(list1.lines_weight, '{}'),
           k.batch_item::integer, t.order_id IS NOT NULL, e.etag, e.cleared
    FROM unnest(batch_keys, p_order_id, p_part)
        WITH ORDINALITY AS k (batch_keys, p_order_id, p_part, batch_item)
    LEFT JOIN LATERAL orleans.etag_of_v1(batch_state, k.batch_keys) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM ws.purchase AS t WHERE t.order_id = k.p_order_id AND t.part = k.p_part LIMIT 1) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.item ORDER BY c.ordinal) AS lines_item,
               array_agg(c.weight ORDER BY c.ordinal) AS lines_weight
        FROM ws.purchase_lines AS c WHERE c.order_id = k.p_order_id AND c.part = k.p_part) AS list1;
END
$$;

CREATE FUNCTION ws.batch_write_purchase_v1(
    batch_state          text,
    batch_keys           text[],
    batch_expected_etags uuid[],
    batch_new_etags      uuid[],
    p_order_id           integer[],
    p_part               smallint[],
    p_title              varchar(80)[],
    p_plan               text[],
    p_priority           smallint[],
    p_placed             timestamptz[],
    p_due                date[],
    p_total              numeric(12, 2)[],
    p_token              uuid[],
    p_labels             jsonb[],
    p_buyer_shard_id     smallint[],
    p_buyer_id           bigint[],
    p_ship_city          text[],
    batch_lines_items    integer[],
    batch_lines_ordinals integer[],
    p_lines_item         text[],
    p_lines_weight       double precision[])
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

    INSERT INTO ws.purchase AS t (
        order_id, part, title, plan, priority, placed, due, total, token, labels, buyer_shard_id,
        buyer_id, ship_city)
    SELECT k.p_order_id, k.p_part, k.p_title, k.p_plan, k.p_priority, k.p_placed, k.p_due,
           k.p_total, k.p_token, k.p_labels, k.p_buyer_shard_id, k.p_buyer_id, k.p_ship_city
    FROM unnest(
        p_order_id, p_part, p_title, p_plan, p_priority, p_placed, p_due, p_total, p_token,
        p_labels, p_buyer_shard_id, p_buyer_id, p_ship_city)
        WITH ORDINALITY AS k (
            p_order_id, p_part, p_title, p_plan, p_priority, p_placed, p_due, p_total, p_token,
            p_labels, p_buyer_shard_id, p_buyer_id, p_ship_city, batch_item)
    WHERE k.batch_item = ANY (claimed)
    ON CONFLICT ON CONSTRAINT purchase_pkey DO UPDATE
    SET title = excluded.title,
        plan = excluded.plan,
        priority = excluded.priority,
        placed = excluded.placed,
        due = excluded.due,
        total = excluded.total,
        token = excluded.token,
        labels = excluded.labels,
        buyer_shard_id = excluded.buyer_shard_id,
        buyer_id = excluded.buyer_id,
        ship_city = excluded.ship_city;

    -- Key by key: a join that was planned while the table was small would go on scanning it.
    FOREACH claimed_item IN ARRAY claimed LOOP
        DELETE FROM ws.purchase_lines AS c WHERE c.order_id = p_order_id[claimed_item] AND c.part = p_part[claimed_item];
    END LOOP;

    INSERT INTO ws.purchase_lines (order_id, part, ordinal, item, weight)
    SELECT p_order_id[n.batch_lines_items], p_part[n.batch_lines_items], n.batch_lines_ordinals,
           n.p_lines_item, n.p_lines_weight
    FROM unnest(batch_lines_items, batch_lines_ordinals, p_lines_item, p_lines_weight)
        AS n (batch_lines_items, batch_lines_ordinals, p_lines_item, p_lines_weight)
    WHERE n.batch_lines_items = ANY (claimed);

    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.purchase TO orleans_reporter;
GRANT SELECT ON ws.purchase_lines TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_purchase_v1(integer, smallint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_purchase_v1(integer, smallint) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_purchase_v1(
    integer, smallint, varchar(80), text, smallint, timestamptz, date, numeric(12, 2), uuid, jsonb,
    smallint, bigint, text, text[], double precision[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_purchase_v1(
    integer, smallint, varchar(80), text, smallint, timestamptz, date, numeric(12, 2), uuid, jsonb,
    smallint, bigint, text, text[], double precision[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_purchase_v1(integer, smallint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_purchase_v1(integer, smallint) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_purchase_v1(text, text[], integer[], smallint[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_purchase_v1(text, text[], integer[], smallint[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_purchase_v1(
    text, text[], uuid[], uuid[], integer[], smallint[], varchar(80)[], text[], smallint[],
    timestamptz[], date[], numeric(12, 2)[], uuid[], jsonb[], smallint[], bigint[], text[],
    integer[], integer[], text[], double precision[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_purchase_v1(
    text, text[], uuid[], uuid[], integer[], smallint[], varchar(80)[], text[], smallint[],
    timestamptz[], date[], numeric(12, 2)[], uuid[], jsonb[], smallint[], bigint[], text[],
    integer[], integer[], text[], double precision[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"purchase","step":1,"fingerprint":16615223072514779900,"state_name":"purchase","last_id":20,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"purchase","indexes":[[5,7]],"groups":[[14]],"columns":[
-- {"id":2,"name":"order_id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"part","role":"Key","family":"I16","type":"smallint"},
-- {"id":4,"name":"title","family":"Text","type":"varchar","size":{"Len":80}},
-- {"id":5,"name":"plan","family":"Label","type":"text","variants":["free","pro","unknown"],"other":"unknown","open":true},
-- {"id":6,"name":"priority","family":"I16","type":"smallint","variants":[1,10],"default":"1"},
-- {"id":7,"name":"placed","family":"Instant","type":"timestamptz","nulls":"Any"},
-- {"id":8,"name":"due","family":"Date","type":"date","nulls":"Any"},
-- {"id":9,"name":"total","family":"Decimal","type":"numeric","size":{"Digits":[12,2]}},
-- {"id":10,"name":"token","family":"Uuid","type":"uuid"},
-- {"id":11,"name":"labels","family":"Json","type":"jsonb"},
-- {"id":12,"name":"buyer_shard_id","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":13,"name":"buyer_id","family":"I64","type":"bigint","nulls":"Any"},
-- {"id":14,"name":"ship_city","family":"Text","type":"text","nulls":"WithGroup"}]},
-- {"id":15,"name":"purchase_lines","columns":[
-- {"id":16,"name":"order_id","role":"Key","family":"I32","type":"integer"},
-- {"id":17,"name":"part","role":"Key","family":"I16","type":"smallint"},
-- {"id":18,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":19,"name":"item","family":"Text","type":"text"},
-- {"id":20,"name":"weight","family":"F64","type":"double precision","nulls":"Any"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"order_id","family":"I32","type":"integer"},{"column":3,"name":"part","family":"I16","type":"smallint"},{"column":4,"name":"title","family":"Text","type":"varchar","size":{"Len":80}},{"column":5,"name":"plan","family":"Label","type":"text","variants":["free","pro","unknown"],"other":"unknown","open":true},{"column":6,"name":"priority","family":"I16","type":"smallint","variants":[1,10]},{"column":7,"name":"placed","family":"Instant","type":"timestamptz","nulls":"Any"},{"column":8,"name":"due","family":"Date","type":"date","nulls":"Any"},{"column":9,"name":"total","family":"Decimal","type":"numeric","size":{"Digits":[12,2]}},{"column":10,"name":"token","family":"Uuid","type":"uuid"},{"column":11,"name":"labels","family":"Json","type":"jsonb"},{"column":12,"name":"buyer_shard_id","family":"I16","type":"smallint","nulls":"Any"},{"column":13,"name":"buyer_id","family":"I64","type":"bigint","nulls":"Any"},{"column":14,"name":"ship_city","family":"Text","type":"text","nulls":"WithGroup"}]},
-- {"table":15,"name":"lines_","slots":[{"column":19,"name":"item","family":"Text","type":"text"},{"column":20,"name":"weight","family":"F64","type":"double precision","nulls":"Any"}]}]}]}
-- argentsea-model end
