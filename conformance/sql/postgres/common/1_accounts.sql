CREATE SCHEMA ws;

CREATE TABLE ws.account (
    realm   varchar(20),
    number  bigint,
    email   text,
    balance bigint NOT NULL CHECK (balance >= 0),
    PRIMARY KEY (realm, number)
);

-- A row for every write and clear, to count how often each was applied.
CREATE TABLE ws.audit (action text NOT NULL);

CREATE PROCEDURE ws.read_account_v1(
    INOUT p_realm varchar(20), INOUT p_number bigint, INOUT p_email text, INOUT p_balance bigint)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT email, balance INTO p_email, p_balance
    FROM ws.account WHERE realm = p_realm AND number = p_number;
END
$$;

CREATE PROCEDURE ws.write_account_v1(p_realm varchar(20), p_number bigint, p_email text, p_balance bigint)
LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES ('write');
    INSERT INTO ws.account VALUES (p_realm, p_number, p_email, p_balance)
    ON CONFLICT (realm, number) DO UPDATE SET email = p_email, balance = p_balance;
$$;

CREATE PROCEDURE ws.clear_account_v1(p_realm varchar(20), p_number bigint) LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES ('clear');
    DELETE FROM ws.account WHERE realm = p_realm AND number = p_number;
$$;
