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
-- Name: unicode; Type: COLLATION; Schema: orleans; Owner: -
--

CREATE COLLATION orleans.unicode (provider = icu, locale = 'und');


--
-- Name: shard_identity; Type: TYPE; Schema: argentsea_meta; Owner: -
--

CREATE TYPE argentsea_meta.shard_identity AS ENUM (
    'shard 7'
);


--
-- Name: etag_beneath_v2(uuid); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_beneath_v2(etag uuid) RETURNS uuid
    LANGUAGE sql STABLE
    AS $$ SELECT overlay(etag::text PLACING '8' FROM 15 FOR 1)::uuid $$;


--
-- Name: etag_bury_v2(text, text, uuid); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_bury_v2(state_name text, grain_key text, new_etag uuid) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at) VALUES ($1, $2, $3, now())
    ON CONFLICT ON CONSTRAINT grain_etag_pkey DO UPDATE SET etag = $3, cleared_at = now();
END
$_$;


--
-- Name: etag_claim_batch_v2(text, text[], uuid[], integer[]); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_claim_batch_v2(state_name text, grain_keys text[], new_etags uuid[], items integer[]) RETURNS integer[]
    LANGUAGE plpgsql
    AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
BEGIN
    WITH added AS (
        INSERT INTO orleans.grain_etag AS e (state_name, grain_key, etag, cleared_at)
        SELECT state_name, k.grain_key, orleans.etag_beneath_v2(k.new_etag), now()
        FROM unnest(grain_keys, new_etags) WITH ORDINALITY AS k (grain_key, new_etag, item)
        WHERE k.item = ANY (items)
        ON CONFLICT DO NOTHING
        RETURNING e.grain_key)
    SELECT array_agg(array_position(grain_keys, added.grain_key)) INTO claimed FROM added;
    RETURN claimed;
END
$$;


--
-- Name: etag_of_v2(text, text); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_of_v2(state_name text, grain_key text) RETURNS uuid
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
    RETURN (SELECT e.etag FROM orleans.grain_etag AS e WHERE e.state_name = $1 AND e.grain_key = $2);
END
$_$;


--
-- Name: etag_refuse_v2(text, boolean); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.etag_refuse_v2(state_name text, has_committed boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF has_committed THEN
        RAISE EXCEPTION 'this write of % has already committed', state_name USING ERRCODE = 'AS002';
    END IF;
    RAISE EXCEPTION 'the % record has changed since it was read', regexp_replace(state_name, '^table:', '')
        USING ERRCODE = 'AS001';
END
$$;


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
        IF to_regrole('orleans_writer') IS NOT NULL THEN
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_writer', signature::regprocedure);
        END IF;
        IF starts_with(signature, 'rdr.') AND to_regrole('orleans_reader') IS NOT NULL THEN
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
-- Name: lacks_row_security_v2(regclass[]); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.lacks_row_security_v2(tables regclass[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM pg_class AS c WHERE c.oid = ANY (tables::oid[]) AND c.relrowsecurity);
END
$$;


--
-- Name: require_no_user_code_v2(regclass); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.require_no_user_code_v2(root regclass) RETURNS oid[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    tables oid[] := ARRAY[root];
    next_table integer := 1;
    one oid;
    has_code boolean;
    cascades oid[];
BEGIN
    WHILE next_table <= cardinality(tables) LOOP
        one := tables[next_table];
        next_table := next_table + 1;
        SELECT bool_or(NOT g.tgisinternal AND g.tgenabled <> 'D' AND NOT starts_with(g.tgname, 'argentsea_etag_')),
               array_agg(g.tgconstrrelid) FILTER (WHERE g.tgfoid IN (
                   '"RI_FKey_cascade_del"'::regproc, '"RI_FKey_setnull_del"'::regproc, '"RI_FKey_setdefault_del"'::regproc)
                   AND g.tgconstrrelid <> ALL (tables))
        INTO has_code, cascades
        FROM pg_trigger AS g WHERE g.tgrelid = one;
        IF has_code OR row_security_active(one) OR EXISTS (
            SELECT FROM pg_depend AS part
            WHERE part.refclassid = 'pg_class'::regclass AND part.refobjid = one AND part.deptype IN ('a', 'i')
              AND (part.classid = 'pg_rewrite'::regclass
                   OR part.classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass) AND (
                       SELECT true FROM pg_depend AS used
                       WHERE used.classid = part.classid AND used.objid = part.objid
                         AND used.refclassid = 'pg_proc'::regclass LIMIT 1)))
        THEN
            RAISE EXCEPTION '% runs code of its own, so its calls go alone', one::regclass USING ERRCODE = 'AS030';
        END IF;
        tables := tables || cascades;
    END LOOP;
    RETURN tables;
END
$$;


--
-- Name: row_counts_v2(text); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.row_counts_v2(table_name text) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    counted oid := to_regclass(format('%I.%I', split_part(table_name, '.', 1), split_part(table_name, '.', 2)));
BEGIN
    RETURN ARRAY[
        pg_stat_get_xact_tuples_inserted(counted) - pg_stat_get_xact_tuples_deleted(counted),
        pg_stat_get_xact_tuples_updated(counted)];
END
$$;


--
-- Name: stays_without_user_code_v2(regclass[]); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.stays_without_user_code_v2(VARIADIC tables regclass[]) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
    RETURN current_setting('transaction_isolation') = 'read committed'
        AND orleans.require_no_user_code_v2(tables[1]) <@ tables::oid[]
        AND orleans.lacks_row_security_v2(tables);
END
$$;


--
-- Name: orleans_etag_read_v2(text, text, text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) RETURNS record
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared
    FROM orleans.grain_etag AS e WHERE e.state_name = state_name AND e.grain_key = grain_key;
    IF NOT FOUND THEN
        SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared
        FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key;
    END IF;
END
$$;


--
-- Name: orleans_job_list_v1(text, text, integer); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_job_list_v1(service_id text, status text, max_jobs integer) RETURNS TABLE(job_id uuid, next_at bigint, job text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT j.job_id, j.next_at, j.job FROM orleans.job AS j
    WHERE j.service_id = $1 AND j.status = $2
    ORDER BY j.next_at LIMIT $3;
$_$;


--
-- Name: orleans_job_summary_v1(text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_job_summary_v1(service_id text) RETURNS TABLE(next_at bigint, failed bigint, poisoned bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT
        (SELECT min(j.next_at) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'waiting'),
        (SELECT count(*) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'failed'),
        (SELECT count(*) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'poisoned');
$_$;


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
-- Name: orleans_receipt_read_v1(text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) RETURNS TABLE(reply text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT r.reply FROM orleans.receipt AS r WHERE r.receipt_id = $1 AND r.expires_at > now();
$_$;


--
-- Name: orleans_reminder_read_etags_v1(text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_reminder_read_etags_v1(service_id text, keys text) RETURNS TABLE(item integer, etag uuid)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT j.item, r.etag
    FROM json_to_recordset($2::json) AS j (item integer, grain text, name text)
    CROSS JOIN LATERAL (
        SELECT k.etag FROM orleans.reminder AS k
        WHERE k.service_id = $1 AND k.grain_id = j.grain AND k.name = j.name LIMIT 1) AS r;
$_$;


--
-- Name: orleans_reminder_read_ranges_v2(text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_reminder_read_ranges_v2(service_id text, ranges text) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag
    FROM json_to_recordset($2::json) AS j (low bigint, high bigint)
    JOIN orleans.reminder AS r ON r.service_id = $1 AND r.grain_hash BETWEEN j.low AND j.high;
$_$;


--
-- Name: orleans_reminder_read_v2(text, text, bigint, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_reminder_read_v2(service_id text, grain_id text, grain_hash bigint, only_name text) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag
    FROM orleans.reminder AS r
    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND ($4 IS NULL OR r.name = $4);
$_$;


--
-- Name: orleans_snapshot_check_v1(boolean); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    PERFORM FROM pg_class AS c
    WHERE c.oid = 'orleans.rewrite_mark'::regclass AND c.relfilenode <> pg_relation_filenode(c.oid);
    IF FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this call';
    END IF;
    RETURN passed;
END
$$;


--
-- Name: batch_read_voyage_v1(boolean, integer[], text[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.batch_read_voyage_v1(batch_shares boolean, p_voyage_id integer[], etag_key text[]) RETURNS TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], batch_item integer)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_variable
BEGIN
    IF NOT batch_shares AND (row_security_active('ws.voyage'::regclass)
        OR row_security_active('ws.voyage_legs'::regclass)
        OR row_security_active('ws.voyage_legs_decks'::regclass)
        OR row_security_active('ws.voyage_fares'::regclass)) THEN
        RAISE EXCEPTION 'a policy applies, so calls go alone' USING ERRCODE = 'AS030';
    END IF;
    RETURN QUERY
    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,
           coalesce(list1.a1, '{}'),
           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),
           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),
           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', k.etag_key)),
           coalesce(list1.a2, '{}'),
           k.batch_item
    FROM (
        SELECT unnest(p_voyage_id) AS p_voyage_id, unnest(etag_key) AS etag_key,
               generate_subscripts(etag_key, 1) AS batch_item) AS k
    LEFT JOIN LATERAL (
        SELECT * FROM ws.voyage AS t WHERE t.voyage_id = k.p_voyage_id OFFSET 0) AS t ON true
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.port, c.ordinal
            FROM ws.voyage_legs AS c WHERE c.voyage_id = k.p_voyage_id
            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT CAST(p.nth AS integer), c.value
            FROM (
                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth
                FROM ws.voyage_legs AS c WHERE c.voyage_id = k.p_voyage_id) AS p
            CROSS JOIN LATERAL (
                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c
            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.key, c.value
            FROM ws.voyage_fares AS c WHERE c.voyage_id = k.p_voyage_id
            ORDER BY c.key) AS c (a1, a2)) AS list3;
END
$$;


--
-- Name: batch_write_voyage_v1(boolean, integer[], character varying[], timestamp with time zone[], integer[], numeric[], text[], smallint[], text[], uuid[], uuid[], boolean[], integer[], integer[], character varying[], smallint[], integer[], integer[], integer[], integer[], smallint[], smallint[], integer[], integer[], integer[], text[], integer[], smallint[], integer[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.batch_write_voyage_v1(batch_shares boolean, p_voyage_id integer[], p_code character varying[], p_departs timestamp with time zone[], p_berths integer[], p_serial numeric[], p_phase text[], p_delayed_hours smallint[], etag_key text[], expected_etag uuid[], new_etag uuid[], existed boolean[], items_of_legs integer[], numbers_of_legs integer[], p_legs_port character varying[], changes_to_legs smallint[], ordinals_of_legs integer[], items_of_legs_decks integer[], numbers_of_legs_decks integer[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], items_of_fares integer[], numbers_of_fares integer[], p_fares_key text[], p_fares_value integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) RETURNS SETOF integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET lock_timeout TO '100ms'
    AS $$
#variable_conflict use_variable
DECLARE
    claimed integer[];
    created integer[];
    writing text;
    changed_rows bigint;
BEGIN
    IF NOT batch_shares THEN
        IF NOT orleans.stays_without_user_code_v2(
            'ws.voyage'::regclass, 'ws.voyage_legs'::regclass, 'ws.voyage_legs_decks'::regclass,
            'ws.voyage_fares'::regclass) THEN
            PERFORM orleans.require_no_user_code_v2('ws.voyage');
        END IF;
    END IF;
    writing := set_config('argentsea.writing', new_etag::text, true);

    WITH moved AS (
        UPDATE ws.voyage AS t
        SET code = k.p_code,
            departs = k.p_departs,
            berths = k.p_berths,
            serial = k.p_serial,
            phase = k.p_phase,
            delayed_hours = k.p_delayed_hours,
            etag = k.new_etag
        FROM unnest(
            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, etag_key,
            expected_etag, new_etag, existed)
            WITH ORDINALITY AS k (
                p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours,
                etag_key, expected_etag, new_etag, existed, batch_item)
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage AS l
            WHERE l.voyage_id = k.p_voyage_id AND k.existed
              AND coalesce(l.etag, orleans.etag_of_v2('ws.voyage', k.etag_key)) IS NOT DISTINCT FROM k.expected_etag
            FOR NO KEY UPDATE SKIP LOCKED) AS locked
        WHERE t.ctid = locked.ctid
        RETURNING k.batch_item)
    SELECT array_agg(moved.batch_item) INTO claimed FROM moved;

    IF false = ANY (existed) THEN
        created := orleans.etag_claim_batch_v2('ws.voyage', etag_key, new_etag, ARRAY(
            SELECT batch_item FROM unnest(array_positions(existed, false)) AS batch_item WHERE expected_etag[batch_item] IS NULL));
        INSERT INTO ws.voyage (voyage_id, code, departs, berths, serial, phase, delayed_hours, etag)
        SELECT k.p_voyage_id, k.p_code, k.p_departs, k.p_berths, k.p_serial, k.p_phase,
               k.p_delayed_hours, k.new_etag
        FROM unnest(
            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, etag_key,
            expected_etag, new_etag, existed)
            WITH ORDINALITY AS k (
                p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours,
                etag_key, expected_etag, new_etag, existed, batch_item)
        WHERE k.batch_item = ANY (created);
        claimed := claimed || created;
    END IF;

    IF 3 = ANY (changes_to_legs) THEN
        DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT p_voyage_id[s.item] AS voyage_id, s.port COLLATE "C" AS port, s.change
                FROM unnest(p_legs_port, changes_to_legs, items_of_legs, numbers_of_legs)
                    AS s (port, change, item, nth)
                WHERE s.item = ANY (claimed) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l
            WHERE n.change = 3));
    END IF;
    IF 2 = ANY (changes_to_legs) THEN
        UPDATE ws.voyage_legs AS c
        SET ordinal = n.ordinal
        FROM (
            SELECT p_voyage_id[s.item] AS voyage_id, s.place AS ordinal, s.port COLLATE "C" AS port, s.change
            FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs, items_of_legs, numbers_of_legs)
                AS s (port, place, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l
        WHERE n.change = 2 AND c.ctid = l.ctid;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_legs, 2::smallint)) AS s (at)
            WHERE items_of_legs[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';
        END IF;
    END IF;
    IF 1 = ANY (changes_to_legs) THEN
        INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)
        SELECT n.voyage_id, n.ordinal, n.port
        FROM (
            SELECT p_voyage_id[s.item] AS voyage_id, s.place AS ordinal, s.port COLLATE "C" AS port, s.change
            FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs, items_of_legs, numbers_of_legs)
                AS s (port, place, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        WHERE n.change = 1
        ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO NOTHING;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_legs, 1::smallint)) AS s (at)
            WHERE items_of_legs[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';
        END IF;
    END IF;

    IF 3 = ANY (changes_to_legs_decks) THEN
        DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT p_voyage_id[s.item] AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value, s.change
                FROM unnest(
                    p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks, items_of_legs_decks,
                    numbers_of_legs_decks)
                    AS s (parent_row, value, change, item, nth)
                LEFT JOIN unnest(p_legs_port, items_of_legs, numbers_of_legs) AS p1 (port, item, nth) ON p1.nth = s.parent_row AND p1.item = s.item
                WHERE s.item = ANY (claimed) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l
            WHERE n.change = 3));
    END IF;
    IF 1 = ANY (changes_to_legs_decks) THEN
        INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)
        SELECT n.voyage_id, n.legs_port, n.value
        FROM (
            SELECT p_voyage_id[s.item] AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value, s.change
            FROM unnest(
                p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks, items_of_legs_decks,
                numbers_of_legs_decks)
                AS s (parent_row, value, change, item, nth)
            LEFT JOIN unnest(p_legs_port, items_of_legs, numbers_of_legs) AS p1 (port, item, nth) ON p1.nth = s.parent_row AND p1.item = s.item
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        WHERE n.change = 1
        ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_legs_decks, 1::smallint)) AS s (at)
            WHERE items_of_legs_decks[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs_decks is not as it was read';
        END IF;
    END IF;

    IF 3 = ANY (changes_to_fares) THEN
        DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE "C" AS key, s.change
                FROM unnest(p_fares_key, changes_to_fares, items_of_fares, numbers_of_fares)
                    AS s (key, change, item, nth)
                WHERE s.item = ANY (claimed) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l
            WHERE n.change = 3));
    END IF;
    IF 2 = ANY (changes_to_fares) THEN
        UPDATE ws.voyage_fares AS c
        SET value = n.value
        FROM (
            SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE "C" AS key, s.value, s.change
            FROM unnest(p_fares_key, p_fares_value, changes_to_fares, items_of_fares, numbers_of_fares)
                AS s (key, value, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l
        WHERE n.change = 2 AND c.ctid = l.ctid;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_fares, 2::smallint)) AS s (at)
            WHERE items_of_fares[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';
        END IF;
    END IF;
    IF 1 = ANY (changes_to_fares) THEN
        INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)
        SELECT n.voyage_id, n.key, n.value
        FROM (
            SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE "C" AS key, s.value, s.change
            FROM unnest(p_fares_key, p_fares_value, changes_to_fares, items_of_fares, numbers_of_fares)
                AS s (key, value, change, item, nth)
            WHERE s.item = ANY (claimed) OFFSET 0) AS n
        WHERE n.change = 1
        ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO NOTHING;
        GET DIAGNOSTICS changed_rows = ROW_COUNT;
        IF changed_rows <> (
            SELECT count(*) FROM unnest(array_positions(changes_to_fares, 1::smallint)) AS s (at)
            WHERE items_of_fares[s.at] = ANY (claimed)) THEN
            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';
        END IF;
    END IF;

    writing := set_config('argentsea.writing', '', true);
    RETURN QUERY SELECT unnest(claimed);
END
$$;


--
-- Name: checked_clear_voyage_v1(integer, text, uuid, uuid, boolean); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.checked_clear_voyage_v1(p_voyage_id integer, etag_key text, expected_etag uuid, new_etag uuid, existed boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF NOT existed THEN
        PERFORM wtr.orleans_etag_claim_v2('ws.voyage', etag_key, NULL, NULL, expected_etag, new_etag, true, NULL);
        PERFORM orleans.etag_refuse_v2('ws.voyage', false) FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;
        RETURN;
    END IF;

    PERFORM FROM ws.voyage AS t
    WHERE t.voyage_id = p_voyage_id
      AND coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)) IS NOT DISTINCT FROM expected_etag
    FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2('ws.voyage', orleans.etag_of_v2('ws.voyage', etag_key) = new_etag);
    END IF;
    PERFORM orleans.etag_bury_v2('ws.voyage', etag_key, new_etag);
    DELETE FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;
END
$$;


--
-- Name: checked_read_voyage_v1(integer, text); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.checked_read_voyage_v1(p_voyage_id integer, etag_key text) RETURNS TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[])
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,
           coalesce(list1.a1, '{}'),
           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),
           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),
           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)),
           coalesce(list1.a2, '{}')
    FROM (SELECT) AS k
    LEFT JOIN ws.voyage AS t ON t.voyage_id = p_voyage_id
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.port, c.ordinal
            FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id
            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT CAST(p.nth AS integer), c.value
            FROM (
                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth
                FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id) AS p
            CROSS JOIN LATERAL (
                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c
            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.key, c.value
            FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id
            ORDER BY c.key) AS c (a1, a2)) AS list3;
END
$$;


