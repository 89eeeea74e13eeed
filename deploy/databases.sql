-- Run once by psql, as a superuser. Then give each role a password with \password.

CREATE ROLE dagster LOGIN;
CREATE DATABASE dagster OWNER dagster;

-- A table's owner can drop the triggers that keep the records append-only. So dqs_owner only creates and migrates
-- the store, and everything else runs as dqs_service.
CREATE ROLE dqs_owner LOGIN;
CREATE ROLE dqs_service LOGIN;
CREATE DATABASE dqs OWNER dqs_owner;

\connect dqs
ALTER DEFAULT PRIVILEGES FOR ROLE dqs_owner GRANT USAGE ON SCHEMAS TO dqs_service;
ALTER DEFAULT PRIVILEGES FOR ROLE dqs_owner GRANT USAGE ON SEQUENCES TO dqs_service;
ALTER DEFAULT PRIVILEGES FOR ROLE dqs_owner GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO dqs_service;
