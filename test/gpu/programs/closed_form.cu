// Launches whose results are known in closed form, with uploads and memsets between some.
// Usage: closed_form [LAUNCHES] [lenient]. With `lenient`, values may be missing, as under a filter.
#include <nvtx3/nvToolsExt.h>

#include "truth.h"

constexpr int kCells = 61;

struct Params {
  unsigned scale;
  unsigned offset;
};

__constant__ Params params = {3, 1};
__constant__ char label[5] = "abcd";
__device__ unsigned long long launches;
__device__ unsigned cells[kCells];
[[maybe_unused]] static __device__ unsigned char tail[19] = {9};

__global__ void fill(int launch) {
  const int cell = threadIdx.x;
  if (cell % 7 == launch % 7) {
    cells[cell] = params.scale * launch + params.offset * cell;
  }
  if (cell == 0) {
    launches = launch;
  }
}

namespace marks {
template <int Step>
__global__ void stamp(int launch) {
  launches = launch;
  tail[launch % sizeof tail] = static_cast<unsigned char>(launch * Step + label[launch % 4]);
}
} // namespace marks

struct Model {
  Params params{3, 1};
  char label[5] = "abcd";
  unsigned long long launches = 0;
  unsigned cells[kCells]{};
  unsigned char tail[19]{9};

  void claim(truth::Launch at, const char* side, truth::Need need) const {
    truth::claim(at, side, "params", &params, sizeof params, need);
    truth::claim(at, side, "label", label, sizeof label, need);
    truth::claim(at, side, "launches", &launches, sizeof launches, need);
    truth::claim(at, side, "cells", cells, sizeof cells, need);
    truth::claim(at, side, "tail", tail, sizeof tail, need);
  }
};

void uploadSome(int launch, Model& model) {
  if (launch % 10 == 0) {
    model.params = {launch * 2654435761U, launch + 5U};
    CHECK(cudaMemcpyToSymbol(params, &model.params, sizeof(Params)));
  }
  if (launch % 37 == 0) {
    const int at = launch % 4;
    model.label[at] = static_cast<char>('a' + launch % 26);
    CHECK(cudaMemcpyToSymbolAsync(label, &model.label[at], 1, at));
  }
  if (launch % 250 == 0) {
    void* address = nullptr;
    CHECK(cudaGetSymbolAddress(&address, cells));
    CHECK(cudaMemset(static_cast<unsigned*>(address) + 3, 0x5a, 40));
    std::memset(model.cells + 3, 0x5a, 40);
  }
}

int main(int count, char** arguments) {
  const int total = count > 1 ? std::atoi(arguments[1]) : 10000;
  const truth::Need need = count > 2 ? truth::Need::IfExact : truth::Need::Exact;
  Model model;
  nvtxRangePushA("all launches");
  for (int launch = 1; launch <= total; ++launch) {
    uploadSome(launch, model);
    model.claim(truth::launch(launch), "before", need);
    if (launch % 3 != 0) {
      fill<<<1, kCells>>>(launch);
      for (int cell = launch % 7; cell < kCells; cell += 7) {
        model.cells[cell] = model.params.scale * launch + model.params.offset * cell;
      }
    } else {
      marks::stamp<3><<<1, 1>>>(launch);
      model.tail[launch % sizeof model.tail] = static_cast<unsigned char>(launch * 3 + model.label[launch % 4]);
    }
    model.launches = launch;
    model.claim(truth::launch(launch), "after", need);
  }
  nvtxRangePop();

  // The program's own view, errors included, must be the same with and without Symscope.
  unsigned result[kCells];
  CHECK(cudaMemcpyFromSymbol(result, cells, sizeof result));
  EXPECT(std::memcmp(result, model.cells, sizeof result) == 0);
  const int refused = cudaMemcpyToSymbol(label, result, sizeof result);
  const int lastError = cudaGetLastError();
  std::printf("cells[0]=%u refused=%d lastError=%d then=%d\n", result[0], refused, lastError, cudaGetLastError());
  return 0;
}
