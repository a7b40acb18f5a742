#include "dictstorm/base/units.h"
#include "report/parts.h"

namespace dictstorm {
namespace {

Section shapes_section(Text title, std::vector<ShapeTotals> shapes, auto ShapeTotals::* figure) {
  constexpr std::size_t kMostListed = 5;
  Section section{.title = std::move(title),
                  .table = {.header = {"statement", "answered", "cold opens", "latency in all", "max"}}};
  std::ranges::stable_sort(shapes, std::greater(), figure);
  for (const ShapeTotals& shape : shapes) {
    if (shape.*figure == 0 || section.table.rows.size() == kMostListed) break;
    section.add_row({shortened_name(shape.sql), format_count(shape.operations), format_count(shape.cold_opens),
                     format_seconds(shape.total_s), format_seconds(shape.max_s)});
  }
  return section;
}

}  // namespace

Sections log_sections(const Result& result) {
  if (!result.load.log) return {};
  const LogTotals& log = *result.load.log;
  Section cold =
      shapes_section("Statements that opened the most cold tables (an estimate)", log.shapes, &ShapeTotals::cold_opens);
  if (!cold.empty())
    cold.paragraphs.emplace_back(
        "A cold open is of a table that is not in the server's cache. Each one lengthens the next stall.");
  Section skipped{.title = "Not sent", .table = {.header = {"because", "statements"}}};
  for (const auto& [reason, count] : log.skipped) skipped.add_row({reason, format_count(count)});
  Section errors{.title = "Errors", .table = {.header = {"code", "statements", "the first"}}};
  for (const ErrorCount& error : result.load.errors)
    errors.add_row({std::to_string(error.code), format_count(error.count), error.message});
  return {cold, shapes_section("Statements that waited longest", log.shapes, &ShapeTotals::total_s), skipped, errors};
}

}  // namespace dictstorm
