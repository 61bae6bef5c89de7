#include "binary/cubin.h"
#include "binary/names.h"
#include "fixture.h"

#include <doctest/doctest.h>

using namespace symscope::binary;

TEST_CASE("a cubin's size follows from its headers") {
  for (const char* name : {"references.cubin", "debug.cubin"}) {
    std::vector<std::uint8_t> bytes = readFixture(name);
    const std::size_t sizeBytes = bytes.size();
    CHECK_FALSE(cubinSizeBytes(Bytes(bytes).first(sizeBytes - 1)).has_value());
    bytes.resize(sizeBytes + 1000, 0xab);
    CHECK(cubinSizeBytes(bytes).value_or(0) == sizeBytes);
  }
  CHECK_FALSE(cubinSizeBytes(readFixture("second.elf")).has_value());
}

TEST_CASE("a cubin lists what the agent needs") {
  const std::vector<std::uint8_t> bytes = readFixture("references.cubin");
  const Cubin cubin(bytes);
  CHECK(cubin.sm() == 75);
  CHECK(cubin.variables().size() == 16);
  CHECK(cubin.kernels().size() == 9);
  const ParameterLayout layout = cubin.parameters("direct");
  REQUIRE(layout.parameters.size() == 3);
  CHECK(layout.parameters[2].offsetBytes == 16);
  CHECK(layout.parameters[2].sizeBytes == 16);
  CHECK(cubin.parameters("absent").parameters.empty());
}

TEST_CASE("symbols of compilers and NVIDIA's libraries are hidden") {
  for (const char* name : {"$str$12", "__unnamed_1", "__cudart_i2opi_d", "_ZTV1V", "precalc_xorwow_matrix",
                           "cudartErrorTable", "_ZN32_INTERNAL_b563fa3a_4_a_cu_params4cuda3std3__45__cpo5beginE",
                           "_ZN32_INTERNAL_b563fa3a_4_a_cu_params6thrust23THRUST_300001_SM_900_NS3seqE",
                           "_ZZN4cuda3__414discard_memoryEPVvmE10_LINE_SIZE",
                           "__nv_static_52__f4510a67_22_cuda_device_runtime_cu_3ecce0c0_2317245_set_kernel32"}) {
    CAPTURE(std::string(name));
    CHECK(isCompilerSymbol(name, 8));
  }
}

TEST_CASE("the user's symbols are shown, however small or internal") {
  for (const char* name : {"flag", "_ZN4cuda5tableE", "_ZZ1fiE5local", "_ZN5cubes5countE",
                           "__nv_static_30__b563fa3a_4_a_cu_52f95742_7846_total"}) {
    CAPTURE(std::string(name));
    CHECK_FALSE(isCompilerSymbol(name, 1));
  }
}
