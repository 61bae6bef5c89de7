// A host file's symbol table. nvcc gives each device symbol and kernel a stand-in of the same name there.
#pragma once

#include "binary/elf_file.h"

#include <unordered_map>

namespace symscope::binary {

/// The local symbols that one compiled source file added.
struct HostUnit {
  /// Of the file that the host compiler was given: `tmpxft_00001e9f_00000000-6_solver.cudafe1.cpp`.
  std::string_view generatedName;
  std::size_t firstSymbol;
  std::size_t endSymbol;
  /// nvcc's id for it, under `-rdc`.
  std::string_view id;
  /// The address of the function that registers its fatbin, which leads to its debug information.
  std::optional<std::uint64_t> registration;
  /// Filled when first needed.
  std::unordered_map<std::string, std::size_t> byDemangledName;

  /// `solver`. Empty if the name is not one of nvcc's.
  [[nodiscard]] std::string_view stem() const;
};

/// Values are link-time addresses; in an object file, as `objectSectionAddress` places its sections.
class HostSymbols {
public:
  /// `symbols` may be from a separate debug file. `image` has the contents.
  HostSymbols(std::vector<ElfSymbol> symbols, const ElfFile& image);

  /// The unit that holds the fatbin at this address. Null for a linked one, which has code of many.
  HostUnit* unitOfFatbin(std::uint64_t address);
  /// The unit that an internal device name says it is from, under `-rdc`.
  HostUnit* unitOfName(std::string_view deviceName);
  /// The unit that was compiled with `-rdc`, if there is just one.
  [[nodiscard]] const HostUnit* onlyLinkedUnit() const;
  /// In `unit` first, if that is known. Null rather than one of several.
  const ElfSymbol* standIn(std::string_view deviceName, std::uint8_t type, HostUnit* unit);
  /// The variable or function that covers this address.
  const ElfSymbol* at(std::uint64_t address);

private:
  void indexNames(HostUnit& unit) const;

  std::vector<ElfSymbol> symbols_;
  std::vector<HostUnit> units_;
  std::unordered_map<std::uint64_t, std::size_t> unitByFatbin_;
  /// Under `-rdc`, what is in an anonymous namespace is listed apart from its unit, with the id of that in its name.
  std::unordered_multimap<std::string_view, std::size_t> anonymousByUnitId_;
  /// Filled when first needed.
  std::unordered_multimap<std::string_view, std::size_t> byName_;
  std::vector<std::size_t> byAddress_;
};

} // namespace symscope::binary
