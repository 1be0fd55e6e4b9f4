// Usage: stale_views CONNINFO WAY early|late. Reads a view within its time, or after it.
#include <iostream>
#include <string_view>

#include <pgflume/pgflume.hpp>

int main(int /*argc*/, char** argv) {
  pgflume::connection db{argv[1]};
  const pgflume::transaction work{db};
  const std::string_view way = argv[2];
  const bool is_late = std::string_view{argv[3]} == "late";
  const pgflume::query words{"values ('first'), ('second')"};

  std::string_view kept;
  const auto look = [&](std::string_view word) {
    std::cout << std::string{is_late ? kept : word};
    kept = word;
  };
  if (way == "for_each") db.for_each(words, look);
  if (way == "stream") {
    for (const std::string_view word : db.stream<std::string_view>(words)) look(word);
  }
  if (way == "cursor") {
    for (const pgflume::row_view row : db.cursor(words)) look(row[0].bytes());
  }
  if (way == "batches") {
    for (const pgflume::batch_view batch : db.batches(words)) {
      for (const pgflume::row_view row : batch) look(row[0].bytes());
    }
    if (is_late) look("");
  }
}
