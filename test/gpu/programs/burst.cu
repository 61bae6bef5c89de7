// Queued kernels suddenly rewrite a symbol that is larger than the ring.
// Usage: burst [lenient]. With `lenient`, values may be missing, as with --ring-wait 0.
#include <array>

#include "truth.h"

constexpr unsigned kWords = 24 << 20;

__device__ unsigned field[kWords];

__host__ __device__ unsigned valueAt(unsigned index, unsigned round) {
  return round * 0x01000193U + (round ? index >> 10 : 0);
}

__global__ void rewrite(unsigned round) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  field[index] = valueAt(index, round);
}

int main(int count, char**) {
  const unsigned rounds[] = {0, 0, 0, 1, 2, 3, 4, 4, 4, 4};
  int launch = 0;
  for (const unsigned round : rounds) {
    rewrite<<<kWords / 256, 256>>>(round);
    ++launch;
    for (unsigned first = 0; first < kWords; first += kWords / 16 - 1) {
      const std::array<unsigned, 2> sample{valueAt(first, round), valueAt(first + 1, round)};
      const std::string slice = "field[" + std::to_string(first) + ":" + std::to_string(first + 2) + "]";
      truth::after(truth::launch(launch), slice, sample, count > 1 ? truth::Need::IfExact : truth::Need::Exact);
    }
  }
  CHECK(cudaDeviceSynchronize());
  std::puts("done");
  return 0;
}
