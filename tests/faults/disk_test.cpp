// A disk that really fills up: a small tmpfs, which only the program under test can see.
#include <unistd.h>

#include <pgflume/output_file.hpp>

#include "faults/drivers.hpp"
#include "faults/fixture.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

using command = std::vector<std::string>;

struct disk_fixture : fault_fixture {
  /// Runs `line` with 256 KiB of disk at `disk`, and then lists on standard output what is there.
  command on_small_disk(const command& line, const std::string& afterwards = "ls -A \"$0\"") const {
    const bool is_root = ::geteuid() == 0;
    // Only root may mount, even in a user namespace, and PostgreSQL refuses to run as root.
    const std::string as_before = is_root ? ""
                                          : "unshare --map-user=" + std::to_string(::geteuid()) +
                                                " --map-group=" + std::to_string(::getegid());
    command whole{"unshare",
                  is_root ? "-m" : "-rm",
                  "sh",
                  "-c",
                  "mount -t tmpfs -o size=256k,mode=1777 small \"$0\" || exit; " + as_before +
                      " \"$@\"; status=$?; " + afterwards + "; exit $status",
                  disk.path()};
    whole.insert(whole.end(), line.begin(), line.end());
    return whole;
  }

  bool can_mount() const {
    const process_result tried = run(on_small_disk({"true"}));
    if (tried.status != 0) WARN("skipped: cannot mount a small disk: " << tried.err);
    return tried.status == 0;
  }

  temp_directory disk;
};

void check_fails_for_space(const process_result& ended) {
  CAPTURE(ended.err);
  CHECK(ended.status == 1);
  CHECK(says(ended, "No space left on device"));
}

TEST_CASE_METHOD(fault_fixture, "a full disk ends a read and spares the connection", "[disk]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  output_file full{"/dev/full"};
  const auto save = [&](row_view row) { full.write(row[0].bytes()); };
  const auto failure =
      thrown_by<file_error>([&] { db->read(mode::for_each, endless_query, save); });
  CHECK(failure.code() == std::errc::no_space_on_device);
  CHECK_THROWS_AS(full.commit(), error);
  CHECK(db->lines("select 1") == "1\n");
}

TEST_CASE_METHOD(disk_fixture, "a dump that fills the disk leaves nothing", "[disk]") {
  if (!can_mount()) return;
  observer().execute("insert into loaded select i, md5(i::text) from generate_series(1, 40000) i");
  const std::string name = GENERATE("out.csv", "out.bin.zst", "");
  const process_result ended =
      run(on_small_disk({PGFLUME_ROWDUMP, "-d", shared_server().conninfo(), "-t", "loaded",
                         GENERATE("-j1", "-j2"), "-o", disk / name}));
  check_fails_for_space(ended);
  CHECK(ended.out.empty());
}

TEST_CASE_METHOD(disk_fixture, "a load whose rejects fill the disk loads nothing", "[disk]") {
  if (!can_mount()) return;
  const std::string bad = "x," + std::string(100'000, 'y') + '\n';
  const process_result ended =
      run(on_small_disk({PGFLUME_ROWLOAD, "-d", shared_server().conninfo(), "-t", "loaded", "-Fcsv",
                         "--no-header", "--reject-file", disk / "bad.csv"}),
          {.input = "1,bolt\n" + bad + bad + bad + "2,nut\n"});
  check_fails_for_space(ended);
  CHECK(ended.out.empty());
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(disk_fixture, "a load that fills the server's disk loads nothing", "[disk]") {
  if (!can_mount()) return;
  const server cramped{on_small_disk({}, "true")};
  const std::string space = disk / "space";
  cramped.psql("copy (select where false) to program 'mkdir " + space + "';" +
               "create tablespace small location '" + space + "';" +
               "create table loaded (id int8, name varchar(20)) tablespace small");
  const auto check_is_empty = [&] {
    CHECK(cramped.psql("select count(*) from loaded; truncate loaded; checkpoint") == "0\n");
  };

  for (const api kind : {api::blocking, api::asio}) {
    const auto db = make_driver(kind, cramped.conninfo());
    CHECK(thrown_by<server_error>([&] { db->load("loaded", {INT64_MAX}); }).sqlstate() == "53100");
    CHECK(db->lines("select 1") == "1\n");
    check_is_empty();
  }
  write_input(100'000);
  // No record is to blame, so none may be rejected for it.
  for (const std::string& flag :
       command{"-j1", "-j2", "--truncate", "--reject-file=" + output().string()}) {
    CAPTURE(flag);
    command line = rowload(cramped.conninfo());
    line.push_back(flag);
    check_fails_for_space(run(line));
    check_is_empty();
  }
  CHECK(has_no_output());
}

}  // namespace
}  // namespace pgflume::test
