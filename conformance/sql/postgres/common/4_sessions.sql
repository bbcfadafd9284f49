CREATE FUNCTION t.session_id() RETURNS integer LANGUAGE sql AS $$ SELECT pg_backend_pid() $$;

CREATE FUNCTION t.setting(name text) RETURNS text LANGUAGE sql AS $$ SELECT current_setting(name) $$;

CREATE FUNCTION t.is_encrypted() RETURNS boolean
LANGUAGE sql AS $$ SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid() $$;

CREATE FUNCTION t.named_statements() RETURNS bigint
LANGUAGE sql AS $$ SELECT count(*) FROM pg_prepared_statements $$;

CREATE FUNCTION t.forget_statements() RETURNS void
LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DEALLOCATE ALL'; END $$;

CREATE FUNCTION t.sleep(seconds double precision) RETURNS void LANGUAGE sql AS $$ SELECT pg_sleep(seconds) $$;

-- The message holds the number of attempts so far, which a sequence keeps through rollbacks.
CREATE SEQUENCE t.attempts;
CREATE FUNCTION t.raise(code text, after_seconds double precision) RETURNS void LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM pg_sleep(after_seconds);
    RAISE 'attempt %.', nextval('t.attempts') USING ERRCODE = code;
END
$$;

-- Each makes the driver look up a type of its own.
CREATE PROCEDURE t.same_mood(INOUT value t.mood) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE t.same_word(INOUT value citext) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE t.same_moods(INOUT value t.good_mood[]) LANGUAGE plpgsql AS $$ BEGIN END $$;
