// Maps of constant banks.
#pragma once

#include "binary/code_model.h"
#include "binary/machine_code.h"

namespace symscope::binary {

/// The number of a section named `.nv.constant<number>` or `.nv.constant<number>.<function>`.
std::optional<std::uint32_t> bankNumberOf(std::string_view sectionName);

/// `entries` may be in any order. What they leave out becomes padding, or literals in a bank of the compiler's.
/// `accesses` tells which literals are 8 bytes wide.
Bank mapBank(std::uint32_t number, std::uint64_t sizeBytes, Bytes contents, std::vector<BankEntry> entries,
             std::span<const BankAccess> accesses = {});

Bank mapParameterBank(const ParameterLayout& layout, std::uint64_t sizeBytes);

} // namespace symscope::binary
