#include "binary/banks.h"

#include <algorithm>
#include <charconv>

namespace symscope::binary {
namespace {

/// Sixteen times what the hardware has: an object file can overflow a bank, and is only refused when it is linked.
constexpr std::uint64_t kMaxBankBytes = std::uint64_t{1} << 20;

} // namespace

std::optional<std::uint32_t> bankNumberOf(std::string_view sectionName) {
  constexpr std::string_view kPrefix = ".nv.constant";
  std::uint32_t number = 0;
  if (!sectionName.starts_with(kPrefix) ||
      std::from_chars(sectionName.data() + kPrefix.size(), sectionName.data() + sectionName.size(), number).ec !=
          std::errc()) {
    return std::nullopt;
  }
  return number;
}

Bank mapBank(std::uint32_t number, std::uint64_t sizeBytes, Bytes contents, std::vector<BankEntry> entries,
             std::span<const BankAccess> accesses) {
  if (sizeBytes > kMaxBankBytes) {
    throw FormatError("a constant bank is larger than 1 MiB");
  }
  const bool holdsLiterals = number != kParameterBank && number != kUserBank && number != kAddressBank;
  std::vector<bool> startsWide(holdsLiterals ? sizeBytes : 0);
  for (const BankAccess& access : accesses) {
    if (access.bank == number && access.sizeBytes == 8 && access.offsetBytes < startsWide.size()) {
      startsWide[access.offsetBytes] = true;
    }
  }

  Bank bank{number, sizeBytes, contents};
  std::uint64_t at = 0;
  const auto fillUpTo = [&](std::uint64_t end) {
    while (at < end) {
      const std::uint64_t size = holdsLiterals ? std::min<std::uint64_t>(startsWide[at] ? 8 : 4, end - at) : end - at;
      bank.entries.push_back({holdsLiterals ? "literal" : "padding", at, size});
      at += size;
    }
  };
  std::ranges::sort(entries, {}, &BankEntry::offsetBytes);
  for (BankEntry& entry : entries) {
    if (entry.offsetBytes >= at && entry.offsetBytes <= sizeBytes && entry.sizeBytes <= sizeBytes - entry.offsetBytes) {
      fillUpTo(entry.offsetBytes);
      at += entry.sizeBytes;
      bank.entries.push_back(std::move(entry));
    }
  }
  fillUpTo(sizeBytes);
  return bank;
}

Bank mapParameterBank(const ParameterLayout& layout, std::uint64_t sizeBytes) {
  const std::uint64_t first = layout.parameters.empty() ? sizeBytes : layout.bankOffsetBytes;
  std::vector<BankEntry> entries;
  if (first > 0) {
    entries.push_back({"reserved", 0, first});
  }
  for (std::size_t i = 0; i < layout.parameters.size(); ++i) {
    entries.push_back({"parameter", first + layout.parameters[i].offsetBytes, layout.parameters[i].sizeBytes, "", i});
  }
  return mapBank(kParameterBank, sizeBytes, {}, std::move(entries));
}

} // namespace symscope::binary
