#include "binary/ptx_variable.h"

#include <bit>
#include <charconv>

namespace symscope::binary {
namespace {

constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 48;
constexpr std::size_t kMaxDimensions = 16;

bool isNumber(std::string_view token) { return !token.empty() && token[0] >= '0' && token[0] <= '9'; }

std::optional<std::uint64_t> parseDigits(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parseInteger(std::string_view token) {
  token.remove_suffix(token.ends_with('U') ? 1 : 0);
  if (token.size() > 1 && token[0] == '0') {
    const char letter = static_cast<char>(token[1] | 0x20);
    return letter == 'x' || letter == 'b' ? parseDigits(token.substr(2), letter == 'x' ? 16 : 2)
                                          : parseDigits(token, 8);
  }
  return parseDigits(token, 10);
}

std::uint64_t readInteger(PtxLexer& lexer) {
  const std::optional<std::uint64_t> value = parseInteger(lexer.next());
  if (!value) {
    lexer.fail("expected a whole number");
  }
  return *value;
}

class InitialValueReader {
public:
  InitialValueReader(PtxLexer& lexer, const PtxType& type, const PtxDeclarator& declarator, CodeSymbol& symbol)
      : lexer_(lexer), type_(type), sizesBytes_(declarator.sizesBytes), symbol_(symbol) {}

  /// Returns the offset after the last value.
  std::uint64_t read(std::size_t depth, std::uint64_t offsetBytes) {
    if (!lexer_.accept("{")) {
      readScalar(offsetBytes);
      return offsetBytes + type_.scalarBytes;
    }
    if (depth >= sizesBytes_.size()) {
      lexer_.fail("an initial value has too many braces");
    }
    std::uint64_t at = offsetBytes;
    while (!lexer_.accept("}")) {
      at = read(depth + 1, at);
      lexer_.accept(",");
    }
    return std::max(at, offsetBytes + sizesBytes_[depth]);
  }

private:
  std::uint64_t floatBits(std::string_view token, bool negative) {
    const char letter = token.size() > 2 && token[0] == '0' ? static_cast<char>(token[1] | 0x20) : '\0';
    double value = 0;
    if (const auto bits = letter == 'f' || letter == 'd' ? parseDigits(token.substr(2), 16) : std::nullopt) {
      if ((letter == 'f') == (type_.scalarBytes == 4)) {
        return negative ? *bits ^ (std::uint64_t{1} << (letter == 'f' ? 31 : 63)) : *bits;
      }
      value = letter == 'f' ? std::bit_cast<float>(static_cast<std::uint32_t>(*bits)) : std::bit_cast<double>(*bits);
    } else if (std::from_chars(token.data(), token.data() + token.size(), value).ptr != token.data() + token.size()) {
      lexer_.fail("expected a number");
    }
    value = negative ? -value : value;
    return type_.scalarBytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                  : std::bit_cast<std::uint64_t>(value);
  }

  RelocatedPointer readAddress(std::uint64_t offsetBytes) {
    const bool isGeneric = lexer_.accept("generic") && lexer_.accept("(");
    RelocatedPointer pointer{offsetBytes, type_.scalarBytes, std::string(lexer_.next()), 0};
    if (isGeneric) {
      lexer_.expect(")");
    }
    const bool adds = lexer_.accept("+");
    const bool subtracts = lexer_.accept("-");
    if (adds || subtracts) {
      const std::uint64_t amount = readInteger(lexer_);
      pointer.addendBytes = static_cast<std::int64_t>(subtracts ? 0 - amount : amount);
    }
    return pointer;
  }

  void readScalar(std::uint64_t offsetBytes) {
    const std::uint64_t limitBytes = sizesBytes_[0] == 0 ? kMaxCodeBytes : std::min(sizesBytes_[0], kMaxCodeBytes);
    if (offsetBytes + type_.scalarBytes > limitBytes) {
      lexer_.fail("an initial value is larger than its variable, or than 1 GiB");
    }
    const bool negative = lexer_.accept("-");
    if (!isNumber(lexer_.peek())) {
      symbol_.pointers.push_back(readAddress(offsetBytes));
      return;
    }
    const std::string_view token = lexer_.next();
    const std::optional<std::uint64_t> integer = type_.isFloat ? std::nullopt : parseInteger(token);
    if (lexer_.accept("(")) {
      // One byte of an address, picked by a mask. The lowest stands for the pointer.
      RelocatedPointer pointer = readAddress(offsetBytes);
      lexer_.expect(")");
      if (parseInteger(token).value_or(0) == 0xffU) {
        pointer.sizeBytes = 8;
        symbol_.pointers.push_back(std::move(pointer));
      }
      return;
    }
    std::uint64_t bits = integer ? *integer : floatBits(token, negative);
    bits = integer && negative ? 0 - bits : bits;
    if (bits != 0) {
      symbol_.initialBytes.resize(offsetBytes + type_.scalarBytes);
      std::memcpy(&symbol_.initialBytes[offsetBytes], &bits, std::min<std::size_t>(type_.scalarBytes, sizeof bits));
    }
  }

  PtxLexer& lexer_;
  const PtxType& type_;
  const std::vector<std::uint64_t>& sizesBytes_;
  CodeSymbol& symbol_;
};

} // namespace

PtxType readPtxType(PtxLexer& lexer) {
  PtxType type;
  bool describesPointee = false;
  while (lexer.peek().starts_with('.')) {
    const std::string_view word = lexer.next();
    const std::size_t digitsAt = std::min(word.find_first_of("0123456789"), word.size());
    const std::string_view letters = word.substr(0, digitsAt);
    const std::uint64_t number = parseDigits(word.substr(digitsAt, word.find('x') - digitsAt), 10).value_or(0);
    if (word == ".align") {
      const std::uint64_t alignmentBytes = std::min(readInteger(lexer), kMaxCodeBytes);
      type.alignmentBytes = describesPointee ? type.alignmentBytes : alignmentBytes;
    } else if (word == ".ptr") {
      describesPointee = true;
    } else if (word == ".attribute") {
      lexer.expect("(");
      for (int depth = 1; depth > 0;) {
        const std::string_view token = lexer.next();
        depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
        type.isManaged = type.isManaged || token == ".managed";
      }
    } else if (letters == ".v" && number >= 1 && number <= 8) {
      type.vectorLength = number;
    } else if (number >= 8 && number <= 128) {
      type.scalarBytes = number / 8 * (word.ends_with("x2") ? 2 : 1);
      type.isFloat = word == ".f32" || word == ".f64";
    }
  }
  return type;
}

PtxDeclarator readPtxDeclarator(PtxLexer& lexer, const PtxType& type) {
  PtxDeclarator declarator{lexer.next()};
  std::vector<std::uint64_t>& sizes = declarator.sizesBytes;
  while (lexer.accept("[")) {
    sizes.push_back(lexer.peek() == "]" ? 0 : readInteger(lexer));
    lexer.expect("]");
    if (sizes.size() > kMaxDimensions) {
      lexer.fail("a variable has more than 16 dimensions");
    }
  }
  sizes.push_back(std::uint64_t{type.scalarBytes} * type.vectorLength);
  for (std::size_t i = sizes.size() - 1; i-- > 0;) {
    if (__builtin_mul_overflow(sizes[i], sizes[i + 1], &sizes[i]) || sizes[i] > kMaxVariableBytes) {
      lexer.fail("a variable is too large");
    }
  }
  return declarator;
}

void readPtxInitialValue(PtxLexer& lexer, const PtxType& type, const PtxDeclarator& declarator, CodeSymbol& symbol) {
  const std::uint64_t endBytes = InitialValueReader(lexer, type, declarator, symbol).read(0, 0);
  symbol.sizeBytes = symbol.sizeBytes == 0 ? std::min(endBytes, kMaxVariableBytes) : symbol.sizeBytes;
}

} // namespace symscope::binary
