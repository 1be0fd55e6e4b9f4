#include "unit/format/read/checks.hpp"

namespace pgflume::test {
namespace {

using format::type_shape;

const input_options as_jsonl{.format = file_format::jsonl};

reading jsonl(std::string_view file) { return read_every_way(file, id_and_name(), as_jsonl); }

reading value_as(const type_shape& shape, const std::string& json) {
  return read_every_way("{\"a\":" + json + "}\n", {text_column("a", shape)}, as_jsonl);
}

void check_value(const type_shape& shape, const std::string& json, const std::string& text) {
  check_rows(value_as(shape, json), {{text}});
}

TEST_CASE("JSON values keep their exact text", "[input]") {
  check_value({}, "-0.10000000000000000000000001E+400", "-0.10000000000000000000000001E+400");
  check_value({}, "true", "true");
  check_value({}, R"("\"\\\/\b\f\n\r\t\u0041\u00e9\u8868\ud83d\ude42é")",
              "\"\\/\b\f\n\r\tAé表🙂é");
  check_value({}, R"("")", "");
  check_value({}, R"( [1, {"a" : []}] )", R"([1, {"a" : []}])");
  check_value({type_shape::json}, R"("a\u0000")", R"("a\u0000")");
  check_value({type_shape::json}, R"({"b":1.50,  "b":null})", R"({"b":1.50,  "b":null})");
  check_rows(value_as({type_shape::json}, "null"), {{null}});
}

TEST_CASE("JSON arrays and objects become the server's literals", "[input]") {
  const type_shape list{type_shape::array, ',', {{}}, "l"};
  const type_shape pair{type_shape::composite, ',', {type_shape{.name = "a"}, list}};
  check_value(list, R"([["NULL",null],["\"\\",1]])", R"({{"NULL",NULL},{"\"\\","1"}})");
  check_value(list, R"("{1}")", "{1}");
  check_value({type_shape::array, ';', {{type_shape::json}}}, "[[1],[2]]", R"({"[1]";"[2]"})");
  check_value(pair, R"({"l":[""]})", R"((,"{\"\"}"))");
  check_value({type_shape::vector}, "[1,2]", "1 2");
  check_value({type_shape::vector}, R"(["1","2"])", "1 2");
  check_fault(value_as({type_shape::vector}, R"(["1 2"])"), 1, "not a number");
  check_value({type_shape::hstore}, R"({"k":"v","n":null})", R"("k"=>"v","n"=>NULL)");
  check_fault(value_as(list, "[[[[[[[1]]]]]]]"), 1, "6 dimensions");
  check_fault(value_as(list, "{}"), 1, "not an array");
  check_fault(value_as(pair, R"({"b":1})"), 1, "no attribute \"b\"");
  check_fault(value_as(pair, R"({"a":null,"a":1})"), 1, "given twice");
}

TEST_CASE("a bad line of JSON spoils no other", "[input]") {
  for (const std::string value : {"01",
                                  "1.",
                                  "-",
                                  ".5",
                                  "1e",
                                  "+1",
                                  "nul",
                                  "NaN",
                                  "[1,]",
                                  "[1}",
                                  "{\"a\"}",
                                  "{1:2}",
                                  "1,",
                                  "\"a",
                                  "\"\t\"",
                                  "\"\\x\"",
                                  "\"\\u12\"",
                                  "\"\\u0000\"",
                                  "\"\\ud83d\"",
                                  "\"\\ude42\"",
                                  "\"\\ud83d\\u0041\"",
                                  "\"\xff\"",
                                  "1}x",
                                  "1,\"NAME\":2",
                                  "1,\"other\":2",
                                  ""}) {
    CAPTURE(value);
    const reading read =
        jsonl("{\"name\":\"\\n\"}\n{\"id\":\"\\t\",\"name\":" + value + "}\n{\"name\":\"\\r\"}");
    check_fault(read, 2, " ");
    CHECK(read.rows.at(0).front() == "\n");
    CHECK(read.rows.at(2).front() == "\r");
  }
  check_fault(jsonl("{\"id\":1}\n{\"id\":x}\n"), 2,
              "column \"id\": the JSON needs a value at byte 7");
}

TEST_CASE("nesting of any depth takes no stack", "[input]") {
  const std::string deep = std::string(500'000, '[') + std::string(500'000, ']');
  check_rows(read_all("{\"id\":" + deep + '}', id_and_name()), {{deep}});
}

TEST_CASE("keys are matched by name, and a missing one is NULL", "[input]") {
  const rows expected{{"1", null}, {"2", "b"}};
  check_rows(jsonl("{\"id\":1}\r\n\r\n{\"Name\":\"b\",\"\\u0069d\":2}"), expected);
  check_rows(jsonl("{\"id\":1}\r{\"id\":2,\"name\":\"b\"}\r"), expected);
  check_rows(read_every_way("{\"no\":1,\"x\":[]}\n{\"no\":2,\"name\":\"b\"}\n", id_and_name(),
                            {.renames = {{"no", "id"}}, .omitted = {"x"}}),
             expected);
  check_says(jsonl("{\"x\":1}\n").failure, "`input.omitted`");
}

TEST_CASE("a key that first comes late is not dropped", "[input]") {
  std::string file;
  for (int count = 0; count < 40'000; ++count) file += "{\"id\":1}\n";
  file += "{\"name\":\"b\"}\n";
  CHECK(read_all(file, id_and_name()).rows.at(40'000) == values{null, "b"});
  check_fault(read_all(file, id_and_name(), {.columns = {"id"}}), 40'001, "`input.columns`");
  CHECK(read_all(file, id_and_name(), {.columns = {"id", "name"}}).rows.at(40'000) ==
        values{null, "b"});
}

TEST_CASE("JSON of any shape is told from a column of JSON", "[input]") {
  check_rows(jsonl("[\n{\"id\":1}\n]\n"), {{"1"}});
  check_rows(jsonl("{\n  \"id\":1\n}\n"), {{"1"}});
  const table_columns lone{text_column("doc", {type_shape::json})};
  check_rows(read_every_way("{\"a\": 1}\n", lone), {{"{\"a\": 1}"}});
  check_says(read_every_way("{\"doc\": 1}\n", lone).failure,
             "`input.format = jsonl` or `input.format = text`");
  check_rows(read_every_way("{\"name\":\"\xe9\\u8868\"}\n", id_and_name(), {.encoding = "LATIN1"}),
             {{"é表"}});
}

}  // namespace
}  // namespace pgflume::test
