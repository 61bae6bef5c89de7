// Looks up a host file's debug information by link-time address.
#pragma once

#include "binary/dwarf_file.h"

namespace symscope::binary {

struct Frame {
  std::string function;
  SourceLine source;
};

class HostDwarf {
public:
  explicit HostDwarf(std::span<std::uint8_t> image) : file_(image) {}

  [[nodiscard]] bool present() const { return file_.dwarf() != nullptr; }
  /// The variable or function that starts there, if it is from a file that nvcc compiled.
  std::optional<Dwarf_Die> standInAt(std::uint64_t address);
  /// The path of the source file `<stem>.<extension>` that the die's unit was generated from. Empty if unknown.
  static std::string unitSourceOf(Dwarf_Die die, std::string_view stem);
  /// The function that holds an instruction, after those that were inlined into it there. Empty if unknown.
  std::vector<Frame> framesAt(std::uint64_t address);

private:
  struct CodeRange {
    std::uint64_t start;
    std::uint64_t end;
    Dwarf_Die die;
  };

  static void addRanges(Dwarf_Die die, std::vector<CodeRange>& ranges);
  static std::optional<Dwarf_Die> covering(const std::vector<CodeRange>& ranges, std::uint64_t address);
  const std::vector<CodeRange>& functionsOf(Dwarf_Die unit);

  DwarfFile file_;
  // Each is filled when first needed.
  std::optional<std::unordered_map<std::uint64_t, Dwarf_Die>> standIns_;
  std::optional<std::vector<CodeRange>> units_;
  std::unordered_map<const void*, std::vector<CodeRange>> functionsByUnit_;
};

} // namespace symscope::binary
