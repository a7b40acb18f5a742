#pragma once

#include "dictstorm/commands/measurement.h"
#include "dictstorm/commands/shape_spec.h"
#include "dictstorm/dataset/creation.h"

namespace dictstorm {

struct CreateSpec {
  ShapeSpec shape;
  CreationSpec creation;
  Duration reconnect_timeout = 5min;
  std::optional<Duration> max_lag;
  SamplingSpec sampling;
};

Options create_options(CreateSpec& spec);
Option reconnect_option(Duration& timeout);

Measured create_dataset(const Context& context, CreateSpec spec);

/// The short form of `plan`, before `create` starts.
void log_preflight(const Shape& shape, const ServerInfo& server);

}  // namespace dictstorm