--
-- Name: checked_write_voyage_v1(integer, character varying, timestamp with time zone, integer, numeric, text, smallint, character varying[], integer[], smallint[], text[], integer[], text, uuid, uuid, boolean, boolean, smallint[], integer[], smallint[], integer[], smallint[], integer[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.checked_write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[], etag_key text, expected_etag uuid, new_etag uuid, existed boolean, whole_lists boolean, changes_to_legs smallint[], ordinals_of_legs integer[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    writing text;
    changed_rows bigint;
BEGIN
    writing := set_config('argentsea.writing', new_etag::text, true);

    IF existed THEN
        UPDATE ws.voyage AS t
        SET code = p_code,
            departs = p_departs,
            berths = p_berths,
            serial = p_serial,
            phase = p_phase,
            delayed_hours = p_delayed_hours,
            etag = new_etag
        WHERE t.voyage_id = p_voyage_id
          AND coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)) IS NOT DISTINCT FROM expected_etag;
    ELSE
        PERFORM wtr.orleans_etag_claim_v2(
            'ws.voyage', etag_key, NULL, NULL, expected_etag, orleans.etag_beneath_v2(new_etag), true, NULL);
        INSERT INTO ws.voyage (voyage_id, code, departs, berths, serial, phase, delayed_hours, etag)
        VALUES (
            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, new_etag)
        ON CONFLICT ON CONSTRAINT voyage_pkey DO NOTHING;
    END IF;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2('ws.voyage', EXISTS (
            SELECT FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id AND t.etag = new_etag));
    END IF;

    IF whole_lists THEN
        IF EXISTS (SELECT 1 FROM (
            SELECT p_voyage_id AS voyage_id, s.port COLLATE "C" AS port
            FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n
            GROUP BY n.voyage_id, n.port HAVING COUNT(*) > 1) THEN
            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs have one key';
        END IF;
        DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT c.voyage_id, c.port FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id
                EXCEPT
                SELECT n.voyage_id, n.port FROM (
                    SELECT p_voyage_id AS voyage_id, s.port COLLATE "C" AS port
                    FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l));
        INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)
        SELECT n.voyage_id, n.ordinal, n.port
        FROM (
            SELECT p_voyage_id AS voyage_id, s.nth * 1024 AS ordinal, s.port COLLATE "C" AS port
            FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n
        ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO UPDATE
        SET ordinal = excluded.ordinal;

        IF EXISTS (SELECT 1 FROM (
            SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
            FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
                WITH ORDINALITY AS s (parent_row, value, nth)
            LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
            GROUP BY n.voyage_id, n.legs_port, n.value HAVING COUNT(*) > 1) THEN
            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs_decks have one key';
        END IF;
        DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT c.voyage_id, c.legs_port, c.value FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p_voyage_id
                EXCEPT
                SELECT n.voyage_id, n.legs_port, n.value FROM (
                    SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
                    FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
                        WITH ORDINALITY AS s (parent_row, value, nth)
                    LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l));
        INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)
        SELECT n.voyage_id, n.legs_port, n.value
        FROM (
            SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
            FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
                WITH ORDINALITY AS s (parent_row, value, nth)
            LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
        ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;

        IF EXISTS (SELECT 1 FROM (
            SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key
            FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n
            GROUP BY n.voyage_id, n.key HAVING COUNT(*) > 1) THEN
            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_fares have one key';
        END IF;
        DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(
            SELECT l.ctid FROM (
                SELECT c.voyage_id, c.key FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id
                EXCEPT
                SELECT n.voyage_id, n.key FROM (
                    SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key
                    FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l));
        INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)
        SELECT n.voyage_id, n.key, n.value
        FROM (
            SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key, s.value
            FROM unnest(p_fares_key, p_fares_value) WITH ORDINALITY AS s (key, value, nth) OFFSET 0) AS n
        ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO UPDATE
        SET value = excluded.value;
    ELSE
        IF 3 = ANY (changes_to_legs) THEN
            DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(
                SELECT l.ctid FROM (
                    SELECT p_voyage_id AS voyage_id, s.port COLLATE "C" AS port, s.change
                    FROM unnest(p_legs_port, changes_to_legs) WITH ORDINALITY AS s (port, change, nth) OFFSET 0) AS n
                CROSS JOIN LATERAL (
                    SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l
                WHERE n.change = 3));
        END IF;
        IF 2 = ANY (changes_to_legs) THEN
            UPDATE ws.voyage_legs AS c
            SET ordinal = n.ordinal
            FROM (
                SELECT p_voyage_id AS voyage_id, s.place AS ordinal, s.port COLLATE "C" AS port, s.change
                FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs)
                    WITH ORDINALITY AS s (port, place, change, nth) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l
            WHERE n.change = 2 AND c.ctid = l.ctid;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_legs, 2::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';
            END IF;
        END IF;
        IF 1 = ANY (changes_to_legs) THEN
            INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)
            SELECT n.voyage_id, n.ordinal, n.port
            FROM (
                SELECT p_voyage_id AS voyage_id, s.place AS ordinal, s.port COLLATE "C" AS port, s.change
                FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs)
                    WITH ORDINALITY AS s (port, place, change, nth) OFFSET 0) AS n
            WHERE n.change = 1
            ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO NOTHING;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_legs, 1::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';
            END IF;
        END IF;

        IF 3 = ANY (changes_to_legs_decks) THEN
            DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(
                SELECT l.ctid FROM (
                    SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value, s.change
                    FROM unnest(p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks)
                        WITH ORDINALITY AS s (parent_row, value, change, nth)
                    LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
                CROSS JOIN LATERAL (
                    SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l
                WHERE n.change = 3));
        END IF;
        IF 1 = ANY (changes_to_legs_decks) THEN
            INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)
            SELECT n.voyage_id, n.legs_port, n.value
            FROM (
                SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value, s.change
                FROM unnest(p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks)
                    WITH ORDINALITY AS s (parent_row, value, change, nth)
                LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
            WHERE n.change = 1
            ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_legs_decks, 1::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs_decks is not as it was read';
            END IF;
        END IF;

        IF 3 = ANY (changes_to_fares) THEN
            DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(
                SELECT l.ctid FROM (
                    SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key, s.change
                    FROM unnest(p_fares_key, changes_to_fares) WITH ORDINALITY AS s (key, change, nth) OFFSET 0) AS n
                CROSS JOIN LATERAL (
                    SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l
                WHERE n.change = 3));
        END IF;
        IF 2 = ANY (changes_to_fares) THEN
            UPDATE ws.voyage_fares AS c
            SET value = n.value
            FROM (
                SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key, s.value, s.change
                FROM unnest(p_fares_key, p_fares_value, changes_to_fares)
                    WITH ORDINALITY AS s (key, value, change, nth) OFFSET 0) AS n
            CROSS JOIN LATERAL (
                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l
            WHERE n.change = 2 AND c.ctid = l.ctid;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_fares, 2::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';
            END IF;
        END IF;
        IF 1 = ANY (changes_to_fares) THEN
            INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)
            SELECT n.voyage_id, n.key, n.value
            FROM (
                SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key, s.value, s.change
                FROM unnest(p_fares_key, p_fares_value, changes_to_fares)
                    WITH ORDINALITY AS s (key, value, change, nth) OFFSET 0) AS n
            WHERE n.change = 1
            ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO NOTHING;
            GET DIAGNOSTICS changed_rows = ROW_COUNT;
            IF changed_rows <> cardinality(array_positions(changes_to_fares, 1::smallint)) THEN
                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';
            END IF;
        END IF;
    END IF;

    writing := set_config('argentsea.writing', '', true);
END
$$;


--
-- Name: clear_voyage_v1(integer); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.clear_voyage_v1(p_voyage_id integer) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;
END
$$;


--
-- Name: find_voyage_by_code_v1(text, boolean, integer, integer, boolean, boolean, text, integer, text, text); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.find_voyage_by_code_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text) RETURNS TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], found_1 text, found_2 integer)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_custom_plan'
    SET jit TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    AS $$
#variable_conflict use_variable
DECLARE
    page_rows tid[] := '{}';
    test_1 text;
    test_2 text;
BEGIN
    FOR step_start IN 1..length(steps) BY 2 LOOP
        test_1 := substr(steps, step_start + 0, 1);
        test_2 := substr(steps, step_start + 1, 1);
        IF descending THEN
            page_rows := page_rows || ARRAY(
                SELECT c.ctid
                FROM ws.voyage AS c
                WHERE (test_1 = '*' OR test_1 = '=' AND lower(c.code COLLATE orleans.unicode) = lower(at_1 COLLATE orleans.unicode)
                       OR test_1 = '<' AND lower(c.code COLLATE orleans.unicode) ~<~ lower(at_1 COLLATE orleans.unicode) OR test_1 = '>' AND lower(c.code COLLATE orleans.unicode) ~>~ lower(at_1 COLLATE orleans.unicode) OR test_1 = 'V')
                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2
                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')
                  AND (low_1 IS NULL OR includes_low = true AND lower(c.code COLLATE orleans.unicode) ~>=~ lower(low_1 COLLATE orleans.unicode)
                       OR includes_low = false AND lower(c.code COLLATE orleans.unicode) ~>~ lower(low_1 COLLATE orleans.unicode))
                  AND (high_1 IS NULL OR includes_high = true AND lower(c.code COLLATE orleans.unicode) ~<=~ lower(high_1 COLLATE orleans.unicode)
                       OR includes_high = false AND lower(c.code COLLATE orleans.unicode) ~<~ lower(high_1 COLLATE orleans.unicode))
                ORDER BY lower(c.code COLLATE orleans.unicode) USING ~>~
                LIMIT page_size - cardinality(page_rows));
        ELSE
            page_rows := page_rows || ARRAY(
                SELECT c.ctid
                FROM ws.voyage AS c
                WHERE (test_1 = '*' OR test_1 = '=' AND lower(c.code COLLATE orleans.unicode) = lower(at_1 COLLATE orleans.unicode)
                       OR test_1 = '<' AND lower(c.code COLLATE orleans.unicode) ~<~ lower(at_1 COLLATE orleans.unicode) OR test_1 = '>' AND lower(c.code COLLATE orleans.unicode) ~>~ lower(at_1 COLLATE orleans.unicode) OR test_1 = 'V')
                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2
                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')
                  AND (low_1 IS NULL OR includes_low = true AND lower(c.code COLLATE orleans.unicode) ~>=~ lower(low_1 COLLATE orleans.unicode)
                       OR includes_low = false AND lower(c.code COLLATE orleans.unicode) ~>~ lower(low_1 COLLATE orleans.unicode))
                  AND (high_1 IS NULL OR includes_high = true AND lower(c.code COLLATE orleans.unicode) ~<=~ lower(high_1 COLLATE orleans.unicode)
                       OR includes_high = false AND lower(c.code COLLATE orleans.unicode) ~<~ lower(high_1 COLLATE orleans.unicode))
                ORDER BY lower(c.code COLLATE orleans.unicode) USING ~<~
                LIMIT page_size - cardinality(page_rows));
        END IF;
        EXIT WHEN cardinality(page_rows) >= page_size;
    END LOOP;

    RETURN QUERY
    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,
           coalesce(list1.a1, '{}'),
           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),
           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),
           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', NULL)),
           coalesce(list1.a2, '{}'),
           lower(t.code COLLATE orleans.unicode)::text, t.voyage_id::integer
    FROM unnest(page_rows) WITH ORDINALITY AS k (row_id, place)
    CROSS JOIN LATERAL (SELECT * FROM ws.voyage AS r WHERE r.ctid = k.row_id LIMIT 1) AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.port, c.ordinal
            FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id
            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT CAST(p.nth AS integer), c.value
            FROM (
                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth
                FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id) AS p
            CROSS JOIN LATERAL (
                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c
            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.key, c.value
            FROM ws.voyage_fares AS c WHERE c.voyage_id = t.voyage_id
            ORDER BY c.key) AS c (a1, a2)) AS list3
    ORDER BY k.place;
    IF EXISTS (
        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)
        AND c.oid IN (
                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,
                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN
        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';
    END IF;
END
$$;


--
-- Name: find_voyage_by_departs_v1(text, boolean, integer, integer, boolean, boolean, timestamp with time zone, integer, timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.find_voyage_by_departs_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone) RETURNS TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], found_1 timestamp with time zone, found_2 integer)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_custom_plan'
    SET jit TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    AS $$
#variable_conflict use_variable
DECLARE
    page_rows tid[] := '{}';
    test_1 text;
    test_2 text;
BEGIN
    FOR step_start IN 1..length(steps) BY 2 LOOP
        test_1 := substr(steps, step_start + 0, 1);
        test_2 := substr(steps, step_start + 1, 1);
        IF descending THEN
            page_rows := page_rows || ARRAY(
                SELECT c.ctid
                FROM ws.voyage AS c
                WHERE (test_1 = '*' OR test_1 = '=' AND c.departs = at_1
                       OR test_1 = '<' AND c.departs < at_1 OR test_1 = '>' AND c.departs > at_1 OR test_1 = 'V')
                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2
                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')
                  AND (low_1 IS NULL OR includes_low = true AND c.departs >= low_1
                       OR includes_low = false AND c.departs > low_1)
                  AND (high_1 IS NULL OR includes_high = true AND c.departs <= high_1
                       OR includes_high = false AND c.departs < high_1)
                ORDER BY c.departs DESC,
                         c.voyage_id DESC NULLS LAST
                LIMIT page_size - cardinality(page_rows));
        ELSE
            page_rows := page_rows || ARRAY(
                SELECT c.ctid
                FROM ws.voyage AS c
                WHERE (test_1 = '*' OR test_1 = '=' AND c.departs = at_1
                       OR test_1 = '<' AND c.departs < at_1 OR test_1 = '>' AND c.departs > at_1 OR test_1 = 'V')
                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2
                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')
                  AND (low_1 IS NULL OR includes_low = true AND c.departs >= low_1
                       OR includes_low = false AND c.departs > low_1)
                  AND (high_1 IS NULL OR includes_high = true AND c.departs <= high_1
                       OR includes_high = false AND c.departs < high_1)
                ORDER BY c.departs,
                         c.voyage_id NULLS FIRST
                LIMIT page_size - cardinality(page_rows));
        END IF;
        EXIT WHEN cardinality(page_rows) >= page_size;
    END LOOP;

    RETURN QUERY
    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,
           coalesce(list1.a1, '{}'),
           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),
           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),
           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', NULL)),
           coalesce(list1.a2, '{}'),
           t.departs::timestamptz, t.voyage_id::integer
    FROM unnest(page_rows) WITH ORDINALITY AS k (row_id, place)
    CROSS JOIN LATERAL (SELECT * FROM ws.voyage AS r WHERE r.ctid = k.row_id LIMIT 1) AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.port, c.ordinal
            FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id
            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT CAST(p.nth AS integer), c.value
            FROM (
                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth
                FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id) AS p
            CROSS JOIN LATERAL (
                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c
            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.key, c.value
            FROM ws.voyage_fares AS c WHERE c.voyage_id = t.voyage_id
            ORDER BY c.key) AS c (a1, a2)) AS list3
    ORDER BY k.place;
    IF EXISTS (
        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)
        AND c.oid IN (
                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,
                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN
        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';
    END IF;
END
$$;


--
-- Name: read_voyage_v1(integer); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.read_voyage_v1(p_voyage_id integer) RETURNS TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[])
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,
           coalesce(list1.a1, '{}'),
           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),
           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}')
    FROM ws.voyage AS t
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1
        FROM (
            SELECT c.port
            FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id
            ORDER BY c.ordinal, c.port) AS c (a1)) AS list1
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT CAST(p.nth AS integer), c.value
            FROM (
                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth
                FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id) AS p
            CROSS JOIN LATERAL (
                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c
            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2
    CROSS JOIN LATERAL (
        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2
        FROM (
            SELECT c.key, c.value
            FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id
            ORDER BY c.key) AS c (a1, a2)) AS list3
    WHERE t.voyage_id = p_voyage_id;
    IF EXISTS (
        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)
        AND c.oid IN (
                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,
                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN
        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';
    END IF;
END
$$;


--
-- Name: voyage_renew_etag(); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.voyage_renew_etag() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    IF NEW.etag IS NULL OR strpos(coalesce(current_setting('argentsea.writing', true), ''), NEW.etag::text) = 0 THEN
        NEW.etag := gen_random_uuid();
    END IF;
    RETURN NEW;
END
$$;


--
-- Name: voyage_renew_parent_etag(); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.voyage_renew_parent_etag() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    writing text := coalesce(current_setting('argentsea.writing', true), '');
    renewed uuid := gen_random_uuid();
BEGIN
    PERFORM set_config('argentsea.writing', writing || renewed, true);
    IF TG_OP = 'TRUNCATE' THEN
        UPDATE ws.voyage AS t SET etag = renewed;
    ELSIF TG_RELID = to_regclass('ws.voyage_legs') THEN
        IF TG_OP <> 'INSERT' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
    ELSIF TG_RELID = to_regclass('ws.voyage_legs_decks') THEN
        IF TG_OP <> 'INSERT' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
    ELSIF TG_RELID = to_regclass('ws.voyage_fares') THEN
        IF TG_OP <> 'INSERT' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            UPDATE ws.voyage AS t SET etag = renewed
            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)
              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);
        END IF;
    END IF;
    PERFORM set_config('argentsea.writing', writing, true);
    RETURN NULL;
END
$$;


--
-- Name: write_voyage_v1(integer, character varying, timestamp with time zone, integer, numeric, text, smallint, character varying[], integer[], smallint[], text[], integer[]); Type: FUNCTION; Schema: ws; Owner: -
--

