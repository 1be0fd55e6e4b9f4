// A threaded service on a pool. It moves money between accounts, and says how each transfer ended:
//
//     bank_service "dbname=bank" 1000
//
// account (id int primary key, balance bigint), with the ids 0 to 9
// transfer (id int primary key, source int, target int, amount bigint)

#include <atomic>
#include <chrono>
#include <exception>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <pgflume/pgflume.hpp>

using namespace std::chrono_literals;

namespace {

void transfer(pgflume::connection& db, int id) {
  const int source = id % 10;
  const int target = id / 10 % 10;
  const int amount = 1 + id % 7;
  db.execute({"insert into transfer values ($1, $2, $3, $4)", id, source, target, amount});
  db.pipeline({{"update account set balance = balance - $1 where id = $2", amount, source},
               {"update account set balance = balance + $1 where id = $2", amount, target}});
}

// `transact` runs the transfer again after a conflict, or a connection lost before the commit.
std::string serve(pgflume::blocking_pool& pool, int id) {
  try {
    pgflume::transact(pool, [id](pgflume::connection& db) { transfer(db, id); },
                      {.isolation = pgflume::isolation_level::serializable,
                       .attempts = 30,
                       .acquire_timeout = 30s});
    return "done";
  } catch (const pgflume::commit_unknown_error&) {
    return "in doubt";  // Another try could move the money twice.
  } catch (const std::exception& failure) {
    return std::string{"failed: "} + failure.what();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: bank_service CONNINFO TRANSFERS\n";
    return 2;
  }
  const int transfers = std::stoi(argv[2]);
  const auto set_up = [](pgflume::connection& db) { db.execute("set application_name = 'bank'"); };
  pgflume::blocking_pool pool{argv[1], {.max_size = 4, .on_connect = set_up, .max_age = 1h}};

  std::atomic<int> next = 0;
  std::mutex output;
  std::vector<std::jthread> threads(8);
  for (std::jthread& each : threads) {
    each = std::jthread{[&] {
      for (int id = next++; id < transfers; id = next++) {
        const std::string outcome = serve(pool, id);
        const std::lock_guard lock{output};
        std::cout << id << ' ' << outcome.substr(0, outcome.find('\n')) << '\n';
      }
    }};
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
