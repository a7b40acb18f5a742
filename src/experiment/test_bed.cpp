#include "dictstorm/experiment/test_bed.h"

#include "dictstorm/base/log.h"
#include "dictstorm/commands/drop.h"
#include "dictstorm/dataset/manifest.h"
#include "dictstorm/experiment/cost_measuring.h"

namespace dictstorm {
namespace {

ShapeSpec with_one_schema(ShapeSpec spec) {
  spec.shape.schemas = 1;
  return spec;
}

}  // namespace

TestBed::TestBed(const CapacitySpec& spec, const std::optional<Context>& theirs, bool resuming,
                 const std::stop_token& stop)
    : spec_(spec),
      request_(with_one_schema(spec.shape)),
      sandbox_spec_{.profile = Profile::bulk, .mysqld = spec.mysqld, .settings = spec.settings},
      context_{.target = theirs ? theirs->target : Target{},
               .stop = stop,
               .team = alone_,
               .quiet = true,
               .allow_live = true} {
  if (theirs && spec.on_server) {
    clear_leftovers(*theirs);
    refuse_live_server(*theirs, {}, 0);
  }
  if (theirs) {
    ServerSession session = theirs->connect();
    request_.read_like(session);
    for (const char* name : {"table_definition_cache", "table_open_cache", "table_open_cache_instances"})
      sandbox_spec_.settings.emplace(name, session.server.variable(name));
  }
  if (!spec.on_server) {
    sandbox_.emplace(spec.folder);
    log_info("starting a throw-away server in {}{}", sandbox_->folder().string(),
             theirs ? ", with the cache sizes of " + theirs->target.address() + ", which is only read" : "");
    sandbox_->start(sandbox_spec_, stop);
    context_.target = sandbox_->target();
  }
  ServerSession session = context_.connect();
  server_ = session.server;
  for (const std::string& sentence :
       sandbox_ ? adjusted_settings(sandbox_spec_.settings, server_.variables) : std::vector<std::string>{})
    log_warning("{}", sentence);
  shape_ = request_.resolve(server_.dialect(), true);
  const auto earlier = load_manifest(session.connection, shape_.name);
  if (earlier && !resuming) {
    throw environment_error(
        "the dataset '{}' exists already, and capacity would remove it\n  Nothing was changed. Choose another name "
        "with --dataset.",
        shape_.name);
  }
  shape_.schemas = earlier ? earlier->shape.schemas : 0;
  if (!spec.layout_given && !server_.dialect().has_general_tablespaces()) shape_.layout = Layout::file_per_table;
  // Small tablespaces waste most of their space.
  constexpr std::uint64_t kGoodFill = 1000;
  if (shape_.layout == Layout::general && !spec.shape.chose_schemas_per_tablespace && !shape_.dense)
    shape_.schemas_per_tablespace = (kGoodFill + shape_.tables - 1) / shape_.tables;
  if (earlier) build(shape_.schemas);
}

Forecast TestBed::forecast_of(std::uint64_t schemas) const {
  Shape more = shape_;
  more.schemas = schemas - std::min(schemas, shape_.schemas);
  return forecast(more, server_.page_size());
}

double TestBed::bytes_to_build(std::uint64_t schemas) const { return forecast_of(schemas).bytes; }

double TestBed::seconds_to_build(std::uint64_t schemas) const {
  const double seconds_a_table = effort_built_ > 0 ? seconds_building_ / effort_built_
                                                   : 1 / (is_sandbox() ? kBulkCreationRate : kStockCreationRate);
  // On the user's server, the tables have to be dropped again too.
  return forecast_of(schemas).effort * seconds_a_table * (is_sandbox() ? 1 : 2);
}

void TestBed::with_server(const std::function<void(const Context&)>& work) const {
  if (!sandbox_) {
    work(context_);
    return;
  }
  sandbox_->while_running(context_.stop, spec_.folder / "dictstorm-capacity-mysqld.log",
                          [&](const std::stop_token& stop) { work(context_.with_stop(stop)); });
}

void TestBed::build(std::uint64_t schemas) {
  Shape wanted = shape_;
  wanted.schemas = schemas = std::max(schemas, shape_.schemas);
  const CreateSpec create{.shape = spec_.shape, .creation = {.connections = 4}, .sampling = {.sample_interval = 0s}};
  const TimePoint start = Clock::now();
  const double effort = forecast_of(schemas).effort;
  with_server([&](const Context& context) { checked(create_dataset(context, create, request_.resized(wanted), {})); });
  if (effort > 0) seconds_building_ += seconds_since(start);
  effort_built_ += effort;
  ServerSession session = context_.connect();
  shape_ = require_manifest(session.connection, shape_.name).shape;
}

bool TestBed::restart() {
  if (!sandbox_) return false;
  sandbox_->stop(context_.stop);
  sandbox_->start(sandbox_spec_, context_.stop);
  context_.target = sandbox_->target();
  return true;
}

Result TestBed::run(std::uint64_t schemas, Duration time) {
  RunSpec load = spec_.load;
  load.dataset = shape_.name;
  load.schemas = schemas;
  load.replay.time = time;
  Result result;
  with_server([&](const Context& context) {
    wait_for_idle_pass(context);
    result = checked(run_workload(context, load, {}));
  });
  return result;
}

void TestBed::remove_dataset() {
  if (sandbox_) return;
  if (ServerSession session = context_.connect(); !load_manifest(session.connection, shape_.name)) return;
  log_info("removing the dataset '{}'", shape_.name);
  checked(drop_dataset(context_, {.dataset = shape_.name, .sampling = {.sample_interval = 0s}}, {}));
}

}  // namespace dictstorm
