-- What the manual's examples take for granted, on top of the database of scripts/demo.
create type mood as enum ('sad', 'happy');
create type full_name as (first text, last text);
create table person (id int, first text, last text, name full_name);
insert into person values (1, 'Ann', 'Lee');
create table stock (id int primary key, n int);
insert into stock values (7, 3);
create table seen (id bigint);
create table session (expires timestamptz);
create table booking (seats int4range);
create table visit (at timestamptz, batch int);
create table customer (id int, card text);
