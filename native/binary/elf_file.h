// A reader for little-endian ELF64 held in memory. It needs no library, so the agent can use it inside the target.
#pragma once

#include "binary/bytes.h"

#include <elf.h>
#include <optional>
#include <vector>

namespace symscope::binary {

struct ElfSection {
  std::string_view name;
  std::uint32_t index;
  Elf64_Shdr header;
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t value;
  std::uint64_t sizeBytes;
  /// A section index, also past 0xff00; 0 for a symbol in no section (undefined, absolute or common).
  std::uint32_t section;
  std::uint8_t type;
  std::uint8_t binding;
  std::uint8_t other;
};

struct ElfRelocation {
  std::uint64_t offset;
  std::uint32_t type;
  std::uint32_t symbol;
  /// Absent in a REL section, where the relocated field holds it.
  std::optional<std::int64_t> addend;
};

bool isElf(Bytes bytes);

/// An object file's sections all start at 0, so each is given an address range of its own.
inline std::uint64_t objectSectionAddress(std::uint32_t section) { return std::uint64_t{section} << 40; }

/// Views into `bytes`, which must outlive it. Every member throws FormatError on damaged input.
class ElfFile {
public:
  explicit ElfFile(Bytes bytes);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
  [[nodiscard]] const ElfSection& section(std::uint64_t index) const;
  [[nodiscard]] const ElfSection* findSection(std::string_view name) const;
  /// The section whose file contents are loaded at this link-time address.
  [[nodiscard]] const ElfSection* sectionAt(std::uint64_t address) const;
  /// Empty for a section that takes no room in the file.
  [[nodiscard]] Bytes contents(const ElfSection& section) const;
  /// The first table of that type (SHT_SYMTAB or SHT_DYNSYM), by symbol index. Empty if there is none.
  [[nodiscard]] std::vector<ElfSymbol> symbols(std::uint32_t tableType = SHT_SYMTAB) const;
  /// Empty unless the section is of type SHT_REL or SHT_RELA.
  [[nodiscard]] std::vector<ElfRelocation> relocations(const ElfSection& section) const;

private:
  Bytes bytes_;
  Elf64_Ehdr header_;
  std::vector<ElfSection> sections_;
};

/// The ELF header, once it is known to be little-endian ELF64.
Elf64_Ehdr loadElfHeader(Bytes bytes);

/// The section headers, without reading any section.
std::vector<Elf64_Shdr> loadSectionHeaders(Bytes bytes, const Elf64_Ehdr& header);

} // namespace symscope::binary
