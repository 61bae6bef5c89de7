// Declarations of variables and parameters in PTX.
#pragma once

#include "binary/code_model.h"
#include "binary/ptx_lexer.h"

namespace symscope::binary {

struct PtxType {
  /// 0 for textures, surfaces and samplers.
  std::uint32_t scalarBytes = 0;
  std::uint32_t vectorLength = 1;
  std::uint64_t alignmentBytes = 0;
  bool isFloat = false;
  bool isManaged = false;
};

struct PtxDeclarator {
  std::string_view name;
  /// The whole, then one element of each dimension. 0 where the first length is left to the initial value.
  std::vector<std::uint64_t> sizesBytes;
};

/// The directives between a state space and a name.
PtxType readPtxType(PtxLexer& lexer);
PtxDeclarator readPtxDeclarator(PtxLexer& lexer, const PtxType& type);
/// What follows `=`. Sets the symbol's bytes and pointers, and its size if that was left open.
void readPtxInitialValue(PtxLexer& lexer, const PtxType& type, const PtxDeclarator& declarator, CodeSymbol& symbol);

} // namespace symscope::binary
