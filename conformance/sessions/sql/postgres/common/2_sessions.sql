-- All that the session holds beyond what it started with.
CREATE FUNCTION app.leftovers() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT 'setting' WHERE current_setting('app.actor', true) <> ''
    UNION ALL SELECT 'time zone' WHERE current_setting('TimeZone') = 'Asia/Tokyo'
    UNION ALL SELECT 'role' WHERE current_user = 'pg_database_owner'
    UNION ALL SELECT 'table' FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
    UNION ALL SELECT 'cursor' FROM pg_cursors WHERE is_holdable
    UNION ALL SELECT 'statement' FROM pg_prepared_statements WHERE from_sql
    UNION ALL SELECT 'channel' FROM pg_listening_channels()
$$;
GRANT USAGE ON SCHEMA app TO PUBLIC;

CREATE FUNCTION app.session_id() RETURNS integer LANGUAGE sql AS $$ SELECT pg_backend_pid() $$;

CREATE FUNCTION app.litter(then_fail boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('app.actor', 'ada', false), pg_advisory_lock_shared(7);
    SET TIME ZONE 'Asia/Tokyo';
    CREATE TEMP TABLE scratch (n integer);
    EXECUTE 'DECLARE held CURSOR WITH HOLD FOR SELECT 1';
    EXECUTE 'PREPARE kept AS SELECT 1';
    LISTEN news;
    SET ROLE pg_database_owner;
    IF then_fail THEN RAISE 'as asked'; END IF;
END $$;

CREATE PROCEDURE app.commit_now() LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$;

CREATE PROCEDURE app.litter_and_commit(then_fail boolean) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM app.litter(false);
    CALL app.commit_now();
    IF then_fail THEN RAISE 'as asked'; END IF;
END $$;

CREATE TABLE app.event (what text NOT NULL);
CREATE TABLE app.audit (actor text);

CREATE FUNCTION app.audit_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO app.audit VALUES (current_setting('app.actor', true));
    PERFORM set_config('app.actor', 'the trigger', false), pg_advisory_lock_shared(8);
    IF NEW.what = 'refused' THEN RAISE 'at commit'; END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER audit AFTER INSERT ON app.event DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION app.audit_event();

CREATE FUNCTION app.log_event(what text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL app.actor = 'grace';
    INSERT INTO app.event VALUES (what);
END $$;

CREATE TABLE app.duty (name text PRIMARY KEY, is_on boolean NOT NULL);
INSERT INTO app.duty VALUES ('ada', true), ('bo', true);

-- Of two serializable transactions that call it, the second to commit fails.
CREATE FUNCTION app.go_off_duty(who text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_lock_shared(9);
    UPDATE app.duty SET is_on = false WHERE name = who AND (SELECT count(*) FROM app.duty WHERE is_on) > 1;
END $$;
