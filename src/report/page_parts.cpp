#include "page_parts.h"

#include <algorithm>

#include "dictstorm/report/summary.h"
#include "report/page_parts.h"

namespace dictstorm {

std::string element(std::string_view tag, std::string_view text, std::string_view css_class) {
  return fmt::format("<{0}{2}>{1}</{0}>\n", tag, escape_markup(text),
                     css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class));
}

std::string folded(std::string_view title, std::string_view html, std::string_view css_class) {
  return fmt::format("<details class=\"{}\">{}{}</details>\n", css_class, element("summary", title), html);
}

std::string sections(const Document& document) {
  std::string html;
  for (const Section& section : without_empty(document)) html += to_html(section);
  return html;
}

std::string copyable(std::string_view text) {
  return "<div class=\"copyable\">" + element("pre", text) +
         "<button type=\"button\" class=\"copy\">Copy</button></div>\n";
}

std::string banner(const std::vector<std::string>& sentences, Tone tone) {
  constexpr std::string_view kCure = "Cure: SET ";
  if (sentences.empty()) return "";
  std::string html =
      fmt::format("<header class=\"{}\">\n", names_of(tone)[tone]) + "<h1>" + prose_html(sentences.front()) + "</h1>\n";
  for (std::string_view sentence : std::span(sentences).subspan(1)) {
    if (const std::size_t end = sentence.find(';'); sentence.starts_with(kCure) && end != sentence.npos) {
      html += element("p", "The cure is one setting:", "lead") +
              copyable(text_after(sentence.substr(0, end + 1), "Cure: ").value_or(""));
      sentence = trim(sentence.substr(end + 1));
    }
    const bool starts_with_a_cause =
        std::ranges::count(names_of(Cause{}).names, sentence.substr(0, sentence.find(' '))) > 0;
    html += fmt::format("<p>{}{}</p>\n", starts_with_a_cause ? "Cause: " : "", prose_html(sentence));
  }
  return html + "</header>\n";
}

std::string timeline(std::string_view title, std::string_view hint, std::string_view data) {
  return fmt::format(R"(<section class="timeline">
{}<noscript><p class="note">The charts need JavaScript, which is turned off here. Everything else on this page works without it.</p></noscript>
<div class="controls" role="toolbar" aria-label="Zoom">
<button type="button" data-action="in">Zoom in</button><button type="button" data-action="out">Zoom out</button>
<button type="button" data-action="earlier" aria-label="Earlier">←</button><button type="button" data-action="later" aria-label="Later">→</button>
<button type="button" data-action="reset">Reset</button><output></output>
</div>
<p class="hint needs-script">{}Drag across a chart to zoom them all. The keys are + − ← → and 0.</p>
<div class="charts"></div>
<script type="application/json">{}</script>
</section>
)",
                     element("h2", title), escape_markup(hint), data);
}

}  // namespace dictstorm
