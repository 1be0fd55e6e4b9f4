// Loads the keys of a whole input into a temporary table, ahead of its records.
#include <algorithm>

#include "base/remedy_text.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/plan/sync/table_sync.hpp"
#include "load/send/chunk_loader.hpp"

namespace pgflume::load {
namespace {

message_text needs_every_key() {
  return "\n" + remedy_text("delete_missing") +
         " needs every record's key, to spare its row: mend or remove this record.";
}

/// Supplies the input's batches, cut down to the fields of the key. The whole ones go to a spool.
class key_fields final : public batch_supply {
 public:
  key_fields(const load_context& context, const merge_facts& facts, batch_spool& spool)
      : context_(context), facts_(facts), spool_(spool) {}

  /// Reads up to the first record. It gives null if there is none.
  const unique_key* find_key() {
    ahead_ = take(context_.check);
    return key_;
  }

  std::shared_ptr<input_batch> take(const std::function<void()>& while_idle) override {
    while (!ahead_) {
      std::shared_ptr<input_batch> whole = context_.source.take(while_idle);
      if (!whole) break;
      if (!whole->faults.empty()) {
        refuse(*whole->input, whole->faults[0].record.line, whole->faults[0].reason);
      }
      spool_.add(*whole, 0, whole->size());
      if (whole->size() != 0) ahead_ = cut_down(*whole);
      context_.source.give_back(std::move(whole));
    }
    return std::exchange(ahead_, nullptr);
  }

 private:
  [[noreturn]] static void refuse(const open_input& input, std::uint64_t line,
                                  const message_text& reason) {
    throw record_error{input.place_of(line) + ": " + reason + needs_every_key(), line,
                       std::nullopt};
  }

  void choose_key(const open_input& input) {
    const std::vector<format::table_column> columns = stored_columns(input.layout, context_.target);
    const unique_key& chosen = merge_sql{context_.target, facts_, columns}.update_key();
    if (key_ != nullptr && key_ != &chosen) {
      throw usage_error{input.name + " goes by the key " + chosen.sql() +
                        ", and earlier records by " + key_->sql() + ": " +
                        remedy_text("delete_missing") + " needs one key in all of them"};
    }
    key_ = &chosen;
  }

  void adopt(const std::shared_ptr<const open_input>& input) {
    choose_key(*input);
    const bool is_computed = std::ranges::any_of(
        context_.target.computed, [&](const auto& each) { return key_->reads(each.column); });
    format::input_layout layout = input->layout;
    layout.columns.clear();
    places_.clear();
    for (std::size_t place = 0; place < input->layout.columns.size(); ++place) {
      const format::table_column& column = input->layout.columns[place];
      if (column.is_operand ? !is_computed : !key_->reads(column.name)) continue;
      layout.columns.push_back(column);
      places_.push_back(place);
    }
    whole_input_ = input;
    cut_input_ =
        std::make_shared<open_input>(input->name, std::move(layout), context_.target.settings);
  }

  // An absent field gets a default or keeps a stored value, neither of which is known beforehand.
  void check_absence(const input_batch& whole, std::size_t index, std::size_t place) const {
    const std::string& name = whole.input->layout.columns[place].name;
    if (!key_->reads(name) || (key_->has(name) && facts_.columns.at(name).default_value.empty()))
      return;
    refuse(*whole.input, whole.batch.records[index].line,
           "the object lacks " + quote_identifier(name));
  }

  std::shared_ptr<input_batch> cut_down(const input_batch& whole) {
    if (whole.input != whole_input_) adopt(whole.input);
    for (std::size_t index = 0; index < whole.size(); ++index) {
      for (const std::size_t place : places_) {
        if (whole.batch.fields_of(index)[place].is_absent) check_absence(whole, index, place);
      }
    }
    return batch_of(cut_input_, copy_records(whole.batch, 0, whole.size(), &places_));
  }

  const load_context& context_;
  const merge_facts& facts_;
  batch_spool& spool_;
  const unique_key* key_ = nullptr;
  std::shared_ptr<input_batch> ahead_;
  std::shared_ptr<const open_input> whole_input_;
  std::shared_ptr<const open_input> cut_input_;
  std::vector<std::size_t> places_;
};

void check_finds_every_row(const merge_facts& facts, const unique_key& key) {
  if (!key.predicate.empty()) {
    throw usage_error{
        "the partial index " + key.name + " gives no key to the rows that it leaves out, so " +
        remedy_text("delete_missing") + " cannot go by it: name another " + remedy_text("key")};
  }
  if (facts.has_one_equality(key)) return;
  throw usage_error{"two unique indexes on " + key.sql() + " differ on which keys are equal, so " +
                    remedy_text("delete_missing") + " cannot go by them"};
}

// The columns have no domains, since a key that a domain refuses is known all the same.
load_target make_keys_table(connection& db, const load_target& target, const merge_facts& facts,
                            const unique_key& key) {
  load_target keys{{}, {}, target.settings, target.client_encoding};
  std::string definition;
  for (const format::table_column& column : target.columns) {
    if (!key.reads(column.name)) continue;
    keys.columns.push_back(column);
    const catalog::column_rules& rules = facts.columns.at(column.name);
    const bool may_be_null = !column.is_not_null && (key.are_nulls_equal || !key.has(column.name));
    append_item(definition, quote_identifier(column.name) + ' ' + rules.sized_type +
                                rules.collation + (may_be_null ? "" : " not null"));
  }
  db.execute("create temporary table " + input_keys_table(target.name) + " (" + definition +
             ") using heap on commit drop");
  keys.name = catalog::find_table(db, input_keys_table(target.name)).name;
  keys.identity = keys.name.identity;
  keys.takes_binary = std::ranges::all_of(keys.columns, &format::table_column::has_binary_input);
  for (const computed_column& each : target.computed) {
    if (key.reads(each.column)) keys.computed.push_back(each);
  }
  return keys;
}

}  // namespace

const unique_key* gather_input_keys(connection& db, const load_context& context,
                                    const merge_facts& facts, batch_spool& spool) {
  key_fields source{context, facts, spool};
  const unique_key* const key = source.find_key();
  if (key == nullptr) return nullptr;
  check_finds_every_row(facts, *key);
  const load_target keys = make_keys_table(db, context.target, facts, *key);
  detail::job_state uncounted;  // The records count as progress when they are loaded.
  record_sender out{db,        keys,         conflict_action::fail, context.options.wire,
                    uncounted, context.check};
  recent_records recent{source, recent_records::when_full::refuse, context.rejects};
  const auto refuse = [&](record_place place, refusal why) -> bool {
    // The server's words name the temporary table.
    if (why.error.sqlstate == "23502" && why.error.table == keys.name.bare) {
      why.error.message = "the key is NULL";
      why.error.detail.clear();
    }
    throw record_error{message_of(error_for_record(place, why, keys)) + needs_every_key(),
                       place.record().line, why.error};
  };
  chunk_loader{out, refuse}.load(recent);
  if (out.staging) out.staging->drop();
  return key;
}

}  // namespace pgflume::load
