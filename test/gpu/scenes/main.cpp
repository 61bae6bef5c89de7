// Usage: scenes SCENE broken|fixed
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "scene.h"

namespace {

std::string folder;

std::map<std::string, Scene>& scenes() {
  static std::map<std::string, Scene> all;
  return all;
}

} // namespace

bool addScene(const char* name, Scene scene) { return scenes().emplace(name, scene).second; }

CUmodule loadModule(const char* name) {
  std::stringstream image;
  image << std::ifstream(folder + name).rdbuf();
  CUmodule module = nullptr;
  return DRIVER(cuModuleLoadData)(&module, image.str().c_str()) == CUDA_SUCCESS ? module : nullptr;
}

bool setGlobal(CUmodule module, const char* name, int value) {
  CUdeviceptr address = 0;
  return DRIVER(cuModuleGetGlobal)(&address, nullptr, module, name) == CUDA_SUCCESS &&
         DRIVER(cuMemcpyHtoD)(address, &value, sizeof value) == CUDA_SUCCESS;
}

int runOffset(CUmodule module) {
  CUfunction function = nullptr;
  CUdeviceptr result = 0;
  int value = 0;
  void* arguments[] = {&result};
  DRIVER(cuMemAlloc)(&result, sizeof value);
  DRIVER(cuModuleGetFunction)(&function, module, "offset");
  DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  DRIVER(cuMemcpyDtoH)(&value, result, sizeof value);
  return value;
}

int main(int count, char** arguments) {
  if (count != 3 || scenes().count(arguments[1]) == 0) {
    std::fputs("Usage: scenes SCENE broken|fixed\n", stderr);
    return 2;
  }
  folder = arguments[0];
  folder.resize(folder.rfind('/') + 1);
  cudaFree(nullptr);
  std::puts(scenes().at(arguments[1])(std::string(arguments[2]) == "broken") ? "right" : "wrong");
  return 0;
}
