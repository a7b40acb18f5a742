#pragma once

#include "dictstorm/base/threads.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/dataset/disk.h"
#include "dictstorm/measure/recorder.h"
#include "dictstorm/mysql/server_info.h"

namespace dictstorm {

/// Makes a dataset's batches, on any number of threads. Making a batch again changes nothing.
class Builder {
 public:
  /// A batch whose tables start below `maybe_made` may be there in part.
  Builder(const Shape& shape, const ServerInfo& server, std::uint64_t maybe_made, Recorder& recorder)
      : shape_(shape), server_(server), maybe_made_(maybe_made), recorder_(recorder) {}

  /// Makes a batch with the first session. The others help with those of a template's tables that are independent.
  void build(std::span<DdlSession> sessions, const Batch& batch, const std::stop_token& give_up);

  /// Makes the objects of a finished schema that have gone since, with their rows, and leaves the rest as it is.
  void remake(DdlSession& session, std::uint64_t schema, const std::vector<SchemaObject>& missing);

  /// Lets go of what it remembers of the schemas that are finished.
  void forget_schemas_below(std::uint64_t schema);

  /// Tables that were made or found since construction.
  std::uint64_t tables_passed() const { return tables_passed_; }

 private:
  /// Runs something once for each number, while the other threads that need it wait.
  class OnceEach {
   public:
    void run(std::uint64_t number, const std::function<void()>& action) {
      std::unique_lock lookup_lock(mutex_);
      const std::shared_ptr<Entry> entry = entries_.try_emplace(number, std::make_shared<Entry>()).first->second;
      lookup_lock.unlock();
      const std::scoped_lock lock(entry->mutex);
      if (!entry->done) action();
      entry->done = true;
    }
    void forget_below(std::uint64_t number) {
      const std::scoped_lock lock(mutex_);
      entries_.erase(entries_.begin(), entries_.lower_bound(number));
    }

   private:
    struct Entry {
      std::mutex mutex;
      bool done = false;
    };
    std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<Entry>> entries_;
  };

  void make_containers(Connection& connection, std::uint64_t schema);
  void make_repeated(DdlSession& session, Connection& connection, const Batch& batch, bool again,
                     std::atomic<std::uint64_t>& passed);
  void empty_schema(DdlSession& session, Connection& connection, std::uint64_t schema);
  void run_step(DdlSession& session, Connection& connection, std::uint64_t schema, const Step& step,
                std::atomic<std::uint64_t>& passed);
  void run_lanes(std::span<DdlSession> sessions, Connection& first, std::uint64_t schema, std::span<const Step> steps,
                 std::atomic<std::uint64_t>& passed);
  void make_from_template(std::span<DdlSession> sessions, Connection& connection, std::uint64_t schema,
                          std::atomic<std::uint64_t>& passed);
  void fill(DdlSession& session, Connection& connection, const Batch& batch, bool again);
  void count_table(TimePoint& since, std::atomic<std::uint64_t>& passed);

  const Shape& shape_;
  const ServerInfo& server_;
  std::uint64_t maybe_made_;
  Recorder& recorder_;
  OnceEach schemas_;
  OnceEach tablespaces_;
  std::atomic<std::uint64_t> tables_passed_ = 0;
};

/// The error of one statement of the blueprint.
class StepError : public SqlError {
 public:
  StepError(const SqlError& error, const std::string& place)
      : SqlError(error.code(), fmt::format("{} while creating {}", error.what(), place)) {}
};

struct CreationSpec {
  std::size_t connections = 8;  ///< Of all hosts together.
  std::uint64_t batch = 50;
  bool force = false;
  std::optional<std::uint64_t> keep_free;
};

/// Runs the batches from table `from` to the dataset's end, and returns when all are made. `checkpoint` gets counts
/// of tables: all below the first exist, and none from the second on is started before it returns.
void build_tables(const Shape& shape, std::uint64_t from, const CreationSpec& spec, Builder& builder,
                  std::vector<DdlSession>& sessions, const HostShare& share, const std::stop_token& stop,
                  const std::function<void(std::uint64_t, std::uint64_t)>& checkpoint);

/// One `create`: makes, continues or grows a dataset. The first host keeps the manifest.
class Creation {
 public:
  /// Locks the dataset and checks that `wanted` can be made, changing nothing.
  Creation(DdlAccess access, const ServerInfo& server, const Shape& wanted, const CreationSpec& spec,
           const HostShare& share);

  const Manifest& manifest() const { return manifest_; }

  /// Records the dataset, tries a new blueprint on its first table or schema, and makes again what has gone missing.
  void prepare();

  bool repaired() const { return repaired_; }
  /// On the other hosts, takes the manifest that the first one has prepared.
  void continue_from(Manifest prepared);

  void run(Recorder& recorder);

  /// For any thread.
  std::uint64_t tables_existing() const {
    // The other hosts' tables are known from the checkpoints.
    if (!builder_started_ || !builder_) return existing_from_;
    return share_.hosts > 1 ? recorded_tables_.load() : existing_from_ + builder_->tables_passed();
  }

  /// The error to show for a failure of `run`: the cause, the dataset's state, and how to continue.
  Error explain(const Error& failure) const;

 private:
  void adopt(const Manifest& existing, const Shape& wanted);
  void check_room() const;
  void claim(std::uint64_t created, std::uint64_t claimed);
  void try_blueprint();
  void repair();
  void open_connections();
  double bytes_to_go() const;

  DdlAccess access_;
  const ServerInfo& server_;
  CreationSpec spec_;
  HostShare share_;
  DiskGuard disk_;
  std::unique_ptr<DdlSession> leader_;  ///< On the first host only.
  std::vector<DdlSession> workers_;
  Manifest manifest_;
  bool recorded_ = false;
  bool grown_ = false;
  bool repaired_ = false;
  std::optional<Builder> builder_;
  std::atomic<bool> builder_started_ = false;
  std::atomic<std::uint64_t> existing_from_ = 0;
  std::atomic<std::uint64_t> recorded_tables_ = 0;
};

}  // namespace dictstorm
