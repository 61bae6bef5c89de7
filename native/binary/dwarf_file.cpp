#include "binary/dwarf_file.h"

#include <gelf.h>

namespace symscope::binary {
namespace {

/// In an object file, DWARF's offsets and addresses are left for the linker to fill in.
void relocateDebugSections(Elf* elf, const ElfFile& file) {
  const std::vector<ElfSymbol> symbols = file.symbols();
  for (const ElfSection& section : file.sections()) {
    Elf_Scn* target = section.name.starts_with(".rela.debug_") ? elf_getscn(elf, section.header.sh_info) : nullptr;
    if (target == nullptr) {
      continue;
    }
    if ((file.section(section.header.sh_info).header.sh_flags & SHF_COMPRESSED) != 0 &&
        elf_compress(target, 0, 0) < 0) {
      continue;
    }
    const Elf_Data* data = elf_getdata(target, nullptr);
    if (data == nullptr || data->d_buf == nullptr) {
      continue;
    }
    auto* contents = static_cast<std::uint8_t*>(data->d_buf);
    for (const ElfRelocation& relocation : file.relocations(section)) {
      const std::size_t sizeBytes = relocation.type == R_X86_64_64 ? 8 : 4;
      if ((relocation.type == R_X86_64_64 || relocation.type == R_X86_64_32) && relocation.symbol < symbols.size() &&
          fits({contents, data->d_size}, relocation.offset, sizeBytes)) {
        const ElfSymbol& symbol = symbols[relocation.symbol];
        const bool isLoaded = (file.section(symbol.section).header.sh_flags & SHF_ALLOC) != 0;
        const std::uint64_t value =
            (isLoaded ? objectSectionAddress(symbol.section) : 0) + symbol.value + relocation.addend.value_or(0);
        std::memcpy(contents + relocation.offset, &value, sizeBytes);
      }
    }
  }
}

void walkToDepth(Dwarf_Die parent, const std::function<bool(Dwarf_Die)>& visit, int depthLeft, Dwarf_Off& furthest) {
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
    // A damaged sibling link could lead back over what was visited.
    if (dwarf_dieoffset(&die) <= furthest) {
      return;
    }
    furthest = dwarf_dieoffset(&die);
    if (visit(die) && depthLeft > 0) {
      walkToDepth(die, visit, depthLeft - 1, furthest);
    }
  }
}

} // namespace

DwarfFile::DwarfFile(std::span<std::uint8_t> image) {
  static const bool ready = elf_version(EV_CURRENT) != EV_NONE;
  elf_.reset(ready ? elf_memory(reinterpret_cast<char*>(image.data()), image.size()) : nullptr);
  if (!elf_) {
    return;
  }
  try {
    const ElfFile file(image);
    if (file.header().e_type == ET_REL && file.header().e_machine == EM_X86_64) {
      relocateDebugSections(elf_.get(), file);
    }
  } catch (const FormatError&) {
    return;
  }
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

std::vector<Dwarf_Die> DwarfFile::compileUnits() const {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die die;
  Dwarf_Die split;
  while (dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, &type, &die, &split) == 0) {
    if (type == DW_UT_compile || type == DW_UT_skeleton) {
      units.push_back(type == DW_UT_skeleton && split.addr != nullptr ? split : die);
    }
  }
  return units;
}

std::string_view textOf(Dwarf_Die die, unsigned attribute) {
  constexpr std::size_t kMaxTextBytes = 16'000;
  Dwarf_Attribute found;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &found));
  return text == nullptr ? "" : std::string_view(text, strnlen(text, kMaxTextBytes));
}

std::string_view linkageNameOf(Dwarf_Die die) {
  const std::string_view name = textOf(die, DW_AT_linkage_name);
  return name.empty() ? textOf(die, DW_AT_MIPS_linkage_name) : name;
}

std::optional<std::uint64_t> numberOf(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &number) == 0 ? std::optional(number)
                                                                                      : std::nullopt;
}

std::optional<Dwarf_Die> referenceOf(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Die target;
  return dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &found), &target) != nullptr ? std::optional(target)
                                                                                              : std::nullopt;
}

std::string pathInUnit(Dwarf_Die die, const char* file) {
  Dwarf_Die unit;
  if (file == nullptr || file[0] == '/' || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr) {
    return file == nullptr ? "" : file;
  }
  const std::string folder(textOf(unit, DW_AT_comp_dir));
  // libdw has joined them already for a file in that very folder.
  return folder.empty() || std::string_view(file).starts_with(folder + '/') ? file : folder + '/' + file;
}

SourceLine sourceLineOf(Dwarf_Die die, unsigned fileAttribute, unsigned lineAttribute) {
  Dwarf_Attribute found;
  Dwarf_Word fileIndex = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, fileAttribute, &found), &fileIndex) != 0 ||
      dwarf_cu_die(found.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return {pathInUnit(unit, dwarf_filesrc(files, fileIndex, nullptr, nullptr)),
          static_cast<int>(numberOf(die, lineAttribute).value_or(0) & INT32_MAX)};
}

std::vector<Dwarf_Die> childrenOf(Dwarf_Die die) {
  std::vector<Dwarf_Die> children;
  walk(die, [&](Dwarf_Die child) {
    children.push_back(child);
    return false;
  });
  return children;
}

void walk(Dwarf_Die root, const std::function<bool(Dwarf_Die)>& visit) {
  constexpr int kMaxDepth = 200;
  Dwarf_Off furthest = 0;
  walkToDepth(root, visit, kMaxDepth, furthest);
}

} // namespace symscope::binary
