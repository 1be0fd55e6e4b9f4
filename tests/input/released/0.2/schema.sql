-- With rows.sql, the database from which release 0.2 wrote the files beside this one. record.sh has
-- its commands. Never change any of them.
create type mood as enum ('sad', 'glad');
create table item (id bigserial primary key, name text, price numeric(8, 2), ratio float8,
                   added date, seen timestamptz, took interval, tags text[], extra jsonb, raw bytea,
                   key uuid, feels mood, span int4range, kind regtype);
create table sale (id int generated always as identity, item bigint references item, at date)
  partition by range (at);
create table sale_old partition of sale for values from (minvalue) to ('2024-01-01');
create table sale_new partition of sale default;
create table note (item bigint references item, body text);
create table "Urgent note" (due timestamp) inherits (note);
create table unused (id int);
create sequence ticket increment -3 minvalue -1000 maxvalue 0;
