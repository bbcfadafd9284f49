--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: argentsea_meta; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA argentsea_meta;


--
-- Name: orleans; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA orleans;


--
-- Name: rdr; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA rdr;


--
-- Name: ws; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA ws;


--
-- Name: wtr; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA wtr;


--
-- Name: shard_identity; Type: TYPE; Schema: argentsea_meta; Owner: -
--

CREATE TYPE argentsea_meta.shard_identity AS ENUM (
    'shard 7'
);


--
-- Name: etag_claim_batch_v1(text, text[], uuid[], uuid[]); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_claim_batch_v1(state_name text, grain_keys text[], expected_etags uuid[], new_etags uuid[]) RETURNS integer[]
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
BEGIN
    WITH moved AS (
        UPDATE orleans.grain_etag AS e
        SET etag = k.new_etag, cleared_at = NULL
        FROM unnest(grain_keys, expected_etags, new_etags)
            WITH ORDINALITY AS k (grain_key, expected_etag, new_etag, item)
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM orleans.grain_etag AS l
            WHERE l.state_name = state_name AND l.grain_key = k.grain_key AND l.etag = k.expected_etag
            FOR NO KEY UPDATE SKIP LOCKED) AS locked
        WHERE e.ctid = locked.ctid
        RETURNING k.item)
    SELECT coalesce(array_agg(moved.item), '{}') INTO claimed FROM moved;

    IF array_position(expected_etags, NULL) IS NOT NULL THEN
        WITH added AS (
            INSERT INTO orleans.grain_etag AS e (state_name, grain_key, etag)
            SELECT state_name, k.grain_key, k.new_etag
            FROM unnest(grain_keys, expected_etags, new_etags) AS k (grain_key, expected_etag, new_etag)
            WHERE k.expected_etag IS NULL
            ON CONFLICT DO NOTHING
            RETURNING e.etag)
        SELECT claimed || array_agg(array_position(new_etags, added.etag)) INTO claimed FROM added;
    END IF;
    RETURN claimed;
END
$$;


--
-- Name: etag_of_v1(text, text); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_of_v1(state_name text, grain_key text) RETURNS TABLE(etag uuid, cleared boolean)
    LANGUAGE sql STABLE
    AS $_$
    SELECT e.etag, e.cleared_at IS NOT NULL
    FROM orleans.grain_etag AS e
    WHERE e.state_name = $1 AND e.grain_key = $2
    LIMIT 1;
$_$;


--
-- Name: grant_routines_v1(text[]); Type: PROCEDURE; Schema: orleans; Owner: -
--

CREATE PROCEDURE orleans.grant_routines_v1(IN signatures text[])
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    signature text;
BEGIN
    FOREACH signature IN ARRAY signatures LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', signature::regprocedure);
        EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_writer', signature::regprocedure);
        IF starts_with(signature, 'rdr.') THEN
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_reader', signature::regprocedure);
        END IF;
    END LOOP;
END
$$;


