name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: "0"
  # The UI tests compare the compiler's messages, which change between versions.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  checks:
    name: All checks
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # Restate runs only in a network namespace, which Ubuntu does not let a user set up.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  postgres:
    name: PostgreSQL ${{ matrix.version }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        version: ["14", "18"]
    services:
      postgres:
        image: postgres:${{ matrix.version }}
        env:
          POSTGRES_PASSWORD: throwaway
        ports: ["5432:5432"]
        options: >-
          --health-cmd "pg_isready --host 127.0.0.1"
          --health-interval 5s --health-timeout 5s --health-retries 20
    env:
      VERSION: ${{ matrix.version }}
      ARGENTSEA_PG_BIN: /usr/lib/postgresql/${{ matrix.version }}/bin
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # The suite stops, kills and reconfigures its servers, so it starts them itself.
      - name: Install this version's programs
        run: |
          sudo apt-get update
          sudo apt-get install --yes postgresql-common pgbouncer
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          echo 'create_main_cluster = false' | sudo tee --append /etc/postgresql-common/createcluster.conf
          sudo apt-get install --yes "postgresql-$VERSION"
      - run: ./x test --no-fail-fast
      - name: Deploy the example to the container
        if: ${{ !cancelled() }}
        working-directory: examples/subscribers
        env:
          PgGlobalSettings__Host: 127.0.0.1
          PgGlobalSettings__Password: also-throwaway
          ARGENTSEA_PASSWORD: throwaway
        run: |
          ../../target/debug/argentsea migrate --config appsettings.json --user postgres --create --logins
          ../../target/debug/argentsea verify --config appsettings.json --user postgres

  sqlserver:
    name: SQL Server 2022
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_PID: Developer
          MSSQL_SA_PASSWORD: Throwaway-2022
          # Leaves memory for the compiler.
          MSSQL_MEMORY_LIMIT_MB: "3072"
        ports: ["1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -b -S 127.0.0.1 -U sa -P Throwaway-2022 -Q 'SELECT 1'"
          --health-interval 5s --health-timeout 10s --health-retries 30
    env:
      ARGENTSEA_TEST_SQLSERVER: Server=127.0.0.1,1433;User Id=sa;Password=Throwaway-2022;TrustServerCertificate=true
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: ./x test --no-fail-fast
