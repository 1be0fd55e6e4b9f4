// A small program that needs only the client: loads rows with their own ids, and prints the next
// id.

#include <iostream>
#include <string_view>

#include <pgflume/pgflume.hpp>

int main() try {
  pgflume::connection db{""};
  db.execute("create temp table item (id serial primary key, name text)");
  auto load = db.copy_in<int, std::string_view>("item");
  load.write(41, "bolt");
  load.finish();
  std::cout << db.fetch_value<int>("insert into item (name) values ('nut') returning id") << '\n';
} catch (const pgflume::error& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
