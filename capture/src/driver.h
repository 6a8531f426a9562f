// The checks of the amdgpu driver that AMD's profiler makes and ROCr skips.
#pragma once

#include <string>

#include "control.h"
#include "device.h"

namespace wavelake {

// A way to sample one GPU. The interval is in microseconds for host trap, and otherwise in cycles.
struct Sampling {
  Method method = Method::kHostTrap;
  uint64_t interval = 0;

  [[nodiscard]] std::string str() const { return std::string(name_of(method)) + " at interval " + std::to_string(interval); }
};

struct DriverVerdict {
  // Why the driver rules the sampling out, or nothing.
  std::string problem;
  // Another process samples the GPU in just this way, so both may.
  bool shared = false;
};

DriverVerdict ask_driver(const Device& device, Sampling sampling);

}  // namespace wavelake
