// DWARF through libdw alone. libdwfl is left out, since it may ask a debuginfod server for files.
#pragma once

#include "binary/code_model.h"
#include "binary/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <functional>
#include <memory>

namespace symscope::binary {

class DwarfFile {
public:
  /// `image` is a whole ELF file, which must outlive this and may be written to.
  explicit DwarfFile(std::span<std::uint8_t> image);

  /// Null if there is no debug information, or none that can be read.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
  [[nodiscard]] std::vector<Dwarf_Die> compileUnits() const;

private:
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, &elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, &dwarf_end};
};

// These follow a definition to its declaration, and give nothing where the information is missing or damaged.
std::string_view textOf(Dwarf_Die die, unsigned attribute);
std::string_view linkageNameOf(Dwarf_Die die);
std::optional<std::uint64_t> numberOf(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> referenceOf(Dwarf_Die die, unsigned attribute);
SourceLine sourceLineOf(Dwarf_Die die, unsigned fileAttribute = DW_AT_decl_file,
                        unsigned lineAttribute = DW_AT_decl_line);

/// `file`, joined to the folder in which the die's unit was compiled if it is relative.
std::string pathInUnit(Dwarf_Die die, const char* file);
std::vector<Dwarf_Die> childrenOf(Dwarf_Die die);
/// Depth first. `visit` says whether to go into a die.
void walk(Dwarf_Die root, const std::function<bool(Dwarf_Die)>& visit);

} // namespace symscope::binary
