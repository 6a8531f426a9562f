// A stand-in for the ROCr runtime and the amdgpu driver, for testing the capture
// library with no GPU. It keeps to ROCr's documented rules and to what ROCr's source
// does, and ends the process with status 70 when a tool breaks one of those rules.
//
// Every sample tells its own truth. Its workgroup x is the grid x of its dispatch,
// its y is the offset of its PC, and its z is the variant of its code; a sample of
// the runtime's own kernels has 0 in all three.
#pragma once

#include <hsa/hsa_api_trace.h>

#include <cstdint>
#include <string>
#include <vector>

namespace standin {

// Takes an argument of the form key=value as an option. Reports whether it was one.
bool set_option(const std::string& argument);
std::string option(const std::string& key, const std::string& fallback = "");
uint64_t number(const std::string& key, uint64_t fallback);

[[noreturn]] void breach(const std::string& rule);
inline void require(bool kept, const char* rule) {
  if (!kept) breach(rule);
}
inline void check(hsa_status_t status) { require(status == HSA_STATUS_SUCCESS, "a call of the job failed"); }

// hsa_init: loads the libraries in HSA_TOOLS_LIB.
void init();
// hsa_shut_down: unloads them.
void shut_down();
// The core functions as the job sees them, with any tool's hooks.
const CoreApiTable& api();

std::vector<hsa_agent_t> gpu_agents();

// The kernels of every code object, whose names end in the code's variant.
enum KernelKind : uint8_t { kGemm, kSoftmax, kCopy, kKernelKinds };

struct LoadedCode {
  hsa_executable_t executable{};
  uint64_t base = 0;

  [[nodiscard]] uint64_t kernel_object(uint64_t kind) const { return base + 0x100 + 64 * kind; }
};

// Loads and freezes size bytes of code at the lowest free address. The file is gone before the freeze.
LoadedCode load_code(hsa_agent_t agent, uint32_t variant, size_t size);

hsa_signal_t create_signal();
// Waits for the signal to reach 0, and sets it back to 1.
void await_signal(hsa_signal_t signal);

// A vendor packet of this format is a dispatch that the headers do not know yet.
constexpr uint8_t kLaterDispatchFormat = 3;

// Puts packets of 64 bytes in a queue and rings its doorbell. It waits while the queue is full.
void submit(hsa_queue_t* face, const void* packets, size_t count);

// Returns the number of GPUs that are being sampled.
size_t sampling_gpus();
// Hands size bytes of samples at pc to the GPU's session at once.
void deliver_buffer(hsa_agent_t agent, uint64_t pc, size_t size);
// Returns the number of dispatch times that tools have read.
uint64_t times_read();

// Checks that no session is left, and prints what each GPU did as one line of JSON.
void report();

}  // namespace standin
