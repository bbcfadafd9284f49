-- Creates ws.voyage and its routines, which store the struct Voyage.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

-- Letter case follows Unicode, whatever the database's own collation is.
CREATE SCHEMA IF NOT EXISTS orleans;
DO $$
BEGIN
    CREATE COLLATION IF NOT EXISTS orleans.unicode FROM pg_catalog."und-x-icu";
EXCEPTION WHEN undefined_object THEN
    CREATE COLLATION IF NOT EXISTS orleans.unicode (provider = libc, locale = 'C.UTF-8');
END
$$;

CREATE SCHEMA IF NOT EXISTS ws;

CREATE TABLE ws.voyage (
    voyage_id     integer NOT NULL,
    code          varchar(20) NOT NULL,
    departs       timestamptz NOT NULL,
    berths        integer NOT NULL,
    serial        numeric(20, 0) NOT NULL,
    phase         text NOT NULL,
    delayed_hours smallint,
    etag          uuid,
    CONSTRAINT voyage_pkey PRIMARY KEY (voyage_id),
    CONSTRAINT voyage_serial_check CHECK (serial BETWEEN 0 AND 18446744073709551615),
    CONSTRAINT voyage_phase_check CHECK (phase IN ('Delayed', 'Planned')
        AND ((phase = 'Delayed' AND delayed_hours IS NOT NULL)
             OR (NOT (phase = 'Delayed') AND delayed_hours IS NULL)))
);

CREATE TABLE ws.voyage_legs (
    voyage_id integer NOT NULL,
    ordinal   integer NOT NULL,
    port      varchar(20) COLLATE "C" NOT NULL,
    CONSTRAINT voyage_legs_pkey PRIMARY KEY (voyage_id, port),
    CONSTRAINT voyage_legs_fkey FOREIGN KEY (voyage_id)
        REFERENCES ws.voyage (voyage_id) ON DELETE CASCADE
);

CREATE TABLE ws.voyage_legs_decks (
    voyage_id integer NOT NULL,
    legs_port varchar(20) COLLATE "C" NOT NULL,
    value     smallint NOT NULL,
    CONSTRAINT voyage_legs_decks_pkey PRIMARY KEY (voyage_id, legs_port, value),
    CONSTRAINT voyage_legs_decks_fkey FOREIGN KEY (voyage_id, legs_port)
        REFERENCES ws.voyage_legs (voyage_id, port) ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE ws.voyage_fares (
    voyage_id integer NOT NULL,
    key       text COLLATE "C" NOT NULL,
    value     integer NOT NULL,
    CONSTRAINT voyage_fares_pkey PRIMARY KEY (voyage_id, key),
    CONSTRAINT voyage_fares_fkey FOREIGN KEY (voyage_id)
        REFERENCES ws.voyage (voyage_id) ON DELETE CASCADE
);

ALTER TABLE ws.voyage ADD CONSTRAINT voyage_berths_rule
    CHECK (berths >= 0);
CREATE UNIQUE INDEX voyage_code_key ON ws.voyage
    (lower(code COLLATE orleans.unicode) text_pattern_ops);
CREATE INDEX voyage_departs_finder ON ws.voyage
    (departs, voyage_id NULLS FIRST);

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE FUNCTION ws.voyage_renew_etag()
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
REVOKE ALL ON FUNCTION ws.voyage_renew_etag() FROM PUBLIC;

CREATE FUNCTION ws.voyage_renew_parent_etag()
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
REVOKE ALL ON FUNCTION ws.voyage_renew_parent_etag() FROM PUBLIC;

CREATE TRIGGER argentsea_etag_insert BEFORE INSERT ON ws.voyage
    FOR EACH ROW
    EXECUTE FUNCTION ws.voyage_renew_etag();
CREATE TRIGGER argentsea_etag_update BEFORE UPDATE ON ws.voyage
    FOR EACH ROW
    WHEN (OLD.etag IS NOT DISTINCT FROM NEW.etag)
    EXECUTE FUNCTION ws.voyage_renew_etag();

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs
    REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs
    REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs
    FOR EACH STATEMENT
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_legs_decks
    REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_legs_decks
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_legs_decks
    REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_legs_decks
    FOR EACH STATEMENT
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();

CREATE TRIGGER argentsea_etag_insert AFTER INSERT ON ws.voyage_fares
    REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_update AFTER UPDATE ON ws.voyage_fares
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_delete AFTER DELETE ON ws.voyage_fares
    REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT
    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('argentsea.writing', true), '') = '')
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();
CREATE TRIGGER argentsea_etag_truncate AFTER TRUNCATE ON ws.voyage_fares
    FOR EACH STATEMENT
    EXECUTE FUNCTION ws.voyage_renew_parent_etag();

