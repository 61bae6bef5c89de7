// Splits PTX into words, strings and single punctuation marks.
#pragma once

#include "binary/bytes.h"

#include <algorithm>

namespace symscope::binary {

class PtxLexer {
public:
  explicit PtxLexer(std::string_view text) : text_(text.substr(0, text.find('\0'))) {
    at_ = text_.starts_with("\xef\xbb\xbf") ? 3 : 0;
    advance();
  }

  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }

  std::string_view next() {
    const std::string_view token = token_;
    if (token.empty()) {
      fail("the text ends too early");
    }
    advance();
    return token;
  }

  bool accept(std::string_view token) { return token_ == token && !next().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) {
      fail("expected " + std::string(token));
    }
  }

  /// Drops the rest of the current token's line.
  void skipLine() {
    at_ = std::min(text_.find('\n', at_), text_.size());
    advance();
  }

  [[noreturn]] void fail(const std::string& problem) const {
    const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
    throw FormatError("line " + std::to_string(line) + " of the PTX: " + problem);
  }

private:
  static bool isWordChar(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
           c == '%';
  }

  void skipPast(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  void skipSpaceAndComments() {
    while (at_ < text_.size()) {
      if (static_cast<unsigned char>(text_[at_]) <= ' ') {
        ++at_;
      } else if (text_[at_] == '/' && text_.substr(at_).starts_with("//")) {
        skipPast("\n", at_);
      } else if (text_[at_] == '/' && text_.substr(at_).starts_with("/*")) {
        skipPast("*/", at_ + 2);
      } else {
        return;
      }
    }
  }

  void advance() {
    skipSpaceAndComments();
    const std::size_t start = at_;
    if (at_ < text_.size()) {
      const char first = text_[at_++];
      const bool isNumber = first >= '0' && first <= '9';
      if (first == '"') {
        skipPast("\"", at_);
      } else if (first == '.' || isWordChar(first)) {
        // A directive ends at the next dot. An instruction keeps its modifiers, and a number its fraction and exponent.
        while (at_ < text_.size() &&
               (isWordChar(text_[at_]) || (text_[at_] == '.' && first != '.') || (isNumber && isExponentSign(start)))) {
          ++at_;
        }
      }
    }
    token_ = text_.substr(start, at_ - start);
  }

  [[nodiscard]] bool isExponentSign(std::size_t start) const {
    return (text_[at_] == '-' || text_[at_] == '+') && (text_[at_ - 1] | 0x20) == 'e' &&
           text_.substr(start, std::min<std::size_t>(at_ - start, 32)).find_first_of("xXfFdD") ==
               std::string_view::npos;
  }

  std::string_view text_;
  std::string_view token_;
  std::size_t at_ = 0;
};

} // namespace symscope::binary