--
-- Name: journal_require_version_v1(text, uuid); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.journal_require_version_v1(journal_id text, version uuid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF version IS DISTINCT FROM
        (SELECT j.version FROM orleans.journal AS j WHERE j.journal_id = journal_id)
    THEN
        RAISE EXCEPTION 'the journal has changed since it was read' USING ERRCODE = 'AS001';
    END IF;
END
$$;


--
-- Name: orleans_etag_read_v1(text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) RETURNS record
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    SELECT e.etag, e.cleared_at IS NOT NULL
    INTO etag, cleared
    FROM orleans.grain_etag AS e
    WHERE e.state_name = orleans_etag_read_v1.state_name
      AND e.grain_key = orleans_etag_read_v1.grain_key;
END
$$;


--
-- Name: orleans_journal_list_v1(text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_journal_list_v1(prefix text) RETURNS TABLE(journal_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT j.journal_id FROM orleans.journal AS j WHERE $1 = '' AND j.etag IS NOT NULL
    UNION ALL
    SELECT j.journal_id FROM orleans.journal AS j
    WHERE $1 <> '' AND j.journal_id >= $1 AND j.journal_id < $1 || '0' AND j.etag IS NOT NULL;
$_$;


--
-- Name: orleans_journal_read_chunks_v1(text, uuid, bigint, bigint); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_journal_read_chunks_v1(journal_id text, segment uuid, from_byte bigint, before_byte bigint) RETURNS TABLE(start_at bigint, bytes bytea)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT c.start_at, c.bytes
    FROM orleans.journal_chunk AS c
    WHERE c.journal_id = $1 AND c.segment = $2 AND c.start_at >= $3 AND c.start_at < $4
    ORDER BY c.start_at;
$_$;


--
-- Name: orleans_journal_read_v1(text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_journal_read_v1(journal_id text) RETURNS TABLE(version uuid, segment uuid, content_length bigint, snapshot_length bigint, appends bigint, format text, etag uuid, properties text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT j.version, j.segment, j.content_length, j.snapshot_length, j.appends,
           j.format, j.etag, j.properties
    FROM orleans.journal AS j
    WHERE j.journal_id = $1;
$_$;


--
-- Name: orleans_reminder_read_ranges_v1(text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_reminder_read_ranges_v1(service_id text, ranges text) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.late_tick, r.ticked_at, r.etag
    FROM json_to_recordset($2::json) AS j (low bigint, high bigint)
    JOIN orleans.reminder AS r ON r.service_id = $1 AND r.grain_hash BETWEEN j.low AND j.high;
$_$;


--
-- Name: orleans_reminder_read_v1(text, text, bigint, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_reminder_read_v1(service_id text, grain_id text, grain_hash bigint, only_name text) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.late_tick, r.ticked_at, r.etag
    FROM orleans.reminder AS r
    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND ($4 IS NULL OR r.name = $4);
$_$;


--
-- Name: batch_read_purchase_v1(text, text[], integer[], smallint[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.batch_read_purchase_v1(batch_state text, batch_keys text[], p_order_id integer[], p_part smallint[]) RETURNS TABLE(title character varying, plan text, priority smallint, placed timestamp with time zone, due date, total numeric, token uuid, labels jsonb, buyer_shard_id smallint, buyer_id bigint, ship_city text, lines_item text[], lines_weight double precision[], batch_item integer, batch_found boolean, batch_etag uuid, batch_cleared boolean)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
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


--
-- Name: batch_write_purchase_v1(text, text[], uuid[], uuid[], integer[], smallint[], character varying[], text[], smallint[], timestamp with time zone[], date[], numeric[], uuid[], jsonb[], smallint[], bigint[], text[], integer[], integer[], text[], double precision[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.batch_write_purchase_v1(batch_state text, batch_keys text[], batch_expected_etags uuid[], batch_new_etags uuid[], p_order_id integer[], p_part smallint[], p_title character varying[], p_plan text[], p_priority smallint[], p_placed timestamp with time zone[], p_due date[], p_total numeric[], p_token uuid[], p_labels jsonb[], p_buyer_shard_id smallint[], p_buyer_id bigint[], p_ship_city text[], batch_lines_items integer[], batch_lines_ordinals integer[], p_lines_item text[], p_lines_weight double precision[]) RETURNS SETOF integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '100ms'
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


--
-- Name: clear_purchase_v1(integer, smallint); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.clear_purchase_v1(p_order_id integer, p_part smallint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.purchase AS t WHERE t.order_id = p_order_id AND t.part = p_part;
END
$$;


--
-- Name: find_v1(integer); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.find_v1(least_id integer) RETURNS TABLE(order_id integer, title text, rank smallint)
    LANGUAGE sql STABLE
    AS $$
    SELECT o.order_id, o.title::text, o.priority FROM ws.purchase AS o WHERE o.order_id >= least_id
$$;


--
-- Name: read_purchase_v1(integer, smallint); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.read_purchase_v1(p_order_id integer, p_part smallint) RETURNS TABLE(title character varying, plan text, priority smallint, placed timestamp with time zone, due date, total numeric, token uuid, labels jsonb, buyer_shard_id smallint, buyer_id bigint, ship_city text, lines_item text[], lines_weight double precision[])
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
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


--
-- Name: write_purchase_v1(integer, smallint, character varying, text, smallint, timestamp with time zone, date, numeric, uuid, jsonb, smallint, bigint, text, text[], double precision[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.write_purchase_v1(p_order_id integer, p_part smallint, p_title character varying, p_plan text, p_priority smallint, p_placed timestamp with time zone, p_due date, p_total numeric, p_token uuid, p_labels jsonb, p_buyer_shard_id smallint, p_buyer_id bigint, p_ship_city text, p_lines_item text[], p_lines_weight double precision[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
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


--
-- Name: orleans_etag_claim_v1(text, text, uuid, uuid, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_etag_claim_v1(state_name text, grain_key text, expected_etag uuid, new_etag uuid, clearing boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF expected_etag IS NULL THEN
        INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at)
        VALUES (state_name, grain_key, new_etag, CASE WHEN clearing THEN now() END)
        ON CONFLICT DO NOTHING;
    ELSE
        UPDATE orleans.grain_etag AS e
        SET etag = new_etag, cleared_at = CASE WHEN clearing THEN now() END
        WHERE e.state_name = state_name AND e.grain_key = grain_key AND e.etag = expected_etag;
    END IF;
    IF FOUND THEN
        RETURN;
    END IF;

    PERFORM FROM orleans.grain_etag AS e
    WHERE e.state_name = state_name AND e.grain_key = grain_key AND e.etag = new_etag;
    IF FOUND THEN
        RAISE EXCEPTION 'this write of % has already committed', state_name USING ERRCODE = 'AS002';
    END IF;
    RAISE EXCEPTION 'the % record has changed since it was read', state_name USING ERRCODE = 'AS001';
END
$$;


--
-- Name: orleans_etag_purge_v1(integer); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_etag_purge_v1(older_than_days integer) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    WITH purged AS (
        DELETE FROM orleans.grain_etag
        WHERE cleared_at < now() - make_interval(days => greatest(older_than_days, 1))
        RETURNING 1)
    SELECT count(*) FROM purged;
$$;


--
-- Name: orleans_journal_append_batch_v1(integer[], text[], uuid[], uuid[], text[], bytea[]); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_append_batch_v1(appends_item integer[], appends_journal_id text[], appends_expected_version uuid[], appends_new_version uuid[], appends_format text[], appends_bytes bytea[]) RETURNS SETOF integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET lock_timeout TO '100ms'
    AS $$
BEGIN
    INSERT INTO orleans.journal (journal_id)
    SELECT a.journal_id
    FROM unnest(appends_journal_id, appends_expected_version) AS a (journal_id, expected_version)
    WHERE a.expected_version IS NULL
    ON CONFLICT DO NOTHING;

    RETURN QUERY
    WITH moved AS (
        UPDATE orleans.journal AS j
        SET version = a.new_version, segment = coalesce(j.segment, a.new_version),
            content_length = j.content_length + octet_length(a.bytes), appends = j.appends + 1,
            format = coalesce(j.format, a.format), etag = coalesce(j.etag, a.new_version),
            deleted_at = NULL
        FROM unnest(
            appends_item, appends_journal_id, appends_expected_version, appends_new_version,
            appends_format, appends_bytes)
            AS a (item, journal_id, expected_version, new_version, format, bytes)
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM orleans.journal AS l
            WHERE l.journal_id = a.journal_id AND l.version IS NOT DISTINCT FROM a.expected_version
            FOR NO KEY UPDATE SKIP LOCKED) AS locked
        WHERE j.ctid = locked.ctid
        RETURNING a.item, j.journal_id, j.segment, j.content_length, a.bytes),
    stored AS (
        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)
        SELECT m.journal_id, m.segment, m.content_length - octet_length(m.bytes), m.bytes
        FROM moved AS m
        WHERE octet_length(m.bytes) > 0)
    SELECT m.item FROM moved AS m;
END
$$;


--
-- Name: orleans_journal_append_v1(text, uuid, uuid, text, bytea); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_append_v1(journal_id text, expected_version uuid, new_version uuid, format text, bytes bytea) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    segment uuid;
    start_at bigint;
BEGIN
    IF expected_version IS NULL THEN
        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE orleans.journal AS j
    SET version = new_version, segment = coalesce(j.segment, new_version),
        content_length = j.content_length + octet_length(bytes), appends = j.appends + 1,
        format = coalesce(j.format, format), etag = coalesce(j.etag, new_version), deleted_at = NULL
    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version
    RETURNING j.segment, j.content_length - octet_length(bytes) INTO segment, start_at;

    IF NOT FOUND THEN
        PERFORM orleans.journal_require_version_v1(journal_id, new_version);
    ELSIF octet_length(bytes) > 0 THEN
        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)
        VALUES (journal_id, segment, start_at, bytes);
    END IF;
END
$$;


--
-- Name: orleans_journal_delete_v1(text, uuid, uuid); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_delete_v1(journal_id text, expected_version uuid, new_version uuid) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF expected_version IS NULL THEN
        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE orleans.journal AS j
    SET version = new_version, segment = NULL, content_length = 0, snapshot_length = 0, appends = 0,
        format = NULL, etag = NULL, properties = NULL, deleted_at = now()
    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version;
    IF FOUND THEN
        DELETE FROM orleans.journal_chunk AS c WHERE c.journal_id = journal_id;
    ELSE
        PERFORM orleans.journal_require_version_v1(journal_id, new_version);
    END IF;
END
$$;


--
-- Name: orleans_journal_purge_v1(integer); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_purge_v1(older_than_days integer) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    WITH purged AS (
        DELETE FROM orleans.journal
        WHERE deleted_at < now() - make_interval(days => greatest(older_than_days, 1))
        RETURNING 1)
    SELECT count(*) FROM purged;
$$;


--
-- Name: orleans_journal_replace_v1(text, uuid, uuid, text, bigint, bytea); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_replace_v1(journal_id text, expected_version uuid, new_version uuid, format text, start_at bigint, bytes bytea) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF expected_version IS NULL THEN
        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE orleans.journal AS j
    SET version = new_version, segment = new_version,
        content_length = start_at + octet_length(bytes),
        snapshot_length = start_at + octet_length(bytes), appends = 0,
        format = format, etag = coalesce(j.etag, new_version), deleted_at = NULL
    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version;
    IF NOT FOUND THEN
        PERFORM orleans.journal_require_version_v1(journal_id, new_version);
        RETURN;
    END IF;

    -- A failover between the parts may have lost some.
    IF start_at <> (
        SELECT coalesce(sum(octet_length(c.bytes)), 0) FROM orleans.journal_chunk AS c
        WHERE c.journal_id = journal_id AND c.segment = new_version)
    THEN
        RAISE EXCEPTION 'parts of the snapshot are missing';
    END IF;
    DELETE FROM orleans.journal_chunk AS c
    WHERE c.journal_id = journal_id AND c.segment <> new_version;
    IF octet_length(bytes) > 0 THEN
        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)
        VALUES (journal_id, new_version, start_at, bytes);
    END IF;
END
$$;


--
-- Name: orleans_journal_set_properties_v1(text, uuid, uuid, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_set_properties_v1(journal_id text, expected_etag uuid, new_etag uuid, properties text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF expected_etag IS NULL THEN
        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE orleans.journal AS j
    SET etag = new_etag, properties = properties, deleted_at = NULL
    WHERE j.journal_id = journal_id AND j.etag IS NOT DISTINCT FROM expected_etag;
    IF NOT FOUND AND NOT EXISTS (
        SELECT FROM orleans.journal AS j WHERE j.journal_id = journal_id AND j.etag = new_etag)
    THEN
        RAISE EXCEPTION 'the journal''s properties have changed since they were read'
            USING ERRCODE = 'AS001';
    END IF;
END
$$;


--
-- Name: orleans_journal_stage_v1(text, uuid, uuid, bigint, bytea); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_stage_v1(journal_id text, expected_version uuid, new_version uuid, start_at bigint, bytes bytea) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    PERFORM orleans.journal_require_version_v1(journal_id, expected_version);
    INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)
    VALUES (journal_id, new_version, start_at, bytes)
    ON CONFLICT DO NOTHING;
END
$$;


--
-- Name: orleans_reminder_clear_v1(text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_clear_v1(service_id text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    DELETE FROM orleans.reminder AS r WHERE r.service_id = $1;
$_$;


--
-- Name: orleans_reminder_remove_v1(text, text, bigint, text, uuid); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_remove_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    WITH removed AS (
        DELETE FROM orleans.reminder AS r
        WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND r.name = $4 AND r.etag = $5
        RETURNING 1)
    SELECT EXISTS (SELECT FROM removed);
$_$;


--
-- Name: orleans_reminder_ticked_v1(text, text, bigint, text, uuid, timestamp with time zone); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_ticked_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid, ticked_at timestamp with time zone) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    UPDATE orleans.reminder AS r SET ticked_at = greatest(r.ticked_at, $6)
    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND r.name = $4 AND r.etag = $5;
$_$;


--
-- Name: orleans_reminder_write_v1(text, text, bigint, text, timestamp with time zone, bigint, boolean, uuid, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_write_v1(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, new_etag uuid, keep_existing boolean) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    INSERT INTO orleans.reminder AS r (
        service_id, grain_id, grain_hash, name, start_at, period_ms, late_tick, etag)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
    ON CONFLICT (service_id, grain_id, name) DO UPDATE
    SET start_at = excluded.start_at, period_ms = excluded.period_ms,
        late_tick = excluded.late_tick, ticked_at = NULL, etag = excluded.etag
    WHERE NOT $9;

    -- The row is locked by now, even if it was kept.
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.late_tick, r.ticked_at, r.etag
    FROM orleans.reminder AS r
    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.name = $4;
$_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: ledger; Type: TABLE; Schema: argentsea_meta; Owner: -
--

CREATE TABLE argentsea_meta.ledger (
    entry_no integer NOT NULL,
    format_version smallint NOT NULL,
    scope text NOT NULL,
    script text NOT NULL,
    sha256 text NOT NULL,
    outcome text NOT NULL,
    shipped_in text,
    recorded_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    recorded_by text DEFAULT SESSION_USER NOT NULL
);


--
-- Name: grain_etag; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.grain_etag (
    state_name text NOT NULL COLLATE pg_catalog."C",
    grain_key text NOT NULL COLLATE pg_catalog."C",
    etag uuid NOT NULL,
    cleared_at timestamp with time zone
)
WITH (fillfactor='80');


--
-- Name: journal; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.journal (
    journal_id text NOT NULL COLLATE pg_catalog."C",
    version uuid,
    segment uuid,
    content_length bigint DEFAULT 0 NOT NULL,
    snapshot_length bigint DEFAULT 0 NOT NULL,
    appends bigint DEFAULT 0 NOT NULL,
    format text,
    etag uuid,
    properties text,
    deleted_at timestamp with time zone
)
WITH (fillfactor='80');


--
-- Name: journal_chunk; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.journal_chunk (
    journal_id text NOT NULL COLLATE pg_catalog."C",
    segment uuid NOT NULL,
    start_at bigint NOT NULL,
    bytes bytea NOT NULL
);


--
-- Name: reminder; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.reminder (
    service_id text NOT NULL COLLATE pg_catalog."C",
    grain_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    grain_hash bigint NOT NULL,
    start_at timestamp with time zone NOT NULL,
    period_ms bigint NOT NULL,
    late_tick boolean NOT NULL,
    ticked_at timestamp with time zone,
    etag uuid NOT NULL,
    CONSTRAINT reminder_period_ms_check CHECK ((period_ms > 0))
);


--
-- Name: purchase; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.purchase (
    order_id integer NOT NULL,
    part smallint NOT NULL,
    title character varying(80) NOT NULL,
    plan text NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    placed timestamp with time zone,
    due date,
    total numeric(12,2) NOT NULL,
    token uuid NOT NULL,
    labels jsonb NOT NULL,
    buyer_shard_id smallint,
    buyer_id bigint,
    ship_city text,
    CONSTRAINT purchase_plan_check CHECK ((plan = ANY (ARRAY['free'::text, 'pro'::text, 'unknown'::text]))),
    CONSTRAINT purchase_priority_check CHECK ((priority = ANY (ARRAY[1, 10])))
);


--
-- Name: purchase_lines; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.purchase_lines (
    order_id integer NOT NULL,
    part smallint NOT NULL,
    ordinal integer NOT NULL,
    item text NOT NULL,
    weight double precision
);


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome, shipped_in, recorded_at, recorded_by) FROM stdin;
1	1	tenant	argentsea-sql/tenant.psql	919a90f9c1af236ebcae061f92bfcdc8bd333b942405cc697553b3aa210b65ef	applied	0.1.0	2026-12-26 20:10:30.865964+00	postgres
2	1	tenant	sql/postgres/tenant/001_create_purchase.sql	b6520a8c6247a2c415e48c55465f0031df1dd3922e81f85785bbc9bd734b1437	applied	\N	2026-12-26 20:10:30.875777+00	postgres
3	1	tenant	sql/postgres/tenant/002_find.sql	61d0161da15f6b7e1c2538be10bda0f77e987e17a0d86b44db0a90969458e13d	applied	\N	2026-12-26 20:10:30.879446+00	postgres
\.


--
-- Data for Name: grain_etag; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.grain_etag (state_name, grain_key, etag, cleared_at) FROM stdin;
purchase	2CGI70100000_~F	cb851622-521c-43d9-80e5-e64993c63ddc	\N
purchase	2CGI70200000000	6e3cfca1-2f5f-4136-a12f-82ec73480dd7	2026-12-26 20:10:30.914896+00
\.


--
-- Data for Name: journal; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.journal (journal_id, version, segment, content_length, snapshot_length, appends, format, etag, properties, deleted_at) FROM stdin;
grains/basket/1q720FqGbuqLl3fi	14edee99-9862-4e58-90f8-cf6023e4a428	0ba06b33-06a2-4633-b844-be3f3838ea3b	369	0	2	json-lines	0ba06b33-06a2-4633-b844-be3f3838ea3b	\N	\N
grains/basket/1q720BYGvqbLp1	6c8dfe3c-a898-4ef5-9be8-cc35a527d39c	beb12fb4-db92-4092-b084-a9ead0ca3aa7	335	0	2	binary	beb12fb4-db92-4092-b084-a9ead0ca3aa7	\N	\N
jobs/shards/default/001728086400-a278ca644ced49319ddbd3dce59e1722	2bbf1a9f-754b-4134-a587-92e6b61bf29f	2bbf1a9f-754b-4134-a587-92e6b61bf29f	192	0	1	json-lines	b3b49d06-373f-41d1-be48-9f6510a0acf7	{"adoptions":"0","closed":"true","membership_version":"2","version":"1","window_seconds":"3600","window_start":"1728086400"}	\N
\.


--
-- Data for Name: journal_chunk; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.journal_chunk (journal_id, segment, start_at, bytes) FROM stdin;
grains/basket/1q720FqGbuqLl3fi	0ba06b33-06a2-4633-b844-be3f3838ea3b	0	\\x5b302c5b22736574222c226c697374222c385d5d0a5b382c5b2270757368222c2d393232333337323033363835343737353830385d5d0a5b382c5b2270757368222c335d5d0a5b302c5b22736574222c226d6170222c395d5d0a5b392c5b22736574222c22746561222c325d5d0a5b302c5b22736574222c227175657565222c31305d5d0a5b31302c5b22656e7175657565222c747275655d5d0a5b302c5b22736574222c22736574222c31315d5d0a5b31312c5b22616464222c22c3a9225d5d0a
grains/basket/1q720FqGbuqLl3fi	0ba06b33-06a2-4633-b844-be3f3838ea3b	194	\\x5b302c5b22736574222c2270726f6d697365222c31325d5d0a5b31322c5b227265736f6c7665222c375d5d0a5b302c5b22736574222c227265636f7264222c31335d5d0a5b31332c5b227772697465222c5b302c3235355d2c315d5d0a5b302c5b22736574222c2274616c6c79222c31345d5d0a5b31342c5b22616464222c2d355d5d0a5b302c5b22736574222c2276616c7565222c31355d5d0a5b31352c5b22736574222c226c617374225d5d0a
grains/basket/1q720BYGvqbLp1	beb12fb4-db92-4092-b084-a9ead0ca3aa7	0	\\x010f0000000000000093a3736574a46c6973740801130000000800000092a470757368d38000000000000000010b0000000800000092a47075736803010e0000000000000093a3736574a36d617009010e0000000900000093a3736574a37465610201100000000000000093a3736574a571756575650a010e0000000a00000092a7656e7175657565c3010e0000000000000093a3736574a37365740b010c0000000b00000092a3616464a2c3a9
grains/basket/1q720BYGvqbLp1	beb12fb4-db92-4092-b084-a9ead0ca3aa7	174	\\x01120000000000000093a3736574a770726f6d6973650c010e0000000c00000092a77265736f6c76650701110000000000000093a3736574a67265636f72640d01100000000d00000093a577726974659200ccff0101100000000000000093a3736574a574616c6c790e010a0000000e00000092a3616464fb01100000000000000093a3736574a576616c75650f010e0000000f00000092a3736574a46c617374
jobs/shards/default/001728086400-a278ca644ced49319ddbd3dce59e1722	2bbf1a9f-754b-4134-a587-92e6b61bf29f	0	\\x5b302c5b22736574222c226a6f6273222c385d5d0a5b382c5b22736574222c223137616234623436636563323463636361353663313834393335326262303861222c7b22677261696e223a226261736b65742f31713732304259477671624c7031222c226e616d65223a2273686970222c22647565223a5b313732383038363430302c305d2c226d65746164617461223a7b226f72646572223a223432227d2c226661696c75726573223a302c2272657472795f6174223a6e756c6c7d5d5d0a
\.


--
-- Data for Name: reminder; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.reminder (service_id, grain_id, name, grain_hash, start_at, period_ms, late_tick, ticked_at, etag) FROM stdin;
default	basket/1q720BYGvqbLp1	nudge	1912606822	2024-10-05 00:00:00+00	604800000	f	\N	56464cbc-e1a7-4d68-b254-8750f1485c28
\.


--
-- Data for Name: purchase; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.purchase (order_id, part, title, plan, priority, placed, due, total, token, labels, buyer_shard_id, buyer_id, ship_city) FROM stdin;
1	-2	Thé 🍵	pro	10	2023-11-14 22:13:20.123456+00	2031-02-28	-12.50	00000000-0000-0000-0000-00000000002a	["a", "\\"b\\""]	3	9223372036854775807	Łódź
\.


--
-- Data for Name: purchase_lines; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.purchase_lines (order_id, part, ordinal, item, weight) FROM stdin;
1	-2	1	tea	0.1
1	-2	2	jam	\N
\.


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: argentsea_meta; Owner: -
--

ALTER TABLE ONLY argentsea_meta.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (entry_no);


--
-- Name: grain_etag grain_etag_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.grain_etag
    ADD CONSTRAINT grain_etag_pkey PRIMARY KEY (grain_key, state_name);


--
-- Name: journal_chunk journal_chunk_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.journal_chunk
    ADD CONSTRAINT journal_chunk_pkey PRIMARY KEY (journal_id, segment, start_at);


--
-- Name: journal journal_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (journal_id);


--
-- Name: reminder reminder_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.reminder
    ADD CONSTRAINT reminder_pkey PRIMARY KEY (service_id, grain_id, name);


--
-- Name: purchase_lines purchase_lines_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.purchase_lines
    ADD CONSTRAINT purchase_lines_pkey PRIMARY KEY (order_id, part, ordinal);


--
-- Name: purchase purchase_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.purchase
    ADD CONSTRAINT purchase_pkey PRIMARY KEY (order_id, part);


--
-- Name: reminder_by_hash; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX reminder_by_hash ON orleans.reminder USING btree (service_id, grain_hash);


--
-- Name: purchase_plan_placed_idx; Type: INDEX; Schema: ws; Owner: -
--

CREATE INDEX purchase_plan_placed_idx ON ws.purchase USING btree (plan, placed);


--
-- Name: purchase_lines purchase_lines_fkey; Type: FK CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.purchase_lines
    ADD CONSTRAINT purchase_lines_fkey FOREIGN KEY (order_id, part) REFERENCES ws.purchase(order_id, part) ON DELETE CASCADE;


--
-- Name: SCHEMA orleans; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA orleans TO orleans_reporter;


--
-- Name: SCHEMA rdr; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA rdr TO orleans_reader;
GRANT USAGE ON SCHEMA rdr TO orleans_writer;


--
-- Name: SCHEMA ws; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA ws TO orleans_reader;
GRANT USAGE ON SCHEMA ws TO orleans_writer;
GRANT USAGE ON SCHEMA ws TO orleans_reporter;


--
-- Name: SCHEMA wtr; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA wtr TO orleans_writer;


--
-- Name: FUNCTION etag_claim_batch_v1(state_name text, grain_keys text[], expected_etags uuid[], new_etags uuid[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_claim_batch_v1(state_name text, grain_keys text[], expected_etags uuid[], new_etags uuid[]) FROM PUBLIC;


--
-- Name: FUNCTION etag_of_v1(state_name text, grain_key text); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_of_v1(state_name text, grain_key text) FROM PUBLIC;


--
-- Name: PROCEDURE grant_routines_v1(IN signatures text[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON PROCEDURE orleans.grant_routines_v1(IN signatures text[]) FROM PUBLIC;


--
-- Name: FUNCTION journal_require_version_v1(journal_id text, version uuid); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.journal_require_version_v1(journal_id text, version uuid) FROM PUBLIC;


--
-- Name: FUNCTION orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) TO orleans_reader;


--
-- Name: FUNCTION orleans_journal_list_v1(prefix text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_journal_list_v1(prefix text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_journal_list_v1(prefix text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_journal_list_v1(prefix text) TO orleans_reader;


--
-- Name: FUNCTION orleans_journal_read_chunks_v1(journal_id text, segment uuid, from_byte bigint, before_byte bigint); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_journal_read_chunks_v1(journal_id text, segment uuid, from_byte bigint, before_byte bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_journal_read_chunks_v1(journal_id text, segment uuid, from_byte bigint, before_byte bigint) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_journal_read_chunks_v1(journal_id text, segment uuid, from_byte bigint, before_byte bigint) TO orleans_reader;


--
-- Name: FUNCTION orleans_journal_read_v1(journal_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_journal_read_v1(journal_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_journal_read_v1(journal_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_journal_read_v1(journal_id text) TO orleans_reader;


--
-- Name: FUNCTION orleans_reminder_read_ranges_v1(service_id text, ranges text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v1(service_id text, ranges text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v1(service_id text, ranges text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v1(service_id text, ranges text) TO orleans_reader;


--
-- Name: FUNCTION orleans_reminder_read_v1(service_id text, grain_id text, grain_hash bigint, only_name text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_reminder_read_v1(service_id text, grain_id text, grain_hash bigint, only_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_v1(service_id text, grain_id text, grain_hash bigint, only_name text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_v1(service_id text, grain_id text, grain_hash bigint, only_name text) TO orleans_reader;


--
-- Name: FUNCTION batch_read_purchase_v1(batch_state text, batch_keys text[], p_order_id integer[], p_part smallint[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.batch_read_purchase_v1(batch_state text, batch_keys text[], p_order_id integer[], p_part smallint[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.batch_read_purchase_v1(batch_state text, batch_keys text[], p_order_id integer[], p_part smallint[]) TO orleans_reader;
GRANT ALL ON FUNCTION ws.batch_read_purchase_v1(batch_state text, batch_keys text[], p_order_id integer[], p_part smallint[]) TO orleans_writer;


--
-- Name: FUNCTION batch_write_purchase_v1(batch_state text, batch_keys text[], batch_expected_etags uuid[], batch_new_etags uuid[], p_order_id integer[], p_part smallint[], p_title character varying[], p_plan text[], p_priority smallint[], p_placed timestamp with time zone[], p_due date[], p_total numeric[], p_token uuid[], p_labels jsonb[], p_buyer_shard_id smallint[], p_buyer_id bigint[], p_ship_city text[], batch_lines_items integer[], batch_lines_ordinals integer[], p_lines_item text[], p_lines_weight double precision[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.batch_write_purchase_v1(batch_state text, batch_keys text[], batch_expected_etags uuid[], batch_new_etags uuid[], p_order_id integer[], p_part smallint[], p_title character varying[], p_plan text[], p_priority smallint[], p_placed timestamp with time zone[], p_due date[], p_total numeric[], p_token uuid[], p_labels jsonb[], p_buyer_shard_id smallint[], p_buyer_id bigint[], p_ship_city text[], batch_lines_items integer[], batch_lines_ordinals integer[], p_lines_item text[], p_lines_weight double precision[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.batch_write_purchase_v1(batch_state text, batch_keys text[], batch_expected_etags uuid[], batch_new_etags uuid[], p_order_id integer[], p_part smallint[], p_title character varying[], p_plan text[], p_priority smallint[], p_placed timestamp with time zone[], p_due date[], p_total numeric[], p_token uuid[], p_labels jsonb[], p_buyer_shard_id smallint[], p_buyer_id bigint[], p_ship_city text[], batch_lines_items integer[], batch_lines_ordinals integer[], p_lines_item text[], p_lines_weight double precision[]) TO orleans_writer;


--
-- Name: FUNCTION clear_purchase_v1(p_order_id integer, p_part smallint); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.clear_purchase_v1(p_order_id integer, p_part smallint) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.clear_purchase_v1(p_order_id integer, p_part smallint) TO orleans_writer;


--
-- Name: FUNCTION read_purchase_v1(p_order_id integer, p_part smallint); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.read_purchase_v1(p_order_id integer, p_part smallint) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.read_purchase_v1(p_order_id integer, p_part smallint) TO orleans_reader;
GRANT ALL ON FUNCTION ws.read_purchase_v1(p_order_id integer, p_part smallint) TO orleans_writer;


--
-- Name: FUNCTION write_purchase_v1(p_order_id integer, p_part smallint, p_title character varying, p_plan text, p_priority smallint, p_placed timestamp with time zone, p_due date, p_total numeric, p_token uuid, p_labels jsonb, p_buyer_shard_id smallint, p_buyer_id bigint, p_ship_city text, p_lines_item text[], p_lines_weight double precision[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.write_purchase_v1(p_order_id integer, p_part smallint, p_title character varying, p_plan text, p_priority smallint, p_placed timestamp with time zone, p_due date, p_total numeric, p_token uuid, p_labels jsonb, p_buyer_shard_id smallint, p_buyer_id bigint, p_ship_city text, p_lines_item text[], p_lines_weight double precision[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.write_purchase_v1(p_order_id integer, p_part smallint, p_title character varying, p_plan text, p_priority smallint, p_placed timestamp with time zone, p_due date, p_total numeric, p_token uuid, p_labels jsonb, p_buyer_shard_id smallint, p_buyer_id bigint, p_ship_city text, p_lines_item text[], p_lines_weight double precision[]) TO orleans_writer;


--
-- Name: FUNCTION orleans_etag_claim_v1(state_name text, grain_key text, expected_etag uuid, new_etag uuid, clearing boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_etag_claim_v1(state_name text, grain_key text, expected_etag uuid, new_etag uuid, clearing boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_etag_claim_v1(state_name text, grain_key text, expected_etag uuid, new_etag uuid, clearing boolean) TO orleans_writer;


--
-- Name: FUNCTION orleans_etag_purge_v1(older_than_days integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_etag_purge_v1(older_than_days integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_etag_purge_v1(older_than_days integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_append_batch_v1(appends_item integer[], appends_journal_id text[], appends_expected_version uuid[], appends_new_version uuid[], appends_format text[], appends_bytes bytea[]); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_append_batch_v1(appends_item integer[], appends_journal_id text[], appends_expected_version uuid[], appends_new_version uuid[], appends_format text[], appends_bytes bytea[]) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_append_batch_v1(appends_item integer[], appends_journal_id text[], appends_expected_version uuid[], appends_new_version uuid[], appends_format text[], appends_bytes bytea[]) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_append_v1(journal_id text, expected_version uuid, new_version uuid, format text, bytes bytea); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_append_v1(journal_id text, expected_version uuid, new_version uuid, format text, bytes bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_append_v1(journal_id text, expected_version uuid, new_version uuid, format text, bytes bytea) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_delete_v1(journal_id text, expected_version uuid, new_version uuid); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_delete_v1(journal_id text, expected_version uuid, new_version uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_delete_v1(journal_id text, expected_version uuid, new_version uuid) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_purge_v1(older_than_days integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_purge_v1(older_than_days integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_purge_v1(older_than_days integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_replace_v1(journal_id text, expected_version uuid, new_version uuid, format text, start_at bigint, bytes bytea); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_replace_v1(journal_id text, expected_version uuid, new_version uuid, format text, start_at bigint, bytes bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_replace_v1(journal_id text, expected_version uuid, new_version uuid, format text, start_at bigint, bytes bytea) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_set_properties_v1(journal_id text, expected_etag uuid, new_etag uuid, properties text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_set_properties_v1(journal_id text, expected_etag uuid, new_etag uuid, properties text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_set_properties_v1(journal_id text, expected_etag uuid, new_etag uuid, properties text) TO orleans_writer;


--
-- Name: FUNCTION orleans_journal_stage_v1(journal_id text, expected_version uuid, new_version uuid, start_at bigint, bytes bytea); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_stage_v1(journal_id text, expected_version uuid, new_version uuid, start_at bigint, bytes bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_stage_v1(journal_id text, expected_version uuid, new_version uuid, start_at bigint, bytes bytea) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_clear_v1(service_id text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_clear_v1(service_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_clear_v1(service_id text) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_remove_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_remove_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_remove_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_ticked_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid, ticked_at timestamp with time zone); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_ticked_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid, ticked_at timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_ticked_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid, ticked_at timestamp with time zone) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_write_v1(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, new_etag uuid, keep_existing boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_write_v1(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, new_etag uuid, keep_existing boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_write_v1(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, late_tick boolean, new_etag uuid, keep_existing boolean) TO orleans_writer;


--
-- Name: TABLE grain_etag; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.grain_etag TO orleans_reporter;


--
-- Name: TABLE journal; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.journal TO orleans_reporter;


--
-- Name: TABLE journal_chunk; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.journal_chunk TO orleans_reporter;


--
-- Name: TABLE reminder; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.reminder TO orleans_reporter;


--
-- Name: TABLE purchase; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.purchase TO orleans_reporter;


--
-- Name: TABLE purchase_lines; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.purchase_lines TO orleans_reporter;


--
-- PostgreSQL database dump complete
--


