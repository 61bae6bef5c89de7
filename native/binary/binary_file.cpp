#include "binary/binary_file.h"

#include "binary/device_dwarf.h"
#include "binary/host_image.h"
#include "binary/names.h"

#include <algorithm>

namespace symscope::binary {
namespace {

using Kind = FatbinEntry::Kind;

/// Matching by content reads every module, which is not worth it in a framework's library.
constexpr std::size_t kMaxSearchedBytes = std::size_t{128} << 20;

CodeModel readCode(Bytes code, Depth depth) {
  if (!isElf(code) && !isPtx(asText(code))) {
    throw FormatError("the code is neither a cubin nor PTX");
  }
  return isElf(code) ? readCubin(code, depth) : readPtx(asText(code), depth);
}

/// The newest machine code, or else the newest PTX.
const FatbinEntry& pickEntry(const std::vector<FatbinEntry>& entries, std::string_view architecture) {
  const auto rank = [&](const FatbinEntry& entry) {
    return std::tuple(entry.architecture == architecture, entry.kind, entry.sm);
  };
  const auto best = std::ranges::max_element(entries, {}, rank);
  if (!architecture.empty() && (best == entries.end() || best->architecture != architecture)) {
    throw FormatError("the module has no code for " + std::string(architecture));
  }
  if (best == entries.end() || best->kind == Kind::Other) {
    throw FormatError("the module has no machine code or PTX, as with -dlto before linking");
  }
  return *best;
}

/// For a stripped file: the one source file that the internal names agree on.
std::string sourceFileInNames(const CodeModel& model) {
  std::string_view agreed;
  for (const CodeSymbol& symbol : model.symbols) {
    const std::string_view name = flatFileNameOf(unitIdOf(symbol.elfName));
    if (!name.ends_with("_cu") || name == "cuda_device_runtime_cu") {
      continue;
    }
    if (!agreed.empty() && agreed != name) {
      return "";
    }
    agreed = name;
  }
  return agreed.empty() ? "" : std::string(agreed.substr(0, agreed.size() - 3)) + ".cu";
}

/// Code with all that is known of its declarations.
struct DeclaredCode {
  CodeModel model;
  DeviceDwarf deviceDwarf;
  TypeTable types;

  DeclaredCode(Bytes code, Depth depth, std::string_view identifier, HostImage* host,
               std::optional<std::uint64_t> address)
      : model(readCode(code, depth)), deviceDwarf(code) {
    // A linked module's identifier lists its inputs, each followed by a space.
    if (!identifier.empty() && !identifier.ends_with(' ')) {
      model.sourceFile = identifier;
    }
    if (host != nullptr) {
      host->declare(model, address, depth, types);
    }
    if (model.sourceFile.empty()) {
      model.sourceFile = sourceFileInNames(model);
    }
    deviceDwarf.complete(model, depth, types);
  }

