-- The two databases of the tutorial, docs/tutorial.md. Run it with psql.
create database shop;
create database warehouse;

\connect shop
create table sale (
  id bigint primary key,
  sold_at timestamptz not null,
  item_id int not null,
  quantity int not null,
  price numeric(8, 2) not null,
  coupon text
);
-- A sale a minute, for the first three days of March.
insert into sale
select i + 1, timestamptz '2024-03-01 00:00+00' + i * interval '1 minute', i % 3 + 1, i % 5 + 1,
       (array[0.25, 0.10, 3.40])[i % 3 + 1], case when i % 4 = 1 then 'SPRING' end
from generate_series(0, 3 * 1440 - 1) i;

\connect warehouse
create table revenue (
  sale_id bigint primary key,
  day date not null,
  item_id int not null,
  cents bigint not null,
  coupon text not null
);
create table item (id int primary key, name text not null, on_sale boolean not null default true);
insert into item values (1, 'bolt'), (2, 'nut'), (3, 'hinge');
