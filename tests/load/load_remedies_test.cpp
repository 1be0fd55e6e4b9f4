// Names, values and the server's words that look like the library's advice.

#include <string>
#include <vector>

#include "load/sources.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

const std::string false_advice = "`truncate = true`";
const std::string advising_file = 'x' + false_advice + ".csv";

// Each as "option=value", after checking that it points to its own spelling.
std::string advice_in(std::string_view text, const std::vector<remedy>& remedies) {
  std::string all;
  for (const remedy& each : remedies) {
    CHECK(text.substr(each.position, each.size) ==
          '`' + each.option + (each.value.empty() ? "" : " = " + each.value) + '`');
    all += each.option + '=' + each.value + ' ';
  }
  return all;
}

TEST_CASE("a file's name, a column's and a value advise nothing", "[remedy]") {
  const scratch_table scratch{"a int, \"" + false_advice + "\" int"};
  const std::string path = scratch.file(advising_file, "1,2\n2," + false_advice + '\n');
  const std::string place =
      advising_file + ", line 2: column \"" + false_advice + "\", value \"" + false_advice + '"';

  const auto refusal = thrown_by<record_error>([&] { load_files(connector_to(), "t", {path}); });
  CHECK(mentions(refusal, place));
  CHECK(refusal.remedies().empty());

  const std::string result = scratch.directory / "result.json";
  const process_result failed = run(load_command({"-t", "t", "--report", result, path}));
  check_ends(failed, 1, place);
  CHECK(contains(read_file(result), advising_file));
  const process_result sifted =
      run(load_command({"-t", "t", "--reject-file", scratch.directory / "bad.csv", path}));
  check_ends(sifted, 3, place);
  CHECK(scratch.rejects() == "2," + false_advice + '\n');
  CHECK(!contains(failed.err + sifted.err + read_file(result), "--truncate"));
}

TEST_CASE("a trigger's error and its notice advise nothing", "[remedy]") {
  const std::string said = "'" + false_advice + "'";
  const scratch_table scratch{
      "a int, b text",
      trigger("before insert", "row",
              "raise warning " + said + " using hint = " + said + "; raise exception " + said +
                  " using detail = " + said + ", hint = " + said + ';')};
  const std::string words =
      false_advice + " (SQLSTATE P0001)\nDETAIL: " + false_advice + "\nHINT: " + false_advice;

  const auto refusal =
      thrown_by<error>([&] { load_files(connector_to(), "t", {scratch.file("in.csv", "1,x\n")}); });
  CHECK(mentions(refusal, words));
  CHECK(refusal.remedies().empty());

  const process_result failed = scratch.load("1,x\n");
  check_ends(failed, 1, words);
  check_ends(failed, 1, "HINT:  " + false_advice);
  CHECK(!contains(failed.err, "--truncate"));
}

TEST_CASE("errors, rejected records and notes keep their own remedies beside such a name",
          "[remedy]") {
  const scratch_table scratch{"a int, b date"};
  const std::string path = scratch.file(advising_file, "1,2020-01-01\n2,03/04/2020\n");
  const std::string orders = "input.dates=day_month_year input.dates=month_day_year ";

  const auto refusal = thrown_by<record_error>([&] { load_files(connector_to(), "t", {path}); });
  CHECK(advice_in(refusal.what(), refusal.remedies()) == orders);
  const process_result failed = run(load_command({"-t", "t", path}));
  check_ends(failed, 1, advising_file + ", line 2");
  check_ends(failed, 1, "give --date-order dmy or --date-order mdy");

  message_text rejected;
  std::vector<message_text> notes;
  job_monitor monitor{{}, [&](message_view note) { notes.emplace_back(note); }};
  load_options options{.monitor = &monitor};
  options.rejects.handler = [&](const rejected_record& bad) { rejected = bad.message; };
  load_files(connector_to(), "t", {path}, options);
  CHECK(advice_in(rejected.text(), remedies_in(rejected.view())) == orders);

  notes.clear();
  load_files(connector_to(), "t", {scratch.file(advising_file, "x,y\n3,2020-01-01\n")}, options);
  std::string noted;
  for (const message_text& note : notes) {
    CHECK(contains(note.text(), advising_file));
    noted += advice_in(note.text(), remedies_in(note.view()));
  }
  CHECK(noted == "input.header=present input.columns= input.renames= ");
}

TEST_CASE("a flag that is advised gives a column's name as it is", "[remedy]") {
  const std::string name = GENERATE("true", "to_utc", "a`b");
  const scratch_table scratch{"id int, \"" + name + "\" int"};
  check_ends(
      scratch.load("1,2\n2,\"NA\"\n"), 1,
      "give --null-also 'NA:" + name + "' and --force-null " + (name == "a`b" ? "'a`b'" : name));
}

}  // namespace
}  // namespace pgflume::test
