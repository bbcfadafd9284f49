-- Creates shop.order and its routines, which store the struct Order.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

CREATE SCHEMA IF NOT EXISTS shop;

CREATE TABLE shop."order" (
    order_id uuid NOT NULL,
    status   text NOT NULL,
    etag     uuid,
    CONSTRAINT order_pkey PRIMARY KEY (order_id),
    CONSTRAINT order_status_check CHECK (status IN ('Placed', 'Shipped'))
);
COMMENT ON TABLE shop."order" IS 'What a customer has bought.';

CREATE TABLE shop.order_lines (
    order_id    uuid NOT NULL,
    ordinal     integer NOT NULL,
    product_id  integer NOT NULL,
    quantity    integer NOT NULL,
    price_cents integer NOT NULL,
    CONSTRAINT order_lines_pkey PRIMARY KEY (order_id, ordinal),
    CONSTRAINT order_lines_fkey FOREIGN KEY (order_id)
        REFERENCES shop."order" (order_id) ON DELETE CASCADE
);
COMMENT ON COLUMN shop.order_lines.price_cents IS 'The price of one, when it was ordered.';

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE FUNCTION shop.order_renew_etag()
RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NEW.etag IS NULL OR strpos(coalesce(current_setting('argentsea.writing', true), ''), NEW.etag::text) = 0 THEN
        NEW.etag := gen_random_uuid();
    END IF;
    RETURN NEW;
END
$$;
REVOKE ALL ON FUNCTION shop.order_renew_etag() FROM PUBLIC;

CREATE FUNCTION shop.order_renew_parent_etag()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
DECLARE
    writing text := coalesce(current_setting('argentsea.writing', true), '');
    renewed uuid := gen_random_uuid();