-- Version 1 ---------------------------------------------------------------------------------------

CREATE FUNCTION ws.read_voyage_v1(p_voyage_id integer)
RETURNS TABLE (
    code                  varchar(20),
    departs               timestamptz,
    berths                integer,
    serial                numeric(20, 0),
    phase                 text,
    delayed_hours         smallint,
    legs_port             varchar(20)[],
    legs_decks_parent_row integer[],
    legs_decks_value      smallint[],
    fares_key             text[],
    fares_value           integer[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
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

CREATE FUNCTION ws.write_voyage_v1(
    p_voyage_id             integer,
    p_code                  varchar(20),
    p_departs               timestamptz,
    p_berths                integer,
    p_serial                numeric(20, 0),
    p_phase                 text,
    p_delayed_hours         smallint,
    p_legs_port             varchar(20)[],
    p_legs_decks_parent_row integer[],
    p_legs_decks_value      smallint[],
    p_fares_key             text[],
    p_fares_value           integer[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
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

CREATE FUNCTION ws.clear_voyage_v1(p_voyage_id integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM ws.voyage AS t WHERE t.voyage_id = p_voyage_id;
END
$$;

CREATE FUNCTION ws.checked_read_voyage_v1(
    p_voyage_id integer,
    etag_key    text)
RETURNS TABLE (
    code                  varchar(20),
    departs               timestamptz,
    berths                integer,
    serial                numeric(20, 0),
    phase                 text,
    delayed_hours         smallint,
    legs_port             varchar(20)[],
    legs_decks_parent_row integer[],
    legs_decks_value      smallint[],
    fares_key             text[],
    fares_value           integer[],
    record_exists         boolean,
    record_etag           uuid,
    ordinals_of_legs      integer[])
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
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

CREATE FUNCTION ws.checked_write_voyage_v1(
    p_voyage_id             integer,
    p_code                  varchar(20),
    p_departs               timestamptz,
    p_berths                integer,
    p_serial                numeric(20, 0),
    p_phase                 text,
    p_delayed_hours         smallint,
    p_legs_port             varchar(20)[],
    p_legs_decks_parent_row integer[],
    p_legs_decks_value      smallint[],
    p_fares_key             text[],
    p_fares_value           integer[],
    etag_key                text,
    expected_etag           uuid,
    new_etag                uuid,
    existed                 boolean,
    whole_lists             boolean,
    changes_to_legs         smallint[],
    ordinals_of_legs        integer[],
    changes_to_legs_decks   smallint[],
    ordinals_of_legs_decks  integer[],
    changes_to_fares        smallint[],
    ordinals_of_fares       integer[])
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

CREATE FUNCTION ws.checked_clear_voyage_v1(
    p_voyage_id   integer,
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

CREATE FUNCTION ws.batch_read_voyage_v1(
    batch_shares boolean,
    p_voyage_id  integer[],
    etag_key     text[])
RETURNS TABLE (
    code                  varchar(20),
    departs               timestamptz,
    berths                integer,
    serial                numeric(20, 0),
    phase                 text,
    delayed_hours         smallint,
    legs_port             varchar(20)[],
    legs_decks_parent_row integer[],
    legs_decks_value      smallint[],
    fares_key             text[],
    fares_value           integer[],
    record_exists         boolean,
    record_etag           uuid,
    ordinals_of_legs      integer[],
    batch_item            integer)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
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

CREATE FUNCTION ws.batch_write_voyage_v1(
    batch_shares            boolean,
    p_voyage_id             integer[],
    p_code                  varchar(20)[],
    p_departs               timestamptz[],
    p_berths                integer[],
    p_serial                numeric(20, 0)[],
    p_phase                 text[],
    p_delayed_hours         smallint[],
    etag_key                text[],
    expected_etag           uuid[],
    new_etag                uuid[],
    existed                 boolean[],
    items_of_legs           integer[],
    numbers_of_legs         integer[],
    p_legs_port             varchar(20)[],
    changes_to_legs         smallint[],
    ordinals_of_legs        integer[],
    items_of_legs_decks     integer[],
    numbers_of_legs_decks   integer[],
    p_legs_decks_parent_row integer[],
    p_legs_decks_value      smallint[],
    changes_to_legs_decks   smallint[],
    ordinals_of_legs_decks  integer[],
    items_of_fares          integer[],
    numbers_of_fares        integer[],
    p_fares_key             text[],
    p_fares_value           integer[],
    changes_to_fares        smallint[],
    ordinals_of_fares       integer[])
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

CREATE FUNCTION ws.find_voyage_by_code_v1(
    steps         text,
    descending    boolean,
    page_size     integer,
    fixed_terms   integer,
    includes_low  boolean,
    includes_high boolean,
    at_1          text,
    at_2          integer,
    low_1         text,
    high_1        text)
RETURNS TABLE (
    code                  varchar(20),
    departs               timestamptz,
    berths                integer,
    serial                numeric(20, 0),
    phase                 text,
    delayed_hours         smallint,
    legs_port             varchar(20)[],
    legs_decks_parent_row integer[],
    legs_decks_value      smallint[],
    fares_key             text[],
    fares_value           integer[],
    record_exists         boolean,
    record_etag           uuid,
    ordinals_of_legs      integer[],
    found_1               text,
    found_2               integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off
SET enable_sort = off SET enable_incremental_sort = off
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

CREATE FUNCTION ws.find_voyage_by_departs_v1(
    steps         text,
    descending    boolean,
    page_size     integer,
    fixed_terms   integer,
    includes_low  boolean,
    includes_high boolean,
    at_1          timestamptz,
    at_2          integer,
    low_1         timestamptz,
    high_1        timestamptz)
RETURNS TABLE (
    code                  varchar(20),
    departs               timestamptz,
    berths                integer,
    serial                numeric(20, 0),
    phase                 text,
    delayed_hours         smallint,
    legs_port             varchar(20)[],
    legs_decks_parent_row integer[],
    legs_decks_value      smallint[],
    fares_key             text[],
    fares_value           integer[],
    record_exists         boolean,
    record_etag           uuid,
    ordinals_of_legs      integer[],
    found_1               timestamptz,
    found_2               integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off
SET enable_sort = off SET enable_incremental_sort = off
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

-- Grants ------------------------------------------------------------------------------------------

GRANT USAGE ON SCHEMA ws TO orleans_reader, orleans_writer, orleans_reporter;
GRANT SELECT ON ws.voyage TO orleans_reporter;
GRANT SELECT ON ws.voyage_legs TO orleans_reporter;
GRANT SELECT ON ws.voyage_legs_decks TO orleans_reporter;
GRANT SELECT ON ws.voyage_fares TO orleans_reporter;
REVOKE ALL ON FUNCTION ws.read_voyage_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.read_voyage_v1(integer) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.write_voyage_v1(
    integer, varchar(20), timestamptz, integer, numeric(20, 0), text, smallint, varchar(20)[],
    integer[], smallint[], text[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.write_voyage_v1(
    integer, varchar(20), timestamptz, integer, numeric(20, 0), text, smallint, varchar(20)[],
    integer[], smallint[], text[], integer[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.clear_voyage_v1(integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.clear_voyage_v1(integer) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.checked_read_voyage_v1(integer, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.checked_read_voyage_v1(integer, text) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.checked_write_voyage_v1(
    integer, varchar(20), timestamptz, integer, numeric(20, 0), text, smallint, varchar(20)[],
    integer[], smallint[], text[], integer[], text, uuid, uuid, boolean, boolean, smallint[],
    integer[], smallint[], integer[], smallint[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.checked_write_voyage_v1(
    integer, varchar(20), timestamptz, integer, numeric(20, 0), text, smallint, varchar(20)[],
    integer[], smallint[], text[], integer[], text, uuid, uuid, boolean, boolean, smallint[],
    integer[], smallint[], integer[], smallint[], integer[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.checked_clear_voyage_v1(integer, text, uuid, uuid, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.checked_clear_voyage_v1(integer, text, uuid, uuid, boolean) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_read_voyage_v1(boolean, integer[], text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_read_voyage_v1(boolean, integer[], text[]) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.batch_write_voyage_v1(
    boolean, integer[], varchar(20)[], timestamptz[], integer[], numeric(20, 0)[], text[],
    smallint[], text[], uuid[], uuid[], boolean[], integer[], integer[], varchar(20)[], smallint[],
    integer[], integer[], integer[], integer[], smallint[], smallint[], integer[], integer[],
    integer[], text[], integer[], smallint[], integer[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.batch_write_voyage_v1(
    boolean, integer[], varchar(20)[], timestamptz[], integer[], numeric(20, 0)[], text[],
    smallint[], text[], uuid[], uuid[], boolean[], integer[], integer[], varchar(20)[], smallint[],
    integer[], integer[], integer[], integer[], smallint[], smallint[], integer[], integer[],
    integer[], text[], integer[], smallint[], integer[]) TO orleans_writer;
REVOKE ALL ON FUNCTION ws.find_voyage_by_code_v1(
    text, boolean, integer, integer, boolean, boolean, text, integer, text, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.find_voyage_by_code_v1(
    text, boolean, integer, integer, boolean, boolean, text, integer, text, text) TO orleans_reader, orleans_writer;
REVOKE ALL ON FUNCTION ws.find_voyage_by_departs_v1(
    text, boolean, integer, integer, boolean, boolean, timestamptz, integer, timestamptz,
    timestamptz) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ws.find_voyage_by_departs_v1(
    text, boolean, integer, integer, boolean, boolean, timestamptz, integer, timestamptz,
    timestamptz) TO orleans_reader, orleans_writer;

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"voyage","step":1,"fingerprint":16612626444507947248,"state_name":"ws.voyage","etag":"etag","last_id":20,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"voyage","variants":[{"tag":7,"variant":"Delayed","columns":[8]}],"columns":[
-- {"id":2,"name":"voyage_id","role":"Key","family":"I32","type":"integer"},
-- {"id":3,"name":"code","family":"Text","type":"varchar","size":{"Len":20}},
-- {"id":4,"name":"departs","family":"Instant","type":"timestamptz"},
-- {"id":5,"name":"berths","family":"I32","type":"integer"},
-- {"id":6,"name":"serial","family":"U64","type":"numeric","size":{"Digits":[20,0]}},
-- {"id":7,"name":"phase","family":"Label","type":"text","variants":["Delayed","Planned"]},
-- {"id":8,"name":"delayed_hours","family":"I16","type":"smallint","nulls":"WithGroup"}]},
-- {"id":9,"name":"voyage_legs","columns":[
-- {"id":10,"name":"voyage_id","role":"Key","family":"I32","type":"integer"},
-- {"id":11,"name":"ordinal","role":"Ordinal","family":"I32","type":"integer"},
-- {"id":12,"name":"port","role":"ChildKey","family":"Text","type":"varchar","size":{"Len":20}}]},
-- {"id":13,"name":"voyage_legs_decks","parent":9,"columns":[
-- {"id":14,"name":"voyage_id","role":"Key","family":"I32","type":"integer"},
-- {"id":20,"name":"legs_port","role":{"Link":12},"family":"Text","type":"varchar","size":{"Len":20}},
-- {"id":15,"name":"value","role":"ChildKey","family":"I16","type":"smallint"}]},
-- {"id":16,"name":"voyage_fares","columns":[
-- {"id":17,"name":"voyage_id","role":"Key","family":"I32","type":"integer"},
-- {"id":18,"name":"key","role":"ChildKey","family":"Text","type":"text"},
-- {"id":19,"name":"value","family":"I32","type":"integer"}]}],"rules":[
-- {"table":1,"kind":"Check","name":"voyage_berths_rule","columns":[5],"fields":["berths"],"condition":{"Compare":[{"Column":5},"GreaterOrEqual",{"Literal":{"sql":"0","value":{"Int":0}}}]}},
-- {"table":1,"kind":"Unique","name":"voyage_code_key","columns":[3],"fields":["code"],"ignore_case":true},
-- {"table":1,"kind":"Index","name":"voyage_departs_finder","columns":[4],"fields":["departs"]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"voyage_id","family":"I32","type":"integer"},{"column":3,"name":"code","family":"Text","type":"varchar","size":{"Len":20}},{"column":4,"name":"departs","family":"Instant","type":"timestamptz"},{"column":5,"name":"berths","family":"I32","type":"integer"},{"column":6,"name":"serial","family":"U64","type":"numeric","size":{"Digits":[20,0]}},{"column":7,"name":"phase","family":"Label","type":"text","variants":["Delayed","Planned"]},{"column":8,"name":"delayed_hours","family":"I16","type":"smallint","nulls":"WithGroup"}]},
-- {"table":9,"name":"legs_","key":[12],"slots":[{"column":12,"name":"port","family":"Text","type":"varchar","size":{"Len":20}}]},
-- {"table":13,"name":"legs_decks_","key":[15],"slots":[{"column":15,"name":"value","family":"I16","type":"smallint"}]},
-- {"table":16,"name":"fares_","key":[18],"slots":[{"column":18,"name":"key","family":"Text","type":"text"},{"column":19,"name":"value","family":"I32","type":"integer"}]}],"finders":[
-- {"table":1,"name":"by_code","fields":[[3]],"ignore_case":true},
-- {"table":1,"name":"by_departs","fields":[[4]]}]}]}
-- argentsea-model end
