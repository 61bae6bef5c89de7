// What a cubin declares: its architecture, variables and kernels. Needs no library, so the agent can link it.
#pragma once

#include "binary/elf_file.h"

#include <unordered_map>

namespace symscope::binary {

enum class Space : std::uint8_t { Constant, Global, Managed };

/// `constant`, `global` or `managed`.
const char* spaceName(Space space);

struct CubinVariable {
  /// The ELF name, which `cuModuleGetGlobal` takes. `data()` is a C string.
  std::string_view name;
  Space space;
  std::uint64_t sizeBytes;
  /// A compiler's or library's symbol, not the user's.
  bool hidden;
  std::uint32_t symbolIndex;
  std::uint32_t section;
  /// In its section: for a constant, in the bank.
  std::uint64_t offsetBytes;
};

struct KernelParameter {
  /// From the first parameter.
  std::uint32_t offsetBytes;
  std::uint32_t sizeBytes;
};

struct CubinKernel {
  std::string_view name;
  std::uint32_t symbolIndex;
  std::uint32_t section;
};

struct ParameterLayout {
  /// Where the first parameter lies in bank 0; 0 for a kernel that has none.
  std::uint32_t bankOffsetBytes = 0;
  std::vector<KernelParameter> parameters;
};

/// ELF for an NVIDIA GPU. Reads the first 20 bytes.
bool isCubin(Bytes bytes);

/// The size of the cubin that starts `bytes`, which may go on past its end. Reads only the headers, so for memory that
/// is known to hold a whole cubin, any upper bound will do as the span's size. Nothing if it is no whole cubin.
std::optional<std::size_t> cubinSizeBytes(Bytes bytes) noexcept;

/// Views into `bytes`, which must outlive it. Every member throws FormatError on damaged input.
/// The time taken depends on the number of sections and symbols, not on the size of the code.
class Cubin {
public:
  explicit Cubin(Bytes bytes);

  /// 90 for sm_90.
  [[nodiscard]] std::uint32_t sm() const;
  /// Not linked yet: the product of `-rdc` before `nvlink`.
  [[nodiscard]] bool relocatable() const { return elf_.header().e_type == ET_REL; }
  /// Those defined here with a size, in symbol table order.
  [[nodiscard]] std::vector<CubinVariable> variables() const;
  [[nodiscard]] std::vector<CubinKernel> kernels() const;
  [[nodiscard]] ParameterLayout parameters(std::string_view kernelName) const;
  /// Empty for a section that is all zeros and takes no room in the file.
  [[nodiscard]] Bytes contents(const ElfSection& section) const;

  [[nodiscard]] const ElfFile& elf() const { return elf_; }
  [[nodiscard]] const std::vector<ElfSymbol>& symbols() const { return symbols_; }

private:
  ElfFile elf_;
  std::vector<ElfSymbol> symbols_;
  std::unordered_map<std::string_view, std::uint32_t> infoSections_;
};

} // namespace symscope::binary
