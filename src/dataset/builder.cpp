#include "dictstorm/dataset/builder.h"

#include <algorithm>
#include <numeric>

#include "dictstorm/dataset/catalog.h"
#include "dictstorm/dataset/ownership.h"
#include "dictstorm/plan/ddl.h"

namespace dictstorm {

void Builder::OnceEach::run(std::uint64_t number, const std::function<void()>& action) {
  std::unique_lock lookup_lock(mutex_);
  const std::shared_ptr<Entry> entry = entries_.try_emplace(number, std::make_shared<Entry>()).first->second;
  lookup_lock.unlock();
  const std::scoped_lock lock(entry->mutex);
  if (!entry->done) action();
  entry->done = true;
}

void Builder::OnceEach::forget_below(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(entries_.begin(), entries_.lower_bound(number));
}

void Builder::forget_schemas_below(std::uint64_t schema) {
  schemas_.forget_below(schema);
  tablespaces_.forget_below(shape_.tablespace_of(schema));
}

void Builder::make_containers(Connection& connection, std::uint64_t schema) {
  const std::uint64_t tablespace = shape_.tablespace_of(schema);
  if (shape_.layout == Layout::general) {
    tablespaces_.run(tablespace, [&] {
      const std::string name = shape_.tablespace_name(tablespace);
      try {
        connection.execute(create_tablespace_sql(shape_, tablespace));
      } catch (const SqlError& error) {
        if (error.is(ErrorClass::connection) || error.is(ErrorClass::retry)) throw;
        // There is no IF NOT EXISTS for this, and the same error comes for a stray file.
        if (tablespace_exists(connection, name)) return;
        if (!error.is(ErrorClass::exists))
          throw SqlError(error.code(), fmt::format("{} while creating the tablespace {}", error.what(), name));
        throw environment_error(
            "the file {0}.ibd is in the server's data folder, but there is no tablespace {0}\n  Move that file away.",
            name);
      }
    });
  }
  schemas_.run(schema, [&] {
    change_schema(connection, server_, shape_.schema_name(schema), create_schema_sql(shape_, schema));
  });
  recorder_.answered(Clock::now());
}

void Builder::count_table(TimePoint& since, std::uint64_t& passed) {
  const TimePoint now = Clock::now();
  recorder_.answered(now);
  recorder_.record({.latency = now - std::exchange(since, now)});
  ++passed;
  ++tables_passed_;
}

void Builder::make_repeated(DdlSession& session, Connection& connection, const Batch& batch, bool again,
                            std::uint64_t& passed) {
  const Step& step = shape_.blueprint.steps.front();
  const std::vector<std::uint64_t> existing =
      again ? existing_tables(connection, shape_, batch) : std::vector<std::uint64_t>{};
  tables_passed_ += passed = existing.size();
  std::vector<std::uint64_t> missing;
  std::string sql;
  for (std::uint64_t table = batch.first_table; table < batch.first_table + batch.count; ++table) {
    if (std::ranges::binary_search(existing, table)) continue;
    missing.push_back(table);
    sql.append(sql.empty() ? "" : ";").append(step_sql(shape_, step, batch.schema, shape_.table_name(table)));
  }
  if (missing.empty()) return;
  session.use_settings(step.session);
  connection.allow_multiple_statements(true);
  TimePoint since = Clock::now();
  try {
    connection.execute(sql, [&] { count_table(since, passed); });
  } catch (const SqlError& error) {
    throw StepError(error, shape_.qualified_name({batch.schema, missing.at(passed - existing.size())}));
  }
}

void Builder::make_from_template(DdlSession& session, Connection& connection, const Batch& batch, bool again,
                                 std::uint64_t& passed) {
  const std::string schema = shape_.schema_name(batch.schema);
  if (again) {
    // A template's statements cannot be repeated, so a schema that was begun starts over.
    std::vector<std::uint64_t> tables(shape_.tables);
    std::iota(tables.begin(), tables.end(), 0);
    session.use_settings(settings_for_dropping(server_, shape_));
    if (const auto pinned = pinned_tables(connection, server_, shape_, batch.schema); !pinned.empty()) {
      throw environment_error(
          "{} is unfinished and has to be made again, but the {} is not dictstorm's\n  Move or drop that first.",
          schema, pinned.begin()->second);
    }
    connection.execute(drop_tables_sql(shape_, batch.schema, tables));
    for (const SchemaObject& object : shape_.blueprint.others) {
      if (object.kind != ObjectKind::trigger) connection.execute(drop_object_sql(schema, object));
    }
  }
  connection.execute("USE " + schema);
  for (const Step& step : shape_.blueprint.steps) {
    try {
      session.use_settings(step.session);
      TimePoint since = Clock::now();
      connection.execute(step_sql(shape_, step, batch.schema));
      equals_ignoring_case(step.sql.substr(0, 13), "CREATE TABLE ") ? count_table(since, passed)
                                                                    : recorder_.answered(Clock::now());
    } catch (const SqlError& error) {
      throw StepError(error, fmt::format("{} from line {} of {}", schema, step.line, shape_.blueprint.source));
    }
  }
}

void Builder::fill(DdlSession& session, Connection& connection, const Batch& batch, bool again) {
  if (shape_.rows == 0) return;
  session.use_settings("SET NAMES utf8mb4, sql_mode='', foreign_key_checks=0");
  for (std::uint64_t table = batch.first_table; table < batch.first_table + batch.count; ++table) {
    // Without a key, INSERT IGNORE would add the same rows twice.
    const bool keyless = std::ranges::none_of(shape_.model(table).columns, &Column::in_key);
    if (again && keyless && shape_.blueprint.repeated)
      connection.execute("DELETE FROM " + shape_.qualified_name({batch.schema, table}));
    emit_fill(shape_, {batch.schema, table}, [&](std::string_view sql) {
      connection.execute(sql);
      recorder_.answered(Clock::now());
    });
  }
}

void Builder::build(DdlSession& session, const Batch& batch, const std::stop_token& give_up) {
  std::uint64_t passed = 0;
  session.run(
      [&](Connection& connection, bool tried) {
        const bool again = tried || batch.schema * shape_.tables + batch.first_table < maybe_made_;
        tables_passed_ -= std::exchange(passed, 0);
        make_containers(connection, batch.schema);
        shape_.blueprint.repeated ? make_repeated(session, connection, batch, again, passed)
                                  : make_from_template(session, connection, batch, again, passed);
        fill(session, connection, batch, again);
      },
      give_up);
}

}  // namespace dictstorm
