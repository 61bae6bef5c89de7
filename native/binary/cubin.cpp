#include "binary/cubin.h"

#include "binary/names.h"

#include <algorithm>

namespace symscope::binary {
namespace {

constexpr std::uint8_t kRelocatableObjectType = 13;
constexpr std::uint8_t kManagedFlag = 0x04;
constexpr std::uint8_t kKernelFlag = 0x10;
constexpr std::string_view kInfoPrefix = ".nv.info.";

// Relocatable cubins give these their own section types, which take no room in the file, like SHT_NOBITS.
constexpr std::uint32_t kGlobalSectionType = SHT_LOPROC + 7;
constexpr std::uint32_t kLocalSectionType = SHT_LOPROC + 9;
constexpr std::uint32_t kSharedSectionType = SHT_LOPROC + 10;
constexpr std::uint32_t kReservedSharedSectionType = SHT_LOPROC + 0x15;

struct InfoHeader {
  std::uint8_t format;
  std::uint8_t attribute;
  std::uint16_t valueOrLength;
};
constexpr std::uint8_t kSizedFormat = 4;
constexpr std::uint8_t kParameterBank = 0x0a;
constexpr std::uint8_t kParameter = 0x17;
constexpr std::uint8_t kLargeParameter = 0x45;

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal;
  std::uint16_t offsetBytes;
  std::uint32_t sizeAndFlags;
};

bool takesRoom(const Elf64_Shdr& header) {
  const std::uint32_t type = header.sh_type;
  return type != SHT_NULL && type != SHT_NOBITS && type != kGlobalSectionType && type != kLocalSectionType &&
         type != kSharedSectionType && type != kReservedSharedSectionType;
}

std::optional<Space> spaceOf(const ElfSymbol& symbol, std::string_view section) {
  if (section == ".nv.constant3") {
    return Space::Constant;
  }
  if (section == ".nv.global" || section == ".nv.global.init") {
    return (symbol.other & kManagedFlag) != 0 ? Space::Managed : Space::Global;
  }
  return std::nullopt;
}

} // namespace

const char* spaceName(Space space) {
  if (space == Space::Constant) {
    return "constant";
  }
  return space == Space::Global ? "global" : "managed";
}

bool isCubin(Bytes bytes) {
  constexpr std::size_t kAt = offsetof(Elf64_Ehdr, e_machine);
  return isElf(bytes) && fits(bytes, kAt, 2) && load<std::uint16_t>(bytes, kAt, "the ELF header") == EM_CUDA;
}

std::optional<std::size_t> cubinSizeBytes(Bytes bytes) noexcept {
  try {
    if (!isCubin(bytes)) {
      return std::nullopt;
    }
    const Elf64_Ehdr header = loadElfHeader(bytes);
    const std::vector<Elf64_Shdr> sections = loadSectionHeaders(bytes, header);
    std::size_t end = 0;
    const auto cover = [&](std::uint64_t offset, std::uint64_t sizeBytes) {
      end = std::max(end, offset + slice(bytes, offset, sizeBytes, "the cubin").size());
    };
    cover(header.e_shoff, sections.size() * sizeof(Elf64_Shdr));
    cover(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
    for (const Elf64_Shdr& section : sections) {
      if (takesRoom(section)) {
        cover(section.sh_offset, section.sh_size);
      }
    }
    return sections.empty() ? std::nullopt : std::optional(end);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

Cubin::Cubin(Bytes bytes) : elf_(bytes), symbols_(elf_.symbols()) {
  if (!isCubin(bytes)) {
    throw FormatError("the ELF file is not for an NVIDIA GPU");
  }
  if (elf_.sections().empty()) {
    throw FormatError("the cubin has no sections");
  }
  for (const ElfSection& section : elf_.sections()) {
    if (section.name.starts_with(kInfoPrefix)) {
      infoSections_.emplace(section.name.substr(kInfoPrefix.size()), section.index);
    }
  }
}

std::uint32_t Cubin::sm() const {
  const Elf64_Ehdr& header = elf_.header();
  return (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xffU;
}

Bytes Cubin::contents(const ElfSection& section) const {
  return takesRoom(section.header) ? elf_.contents(section) : Bytes{};
}

std::vector<CubinVariable> Cubin::variables() const {
  std::vector<CubinVariable> result;
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfSymbol& symbol = symbols_[index];
    if ((symbol.type != STT_OBJECT && symbol.type != kRelocatableObjectType) || symbol.sizeBytes == 0) {
      continue;
    }
    const ElfSection& section = elf_.section(symbol.section);
    const std::optional<Space> space = spaceOf(symbol, section.name);
    if (!space) {
      continue;
    }
    if (symbol.value > section.header.sh_size || symbol.sizeBytes > section.header.sh_size - symbol.value) {
      throw FormatError("a variable runs past the end of its section");
    }
    result.push_back({symbol.name, *space, symbol.sizeBytes, isCompilerSymbol(symbol.name, symbol.sizeBytes), index,
                      symbol.section, symbol.value});
  }
  return result;
}

std::vector<CubinKernel> Cubin::kernels() const {
  std::vector<CubinKernel> result;
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfSymbol& symbol = symbols_[index];
    if (symbol.type == STT_FUNC && (symbol.other & kKernelFlag) != 0 && symbol.section != 0) {
      result.push_back({symbol.name, index, symbol.section});
    }
  }
  return result;
}

ParameterLayout Cubin::parameters(std::string_view kernelName) const {
  const auto found = infoSections_.find(kernelName);
  const Bytes info = found == infoSections_.end() ? Bytes{} : contents(elf_.section(found->second));
  const char* what = "a kernel attribute";
  ParameterLayout layout;
  for (std::size_t at = 0; at < info.size();) {
    const auto header = load<InfoHeader>(info, at, what);
    at += sizeof(InfoHeader);
    if (header.format != kSizedFormat) {
      continue;
    }
    const Bytes value = slice(info, at, header.valueOrLength, what);
    at += value.size();
    if (header.attribute == kParameterBank) {
      layout.bankOffsetBytes = load<std::uint16_t>(value, 4, what);
    } else if (header.attribute == kParameter || header.attribute == kLargeParameter) {
      const auto record = load<ParameterRecord>(value, 0, what);
      const std::uint32_t sizeBytes =
          header.attribute == kParameter ? record.sizeAndFlags >> 18 : record.sizeAndFlags & 0xffffU;
      layout.parameters.push_back({record.offsetBytes, sizeBytes});
    }
  }
  std::ranges::sort(layout.parameters, {}, &KernelParameter::offsetBytes);
  return layout;
}

} // namespace symscope::binary
