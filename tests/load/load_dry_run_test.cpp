// --dry-run.

#include <pgflume/transaction.hpp>

#include "load/sources.hpp"

namespace pgflume::test {
namespace {

std::string sequence_positions() {
  return answer(
      "select schemaname, sequencename, last_value from pg_sequences "
      "where schemaname = 'public' order by 2");
}

const std::string audit_table = "create table \"Audit\" (n bigserial, what text);";

TEST_CASE("a dry run does the whole load, and changes nothing", "[dry-run]") {
  const scratch_table table{"id serial primary key, v text",
                            "insert into t (v) values ('a'), ('b')"};
  const arguments syncing{"--on-conflict=update", "--delete-missing", "--dry-run"};
  check_ends(table.sift("1,x\n70,y\n", syncing), 0,
             "1 inserted, 1 updated, 0 unchanged, 1 deleted");
  check_ends(table.load(numbered(1, 20000), {"--truncate", "--dry-run"}), 0, "nothing was changed");
  check_ends(table.load(numbered(3, 9), {"-j2", "--dry-run"}), 0, "one connection");
  check_ends(table.load("1,x\n", {"--dry-run"}), 1, "line 1");
  check_ends(
      table.load("{\"id\":90}\n{\"v\":\"z\"}\n", {"-Fjsonl", "--on-conflict=skip", "--dry-run"}),
      0);
  check_ends(table.sift("1,x\n5,y\n", {"--dry-run"}), 3, "1 rejected\n");
  CHECK(!std::filesystem::exists(table.directory / "bad.csv"));
  CHECK(rows_of_t() == "1,a\n2,b");
  CHECK(answer("select nextval('t_id_seq')") == "3");
}

TEST_CASE("a dry run makes its table from a pipe too", "[dry-run]") {
  const scratch_table table{"", "drop table t"};
  const process_result ended = load_from_pipe("printf 'a,b\\n1,x\\n'", {"--create", "--dry-run"});
  check_ends(ended, 0, "1 row");
  CHECK(ended.out.starts_with("CREATE TABLE t"));
  CHECK(answer("select to_regclass('t') is null") == "t");
}

TEST_CASE("a dry run checks deferred constraints, in the caller's transaction too", "[dry-run]") {
  const scratch_table table{"id serial, a int unique deferrable initially deferred"};
  check_ends(table.load("a\n1\n1\n", {"--dry-run"}), 1, "duplicate key");
  connection db = connector_to()();
  transaction work{db};
  const auto dry_run = [&](const std::string& csv) {
    return load_files(db, "t", {table.file("in.csv", csv)}, {.dry_run = true}).inserted;
  };
  CHECK_THROWS_AS(dry_run("a\n1\n1\n"), server_error);
  CHECK(dry_run("a\n1\n2\n") == 2);
  db.execute("insert into t (a) values (1)");
  work.commit();
  CHECK(rows_of_t() == "1,1");
}

TEST_CASE("a dry run moves no sequence", "[dry-run]") {
  const auto firing = [](const std::string& body) {
    return trigger("after insert", "row", body + "; return null;");
  };
  const std::string more = GENERATE_COPY(
      std::string{"alter table t add b int generated always as identity, add c serial"},
      std::string{"create domain d as int default nextval('s'); alter table t add b d"},
      std::string{"create function f() returns int8 language sql as $$ select nextval('s') $$;"
                  "alter table t add b int default f()"},
      std::string{"drop table t; create table t (a int, b serial) partition by list (a);"
                  "create table part partition of t default"},
      firing("insert into public.\"Audit\" (what) values ('x')"),
      firing("execute 'insert into \"Au' || 'dit\" default values'"),
      firing("perform nextval(pg_get_serial_sequence('\"Audit\"', 'n'))"),
      "create view seen as select what from \"Audit\"; create function note() returns void "
      "language sql as $$ insert into seen values ('x') $$;" +
          firing("perform NOTE()"));
  CAPTURE(more);
  const scratch_table table{"a int", "create sequence s cache 5;" + audit_table + more};
  const std::string before = sequence_positions();
  const process_result ended = table.load("a\n1\n2\n", {"--dry-run", "-q"});
  check_ends(ended, 0);
  CHECK(ended.err.empty());
  check_ends(table.sift("a\n1\nx\n2\n", {"--dry-run"}), 3);
  check_ends(table.load("a\n1\nx\n", {"--dry-run"}), 1);
  check_ends(table.load("a\n1\n", {"--dry-run", "--set=a=a::int + nextval('s')"}), 0);
  CHECK(sequence_positions() == before);
}

TEST_CASE("a dry run shields what a cascade draws on, and nothing else", "[dry-run]") {
  const scratch_table table{
      "a int primary key",
      audit_table +
          "create sequence apart; create table child (a int references t on delete cascade);"
          "insert into t values (1); insert into child values (1);"
          "create function f() returns trigger language plpgsql as $$ begin "
          "insert into \"Audit\" default values; return null; end $$;"
          "create trigger f after delete on child for each row execute function f()"};
  connection db = connector_to()();
  const transaction drawing{db};
  db.execute("select nextval('apart')");
  const std::string before = sequence_positions();
  check_ends(table.load("2\n", {"--dry-run", "--on-conflict=skip", "--delete-missing"}), 0,
             "1 deleted");
  CHECK(sequence_positions() == before);
}

TEST_CASE("a dry run refuses to draw on another role's sequence", "[dry-run]") {
  const scratch_table table{
      "id serial, v text",
      audit_table +
          "drop role if exists trier; create role trier login; grant usage on schema public to "
          "trier; grant all on t, \"Audit\", t_id_seq, \"Audit_n_seq\" to trier"};
  const auto try_out = [&](const std::string& name, const std::string& text) {
    return run(load_command({"-t", "t", "--dry-run", table.file(name, text)}, "user=trier"));
  };
  const std::string before = sequence_positions();
  check_ends(try_out("in.csv", "id,v\n5,x\n"), 0);
  check_ends(try_out("in.csv", "v\nx\n"), 1, "would move the sequence public.t_id_seq");
  check_ends(try_out("in.jsonl", "{\"id\":1}\n{\"v\":\"x\"}\n"), 1, "every record its \"id\"");
  shared_server().psql(
      trigger("after insert", "row", "insert into \"Audit\" default values; return null;"));
  check_ends(try_out("in.csv", "id,v\n5,x\n"), 1, "Audit_n_seq");
  CHECK(sequence_positions() == before);
}

TEST_CASE("a dry run warns of a sequence that it could not foresee", "[dry-run]") {
  const scratch_table table{"a int",
                            "create sequence s; create function f() returns int8 immutable "
                            "language plpgsql as $$ begin return nextval('s'); end $$;"
                            "alter table t add b int default f()"};
  check_ends(table.load("a\n1\n", {"--dry-run"}), 0, "the sequence s unforeseen");
}

}  // namespace
}  // namespace pgflume::test
