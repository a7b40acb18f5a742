#pragma once

#include "dictstorm/dataset/catalog.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/measure/recorder.h"

namespace dictstorm {

/// One `drop`, in three resumable passes: tables, schemas, tablespaces. It goes by the manifest, and whatever is not
/// in the manifest survives.
class Removal {
 public:
  /// `leader` holds the dataset's lock.
  Removal(DdlSession& leader, const ServerInfo& server, Manifest manifest);

  /// Throws unless the account can see every kind of object in the schemas, and so can prove them empty.
  void require_privileges();

  void run(std::vector<DdlSession>& workers, std::uint64_t batch, Recorder& recorder, const std::stop_token& stop);

  /// What is in the way, for each thing that had to stay. While there is any, the manifest stays too.
  const std::set<std::string>& obstacles() const { return obstacles_; }

  /// For any thread.
  std::uint64_t tables_left() const { return tables_left_; }

 private:
  using Work = std::function<std::vector<std::uint64_t>(Connection&, std::uint64_t item)>;

  void run_resumable(DropPass& pass, std::uint64_t end, const Batches* batches, const Work& work);
  std::vector<std::uint64_t> drop_tables(Connection& connection, std::uint64_t schema,
                                         std::vector<std::uint64_t> tables);
  std::vector<std::uint64_t> own_tables(Connection& connection, const Batch& batch) const;
  void revisit_kept_tables();
  std::vector<std::uint64_t> drop_one_by_one(Connection& connection, std::uint64_t schema,
                                             std::vector<std::uint64_t> tables);
  bool drop_schema(Connection& connection, std::uint64_t schema);
  bool drop_tablespace(Connection& connection, std::uint64_t tablespace);
  void remove_manifest(Connection& connection);
  void add_obstacle(std::string_view description);
  void save();

  DdlSession& leader_;
  const ServerInfo& server_;
  Manifest manifest_;
  Ownership ownership_;
  std::vector<DdlSession>* workers_ = nullptr;
  Recorder* recorder_ = nullptr;
  std::stop_token stop_;
  std::mutex mutex_;
  std::set<std::string> obstacles_;
  std::atomic<std::uint64_t> tables_left_;
};

}  // namespace dictstorm
