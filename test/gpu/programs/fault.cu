// Launch 6 writes through a bad pointer, and three more are queued behind it.
#include "truth.h"

__constant__ int stride = 4;
__device__ int position;

__global__ void walk(int* trail) {
  position += stride;
  trail[0] = position;
}

int main() {
  int* trail = nullptr;
  CHECK(cudaMalloc(&trail, sizeof *trail));
  for (int launch = 1; launch <= 9; ++launch) {
    walk<<<1, 1>>>(launch == 6 ? reinterpret_cast<int*>(0x10) : trail);
    if (launch <= 6) {
      truth::before(truth::launch(launch), "position", 4 * (launch - 1));
      truth::before(truth::launch(launch), "stride", 4);
    }
    truth::after(truth::launch(launch), "position", 4 * launch,
                 launch < 6 ? truth::Need::Exact : truth::Need::NotCaptured);
  }
  std::printf("status=%d\n", cudaDeviceSynchronize());
  return 3;
}
