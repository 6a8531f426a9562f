// The runtime's own functions, taken from its API tables before any is hooked.
#pragma once

#include <hsa/hsa_api_trace.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <string>

namespace wavelake {

// Entries that lie beyond the end of the runtime's table are null here.
struct Runtime {
  CoreApiTable core{};
  AmdExtTable amd{};
  PcSamplingExtTable pcs{};
  hsa_ven_amd_loader_1_01_pfn_t loader{};
};

// The functions that bind_runtime found.
const Runtime& hsa();

// Checks the tables and copies them. Returns why they cannot be used, or nothing.
std::string bind_runtime(const HsaApiTable& root);

// Returns the file that holds address if that is not the one that holds own, or nothing.
std::string foreign_module(const void* address, const void* own);

// Names a status for a message.
std::string status_text(hsa_status_t status);

}  // namespace wavelake
