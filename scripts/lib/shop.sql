-- The sample data of scripts/demo.
create database shop;
\connect shop

create table item (id bigint primary key, name text not null, price float8, added date, note text);

insert into item values
  (1, 'bolt', 0.25, '2024-01-15', 'M6, zinc plated'),
  (2, 'nut', 0.1, '2024-01-15', null),
  (3, 'washer', 0.05, '2024-02-01', ''),
  (4, 'hinge', 3.4, '2024-02-20', E'left\tor right'),
  (5, 'Schraubenschlüssel', 12.99, '2024-03-05', E'two lines:\nmetric only'),
  (6, '12" ruler', null, '2024-03-09', 'see C:\catalogue');

insert into item
select i, 'part ' || i, i * 37 % 10000 / 100.0, date '2024-04-01' + i % 365, null
from generate_series(7, 10000) i;

create table sale (id bigserial primary key, item_id bigint, quantity int, total numeric(8, 2), sold date);

insert into sale (item_id, quantity, total, sold)
select i % 5 + 1, i % 3 + 1, i % 2000 / 100.0, date '2024-04-01' + i % 365
from generate_series(1, 2000) i;
