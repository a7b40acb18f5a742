#pragma once

#include <string>
#include <vector>

#include "dictstorm/report/document.h"
#include "dictstorm/report/junit.h"
#include "dictstorm/report/verdict.h"

// The pieces that a page is put together from. Each returns HTML, and escapes the text that it is given.

namespace dictstorm {

std::string element(std::string_view tag, std::string_view text, std::string_view css_class = {});
std::string folded(std::string_view title, std::string_view html, std::string_view css_class = {});
std::string sections(const Document& document);

/// The first sentence is the headline.
std::string banner(const std::vector<std::string>& sentences, Tone tone);

/// Text in a box, with a button that copies it.
std::string copyable(std::string_view text);

/// The charts of `data`, which is from charts.h, with their controls.
std::string timeline(std::string_view title, std::string_view hint, std::string_view data);

/// The few figures that answer the result's question.
std::string tiles(const Result& result);

/// Everything about one result. `number` tells it from the others on its page.
std::string article(const Result& result, std::size_t number);

}  // namespace dictstorm
