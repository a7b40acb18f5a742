#include "dictstorm/measure/recorder.h"

namespace dictstorm {

void Tally::add(const Tally& other) {
  for (std::size_t kind = 0; kind < parts.size(); ++kind) {
    parts[kind].latency.add(other.parts[kind].latency);
    parts[kind].unanswered.add(other.parts[kind].unanswered);
    parts[kind].operations += other.parts[kind].operations;
    parts[kind].errors += other.parts[kind].errors;
    parts[kind].rows_changed += other.parts[kind].rows_changed;
  }
  service.add(other.service);
  for (const ErrorCount& error : other.errors) add_errors(errors, error);
}

void Tally::reset() {
  for (Part& part : parts) {
    part.latency.reset();
    part.unanswered.reset();
    part.operations = part.errors = part.rows_changed = 0;
  }
  service.reset();
  errors.clear();
}

void Recorder::record(const Completion& completion) {
  const std::scoped_lock lock(mutex_);
  Tally::Part& part = tally_.parts[completion.kind];
  part.latency.record(completion.latency);
  part.operations += completion.operations;
  part.rows_changed += completion.rows_changed;
  if (completion.service) tally_.service.record(*completion.service);
}

void Recorder::record_error(std::size_t kind, unsigned code, const std::string& message) {
  const std::scoped_lock lock(mutex_);
  ++tally_.parts[kind].errors;
  add_errors(tally_.errors, {code, 1, message});
}

void Recorder::record_unanswered(std::size_t kind, Duration least, std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  tally_.parts[kind].unanswered.record_many(least, count);
}

void Recorder::swap(Tally& empty) {
  const std::scoped_lock lock(mutex_);
  std::swap(tally_, empty);
}

}  // namespace dictstorm
