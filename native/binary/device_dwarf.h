// The debug information that -G puts in a cubin.
#pragma once

#include "binary/type_table.h"

namespace symscope::binary {

/// Must outlive the table that it adds to.
class DeviceDwarf {
public:
  explicit DeviceDwarf(Bytes cubin);

  /// Gives a type to each visible symbol that has none of its own size, and names to kernels' parameters.
  void complete(CodeModel& model, Depth depth, TypeTable& types) const;

private:
  [[nodiscard]] std::optional<Dwarf_Die> find(const std::string& elfName) const;

  std::vector<std::uint8_t> image_;
  std::optional<DwarfFile> file_;
  std::unordered_map<std::string_view, Dwarf_Die> byName_;
};

} // namespace symscope::binary
