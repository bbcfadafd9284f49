CREATE SCHEMA ws;

CREATE TABLE ws.app_user (
    user_id bigint PRIMARY KEY,
    email   text NOT NULL
);

CREATE FUNCTION ws.read_user_v1(p_user_id bigint) RETURNS TABLE (email text)
LANGUAGE sql STABLE AS $$
    SELECT u.email FROM ws.app_user AS u WHERE u.user_id = p_user_id;
$$;

CREATE FUNCTION ws.write_user_v1(p_user_id bigint, p_email text) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO ws.app_user (user_id, email) VALUES (p_user_id, p_email)
    ON CONFLICT (user_id) DO UPDATE SET email = excluded.email;
$$;

CREATE FUNCTION ws.clear_user_v1(p_user_id bigint) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM ws.app_user WHERE user_id = p_user_id;
$$;
