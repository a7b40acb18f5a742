#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/base/random.h"
#include "dictstorm/load/operation.h"
#include "dictstorm/schema/shape.h"

namespace dictstorm {

/// The tables that a workload picks from: a dataset's, whose names are computed, or a list of someone else's.
/// Threads share one.
class TableSet {
 public:
  TableSet() = default;
  TableSet(const TableSet&) = delete;
  TableSet& operator=(const TableSet&) = delete;
  virtual ~TableSet() = default;

  virtual std::uint64_t size() const = 0;
  virtual std::uint64_t schemas() const = 0;
  virtual std::uint64_t tables_in(std::uint64_t schema) const = 0;
  virtual TableId table_at(std::uint64_t index) const = 0;
  virtual std::uint64_t index_of(TableId id) const = 0;

  // These two are not quoted.
  virtual std::string schema_name(std::uint64_t schema) const = 0;
  virtual std::string table_name(TableId id) const = 0;

  /// The schema's name as SQL needs it.
  virtual std::string schema_identifier(std::uint64_t schema) const = 0;
  virtual void append_qualified_name(TableId id, fmt::memory_buffer& out) const = 0;

  /// A read of one row. `row` is the number of one that `--rows` made, which only a dataset has.
  virtual void build_read(TableId id, std::uint64_t row, Random& random, Operation& out) const = 0;

  /// What `{id}` stands for. Empty while the table's keys are not known: `build_read` then looks them up.
  virtual std::optional<std::int64_t> key_of(TableId id, std::uint64_t row, Random& random) const = 0;

  /// Takes the answer to an operation that `looks_up_keys`.
  virtual void learn_keys(std::uint64_t /*index*/, const std::vector<std::string>& /*answer*/) const {}
};

/// Stores nothing for each table.
class DatasetTables : public TableSet {
 public:
  explicit DatasetTables(Shape shape) : shape_(std::move(shape)) {}

  std::uint64_t size() const override { return shape_.total_tables(); }
  std::uint64_t schemas() const override { return shape_.schemas; }
  std::uint64_t tables_in(std::uint64_t /*schema*/) const override { return shape_.tables; }
  TableId table_at(std::uint64_t index) const override { return shape_.table_at(index); }
  std::uint64_t index_of(TableId id) const override { return shape_.index_of(id); }
  std::string schema_name(std::uint64_t schema) const override { return shape_.schema_name(schema); }
  std::string table_name(TableId id) const override { return shape_.table_name(id.table); }
  std::string schema_identifier(std::uint64_t schema) const override { return schema_name(schema); }
  void append_qualified_name(TableId id, fmt::memory_buffer& out) const override {
    shape_.append_qualified_name(id, out);
  }
  void build_read(TableId id, std::uint64_t row, Random& random, Operation& out) const override;
  std::optional<std::int64_t> key_of(TableId /*id*/, std::uint64_t row, Random& /*random*/) const override {
    return row;
  }

 private:
  Shape shape_;
};

}  // namespace dictstorm
