#include "dictstorm/probe/status_parser.h"

#include <algorithm>

#include "status_reader.h"

namespace dictstorm {

SavedSnapshot parse_status(std::string_view text) {
  StatusReader reader(1);
  bool ended = false;
  for (const std::string_view line : split(text, '\n')) {
    reader.read(line);
    ended = ended || contains(line, kFooter);
  }
  return reader.finish(ended);
}

std::string without_clients_text(std::string_view status) {
  std::size_t from = status.size();
  for (const char* title : {"-\nLATEST FOREIGN KEY ERROR\n", "-\nLATEST DETECTED DEADLOCK\n", "-\nTRANSACTIONS\n"})
    from = std::min(from, status.find(title));
  if (from == status.size()) return std::string(status);
  // A statement can quote a title too. The server's own is the last, but only in a text that was not cut short.
  const std::size_t to = trim(status).ends_with("END OF INNODB MONITOR OUTPUT\n============================")
                             ? status.rfind("\n--------\nFILE I/O\n")
                             : status.npos;
  return fmt::format("{}\n... dictstorm left out the sections that quote clients' statements ...{}",
                     status.substr(0, from + 1), to != status.npos && to > from ? status.substr(to) : "\n");
}

}  // namespace dictstorm
