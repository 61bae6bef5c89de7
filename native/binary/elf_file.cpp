#include "binary/elf_file.h"

#include <algorithm>

namespace symscope::binary {
namespace {

/// Names can share bytes, so a small table could otherwise stand for gigabytes of text.
class NameBudget {
public:
  explicit NameBudget(Bytes table) : table_(table), leftBytes_(table.size() * 32 + kMaxNameBytes) {}

  std::string_view at(std::uint32_t offset, const char* what) {
    if (offset == 0) {
      return "";
    }
    const std::string_view name = loadString(table_, offset, what);
    if (name.size() > leftBytes_) {
      throw FormatError("the names in a string table overlap beyond reason");
    }
    leftBytes_ -= name.size();
    return name;
  }

private:
  Bytes table_;
  std::size_t leftBytes_;
};

} // namespace

bool isElf(Bytes bytes) { return asText(bytes).starts_with(ELFMAG); }

Elf64_Ehdr loadElfHeader(Bytes bytes) {
  if (!isElf(bytes)) {
    throw FormatError("the ELF signature is missing");
  }
  const auto header = load<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw FormatError("only 64-bit little-endian ELF is supported");
  }
  return header;
}

std::vector<Elf64_Shdr> loadSectionHeaders(Bytes bytes, const Elf64_Ehdr& header) {
  if (header.e_shoff == 0) {
    return {};
  }
  if (header.e_shentsize != sizeof(Elf64_Shdr)) {
    throw FormatError("the section headers have the wrong size");
  }
  const char* what = "the section table";
  const std::uint64_t count =
      header.e_shnum != 0 ? header.e_shnum : load<Elf64_Shdr>(bytes, header.e_shoff, what).sh_size;
  if (count > bytes.size() / sizeof(Elf64_Shdr)) {
    throw FormatError("the section table runs past the end of the data");
  }
  const Bytes table = slice(bytes, header.e_shoff, count * sizeof(Elf64_Shdr), what);
  std::vector<Elf64_Shdr> headers(count);
  std::copy(table.begin(), table.end(), reinterpret_cast<std::uint8_t*>(headers.data()));
  return headers;
}

ElfFile::ElfFile(Bytes bytes) : bytes_(bytes), header_(loadElfHeader(bytes)) {
  const std::vector<Elf64_Shdr> headers = loadSectionHeaders(bytes, header_);
  if (headers.empty()) {
    return;
  }
  sections_.reserve(headers.size());
  for (const Elf64_Shdr& entry : headers) {
    sections_.push_back({{}, static_cast<std::uint32_t>(sections_.size()), entry});
  }
  NameBudget names(contents(section(header_.e_shstrndx == SHN_XINDEX ? headers[0].sh_link : header_.e_shstrndx)));
  for (ElfSection& entry : sections_) {
    entry.name = names.at(entry.header.sh_name, "a section name");
  }
}

const ElfSection& ElfFile::section(std::uint64_t index) const {
  if (index >= sections_.size()) {
    throw FormatError("section " + std::to_string(index) + " is named but does not exist");
  }
  return sections_[index];
}

const ElfSection* ElfFile::findSection(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::sectionAt(std::uint64_t address) const {
  for (const ElfSection& entry : sections_) {
    const Elf64_Shdr& h = entry.header;
    if ((h.sh_flags & SHF_ALLOC) != 0 && h.sh_type != SHT_NOBITS && address >= h.sh_addr &&
        address - h.sh_addr < h.sh_size) {
      return &entry;
    }
  }
  return nullptr;
}

Bytes ElfFile::contents(const ElfSection& section) const {
  if (section.header.sh_type == SHT_NOBITS || section.header.sh_type == SHT_NULL) {
    return {};
  }
  return slice(bytes_, section.header.sh_offset, section.header.sh_size, "a section");
}

std::vector<ElfSymbol> ElfFile::symbols(std::uint32_t tableType) const {
  const auto table = std::ranges::find(sections_, tableType, [](const ElfSection& s) { return s.header.sh_type; });
  if (table == sections_.end()) {
    return {};
  }
  const auto wide = std::ranges::find_if(sections_, [&](const ElfSection& s) {
    return s.header.sh_type == SHT_SYMTAB_SHNDX && s.header.sh_link == table->index;
  });
  const Bytes wideIndices = wide == sections_.end() ? Bytes{} : contents(*wide);
  const Bytes entries = contents(*table);
  NameBudget names(contents(section(table->header.sh_link)));

  std::vector<ElfSymbol> result(entries.size() / sizeof(Elf64_Sym));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto entry = load<Elf64_Sym>(entries, i * sizeof(Elf64_Sym), "a symbol");
    std::uint32_t home = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
    if (entry.st_shndx == SHN_XINDEX) {
      home = load<std::uint32_t>(wideIndices, i * sizeof(std::uint32_t), "a symbol's section index");
    }
    result[i] = {names.at(entry.st_name, "a symbol name"),
                 entry.st_value,
                 entry.st_size,
                 home,
                 static_cast<std::uint8_t>(ELF64_ST_TYPE(entry.st_info)),
                 static_cast<std::uint8_t>(ELF64_ST_BIND(entry.st_info)),
                 entry.st_other};
  }
  return result;
}

std::vector<ElfRelocation> ElfFile::relocations(const ElfSection& section) const {
  const bool hasAddends = section.header.sh_type == SHT_RELA;
  if (!hasAddends && section.header.sh_type != SHT_REL) {
    return {};
  }
  const Bytes entries = contents(section);
  const std::size_t stride = hasAddends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  std::vector<ElfRelocation> result(entries.size() / stride);
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto entry = load<Elf64_Rel>(entries, i * stride, "a relocation");
    result[i] = {entry.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
                 static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info)), std::nullopt};
    if (hasAddends) {
      result[i].addend = load<Elf64_Rela>(entries, i * stride, "a relocation").r_addend;
    }
  }
  return result;
}

} // namespace symscope::binary
