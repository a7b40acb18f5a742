#pragma once

#include "dictstorm/commands/measurement.h"

namespace dictstorm {

struct DropSpec {
  std::string dataset = "storm";
  std::uint64_t connections = 8;
  std::uint64_t batch = 20;
  Duration reconnect_timeout = 5min;
  std::optional<Duration> max_lag;
  SamplingSpec sampling;
};

Options drop_options(DropSpec& spec);

/// `confirm` is asked, with a description of the dataset, once the drop is known to be possible; it throws to refuse.
Measured drop_dataset(const Context& context, const DropSpec& spec,
                      const std::function<void(const std::string&)>& confirm = {});

}  // namespace dictstorm
