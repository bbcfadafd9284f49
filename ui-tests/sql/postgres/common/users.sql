CREATE SCHEMA ws;
CREATE TYPE ws.plan AS ENUM ('Free', 'Paid');
CREATE TABLE ws.app_user (user_id bigint PRIMARY KEY, email varchar(100) NOT NULL, age integer);

CREATE FUNCTION ws.read_user(user_id bigint) RETURNS SETOF ws.app_user
    LANGUAGE sql STABLE AS $$ SELECT * FROM ws.app_user AS u WHERE u.user_id = $1 $$;
CREATE PROCEDURE ws.write_user(
    user_id bigint,
    email varchar(100),
    age integer)
    LANGUAGE sql AS $$ INSERT INTO ws.app_user VALUES ($1, $2, $3) $$;
CREATE PROCEDURE ws.clear_user(user_id bigint)
    LANGUAGE sql AS $$ DELETE FROM ws.app_user AS u WHERE u.user_id = $1 $$;
CREATE PROCEDURE ws.clear_user_now(user_id bigint)
    LANGUAGE plpgsql AS $$ BEGIN CALL ws.clear_user(user_id); COMMIT; END $$;
CREATE PROCEDURE ws.fetch_user(user_id bigint, INOUT email varchar(100), INOUT age integer)
    LANGUAGE plpgsql AS $$ BEGIN END $$;

CREATE PROCEDURE ws.next_id(step integer, OUT id bigint) LANGUAGE plpgsql AS $$ BEGIN id := step; END $$;
CREATE PROCEDURE ws.set_plan(plan ws.plan) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE ws.set_code(code char(2)) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE ws.set_home(home_city text, home_zip text) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE ws.set_host(host inet) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE ws.set_phones(phones_number text[], phones_kind text) LANGUAGE plpgsql AS $$ BEGIN END $$;

CREATE FUNCTION ws.count_users() RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM ws.app_user $$;
CREATE FUNCTION ws.greet(name text) RETURNS text LANGUAGE sql AS $$ SELECT name $$;
CREATE FUNCTION ws.greet(name varchar) RETURNS text LANGUAGE sql AS $$ SELECT name::text $$;
CREATE FUNCTION ws.anything(query text) RETURNS SETOF record
    LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE query; END $$;
CREATE PROCEDURE ws.set_name(firstname text) LANGUAGE plpgsql AS $$ BEGIN END $$;