BEGIN
    PERFORM set_config('argentsea.writing', writing || renewed, true);
    IF TG_OP = 'TRUNCATE' THEN
        UPDATE shop."order" AS t SET etag = renewed;
    ELSIF TG_RELID = to_regclass('shop.order_lines') THEN
        IF TG_OP <> 'INSERT' THEN
            UPDATE shop."order" AS t SET etag = renewed
            WHERE (t.order_id) IN (SELECT c.order_id FROM old_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            UPDATE shop."order" AS t SET etag = renewed
            WHERE (t.order_id) IN (SELECT c.order_id FROM new_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
    END IF;
    PERFORM set_config('argentsea.writing', writing, true);
    RETURN NULL;
END
$$;
REVOKE ALL ON FUNCTION shop.order_renew_parent_etag() FROM PUBLIC;

CREATE TRIGGER argentsea_etag_insert BEFORE INSERT ON shop."order"
    FOR EACH ROW
    EXECUTE FUNCTION shop.order_renew_etag();
CREATE TRIGGER argentsea_etag_update BEFORE UPDATE ON shop."order"
    FOR EACH ROW
    WHEN (OLD.etag IS NOT DISTINCT FROM NEW.etag)
    EXECUTE FUNCTION shop.order_renew_etag();

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON shop.order_lines
    REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION shop.order_renew_parent_etag();
CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON shop.order_lines
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION shop.order_renew_parent_etag();
CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON shop.order_lines
    REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION shop.order_renew_parent_etag();
CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON shop.order_lines
    FOR EACH STATEMENT
    EXECUTE FUNCTION shop.order_renew_parent_etag();

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION shop.read_order_v1(p_order_id uuid)
RETURNS TABLE (
    status            text,
    lines_product_id  integer[],
    lines_quantity    integer[],
    lines_price_cents integer[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.status,
           coalesce(list1.a1, '{}'), coalesce(list1.a2, '{}'), coalesce(list1.a3, '{}')
    FROM shop."order" AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2, array_agg(c.a3) AS a3
        FROM (
            SELECT c.product_id, c.quantity, c.price_cents
            FROM shop.order_lines AS c WHERE c.order_id = p_order_id
            ORDER BY c.ordinal) AS c (a1, a2, a3)) AS list1
    WHERE t.order_id = p_order_id;
END
$$;

CREATE FUNCTION shop.write_order_v1(
    p_order_id          uuid,
    p_status            text,
    p_lines_product_id  integer[],
    p_lines_quantity    integer[],
    p_lines_price_cents integer[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO shop."order" AS t (order_id, status)
    VALUES (p_order_id, p_status)
    ON CONFLICT ON CONSTRAINT order_pkey DO UPDATE
    SET status = p_status;

    DELETE FROM shop.order_lines AS c WHERE c.ctid = ANY (ARRAY(
        SELECT l.ctid FROM (
            SELECT c.order_id, c.ordinal FROM shop.order_lines AS c WHERE c.order_id = p_order_id
            EXCEPT
            SELECT n.order_id, n.ordinal FROM (
                SELECT p_order_id AS order_id, s.nth AS ordinal
                FROM unnest(p_lines_product_id) WITH ORDINALITY AS s (product_id, nth) OFFSET 0) AS n) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l));
    INSERT INTO shop.order_lines AS c (order_id, ordinal, product_id, quantity, price_cents)
    SELECT n.order_id, n.ordinal, n.product_id, n.quantity, n.price_cents
    FROM (
        SELECT p_order_id AS order_id, s.nth AS ordinal, s.product_id, s.quantity, s.price_cents
        FROM unnest(p_lines_product_id, p_lines_quantity, p_lines_price_cents)
            WITH ORDINALITY AS s (product_id, quantity, price_cents, nth) OFFSET 0) AS n
    ON CONFLICT ON CONSTRAINT order_lines_pkey DO UPDATE
    SET product_id = excluded.product_id,
        quantity = excluded.quantity,
        price_cents = excluded.price_cents;
END
$$;

CREATE FUNCTION shop.clear_order_v1(p_order_id uuid)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM shop."order" AS t WHERE t.order_id = p_order_id;
END
$$;

CREATE FUNCTION shop.checked_read_order_v1(
    p_order_id uuid,
    etag_key   text)
RETURNS TABLE (
    status            text,
    lines_product_id  integer[],
    lines_quantity    integer[],
    lines_price_cents integer[],
    record_exists     boolean,
    record_etag       uuid,
    ordinals_of_lines integer[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.status,
           coalesce(list1.a1, '{}'), coalesce(list1.a2, '{}'), coalesce(list1.a3, '{}'),
           t.order_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('shop.order', etag_key)),
           coalesce(list1.a4, '{}')
    FROM (SELECT) AS k
    LEFT JOIN shop."order" AS t ON t.order_id = p_order_id
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2, array_agg(c.a3) AS a3,
               array_agg(c.a4) AS a4
        FROM (
            SELECT c.product_id, c.quantity, c.price_cents, c.ordinal
            FROM shop.order_lines AS c WHERE c.order_id = p_order_id
            ORDER BY c.ordinal) AS c (a1, a2, a3, a4)) AS list1;
END
$$;

CREATE FUNCTION shop.checked_write_order_v1(
    p_order_id          uuid,
    p_status            text,
    p_lines_product_id  integer[],
    p_lines_quantity    integer[],
    p_lines_price_cents integer[],
    etag_key            text,
    expected_etag       uuid,
    new_etag            uuid,
    existed             boolean,
    whole_lists         boolean,
    changes_to_lines    smallint[],
    ordinals_of_lines   integer[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
DECLARE
    writing text;
    changed_rows bigint;
BEGIN
    writing := set_config('argentsea.writing', new_etag::text, true);

    IF existed THEN
        UPDATE shop."order" AS t
        SET status = p_status,
            etag = new_etag
        WHERE t.order_id = p_order_id
          AND coalesce(t.etag, orleans.etag_of_v2('shop.order', etag_key)) IS NOT DISTINCT FROM expected_etag;
    ELSE
        PERFORM wtr.orleans_etag_claim_v2(
            'shop.order', etag_key, NULL, NULL, expected_etag, orleans.etag_beneath_v2(new_etag), true, NULL);
        INSERT INTO shop."order" (order_id, status, etag)
        VALUES (p_order_id, p_status, new_etag)
        ON CONFLICT ON CONSTRAINT order_pkey DO NOTHING;
    END IF;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2('shop.order', EXISTS (
            SELECT FROM shop."order" AS t WHERE t.order_id = p_order_id AND t.etag = new_etag));
    END IF;

    IF whole_lists THEN
        DELETE FROM shop.order_lines AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT c.order_id, c.ordinal FROM shop.order_lines AS c WHERE c.order_id = p_order_id
                EXCEPT
                SELECT n.order_id, n.ordinal FROM (
                    SELECT p_order_id AS order_id, s.nth AS ordinal
                    FROM unnest(p_lines_product_id) WITH ORDINALITY AS s (product_id, nth) OFFSET 0) AS n) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l));
        INSERT INTO shop.order_lines AS c (order_id, ordinal, product_id, quantity, price_cents)
        SELECT n.order_id, n.ordinal, n.product_id, n.quantity, n.price_cents
        FROM (
            SELECT p_order_id AS order_id, s.nth AS ordinal, s.product_id, s.quantity, s.price_cents
            FROM unnest(p_lines_product_id, p_lines_quantity, p_lines_price_cents)
                WITH ORDINALITY AS s (product_id, quantity, price_cents, nth) OFFSET 0) AS n
        ON CONFLICT ON CONSTRAINT order_lines_pkey DO UPDATE
        SET product_id = excluded.product_id,
            quantity = excluded.quantity,
            price_cents = excluded.price_cents;
    ELSE
        IF 3 = ANY (changes_to_lines) THEN
            DELETE FROM shop.order_lines AS c WHERE c.ctid = ANY (ARRAY(
                SELECT l.ctid FROM (
                    SELECT p_order_id AS order_id, s.place AS ordinal, s.change
                    FROM unnest(ordinals_of_lines, changes_to_lines)
                        WITH ORDINALITY AS s (place, change, nth) OFFSET 0) AS n
                CROSS JOIN LATERAL (
                    SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l
                WHERE n.change = 3));
        END IF;
        IF 2 = ANY (changes_to_lines) THEN
            UPDATE shop.order_lines AS c
            SET product_id = n.product_id,
                quantity = n.quantity,
                price_cents = n.price_cents
            FROM (
                SELECT p_order_id AS order_id, s.place AS ordinal, s.product_id, s.quantity, s.price_cents,
                       s.change
                FROM unnest(
                    p_lines_product_id, p_lines_quantity, p_lines_price_cents, ordinals_of_lines, changes_to_lines)
                    WITH ORDINALITY AS s (product_id, quantity, price_cents, place, change, nth) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l
            WHERE n.change = 2 AND c.ctid = l.ctid;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_lines, 2::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'shop.order_lines is not as it was read';
            END IF;
        END IF;
        IF 1 = ANY (changes_to_lines) THEN
            INSERT INTO shop.order_lines AS c (order_id, ordinal, product_id, quantity, price_cents)
            SELECT n.order_id, n.ordinal, n.product_id, n.quantity, n.price_cents
            FROM (
                SELECT p_order_id AS order_id, s.place AS ordinal, s.product_id, s.quantity, s.price_cents,
                       s.change
                FROM unnest(
                    p_lines_product_id, p_lines_quantity, p_lines_price_cents, ordinals_of_lines, changes_to_lines)
                    WITH ORDINALITY AS s (product_id, quantity, price_cents, place, change, nth) OFFSET 0) AS n
            WHERE n.change = 1
            ON CONFLICT ON CONSTRAINT order_lines_pkey DO NOTHING;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_lines, 1::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'shop.order_lines is not as it was read';
            END IF;
        END IF;
    END IF;

    writing := set_config('argentsea.writing', '', true);
END
$$;

CREATE FUNCTION shop.checked_clear_order_v1(
    p_order_id    uuid,
    etag_key      text,
    expected_etag uuid,
    new_etag      uuid,
    existed       boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    IF NOT existed THEN
        PERFORM wtr.orleans_etag_claim_v2('shop.order', etag_key, NULL, NULL, expected_etag, new_etag, true, NULL);
        PERFORM orleans.etag_refuse_v2('shop.order', false) FROM shop."order" AS t WHERE t.order_id = p_order_id;
        RETURN;
    END IF;

    PERFORM FROM shop."order" AS t
    WHERE t.order_id = p_order_id
      AND coalesce(t.etag, orleans.etag_of_v2('shop.order', etag_key)) IS NOT DISTINCT FROM expected_etag
    FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2('shop.order', orleans.etag_of_v2('shop.order', etag_key) = new_etag);
    END IF;
    PERFORM orleans.etag_bury_v2('shop.order', etag_key, new_etag);
    DELETE FROM shop."order" AS t WHERE t.order_id = p_order_id;
END
$$;

CREATE FUNCTION shop.batch_read_order_v1(
    batch_shares boolean,
    p_order_id   uuid[],
    etag_key     text[])
RETURNS TABLE (
    status            text,
    lines_product_id  integer[],
    lines_quantity    integer[],
    lines_price_cents integer[],
    record_exists     boolean,
    record_etag       uuid,
    ordinals_of_lines integer[],
    batch_item        integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_variable
BEGIN
    IF NOT batch_shares AND (row_security_active('shop."order"'::regclass)
        OR row_security_active('shop.order_lines'::regclass)) THEN
        RAISE EXCEPTION 'a policy applies, so calls go alone' USING ERRCODE = 'AS030';
    END IF;
    RETURN QUERY
    SELECT t.status,
           coalesce(list1.a1, '{}'), coalesce(list1.a2, '{}'), coalesce(list1.a3, '{}'),
           t.order_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('shop.order', k.etag_key)),
           coalesce(list1.a4, '{}'),
           k.batch_item::integer
    FROM unnest(p_order_id, etag_key)
        WITH ORDINALITY AS k (p_order_id, etag_key, batch_item)
    LEFT JOIN LATERAL (
        SELECT * FROM shop."order" AS t WHERE t.order_id = k.p_order_id LIMIT 1) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2, array_agg(c.a3) AS a3,
               array_agg(c.a4) AS a4
        FROM (
            SELECT c.product_id, c.quantity, c.price_cents, c.ordinal
            FROM shop.order_lines AS c WHERE c.order_id = k.p_order_id
            ORDER BY c.ordinal) AS c (a1, a2, a3, a4)) AS list1;
END
$$;

CREATE FUNCTION shop.batch_write_order_v1(
    batch_shares        boolean,
    p_order_id          uuid[],
    p_status            text[],
    etag_key            text[],
    expected_etag       uuid[],
    new_etag            uuid[],
    existed             boolean[],
    items_of_lines      integer[],
    numbers_of_lines    integer[],
    p_lines_product_id  integer[],
    p_lines_quantity    integer[],
    p_lines_price_cents integer[],
    changes_to_lines    smallint[],
    ordinals_of_lines   integer[])
RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET lock_timeout = '100ms'
AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
    created integer[];
    writing text;
    changed_rows bigint;
BEGIN
    IF NOT batch_shares THEN
        PERFORM orleans.require_no_user_code_v2('shop."order"');
    END IF;
    writing := set_config('argentsea.writing', new_etag::text, true);

    WITH moved AS (
        UPDATE shop."order" AS t
        SET status = k.p_status,
            etag = k.new_etag
        FROM unnest(p_order_id, p_status, etag_key, expected_etag, new_etag, existed)
            WITH ORDINALITY AS k (
                p_order_id, p_status, etag_key, expected_etag, new_etag, existed, batch_item)
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM shop."order" AS l
            WHERE l.order_id = k.p_order_id AND k.existed
              AND coalesce(l.etag, orleans.etag_of_v2('shop.order', k.etag_key)) IS NOT DISTINCT FROM k.expected_etag
            FOR NO KEY UPDATE SKIP LOCKED) AS locked
        WHERE t.ctid = locked.ctid
        RETURNING k.batch_item)
    SELECT array_agg(moved.batch_item) INTO claimed FROM moved;

    IF false = ANY (existed) THEN
        created := orleans.etag_claim_batch_v2('shop.order', etag_key, new_etag, ARRAY(
            SELECT batch_item FROM unnest(array_positions(existed, false)) AS batch_item WHERE expected_etag[batch_item] IS NULL));
        INSERT INTO shop."order" (order_id, status, etag)
        SELECT k.p_order_id, k.p_status, k.new_etag
        FROM unnest(p_order_id, p_status, etag_key, expected_etag, new_etag, existed)
            WITH ORDINALITY AS k (
                p_order_id, p_status, etag_key, expected_etag, new_etag, existed, batch_item)
        WHERE k.batch_item = ANY (created);
        claimed := claimed || created;
    END IF;

    IF 3 = ANY (changes_to_lines) THEN
        DELETE FROM shop.order_lines AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT p_order_id[s.item] AS order_id, s.place AS ordinal, s.change
                FROM unnest(ordinals_of_lines, changes_to_lines, items_of_lines, numbers_of_lines)
                    AS s (place, change, item, nth)
                WHERE s.item = ANY (claimed) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l
            WHERE n.change = 3));
    END IF;
    IF 2 = ANY (changes_to_lines) THEN
        UPDATE shop.order_lines AS c
        SET product_id = n.product_id,
            quantity = n.quantity,
            price_cents = n.price_cents
        FROM (
            SELECT p_order_id[s.item] AS order_id, s.place AS ordinal, s.product_id, s.quantity, s.price_cents,
                   s.change
            FROM unnest(
                p_lines_product_id, p_lines_quantity, p_lines_price_cents, ordinals_of_lines, changes_to_lines,
                items_of_lines, numbers_of_lines)
                AS s (product_id, quantity, price_cents, place, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM shop.order_lines AS l WHERE l.order_id = n.order_id AND l.ordinal = n.ordinal OFFSET 0) AS l
        WHERE n.change = 2 AND c.ctid = l.ctid;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_lines, 2::smallint)) AS s (at)
            WHERE items_of_lines[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'shop.order_lines is not as it was read';
        END IF;
    END IF;
    IF 1 = ANY (changes_to_lines) THEN
        INSERT INTO shop.order_lines AS c (order_id, ordinal, product_id, quantity, price_cents)
        SELECT n.order_id, n.ordinal, n.product_id, n.quantity, n.price_cents
        FROM (
            SELECT p_order_id[s.item] AS order_id, s.place AS ordinal, s.product_id, s.quantity, s.price_cents,
                   s.change
            FROM unnest(
                p_lines_product_id, p_lines_quantity, p_lines_price_cents, ordinals_of_lines, changes_to_lines,
                items_of_lines, numbers_of_lines)
                AS s (product_id, quantity, price_cents, place, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        WHERE n.change = 1
        ON CONFLICT ON CONSTRAINT order_lines_pkey DO NOTHING;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_lines, 1::smallint)) AS s (at)
            WHERE items_of_lines[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'shop.order_lines is not as it was read';
        END IF;
    END IF;

    writing := set_config('argentsea.writing', '', true);
    RETURN QUERY SELECT unnest(claimed);
END
$$;

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA shop TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON shop."order" TO orleans_reporter;
GRANT SELECT ON shop.order_lines TO orleans_reporter;
REVOKE ALL ON FUNCTION shop.read_order_v1(uuid) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.read_order_v1(uuid) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION shop.write_order_v1(uuid, text, integer[], integer[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.write_order_v1(uuid, text, integer[], integer[], integer[]) TO orleans_writer;
REVOKE ALL ON FUNCTION shop.clear_order_v1(uuid) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.clear_order_v1(uuid) TO orleans_writer;
REVOKE ALL ON FUNCTION shop.checked_read_order_v1(uuid, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.checked_read_order_v1(uuid, text) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION shop.checked_write_order_v1(
    uuid, text, integer[], integer[], integer[], text, uuid, uuid, boolean, boolean, smallint[],
    integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.checked_write_order_v1(
    uuid, text, integer[], integer[], integer[], text, uuid, uuid, boolean, boolean, smallint[],
    integer[]) TO orleans_writer;
REVOKE ALL ON FUNCTION shop.checked_clear_order_v1(uuid, text, uuid, uuid, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.checked_clear_order_v1(uuid, text, uuid, uuid, boolean) TO orleans_writer;
REVOKE ALL ON FUNCTION shop.batch_read_order_v1(boolean, uuid[], text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.batch_read_order_v1(boolean, uuid[], text[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION shop.batch_write_order_v1(
    boolean, uuid[], text[], text[], uuid[], uuid[], boolean[], integer[], integer[], integer[],
    integer[], integer[], smallint[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION shop.batch_write_order_v1(
    boolean, uuid[], text[], text[], uuid[], uuid[], boolean[], integer[], integer[], integer[],
    integer[], integer[], smallint[], integer[]) TO orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"shop","name":"order","step":1,"fingerprint":7765737179355862620,"state_name":"shop.order","etag":"etag","last_id":9,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"order","doc":"What a customer has bought.","columns":[
-- {"id":2,"name":"order_id","role":"Key","family":"Uuid","type":"uuid"},
-- {"id":3,"name":"status","family":"Label","type":"text","variants":["Placed","Shipped"]}]},
-- {"id":4,"name":"order_lines","columns":[
-- {"id":5,"name":"order_id","role":"Key","family":"Uuid","type":"uuid"},
-- {"id":6,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":7,"name":"product_id","family":"I32","type":"integer"},
-- {"id":8,"name":"quantity","family":"I32","type":"integer"},
-- {"id":9,"name":"price_cents","doc":"The price of one, when it was ordered.","family":"I32","type":"integer"}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"order_id","family":"Uuid","type":"uuid"},{"column":3,"name":"status","family":"Label","type":"text","variants":["Placed","Shipped"]}]},
-- {"table":4,"name":"lines_","slots":[{"column":7,"name":"product_id","family":"I32","type":"integer"},{"column":8,"name":"quantity","family":"I32","type":"integer"},{"column":9,"name":"price_cents","family":"I32","type":"integer"}]}]}]}
-- argentsea-model end
