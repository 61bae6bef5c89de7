#include "agent/link/settings.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "binary/names.h"

namespace symscope::agent {
namespace {

bool matchesAny(const std::vector<std::string>& globs, const std::vector<std::string>& spellings) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return std::ranges::any_of(spellings, [&](const std::string& name) {
      return name == glob || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
    });
  });
}

} // namespace

bool NameFilter::accepts(std::string_view elfName) const {
  if (included.empty() && excluded.empty()) {
    return true;
  }
  const std::string full = binary::displayName(elfName);
  const std::string plain = full.substr(0, full.find('<'));
  const std::vector<std::string> spellings{std::string(elfName), full, plain, plain.substr(plain.rfind(':') + 1)};
  return (included.empty() || matchesAny(included, spellings)) && !matchesAny(excluded, spellings);
}

Settings Settings::parse(std::string_view body) {
  Settings result;
  const std::map<std::string_view, std::vector<std::string>*> lists{{"cupti", &result.cuptiCandidates},
                                                                    {"kernel", &result.kernels.included},
                                                                    {"excludeKernel", &result.kernels.excluded},
                                                                    {"symbol", &result.symbols.included},
                                                                    {"excludeSymbol", &result.symbols.excluded},
                                                                    {"bufferKernel", &result.bufferKernels.included},
                                                                    {"breakBefore", &result.breaks.before.included},
                                                                    {"breakAfter", &result.breaks.after.included}};
  const std::map<std::string_view, std::uint64_t*> numbers{{"firstLaunch", &result.firstLaunch},
                                                           {"lastLaunch", &result.lastLaunch},
                                                           {"every", &result.every},
                                                           {"firstLine", &result.firstLine},
                                                           {"lastLine", &result.lastLine},
                                                           {"firstBytesLaunch", &result.firstBytesLaunch},
                                                           {"lastBytesLaunch", &result.lastBytesLaunch},
                                                           {"bufferBudgetBytes", &result.bufferBudgetBytes},
                                                           {"ringWaitMs", &result.askedRingWaitMs}};
  const std::map<std::string_view, bool*> switches{
      {"timingsOnly", &result.timingsOnly},         {"serialize", &result.serialize},
      {"compilerSymbols", &result.compilerSymbols}, {"buffers", &result.buffers},
      {"allowUnchecked", &result.allowUnchecked},   {"lockstep", &result.breaks.lockstep},
      {"symbolsOnly", &result.symbolsOnly},         {"poison", &result.poison}};
  const std::map<std::string_view, std::string*> texts{
      {"range", &result.range}, {"operation", &result.operation}, {"sourceFile", &result.sourceFile}};
  while (!body.empty()) {
    const std::string_view field = body.substr(0, body.find('\0'));
    body.remove_prefix(std::min(body.size(), field.size() + 1));
    const std::string_view key = field.substr(0, field.find('='));
    const std::string_view value = field.substr(std::min(field.size(), key.size() + 1));
    if (lists.contains(key)) {
      lists.at(key)->emplace_back(value);
    } else if (numbers.contains(key)) {
      std::from_chars(value.data(), value.data() + value.size(), *numbers.at(key));
    } else if (texts.contains(key)) {
      *texts.at(key) = value;
    } else if (switches.contains(key)) {
      *switches.at(key) = value == "1";
    }
  }
  return result;
}

} // namespace symscope::agent