CREATE FUNCTION ws.write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO ws.voyage AS t (voyage_id, code, departs, berths, serial, phase, delayed_hours)
    VALUES (p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours)
    ON CONFLICT ON CONSTRAINT voyage_pkey DO UPDATE
    SET code = p_code,
        departs = p_departs,
        berths = p_berths,
        serial = p_serial,
        phase = p_phase,
        delayed_hours = p_delayed_hours;

    IF EXISTS (SELECT 1 FROM (
        SELECT p_voyage_id AS voyage_id, s.port COLLATE "C" AS port
        FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n
        GROUP BY n.voyage_id, n.port HAVING COUNT(*) > 1) THEN
        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs have one key';
    END IF;
    DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(
        SELECT l.ctid FROM (
            SELECT c.voyage_id, c.port FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id
            EXCEPT
            SELECT n.voyage_id, n.port FROM (
                SELECT p_voyage_id AS voyage_id, s.port COLLATE "C" AS port
                FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l));
    INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)
    SELECT n.voyage_id, n.ordinal, n.port
    FROM (
        SELECT p_voyage_id AS voyage_id, s.nth * 1024 AS ordinal, s.port COLLATE "C" AS port
        FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n
    ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO UPDATE
    SET ordinal = excluded.ordinal;

    IF EXISTS (SELECT 1 FROM (
        SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
        FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
            WITH ORDINALITY AS s (parent_row, value, nth)
        LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
        GROUP BY n.voyage_id, n.legs_port, n.value HAVING COUNT(*) > 1) THEN
        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs_decks have one key';
    END IF;
    DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(
        SELECT l.ctid FROM (
            SELECT c.voyage_id, c.legs_port, c.value FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p_voyage_id
            EXCEPT
            SELECT n.voyage_id, n.legs_port, n.value FROM (
                SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
                FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
                    WITH ORDINALITY AS s (parent_row, value, nth)
                LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l));
    INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)
    SELECT n.voyage_id, n.legs_port, n.value
    FROM (
        SELECT p_voyage_id AS voyage_id, p1.port COLLATE "C" AS legs_port, s.value
        FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)
            WITH ORDINALITY AS s (parent_row, value, nth)
        LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n
    ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;

    IF EXISTS (SELECT 1 FROM (
        SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key
        FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n
        GROUP BY n.voyage_id, n.key HAVING COUNT(*) > 1) THEN
        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_fares have one key';
    END IF;
    DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(
        SELECT l.ctid FROM (
            SELECT c.voyage_id, c.key FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id
            EXCEPT
            SELECT n.voyage_id, n.key FROM (
                SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key
                FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n) AS n
        CROSS JOIN LATERAL (
            SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l));
    INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)
    SELECT n.voyage_id, n.key, n.value
    FROM (
        SELECT p_voyage_id AS voyage_id, s.key COLLATE "C" AS key, s.value
        FROM unnest(p_fares_key, p_fares_value) WITH ORDINALITY AS s (key, value, nth) OFFSET 0) AS n
    ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO UPDATE
    SET value = excluded.value;
END
$$;


--
-- Name: orleans_etag_claim_v2(text, text, text, text, uuid, uuid, boolean, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_etag_claim_v2(state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    former_etag uuid;
BEGIN
    IF root_table IS NOT NULL THEN
        PERFORM set_config('argentsea.row_counts', orleans.row_counts_v2(root_table)::text, true);
    END IF;
    IF expected_etag IS NOT NULL THEN
        UPDATE orleans.grain_etag AS e
        SET etag = new_etag, cleared_at = CASE WHEN clearing THEN now() END
        WHERE e.state_name = state_name AND e.grain_key = grain_key AND e.etag = expected_etag;
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    IF former_name IS NOT NULL THEN
        DELETE FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key
        RETURNING e.etag INTO former_etag;
    END IF;
    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at)
    SELECT state_name, grain_key, new_etag, CASE WHEN clearing THEN now() END
    WHERE former_etag IS NOT DISTINCT FROM expected_etag
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2(state_name, orleans.etag_of_v2(state_name, grain_key) = new_etag);
    END IF;
END
$$;


--
-- Name: orleans_etag_purge_slice_v1(); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_etag_purge_slice_v1() RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    first_key text;
    end_key text;
BEGIN
    INSERT INTO orleans.purge_progress (table_name) VALUES ('grain_etag') ON CONFLICT DO NOTHING;
    SELECT p.next_key INTO first_key FROM orleans.purge_progress AS p
    WHERE p.table_name = 'grain_etag' AND p.due_at <= now() FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    SELECT t.grain_key INTO end_key FROM orleans.grain_etag AS t
    WHERE t.grain_key > first_key ORDER BY t.grain_key OFFSET 5000 LIMIT 1;
    DELETE FROM orleans.grain_etag WHERE ctid = ANY (ARRAY(
        SELECT t.ctid FROM orleans.grain_etag AS t
        WHERE t.grain_key >= first_key
          AND t.grain_key <= coalesce(end_key, (SELECT max(l.grain_key) FROM orleans.grain_etag AS l))
          AND t.cleared_at < now() - interval '30 days'
        FOR UPDATE SKIP LOCKED));
    UPDATE orleans.purge_progress AS p
    SET next_key = coalesce(end_key, ''), due_at = CASE WHEN end_key IS NULL THEN now() + interval '1 day' ELSE p.due_at END
    WHERE p.table_name = 'grain_etag';
    RETURN end_key IS NOT NULL;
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
-- Name: orleans_job_add_v1(text, uuid, bigint, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_job_add_v1(service_id text, job_id uuid, next_at bigint, job text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO orleans.job (job_id, service_id, status, next_at, job)
    VALUES (job_id, service_id, 'waiting', next_at, job)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        DELETE FROM orleans.job AS j WHERE j.job_id = job_id AND j.status = 'cancelled';
    END IF;
END
$$;


--
-- Name: orleans_job_cancel_v1(text, uuid, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_job_cancel_v1(service_id text, job_id uuid, is_in_old_shard boolean) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    AS $$
#variable_conflict use_variable
DECLARE
    stored record;
BEGIN
    LOOP
        SELECT j.service_id, j.status INTO stored FROM orleans.job AS j WHERE j.job_id = job_id FOR UPDATE;
        EXIT WHEN FOUND;
        IF NOT is_in_old_shard THEN
            RETURN false;
        END IF;
        INSERT INTO orleans.job (job_id, service_id, status, next_at, job)
        VALUES (job_id, service_id, 'cancelled', 0, '')
        ON CONFLICT DO NOTHING;
        IF FOUND THEN
            RETURN true;
        END IF;
    END LOOP;
    IF stored.service_id <> service_id OR stored.status = 'cancelled' THEN
        RETURN false;
    END IF;
    DELETE FROM orleans.job AS j WHERE j.job_id = job_id;
    RETURN true;
END
$$;


--
-- Name: orleans_job_change_v1(text, uuid[], text[], bigint[], text[]); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_job_change_v1(shard text, changes_id uuid[], changes_status text[], changes_next_at bigint[], changes_job text[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    AS $$
#variable_conflict use_variable
DECLARE
    change record;
BEGIN
    FOR change IN
        SELECT * FROM unnest(changes_id, changes_status, changes_next_at, changes_job) AS c (id, status, next_at, job)
        ORDER BY c.id
    LOOP
        IF change.status IS NULL THEN
            DELETE FROM orleans.job AS j WHERE j.job_id = change.id AND j.shard = shard;
        ELSE
            UPDATE orleans.job AS j
            SET status = change.status, next_at = change.next_at, job = coalesce(change.job, j.job),
                shard = CASE WHEN change.status = 'running' THEN shard END
            WHERE j.job_id = change.id AND j.shard = shard;
            IF NOT FOUND AND change.status = 'running' THEN
                RAISE EXCEPTION 'a job is no longer reserved' USING ERRCODE = 'AS001';
            END IF;
        END IF;
    END LOOP;
END
$$;


--
-- Name: orleans_job_reserve_v1(text, text, bigint, bigint, integer); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_job_reserve_v1(service_id text, shard text, due_by bigint, reserved_until bigint, max_jobs integer) RETURNS TABLE(job_id uuid, next_at bigint, job text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
#variable_conflict use_variable
BEGIN
    FOR job_id, next_at, job IN
        SELECT j.job_id, j.next_at, j.job FROM orleans.job AS j
        WHERE j.service_id = service_id AND j.status = 'waiting' AND j.next_at <= due_by
        ORDER BY j.next_at LIMIT max_jobs FOR UPDATE SKIP LOCKED
    LOOP
        UPDATE orleans.job AS j SET shard = shard, next_at = reserved_until WHERE j.job_id = job_id;
        RETURN NEXT;
    END LOOP;
    RETURN QUERY
    SELECT NULL::uuid, j.next_at, ''::text FROM orleans.job AS j
    WHERE j.service_id = service_id AND j.status = 'waiting'
    ORDER BY j.next_at LIMIT 1;
END
$$;


--
-- Name: orleans_job_retry_v1(text, uuid, bigint); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_job_retry_v1(service_id text, job_id uuid, next_at bigint) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    WITH revived AS (
        UPDATE orleans.job AS j SET status = 'waiting', next_at = $3
        WHERE j.job_id = $2 AND j.service_id = $1 AND j.status IN ('failed', 'poisoned')
        RETURNING 1)
    SELECT EXISTS (SELECT FROM revived);
$_$;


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
-- Name: orleans_journal_purge_slice_v1(); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_journal_purge_slice_v1() RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    first_key text;
    end_key text;
BEGIN
    INSERT INTO orleans.purge_progress (table_name) VALUES ('journal') ON CONFLICT DO NOTHING;
    SELECT p.next_key INTO first_key FROM orleans.purge_progress AS p
    WHERE p.table_name = 'journal' AND p.due_at <= now() FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    SELECT t.journal_id INTO end_key FROM orleans.journal AS t
    WHERE t.journal_id > first_key ORDER BY t.journal_id OFFSET 5000 LIMIT 1;
    DELETE FROM orleans.journal WHERE ctid = ANY (ARRAY(
        SELECT t.ctid FROM orleans.journal AS t
        WHERE t.journal_id >= first_key
          AND t.journal_id <= coalesce(end_key, (SELECT max(l.journal_id) FROM orleans.journal AS l))
          AND t.deleted_at < now() - interval '30 days'
        FOR UPDATE SKIP LOCKED));
    UPDATE orleans.purge_progress AS p
    SET next_key = coalesce(end_key, ''), due_at = CASE WHEN end_key IS NULL THEN now() + interval '1 day' ELSE p.due_at END
    WHERE p.table_name = 'journal';
    RETURN end_key IS NOT NULL;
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
    -- A tombstone is locked here, or a purge could take it before the update.
    IF expected_etag IS NULL THEN
        INSERT INTO orleans.journal (journal_id) VALUES (journal_id)
        ON CONFLICT ON CONSTRAINT journal_pkey DO UPDATE SET deleted_at = NULL WHERE false;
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
-- Name: orleans_receipt_purge_slice_v1(); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_receipt_purge_slice_v1() RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    WITH purged AS (
        DELETE FROM orleans.receipt WHERE ctid = ANY (ARRAY(
            SELECT r.ctid FROM orleans.receipt AS r WHERE r.expires_at < now() - interval '1 hour'
            ORDER BY r.expires_at LIMIT 5000 FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) = 5000 FROM purged;
$$;


--
-- Name: orleans_record_unchanged_v2(text, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_record_unchanged_v2(state_name text, is_unchanged boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    IF is_unchanged IS NOT TRUE THEN
        PERFORM rdr.orleans_snapshot_check_v1(true);
        PERFORM orleans.etag_refuse_v2(state_name, false);
    END IF;
END
$$;


--
-- Name: orleans_record_written_v2(text, bigint, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_record_written_v2(state_name text, rows_read bigint, root_table text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    at_claim bigint[];
    at_end bigint[];
BEGIN
    PERFORM rdr.orleans_snapshot_check_v1(true);
    IF root_table IS NOT NULL THEN
        at_claim := current_setting('argentsea.row_counts')::bigint[];
        at_end := orleans.row_counts_v2(root_table);
    END IF;
    IF rows_read > 1 THEN
        PERFORM orleans.etag_refuse_v2(state_name, false);
    ELSIF at_end[1] > at_claim[1] AND at_end[2] = at_claim[2] THEN
        RAISE EXCEPTION 'the % record may have been deleted since it was read', state_name USING ERRCODE = 'AS003';
    END IF;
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
-- Name: orleans_reminder_read_changes_v1(text, text, timestamp with time zone); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_read_changes_v1(service_id text, ranges text, since timestamp with time zone) RETURNS TABLE(read_at timestamp with time zone, grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
#variable_conflict use_variable
BEGIN
    read_at := now();
    RETURN NEXT;

    UPDATE orleans.reminder AS r SET noticed_at = clock_timestamp()
    WHERE r.ctid = ANY (ARRAY(
        SELECT n.ctid FROM orleans.reminder AS n
        WHERE n.noticed_at IS NULL AND n.service_id = service_id FOR NO KEY UPDATE SKIP LOCKED));

    IF since IS NULL THEN
        RETURN QUERY
        SELECT read_at, r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag
        FROM rdr.orleans_reminder_read_ranges_v2(service_id, ranges) AS r;
    ELSE
        RETURN QUERY
        WITH changed AS MATERIALIZED (
            SELECT c.* FROM orleans.reminder AS c
            WHERE (c.noticed_at IS NULL OR c.noticed_at >= since) AND c.service_id = service_id)
        SELECT read_at, r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag
        FROM changed AS r
        JOIN json_to_recordset(ranges::json) AS j (low bigint, high bigint) ON r.grain_hash BETWEEN j.low AND j.high;
    END IF;
END
$$;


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
-- Name: orleans_reminder_unregister_v1(text, text, bigint, text, uuid); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_unregister_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    removed uuid;
BEGIN
    DELETE FROM orleans.reminder AS r
    WHERE r.service_id = service_id AND r.grain_id = grain_id AND r.grain_hash = grain_hash AND r.name = name
    RETURNING r.etag INTO removed;
    IF removed <> etag THEN
        RAISE EXCEPTION 'the reminder has been replaced since it was read' USING ERRCODE = 'AS001';
    END IF;
END
$$;


--
-- Name: orleans_reminder_write_v2(text, text, bigint, text, timestamp with time zone, bigint, text, text, boolean, uuid, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_reminder_write_v2(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, new_etag uuid, keep_existing boolean) RETURNS TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    INSERT INTO orleans.reminder AS r (
        service_id, grain_id, grain_hash, name, start_at, period_ms, cron, time_zone, late_tick, etag, noticed_at)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, NULL)
    ON CONFLICT (service_id, grain_id, name) DO UPDATE
    SET start_at = excluded.start_at, period_ms = excluded.period_ms,
        cron = excluded.cron, time_zone = excluded.time_zone,
        late_tick = excluded.late_tick, ticked_at = NULL, etag = excluded.etag, noticed_at = NULL
    WHERE NOT $11;

    -- The row is locked by now, even if it was kept.
    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag
    FROM orleans.reminder AS r
    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.name = $4;
$_$;


--
-- Name: orleans_unit_begin_v1(uuid, text, text, bigint, text, boolean); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF receipt_id IS NOT NULL THEN
        UPDATE orleans.receipt AS r SET receipt_id = NULL, reply = NULL
        WHERE r.receipt_id = receipt_id AND r.expires_at <= now();
    END IF;
    INSERT INTO orleans.receipt (unit_id, receipt_id, reply, expires_at)
    VALUES (unit_id, receipt_id, reply, now() + lifetime_ms * interval '1 millisecond')
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        IF EXISTS (SELECT FROM orleans.receipt AS r WHERE r.unit_id = unit_id) THEN
            RAISE EXCEPTION 'this unit of work has already committed' USING ERRCODE = 'AS002';
        END IF;
        RAISE EXCEPTION 'an earlier unit of work has this receipt' USING ERRCODE = 'AS004';
    END IF;

    IF locks_all THEN
        PERFORM pg_advisory_xact_lock(1098016614, 0);
    ELSIF lock_names <> '' THEN
        PERFORM pg_advisory_xact_lock_shared(1098016614, 0);
        FOR place IN 1 .. length(lock_names) BY 8 LOOP
            PERFORM pg_advisory_xact_lock(1098016615, ('x' || substr(lock_names, place, 8))::bit(32)::integer);
        END LOOP;
    END IF;
END
$$;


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
    recorded_by text DEFAULT SESSION_USER NOT NULL,
    package text,
    moved_entry integer,
    overrides integer
);


--
-- Name: reference; Type: TABLE; Schema: argentsea_meta; Owner: -
--

CREATE TABLE argentsea_meta.reference (
    format_version smallint NOT NULL,
    entry_no integer NOT NULL,
    is_finished boolean NOT NULL,
    definitions text NOT NULL
);


--
-- Name: rights; Type: TABLE; Schema: argentsea_meta; Owner: -
--

CREATE TABLE argentsea_meta.rights (
    package text NOT NULL,
    grantee text NOT NULL,
    privilege text NOT NULL,
    securable text NOT NULL,
    server_id text NOT NULL
);

ALTER TABLE ONLY argentsea_meta.rights REPLICA IDENTITY FULL;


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
-- Name: job; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.job (
    job_id uuid NOT NULL,
    service_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    next_at bigint NOT NULL,
    shard text COLLATE pg_catalog."C",
    job text NOT NULL,
    CONSTRAINT job_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'running'::text, 'failed'::text, 'poisoned'::text, 'cancelled'::text])))
);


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
-- Name: purge_progress; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.purge_progress (
    table_name text NOT NULL COLLATE pg_catalog."C",
    next_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);


--
-- Name: receipt; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.receipt (
    unit_id uuid NOT NULL,
    receipt_id text COLLATE pg_catalog."C",
    reply text,
    expires_at timestamp with time zone NOT NULL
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
    cron text,
    time_zone text,
    noticed_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    CONSTRAINT reminder_period_ms_check CHECK ((period_ms > 0))
);


--
-- Name: rewrite_mark; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.rewrite_mark (
    unused boolean
);


--
-- Name: voyage; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.voyage (
    voyage_id integer NOT NULL,
    code character varying(20) NOT NULL,
    departs timestamp with time zone NOT NULL,
    berths integer NOT NULL,
    serial numeric(20,0) NOT NULL,
    phase text NOT NULL,
    delayed_hours smallint,
    etag uuid,
    CONSTRAINT voyage_berths_rule CHECK ((berths >= 0)),
    CONSTRAINT voyage_phase_check CHECK (((phase = ANY (ARRAY['Delayed'::text, 'Planned'::text])) AND (((phase = 'Delayed'::text) AND (delayed_hours IS NOT NULL)) OR ((NOT (phase = 'Delayed'::text)) AND (delayed_hours IS NULL))))),
    CONSTRAINT voyage_serial_check CHECK (((serial >= (0)::numeric) AND (serial <= '18446744073709551615'::numeric)))
);


--
-- Name: voyage_fares; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.voyage_fares (
    voyage_id integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    value integer NOT NULL
);


--
-- Name: voyage_legs; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.voyage_legs (
    voyage_id integer NOT NULL,
    ordinal integer NOT NULL,
    port character varying(20) NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: voyage_legs_decks; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.voyage_legs_decks (
    voyage_id integer NOT NULL,
    legs_port character varying(20) NOT NULL COLLATE pg_catalog."C",
    value smallint NOT NULL
);


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome, shipped_in, recorded_at, recorded_by, package, moved_entry, overrides) FROM stdin;
1	2	tenant	argentsea-sql/tenant.psql	71f2993b14e13a870e90c38f11d9f881d0895958949ecae8c3b22a9a2b9e15e5	applied	0.2.0	2026-12-31 18:27:02.756673+00	postgres	\N	\N	0
2	2	tenant	sql/postgres/tenant/001_create_voyage.sql	8bb87bbe8ae672e7e615206b2f42c261e0b86b0e6e3b6d998fd5c8e308a1b111	applied	\N	2026-12-31 18:27:02.784888+00	postgres	release-0-2	\N	0
\.


--
-- Data for Name: reference; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.reference (format_version, entry_no, is_finished, definitions) FROM stdin;
1	2	t	{"expected":{"version":15,"objects":[[{"schema":"","name":"","kind":"database"},{"id":"database","parts":[]}],[{"schema":"orleans","name":"","kind":"schema"},{"id":"s16543","parts":[[{"kind":"grant","name":"orleans_reporter","aspect":"USAGE"},{}]]}],[{"schema":"orleans","name":"etag_beneath_v2","arguments":"(uuid)","kind":"function"},{"id":"f16565","parts":[[{"kind":"body"},{"text":" SELECT overlay(etag::text PLACING '8' FROM 15 FOR 1)::uuid "}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"etag uuid"}],[{"kind":"result"},{"text":"uuid"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"orleans","name":"etag_bury_v2","arguments":"(text, text, uuid)","kind":"function"},{"id":"f16566","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at) VALUES ($1, $2, $3, now())\\n    ON CONFLICT ON CONSTRAINT grain_etag_pkey DO UPDATE SET etag = $3, cleared_at = now();\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, new_etag uuid"}],[{"kind":"result"},{"text":"void"}]]}],[{"schema":"orleans","name":"etag_claim_batch_v2","arguments":"(text, text[], uuid[], integer[])","kind":"function"},{"id":"f16567","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    claimed integer[];\\nBEGIN\\n    WITH added AS (\\n        INSERT INTO orleans.grain_etag AS e (state_name, grain_key, etag, cleared_at)\\n        SELECT state_name, k.grain_key, orleans.etag_beneath_v2(k.new_etag), now()\\n        FROM unnest(grain_keys, new_etags) WITH ORDINALITY AS k (grain_key, new_etag, item)\\n        WHERE k.item = ANY (items)\\n        ON CONFLICT DO NOTHING\\n        RETURNING e.grain_key)\\n    SELECT array_agg(array_position(grain_keys, added.grain_key)) INTO claimed FROM added;\\n    RETURN claimed;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_keys text[], new_etags uuid[], items integer[]"}],[{"kind":"result"},{"text":"integer[]"}]]}],[{"schema":"orleans","name":"etag_of_v2","arguments":"(text, text)","kind":"function"},{"id":"f16556","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN (SELECT e.etag FROM orleans.grain_etag AS e WHERE e.state_name = $1 AND e.grain_key = $2);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text"}],[{"kind":"result"},{"text":"uuid"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"orleans","name":"etag_refuse_v2","arguments":"(text, boolean)","kind":"function"},{"id":"f16555","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    IF has_committed THEN\\n        RAISE EXCEPTION 'this write of % has already committed', state_name USING ERRCODE = 'AS002';\\n    END IF;\\n    RAISE EXCEPTION 'the % record has changed since it was read', regexp_replace(state_name, '^table:', '')\\n        USING ERRCODE = 'AS001';\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, has_committed boolean"}],[{"kind":"result"},{"text":"void"}]]}],[{"schema":"orleans","name":"grain_etag","kind":"table"},{"id":"r16547","parts":[[{"kind":"column","name":"cleared_at"},{"text":"timestamp with time zone","id":"4"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"3"}],[{"kind":"column","name":"etag","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"grain_key"},{"text":"text","id":"2"}],[{"kind":"column","name":"grain_key","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"grain_key","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"state_name"},{"text":"text","id":"1"}],[{"kind":"column","name":"state_name","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"state_name","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"grain_etag_pkey"},{"text":"PRIMARY KEY (grain_key, state_name)","id":"16553"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"grant_routines_v1","arguments":"(text[])","kind":"procedure"},{"id":"f16546","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    signature text;\\nBEGIN\\n    FOREACH signature IN ARRAY signatures LOOP\\n        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', signature::regprocedure);\\n        IF to_regrole('orleans_writer') IS NOT NULL THEN\\n            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_writer', signature::regprocedure);\\n        END IF;\\n        IF starts_with(signature, 'rdr.') AND to_regrole('orleans_reader') IS NOT NULL THEN\\n            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_reader', signature::regprocedure);\\n        END IF;\\n    END LOOP;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"IN signatures text[]"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"orleans","name":"job","kind":"table"},{"id":"r16643","parts":[[{"kind":"column","name":"job"},{"text":"text","id":"6"}],[{"kind":"column","name":"job","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"job_id"},{"text":"uuid","id":"1"}],[{"kind":"column","name":"job_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"next_at"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"next_at","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"service_id"},{"text":"text","id":"2"}],[{"kind":"column","name":"service_id","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"service_id","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"shard"},{"text":"text","id":"5"}],[{"kind":"column","name":"shard","aspect":"collation"},{"text":"\\"C\\"","id":"5"}],[{"kind":"column","name":"status"},{"text":"text","id":"3"}],[{"kind":"column","name":"status","aspect":"collation"},{"text":"\\"C\\"","id":"3"}],[{"kind":"column","name":"status","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"constraint","name":"job_pkey"},{"text":"PRIMARY KEY (job_id)","id":"16650"}],[{"kind":"constraint","name":"job_status_check"},{"text":"CHECK (\\u0001(status = ANY (ARRAY['waiting'::text, 'running'::text, 'failed'::text, 'poisoned'::text, 'cancelled'::text]))\\u0001)","id":"16646"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"index","name":"job_by_time"},{"text":"CREATE INDEX job_by_time ON orleans.job USING btree (service_id, status, next_at)","id":"16651"}]]}],[{"schema":"orleans","name":"journal","kind":"table"},{"id":"r16614","parts":[[{"kind":"column","name":"appends"},{"text":"bigint","id":"6"}],[{"kind":"column","name":"appends","aspect":"default"},{"text":"\\u00010\\u0001","id":"6"}],[{"kind":"column","name":"appends","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"content_length"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"content_length","aspect":"default"},{"text":"\\u00010\\u0001","id":"4"}],[{"kind":"column","name":"content_length","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"deleted_at"},{"text":"timestamp with time zone","id":"10"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"8"}],[{"kind":"column","name":"format"},{"text":"text","id":"7"}],[{"kind":"column","name":"journal_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"journal_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"journal_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"properties"},{"text":"text","id":"9"}],[{"kind":"column","name":"segment"},{"text":"uuid","id":"3"}],[{"kind":"column","name":"snapshot_length"},{"text":"bigint","id":"5"}],[{"kind":"column","name":"snapshot_length","aspect":"default"},{"text":"\\u00010\\u0001","id":"5"}],[{"kind":"column","name":"snapshot_length","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"version"},{"text":"uuid","id":"2"}],[{"kind":"constraint","name":"journal_pkey"},{"text":"PRIMARY KEY (journal_id)","id":"16623"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"journal_chunk","kind":"table"},{"id":"r16624","parts":[[{"kind":"column","name":"bytes"},{"text":"bytea","id":"4"}],[{"kind":"column","name":"bytes","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"journal_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"journal_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"journal_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"segment"},{"text":"uuid","id":"2"}],[{"kind":"column","name":"segment","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"start_at"},{"text":"bigint","id":"3"}],[{"kind":"column","name":"start_at","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"constraint","name":"journal_chunk_pkey"},{"text":"PRIMARY KEY (journal_id, segment, start_at)","id":"16630"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"journal_require_version_v1","arguments":"(text, uuid)","kind":"function"},{"id":"f16634","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF version IS DISTINCT FROM\\n        (SELECT j.version FROM orleans.journal AS j WHERE j.journal_id = journal_id)\\n    THEN\\n        RAISE EXCEPTION 'the journal has changed since it was read' USING ERRCODE = 'AS001';\\n    END IF;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, version uuid"}],[{"kind":"result"},{"text":"void"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"orleans","name":"lacks_row_security_v2","arguments":"(regclass[])","kind":"function"},{"id":"f16570","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN NOT EXISTS (SELECT FROM pg_class AS c WHERE c.oid = ANY (tables::oid[]) AND c.relrowsecurity);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"tables regclass[]"}],[{"kind":"result"},{"text":"boolean"}]]}],[{"schema":"orleans","name":"purge_progress","kind":"table"},{"id":"r16572","parts":[[{"kind":"column","name":"due_at"},{"text":"timestamp with time zone","id":"3"}],[{"kind":"column","name":"due_at","aspect":"default"},{"text":"\\u0001'-infinity'::timestamp with time zone\\u0001","id":"3"}],[{"kind":"column","name":"due_at","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"next_key"},{"text":"text","id":"2"}],[{"kind":"column","name":"next_key","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"next_key","aspect":"default"},{"text":"\\u0001''::text\\u0001","id":"2"}],[{"kind":"column","name":"next_key","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"table_name"},{"text":"text","id":"1"}],[{"kind":"column","name":"table_name","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"table_name","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"purge_progress_pkey"},{"text":"PRIMARY KEY (table_name)","id":"16580"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"receipt","kind":"table"},{"id":"r16582","parts":[[{"kind":"column","name":"expires_at"},{"text":"timestamp with time zone","id":"4"}],[{"kind":"column","name":"expires_at","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"receipt_id"},{"text":"text","id":"2"}],[{"kind":"column","name":"receipt_id","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"reply"},{"text":"text","id":"3"}],[{"kind":"column","name":"unit_id"},{"text":"uuid","id":"1"}],[{"kind":"column","name":"unit_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"receipt_pkey"},{"text":"PRIMARY KEY (unit_id)","id":"16588"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"index","name":"receipt_by_expiry"},{"text":"CREATE INDEX receipt_by_expiry ON orleans.receipt USING btree (expires_at)","id":"16590"}],[{"kind":"index","name":"receipt_by_id"},{"text":"CREATE UNIQUE INDEX receipt_by_id ON orleans.receipt USING btree (receipt_id) WHERE \\u0001(receipt_id IS NOT NULL)\\u0001","id":"16589"}]]}],[{"schema":"orleans","name":"reminder","kind":"table"},{"id":"r16594","parts":[[{"kind":"column","name":"cron"},{"text":"text","id":"10"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"9"}],[{"kind":"column","name":"etag","aspect":"nullability"},{"text":"NOT NULL","id":"9"}],[{"kind":"column","name":"grain_hash"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"grain_hash","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"grain_id"},{"text":"text","id":"2"}],[{"kind":"column","name":"grain_id","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"grain_id","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"late_tick"},{"text":"boolean","id":"7"}],[{"kind":"column","name":"late_tick","aspect":"nullability"},{"text":"NOT NULL","id":"7"}],[{"kind":"column","name":"name"},{"text":"text","id":"3"}],[{"kind":"column","name":"name","aspect":"collation"},{"text":"\\"C\\"","id":"3"}],[{"kind":"column","name":"name","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"noticed_at"},{"text":"timestamp with time zone","id":"12"}],[{"kind":"column","name":"noticed_at","aspect":"default"},{"text":"\\u0001'1970-01-01 00:00:00+00'::timestamp with time zone\\u0001","id":"12"}],[{"kind":"column","name":"period_ms"},{"text":"bigint","id":"6"}],[{"kind":"column","name":"period_ms","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"service_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"service_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"service_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"start_at"},{"text":"timestamp with time zone","id":"5"}],[{"kind":"column","name":"start_at","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"ticked_at"},{"text":"timestamp with time zone","id":"8"}],[{"kind":"column","name":"time_zone"},{"text":"text","id":"11"}],[{"kind":"constraint","name":"reminder_period_ms_check"},{"text":"CHECK (\\u0001(period_ms > 0)\\u0001)","id":"16597"}],[{"kind":"constraint","name":"reminder_pkey"},{"text":"PRIMARY KEY (service_id, grain_id, name)","id":"16601"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"index","name":"reminder_by_hash"},{"text":"CREATE INDEX reminder_by_hash ON orleans.reminder USING btree (service_id, grain_hash)","id":"16602"}],[{"kind":"index","name":"reminder_by_notice"},{"text":"CREATE INDEX reminder_by_notice ON orleans.reminder USING btree (noticed_at)","id":"16604"}]]}],[{"schema":"orleans","name":"require_no_user_code_v2","arguments":"(regclass)","kind":"function"},{"id":"f16568","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    tables oid[] := ARRAY[root];\\n    next_table integer := 1;\\n    one oid;\\n    has_code boolean;\\n    cascades oid[];\\nBEGIN\\n    WHILE next_table <= cardinality(tables) LOOP\\n        one := tables[next_table];\\n        next_table := next_table + 1;\\n        SELECT bool_or(NOT g.tgisinternal AND g.tgenabled <> 'D' AND NOT starts_with(g.tgname, 'argentsea_etag_')),\\n               array_agg(g.tgconstrrelid) FILTER (WHERE g.tgfoid IN (\\n                   '\\"RI_FKey_cascade_del\\"'::regproc, '\\"RI_FKey_setnull_del\\"'::regproc, '\\"RI_FKey_setdefault_del\\"'::regproc)\\n                   AND g.tgconstrrelid <> ALL (tables))\\n        INTO has_code, cascades\\n        FROM pg_trigger AS g WHERE g.tgrelid = one;\\n        IF has_code OR row_security_active(one) OR EXISTS (\\n            SELECT FROM pg_depend AS part\\n            WHERE part.refclassid = 'pg_class'::regclass AND part.refobjid = one AND part.deptype IN ('a', 'i')\\n              AND (part.classid = 'pg_rewrite'::regclass\\n                   OR part.classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass) AND (\\n                       SELECT true FROM pg_depend AS used\\n                       WHERE used.classid = part.classid AND used.objid = part.objid\\n                         AND used.refclassid = 'pg_proc'::regclass LIMIT 1)))\\n        THEN\\n            RAISE EXCEPTION '% runs code of its own, so its calls go alone', one::regclass USING ERRCODE = 'AS030';\\n        END IF;\\n        tables := tables || cascades;\\n    END LOOP;\\n    RETURN tables;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"root regclass"}],[{"kind":"result"},{"text":"oid[]"}]]}],[{"schema":"orleans","name":"rewrite_mark","kind":"table"},{"id":"r16559","parts":[[{"kind":"column","name":"unused"},{"text":"boolean","id":"1"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"row_counts_v2","arguments":"(text)","kind":"function"},{"id":"f16557","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    counted oid := to_regclass(format('%I.%I', split_part(table_name, '.', 1), split_part(table_name, '.', 2)));\\nBEGIN\\n    RETURN ARRAY[\\n        pg_stat_get_xact_tuples_inserted(counted) - pg_stat_get_xact_tuples_deleted(counted),\\n        pg_stat_get_xact_tuples_updated(counted)];\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"table_name text"}],[{"kind":"result"},{"text":"bigint[]"}]]}],[{"schema":"orleans","name":"stays_without_user_code_v2","arguments":"(regclass[])","kind":"function"},{"id":"f16569","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN current_setting('transaction_isolation') = 'read committed'\\n        AND orleans.require_no_user_code_v2(tables[1]) <@ tables::oid[]\\n        AND orleans.lacks_row_security_v2(tables);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"VARIADIC tables regclass[]"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"volatility"},{"text":"IMMUTABLE"}]]}],[{"schema":"orleans","name":"unicode","kind":"collation"},{"id":"l16659","parts":[[{"kind":"locale"},{"text":"und"}]]}],[{"schema":"public","name":"","kind":"schema"},{"id":"s2200","parts":[[{"kind":"grant","name":"PUBLIC","aspect":"USAGE"},{}]]}],[{"schema":"rdr","name":"","kind":"schema"},{"id":"s16544","parts":[[{"kind":"grant","name":"orleans_reader","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"rdr","name":"orleans_etag_read_v2","arguments":"(text, text, text, text)","kind":"function"},{"id":"f16554","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared\\n    FROM orleans.grain_etag AS e WHERE e.state_name = state_name AND e.grain_key = grain_key;\\n    IF NOT FOUND THEN\\n        SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared\\n        FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key;\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean"}],[{"kind":"result"},{"text":"record"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_job_list_v1","arguments":"(text, text, integer)","kind":"function"},{"id":"f16653","parts":[[{"kind":"body"},{"text":"\\n    SELECT j.job_id, j.next_at, j.job FROM orleans.job AS j\\n    WHERE j.service_id = $1 AND j.status = $2\\n    ORDER BY j.next_at LIMIT $3;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, status text, max_jobs integer"}],[{"kind":"result"},{"text":"TABLE(job_id uuid, next_at bigint, job text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_job_summary_v1","arguments":"(text)","kind":"function"},{"id":"f16652","parts":[[{"kind":"body"},{"text":"\\n    SELECT\\n        (SELECT min(j.next_at) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'waiting'),\\n        (SELECT count(*) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'failed'),\\n        (SELECT count(*) FROM orleans.job AS j WHERE j.service_id = $1 AND j.status = 'poisoned');\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text"}],[{"kind":"result"},{"text":"TABLE(next_at bigint, failed bigint, poisoned bigint)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_journal_list_v1","arguments":"(text)","kind":"function"},{"id":"f16633","parts":[[{"kind":"body"},{"text":"\\n    SELECT j.journal_id FROM orleans.journal AS j WHERE $1 = '' AND j.etag IS NOT NULL\\n    UNION ALL\\n    SELECT j.journal_id FROM orleans.journal AS j\\n    WHERE $1 <> '' AND j.journal_id >= $1 AND j.journal_id < $1 || '0' AND j.etag IS NOT NULL;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"prefix text"}],[{"kind":"result"},{"text":"TABLE(journal_id text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_journal_read_chunks_v1","arguments":"(text, uuid, bigint, bigint)","kind":"function"},{"id":"f16632","parts":[[{"kind":"body"},{"text":"\\n    SELECT c.start_at, c.bytes\\n    FROM orleans.journal_chunk AS c\\n    WHERE c.journal_id = $1 AND c.segment = $2 AND c.start_at >= $3 AND c.start_at < $4\\n    ORDER BY c.start_at;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"journal_id text, segment uuid, from_byte bigint, before_byte bigint"}],[{"kind":"result"},{"text":"TABLE(start_at bigint, bytes bytea)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_journal_read_v1","arguments":"(text)","kind":"function"},{"id":"f16631","parts":[[{"kind":"body"},{"text":"\\n    SELECT j.version, j.segment, j.content_length, j.snapshot_length, j.appends,\\n           j.format, j.etag, j.properties\\n    FROM orleans.journal AS j\\n    WHERE j.journal_id = $1;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"journal_id text"}],[{"kind":"result"},{"text":"TABLE(version uuid, segment uuid, content_length bigint, snapshot_length bigint, appends bigint, format text, etag uuid, properties text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_receipt_read_v1","arguments":"(text)","kind":"function"},{"id":"f16591","parts":[[{"kind":"body"},{"text":"\\n    SELECT r.reply FROM orleans.receipt AS r WHERE r.receipt_id = $1 AND r.expires_at > now();\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"receipt_id text"}],[{"kind":"result"},{"text":"TABLE(reply text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_reminder_read_etags_v1","arguments":"(text, text)","kind":"function"},{"id":"f16608","parts":[[{"kind":"body"},{"text":"\\n    SELECT j.item, r.etag\\n    FROM json_to_recordset($2::json) AS j (item integer, grain text, name text)\\n    CROSS JOIN LATERAL (\\n        SELECT k.etag FROM orleans.reminder AS k\\n        WHERE k.service_id = $1 AND k.grain_id = j.grain AND k.name = j.name LIMIT 1) AS r;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, keys text"}],[{"kind":"result"},{"text":"TABLE(item integer, etag uuid)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_reminder_read_ranges_v2","arguments":"(text, text)","kind":"function"},{"id":"f16606","parts":[[{"kind":"body"},{"text":"\\n    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag\\n    FROM json_to_recordset($2::json) AS j (low bigint, high bigint)\\n    JOIN orleans.reminder AS r ON r.service_id = $1 AND r.grain_hash BETWEEN j.low AND j.high;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, ranges text"}],[{"kind":"result"},{"text":"TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_reminder_read_v2","arguments":"(text, text, bigint, text)","kind":"function"},{"id":"f16605","parts":[[{"kind":"body"},{"text":"\\n    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag\\n    FROM orleans.reminder AS r\\n    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND ($4 IS NULL OR r.name = $4);\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, grain_id text, grain_hash bigint, only_name text"}],[{"kind":"result"},{"text":"TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_snapshot_check_v1","arguments":"(boolean)","kind":"function"},{"id":"f16562","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    PERFORM FROM pg_class AS c\\n    WHERE c.oid = 'orleans.rewrite_mark'::regclass AND c.relfilenode <> pg_relation_filenode(c.oid);\\n    IF FOUND THEN\\n        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this call';\\n    END IF;\\n    RETURN passed;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"passed boolean"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"ws","name":"","kind":"schema"},{"id":"s16660","parts":[[{"kind":"grant","name":"orleans_reader","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_reporter","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"ws","name":"batch_read_voyage_v1","arguments":"(boolean, integer[], text[])","kind":"function"},{"id":"f16728","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF NOT batch_shares AND (row_security_active('ws.voyage'::regclass)\\n        OR row_security_active('ws.voyage_legs'::regclass)\\n        OR row_security_active('ws.voyage_legs_decks'::regclass)\\n        OR row_security_active('ws.voyage_fares'::regclass)) THEN\\n        RAISE EXCEPTION 'a policy applies, so calls go alone' USING ERRCODE = 'AS030';\\n    END IF;\\n    RETURN QUERY\\n    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,\\n           coalesce(list1.a1, '{}'),\\n           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),\\n           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),\\n           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', k.etag_key)),\\n           coalesce(list1.a2, '{}'),\\n           k.batch_item\\n    FROM (\\n        SELECT unnest(p_voyage_id) AS p_voyage_id, unnest(etag_key) AS etag_key,\\n               generate_subscripts(etag_key, 1) AS batch_item) AS k\\n    LEFT JOIN LATERAL (\\n        SELECT * FROM ws.voyage AS t WHERE t.voyage_id = k.p_voyage_id OFFSET 0) AS t ON true\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.port, c.ordinal\\n            FROM ws.voyage_legs AS c WHERE c.voyage_id = k.p_voyage_id\\n            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT CAST(p.nth AS integer), c.value\\n            FROM (\\n                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth\\n                FROM ws.voyage_legs AS c WHERE c.voyage_id = k.p_voyage_id) AS p\\n            CROSS JOIN LATERAL (\\n                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c\\n            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.key, c.value\\n            FROM ws.voyage_fares AS c WHERE c.voyage_id = k.p_voyage_id\\n            ORDER BY c.key) AS c (a1, a2)) AS list3;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"batch_shares boolean, p_voyage_id integer[], etag_key text[]"}],[{"kind":"result"},{"text":"TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], batch_item integer)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_generic_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"batch_write_voyage_v1","arguments":"(boolean, integer[], character varying[], timestamp with time zone[], integer[], numeric[], text[], smallint[], text[], uuid[], uuid[], boolean[], integer[], integer[], character varying[], smallint[], integer[], integer[], integer[], integer[], smallint[], smallint[], integer[], integer[], integer[], text[], integer[], smallint[], integer[])","kind":"function"},{"id":"f16729","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    claimed integer[];\\n    created integer[];\\n    writing text;\\n    changed_rows bigint;\\nBEGIN\\n    IF NOT batch_shares THEN\\n        IF NOT orleans.stays_without_user_code_v2(\\n            'ws.voyage'::regclass, 'ws.voyage_legs'::regclass, 'ws.voyage_legs_decks'::regclass,\\n            'ws.voyage_fares'::regclass) THEN\\n            PERFORM orleans.require_no_user_code_v2('ws.voyage');\\n        END IF;\\n    END IF;\\n    writing := set_config('argentsea.writing', new_etag::text, true);\\n\\n    WITH moved AS (\\n        UPDATE ws.voyage AS t\\n        SET code = k.p_code,\\n            departs = k.p_departs,\\n            berths = k.p_berths,\\n            serial = k.p_serial,\\n            phase = k.p_phase,\\n            delayed_hours = k.p_delayed_hours,\\n            etag = k.new_etag\\n        FROM unnest(\\n            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, etag_key,\\n            expected_etag, new_etag, existed)\\n            WITH ORDINALITY AS k (\\n                p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours,\\n                etag_key, expected_etag, new_etag, existed, batch_item)\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage AS l\\n            WHERE l.voyage_id = k.p_voyage_id AND k.existed\\n              AND coalesce(l.etag, orleans.etag_of_v2('ws.voyage', k.etag_key)) IS NOT DISTINCT FROM k.expected_etag\\n            FOR NO KEY UPDATE SKIP LOCKED) AS locked\\n        WHERE t.ctid = locked.ctid\\n        RETURNING k.batch_item)\\n    SELECT array_agg(moved.batch_item) INTO claimed FROM moved;\\n\\n    IF false = ANY (existed) THEN\\n        created := orleans.etag_claim_batch_v2('ws.voyage', etag_key, new_etag, ARRAY(\\n            SELECT batch_item FROM unnest(array_positions(existed, false)) AS batch_item WHERE expected_etag[batch_item] IS NULL));\\n        INSERT INTO ws.voyage (voyage_id, code, departs, berths, serial, phase, delayed_hours, etag)\\n        SELECT k.p_voyage_id, k.p_code, k.p_departs, k.p_berths, k.p_serial, k.p_phase,\\n               k.p_delayed_hours, k.new_etag\\n        FROM unnest(\\n            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, etag_key,\\n            expected_etag, new_etag, existed)\\n            WITH ORDINALITY AS k (\\n                p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours,\\n                etag_key, expected_etag, new_etag, existed, batch_item)\\n        WHERE k.batch_item = ANY (created);\\n        claimed := claimed || created;\\n    END IF;\\n\\n    IF 3 = ANY (changes_to_legs) THEN\\n        DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT p_voyage_id[s.item] AS voyage_id, s.port COLLATE \\"C\\" AS port, s.change\\n                FROM unnest(p_legs_port, changes_to_legs, items_of_legs, numbers_of_legs)\\n                    AS s (port, change, item, nth)\\n                WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l\\n            WHERE n.change = 3));\\n    END IF;\\n    IF 2 = ANY (changes_to_legs) THEN\\n        UPDATE ws.voyage_legs AS c\\n        SET ordinal = n.ordinal\\n        FROM (\\n            SELECT p_voyage_id[s.item] AS voyage_id, s.place AS ordinal, s.port COLLATE \\"C\\" AS port, s.change\\n            FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs, items_of_legs, numbers_of_legs)\\n                AS s (port, place, change, item, nth)\\n            WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l\\n        WHERE n.change = 2 AND c.ctid = l.ctid;\\n        GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n        IF changed_rows <> (\\n            SELECT count(*) FROM unnest(array_positions(changes_to_legs, 2::smallint)) AS s (at)\\n            WHERE items_of_legs[s.at] = ANY (claimed)) THEN\\n            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';\\n        END IF;\\n    END IF;\\n    IF 1 = ANY (changes_to_legs) THEN\\n        INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)\\n        SELECT n.voyage_id, n.ordinal, n.port\\n        FROM (\\n            SELECT p_voyage_id[s.item] AS voyage_id, s.place AS ordinal, s.port COLLATE \\"C\\" AS port, s.change\\n            FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs, items_of_legs, numbers_of_legs)\\n                AS s (port, place, change, item, nth)\\n            WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n        WHERE n.change = 1\\n        ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO NOTHING;\\n        GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n        IF changed_rows <> (\\n            SELECT count(*) FROM unnest(array_positions(changes_to_legs, 1::smallint)) AS s (at)\\n            WHERE items_of_legs[s.at] = ANY (claimed)) THEN\\n            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';\\n        END IF;\\n    END IF;\\n\\n    IF 3 = ANY (changes_to_legs_decks) THEN\\n        DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT p_voyage_id[s.item] AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value, s.change\\n                FROM unnest(\\n                    p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks, items_of_legs_decks,\\n                    numbers_of_legs_decks)\\n                    AS s (parent_row, value, change, item, nth)\\n                LEFT JOIN unnest(p_legs_port, items_of_legs, numbers_of_legs) AS p1 (port, item, nth) ON p1.nth = s.parent_row AND p1.item = s.item\\n                WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l\\n            WHERE n.change = 3));\\n    END IF;\\n    IF 1 = ANY (changes_to_legs_decks) THEN\\n        INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)\\n        SELECT n.voyage_id, n.legs_port, n.value\\n        FROM (\\n            SELECT p_voyage_id[s.item] AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value, s.change\\n            FROM unnest(\\n                p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks, items_of_legs_decks,\\n                numbers_of_legs_decks)\\n                AS s (parent_row, value, change, item, nth)\\n            LEFT JOIN unnest(p_legs_port, items_of_legs, numbers_of_legs) AS p1 (port, item, nth) ON p1.nth = s.parent_row AND p1.item = s.item\\n            WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n        WHERE n.change = 1\\n        ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;\\n        GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n        IF changed_rows <> (\\n            SELECT count(*) FROM unnest(array_positions(changes_to_legs_decks, 1::smallint)) AS s (at)\\n            WHERE items_of_legs_decks[s.at] = ANY (claimed)) THEN\\n            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs_decks is not as it was read';\\n        END IF;\\n    END IF;\\n\\n    IF 3 = ANY (changes_to_fares) THEN\\n        DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE \\"C\\" AS key, s.change\\n                FROM unnest(p_fares_key, changes_to_fares, items_of_fares, numbers_of_fares)\\n                    AS s (key, change, item, nth)\\n                WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l\\n            WHERE n.change = 3));\\n    END IF;\\n    IF 2 = ANY (changes_to_fares) THEN\\n        UPDATE ws.voyage_fares AS c\\n        SET value = n.value\\n        FROM (\\n            SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value, s.change\\n            FROM unnest(p_fares_key, p_fares_value, changes_to_fares, items_of_fares, numbers_of_fares)\\n                AS s (key, value, change, item, nth)\\n            WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l\\n        WHERE n.change = 2 AND c.ctid = l.ctid;\\n        GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n        IF changed_rows <> (\\n            SELECT count(*) FROM unnest(array_positions(changes_to_fares, 2::smallint)) AS s (at)\\n            WHERE items_of_fares[s.at] = ANY (claimed)) THEN\\n            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';\\n        END IF;\\n    END IF;\\n    IF 1 = ANY (changes_to_fares) THEN\\n        INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)\\n        SELECT n.voyage_id, n.key, n.value\\n        FROM (\\n            SELECT p_voyage_id[s.item] AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value, s.change\\n            FROM unnest(p_fares_key, p_fares_value, changes_to_fares, items_of_fares, numbers_of_fares)\\n                AS s (key, value, change, item, nth)\\n            WHERE s.item = ANY (claimed) OFFSET 0) AS n\\n        WHERE n.change = 1\\n        ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO NOTHING;\\n        GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n        IF changed_rows <> (\\n            SELECT count(*) FROM unnest(array_positions(changes_to_fares, 1::smallint)) AS s (at)\\n            WHERE items_of_fares[s.at] = ANY (claimed)) THEN\\n            RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';\\n        END IF;\\n    END IF;\\n\\n    writing := set_config('argentsea.writing', '', true);\\n    RETURN QUERY SELECT unnest(claimed);\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"batch_shares boolean, p_voyage_id integer[], p_code character varying[], p_departs timestamp with time zone[], p_berths integer[], p_serial numeric[], p_phase text[], p_delayed_hours smallint[], etag_key text[], expected_etag uuid[], new_etag uuid[], existed boolean[], items_of_legs integer[], numbers_of_legs integer[], p_legs_port character varying[], changes_to_legs smallint[], ordinals_of_legs integer[], items_of_legs_decks integer[], numbers_of_legs_decks integer[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], items_of_fares integer[], numbers_of_fares integer[], p_fares_key text[], p_fares_value integer[], changes_to_fares smallint[], ordinals_of_fares integer[]"}],[{"kind":"result"},{"text":"SETOF integer"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_seqscan"},{"text":"off"}],[{"kind":"setting","name":"lock_timeout"},{"text":"100ms"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_generic_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"checked_clear_voyage_v1","arguments":"(integer, text, uuid, uuid, boolean)","kind":"function"},{"id":"f16727","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF NOT existed THEN\\n        PERFORM wtr.orleans_etag_claim_v2('ws.voyage', etag_key, NULL, NULL, expected_etag, new_etag, true, NULL);\\n        PERFORM orleans.etag_refuse_v2('ws.voyage', false) FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;\\n        RETURN;\\n    END IF;\\n\\n    PERFORM FROM ws.voyage AS t\\n    WHERE t.voyage_id = p_voyage_id\\n      AND coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)) IS NOT DISTINCT FROM expected_etag\\n    FOR UPDATE;\\n    IF NOT FOUND THEN\\n        PERFORM orleans.etag_refuse_v2('ws.voyage', orleans.etag_of_v2('ws.voyage', etag_key) = new_etag);\\n    END IF;\\n    PERFORM orleans.etag_bury_v2('ws.voyage', etag_key, new_etag);\\n    DELETE FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer, etag_key text, expected_etag uuid, new_etag uuid, existed boolean"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"checked_read_voyage_v1","arguments":"(integer, text)","kind":"function"},{"id":"f16724","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    RETURN QUERY\\n    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,\\n           coalesce(list1.a1, '{}'),\\n           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),\\n           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),\\n           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)),\\n           coalesce(list1.a2, '{}')\\n    FROM (SELECT) AS k\\n    LEFT JOIN ws.voyage AS t ON t.voyage_id = p_voyage_id\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.port, c.ordinal\\n            FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id\\n            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT CAST(p.nth AS integer), c.value\\n            FROM (\\n                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth\\n                FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id) AS p\\n            CROSS JOIN LATERAL (\\n                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c\\n            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.key, c.value\\n            FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id\\n            ORDER BY c.key) AS c (a1, a2)) AS list3;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer, etag_key text"}],[{"kind":"result"},{"text":"TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[])"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"checked_write_voyage_v1","arguments":"(integer, character varying, timestamp with time zone, integer, numeric, text, smallint, character varying[], integer[], smallint[], text[], integer[], text, uuid, uuid, boolean, boolean, smallint[], integer[], smallint[], integer[], smallint[], integer[])","kind":"function"},{"id":"f16725","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    writing text;\\n    changed_rows bigint;\\nBEGIN\\n    writing := set_config('argentsea.writing', new_etag::text, true);\\n\\n    IF existed THEN\\n        UPDATE ws.voyage AS t\\n        SET code = p_code,\\n            departs = p_departs,\\n            berths = p_berths,\\n            serial = p_serial,\\n            phase = p_phase,\\n            delayed_hours = p_delayed_hours,\\n            etag = new_etag\\n        WHERE t.voyage_id = p_voyage_id\\n          AND coalesce(t.etag, orleans.etag_of_v2('ws.voyage', etag_key)) IS NOT DISTINCT FROM expected_etag;\\n    ELSE\\n        PERFORM wtr.orleans_etag_claim_v2(\\n            'ws.voyage', etag_key, NULL, NULL, expected_etag, orleans.etag_beneath_v2(new_etag), true, NULL);\\n        INSERT INTO ws.voyage (voyage_id, code, departs, berths, serial, phase, delayed_hours, etag)\\n        VALUES (\\n            p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours, new_etag)\\n        ON CONFLICT ON CONSTRAINT voyage_pkey DO NOTHING;\\n    END IF;\\n    IF NOT FOUND THEN\\n        PERFORM orleans.etag_refuse_v2('ws.voyage', EXISTS (\\n            SELECT FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id AND t.etag = new_etag));\\n    END IF;\\n\\n    IF whole_lists THEN\\n        IF EXISTS (SELECT 1 FROM (\\n            SELECT p_voyage_id AS voyage_id, s.port COLLATE \\"C\\" AS port\\n            FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n\\n            GROUP BY n.voyage_id, n.port HAVING COUNT(*) > 1) THEN\\n            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs have one key';\\n        END IF;\\n        DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT c.voyage_id, c.port FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id\\n                EXCEPT\\n                SELECT n.voyage_id, n.port FROM (\\n                    SELECT p_voyage_id AS voyage_id, s.port COLLATE \\"C\\" AS port\\n                    FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l));\\n        INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)\\n        SELECT n.voyage_id, n.ordinal, n.port\\n        FROM (\\n            SELECT p_voyage_id AS voyage_id, s.nth * 1024 AS ordinal, s.port COLLATE \\"C\\" AS port\\n            FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n\\n        ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO UPDATE\\n        SET ordinal = excluded.ordinal;\\n\\n        IF EXISTS (SELECT 1 FROM (\\n            SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n            FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n                WITH ORDINALITY AS s (parent_row, value, nth)\\n            LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n            GROUP BY n.voyage_id, n.legs_port, n.value HAVING COUNT(*) > 1) THEN\\n            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs_decks have one key';\\n        END IF;\\n        DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT c.voyage_id, c.legs_port, c.value FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p_voyage_id\\n                EXCEPT\\n                SELECT n.voyage_id, n.legs_port, n.value FROM (\\n                    SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n                    FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n                        WITH ORDINALITY AS s (parent_row, value, nth)\\n                    LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l));\\n        INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)\\n        SELECT n.voyage_id, n.legs_port, n.value\\n        FROM (\\n            SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n            FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n                WITH ORDINALITY AS s (parent_row, value, nth)\\n            LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n        ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;\\n\\n        IF EXISTS (SELECT 1 FROM (\\n            SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key\\n            FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n\\n            GROUP BY n.voyage_id, n.key HAVING COUNT(*) > 1) THEN\\n            RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_fares have one key';\\n        END IF;\\n        DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(\\n            SELECT l.ctid FROM (\\n                SELECT c.voyage_id, c.key FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id\\n                EXCEPT\\n                SELECT n.voyage_id, n.key FROM (\\n                    SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key\\n                    FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l));\\n        INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)\\n        SELECT n.voyage_id, n.key, n.value\\n        FROM (\\n            SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value\\n            FROM unnest(p_fares_key, p_fares_value) WITH ORDINALITY AS s (key, value, nth) OFFSET 0) AS n\\n        ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO UPDATE\\n        SET value = excluded.value;\\n    ELSE\\n        IF 3 = ANY (changes_to_legs) THEN\\n            DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(\\n                SELECT l.ctid FROM (\\n                    SELECT p_voyage_id AS voyage_id, s.port COLLATE \\"C\\" AS port, s.change\\n                    FROM unnest(p_legs_port, changes_to_legs) WITH ORDINALITY AS s (port, change, nth) OFFSET 0) AS n\\n                CROSS JOIN LATERAL (\\n                    SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l\\n                WHERE n.change = 3));\\n        END IF;\\n        IF 2 = ANY (changes_to_legs) THEN\\n            UPDATE ws.voyage_legs AS c\\n            SET ordinal = n.ordinal\\n            FROM (\\n                SELECT p_voyage_id AS voyage_id, s.place AS ordinal, s.port COLLATE \\"C\\" AS port, s.change\\n                FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs)\\n                    WITH ORDINALITY AS s (port, place, change, nth) OFFSET 0) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l\\n            WHERE n.change = 2 AND c.ctid = l.ctid;\\n            GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n            IF changed_rows <> cardinality(array_positions(changes_to_legs, 2::smallint)) THEN\\n                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';\\n            END IF;\\n        END IF;\\n        IF 1 = ANY (changes_to_legs) THEN\\n            INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)\\n            SELECT n.voyage_id, n.ordinal, n.port\\n            FROM (\\n                SELECT p_voyage_id AS voyage_id, s.place AS ordinal, s.port COLLATE \\"C\\" AS port, s.change\\n                FROM unnest(p_legs_port, ordinals_of_legs, changes_to_legs)\\n                    WITH ORDINALITY AS s (port, place, change, nth) OFFSET 0) AS n\\n            WHERE n.change = 1\\n            ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO NOTHING;\\n            GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n            IF changed_rows <> cardinality(array_positions(changes_to_legs, 1::smallint)) THEN\\n                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs is not as it was read';\\n            END IF;\\n        END IF;\\n\\n        IF 3 = ANY (changes_to_legs_decks) THEN\\n            DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(\\n                SELECT l.ctid FROM (\\n                    SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value, s.change\\n                    FROM unnest(p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks)\\n                        WITH ORDINALITY AS s (parent_row, value, change, nth)\\n                    LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n                CROSS JOIN LATERAL (\\n                    SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l\\n                WHERE n.change = 3));\\n        END IF;\\n        IF 1 = ANY (changes_to_legs_decks) THEN\\n            INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)\\n            SELECT n.voyage_id, n.legs_port, n.value\\n            FROM (\\n                SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value, s.change\\n                FROM unnest(p_legs_decks_parent_row, p_legs_decks_value, changes_to_legs_decks)\\n                    WITH ORDINALITY AS s (parent_row, value, change, nth)\\n                LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n            WHERE n.change = 1\\n            ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;\\n            GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n            IF changed_rows <> cardinality(array_positions(changes_to_legs_decks, 1::smallint)) THEN\\n                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_legs_decks is not as it was read';\\n            END IF;\\n        END IF;\\n\\n        IF 3 = ANY (changes_to_fares) THEN\\n            DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(\\n                SELECT l.ctid FROM (\\n                    SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key, s.change\\n                    FROM unnest(p_fares_key, changes_to_fares) WITH ORDINALITY AS s (key, change, nth) OFFSET 0) AS n\\n                CROSS JOIN LATERAL (\\n                    SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l\\n                WHERE n.change = 3));\\n        END IF;\\n        IF 2 = ANY (changes_to_fares) THEN\\n            UPDATE ws.voyage_fares AS c\\n            SET value = n.value\\n            FROM (\\n                SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value, s.change\\n                FROM unnest(p_fares_key, p_fares_value, changes_to_fares)\\n                    WITH ORDINALITY AS s (key, value, change, nth) OFFSET 0) AS n\\n            CROSS JOIN LATERAL (\\n                SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l\\n            WHERE n.change = 2 AND c.ctid = l.ctid;\\n            GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n            IF changed_rows <> cardinality(array_positions(changes_to_fares, 2::smallint)) THEN\\n                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';\\n            END IF;\\n        END IF;\\n        IF 1 = ANY (changes_to_fares) THEN\\n            INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)\\n            SELECT n.voyage_id, n.key, n.value\\n            FROM (\\n                SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value, s.change\\n                FROM unnest(p_fares_key, p_fares_value, changes_to_fares)\\n                    WITH ORDINALITY AS s (key, value, change, nth) OFFSET 0) AS n\\n            WHERE n.change = 1\\n            ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO NOTHING;\\n            GET DIAGNOSTICS changed_rows = ROW_COUNT;\\n            IF changed_rows <> cardinality(array_positions(changes_to_fares, 1::smallint)) THEN\\n                RAISE EXCEPTION USING ERRCODE = 'AS022', MESSAGE = 'ws.voyage_fares is not as it was read';\\n            END IF;\\n        END IF;\\n    END IF;\\n\\n    writing := set_config('argentsea.writing', '', true);\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[], etag_key text, expected_etag uuid, new_etag uuid, existed boolean, whole_lists boolean, changes_to_legs smallint[], ordinals_of_legs integer[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], changes_to_fares smallint[], ordinals_of_fares integer[]"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"clear_voyage_v1","arguments":"(integer)","kind":"function"},{"id":"f16723","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    DELETE FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"find_voyage_by_code_v1","arguments":"(text, boolean, integer, integer, boolean, boolean, text, integer, text, text)","kind":"function"},{"id":"f16731","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    page_rows tid[] := '{}';\\n    test_1 text;\\n    test_2 text;\\nBEGIN\\n    FOR step_start IN 1..length(steps) BY 2 LOOP\\n        test_1 := substr(steps, step_start + 0, 1);\\n        test_2 := substr(steps, step_start + 1, 1);\\n        IF descending THEN\\n            page_rows := page_rows || ARRAY(\\n                SELECT c.ctid\\n                FROM ws.voyage AS c\\n                WHERE (test_1 = '*' OR test_1 = '=' AND lower(c.code COLLATE orleans.unicode) = lower(at_1 COLLATE orleans.unicode)\\n                       OR test_1 = '<' AND lower(c.code COLLATE orleans.unicode) ~<~ lower(at_1 COLLATE orleans.unicode) OR test_1 = '>' AND lower(c.code COLLATE orleans.unicode) ~>~ lower(at_1 COLLATE orleans.unicode) OR test_1 = 'V')\\n                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2\\n                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')\\n                  AND (low_1 IS NULL OR includes_low = true AND lower(c.code COLLATE orleans.unicode) ~>=~ lower(low_1 COLLATE orleans.unicode)\\n                       OR includes_low = false AND lower(c.code COLLATE orleans.unicode) ~>~ lower(low_1 COLLATE orleans.unicode))\\n                  AND (high_1 IS NULL OR includes_high = true AND lower(c.code COLLATE orleans.unicode) ~<=~ lower(high_1 COLLATE orleans.unicode)\\n                       OR includes_high = false AND lower(c.code COLLATE orleans.unicode) ~<~ lower(high_1 COLLATE orleans.unicode))\\n                ORDER BY lower(c.code COLLATE orleans.unicode) USING ~>~\\n                LIMIT page_size - cardinality(page_rows));\\n        ELSE\\n            page_rows := page_rows || ARRAY(\\n                SELECT c.ctid\\n                FROM ws.voyage AS c\\n                WHERE (test_1 = '*' OR test_1 = '=' AND lower(c.code COLLATE orleans.unicode) = lower(at_1 COLLATE orleans.unicode)\\n                       OR test_1 = '<' AND lower(c.code COLLATE orleans.unicode) ~<~ lower(at_1 COLLATE orleans.unicode) OR test_1 = '>' AND lower(c.code COLLATE orleans.unicode) ~>~ lower(at_1 COLLATE orleans.unicode) OR test_1 = 'V')\\n                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2\\n                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')\\n                  AND (low_1 IS NULL OR includes_low = true AND lower(c.code COLLATE orleans.unicode) ~>=~ lower(low_1 COLLATE orleans.unicode)\\n                       OR includes_low = false AND lower(c.code COLLATE orleans.unicode) ~>~ lower(low_1 COLLATE orleans.unicode))\\n                  AND (high_1 IS NULL OR includes_high = true AND lower(c.code COLLATE orleans.unicode) ~<=~ lower(high_1 COLLATE orleans.unicode)\\n                       OR includes_high = false AND lower(c.code COLLATE orleans.unicode) ~<~ lower(high_1 COLLATE orleans.unicode))\\n                ORDER BY lower(c.code COLLATE orleans.unicode) USING ~<~\\n                LIMIT page_size - cardinality(page_rows));\\n        END IF;\\n        EXIT WHEN cardinality(page_rows) >= page_size;\\n    END LOOP;\\n\\n    RETURN QUERY\\n    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,\\n           coalesce(list1.a1, '{}'),\\n           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),\\n           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),\\n           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', NULL)),\\n           coalesce(list1.a2, '{}'),\\n           lower(t.code COLLATE orleans.unicode)::text, t.voyage_id::integer\\n    FROM unnest(page_rows) WITH ORDINALITY AS k (row_id, place)\\n    CROSS JOIN LATERAL (SELECT * FROM ws.voyage AS r WHERE r.ctid = k.row_id LIMIT 1) AS t\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.port, c.ordinal\\n            FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id\\n            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT CAST(p.nth AS integer), c.value\\n            FROM (\\n                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth\\n                FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id) AS p\\n            CROSS JOIN LATERAL (\\n                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c\\n            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.key, c.value\\n            FROM ws.voyage_fares AS c WHERE c.voyage_id = t.voyage_id\\n            ORDER BY c.key) AS c (a1, a2)) AS list3\\n    ORDER BY k.place;\\n    IF EXISTS (\\n        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)\\n        AND c.oid IN (\\n                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,\\n                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN\\n        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text"}],[{"kind":"result"},{"text":"TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], found_1 text, found_2 integer)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_incremental_sort"},{"text":"off"}],[{"kind":"setting","name":"enable_sort"},{"text":"off"}],[{"kind":"setting","name":"jit"},{"text":"off"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_custom_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"ws","name":"find_voyage_by_departs_v1","arguments":"(text, boolean, integer, integer, boolean, boolean, timestamp with time zone, integer, timestamp with time zone, timestamp with time zone)","kind":"function"},{"id":"f16733","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    page_rows tid[] := '{}';\\n    test_1 text;\\n    test_2 text;\\nBEGIN\\n    FOR step_start IN 1..length(steps) BY 2 LOOP\\n        test_1 := substr(steps, step_start + 0, 1);\\n        test_2 := substr(steps, step_start + 1, 1);\\n        IF descending THEN\\n            page_rows := page_rows || ARRAY(\\n                SELECT c.ctid\\n                FROM ws.voyage AS c\\n                WHERE (test_1 = '*' OR test_1 = '=' AND c.departs = at_1\\n                       OR test_1 = '<' AND c.departs < at_1 OR test_1 = '>' AND c.departs > at_1 OR test_1 = 'V')\\n                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2\\n                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')\\n                  AND (low_1 IS NULL OR includes_low = true AND c.departs >= low_1\\n                       OR includes_low = false AND c.departs > low_1)\\n                  AND (high_1 IS NULL OR includes_high = true AND c.departs <= high_1\\n                       OR includes_high = false AND c.departs < high_1)\\n                ORDER BY c.departs DESC,\\n                         c.voyage_id DESC NULLS LAST\\n                LIMIT page_size - cardinality(page_rows));\\n        ELSE\\n            page_rows := page_rows || ARRAY(\\n                SELECT c.ctid\\n                FROM ws.voyage AS c\\n                WHERE (test_1 = '*' OR test_1 = '=' AND c.departs = at_1\\n                       OR test_1 = '<' AND c.departs < at_1 OR test_1 = '>' AND c.departs > at_1 OR test_1 = 'V')\\n                  AND (test_2 = '*' OR test_2 = '=' AND c.voyage_id = at_2\\n                       OR test_2 = '<' AND c.voyage_id < at_2 OR test_2 = '>' AND c.voyage_id > at_2 OR test_2 = 'V')\\n                  AND (low_1 IS NULL OR includes_low = true AND c.departs >= low_1\\n                       OR includes_low = false AND c.departs > low_1)\\n                  AND (high_1 IS NULL OR includes_high = true AND c.departs <= high_1\\n                       OR includes_high = false AND c.departs < high_1)\\n                ORDER BY c.departs,\\n                         c.voyage_id NULLS FIRST\\n                LIMIT page_size - cardinality(page_rows));\\n        END IF;\\n        EXIT WHEN cardinality(page_rows) >= page_size;\\n    END LOOP;\\n\\n    RETURN QUERY\\n    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,\\n           coalesce(list1.a1, '{}'),\\n           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),\\n           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}'),\\n           t.voyage_id IS NOT NULL, coalesce(t.etag, orleans.etag_of_v2('ws.voyage', NULL)),\\n           coalesce(list1.a2, '{}'),\\n           t.departs::timestamptz, t.voyage_id::integer\\n    FROM unnest(page_rows) WITH ORDINALITY AS k (row_id, place)\\n    CROSS JOIN LATERAL (SELECT * FROM ws.voyage AS r WHERE r.ctid = k.row_id LIMIT 1) AS t\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.port, c.ordinal\\n            FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id\\n            ORDER BY c.ordinal, c.port) AS c (a1, a2)) AS list1\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT CAST(p.nth AS integer), c.value\\n            FROM (\\n                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth\\n                FROM ws.voyage_legs AS c WHERE c.voyage_id = t.voyage_id) AS p\\n            CROSS JOIN LATERAL (\\n                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c\\n            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.key, c.value\\n            FROM ws.voyage_fares AS c WHERE c.voyage_id = t.voyage_id\\n            ORDER BY c.key) AS c (a1, a2)) AS list3\\n    ORDER BY k.place;\\n    IF EXISTS (\\n        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)\\n        AND c.oid IN (\\n                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,\\n                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN\\n        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone"}],[{"kind":"result"},{"text":"TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[], record_exists boolean, record_etag uuid, ordinals_of_legs integer[], found_1 timestamp with time zone, found_2 integer)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_incremental_sort"},{"text":"off"}],[{"kind":"setting","name":"enable_sort"},{"text":"off"}],[{"kind":"setting","name":"jit"},{"text":"off"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_custom_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"ws","name":"read_voyage_v1","arguments":"(integer)","kind":"function"},{"id":"f16721","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    RETURN QUERY\\n    SELECT t.code, t.departs, t.berths, t.serial, t.phase, t.delayed_hours,\\n           coalesce(list1.a1, '{}'),\\n           coalesce(list2.a1, '{}'), coalesce(list2.a2, '{}'),\\n           coalesce(list3.a1, '{}'), coalesce(list3.a2, '{}')\\n    FROM ws.voyage AS t\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1\\n        FROM (\\n            SELECT c.port\\n            FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id\\n            ORDER BY c.ordinal, c.port) AS c (a1)) AS list1\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT CAST(p.nth AS integer), c.value\\n            FROM (\\n                SELECT c.voyage_id, c.port, ROW_NUMBER() OVER (ORDER BY c.ordinal, c.port) AS nth\\n                FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id) AS p\\n            CROSS JOIN LATERAL (\\n                SELECT * FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p.voyage_id AND c.legs_port = p.port OFFSET 0) AS c\\n            ORDER BY p.nth, c.value) AS c (a1, a2)) AS list2\\n    CROSS JOIN LATERAL (\\n        SELECT array_agg(c.a1) AS a1, array_agg(c.a2) AS a2\\n        FROM (\\n            SELECT c.key, c.value\\n            FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id\\n            ORDER BY c.key) AS c (a1, a2)) AS list3\\n    WHERE t.voyage_id = p_voyage_id;\\n    IF EXISTS (\\n        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)\\n        AND c.oid IN (\\n                'ws.voyage'::regclass, 'ws.voyage_legs'::regclass,\\n                'ws.voyage_legs_decks'::regclass, 'ws.voyage_fares'::regclass)) THEN\\n        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer"}],[{"kind":"result"},{"text":"TABLE(code character varying, departs timestamp with time zone, berths integer, serial numeric, phase text, delayed_hours smallint, legs_port character varying[], legs_decks_parent_row integer[], legs_decks_value smallint[], fares_key text[], fares_value integer[])"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"ws","name":"voyage","kind":"table"},{"id":"r16661","parts":[[{"kind":"column","name":"berths"},{"text":"integer","id":"4"}],[{"kind":"column","name":"berths","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"code"},{"text":"character varying(20)","id":"2"}],[{"kind":"column","name":"code","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"delayed_hours"},{"text":"smallint","id":"7"}],[{"kind":"column","name":"departs"},{"text":"timestamp with time zone","id":"3"}],[{"kind":"column","name":"departs","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"8"}],[{"kind":"column","name":"phase"},{"text":"text","id":"6"}],[{"kind":"column","name":"phase","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"serial"},{"text":"numeric(20,0)","id":"5"}],[{"kind":"column","name":"serial","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"voyage_id"},{"text":"integer","id":"1"}],[{"kind":"column","name":"voyage_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"voyage_berths_rule"},{"text":"CHECK (\\u0001(berths >= 0)\\u0001)","id":"16702"}],[{"kind":"constraint","name":"voyage_phase_check"},{"text":"CHECK (\\u0001((phase = ANY (ARRAY['Delayed'::text, 'Planned'::text])) AND (((phase = 'Delayed'::text) AND (delayed_hours IS NOT NULL)) OR ((NOT (phase = 'Delayed'::text)) AND (delayed_hours IS NULL))))\\u0001)","id":"16665"}],[{"kind":"constraint","name":"voyage_pkey"},{"text":"PRIMARY KEY (voyage_id)","id":"16669"}],[{"kind":"constraint","name":"voyage_serial_check"},{"text":"CHECK (\\u0001((serial >= (0)::numeric) AND (serial <= '18446744073709551615'::numeric))\\u0001)","id":"16664"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"index","name":"voyage_code_key"},{"text":"CREATE UNIQUE INDEX voyage_code_key ON ws.voyage USING btree (\\u0001lower(((code)::text COLLATE orleans.unicode))\\u0001 text_pattern_ops)","id":"16703"}],[{"kind":"index","name":"voyage_departs_finder"},{"text":"CREATE INDEX voyage_departs_finder ON ws.voyage USING btree (departs, voyage_id NULLS FIRST)","id":"16704"}],[{"kind":"trigger","name":"argentsea_etag_insert"},{"text":"CREATE TRIGGER argentsea_etag_insert BEFORE INSERT ON ws.voyage FOR EACH ROW EXECUTE FUNCTION ws.voyage_renew_etag()","id":"16707"}],[{"kind":"trigger","name":"argentsea_etag_update"},{"text":"CREATE TRIGGER argentsea_etag_update BEFORE UPDATE ON ws.voyage FOR EACH ROW WHEN (\\u0001(NOT (old.etag IS DISTINCT FROM new.etag))\\u0001) EXECUTE FUNCTION ws.voyage_renew_etag()","id":"16708"}]]}],[{"schema":"ws","name":"voyage_fares","kind":"table"},{"id":"r16690","parts":[[{"kind":"column","name":"key"},{"text":"text","id":"2"}],[{"kind":"column","name":"key","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"key","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"value"},{"text":"integer","id":"3"}],[{"kind":"column","name":"value","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"voyage_id"},{"text":"integer","id":"1"}],[{"kind":"column","name":"voyage_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"voyage_fares_fkey"},{"text":"FOREIGN KEY (voyage_id) REFERENCES ws.voyage(voyage_id) ON DELETE CASCADE","id":"16697"}],[{"kind":"constraint","name":"voyage_fares_pkey"},{"text":"PRIMARY KEY (voyage_id, key)","id":"16696"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"trigger","name":"argentsea_etag_delete"},{"text":"CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_fares REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16719"}],[{"kind":"trigger","name":"argentsea_etag_insert"},{"text":"CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_fares REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16717"}],[{"kind":"trigger","name":"argentsea_etag_truncate"},{"text":"CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_fares FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16720"}],[{"kind":"trigger","name":"argentsea_etag_update"},{"text":"CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_fares REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16718"}]]}],[{"schema":"ws","name":"voyage_legs","kind":"table"},{"id":"r16670","parts":[[{"kind":"column","name":"ordinal"},{"text":"integer","id":"2"}],[{"kind":"column","name":"ordinal","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"port"},{"text":"character varying(20)","id":"3"}],[{"kind":"column","name":"port","aspect":"collation"},{"text":"\\"C\\"","id":"3"}],[{"kind":"column","name":"port","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"voyage_id"},{"text":"integer","id":"1"}],[{"kind":"column","name":"voyage_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"voyage_legs_fkey"},{"text":"FOREIGN KEY (voyage_id) REFERENCES ws.voyage(voyage_id) ON DELETE CASCADE","id":"16675"}],[{"kind":"constraint","name":"voyage_legs_pkey"},{"text":"PRIMARY KEY (voyage_id, port)","id":"16674"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"trigger","name":"argentsea_etag_delete"},{"text":"CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16711"}],[{"kind":"trigger","name":"argentsea_etag_insert"},{"text":"CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16709"}],[{"kind":"trigger","name":"argentsea_etag_truncate"},{"text":"CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16712"}],[{"kind":"trigger","name":"argentsea_etag_update"},{"text":"CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16710"}]]}],[{"schema":"ws","name":"voyage_legs_decks","kind":"table"},{"id":"r16680","parts":[[{"kind":"column","name":"legs_port"},{"text":"character varying(20)","id":"2"}],[{"kind":"column","name":"legs_port","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"legs_port","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"value"},{"text":"smallint","id":"3"}],[{"kind":"column","name":"value","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"voyage_id"},{"text":"integer","id":"1"}],[{"kind":"column","name":"voyage_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"voyage_legs_decks_fkey"},{"text":"FOREIGN KEY (voyage_id, legs_port) REFERENCES ws.voyage_legs(voyage_id, port) ON UPDATE CASCADE ON DELETE CASCADE","id":"16685"}],[{"kind":"constraint","name":"voyage_legs_decks_pkey"},{"text":"PRIMARY KEY (voyage_id, legs_port, value)","id":"16684"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"trigger","name":"argentsea_etag_delete"},{"text":"CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs_decks REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16715"}],[{"kind":"trigger","name":"argentsea_etag_insert"},{"text":"CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs_decks REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16713"}],[{"kind":"trigger","name":"argentsea_etag_truncate"},{"text":"CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs_decks FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16716"}],[{"kind":"trigger","name":"argentsea_etag_update"},{"text":"CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs_decks REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (\\u0001((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))\\u0001) EXECUTE FUNCTION ws.voyage_renew_parent_etag()","id":"16714"}]]}],[{"schema":"ws","name":"voyage_renew_etag","arguments":"()","kind":"function"},{"id":"f16705","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    IF NEW.etag IS NULL OR strpos(coalesce(current_setting('argentsea.writing', true), ''), NEW.etag::text) = 0 THEN\\n        NEW.etag := gen_random_uuid();\\n    END IF;\\n    RETURN NEW;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"trigger"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"voyage_renew_parent_etag","arguments":"()","kind":"function"},{"id":"f16706","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    writing text := coalesce(current_setting('argentsea.writing', true), '');\\n    renewed uuid := gen_random_uuid();\\nBEGIN\\n    PERFORM set_config('argentsea.writing', writing || renewed, true);\\n    IF TG_OP = 'TRUNCATE' THEN\\n        UPDATE ws.voyage AS t SET etag = renewed;\\n    ELSIF TG_RELID = to_regclass('ws.voyage_legs') THEN\\n        IF TG_OP <> 'INSERT' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n        IF TG_OP <> 'DELETE' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n    ELSIF TG_RELID = to_regclass('ws.voyage_legs_decks') THEN\\n        IF TG_OP <> 'INSERT' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n        IF TG_OP <> 'DELETE' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n    ELSIF TG_RELID = to_regclass('ws.voyage_fares') THEN\\n        IF TG_OP <> 'INSERT' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM old_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n        IF TG_OP <> 'DELETE' THEN\\n            UPDATE ws.voyage AS t SET etag = renewed\\n            WHERE (t.voyage_id) IN (SELECT c.voyage_id FROM new_rows AS c)\\n              AND (t.etag IS NULL OR strpos(writing || renewed, t.etag::text) = 0);\\n        END IF;\\n    END IF;\\n    PERFORM set_config('argentsea.writing', writing, true);\\n    RETURN NULL;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"trigger"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"ws","name":"write_voyage_v1","arguments":"(integer, character varying, timestamp with time zone, integer, numeric, text, smallint, character varying[], integer[], smallint[], text[], integer[])","kind":"function"},{"id":"f16722","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    INSERT INTO ws.voyage AS t (voyage_id, code, departs, berths, serial, phase, delayed_hours)\\n    VALUES (p_voyage_id, p_code, p_departs, p_berths, p_serial, p_phase, p_delayed_hours)\\n    ON CONFLICT ON CONSTRAINT voyage_pkey DO UPDATE\\n    SET code = p_code,\\n        departs = p_departs,\\n        berths = p_berths,\\n        serial = p_serial,\\n        phase = p_phase,\\n        delayed_hours = p_delayed_hours;\\n\\n    IF EXISTS (SELECT 1 FROM (\\n        SELECT p_voyage_id AS voyage_id, s.port COLLATE \\"C\\" AS port\\n        FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n\\n        GROUP BY n.voyage_id, n.port HAVING COUNT(*) > 1) THEN\\n        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs have one key';\\n    END IF;\\n    DELETE FROM ws.voyage_legs AS c WHERE c.ctid = ANY (ARRAY(\\n        SELECT l.ctid FROM (\\n            SELECT c.voyage_id, c.port FROM ws.voyage_legs AS c WHERE c.voyage_id = p_voyage_id\\n            EXCEPT\\n            SELECT n.voyage_id, n.port FROM (\\n                SELECT p_voyage_id AS voyage_id, s.port COLLATE \\"C\\" AS port\\n                FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n) AS n\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage_legs AS l WHERE l.voyage_id = n.voyage_id AND l.port = n.port OFFSET 0) AS l));\\n    INSERT INTO ws.voyage_legs AS c (voyage_id, ordinal, port)\\n    SELECT n.voyage_id, n.ordinal, n.port\\n    FROM (\\n        SELECT p_voyage_id AS voyage_id, s.nth * 1024 AS ordinal, s.port COLLATE \\"C\\" AS port\\n        FROM unnest(p_legs_port) WITH ORDINALITY AS s (port, nth) OFFSET 0) AS n\\n    ON CONFLICT ON CONSTRAINT voyage_legs_pkey DO UPDATE\\n    SET ordinal = excluded.ordinal;\\n\\n    IF EXISTS (SELECT 1 FROM (\\n        SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n        FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n            WITH ORDINALITY AS s (parent_row, value, nth)\\n        LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n        GROUP BY n.voyage_id, n.legs_port, n.value HAVING COUNT(*) > 1) THEN\\n        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_legs_decks have one key';\\n    END IF;\\n    DELETE FROM ws.voyage_legs_decks AS c WHERE c.ctid = ANY (ARRAY(\\n        SELECT l.ctid FROM (\\n            SELECT c.voyage_id, c.legs_port, c.value FROM ws.voyage_legs_decks AS c WHERE c.voyage_id = p_voyage_id\\n            EXCEPT\\n            SELECT n.voyage_id, n.legs_port, n.value FROM (\\n                SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n                FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n                    WITH ORDINALITY AS s (parent_row, value, nth)\\n                LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n) AS n\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage_legs_decks AS l WHERE l.voyage_id = n.voyage_id AND l.legs_port = n.legs_port AND l.value = n.value OFFSET 0) AS l));\\n    INSERT INTO ws.voyage_legs_decks AS c (voyage_id, legs_port, value)\\n    SELECT n.voyage_id, n.legs_port, n.value\\n    FROM (\\n        SELECT p_voyage_id AS voyage_id, p1.port COLLATE \\"C\\" AS legs_port, s.value\\n        FROM unnest(p_legs_decks_parent_row, p_legs_decks_value)\\n            WITH ORDINALITY AS s (parent_row, value, nth)\\n        LEFT JOIN unnest(p_legs_port) WITH ORDINALITY AS p1 (port, nth) ON p1.nth = s.parent_row OFFSET 0) AS n\\n    ON CONFLICT ON CONSTRAINT voyage_legs_decks_pkey DO NOTHING;\\n\\n    IF EXISTS (SELECT 1 FROM (\\n        SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key\\n        FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n\\n        GROUP BY n.voyage_id, n.key HAVING COUNT(*) > 1) THEN\\n        RAISE EXCEPTION USING ERRCODE = '23505', MESSAGE = 'two children in ws.voyage_fares have one key';\\n    END IF;\\n    DELETE FROM ws.voyage_fares AS c WHERE c.ctid = ANY (ARRAY(\\n        SELECT l.ctid FROM (\\n            SELECT c.voyage_id, c.key FROM ws.voyage_fares AS c WHERE c.voyage_id = p_voyage_id\\n            EXCEPT\\n            SELECT n.voyage_id, n.key FROM (\\n                SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key\\n                FROM unnest(p_fares_key) WITH ORDINALITY AS s (key, nth) OFFSET 0) AS n) AS n\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM ws.voyage_fares AS l WHERE l.voyage_id = n.voyage_id AND l.key = n.key OFFSET 0) AS l));\\n    INSERT INTO ws.voyage_fares AS c (voyage_id, key, value)\\n    SELECT n.voyage_id, n.key, n.value\\n    FROM (\\n        SELECT p_voyage_id AS voyage_id, s.key COLLATE \\"C\\" AS key, s.value\\n        FROM unnest(p_fares_key, p_fares_value) WITH ORDINALITY AS s (key, value, nth) OFFSET 0) AS n\\n    ON CONFLICT ON CONSTRAINT voyage_fares_pkey DO UPDATE\\n    SET value = excluded.value;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[]"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"","kind":"schema"},{"id":"s16545","parts":[[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"wtr","name":"orleans_etag_claim_v2","arguments":"(text, text, text, text, uuid, uuid, boolean, text)","kind":"function"},{"id":"f16558","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    former_etag uuid;\\nBEGIN\\n    IF root_table IS NOT NULL THEN\\n        PERFORM set_config('argentsea.row_counts', orleans.row_counts_v2(root_table)::text, true);\\n    END IF;\\n    IF expected_etag IS NOT NULL THEN\\n        UPDATE orleans.grain_etag AS e\\n        SET etag = new_etag, cleared_at = CASE WHEN clearing THEN now() END\\n        WHERE e.state_name = state_name AND e.grain_key = grain_key AND e.etag = expected_etag;\\n        IF FOUND THEN\\n            RETURN;\\n        END IF;\\n    END IF;\\n\\n    IF former_name IS NOT NULL THEN\\n        DELETE FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key\\n        RETURNING e.etag INTO former_etag;\\n    END IF;\\n    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at)\\n    SELECT state_name, grain_key, new_etag, CASE WHEN clearing THEN now() END\\n    WHERE former_etag IS NOT DISTINCT FROM expected_etag\\n    ON CONFLICT DO NOTHING;\\n    IF NOT FOUND THEN\\n        PERFORM orleans.etag_refuse_v2(state_name, orleans.etag_of_v2(state_name, grain_key) = new_etag);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_etag_purge_slice_v1","arguments":"()","kind":"function"},{"id":"f16581","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    first_key text;\\n    end_key text;\\nBEGIN\\n    INSERT INTO orleans.purge_progress (table_name) VALUES ('grain_etag') ON CONFLICT DO NOTHING;\\n    SELECT p.next_key INTO first_key FROM orleans.purge_progress AS p\\n    WHERE p.table_name = 'grain_etag' AND p.due_at <= now() FOR UPDATE SKIP LOCKED;\\n    IF NOT FOUND THEN\\n        RETURN false;\\n    END IF;\\n\\n    SELECT t.grain_key INTO end_key FROM orleans.grain_etag AS t\\n    WHERE t.grain_key > first_key ORDER BY t.grain_key OFFSET 5000 LIMIT 1;\\n    DELETE FROM orleans.grain_etag WHERE ctid = ANY (ARRAY(\\n        SELECT t.ctid FROM orleans.grain_etag AS t\\n        WHERE t.grain_key >= first_key\\n          AND t.grain_key <= coalesce(end_key, (SELECT max(l.grain_key) FROM orleans.grain_etag AS l))\\n          AND t.cleared_at < now() - interval '30 days'\\n        FOR UPDATE SKIP LOCKED));\\n    UPDATE orleans.purge_progress AS p\\n    SET next_key = coalesce(end_key, ''), due_at = CASE WHEN end_key IS NULL THEN now() + interval '1 day' ELSE p.due_at END\\n    WHERE p.table_name = 'grain_etag';\\n    RETURN end_key IS NOT NULL;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_etag_purge_v1","arguments":"(integer)","kind":"function"},{"id":"f16571","parts":[[{"kind":"body"},{"text":"\\n    WITH purged AS (\\n        DELETE FROM orleans.grain_etag\\n        WHERE cleared_at < now() - make_interval(days => greatest(older_than_days, 1))\\n        RETURNING 1)\\n    SELECT count(*) FROM purged;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"older_than_days integer"}],[{"kind":"result"},{"text":"bigint"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_job_add_v1","arguments":"(text, uuid, bigint, text)","kind":"function"},{"id":"f16654","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    INSERT INTO orleans.job (job_id, service_id, status, next_at, job)\\n    VALUES (job_id, service_id, 'waiting', next_at, job)\\n    ON CONFLICT DO NOTHING;\\n    IF NOT FOUND THEN\\n        DELETE FROM orleans.job AS j WHERE j.job_id = job_id AND j.status = 'cancelled';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"service_id text, job_id uuid, next_at bigint, job text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_job_cancel_v1","arguments":"(text, uuid, boolean)","kind":"function"},{"id":"f16655","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    stored record;\\nBEGIN\\n    LOOP\\n        SELECT j.service_id, j.status INTO stored FROM orleans.job AS j WHERE j.job_id = job_id FOR UPDATE;\\n        EXIT WHEN FOUND;\\n        IF NOT is_in_old_shard THEN\\n            RETURN false;\\n        END IF;\\n        INSERT INTO orleans.job (job_id, service_id, status, next_at, job)\\n        VALUES (job_id, service_id, 'cancelled', 0, '')\\n        ON CONFLICT DO NOTHING;\\n        IF FOUND THEN\\n            RETURN true;\\n        END IF;\\n    END LOOP;\\n    IF stored.service_id <> service_id OR stored.status = 'cancelled' THEN\\n        RETURN false;\\n    END IF;\\n    DELETE FROM orleans.job AS j WHERE j.job_id = job_id;\\n    RETURN true;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"service_id text, job_id uuid, is_in_old_shard boolean"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_seqscan"},{"text":"off"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_job_change_v1","arguments":"(text, uuid[], text[], bigint[], text[])","kind":"function"},{"id":"f16658","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    change record;\\nBEGIN\\n    FOR change IN\\n        SELECT * FROM unnest(changes_id, changes_status, changes_next_at, changes_job) AS c (id, status, next_at, job)\\n        ORDER BY c.id\\n    LOOP\\n        IF change.status IS NULL THEN\\n            DELETE FROM orleans.job AS j WHERE j.job_id = change.id AND j.shard = shard;\\n        ELSE\\n            UPDATE orleans.job AS j\\n            SET status = change.status, next_at = change.next_at, job = coalesce(change.job, j.job),\\n                shard = CASE WHEN change.status = 'running' THEN shard END\\n            WHERE j.job_id = change.id AND j.shard = shard;\\n            IF NOT FOUND AND change.status = 'running' THEN\\n                RAISE EXCEPTION 'a job is no longer reserved' USING ERRCODE = 'AS001';\\n            END IF;\\n        END IF;\\n    END LOOP;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"shard text, changes_id uuid[], changes_status text[], changes_next_at bigint[], changes_job text[]"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_seqscan"},{"text":"off"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_job_reserve_v1","arguments":"(text, text, bigint, bigint, integer)","kind":"function"},{"id":"f16657","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    FOR job_id, next_at, job IN\\n        SELECT j.job_id, j.next_at, j.job FROM orleans.job AS j\\n        WHERE j.service_id = service_id AND j.status = 'waiting' AND j.next_at <= due_by\\n        ORDER BY j.next_at LIMIT max_jobs FOR UPDATE SKIP LOCKED\\n    LOOP\\n        UPDATE orleans.job AS j SET shard = shard, next_at = reserved_until WHERE j.job_id = job_id;\\n        RETURN NEXT;\\n    END LOOP;\\n    RETURN QUERY\\n    SELECT NULL::uuid, j.next_at, ''::text FROM orleans.job AS j\\n    WHERE j.service_id = service_id AND j.status = 'waiting'\\n    ORDER BY j.next_at LIMIT 1;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"service_id text, shard text, due_by bigint, reserved_until bigint, max_jobs integer"}],[{"kind":"result"},{"text":"TABLE(job_id uuid, next_at bigint, job text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_bitmapscan"},{"text":"off"}],[{"kind":"setting","name":"enable_seqscan"},{"text":"off"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_job_retry_v1","arguments":"(text, uuid, bigint)","kind":"function"},{"id":"f16656","parts":[[{"kind":"body"},{"text":"\\n    WITH revived AS (\\n        UPDATE orleans.job AS j SET status = 'waiting', next_at = $3\\n        WHERE j.job_id = $2 AND j.service_id = $1 AND j.status IN ('failed', 'poisoned')\\n        RETURNING 1)\\n    SELECT EXISTS (SELECT FROM revived);\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, job_id uuid, next_at bigint"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_append_batch_v1","arguments":"(integer[], text[], uuid[], uuid[], text[], bytea[])","kind":"function"},{"id":"f16636","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    INSERT INTO orleans.journal (journal_id)\\n    SELECT a.journal_id\\n    FROM unnest(appends_journal_id, appends_expected_version) AS a (journal_id, expected_version)\\n    WHERE a.expected_version IS NULL\\n    ON CONFLICT DO NOTHING;\\n\\n    RETURN QUERY\\n    WITH moved AS (\\n        UPDATE orleans.journal AS j\\n        SET version = a.new_version, segment = coalesce(j.segment, a.new_version),\\n            content_length = j.content_length + octet_length(a.bytes), appends = j.appends + 1,\\n            format = coalesce(j.format, a.format), etag = coalesce(j.etag, a.new_version),\\n            deleted_at = NULL\\n        FROM unnest(\\n            appends_item, appends_journal_id, appends_expected_version, appends_new_version,\\n            appends_format, appends_bytes)\\n            AS a (item, journal_id, expected_version, new_version, format, bytes)\\n        CROSS JOIN LATERAL (\\n            SELECT l.ctid FROM orleans.journal AS l\\n            WHERE l.journal_id = a.journal_id AND l.version IS NOT DISTINCT FROM a.expected_version\\n            FOR NO KEY UPDATE SKIP LOCKED) AS locked\\n        WHERE j.ctid = locked.ctid\\n        RETURNING a.item, j.journal_id, j.segment, j.content_length, a.bytes),\\n    stored AS (\\n        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)\\n        SELECT m.journal_id, m.segment, m.content_length - octet_length(m.bytes), m.bytes\\n        FROM moved AS m\\n        WHERE octet_length(m.bytes) > 0)\\n    SELECT m.item FROM moved AS m;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"appends_item integer[], appends_journal_id text[], appends_expected_version uuid[], appends_new_version uuid[], appends_format text[], appends_bytes bytea[]"}],[{"kind":"result"},{"text":"SETOF integer"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"enable_seqscan"},{"text":"off"}],[{"kind":"setting","name":"lock_timeout"},{"text":"100ms"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_generic_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_append_v1","arguments":"(text, uuid, uuid, text, bytea)","kind":"function"},{"id":"f16635","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    segment uuid;\\n    start_at bigint;\\nBEGIN\\n    IF expected_version IS NULL THEN\\n        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;\\n    END IF;\\n    UPDATE orleans.journal AS j\\n    SET version = new_version, segment = coalesce(j.segment, new_version),\\n        content_length = j.content_length + octet_length(bytes), appends = j.appends + 1,\\n        format = coalesce(j.format, format), etag = coalesce(j.etag, new_version), deleted_at = NULL\\n    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version\\n    RETURNING j.segment, j.content_length - octet_length(bytes) INTO segment, start_at;\\n\\n    IF NOT FOUND THEN\\n        PERFORM orleans.journal_require_version_v1(journal_id, new_version);\\n    ELSIF octet_length(bytes) > 0 THEN\\n        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)\\n        VALUES (journal_id, segment, start_at, bytes);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, expected_version uuid, new_version uuid, format text, bytes bytea"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_delete_v1","arguments":"(text, uuid, uuid)","kind":"function"},{"id":"f16639","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF expected_version IS NULL THEN\\n        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;\\n    END IF;\\n    UPDATE orleans.journal AS j\\n    SET version = new_version, segment = NULL, content_length = 0, snapshot_length = 0, appends = 0,\\n        format = NULL, etag = NULL, properties = NULL, deleted_at = now()\\n    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version;\\n    IF FOUND THEN\\n        DELETE FROM orleans.journal_chunk AS c WHERE c.journal_id = journal_id;\\n    ELSE\\n        PERFORM orleans.journal_require_version_v1(journal_id, new_version);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, expected_version uuid, new_version uuid"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_purge_slice_v1","arguments":"()","kind":"function"},{"id":"f16642","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    first_key text;\\n    end_key text;\\nBEGIN\\n    INSERT INTO orleans.purge_progress (table_name) VALUES ('journal') ON CONFLICT DO NOTHING;\\n    SELECT p.next_key INTO first_key FROM orleans.purge_progress AS p\\n    WHERE p.table_name = 'journal' AND p.due_at <= now() FOR UPDATE SKIP LOCKED;\\n    IF NOT FOUND THEN\\n        RETURN false;\\n    END IF;\\n\\n    SELECT t.journal_id INTO end_key FROM orleans.journal AS t\\n    WHERE t.journal_id > first_key ORDER BY t.journal_id OFFSET 5000 LIMIT 1;\\n    DELETE FROM orleans.journal WHERE ctid = ANY (ARRAY(\\n        SELECT t.ctid FROM orleans.journal AS t\\n        WHERE t.journal_id >= first_key\\n          AND t.journal_id <= coalesce(end_key, (SELECT max(l.journal_id) FROM orleans.journal AS l))\\n          AND t.deleted_at < now() - interval '30 days'\\n        FOR UPDATE SKIP LOCKED));\\n    UPDATE orleans.purge_progress AS p\\n    SET next_key = coalesce(end_key, ''), due_at = CASE WHEN end_key IS NULL THEN now() + interval '1 day' ELSE p.due_at END\\n    WHERE p.table_name = 'journal';\\n    RETURN end_key IS NOT NULL;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_purge_v1","arguments":"(integer)","kind":"function"},{"id":"f16641","parts":[[{"kind":"body"},{"text":"\\n    WITH purged AS (\\n        DELETE FROM orleans.journal\\n        WHERE deleted_at < now() - make_interval(days => greatest(older_than_days, 1))\\n        RETURNING 1)\\n    SELECT count(*) FROM purged;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"older_than_days integer"}],[{"kind":"result"},{"text":"bigint"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_replace_v1","arguments":"(text, uuid, uuid, text, bigint, bytea)","kind":"function"},{"id":"f16638","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF expected_version IS NULL THEN\\n        INSERT INTO orleans.journal (journal_id) VALUES (journal_id) ON CONFLICT DO NOTHING;\\n    END IF;\\n    UPDATE orleans.journal AS j\\n    SET version = new_version, segment = new_version,\\n        content_length = start_at + octet_length(bytes),\\n        snapshot_length = start_at + octet_length(bytes), appends = 0,\\n        format = format, etag = coalesce(j.etag, new_version), deleted_at = NULL\\n    WHERE j.journal_id = journal_id AND j.version IS NOT DISTINCT FROM expected_version;\\n    IF NOT FOUND THEN\\n        PERFORM orleans.journal_require_version_v1(journal_id, new_version);\\n        RETURN;\\n    END IF;\\n\\n    -- A failover between the parts may have lost some.\\n    IF start_at <> (\\n        SELECT coalesce(sum(octet_length(c.bytes)), 0) FROM orleans.journal_chunk AS c\\n        WHERE c.journal_id = journal_id AND c.segment = new_version)\\n    THEN\\n        RAISE EXCEPTION 'parts of the snapshot are missing';\\n    END IF;\\n    DELETE FROM orleans.journal_chunk AS c\\n    WHERE c.journal_id = journal_id AND c.segment <> new_version;\\n    IF octet_length(bytes) > 0 THEN\\n        INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)\\n        VALUES (journal_id, new_version, start_at, bytes);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, expected_version uuid, new_version uuid, format text, start_at bigint, bytes bytea"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_set_properties_v1","arguments":"(text, uuid, uuid, text)","kind":"function"},{"id":"f16640","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    -- A tombstone is locked here, or a purge could take it before the update.\\n    IF expected_etag IS NULL THEN\\n        INSERT INTO orleans.journal (journal_id) VALUES (journal_id)\\n        ON CONFLICT ON CONSTRAINT journal_pkey DO UPDATE SET deleted_at = NULL WHERE false;\\n    END IF;\\n    UPDATE orleans.journal AS j\\n    SET etag = new_etag, properties = properties, deleted_at = NULL\\n    WHERE j.journal_id = journal_id AND j.etag IS NOT DISTINCT FROM expected_etag;\\n    IF NOT FOUND AND NOT EXISTS (\\n        SELECT FROM orleans.journal AS j WHERE j.journal_id = journal_id AND j.etag = new_etag)\\n    THEN\\n        RAISE EXCEPTION 'the journal''s properties have changed since they were read'\\n            USING ERRCODE = 'AS001';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, expected_etag uuid, new_etag uuid, properties text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_journal_stage_v1","arguments":"(text, uuid, uuid, bigint, bytea)","kind":"function"},{"id":"f16637","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    PERFORM orleans.journal_require_version_v1(journal_id, expected_version);\\n    INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)\\n    VALUES (journal_id, new_version, start_at, bytes)\\n    ON CONFLICT DO NOTHING;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"journal_id text, expected_version uuid, new_version uuid, start_at bigint, bytes bytea"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_receipt_purge_slice_v1","arguments":"()","kind":"function"},{"id":"f16593","parts":[[{"kind":"body"},{"text":"\\n    WITH purged AS (\\n        DELETE FROM orleans.receipt WHERE ctid = ANY (ARRAY(\\n            SELECT r.ctid FROM orleans.receipt AS r WHERE r.expires_at < now() - interval '1 hour'\\n            ORDER BY r.expires_at LIMIT 5000 FOR UPDATE SKIP LOCKED))\\n        RETURNING 1)\\n    SELECT count(*) = 5000 FROM purged;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_record_unchanged_v2","arguments":"(text, boolean)","kind":"function"},{"id":"f16563","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    IF is_unchanged IS NOT TRUE THEN\\n        PERFORM rdr.orleans_snapshot_check_v1(true);\\n        PERFORM orleans.etag_refuse_v2(state_name, false);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, is_unchanged boolean"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_record_written_v2","arguments":"(text, bigint, text)","kind":"function"},{"id":"f16564","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    at_claim bigint[];\\n    at_end bigint[];\\nBEGIN\\n    PERFORM rdr.orleans_snapshot_check_v1(true);\\n    IF root_table IS NOT NULL THEN\\n        at_claim := current_setting('argentsea.row_counts')::bigint[];\\n        at_end := orleans.row_counts_v2(root_table);\\n    END IF;\\n    IF rows_read > 1 THEN\\n        PERFORM orleans.etag_refuse_v2(state_name, false);\\n    ELSIF at_end[1] > at_claim[1] AND at_end[2] = at_claim[2] THEN\\n        RAISE EXCEPTION 'the % record may have been deleted since it was read', state_name USING ERRCODE = 'AS003';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, rows_read bigint, root_table text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_clear_v1","arguments":"(text)","kind":"function"},{"id":"f16613","parts":[[{"kind":"body"},{"text":"\\n    DELETE FROM orleans.reminder AS r WHERE r.service_id = $1;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_read_changes_v1","arguments":"(text, text, timestamp with time zone)","kind":"function"},{"id":"f16607","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    read_at := now();\\n    RETURN NEXT;\\n\\n    UPDATE orleans.reminder AS r SET noticed_at = clock_timestamp()\\n    WHERE r.ctid = ANY (ARRAY(\\n        SELECT n.ctid FROM orleans.reminder AS n\\n        WHERE n.noticed_at IS NULL AND n.service_id = service_id FOR NO KEY UPDATE SKIP LOCKED));\\n\\n    IF since IS NULL THEN\\n        RETURN QUERY\\n        SELECT read_at, r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag\\n        FROM rdr.orleans_reminder_read_ranges_v2(service_id, ranges) AS r;\\n    ELSE\\n        RETURN QUERY\\n        WITH changed AS MATERIALIZED (\\n            SELECT c.* FROM orleans.reminder AS c\\n            WHERE (c.noticed_at IS NULL OR c.noticed_at >= since) AND c.service_id = service_id)\\n        SELECT read_at, r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag\\n        FROM changed AS r\\n        JOIN json_to_recordset(ranges::json) AS j (low bigint, high bigint) ON r.grain_hash BETWEEN j.low AND j.high;\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"service_id text, ranges text, since timestamp with time zone"}],[{"kind":"result"},{"text":"TABLE(read_at timestamp with time zone, grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"plan_cache_mode"},{"text":"force_custom_plan"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_remove_v1","arguments":"(text, text, bigint, text, uuid)","kind":"function"},{"id":"f16611","parts":[[{"kind":"body"},{"text":"\\n    WITH removed AS (\\n        DELETE FROM orleans.reminder AS r\\n        WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND r.name = $4 AND r.etag = $5\\n        RETURNING 1)\\n    SELECT EXISTS (SELECT FROM removed);\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, grain_id text, grain_hash bigint, name text, etag uuid"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_ticked_v1","arguments":"(text, text, bigint, text, uuid, timestamp with time zone)","kind":"function"},{"id":"f16610","parts":[[{"kind":"body"},{"text":"\\n    UPDATE orleans.reminder AS r SET ticked_at = greatest(r.ticked_at, $6)\\n    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.grain_hash = $3 AND r.name = $4 AND r.etag = $5;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, grain_id text, grain_hash bigint, name text, etag uuid, ticked_at timestamp with time zone"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_unregister_v1","arguments":"(text, text, bigint, text, uuid)","kind":"function"},{"id":"f16612","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    removed uuid;\\nBEGIN\\n    DELETE FROM orleans.reminder AS r\\n    WHERE r.service_id = service_id AND r.grain_id = grain_id AND r.grain_hash = grain_hash AND r.name = name\\n    RETURNING r.etag INTO removed;\\n    IF removed <> etag THEN\\n        RAISE EXCEPTION 'the reminder has been replaced since it was read' USING ERRCODE = 'AS001';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"service_id text, grain_id text, grain_hash bigint, name text, etag uuid"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_reminder_write_v2","arguments":"(text, text, bigint, text, timestamp with time zone, bigint, text, text, boolean, uuid, boolean)","kind":"function"},{"id":"f16609","parts":[[{"kind":"body"},{"text":"\\n    INSERT INTO orleans.reminder AS r (\\n        service_id, grain_id, grain_hash, name, start_at, period_ms, cron, time_zone, late_tick, etag, noticed_at)\\n    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, NULL)\\n    ON CONFLICT (service_id, grain_id, name) DO UPDATE\\n    SET start_at = excluded.start_at, period_ms = excluded.period_ms,\\n        cron = excluded.cron, time_zone = excluded.time_zone,\\n        late_tick = excluded.late_tick, ticked_at = NULL, etag = excluded.etag, noticed_at = NULL\\n    WHERE NOT $11;\\n\\n    -- The row is locked by now, even if it was kept.\\n    SELECT r.grain_id, r.name, r.start_at, r.period_ms, r.cron, r.time_zone, r.late_tick, r.ticked_at, r.etag\\n    FROM orleans.reminder AS r\\n    WHERE r.service_id = $1 AND r.grain_id = $2 AND r.name = $4;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, new_etag uuid, keep_existing boolean"}],[{"kind":"result"},{"text":"TABLE(grain_id text, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, ticked_at timestamp with time zone, etag uuid)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_unit_begin_v1","arguments":"(uuid, text, text, bigint, text, boolean)","kind":"function"},{"id":"f16592","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF receipt_id IS NOT NULL THEN\\n        UPDATE orleans.receipt AS r SET receipt_id = NULL, reply = NULL\\n        WHERE r.receipt_id = receipt_id AND r.expires_at <= now();\\n    END IF;\\n    INSERT INTO orleans.receipt (unit_id, receipt_id, reply, expires_at)\\n    VALUES (unit_id, receipt_id, reply, now() + lifetime_ms * interval '1 millisecond')\\n    ON CONFLICT DO NOTHING;\\n    IF NOT FOUND THEN\\n        IF EXISTS (SELECT FROM orleans.receipt AS r WHERE r.unit_id = unit_id) THEN\\n            RAISE EXCEPTION 'this unit of work has already committed' USING ERRCODE = 'AS002';\\n        END IF;\\n        RAISE EXCEPTION 'an earlier unit of work has this receipt' USING ERRCODE = 'AS004';\\n    END IF;\\n\\n    IF locks_all THEN\\n        PERFORM pg_advisory_xact_lock(1098016614, 0);\\n    ELSIF lock_names <> '' THEN\\n        PERFORM pg_advisory_xact_lock_shared(1098016614, 0);\\n        FOR place IN 1 .. length(lock_names) BY 8 LOOP\\n            PERFORM pg_advisory_xact_lock(1098016615, ('x' || substr(lock_names, place, 8))::bit(32)::integer);\\n        END LOOP;\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}]]}}
\.


--
-- Data for Name: rights; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.rights (package, grantee, privilege, securable, server_id) FROM stdin;
release-0-2	app_acme	orleans_writer		
\.


--
-- Data for Name: grain_etag; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.grain_etag (state_name, grain_key, etag, cleared_at) FROM stdin;
ws.voyage	1C720200000	e63571d3-00ff-468e-b8aa-47e959c13e6b	2026-12-31 18:27:03.295986+00
ws.voyage	1C720100000	4cf153cd-b899-80d9-9b7b-2e0dc85cf4f3	2026-12-31 18:27:03.300467+00
\.


--
-- Data for Name: job; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.job (job_id, service_id, status, next_at, shard, job) FROM stdin;
efb19704-aa44-4fa0-82ce-fd3884115934	default	waiting	3153600000000000000	\N	{"grain":"purse/1C720100000","name":"audit","due":[3153600000,0],"metadata":{"year":"2069"},"failures":0}
e883a68d-de7e-4cc1-a7b1-207a8138c96b	default	waiting	1798741623336494478	\N	{"grain":"purse/1C720200000","name":"argentsea.message.1","due":[1798741623,336494478],"metadata":{"message":"add","payload":"gaZhbW91bnRG"},"failures":0}
c518a695-b82c-4d91-9d4e-dfd553fd1bc9	default	waiting	1798741623339409156	\N	{"grain":"purse/1C720100000","name":"argentsea.message.1","due":[1798741623,339409156],"metadata":{"id":"b988fa12fffafa88abe6b561d0de20a4","message":"add","payload":"gaZhbW91bnTNAfQ"},"failures":0}
\.


--
-- Data for Name: journal; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.journal (journal_id, version, segment, content_length, snapshot_length, appends, format, etag, properties, deleted_at) FROM stdin;
grains/purse/1C720100000	f1425b38-5a7b-4445-aee2-e434d2235be7	f1425b38-5a7b-4445-aee2-e434d2235be7	38	0	1	json-lines	f1425b38-5a7b-4445-aee2-e434d2235be7	\N	\N
\.


--
-- Data for Name: journal_chunk; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.journal_chunk (journal_id, segment, start_at, bytes) FROM stdin;
grains/purse/1C720100000	f1425b38-5a7b-4445-aee2-e434d2235be7	0	\\x5b302c5b22736574222c22636f696e73222c385d5d0a5b382c5b22736574222c3530305d5d0a
\.


--
-- Data for Name: purge_progress; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.purge_progress (table_name, next_key, due_at) FROM stdin;
\.


--
-- Data for Name: receipt; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.receipt (unit_id, receipt_id, reply, expires_at) FROM stdin;
ee608e21-ffaf-465b-b06b-ba34935c4321	request-81	["booked","twice"]	2036-12-28 18:27:03.300467+00
1bcb5a63-8330-4f19-90fd-4a9d1215c982	call/7/b988fa12fffafa88abe6b561d0de20a4	"1:zQH0"	2027-01-07 18:27:03.323383+00
17c95345-0304-4166-89ee-73685c4c78e0	\N	\N	2026-12-31 18:27:03.337514+00
2f327cb6-c741-485c-bb89-796e38e2b6bc	\N	\N	2026-12-31 18:27:03.339586+00
\.


--
-- Data for Name: reminder; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.reminder (service_id, grain_id, name, grain_hash, start_at, period_ms, late_tick, ticked_at, etag, cron, time_zone, noticed_at) FROM stdin;
default	purse/1C720100000	leap	2909564857	2028-02-29 08:00:00+00	9223372036854775807	f	\N	6c06b767-1fc0-4309-a9c5-4724fe4b862b	0 9 29 2 *	Europe/Oslo	2026-12-31 18:27:03.320491+00
\.


--
-- Data for Name: rewrite_mark; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.rewrite_mark (unused) FROM stdin;
\.


--
-- Data for Name: voyage; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.voyage (voyage_id, code, departs, berths, serial, phase, delayed_hours, etag) FROM stdin;
1	Nord-1	2027-01-15 08:00:00.123456+00	12	18446744073709551615	Delayed	3	4cf153cd-b899-40d9-9b7b-2e0dc85cf4f3
\.


--
-- Data for Name: voyage_fares; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.voyage_fares (voyage_id, key, value) FROM stdin;
1	adult	900
1	child	450
\.


--
-- Data for Name: voyage_legs; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.voyage_legs (voyage_id, ordinal, port) FROM stdin;
1	1024	Tromsø
1	2048	Bodø
\.


--
-- Data for Name: voyage_legs_decks; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.voyage_legs_decks (voyage_id, legs_port, value) FROM stdin;
1	Tromsø	-1
1	Tromsø	2
\.


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: argentsea_meta; Owner: -
--

ALTER TABLE ONLY argentsea_meta.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (entry_no);


--
-- Name: reference reference_pkey; Type: CONSTRAINT; Schema: argentsea_meta; Owner: -
--

ALTER TABLE ONLY argentsea_meta.reference
    ADD CONSTRAINT reference_pkey PRIMARY KEY (format_version);


--
-- Name: grain_etag grain_etag_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.grain_etag
    ADD CONSTRAINT grain_etag_pkey PRIMARY KEY (grain_key, state_name);


--
-- Name: job job_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (job_id);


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
-- Name: purge_progress purge_progress_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.purge_progress
    ADD CONSTRAINT purge_progress_pkey PRIMARY KEY (table_name);


--
-- Name: receipt receipt_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.receipt
    ADD CONSTRAINT receipt_pkey PRIMARY KEY (unit_id);


--
-- Name: reminder reminder_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.reminder
    ADD CONSTRAINT reminder_pkey PRIMARY KEY (service_id, grain_id, name);


--
-- Name: voyage_fares voyage_fares_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_fares
    ADD CONSTRAINT voyage_fares_pkey PRIMARY KEY (voyage_id, key);


--
-- Name: voyage_legs_decks voyage_legs_decks_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_legs_decks
    ADD CONSTRAINT voyage_legs_decks_pkey PRIMARY KEY (voyage_id, legs_port, value);


--
-- Name: voyage_legs voyage_legs_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_legs
    ADD CONSTRAINT voyage_legs_pkey PRIMARY KEY (voyage_id, port);


--
-- Name: voyage voyage_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage
    ADD CONSTRAINT voyage_pkey PRIMARY KEY (voyage_id);


--
-- Name: job_by_time; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX job_by_time ON orleans.job USING btree (service_id, status, next_at);


--
-- Name: receipt_by_expiry; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX receipt_by_expiry ON orleans.receipt USING btree (expires_at);


--
-- Name: receipt_by_id; Type: INDEX; Schema: orleans; Owner: -
--

CREATE UNIQUE INDEX receipt_by_id ON orleans.receipt USING btree (receipt_id) WHERE (receipt_id IS NOT NULL);


--
-- Name: reminder_by_hash; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX reminder_by_hash ON orleans.reminder USING btree (service_id, grain_hash);


--
-- Name: reminder_by_notice; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX reminder_by_notice ON orleans.reminder USING btree (noticed_at);


--
-- Name: voyage_code_key; Type: INDEX; Schema: ws; Owner: -
--

CREATE UNIQUE INDEX voyage_code_key ON ws.voyage USING btree (lower(((code)::text COLLATE orleans.unicode)) text_pattern_ops);


--
-- Name: voyage_departs_finder; Type: INDEX; Schema: ws; Owner: -
--

CREATE INDEX voyage_departs_finder ON ws.voyage USING btree (departs, voyage_id NULLS FIRST);


--
-- Name: voyage_fares argentsea_etag_delete; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_fares REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs argentsea_etag_delete; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs_decks argentsea_etag_delete; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs_decks REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage argentsea_etag_insert; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_insert BEFORE INSERT ON ws.voyage FOR EACH ROW EXECUTE FUNCTION ws.voyage_renew_etag();


--
-- Name: voyage_fares argentsea_etag_insert; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_fares REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs argentsea_etag_insert; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs_decks argentsea_etag_insert; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs_decks REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_fares argentsea_etag_truncate; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_fares FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs argentsea_etag_truncate; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs_decks argentsea_etag_truncate; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs_decks FOR EACH STATEMENT EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage argentsea_etag_update; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_update BEFORE UPDATE ON ws.voyage FOR EACH ROW WHEN ((NOT (old.etag IS DISTINCT FROM new.etag))) EXECUTE FUNCTION ws.voyage_renew_etag();


--
-- Name: voyage_fares argentsea_etag_update; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_fares REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs argentsea_etag_update; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_legs_decks argentsea_etag_update; Type: TRIGGER; Schema: ws; Owner: -
--

CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs_decks REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT WHEN (((pg_trigger_depth() > 0) OR (COALESCE(current_setting('argentsea.writing'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION ws.voyage_renew_parent_etag();


--
-- Name: voyage_fares voyage_fares_fkey; Type: FK CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_fares
    ADD CONSTRAINT voyage_fares_fkey FOREIGN KEY (voyage_id) REFERENCES ws.voyage(voyage_id) ON DELETE CASCADE;


--
-- Name: voyage_legs_decks voyage_legs_decks_fkey; Type: FK CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_legs_decks
    ADD CONSTRAINT voyage_legs_decks_fkey FOREIGN KEY (voyage_id, legs_port) REFERENCES ws.voyage_legs(voyage_id, port) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: voyage_legs voyage_legs_fkey; Type: FK CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.voyage_legs
    ADD CONSTRAINT voyage_legs_fkey FOREIGN KEY (voyage_id) REFERENCES ws.voyage(voyage_id) ON DELETE CASCADE;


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
-- Name: FUNCTION etag_beneath_v2(etag uuid); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_beneath_v2(etag uuid) FROM PUBLIC;


--
-- Name: FUNCTION etag_bury_v2(state_name text, grain_key text, new_etag uuid); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_bury_v2(state_name text, grain_key text, new_etag uuid) FROM PUBLIC;


--
-- Name: FUNCTION etag_claim_batch_v2(state_name text, grain_keys text[], new_etags uuid[], items integer[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_claim_batch_v2(state_name text, grain_keys text[], new_etags uuid[], items integer[]) FROM PUBLIC;


--
-- Name: FUNCTION etag_of_v2(state_name text, grain_key text); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_of_v2(state_name text, grain_key text) FROM PUBLIC;


--
-- Name: FUNCTION etag_refuse_v2(state_name text, has_committed boolean); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.etag_refuse_v2(state_name text, has_committed boolean) FROM PUBLIC;


--
-- Name: PROCEDURE grant_routines_v1(IN signatures text[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON PROCEDURE orleans.grant_routines_v1(IN signatures text[]) FROM PUBLIC;


--
-- Name: FUNCTION journal_require_version_v1(journal_id text, version uuid); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.journal_require_version_v1(journal_id text, version uuid) FROM PUBLIC;


--
-- Name: FUNCTION lacks_row_security_v2(tables regclass[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.lacks_row_security_v2(tables regclass[]) FROM PUBLIC;


--
-- Name: FUNCTION require_no_user_code_v2(root regclass); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.require_no_user_code_v2(root regclass) FROM PUBLIC;


--
-- Name: FUNCTION row_counts_v2(table_name text); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.row_counts_v2(table_name text) FROM PUBLIC;


--
-- Name: FUNCTION stays_without_user_code_v2(VARIADIC tables regclass[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.stays_without_user_code_v2(VARIADIC tables regclass[]) FROM PUBLIC;


--
-- Name: FUNCTION orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) TO orleans_reader;


--
-- Name: FUNCTION orleans_job_list_v1(service_id text, status text, max_jobs integer); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_job_list_v1(service_id text, status text, max_jobs integer) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_job_list_v1(service_id text, status text, max_jobs integer) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_job_list_v1(service_id text, status text, max_jobs integer) TO orleans_reader;


--
-- Name: FUNCTION orleans_job_summary_v1(service_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_job_summary_v1(service_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_job_summary_v1(service_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_job_summary_v1(service_id text) TO orleans_reader;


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
-- Name: FUNCTION orleans_receipt_read_v1(receipt_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) TO orleans_reader;


--
-- Name: FUNCTION orleans_reminder_read_etags_v1(service_id text, keys text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_reminder_read_etags_v1(service_id text, keys text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_etags_v1(service_id text, keys text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_etags_v1(service_id text, keys text) TO orleans_reader;


--
-- Name: FUNCTION orleans_reminder_read_ranges_v2(service_id text, ranges text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v2(service_id text, ranges text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v2(service_id text, ranges text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_ranges_v2(service_id text, ranges text) TO orleans_reader;


--
-- Name: FUNCTION orleans_reminder_read_v2(service_id text, grain_id text, grain_hash bigint, only_name text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_reminder_read_v2(service_id text, grain_id text, grain_hash bigint, only_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_v2(service_id text, grain_id text, grain_hash bigint, only_name text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_reminder_read_v2(service_id text, grain_id text, grain_hash bigint, only_name text) TO orleans_reader;


--
-- Name: FUNCTION orleans_snapshot_check_v1(passed boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) TO orleans_reader;


--
-- Name: FUNCTION batch_read_voyage_v1(batch_shares boolean, p_voyage_id integer[], etag_key text[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.batch_read_voyage_v1(batch_shares boolean, p_voyage_id integer[], etag_key text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.batch_read_voyage_v1(batch_shares boolean, p_voyage_id integer[], etag_key text[]) TO orleans_reader;
GRANT ALL ON FUNCTION ws.batch_read_voyage_v1(batch_shares boolean, p_voyage_id integer[], etag_key text[]) TO orleans_writer;


--
-- Name: FUNCTION batch_write_voyage_v1(batch_shares boolean, p_voyage_id integer[], p_code character varying[], p_departs timestamp with time zone[], p_berths integer[], p_serial numeric[], p_phase text[], p_delayed_hours smallint[], etag_key text[], expected_etag uuid[], new_etag uuid[], existed boolean[], items_of_legs integer[], numbers_of_legs integer[], p_legs_port character varying[], changes_to_legs smallint[], ordinals_of_legs integer[], items_of_legs_decks integer[], numbers_of_legs_decks integer[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], items_of_fares integer[], numbers_of_fares integer[], p_fares_key text[], p_fares_value integer[], changes_to_fares smallint[], ordinals_of_fares integer[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.batch_write_voyage_v1(batch_shares boolean, p_voyage_id integer[], p_code character varying[], p_departs timestamp with time zone[], p_berths integer[], p_serial numeric[], p_phase text[], p_delayed_hours smallint[], etag_key text[], expected_etag uuid[], new_etag uuid[], existed boolean[], items_of_legs integer[], numbers_of_legs integer[], p_legs_port character varying[], changes_to_legs smallint[], ordinals_of_legs integer[], items_of_legs_decks integer[], numbers_of_legs_decks integer[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], items_of_fares integer[], numbers_of_fares integer[], p_fares_key text[], p_fares_value integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.batch_write_voyage_v1(batch_shares boolean, p_voyage_id integer[], p_code character varying[], p_departs timestamp with time zone[], p_berths integer[], p_serial numeric[], p_phase text[], p_delayed_hours smallint[], etag_key text[], expected_etag uuid[], new_etag uuid[], existed boolean[], items_of_legs integer[], numbers_of_legs integer[], p_legs_port character varying[], changes_to_legs smallint[], ordinals_of_legs integer[], items_of_legs_decks integer[], numbers_of_legs_decks integer[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], items_of_fares integer[], numbers_of_fares integer[], p_fares_key text[], p_fares_value integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) TO orleans_writer;


--
-- Name: FUNCTION checked_clear_voyage_v1(p_voyage_id integer, etag_key text, expected_etag uuid, new_etag uuid, existed boolean); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.checked_clear_voyage_v1(p_voyage_id integer, etag_key text, expected_etag uuid, new_etag uuid, existed boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.checked_clear_voyage_v1(p_voyage_id integer, etag_key text, expected_etag uuid, new_etag uuid, existed boolean) TO orleans_writer;


--
-- Name: FUNCTION checked_read_voyage_v1(p_voyage_id integer, etag_key text); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.checked_read_voyage_v1(p_voyage_id integer, etag_key text) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.checked_read_voyage_v1(p_voyage_id integer, etag_key text) TO orleans_reader;
GRANT ALL ON FUNCTION ws.checked_read_voyage_v1(p_voyage_id integer, etag_key text) TO orleans_writer;


--
-- Name: FUNCTION checked_write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[], etag_key text, expected_etag uuid, new_etag uuid, existed boolean, whole_lists boolean, changes_to_legs smallint[], ordinals_of_legs integer[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], changes_to_fares smallint[], ordinals_of_fares integer[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.checked_write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[], etag_key text, expected_etag uuid, new_etag uuid, existed boolean, whole_lists boolean, changes_to_legs smallint[], ordinals_of_legs integer[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.checked_write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[], etag_key text, expected_etag uuid, new_etag uuid, existed boolean, whole_lists boolean, changes_to_legs smallint[], ordinals_of_legs integer[], changes_to_legs_decks smallint[], ordinals_of_legs_decks integer[], changes_to_fares smallint[], ordinals_of_fares integer[]) TO orleans_writer;


--
-- Name: FUNCTION clear_voyage_v1(p_voyage_id integer); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.clear_voyage_v1(p_voyage_id integer) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.clear_voyage_v1(p_voyage_id integer) TO orleans_writer;


--
-- Name: FUNCTION find_voyage_by_code_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.find_voyage_by_code_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.find_voyage_by_code_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text) TO orleans_reader;
GRANT ALL ON FUNCTION ws.find_voyage_by_code_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 text, at_2 integer, low_1 text, high_1 text) TO orleans_writer;


--
-- Name: FUNCTION find_voyage_by_departs_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.find_voyage_by_departs_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.find_voyage_by_departs_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone) TO orleans_reader;
GRANT ALL ON FUNCTION ws.find_voyage_by_departs_v1(steps text, descending boolean, page_size integer, fixed_terms integer, includes_low boolean, includes_high boolean, at_1 timestamp with time zone, at_2 integer, low_1 timestamp with time zone, high_1 timestamp with time zone) TO orleans_writer;


--
-- Name: FUNCTION read_voyage_v1(p_voyage_id integer); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.read_voyage_v1(p_voyage_id integer) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.read_voyage_v1(p_voyage_id integer) TO orleans_reader;
GRANT ALL ON FUNCTION ws.read_voyage_v1(p_voyage_id integer) TO orleans_writer;


--
-- Name: FUNCTION voyage_renew_etag(); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.voyage_renew_etag() FROM PUBLIC;


--
-- Name: FUNCTION voyage_renew_parent_etag(); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.voyage_renew_parent_etag() FROM PUBLIC;


--
-- Name: FUNCTION write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[]); Type: ACL; Schema: ws; Owner: -
--

REVOKE ALL ON FUNCTION ws.write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[]) FROM PUBLIC;
GRANT ALL ON FUNCTION ws.write_voyage_v1(p_voyage_id integer, p_code character varying, p_departs timestamp with time zone, p_berths integer, p_serial numeric, p_phase text, p_delayed_hours smallint, p_legs_port character varying[], p_legs_decks_parent_row integer[], p_legs_decks_value smallint[], p_fares_key text[], p_fares_value integer[]) TO orleans_writer;


--
-- Name: FUNCTION orleans_etag_claim_v2(state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_etag_claim_v2(state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_etag_claim_v2(state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text) TO orleans_writer;


--
-- Name: FUNCTION orleans_etag_purge_slice_v1(); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_etag_purge_slice_v1() FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_etag_purge_slice_v1() TO orleans_writer;


--
-- Name: FUNCTION orleans_etag_purge_v1(older_than_days integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_etag_purge_v1(older_than_days integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_etag_purge_v1(older_than_days integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_job_add_v1(service_id text, job_id uuid, next_at bigint, job text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_job_add_v1(service_id text, job_id uuid, next_at bigint, job text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_job_add_v1(service_id text, job_id uuid, next_at bigint, job text) TO orleans_writer;


--
-- Name: FUNCTION orleans_job_cancel_v1(service_id text, job_id uuid, is_in_old_shard boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_job_cancel_v1(service_id text, job_id uuid, is_in_old_shard boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_job_cancel_v1(service_id text, job_id uuid, is_in_old_shard boolean) TO orleans_writer;


--
-- Name: FUNCTION orleans_job_change_v1(shard text, changes_id uuid[], changes_status text[], changes_next_at bigint[], changes_job text[]); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_job_change_v1(shard text, changes_id uuid[], changes_status text[], changes_next_at bigint[], changes_job text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_job_change_v1(shard text, changes_id uuid[], changes_status text[], changes_next_at bigint[], changes_job text[]) TO orleans_writer;


--
-- Name: FUNCTION orleans_job_reserve_v1(service_id text, shard text, due_by bigint, reserved_until bigint, max_jobs integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_job_reserve_v1(service_id text, shard text, due_by bigint, reserved_until bigint, max_jobs integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_job_reserve_v1(service_id text, shard text, due_by bigint, reserved_until bigint, max_jobs integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_job_retry_v1(service_id text, job_id uuid, next_at bigint); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_job_retry_v1(service_id text, job_id uuid, next_at bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_job_retry_v1(service_id text, job_id uuid, next_at bigint) TO orleans_writer;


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
-- Name: FUNCTION orleans_journal_purge_slice_v1(); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_journal_purge_slice_v1() FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_journal_purge_slice_v1() TO orleans_writer;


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
-- Name: FUNCTION orleans_receipt_purge_slice_v1(); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_receipt_purge_slice_v1() FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_receipt_purge_slice_v1() TO orleans_writer;


--
-- Name: FUNCTION orleans_record_unchanged_v2(state_name text, is_unchanged boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_record_unchanged_v2(state_name text, is_unchanged boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_record_unchanged_v2(state_name text, is_unchanged boolean) TO orleans_writer;


--
-- Name: FUNCTION orleans_record_written_v2(state_name text, rows_read bigint, root_table text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_record_written_v2(state_name text, rows_read bigint, root_table text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_record_written_v2(state_name text, rows_read bigint, root_table text) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_clear_v1(service_id text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_clear_v1(service_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_clear_v1(service_id text) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_read_changes_v1(service_id text, ranges text, since timestamp with time zone); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_read_changes_v1(service_id text, ranges text, since timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_read_changes_v1(service_id text, ranges text, since timestamp with time zone) TO orleans_writer;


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
-- Name: FUNCTION orleans_reminder_unregister_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_unregister_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_unregister_v1(service_id text, grain_id text, grain_hash bigint, name text, etag uuid) TO orleans_writer;


--
-- Name: FUNCTION orleans_reminder_write_v2(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, new_etag uuid, keep_existing boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_reminder_write_v2(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, new_etag uuid, keep_existing boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_reminder_write_v2(service_id text, grain_id text, grain_hash bigint, name text, start_at timestamp with time zone, period_ms bigint, cron text, time_zone text, late_tick boolean, new_etag uuid, keep_existing boolean) TO orleans_writer;


--
-- Name: FUNCTION orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean) TO orleans_writer;


--
-- Name: TABLE grain_etag; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.grain_etag TO orleans_reporter;


--
-- Name: TABLE job; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.job TO orleans_reporter;


--
-- Name: TABLE journal; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.journal TO orleans_reporter;


--
-- Name: TABLE journal_chunk; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.journal_chunk TO orleans_reporter;


--
-- Name: TABLE purge_progress; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.purge_progress TO orleans_reporter;


--
-- Name: TABLE receipt; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.receipt TO orleans_reporter;


--
-- Name: TABLE reminder; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.reminder TO orleans_reporter;


--
-- Name: TABLE rewrite_mark; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.rewrite_mark TO orleans_reporter;


--
-- Name: TABLE voyage; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.voyage TO orleans_reporter;


--
-- Name: TABLE voyage_fares; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.voyage_fares TO orleans_reporter;


--
-- Name: TABLE voyage_legs; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.voyage_legs TO orleans_reporter;


--
-- Name: TABLE voyage_legs_decks; Type: ACL; Schema: ws; Owner: -
--

GRANT SELECT ON TABLE ws.voyage_legs_decks TO orleans_reporter;


--
-- PostgreSQL database dump complete
--


