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
-- Name: wtr; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA wtr;


--
-- Name: shard_identity; Type: TYPE; Schema: argentsea_meta; Owner: -
--

CREATE TYPE argentsea_meta.shard_identity AS ENUM (
    'common'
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
-- Name: note_leave_v1(text, text); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.note_leave_v1(service_id text, notes text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    INSERT INTO orleans.note AS n (service_id, topic, shard_id, due_ms, open_until)
    SELECT $1, j.topic, j.shard, j.due_ms, clock_timestamp() + j.open_ms * interval '1 millisecond'
    FROM json_to_recordset($2::json) AS j (topic text, shard smallint, due_ms bigint, open_ms integer)
    ORDER BY j.topic, j.shard
    ON CONFLICT ON CONSTRAINT note_pkey DO UPDATE
    SET due_ms = CASE WHEN n.open_until > now() - interval '1 minute'
                      THEN least(n.due_ms, excluded.due_ms) ELSE excluded.due_ms END,
        open_until = greatest(n.open_until, excluded.open_until);
$_$;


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
-- Name: tenant_save_v1(text, smallint, text, text, text, text, boolean, boolean, text); Type: FUNCTION; Schema: orleans; Owner: -
--

CREATE FUNCTION orleans.tenant_save_v1(shard_set text, shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, work text) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT pg_advisory_xact_lock(1098016612, 2);
    INSERT INTO orleans.tenant
        (shard_set, shard_id, name, server_key, database_name, status, is_held, is_paused, version, work)
    SELECT $1, $2, $3, $4, $5, $6, $7, $8,
        greatest(max(t.version) + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint), $9
    FROM orleans.tenant AS t WHERE t.shard_set = $1
    ON CONFLICT ON CONSTRAINT tenant_pkey DO UPDATE
    SET name = excluded.name, server_key = excluded.server_key, database_name = excluded.database_name,
        status = excluded.status, is_held = excluded.is_held, is_paused = excluded.is_paused,
        version = excluded.version, work = excluded.work;
$_$;


--
-- Name: orleans_cluster_gateway_list_v1(text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_cluster_gateway_list_v1(cluster_id text) RETURNS TABLE(ip text, gateway_port integer, generation bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT s.ip, s.gateway_port, s.generation
    FROM orleans.cluster_silo AS s
    WHERE s.cluster_id = $1 AND s.status = 3 AND s.gateway_port <> 0;
$_$;


--
-- Name: orleans_cluster_read_v1(text, text, integer, bigint); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_cluster_read_v1(cluster_id text, only_ip text, only_port integer, only_generation bigint) RETURNS TABLE(version bigint, table_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, etag uuid, voter text, voted_at timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT c.version, c.etag,
           s.ip, s.port, s.generation, s.status, s.gateway_port,
           s.silo_name, s.host_name, s.role_name, s.zone_name,
           s.started_at, s.heartbeat_at, s.etag,
           v.voter, v.voted_at
    FROM orleans.cluster_version AS c
    LEFT JOIN orleans.cluster_silo AS s
        ON s.cluster_id = c.cluster_id
        AND ($2 IS NULL OR (s.ip = $2 AND s.port = $3 AND s.generation = $4))
    LEFT JOIN orleans.cluster_vote AS v
        ON v.cluster_id = s.cluster_id AND v.ip = s.ip AND v.port = s.port AND v.generation = s.generation
    WHERE c.cluster_id = $1
    ORDER BY s.ip, s.port, s.generation, v.ordinal;
$_$;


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
-- Name: orleans_note_read_v1(text, timestamp with time zone); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_note_read_v1(service_id text, since timestamp with time zone) RETURNS TABLE(read_at timestamp with time zone, topic text, shard_id smallint, due_ms bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT t.read_at, n.topic, n.shard_id, n.due_ms
    FROM (SELECT now() AS read_at) AS t
    LEFT JOIN orleans.note AS n
        ON n.service_id = $1 AND n.open_until >= least(coalesce($2, now() - interval '1 minute'), now());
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
-- Name: orleans_tenant_read_v1(text, bigint); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_tenant_read_v1(shard_set text, since bigint) RETURNS TABLE(shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, version bigint, work text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT t.shard_id, t.name, t.server_key, t.database_name, t.status, t.is_held, t.is_paused, t.version, t.work
    FROM orleans.tenant AS t WHERE t.shard_set = $1 AND t.version >= $2;
$_$;


--
-- Name: orleans_cluster_cleanup_v1(text, timestamp with time zone); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_cluster_cleanup_v1(cluster_id text, cutoff timestamp with time zone) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT 1 FROM orleans.cluster_version AS c WHERE c.cluster_id = $1 FOR UPDATE;
    WITH deleted AS (
        DELETE FROM orleans.cluster_silo AS s
        WHERE s.cluster_id = $1 AND s.status <> 3 AND s.started_at < $2 AND s.heartbeat_at < $2
          AND NOT EXISTS (
              SELECT FROM orleans.cluster_vote AS v
              WHERE v.cluster_id = s.cluster_id AND v.ip = s.ip AND v.port = s.port
                AND v.generation = s.generation AND v.voted_at >= $2)
        RETURNING 1)
    SELECT count(*) FROM deleted;
$_$;


--
-- Name: orleans_cluster_delete_v1(text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_cluster_delete_v1(cluster_id text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    DELETE FROM orleans.cluster_version AS c WHERE c.cluster_id = $1;
$_$;


--
-- Name: orleans_cluster_heartbeat_v1(text, text, integer, bigint, timestamp with time zone); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_cluster_heartbeat_v1(cluster_id text, ip text, port integer, generation bigint, heartbeat_at timestamp with time zone) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    UPDATE orleans.cluster_silo AS s SET heartbeat_at = $5
    WHERE s.cluster_id = $1 AND s.ip = $2 AND s.port = $3 AND s.generation = $4 AND s.heartbeat_at < $5;
$_$;


--
-- Name: orleans_cluster_initialize_v1(text, uuid); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_cluster_initialize_v1(cluster_id text, new_etag uuid) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    INSERT INTO orleans.cluster_version (cluster_id, version, etag) VALUES ($1, 0, $2)
    ON CONFLICT DO NOTHING;
$_$;


--
-- Name: orleans_cluster_write_v1(text, uuid, uuid, uuid, text, integer, bigint, smallint, integer, text, text, text, text, timestamp with time zone, timestamp with time zone, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_cluster_write_v1(cluster_id text, expected_table_etag uuid, expected_row_etag uuid, new_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, votes text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    UPDATE orleans.cluster_version AS c
    SET version = c.version + 1, etag = new_etag
    WHERE c.cluster_id = cluster_id AND c.etag = expected_table_etag;
    IF NOT FOUND THEN
        PERFORM FROM orleans.cluster_silo AS s WHERE s.cluster_id = cluster_id AND s.etag = new_etag;
        IF FOUND THEN
            RETURN;
        END IF;
        RAISE EXCEPTION 'the membership table has changed since it was read' USING ERRCODE = 'AS001';
    END IF;

    IF expected_row_etag IS NULL THEN
        INSERT INTO orleans.cluster_silo (
            cluster_id, ip, port, generation, status, gateway_port,
            silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, etag)
        VALUES (
            cluster_id, ip, port, generation, status, gateway_port,
            silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, new_etag)
        ON CONFLICT DO NOTHING;
    ELSE
        UPDATE orleans.cluster_silo AS s
        SET status = status, gateway_port = gateway_port,
            silo_name = silo_name, host_name = host_name, role_name = role_name, zone_name = zone_name,
            started_at = started_at, heartbeat_at = greatest(s.heartbeat_at, heartbeat_at),
            etag = new_etag
        WHERE s.cluster_id = cluster_id AND s.ip = ip AND s.port = port AND s.generation = generation
          AND s.etag = expected_row_etag;
    END IF;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'the membership entry is not as it was read' USING ERRCODE = 'AS001';
    END IF;

    DELETE FROM orleans.cluster_vote AS v
    WHERE v.cluster_id = cluster_id AND v.ip = ip AND v.port = port AND v.generation = generation;
    INSERT INTO orleans.cluster_vote (cluster_id, ip, port, generation, ordinal, voter, voted_at)
    SELECT cluster_id, ip, port, generation, j.ordinal, j.voter,
           to_timestamp(j.unix_ms / 1000) + j.unix_ms % 1000 * interval '1 millisecond'
    FROM json_to_recordset(votes::json) AS j (ordinal integer, voter text, unix_ms bigint);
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
-- Name: cluster_silo; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.cluster_silo (
    cluster_id text NOT NULL COLLATE pg_catalog."C",
    ip text NOT NULL COLLATE pg_catalog."C",
    port integer NOT NULL,
    generation bigint NOT NULL,
    status smallint NOT NULL,
    gateway_port integer NOT NULL,
    silo_name text NOT NULL,
    host_name text NOT NULL,
    role_name text,
    zone_name text,
    started_at timestamp with time zone NOT NULL,
    heartbeat_at timestamp with time zone NOT NULL,
    etag uuid NOT NULL
)
WITH (fillfactor='70');


--
-- Name: cluster_version; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.cluster_version (
    cluster_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    etag uuid NOT NULL
);


--
-- Name: cluster_vote; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.cluster_vote (
    cluster_id text NOT NULL COLLATE pg_catalog."C",
    ip text NOT NULL COLLATE pg_catalog."C",
    port integer NOT NULL,
    generation bigint NOT NULL,
    ordinal integer NOT NULL,
    voter text NOT NULL,
    voted_at timestamp with time zone NOT NULL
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
-- Name: note; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.note (
    service_id text NOT NULL COLLATE pg_catalog."C",
    topic text NOT NULL COLLATE pg_catalog."C",
    shard_id smallint NOT NULL,
    due_ms bigint NOT NULL,
    open_until timestamp with time zone NOT NULL
)
WITH (fillfactor='50');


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
-- Name: rewrite_mark; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.rewrite_mark (
    unused boolean
);


--
-- Name: tenant; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.tenant (
    shard_set text NOT NULL COLLATE pg_catalog."C",
    shard_id smallint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    server_key text NOT NULL COLLATE pg_catalog."C",
    database_name text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    is_held boolean NOT NULL,
    is_paused boolean NOT NULL,
    version bigint NOT NULL,
    work text NOT NULL
);


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome, shipped_in, recorded_at, recorded_by, package, moved_entry, overrides) FROM stdin;
1	2	common	argentsea-sql/common.psql	3c6acc6b59fd73fcfd76c2cc82a76a9cdcdc8a4269993b42d3cc76ac80533984	applied	0.2.0	2026-12-31 18:27:02.537965+00	postgres	\N	\N	0
\.


--
-- Data for Name: reference; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.reference (format_version, entry_no, is_finished, definitions) FROM stdin;
1	1	t	{"expected":{"version":15,"objects":[[{"schema":"","name":"","kind":"database"},{"id":"database","parts":[]}],[{"schema":"orleans","name":"","kind":"schema"},{"id":"s16403","parts":[[{"kind":"grant","name":"orleans_client","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_reporter","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"orleans","name":"cluster_silo","kind":"table"},{"id":"r16461","parts":[[{"kind":"column","name":"cluster_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"13"}],[{"kind":"column","name":"etag","aspect":"nullability"},{"text":"NOT NULL","id":"13"}],[{"kind":"column","name":"gateway_port"},{"text":"integer","id":"6"}],[{"kind":"column","name":"gateway_port","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"generation"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"generation","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"heartbeat_at"},{"text":"timestamp with time zone","id":"12"}],[{"kind":"column","name":"heartbeat_at","aspect":"nullability"},{"text":"NOT NULL","id":"12"}],[{"kind":"column","name":"host_name"},{"text":"text","id":"8"}],[{"kind":"column","name":"host_name","aspect":"nullability"},{"text":"NOT NULL","id":"8"}],[{"kind":"column","name":"ip"},{"text":"text","id":"2"}],[{"kind":"column","name":"ip","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"ip","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"port"},{"text":"integer","id":"3"}],[{"kind":"column","name":"port","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"role_name"},{"text":"text","id":"9"}],[{"kind":"column","name":"silo_name"},{"text":"text","id":"7"}],[{"kind":"column","name":"silo_name","aspect":"nullability"},{"text":"NOT NULL","id":"7"}],[{"kind":"column","name":"started_at"},{"text":"timestamp with time zone","id":"11"}],[{"kind":"column","name":"started_at","aspect":"nullability"},{"text":"NOT NULL","id":"11"}],[{"kind":"column","name":"status"},{"text":"smallint","id":"5"}],[{"kind":"column","name":"status","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"zone_name"},{"text":"text","id":"10"}],[{"kind":"constraint","name":"cluster_silo_cluster_id_fkey"},{"text":"FOREIGN KEY (cluster_id) REFERENCES orleans.cluster_version(cluster_id) ON DELETE CASCADE","id":"16468"}],[{"kind":"constraint","name":"cluster_silo_pkey"},{"text":"PRIMARY KEY (cluster_id, ip, port, generation)","id":"16467"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"cluster_version","kind":"table"},{"id":"r16454","parts":[[{"kind":"column","name":"cluster_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"3"}],[{"kind":"column","name":"etag","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"version"},{"text":"bigint","id":"2"}],[{"kind":"column","name":"version","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"constraint","name":"cluster_version_pkey"},{"text":"PRIMARY KEY (cluster_id)","id":"16460"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"cluster_vote","kind":"table"},{"id":"r16473","parts":[[{"kind":"column","name":"cluster_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"cluster_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"generation"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"generation","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"ip"},{"text":"text","id":"2"}],[{"kind":"column","name":"ip","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"ip","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"ordinal"},{"text":"integer","id":"5"}],[{"kind":"column","name":"ordinal","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"port"},{"text":"integer","id":"3"}],[{"kind":"column","name":"port","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"voted_at"},{"text":"timestamp with time zone","id":"7"}],[{"kind":"column","name":"voted_at","aspect":"nullability"},{"text":"NOT NULL","id":"7"}],[{"kind":"column","name":"voter"},{"text":"text","id":"6"}],[{"kind":"column","name":"voter","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"constraint","name":"cluster_vote_cluster_id_ip_port_generation_fkey"},{"text":"FOREIGN KEY (cluster_id, ip, port, generation) REFERENCES orleans.cluster_silo(cluster_id, ip, port, generation) ON DELETE CASCADE","id":"16480"}],[{"kind":"constraint","name":"cluster_vote_pkey"},{"text":"PRIMARY KEY (cluster_id, ip, port, generation, ordinal)","id":"16479"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"etag_beneath_v2","arguments":"(uuid)","kind":"function"},{"id":"f16425","parts":[[{"kind":"body"},{"text":" SELECT overlay(etag::text PLACING '8' FROM 15 FOR 1)::uuid "}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"etag uuid"}],[{"kind":"result"},{"text":"uuid"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"orleans","name":"etag_bury_v2","arguments":"(text, text, uuid)","kind":"function"},{"id":"f16426","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at) VALUES ($1, $2, $3, now())\\n    ON CONFLICT ON CONSTRAINT grain_etag_pkey DO UPDATE SET etag = $3, cleared_at = now();\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, new_etag uuid"}],[{"kind":"result"},{"text":"void"}]]}],[{"schema":"orleans","name":"etag_claim_batch_v2","arguments":"(text, text[], uuid[], integer[])","kind":"function"},{"id":"f16427","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    claimed integer[];\\nBEGIN\\n    WITH added AS (\\n        INSERT INTO orleans.grain_etag AS e (state_name, grain_key, etag, cleared_at)\\n        SELECT state_name, k.grain_key, orleans.etag_beneath_v2(k.new_etag), now()\\n        FROM unnest(grain_keys, new_etags) WITH ORDINALITY AS k (grain_key, new_etag, item)\\n        WHERE k.item = ANY (items)\\n        ON CONFLICT DO NOTHING\\n        RETURNING e.grain_key)\\n    SELECT array_agg(array_position(grain_keys, added.grain_key)) INTO claimed FROM added;\\n    RETURN claimed;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_keys text[], new_etags uuid[], items integer[]"}],[{"kind":"result"},{"text":"integer[]"}]]}],[{"schema":"orleans","name":"etag_of_v2","arguments":"(text, text)","kind":"function"},{"id":"f16416","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN (SELECT e.etag FROM orleans.grain_etag AS e WHERE e.state_name = $1 AND e.grain_key = $2);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text"}],[{"kind":"result"},{"text":"uuid"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"orleans","name":"etag_refuse_v2","arguments":"(text, boolean)","kind":"function"},{"id":"f16415","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    IF has_committed THEN\\n        RAISE EXCEPTION 'this write of % has already committed', state_name USING ERRCODE = 'AS002';\\n    END IF;\\n    RAISE EXCEPTION 'the % record has changed since it was read', regexp_replace(state_name, '^table:', '')\\n        USING ERRCODE = 'AS001';\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, has_committed boolean"}],[{"kind":"result"},{"text":"void"}]]}],[{"schema":"orleans","name":"grain_etag","kind":"table"},{"id":"r16407","parts":[[{"kind":"column","name":"cleared_at"},{"text":"timestamp with time zone","id":"4"}],[{"kind":"column","name":"etag"},{"text":"uuid","id":"3"}],[{"kind":"column","name":"etag","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"grain_key"},{"text":"text","id":"2"}],[{"kind":"column","name":"grain_key","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"grain_key","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"state_name"},{"text":"text","id":"1"}],[{"kind":"column","name":"state_name","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"state_name","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"grain_etag_pkey"},{"text":"PRIMARY KEY (grain_key, state_name)","id":"16413"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"grant_routines_v1","arguments":"(text[])","kind":"procedure"},{"id":"f16406","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    signature text;\\nBEGIN\\n    FOREACH signature IN ARRAY signatures LOOP\\n        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', signature::regprocedure);\\n        IF to_regrole('orleans_writer') IS NOT NULL THEN\\n            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_writer', signature::regprocedure);\\n        END IF;\\n        IF starts_with(signature, 'rdr.') AND to_regrole('orleans_reader') IS NOT NULL THEN\\n            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO orleans_reader', signature::regprocedure);\\n        END IF;\\n    END LOOP;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"IN signatures text[]"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"orleans","name":"lacks_row_security_v2","arguments":"(regclass[])","kind":"function"},{"id":"f16430","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN NOT EXISTS (SELECT FROM pg_class AS c WHERE c.oid = ANY (tables::oid[]) AND c.relrowsecurity);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"tables regclass[]"}],[{"kind":"result"},{"text":"boolean"}]]}],[{"schema":"orleans","name":"note","kind":"table"},{"id":"r16505","parts":[[{"kind":"column","name":"due_ms"},{"text":"bigint","id":"4"}],[{"kind":"column","name":"due_ms","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"open_until"},{"text":"timestamp with time zone","id":"5"}],[{"kind":"column","name":"open_until","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"service_id"},{"text":"text","id":"1"}],[{"kind":"column","name":"service_id","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"service_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"shard_id"},{"text":"smallint","id":"3"}],[{"kind":"column","name":"shard_id","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"topic"},{"text":"text","id":"2"}],[{"kind":"column","name":"topic","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"topic","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"constraint","name":"note_pkey"},{"text":"PRIMARY KEY (service_id, topic, shard_id)","id":"16511"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"note_leave_v1","arguments":"(text, text)","kind":"function"},{"id":"f16512","parts":[[{"kind":"body"},{"text":"\\n    INSERT INTO orleans.note AS n (service_id, topic, shard_id, due_ms, open_until)\\n    SELECT $1, j.topic, j.shard, j.due_ms, clock_timestamp() + j.open_ms * interval '1 millisecond'\\n    FROM json_to_recordset($2::json) AS j (topic text, shard smallint, due_ms bigint, open_ms integer)\\n    ORDER BY j.topic, j.shard\\n    ON CONFLICT ON CONSTRAINT note_pkey DO UPDATE\\n    SET due_ms = CASE WHEN n.open_until > now() - interval '1 minute'\\n                      THEN least(n.due_ms, excluded.due_ms) ELSE excluded.due_ms END,\\n        open_until = greatest(n.open_until, excluded.open_until);\\n"}],[{"kind":"grant","name":"orleans_client","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, notes text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"orleans","name":"purge_progress","kind":"table"},{"id":"r16432","parts":[[{"kind":"column","name":"due_at"},{"text":"timestamp with time zone","id":"3"}],[{"kind":"column","name":"due_at","aspect":"default"},{"text":"\\u0001'-infinity'::timestamp with time zone\\u0001","id":"3"}],[{"kind":"column","name":"due_at","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"next_key"},{"text":"text","id":"2"}],[{"kind":"column","name":"next_key","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"next_key","aspect":"default"},{"text":"\\u0001''::text\\u0001","id":"2"}],[{"kind":"column","name":"next_key","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"table_name"},{"text":"text","id":"1"}],[{"kind":"column","name":"table_name","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"table_name","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"purge_progress_pkey"},{"text":"PRIMARY KEY (table_name)","id":"16440"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"receipt","kind":"table"},{"id":"r16442","parts":[[{"kind":"column","name":"expires_at"},{"text":"timestamp with time zone","id":"4"}],[{"kind":"column","name":"expires_at","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"receipt_id"},{"text":"text","id":"2"}],[{"kind":"column","name":"receipt_id","aspect":"collation"},{"text":"\\"C\\"","id":"2"}],[{"kind":"column","name":"reply"},{"text":"text","id":"3"}],[{"kind":"column","name":"unit_id"},{"text":"uuid","id":"1"}],[{"kind":"column","name":"unit_id","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"constraint","name":"receipt_pkey"},{"text":"PRIMARY KEY (unit_id)","id":"16448"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}],[{"kind":"index","name":"receipt_by_expiry"},{"text":"CREATE INDEX receipt_by_expiry ON orleans.receipt USING btree (expires_at)","id":"16450"}],[{"kind":"index","name":"receipt_by_id"},{"text":"CREATE UNIQUE INDEX receipt_by_id ON orleans.receipt USING btree (receipt_id) WHERE \\u0001(receipt_id IS NOT NULL)\\u0001","id":"16449"}]]}],[{"schema":"orleans","name":"require_no_user_code_v2","arguments":"(regclass)","kind":"function"},{"id":"f16428","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    tables oid[] := ARRAY[root];\\n    next_table integer := 1;\\n    one oid;\\n    has_code boolean;\\n    cascades oid[];\\nBEGIN\\n    WHILE next_table <= cardinality(tables) LOOP\\n        one := tables[next_table];\\n        next_table := next_table + 1;\\n        SELECT bool_or(NOT g.tgisinternal AND g.tgenabled <> 'D' AND NOT starts_with(g.tgname, 'argentsea_etag_')),\\n               array_agg(g.tgconstrrelid) FILTER (WHERE g.tgfoid IN (\\n                   '\\"RI_FKey_cascade_del\\"'::regproc, '\\"RI_FKey_setnull_del\\"'::regproc, '\\"RI_FKey_setdefault_del\\"'::regproc)\\n                   AND g.tgconstrrelid <> ALL (tables))\\n        INTO has_code, cascades\\n        FROM pg_trigger AS g WHERE g.tgrelid = one;\\n        IF has_code OR row_security_active(one) OR EXISTS (\\n            SELECT FROM pg_depend AS part\\n            WHERE part.refclassid = 'pg_class'::regclass AND part.refobjid = one AND part.deptype IN ('a', 'i')\\n              AND (part.classid = 'pg_rewrite'::regclass\\n                   OR part.classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass) AND (\\n                       SELECT true FROM pg_depend AS used\\n                       WHERE used.classid = part.classid AND used.objid = part.objid\\n                         AND used.refclassid = 'pg_proc'::regclass LIMIT 1)))\\n        THEN\\n            RAISE EXCEPTION '% runs code of its own, so its calls go alone', one::regclass USING ERRCODE = 'AS030';\\n        END IF;\\n        tables := tables || cascades;\\n    END LOOP;\\n    RETURN tables;\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"root regclass"}],[{"kind":"result"},{"text":"oid[]"}]]}],[{"schema":"orleans","name":"rewrite_mark","kind":"table"},{"id":"r16419","parts":[[{"kind":"column","name":"unused"},{"text":"boolean","id":"1"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"row_counts_v2","arguments":"(text)","kind":"function"},{"id":"f16417","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    counted oid := to_regclass(format('%I.%I', split_part(table_name, '.', 1), split_part(table_name, '.', 2)));\\nBEGIN\\n    RETURN ARRAY[\\n        pg_stat_get_xact_tuples_inserted(counted) - pg_stat_get_xact_tuples_deleted(counted),\\n        pg_stat_get_xact_tuples_updated(counted)];\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"table_name text"}],[{"kind":"result"},{"text":"bigint[]"}]]}],[{"schema":"orleans","name":"stays_without_user_code_v2","arguments":"(regclass[])","kind":"function"},{"id":"f16429","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    RETURN current_setting('transaction_isolation') = 'read committed'\\n        AND orleans.require_no_user_code_v2(tables[1]) <@ tables::oid[]\\n        AND orleans.lacks_row_security_v2(tables);\\nEND\\n"}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"VARIADIC tables regclass[]"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"volatility"},{"text":"IMMUTABLE"}]]}],[{"schema":"orleans","name":"tenant","kind":"table"},{"id":"r16492","parts":[[{"kind":"column","name":"database_name"},{"text":"text","id":"5"}],[{"kind":"column","name":"database_name","aspect":"collation"},{"text":"\\"C\\"","id":"5"}],[{"kind":"column","name":"database_name","aspect":"nullability"},{"text":"NOT NULL","id":"5"}],[{"kind":"column","name":"is_held"},{"text":"boolean","id":"7"}],[{"kind":"column","name":"is_held","aspect":"nullability"},{"text":"NOT NULL","id":"7"}],[{"kind":"column","name":"is_paused"},{"text":"boolean","id":"8"}],[{"kind":"column","name":"is_paused","aspect":"nullability"},{"text":"NOT NULL","id":"8"}],[{"kind":"column","name":"name"},{"text":"text","id":"3"}],[{"kind":"column","name":"name","aspect":"collation"},{"text":"\\"C\\"","id":"3"}],[{"kind":"column","name":"name","aspect":"nullability"},{"text":"NOT NULL","id":"3"}],[{"kind":"column","name":"server_key"},{"text":"text","id":"4"}],[{"kind":"column","name":"server_key","aspect":"collation"},{"text":"\\"C\\"","id":"4"}],[{"kind":"column","name":"server_key","aspect":"nullability"},{"text":"NOT NULL","id":"4"}],[{"kind":"column","name":"shard_id"},{"text":"smallint","id":"2"}],[{"kind":"column","name":"shard_id","aspect":"nullability"},{"text":"NOT NULL","id":"2"}],[{"kind":"column","name":"shard_set"},{"text":"text","id":"1"}],[{"kind":"column","name":"shard_set","aspect":"collation"},{"text":"\\"C\\"","id":"1"}],[{"kind":"column","name":"shard_set","aspect":"nullability"},{"text":"NOT NULL","id":"1"}],[{"kind":"column","name":"status"},{"text":"text","id":"6"}],[{"kind":"column","name":"status","aspect":"nullability"},{"text":"NOT NULL","id":"6"}],[{"kind":"column","name":"version"},{"text":"bigint","id":"9"}],[{"kind":"column","name":"version","aspect":"nullability"},{"text":"NOT NULL","id":"9"}],[{"kind":"column","name":"work"},{"text":"text","id":"10"}],[{"kind":"column","name":"work","aspect":"nullability"},{"text":"NOT NULL","id":"10"}],[{"kind":"constraint","name":"tenant_pkey"},{"text":"PRIMARY KEY (shard_set, shard_id)","id":"16498"}],[{"kind":"constraint","name":"tenant_shard_set_name_key"},{"text":"UNIQUE (shard_set, name)","id":"16500"}],[{"kind":"constraint","name":"tenant_shard_set_version_key"},{"text":"UNIQUE (shard_set, version)","id":"16502"}],[{"kind":"grant","name":"orleans_reporter","aspect":"SELECT"},{}]]}],[{"schema":"orleans","name":"tenant_save_v1","arguments":"(text, smallint, text, text, text, text, boolean, boolean, text)","kind":"function"},{"id":"f16504","parts":[[{"kind":"body"},{"text":"\\n    SELECT pg_advisory_xact_lock(1098016612, 2);\\n    INSERT INTO orleans.tenant\\n        (shard_set, shard_id, name, server_key, database_name, status, is_held, is_paused, version, work)\\n    SELECT $1, $2, $3, $4, $5, $6, $7, $8,\\n        greatest(max(t.version) + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint), $9\\n    FROM orleans.tenant AS t WHERE t.shard_set = $1\\n    ON CONFLICT ON CONSTRAINT tenant_pkey DO UPDATE\\n    SET name = excluded.name, server_key = excluded.server_key, database_name = excluded.database_name,\\n        status = excluded.status, is_held = excluded.is_held, is_paused = excluded.is_paused,\\n        version = excluded.version, work = excluded.work;\\n"}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"shard_set text, shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, work text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"public","name":"","kind":"schema"},{"id":"s2200","parts":[[{"kind":"grant","name":"PUBLIC","aspect":"USAGE"},{}]]}],[{"schema":"rdr","name":"","kind":"schema"},{"id":"s16404","parts":[[{"kind":"grant","name":"orleans_client","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_reader","aspect":"USAGE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"rdr","name":"orleans_cluster_gateway_list_v1","arguments":"(text)","kind":"function"},{"id":"f16491","parts":[[{"kind":"body"},{"text":"\\n    SELECT s.ip, s.gateway_port, s.generation\\n    FROM orleans.cluster_silo AS s\\n    WHERE s.cluster_id = $1 AND s.status = 3 AND s.gateway_port <> 0;\\n"}],[{"kind":"grant","name":"orleans_client","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text"}],[{"kind":"result"},{"text":"TABLE(ip text, gateway_port integer, generation bigint)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_cluster_read_v1","arguments":"(text, text, integer, bigint)","kind":"function"},{"id":"f16486","parts":[[{"kind":"body"},{"text":"\\n    SELECT c.version, c.etag,\\n           s.ip, s.port, s.generation, s.status, s.gateway_port,\\n           s.silo_name, s.host_name, s.role_name, s.zone_name,\\n           s.started_at, s.heartbeat_at, s.etag,\\n           v.voter, v.voted_at\\n    FROM orleans.cluster_version AS c\\n    LEFT JOIN orleans.cluster_silo AS s\\n        ON s.cluster_id = c.cluster_id\\n        AND ($2 IS NULL OR (s.ip = $2 AND s.port = $3 AND s.generation = $4))\\n    LEFT JOIN orleans.cluster_vote AS v\\n        ON v.cluster_id = s.cluster_id AND v.ip = s.ip AND v.port = s.port AND v.generation = s.generation\\n    WHERE c.cluster_id = $1\\n    ORDER BY s.ip, s.port, s.generation, v.ordinal;\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text, only_ip text, only_port integer, only_generation bigint"}],[{"kind":"result"},{"text":"TABLE(version bigint, table_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, etag uuid, voter text, voted_at timestamp with time zone)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_etag_read_v2","arguments":"(text, text, text, text)","kind":"function"},{"id":"f16414","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared\\n    FROM orleans.grain_etag AS e WHERE e.state_name = state_name AND e.grain_key = grain_key;\\n    IF NOT FOUND THEN\\n        SELECT e.etag, e.cleared_at IS NOT NULL INTO etag, cleared\\n        FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key;\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean"}],[{"kind":"result"},{"text":"record"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_note_read_v1","arguments":"(text, timestamp with time zone)","kind":"function"},{"id":"f16513","parts":[[{"kind":"body"},{"text":"\\n    SELECT t.read_at, n.topic, n.shard_id, n.due_ms\\n    FROM (SELECT now() AS read_at) AS t\\n    LEFT JOIN orleans.note AS n\\n        ON n.service_id = $1 AND n.open_until >= least(coalesce($2, now() - interval '1 minute'), now());\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"service_id text, since timestamp with time zone"}],[{"kind":"result"},{"text":"TABLE(read_at timestamp with time zone, topic text, shard_id smallint, due_ms bigint)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_receipt_read_v1","arguments":"(text)","kind":"function"},{"id":"f16451","parts":[[{"kind":"body"},{"text":"\\n    SELECT r.reply FROM orleans.receipt AS r WHERE r.receipt_id = $1 AND r.expires_at > now();\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"receipt_id text"}],[{"kind":"result"},{"text":"TABLE(reply text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_snapshot_check_v1","arguments":"(boolean)","kind":"function"},{"id":"f16422","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    PERFORM FROM pg_class AS c\\n    WHERE c.oid = 'orleans.rewrite_mark'::regclass AND c.relfilenode <> pg_relation_filenode(c.oid);\\n    IF FOUND THEN\\n        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this call';\\n    END IF;\\n    RETURN passed;\\nEND\\n"}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"passed boolean"}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"rdr","name":"orleans_tenant_read_v1","arguments":"(text, bigint)","kind":"function"},{"id":"f16503","parts":[[{"kind":"body"},{"text":"\\n    SELECT t.shard_id, t.name, t.server_key, t.database_name, t.status, t.is_held, t.is_paused, t.version, t.work\\n    FROM orleans.tenant AS t WHERE t.shard_set = $1 AND t.version >= $2;\\n"}],[{"kind":"grant","name":"orleans_client","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_reader","aspect":"EXECUTE"},{}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"shard_set text, since bigint"}],[{"kind":"result"},{"text":"TABLE(shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, version bigint, work text)"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}],[{"kind":"volatility"},{"text":"STABLE"}]]}],[{"schema":"wtr","name":"","kind":"schema"},{"id":"s16405","parts":[[{"kind":"grant","name":"orleans_writer","aspect":"USAGE"},{}]]}],[{"schema":"wtr","name":"orleans_cluster_cleanup_v1","arguments":"(text, timestamp with time zone)","kind":"function"},{"id":"f16489","parts":[[{"kind":"body"},{"text":"\\n    SELECT 1 FROM orleans.cluster_version AS c WHERE c.cluster_id = $1 FOR UPDATE;\\n    WITH deleted AS (\\n        DELETE FROM orleans.cluster_silo AS s\\n        WHERE s.cluster_id = $1 AND s.status <> 3 AND s.started_at < $2 AND s.heartbeat_at < $2\\n          AND NOT EXISTS (\\n              SELECT FROM orleans.cluster_vote AS v\\n              WHERE v.cluster_id = s.cluster_id AND v.ip = s.ip AND v.port = s.port\\n                AND v.generation = s.generation AND v.voted_at >= $2)\\n        RETURNING 1)\\n    SELECT count(*) FROM deleted;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text, cutoff timestamp with time zone"}],[{"kind":"result"},{"text":"bigint"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_cluster_delete_v1","arguments":"(text)","kind":"function"},{"id":"f16490","parts":[[{"kind":"body"},{"text":"\\n    DELETE FROM orleans.cluster_version AS c WHERE c.cluster_id = $1;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_cluster_heartbeat_v1","arguments":"(text, text, integer, bigint, timestamp with time zone)","kind":"function"},{"id":"f16488","parts":[[{"kind":"body"},{"text":"\\n    UPDATE orleans.cluster_silo AS s SET heartbeat_at = $5\\n    WHERE s.cluster_id = $1 AND s.ip = $2 AND s.port = $3 AND s.generation = $4 AND s.heartbeat_at < $5;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text, ip text, port integer, generation bigint, heartbeat_at timestamp with time zone"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_cluster_initialize_v1","arguments":"(text, uuid)","kind":"function"},{"id":"f16485","parts":[[{"kind":"body"},{"text":"\\n    INSERT INTO orleans.cluster_version (cluster_id, version, etag) VALUES ($1, 0, $2)\\n    ON CONFLICT DO NOTHING;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"cluster_id text, new_etag uuid"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_cluster_write_v1","arguments":"(text, uuid, uuid, uuid, text, integer, bigint, smallint, integer, text, text, text, text, timestamp with time zone, timestamp with time zone, text)","kind":"function"},{"id":"f16487","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    UPDATE orleans.cluster_version AS c\\n    SET version = c.version + 1, etag = new_etag\\n    WHERE c.cluster_id = cluster_id AND c.etag = expected_table_etag;\\n    IF NOT FOUND THEN\\n        PERFORM FROM orleans.cluster_silo AS s WHERE s.cluster_id = cluster_id AND s.etag = new_etag;\\n        IF FOUND THEN\\n            RETURN;\\n        END IF;\\n        RAISE EXCEPTION 'the membership table has changed since it was read' USING ERRCODE = 'AS001';\\n    END IF;\\n\\n    IF expected_row_etag IS NULL THEN\\n        INSERT INTO orleans.cluster_silo (\\n            cluster_id, ip, port, generation, status, gateway_port,\\n            silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, etag)\\n        VALUES (\\n            cluster_id, ip, port, generation, status, gateway_port,\\n            silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, new_etag)\\n        ON CONFLICT DO NOTHING;\\n    ELSE\\n        UPDATE orleans.cluster_silo AS s\\n        SET status = status, gateway_port = gateway_port,\\n            silo_name = silo_name, host_name = host_name, role_name = role_name, zone_name = zone_name,\\n            started_at = started_at, heartbeat_at = greatest(s.heartbeat_at, heartbeat_at),\\n            etag = new_etag\\n        WHERE s.cluster_id = cluster_id AND s.ip = ip AND s.port = port AND s.generation = generation\\n          AND s.etag = expected_row_etag;\\n    END IF;\\n    IF NOT FOUND THEN\\n        RAISE EXCEPTION 'the membership entry is not as it was read' USING ERRCODE = 'AS001';\\n    END IF;\\n\\n    DELETE FROM orleans.cluster_vote AS v\\n    WHERE v.cluster_id = cluster_id AND v.ip = ip AND v.port = port AND v.generation = generation;\\n    INSERT INTO orleans.cluster_vote (cluster_id, ip, port, generation, ordinal, voter, voted_at)\\n    SELECT cluster_id, ip, port, generation, j.ordinal, j.voter,\\n           to_timestamp(j.unix_ms / 1000) + j.unix_ms % 1000 * interval '1 millisecond'\\n    FROM json_to_recordset(votes::json) AS j (ordinal integer, voter text, unix_ms bigint);\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"cluster_id text, expected_table_etag uuid, expected_row_etag uuid, new_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, votes text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_etag_claim_v2","arguments":"(text, text, text, text, uuid, uuid, boolean, text)","kind":"function"},{"id":"f16418","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nDECLARE\\n    former_etag uuid;\\nBEGIN\\n    IF root_table IS NOT NULL THEN\\n        PERFORM set_config('argentsea.row_counts', orleans.row_counts_v2(root_table)::text, true);\\n    END IF;\\n    IF expected_etag IS NOT NULL THEN\\n        UPDATE orleans.grain_etag AS e\\n        SET etag = new_etag, cleared_at = CASE WHEN clearing THEN now() END\\n        WHERE e.state_name = state_name AND e.grain_key = grain_key AND e.etag = expected_etag;\\n        IF FOUND THEN\\n            RETURN;\\n        END IF;\\n    END IF;\\n\\n    IF former_name IS NOT NULL THEN\\n        DELETE FROM orleans.grain_etag AS e WHERE e.state_name = former_name AND e.grain_key = former_key\\n        RETURNING e.etag INTO former_etag;\\n    END IF;\\n    INSERT INTO orleans.grain_etag (state_name, grain_key, etag, cleared_at)\\n    SELECT state_name, grain_key, new_etag, CASE WHEN clearing THEN now() END\\n    WHERE former_etag IS NOT DISTINCT FROM expected_etag\\n    ON CONFLICT DO NOTHING;\\n    IF NOT FOUND THEN\\n        PERFORM orleans.etag_refuse_v2(state_name, orleans.etag_of_v2(state_name, grain_key) = new_etag);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, grain_key text, former_name text, former_key text, expected_etag uuid, new_etag uuid, clearing boolean, root_table text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_etag_purge_slice_v1","arguments":"()","kind":"function"},{"id":"f16441","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    first_key text;\\n    end_key text;\\nBEGIN\\n    INSERT INTO orleans.purge_progress (table_name) VALUES ('grain_etag') ON CONFLICT DO NOTHING;\\n    SELECT p.next_key INTO first_key FROM orleans.purge_progress AS p\\n    WHERE p.table_name = 'grain_etag' AND p.due_at <= now() FOR UPDATE SKIP LOCKED;\\n    IF NOT FOUND THEN\\n        RETURN false;\\n    END IF;\\n\\n    SELECT t.grain_key INTO end_key FROM orleans.grain_etag AS t\\n    WHERE t.grain_key > first_key ORDER BY t.grain_key OFFSET 5000 LIMIT 1;\\n    DELETE FROM orleans.grain_etag WHERE ctid = ANY (ARRAY(\\n        SELECT t.ctid FROM orleans.grain_etag AS t\\n        WHERE t.grain_key >= first_key\\n          AND t.grain_key <= coalesce(end_key, (SELECT max(l.grain_key) FROM orleans.grain_etag AS l))\\n          AND t.cleared_at < now() - interval '30 days'\\n        FOR UPDATE SKIP LOCKED));\\n    UPDATE orleans.purge_progress AS p\\n    SET next_key = coalesce(end_key, ''), due_at = CASE WHEN end_key IS NULL THEN now() + interval '1 day' ELSE p.due_at END\\n    WHERE p.table_name = 'grain_etag';\\n    RETURN end_key IS NOT NULL;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_etag_purge_v1","arguments":"(integer)","kind":"function"},{"id":"f16431","parts":[[{"kind":"body"},{"text":"\\n    WITH purged AS (\\n        DELETE FROM orleans.grain_etag\\n        WHERE cleared_at < now() - make_interval(days => greatest(older_than_days, 1))\\n        RETURNING 1)\\n    SELECT count(*) FROM purged;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{"text":"older_than_days integer"}],[{"kind":"result"},{"text":"bigint"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_receipt_purge_slice_v1","arguments":"()","kind":"function"},{"id":"f16453","parts":[[{"kind":"body"},{"text":"\\n    WITH purged AS (\\n        DELETE FROM orleans.receipt WHERE ctid = ANY (ARRAY(\\n            SELECT r.ctid FROM orleans.receipt AS r WHERE r.expires_at < now() - interval '1 hour'\\n            ORDER BY r.expires_at LIMIT 5000 FOR UPDATE SKIP LOCKED))\\n        RETURNING 1)\\n    SELECT count(*) = 5000 FROM purged;\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"sql"}],[{"kind":"parameter list"},{}],[{"kind":"result"},{"text":"boolean"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_record_unchanged_v2","arguments":"(text, boolean)","kind":"function"},{"id":"f16423","parts":[[{"kind":"body"},{"text":"\\nBEGIN\\n    IF is_unchanged IS NOT TRUE THEN\\n        PERFORM rdr.orleans_snapshot_check_v1(true);\\n        PERFORM orleans.etag_refuse_v2(state_name, false);\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, is_unchanged boolean"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_record_written_v2","arguments":"(text, bigint, text)","kind":"function"},{"id":"f16424","parts":[[{"kind":"body"},{"text":"\\nDECLARE\\n    at_claim bigint[];\\n    at_end bigint[];\\nBEGIN\\n    PERFORM rdr.orleans_snapshot_check_v1(true);\\n    IF root_table IS NOT NULL THEN\\n        at_claim := current_setting('argentsea.row_counts')::bigint[];\\n        at_end := orleans.row_counts_v2(root_table);\\n    END IF;\\n    IF rows_read > 1 THEN\\n        PERFORM orleans.etag_refuse_v2(state_name, false);\\n    ELSIF at_end[1] > at_claim[1] AND at_end[2] = at_claim[2] THEN\\n        RAISE EXCEPTION 'the % record may have been deleted since it was read', state_name USING ERRCODE = 'AS003';\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"state_name text, rows_read bigint, root_table text"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}],[{"schema":"wtr","name":"orleans_unit_begin_v1","arguments":"(uuid, text, text, bigint, text, boolean)","kind":"function"},{"id":"f16452","parts":[[{"kind":"body"},{"text":"\\n#variable_conflict use_variable\\nBEGIN\\n    IF receipt_id IS NOT NULL THEN\\n        UPDATE orleans.receipt AS r SET receipt_id = NULL, reply = NULL\\n        WHERE r.receipt_id = receipt_id AND r.expires_at <= now();\\n    END IF;\\n    INSERT INTO orleans.receipt (unit_id, receipt_id, reply, expires_at)\\n    VALUES (unit_id, receipt_id, reply, now() + lifetime_ms * interval '1 millisecond')\\n    ON CONFLICT DO NOTHING;\\n    IF NOT FOUND THEN\\n        IF EXISTS (SELECT FROM orleans.receipt AS r WHERE r.unit_id = unit_id) THEN\\n            RAISE EXCEPTION 'this unit of work has already committed' USING ERRCODE = 'AS002';\\n        END IF;\\n        RAISE EXCEPTION 'an earlier unit of work has this receipt' USING ERRCODE = 'AS004';\\n    END IF;\\n\\n    IF locks_all THEN\\n        PERFORM pg_advisory_xact_lock(1098016614, 0);\\n    ELSIF lock_names <> '' THEN\\n        PERFORM pg_advisory_xact_lock_shared(1098016614, 0);\\n        FOR place IN 1 .. length(lock_names) BY 8 LOOP\\n            PERFORM pg_advisory_xact_lock(1098016615, ('x' || substr(lock_names, place, 8))::bit(32)::integer);\\n        END LOOP;\\n    END IF;\\nEND\\n"}],[{"kind":"grant","name":"orleans_writer","aspect":"EXECUTE"},{}],[{"kind":"language"},{"text":"plpgsql"}],[{"kind":"parameter list"},{"text":"unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean"}],[{"kind":"result"},{"text":"void"}],[{"kind":"security"},{"text":"SECURITY DEFINER"}],[{"kind":"setting","name":"search_path"},{"text":"pg_catalog, pg_temp"}]]}]]}}
\.


--
-- Data for Name: rights; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.rights (package, grantee, privilege, securable, server_id) FROM stdin;
release-0-2/common	app	orleans_writer		
\.


--
-- Data for Name: cluster_silo; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_silo (cluster_id, ip, port, generation, status, gateway_port, silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, etag) FROM stdin;
default	127.0.0.1	11111	1798741623310	6	0	127.0.0.1:11111	127.0.0.1	\N	\N	2026-12-31 18:27:03.31+00	2026-12-31 18:27:03.335+00	023c75ae-1a6a-4d5d-b264-6169cf0780a1
\.


--
-- Data for Name: cluster_version; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_version (cluster_id, version, etag) FROM stdin;
default	6	023c75ae-1a6a-4d5d-b264-6169cf0780a1
\.


--
-- Data for Name: cluster_vote; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_vote (cluster_id, ip, port, generation, ordinal, voter, voted_at) FROM stdin;
\.


--
-- Data for Name: grain_etag; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.grain_etag (state_name, grain_key, etag, cleared_at) FROM stdin;
\.


--
-- Data for Name: note; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.note (service_id, topic, shard_id, due_ms, open_until) FROM stdin;
default	reminders	7	1835424000000	2026-12-31 18:27:06.307828+00
default	jobs	7	1798741623336	2026-12-31 18:27:06.338206+00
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
\.


--
-- Data for Name: rewrite_mark; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.rewrite_mark (unused) FROM stdin;
\.


--
-- Data for Name: tenant; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.tenant (shard_set, shard_id, name, server_key, database_name, status, is_held, is_paused, version, work) FROM stdin;
Default	8	#8			deleted	f	f	1798741623268353	{}
Default	7	acme	eu	acme	suspended	f	f	1798741623469773	{}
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
-- Name: cluster_silo cluster_silo_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.cluster_silo
    ADD CONSTRAINT cluster_silo_pkey PRIMARY KEY (cluster_id, ip, port, generation);


--
-- Name: cluster_version cluster_version_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.cluster_version
    ADD CONSTRAINT cluster_version_pkey PRIMARY KEY (cluster_id);


--
-- Name: cluster_vote cluster_vote_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.cluster_vote
    ADD CONSTRAINT cluster_vote_pkey PRIMARY KEY (cluster_id, ip, port, generation, ordinal);


--
-- Name: grain_etag grain_etag_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.grain_etag
    ADD CONSTRAINT grain_etag_pkey PRIMARY KEY (grain_key, state_name);


--
-- Name: note note_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.note
    ADD CONSTRAINT note_pkey PRIMARY KEY (service_id, topic, shard_id);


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
-- Name: tenant tenant_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.tenant
    ADD CONSTRAINT tenant_pkey PRIMARY KEY (shard_set, shard_id);


--
-- Name: tenant tenant_shard_set_name_key; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.tenant
    ADD CONSTRAINT tenant_shard_set_name_key UNIQUE (shard_set, name);


--
-- Name: tenant tenant_shard_set_version_key; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.tenant
    ADD CONSTRAINT tenant_shard_set_version_key UNIQUE (shard_set, version);


--
-- Name: receipt_by_expiry; Type: INDEX; Schema: orleans; Owner: -
--

CREATE INDEX receipt_by_expiry ON orleans.receipt USING btree (expires_at);


--
-- Name: receipt_by_id; Type: INDEX; Schema: orleans; Owner: -
--

CREATE UNIQUE INDEX receipt_by_id ON orleans.receipt USING btree (receipt_id) WHERE (receipt_id IS NOT NULL);


--
-- Name: cluster_silo cluster_silo_cluster_id_fkey; Type: FK CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.cluster_silo
    ADD CONSTRAINT cluster_silo_cluster_id_fkey FOREIGN KEY (cluster_id) REFERENCES orleans.cluster_version(cluster_id) ON DELETE CASCADE;


--
-- Name: cluster_vote cluster_vote_cluster_id_ip_port_generation_fkey; Type: FK CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.cluster_vote
    ADD CONSTRAINT cluster_vote_cluster_id_ip_port_generation_fkey FOREIGN KEY (cluster_id, ip, port, generation) REFERENCES orleans.cluster_silo(cluster_id, ip, port, generation) ON DELETE CASCADE;


--
-- Name: SCHEMA orleans; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA orleans TO orleans_writer;
GRANT USAGE ON SCHEMA orleans TO orleans_client;
GRANT USAGE ON SCHEMA orleans TO orleans_reporter;


--
-- Name: SCHEMA rdr; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA rdr TO orleans_reader;
GRANT USAGE ON SCHEMA rdr TO orleans_writer;
GRANT USAGE ON SCHEMA rdr TO orleans_client;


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
-- Name: FUNCTION lacks_row_security_v2(tables regclass[]); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.lacks_row_security_v2(tables regclass[]) FROM PUBLIC;


--
-- Name: FUNCTION note_leave_v1(service_id text, notes text); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.note_leave_v1(service_id text, notes text) FROM PUBLIC;
GRANT ALL ON FUNCTION orleans.note_leave_v1(service_id text, notes text) TO orleans_writer;
GRANT ALL ON FUNCTION orleans.note_leave_v1(service_id text, notes text) TO orleans_client;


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
-- Name: FUNCTION tenant_save_v1(shard_set text, shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, work text); Type: ACL; Schema: orleans; Owner: -
--

REVOKE ALL ON FUNCTION orleans.tenant_save_v1(shard_set text, shard_id smallint, name text, server_key text, database_name text, status text, is_held boolean, is_paused boolean, work text) FROM PUBLIC;


--
-- Name: FUNCTION orleans_cluster_gateway_list_v1(cluster_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_cluster_gateway_list_v1(cluster_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_cluster_gateway_list_v1(cluster_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_cluster_gateway_list_v1(cluster_id text) TO orleans_reader;
GRANT ALL ON FUNCTION rdr.orleans_cluster_gateway_list_v1(cluster_id text) TO orleans_client;


--
-- Name: FUNCTION orleans_cluster_read_v1(cluster_id text, only_ip text, only_port integer, only_generation bigint); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_cluster_read_v1(cluster_id text, only_ip text, only_port integer, only_generation bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_cluster_read_v1(cluster_id text, only_ip text, only_port integer, only_generation bigint) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_cluster_read_v1(cluster_id text, only_ip text, only_port integer, only_generation bigint) TO orleans_reader;


--
-- Name: FUNCTION orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v2(state_name text, grain_key text, former_name text, former_key text, OUT etag uuid, OUT cleared boolean) TO orleans_reader;


--
-- Name: FUNCTION orleans_note_read_v1(service_id text, since timestamp with time zone); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_note_read_v1(service_id text, since timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_note_read_v1(service_id text, since timestamp with time zone) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_note_read_v1(service_id text, since timestamp with time zone) TO orleans_reader;


--
-- Name: FUNCTION orleans_receipt_read_v1(receipt_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_receipt_read_v1(receipt_id text) TO orleans_reader;


--
-- Name: FUNCTION orleans_snapshot_check_v1(passed boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_snapshot_check_v1(passed boolean) TO orleans_reader;


--
-- Name: FUNCTION orleans_tenant_read_v1(shard_set text, since bigint); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_tenant_read_v1(shard_set text, since bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_tenant_read_v1(shard_set text, since bigint) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_tenant_read_v1(shard_set text, since bigint) TO orleans_reader;
GRANT ALL ON FUNCTION rdr.orleans_tenant_read_v1(shard_set text, since bigint) TO orleans_client;


--
-- Name: FUNCTION orleans_cluster_cleanup_v1(cluster_id text, cutoff timestamp with time zone); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_cluster_cleanup_v1(cluster_id text, cutoff timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_cluster_cleanup_v1(cluster_id text, cutoff timestamp with time zone) TO orleans_writer;


--
-- Name: FUNCTION orleans_cluster_delete_v1(cluster_id text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_cluster_delete_v1(cluster_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_cluster_delete_v1(cluster_id text) TO orleans_writer;


--
-- Name: FUNCTION orleans_cluster_heartbeat_v1(cluster_id text, ip text, port integer, generation bigint, heartbeat_at timestamp with time zone); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_cluster_heartbeat_v1(cluster_id text, ip text, port integer, generation bigint, heartbeat_at timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_cluster_heartbeat_v1(cluster_id text, ip text, port integer, generation bigint, heartbeat_at timestamp with time zone) TO orleans_writer;


--
-- Name: FUNCTION orleans_cluster_initialize_v1(cluster_id text, new_etag uuid); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_cluster_initialize_v1(cluster_id text, new_etag uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_cluster_initialize_v1(cluster_id text, new_etag uuid) TO orleans_writer;


--
-- Name: FUNCTION orleans_cluster_write_v1(cluster_id text, expected_table_etag uuid, expected_row_etag uuid, new_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, votes text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_cluster_write_v1(cluster_id text, expected_table_etag uuid, expected_row_etag uuid, new_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, votes text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_cluster_write_v1(cluster_id text, expected_table_etag uuid, expected_row_etag uuid, new_etag uuid, ip text, port integer, generation bigint, status smallint, gateway_port integer, silo_name text, host_name text, role_name text, zone_name text, started_at timestamp with time zone, heartbeat_at timestamp with time zone, votes text) TO orleans_writer;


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
-- Name: FUNCTION orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_unit_begin_v1(unit_id uuid, receipt_id text, reply text, lifetime_ms bigint, lock_names text, locks_all boolean) TO orleans_writer;


--
-- Name: TABLE cluster_silo; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.cluster_silo TO orleans_reporter;


--
-- Name: TABLE cluster_version; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.cluster_version TO orleans_reporter;


--
-- Name: TABLE cluster_vote; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.cluster_vote TO orleans_reporter;


--
-- Name: TABLE grain_etag; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.grain_etag TO orleans_reporter;


--
-- Name: TABLE note; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.note TO orleans_reporter;


--
-- Name: TABLE purge_progress; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.purge_progress TO orleans_reporter;


--
-- Name: TABLE receipt; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.receipt TO orleans_reporter;


--
-- Name: TABLE rewrite_mark; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.rewrite_mark TO orleans_reporter;


--
-- Name: TABLE tenant; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.tenant TO orleans_reporter;


--
-- PostgreSQL database dump complete
--


