// The agents: one CPU, and a GPU for each target in the option gpus.
#include <sstream>

#include "machine.h"

namespace standin {
namespace {

constexpr hsa_agent_t kCpu{1};
constexpr uint64_t kFirstGpuHandle = 100;

hsa_status_t answer_text(void* out, const std::string& text, size_t size) {
  std::memset(out, 0, size);
  text.copy(static_cast<char*>(out), size - 1);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t gpu_info(const Gpu& gpu, int attribute, void* out) {
  const bool old = gpu.target == "gfx90a";
  switch (attribute) {
    case HSA_AGENT_INFO_DEVICE: return answer(out, HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_NAME: return answer_text(out, gpu.target, 64);
    case HSA_AGENT_INFO_VENDOR_NAME: return answer_text(out, "Wavelake", 64);
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answer_text(out, "Stand-in GPU", 64);
    // Only the first has a UUID.
    case HSA_AMD_AGENT_INFO_UUID: return answer_text(out, gpu.index == 0 ? "GPU-00000000000057a0" : "GPU-XX", 21);
    case HSA_AMD_AGENT_INFO_DOMAIN: return answer<uint32_t>(out, 0);
    case HSA_AMD_AGENT_INFO_BDFID: return answer<uint32_t>(out, (0xc0 + gpu.index) << 8);
    case HSA_AMD_AGENT_INFO_DRIVER_UID: return answer<uint32_t>(out, kFirstDriverId + gpu.index);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE: return answer<uint32_t>(out, 64);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: return answer<uint32_t>(out, old ? 110 : 304);
    case HSA_AMD_AGENT_INFO_NUM_XCC: return answer<uint32_t>(out, old ? 1 : 8);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return answer<uint32_t>(out, 32);
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: return answer<uint32_t>(out, old ? 1700 : 2100);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

}  // namespace

std::deque<Gpu>& gpus() {
  static auto* const all = [] {
    auto* list = new std::deque<Gpu>;
    std::istringstream targets(option("gpus", "gfx942,gfx942"));
    for (std::string target; std::getline(targets, target, ',');) {
      Gpu& gpu = list->emplace_back();
      gpu.index = list->size() - 1;
      gpu.target = target;
    }
    return list;
  }();
  return *all;
}

Gpu& gpu_of(hsa_agent_t agent) {
  require(agent.handle - kFirstGpuHandle < gpus().size(), "the agent must be a GPU");
  return gpus()[agent.handle - kFirstGpuHandle];
}

std::vector<hsa_agent_t> gpu_agents() {
  std::vector<hsa_agent_t> agents;
  for (const Gpu& gpu : gpus()) agents.push_back({kFirstGpuHandle + gpu.index});
  return agents;
}

void install_agents(HsaApiTableContainer& tables) {
  tables.core.hsa_iterate_agents_fn = [](hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
    enter();
    hsa_status_t status = visit(kCpu, data);
    for (const hsa_agent_t agent : gpu_agents()) {
      if (status == HSA_STATUS_SUCCESS) status = visit(agent, data);
    }
    return status;
  };
  tables.core.hsa_agent_get_info_fn = [](hsa_agent_t agent, hsa_agent_info_t attribute, void* out) {
    enter();
    if (agent.handle != kCpu.handle) return gpu_info(gpu_of(agent), attribute, out);
    return attribute == HSA_AGENT_INFO_DEVICE ? answer(out, HSA_DEVICE_TYPE_CPU) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  };
  tables.core.hsa_status_string_fn = [](hsa_status_t, const char**) { return HSA_STATUS_ERROR_INVALID_ARGUMENT; };
}

}  // namespace standin
