CREATE SCHEMA ws;
CREATE TABLE ws.app_user (realm text, number bigint, email text NOT NULL, PRIMARY KEY (realm, number));

CREATE PROCEDURE ws.read_user_v1(p_realm text, p_number bigint, INOUT p_email text)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT email INTO p_email FROM ws.app_user WHERE realm = p_realm AND number = p_number;
END
$$;

CREATE PROCEDURE ws.write_user_v1(p_realm text, p_number bigint, p_email text)
LANGUAGE sql AS $$
    INSERT INTO ws.app_user VALUES (p_realm, p_number, p_email)
    ON CONFLICT (realm, number) DO UPDATE SET email = p_email
$$;
