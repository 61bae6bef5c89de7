// The command lines of the test programs: `--name value` pairs and plain words.
#pragma once

#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace symscope::test {

class Arguments {
public:
  Arguments(std::span<char*> given, const std::set<std::string>& names) {
    for (std::size_t at = 1; at < given.size(); ++at) {
      const std::string word = given[at];
      if (!word.starts_with("--")) {
        words.push_back(word);
      } else if (names.contains(word.substr(2)) && at + 1 < given.size()) {
        values_[word.substr(2)] = given[++at];
      } else {
        throw std::invalid_argument(word + " is unknown, or lacks its value");
      }
    }
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    return values_.contains(name) ? values_.at(name) : "";
  }
  [[nodiscard]] double number(const std::string& name, double fallback) const {
    return values_.contains(name) ? std::stod(values_.at(name)) : fallback;
  }

  std::vector<std::string> words;

private:
  std::map<std::string, std::string> values_;
};

} // namespace symscope::test