  [[nodiscard]] Answer describe() const {
    Answer answer;
    JsonWriter json;
    writeCode(json.open('{'), model, answer.bytes);
    types.write(json);
    answer.json = json.close('}').take();
    return answer;
  }
};

bool hasSameSymbols(const CodeModel& a, const CodeModel& b) {
  const auto keys = [](const CodeModel& model) {
    std::vector<std::pair<std::string_view, std::uint64_t>> result;
    for (const CodeSymbol& symbol : model.symbols) {
      if (!symbol.hidden) {
        result.emplace_back(symbol.elfName, symbol.sizeBytes);
      }
    }
    std::ranges::sort(result);
    return result;
  };
  return keys(a) == keys(b);
}

bool hasKernels(const CodeModel& model, const std::vector<CodeKernel>& wanted) {
  return std::ranges::all_of(wanted, [&](const CodeKernel& kernel) {
    return std::ranges::find(model.kernels, kernel.elfName, &CodeKernel::elfName) != model.kernels.end();
  });
}

} // namespace

Answer describeCode(Bytes code) { return DeclaredCode(code, Depth::Full, "", nullptr, std::nullopt).describe(); }

BinaryFile::BinaryFile(std::string path, std::vector<std::string> debugRoots)
    : path_(std::move(path)), debugRoots_(std::move(debugRoots)), file_(path_, MappedFile::Access::Read) {
  const Bytes bytes = file_.bytes();
  if (asText(bytes).starts_with("!<arch>\n") || asText(bytes).starts_with("!<thin>\n")) {
    throw FormatError("it is a static library, whose object files must be taken out first with `ar x`");
  }
  if (!isElf(bytes) && !isFatbin(bytes) && !isPtx(asText(bytes))) {
    throw FormatError("it is not an ELF executable, shared library or object file, a cubin, a fatbin or PTX");
  }
  if (isElf(bytes) && !isCubin(bytes)) {
    const std::uint16_t type = elf_.emplace(bytes).header().e_type;
    if (type != ET_EXEC && type != ET_DYN && type != ET_REL) {
      throw FormatError("it is an ELF file, but no executable, shared library or object file");
    }
    if (elf_->sections().empty()) {
      throw FormatError("its section table was removed, so its device code cannot be found");
    }
  }
}

BinaryFile::~BinaryFile() = default;

void BinaryFile::checkUnchanged() const {
  file_.checkUnchanged();
  if (host_) {
    host_->checkUnchanged();
  }
}

const char* BinaryFile::kind() const {
  if (!elf_) {
    return isCubin(file_.bytes()) ? "cubin" : (isFatbin(file_.bytes()) ? "fatbin" : "ptx");
  }
  if (elf_->header().e_type == ET_REL) {
    return "object";
  }
  return elf_->header().e_type == ET_EXEC || elf_->findSection(".interp") != nullptr ? "executable" : "sharedLibrary";
}

const std::vector<BinaryFile::Module>& BinaryFile::modules() {
  if (modules_) {
    return *modules_;
  }
  std::vector<Module> found;
  const auto addFatbins = [&](Bytes bytes, std::optional<std::uint64_t> start) {
    for (Fatbin& fatbin : readFatbins(bytes)) {
      const std::uint64_t offset = fatbin.bytes.data() - bytes.data();
      found.push_back({start ? std::optional(*start + offset) : std::nullopt, std::move(fatbin.entries)});
    }
  };
  if (elf_) {
    // Once relocatable code is linked, its copies in __nv_relfatbin are never loaded.
    const bool isObject = elf_->header().e_type == ET_REL;
    const ElfSection* linked = elf_->findSection(".nv_fatbin");
    for (const ElfSection* section :
         {linked, linked == nullptr || isObject ? elf_->findSection("__nv_relfatbin") : nullptr}) {
      if (section != nullptr) {
        addFatbins(elf_->contents(*section), isObject ? objectSectionAddress(section->index) : section->header.sh_addr);
      }
    }
  } else if (isFatbin(file_.bytes())) {
    addFatbins(file_.bytes(), std::nullopt);
  } else {
    const CodeModel model = readCode(file_.bytes(), Depth::Names);
    found.push_back(
        {std::nullopt, {{model.isPtx ? Kind::Ptx : Kind::Cubin, {}, 0, model.architecture, "", file_.bytes()}}});
  }
  file_.release();
  return modules_.emplace(std::move(found));
}

HostImage& BinaryFile::host() {
  if (!elf_) {
    throw FormatError("it is not a host executable or library");
  }
  if (!host_) {
    host_ = std::make_unique<HostImage>(path_, *elf_, debugRoots_);
  }
  return *host_;
}

void BinaryFile::writeListing(JsonWriter& json, const Module& module, std::vector<std::uint8_t>& storage) {
  std::optional<DeclaredCode> code;
  try {
    const FatbinEntry& entry = pickEntry(module.entries, "");
    code.emplace(unpack(entry, storage), Depth::Names, entry.identifier, elf_ ? &host() : nullptr, module.address);
    json.field("listedArchitecture", entry.architecture);
  } catch (const FormatError& error) {
    json.field("problem", error.what());
    return;
  }
  writeDeclaredSymbols(json.field("kernelCount", code->model.kernels.size()), code->model);
  code->types.write(json);
}

Answer BinaryFile::listModules(bool withSymbols) {
  checkUnchanged();
  std::vector<std::uint8_t> storage;
  JsonWriter json;
  json.open('{').field("kind", kind()).field("hasDebugInfo", elf_ && withSymbols && host().hasDebugInfo());
  json.objects("modules", modules(), [&](const Module& module) {
    json.address("codeAddress", elf_ && elf_->header().e_type != ET_REL ? module.address : std::nullopt);
    json.key("architectures").open('[');
    for (const FatbinEntry& entry : module.entries) {
      json.value(entry.architecture);
    }
    json.close(']');
    if (withSymbols) {
      writeListing(json, module, storage);
      file_.release();
    }
  });
  return {json.close('}').take()};
}

Answer BinaryFile::describeModule(std::size_t index, std::string_view architecture) {
  checkUnchanged();
  const Module& module = modules().at(index);
  const FatbinEntry& entry = pickEntry(module.entries, architecture);
  std::vector<std::uint8_t> storage;
  DeclaredCode code(unpack(entry, storage), Depth::Full, entry.identifier, elf_ ? &host() : nullptr, module.address);
  code.model.architecture = entry.architecture;
  return code.describe();
}

std::uint64_t BinaryFile::fatbinAddressAt(std::uint64_t codeAddress) const {
  constexpr std::uint32_t kWrapperMagic = 0x466243b1;
  constexpr std::uint64_t kPointerOffset = 8;
  const char* what = "a fatbin's wrapper";
  const ElfSection* section = elf_->sectionAt(codeAddress);
  const std::uint64_t offset = section == nullptr ? 0 : codeAddress - section->header.sh_addr;
  if (section == nullptr || load<std::uint32_t>(elf_->contents(*section), offset, what) != kWrapperMagic) {
    return codeAddress;
  }
  const auto stored = load<std::uint64_t>(elf_->contents(*section), offset + kPointerOffset, what);
  // Some linkers leave the pointer to the loader alone.
  if (const ElfSection* dynamic = stored == 0 ? elf_->findSection(".rela.dyn") : nullptr) {
    for (const ElfRelocation& relocation : elf_->relocations(*dynamic)) {
      if (relocation.offset == codeAddress + kPointerOffset) {
        return relocation.addend.value_or(0);
      }
    }
  }
  return stored;
}

std::optional<std::uint64_t> BinaryFile::findByContent(const LoadedModule& loaded) {
  const ElfSection* section = elf_->findSection(".nv_fatbin");
  if (section == nullptr || section->header.sh_size > kMaxSearchedBytes) {
    return std::nullopt;
  }
  std::vector<std::optional<std::uint64_t>> sameNames;
  std::vector<std::optional<std::uint64_t>> sameSize;
  std::vector<std::uint8_t> storage;
  for (const Module& module : modules()) {
    try {
      const std::string wanted = "sm_" + std::to_string(loaded.sm);
      const bool hasWanted = std::ranges::count(module.entries, wanted, &FatbinEntry::architecture) > 0;
      const Bytes code = unpack(pickEntry(module.entries, hasWanted ? wanted : ""), storage);
      const CodeModel model = readCode(code, Depth::Names);
      if (hasSameSymbols(model, loaded.model) && hasKernels(model, loaded.model.kernels)) {
        sameNames.push_back(module.address);
        if (cubinSizeBytes(code) == loaded.cubinSizeBytes) {
          sameSize.push_back(module.address);
        }
      }
    } catch (const FormatError&) {
      continue; // A module that cannot be read is not the one that loaded.
    }
  }
  const auto& matches = sameNames.size() == 1 ? sameNames : sameSize;
  return matches.size() == 1 ? matches[0] : std::nullopt;
}

Answer BinaryFile::findDeclarations(LoadedModule loaded) {
  checkUnchanged();
  HostImage& image = host();
  const std::optional<std::uint64_t> address =
      loaded.codeAddress ? fatbinAddressAt(*loaded.codeAddress) : findByContent(loaded);
  // Code that the program merely carries as data has no stand-ins, though a host variable may share a name with it.
  const ElfSection* section = address ? elf_->sectionAt(*address) : nullptr;
  const bool isRegistered = section != nullptr && (section->name == ".nv_fatbin" || section->name == "__nv_relfatbin");
  TypeTable types;
  if (isRegistered) {
    image.declare(loaded.model, address, Depth::Full, types);
  }
  if (loaded.model.sourceFile.empty()) {
    loaded.model.sourceFile = sourceFileInNames(loaded.model);
  }
  JsonWriter json;
  json.open('{').address("codeAddress", isRegistered ? address : std::nullopt);
  writeDeclaredSymbols(json, loaded.model);
  writeDeclaredKernels(json, loaded.model);
  types.write(json);
  return {json.close('}').take()};
}

Answer BinaryFile::describeFrames(std::uint64_t returnAddress) {
  checkUnchanged();
  JsonWriter json;
  json.open('{').objects("frames", host().framesReturningTo(returnAddress), [&](const Frame& frame) {
    writeSource(json.optionalText("function", frame.function), frame.source);
  });
  return {json.close('}').take()};
}

Answer BinaryFile::describeAddress(std::uint64_t address) {
  checkUnchanged();
  const ElfSymbol* symbol = host().symbolAt(address);
  if (symbol == nullptr) {
    return {"null"};
  }
  JsonWriter json;
  json.open('{')
      .field("kind", symbol->type == STT_FUNC ? "function" : "variable")
      .field("name", displayName(symbol->name));
  return {json.field("offsetBytes", address - symbol->value).field("sizeBytes", symbol->sizeBytes).close('}').take()};
}

} // namespace symscope::binary
