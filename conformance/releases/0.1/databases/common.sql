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
    'common'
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
-- Name: orleans_engine_lease_read_v1(text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_engine_lease_read_v1(cluster_id text, only_endpoint text) RETURNS TABLE(endpoint text, session_id text, protocol integer, actor_types text, actors integer, max_actors integer)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    SELECT l.endpoint, l.session_id, l.protocol, l.actor_types, l.actors, l.max_actors
    FROM orleans.engine_lease AS l
    WHERE l.cluster_id = $1 AND ($2 IS NULL OR l.endpoint = $2) AND l.expires_at > statement_timestamp();
$_$;


--
-- Name: orleans_engine_owner_read_v1(text, text, text); Type: FUNCTION; Schema: rdr; Owner: -
--

CREATE FUNCTION rdr.orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text) RETURNS TABLE(endpoint text, session_id text, epoch bigint, revision text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT o.endpoint, o.session_id, o.epoch, o.revision
    FROM orleans.engine_owner AS o
    WHERE o.cluster_id = cluster_id AND o.actor_type = actor_type AND o.actor_id = actor_id;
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
-- Name: read_user_v1(text, bigint, text); Type: PROCEDURE; Schema: ws; Owner: -
--

CREATE PROCEDURE ws.read_user_v1(IN p_realm text, IN p_number bigint, INOUT p_email text)
    LANGUAGE plpgsql
    AS $$
BEGIN
    SELECT email INTO p_email FROM ws.app_user WHERE realm = p_realm AND number = p_number;
END
$$;


--
-- Name: write_user_v1(text, bigint, text); Type: PROCEDURE; Schema: ws; Owner: -
--

CREATE PROCEDURE ws.write_user_v1(IN p_realm text, IN p_number bigint, IN p_email text)
    LANGUAGE sql
    AS $$
    INSERT INTO ws.app_user VALUES (p_realm, p_number, p_email)
    ON CONFLICT (realm, number) DO UPDATE SET email = p_email
$$;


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
-- Name: orleans_engine_lease_acquire_v1(text, text, text, integer, text, integer, integer); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_lease_acquire_v1(cluster_id text, endpoint text, session_id text, protocol integer, actor_types text, max_actors integer, lease_ms integer) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO orleans.engine_lease AS l (
        cluster_id, endpoint, session_id, protocol, actor_types, actors, max_actors, expires_at)
    VALUES (
        cluster_id, endpoint, session_id, protocol, actor_types, 0, max_actors,
        clock_timestamp() + lease_ms * interval '1 millisecond')
    ON CONFLICT ON CONSTRAINT engine_lease_pkey DO UPDATE
    SET session_id = session_id, protocol = protocol, actor_types = actor_types,
        actors = 0, max_actors = max_actors, expires_at = excluded.expires_at
    WHERE l.session_id = session_id OR l.expires_at <= clock_timestamp();
    RETURN FOUND;
END
$$;


--
-- Name: orleans_engine_lease_release_v1(text, text, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_lease_release_v1(cluster_id text, endpoint text, session_id text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    DELETE FROM orleans.engine_lease AS l WHERE l.cluster_id = $1 AND l.endpoint = $2 AND l.session_id = $3;
$_$;


--
-- Name: orleans_engine_lease_renew_v1(text, text, text, integer, integer); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_lease_renew_v1(cluster_id text, endpoint text, session_id text, actors integer, lease_ms integer) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    UPDATE orleans.engine_lease AS l
    SET actors = actors, expires_at = clock_timestamp() + lease_ms * interval '1 millisecond'
    WHERE l.cluster_id = cluster_id AND l.endpoint = endpoint AND l.session_id = session_id
      AND l.expires_at > clock_timestamp();
    RETURN FOUND;
END
$$;


--
-- Name: orleans_engine_owner_claim_v1(text, text, text, text, text, text, text, bigint); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_owner_claim_v1(cluster_id text, actor_type text, actor_id text, expected_revision text, new_revision text, endpoint text, session_id text, epoch bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
BEGIN
    IF expected_revision IS NULL THEN
        INSERT INTO orleans.engine_owner (cluster_id, actor_type, actor_id, endpoint, session_id, epoch, revision)
        VALUES (cluster_id, actor_type, actor_id, endpoint, session_id, epoch, new_revision)
        ON CONFLICT DO NOTHING;
    ELSE
        UPDATE orleans.engine_owner AS o
        SET endpoint = endpoint, session_id = session_id, epoch = epoch, revision = new_revision
        WHERE o.cluster_id = cluster_id AND o.actor_type = actor_type AND o.actor_id = actor_id
          AND o.revision = expected_revision;
    END IF;
    RETURN FOUND OR EXISTS (
        SELECT FROM orleans.engine_owner AS o
        WHERE o.cluster_id = cluster_id AND o.actor_type = actor_type AND o.actor_id = actor_id
          AND o.revision = new_revision);
END
$$;


--
-- Name: orleans_engine_owner_release_v1(text, text, text, text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_owner_release_v1(cluster_id text, actor_type text, actor_id text, expected_revision text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
    DELETE FROM orleans.engine_owner AS o
    WHERE o.cluster_id = $1 AND o.actor_type = $2 AND o.actor_id = $3 AND o.revision = $4;
$_$;


--
-- Name: orleans_engine_sweep_v1(text); Type: FUNCTION; Schema: wtr; Owner: -
--

CREATE FUNCTION wtr.orleans_engine_sweep_v1(cluster_id text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
#variable_conflict use_variable
DECLARE
    ended text[];
BEGIN
    DELETE FROM orleans.engine_lease AS l
    WHERE l.cluster_id = cluster_id AND l.expires_at < clock_timestamp() - interval '1 minute';
    -- Listed first, so that a row which a newer session claims meanwhile no longer matches.
    ended := ARRAY(
        SELECT o.session_id FROM orleans.engine_owner AS o WHERE o.cluster_id = cluster_id
        EXCEPT
        SELECT l.session_id FROM orleans.engine_lease AS l WHERE l.cluster_id = cluster_id);
    DELETE FROM orleans.engine_owner AS o WHERE o.cluster_id = cluster_id AND o.session_id = ANY (ended);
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
-- Name: engine_lease; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.engine_lease (
    cluster_id text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    protocol integer NOT NULL,
    actor_types text NOT NULL,
    actors integer NOT NULL,
    max_actors integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');


--
-- Name: engine_owner; Type: TABLE; Schema: orleans; Owner: -
--

CREATE TABLE orleans.engine_owner (
    cluster_id text NOT NULL COLLATE pg_catalog."C",
    actor_type text NOT NULL COLLATE pg_catalog."C",
    actor_id text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    epoch bigint NOT NULL,
    revision text NOT NULL COLLATE pg_catalog."C"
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
-- Name: app_user; Type: TABLE; Schema: ws; Owner: -
--

CREATE TABLE ws.app_user (
    realm text NOT NULL,
    number bigint NOT NULL,
    email text NOT NULL
);


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: argentsea_meta; Owner: -
--

COPY argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome, shipped_in, recorded_at, recorded_by) FROM stdin;
1	1	common	argentsea-sql/common.psql	889915921c52056d0c32147d8af5f00566a4454c8579f2f3b9e095eba11094f1	applied	0.1.0	2026-12-26 20:10:30.890793+00	postgres
2	1	common	sql/postgres/common/001_users.sql	203e44f305fc5ee02f7faee81f7d55b55b9626375a1d3cb587673d4783fee112	applied	\N	2026-12-26 20:10:30.893838+00	postgres
\.


--
-- Data for Name: cluster_silo; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_silo (cluster_id, ip, port, generation, status, gateway_port, silo_name, host_name, role_name, zone_name, started_at, heartbeat_at, etag) FROM stdin;
default	127.0.0.1	11111	1728000000000	6	0	first	127.0.0.1	\N	\N	2024-10-04 00:00:00+00	2024-10-04 00:00:00+00	cac14c9a-c658-4a65-989e-0d803fd1ff57
\.


--
-- Data for Name: cluster_version; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_version (cluster_id, version, etag) FROM stdin;
default	3	cac14c9a-c658-4a65-989e-0d803fd1ff57
\.


--
-- Data for Name: cluster_vote; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.cluster_vote (cluster_id, ip, port, generation, ordinal, voter, voted_at) FROM stdin;
\.


--
-- Data for Name: engine_lease; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.engine_lease (cluster_id, endpoint, session_id, protocol, actor_types, actors, max_actors, expires_at) FROM stdin;
\.


--
-- Data for Name: engine_owner; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.engine_owner (cluster_id, actor_type, actor_id, endpoint, session_id, epoch, revision) FROM stdin;
\.


--
-- Data for Name: grain_etag; Type: TABLE DATA; Schema: orleans; Owner: -
--

COPY orleans.grain_etag (state_name, grain_key, etag, cleared_at) FROM stdin;
User	acme+1	23a4d833-4e9d-4048-8177-96409623f37d	\N
\.


--
-- Data for Name: app_user; Type: TABLE DATA; Schema: ws; Owner: -
--

COPY ws.app_user (realm, number, email) FROM stdin;
Acme	1	one@example.com
\.


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: argentsea_meta; Owner: -
--

ALTER TABLE ONLY argentsea_meta.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (entry_no);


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
-- Name: engine_lease engine_lease_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.engine_lease
    ADD CONSTRAINT engine_lease_pkey PRIMARY KEY (cluster_id, endpoint);


--
-- Name: engine_owner engine_owner_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.engine_owner
    ADD CONSTRAINT engine_owner_pkey PRIMARY KEY (cluster_id, actor_type, actor_id);


--
-- Name: grain_etag grain_etag_pkey; Type: CONSTRAINT; Schema: orleans; Owner: -
--

ALTER TABLE ONLY orleans.grain_etag
    ADD CONSTRAINT grain_etag_pkey PRIMARY KEY (grain_key, state_name);


--
-- Name: app_user app_user_pkey; Type: CONSTRAINT; Schema: ws; Owner: -
--

ALTER TABLE ONLY ws.app_user
    ADD CONSTRAINT app_user_pkey PRIMARY KEY (realm, number);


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
-- Name: FUNCTION orleans_engine_lease_read_v1(cluster_id text, only_endpoint text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_engine_lease_read_v1(cluster_id text, only_endpoint text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_engine_lease_read_v1(cluster_id text, only_endpoint text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_engine_lease_read_v1(cluster_id text, only_endpoint text) TO orleans_reader;
GRANT ALL ON FUNCTION rdr.orleans_engine_lease_read_v1(cluster_id text, only_endpoint text) TO orleans_client;


--
-- Name: FUNCTION orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text) TO orleans_reader;
GRANT ALL ON FUNCTION rdr.orleans_engine_owner_read_v1(cluster_id text, actor_type text, actor_id text) TO orleans_client;


--
-- Name: FUNCTION orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean); Type: ACL; Schema: rdr; Owner: -
--

REVOKE ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) TO orleans_writer;
GRANT ALL ON FUNCTION rdr.orleans_etag_read_v1(state_name text, grain_key text, OUT etag uuid, OUT cleared boolean) TO orleans_reader;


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
-- Name: FUNCTION orleans_engine_lease_acquire_v1(cluster_id text, endpoint text, session_id text, protocol integer, actor_types text, max_actors integer, lease_ms integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_lease_acquire_v1(cluster_id text, endpoint text, session_id text, protocol integer, actor_types text, max_actors integer, lease_ms integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_lease_acquire_v1(cluster_id text, endpoint text, session_id text, protocol integer, actor_types text, max_actors integer, lease_ms integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_engine_lease_release_v1(cluster_id text, endpoint text, session_id text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_lease_release_v1(cluster_id text, endpoint text, session_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_lease_release_v1(cluster_id text, endpoint text, session_id text) TO orleans_writer;


--
-- Name: FUNCTION orleans_engine_lease_renew_v1(cluster_id text, endpoint text, session_id text, actors integer, lease_ms integer); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_lease_renew_v1(cluster_id text, endpoint text, session_id text, actors integer, lease_ms integer) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_lease_renew_v1(cluster_id text, endpoint text, session_id text, actors integer, lease_ms integer) TO orleans_writer;


--
-- Name: FUNCTION orleans_engine_owner_claim_v1(cluster_id text, actor_type text, actor_id text, expected_revision text, new_revision text, endpoint text, session_id text, epoch bigint); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_owner_claim_v1(cluster_id text, actor_type text, actor_id text, expected_revision text, new_revision text, endpoint text, session_id text, epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_owner_claim_v1(cluster_id text, actor_type text, actor_id text, expected_revision text, new_revision text, endpoint text, session_id text, epoch bigint) TO orleans_writer;


--
-- Name: FUNCTION orleans_engine_owner_release_v1(cluster_id text, actor_type text, actor_id text, expected_revision text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_owner_release_v1(cluster_id text, actor_type text, actor_id text, expected_revision text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_owner_release_v1(cluster_id text, actor_type text, actor_id text, expected_revision text) TO orleans_writer;


--
-- Name: FUNCTION orleans_engine_sweep_v1(cluster_id text); Type: ACL; Schema: wtr; Owner: -
--

REVOKE ALL ON FUNCTION wtr.orleans_engine_sweep_v1(cluster_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION wtr.orleans_engine_sweep_v1(cluster_id text) TO orleans_writer;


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
-- Name: TABLE engine_lease; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.engine_lease TO orleans_reporter;


--
-- Name: TABLE engine_owner; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.engine_owner TO orleans_reporter;


--
-- Name: TABLE grain_etag; Type: ACL; Schema: orleans; Owner: -
--

GRANT SELECT ON TABLE orleans.grain_etag TO orleans_reporter;


--
-- PostgreSQL database dump complete
--


