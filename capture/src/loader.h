// Reads code objects and kernels out of the runtime's loader.
#pragma once

#include <unordered_map>

#include "code.h"
#include "device.h"

namespace wavelake {

// The job's executables. It is safe for many threads.
class Executables {
 public:
  using Codes = std::vector<std::shared_ptr<Code>>;

  // Saves the code objects that the executable has gained, while their bytes are still there.
  void save(hsa_executable_t executable);
  // Returns the code objects of the executable that are on device, with their kernels.
  Codes freeze(hsa_executable_t executable, const Device& device);
  // Forgets the executable, and returns its code objects.
  Codes remove(hsa_executable_t executable);

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::map<uint64_t, std::shared_ptr<Code>>> codes_;
  uint32_t last_code_id_ = 0;
  uint32_t last_kernel_id_ = 0;
};

}  // namespace wavelake
