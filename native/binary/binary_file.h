// The questions that JavaScript asks of a file. electron/core/binary/native.ts declares the answers.
#pragma once

#include "binary/code_json.h"
#include "binary/fatbin.h"
#include "binary/mapped_file.h"

#include <memory>

namespace symscope::binary {

class HostImage;

/// One cubin or PTX text, in full.
Answer describeCode(Bytes code);

/// A module as a running program had it.
struct LoadedModule {
  /// Of its fatbin, or of the wrapper that points to that.
  std::optional<std::uint64_t> codeAddress;
  std::uint32_t sm = 0;
  std::uint64_t cubinSizeBytes = 0;
  /// The symbols and kernels that are asked about. Without `codeAddress`, all of its symbols.
  CodeModel model;
};

/// An executable, shared library, object file, cubin, fatbin or PTX file. Each part is read when it is first needed.
/// For one thread at a time. Every member throws FormatError on bad input.
class BinaryFile {
public:
  BinaryFile(std::string path, std::vector<std::string> debugRoots);
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;
  ~BinaryFile();

  /// Every fatbin's architectures and, if `withSymbols`, its symbols.
  Answer listModules(bool withSymbols);
  /// An empty `architecture` picks the listed one.
  Answer describeModule(std::size_t index, std::string_view architecture);
  Answer findDeclarations(LoadedModule loaded);
  Answer describeFrames(std::uint64_t returnAddress);
  Answer describeAddress(std::uint64_t address);
  /// Throws FormatError if the file has changed. An answer that was read meanwhile is not to be trusted.
  void checkUnchanged() const;

private:
  struct Module {
    std::optional<std::uint64_t> address;
    std::vector<FatbinEntry> entries;
  };

  [[nodiscard]] const char* kind() const;
  const std::vector<Module>& modules();
  HostImage& host();
  void writeListing(JsonWriter& json, const Module& module, std::vector<std::uint8_t>& storage);
  [[nodiscard]] std::uint64_t fatbinAddressAt(std::uint64_t codeAddress) const;
  std::optional<std::uint64_t> findByContent(const LoadedModule& loaded);

  std::string path_;
  std::vector<std::string> debugRoots_;
  MappedFile file_;
  /// Set for a host file.
  std::optional<ElfFile> elf_;
  std::optional<std::vector<Module>> modules_;
  std::unique_ptr<HostImage> host_;
};

} // namespace symscope::binary
