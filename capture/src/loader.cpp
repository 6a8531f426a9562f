#include "loader.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "log.h"

namespace wavelake {
namespace {

constexpr uint64_t kLargestCode = uint64_t{16} << 30;

// The kernel descriptor of LLVM's AMDGPU code objects, version 3 and later.
struct Descriptor {
  std::array<uint8_t, 44> unused;
  uint32_t resources3, resources1, resources2;
  uint16_t properties;
};

template <typename Value>
Value code_info(hsa_loaded_code_object_t loaded, hsa_ven_amd_loader_loaded_code_object_info_t attribute) {
  Value value{};
  hsa().loader.hsa_ven_amd_loader_loaded_code_object_get_info(loaded, attribute, static_cast<void*>(&value));
  return value;
}

template <typename Value>
Value symbol_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t attribute) {
  Value value{};
  hsa().core.hsa_executable_symbol_get_info_fn(symbol, attribute, &value);
  return value;
}

// The loader holds its own locks while it iterates, so the callbacks only collect handles.
template <typename Handle>
hsa_status_t collect_handle(void* list, Handle handle) {
  return guarded([&] { static_cast<std::vector<Handle>*>(list)->push_back(handle); }) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

std::vector<hsa_loaded_code_object_t> loaded_code_objects(hsa_executable_t executable) {
  std::vector<hsa_loaded_code_object_t> list;
  hsa().loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
      executable, [](hsa_executable_t, hsa_loaded_code_object_t loaded, void* data) { return collect_handle(data, loaded); },
      &list);
  return list;
}

std::vector<hsa_executable_symbol_t> agent_symbols(hsa_executable_t executable, hsa_agent_t agent) {
  std::vector<hsa_executable_symbol_t> list;
  hsa().core.hsa_executable_iterate_agent_symbols_fn(
      executable, agent,
      [](hsa_executable_t, hsa_agent_t, hsa_executable_symbol_t symbol, void* data) { return collect_handle(data, symbol); },
      &list);
  return list;
}

std::shared_ptr<const CodeBytes> save_bytes(hsa_loaded_code_object_t loaded) {
  if (code_info<uint32_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE) !=
      HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY) {
    return nullptr;  // ROCr maps files, and so reports memory for those too.
  }
  const auto* bytes =
      code_info<const char*>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE);
  const auto size = code_info<uint64_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE);
  std::shared_ptr<const CodeBytes> file;
  if (bytes != nullptr && size != 0 && size <= kLargestCode) guarded([&] { file = CodeBytes::save({bytes, size}); });
  return file;
}

std::shared_ptr<Code> read_code(hsa_loaded_code_object_t loaded, uint32_t id) {
  auto code = std::make_shared<Code>();
  code->id = id;
  code->agent = code_info<hsa_agent_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT).handle;
  code->base = code_info<uint64_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE);
  code->size = code_info<uint64_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE);
  code->uri.resize(code_info<uint32_t>(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH));
  hsa().loader.hsa_ven_amd_loader_loaded_code_object_get_info(loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI,
                                                              code->uri.data());
  code->file = save_bytes(loaded);
  return code;
}

// Gives the registers as allocated, which is how AMD's profiler reports them.
void read_registers(const Device& device, Kernel& kernel) {
  const void* copy = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime gives device addresses as integers.
  if (hsa().loader.hsa_ven_amd_loader_query_host_address(reinterpret_cast<const void*>(kernel.object), &copy) !=
          HSA_STATUS_SUCCESS ||
      copy == nullptr) {
    return;
  }
  Descriptor descriptor{};
  std::memcpy(&descriptor, copy, sizeof descriptor);
  const uint32_t vector_blocks = (descriptor.resources1 & 0x3f) + 1;
  kernel.wave_size = (descriptor.properties & (1 << 10)) != 0 ? 32 : 64;
  if (device.target_starts_with("gfx9")) {  // From gfx90a on, the two kinds share one file.
    kernel.sgprs = (((descriptor.resources1 >> 6) & 0xf) / 2 + 1) * 16;
    kernel.vgprs = ((descriptor.resources3 & 0x3f) + 1) * 4;
    kernel.agprs = std::max(vector_blocks * 8, kernel.vgprs) - kernel.vgprs;
  } else {
    kernel.sgprs = 128;
    kernel.vgprs = vector_blocks * (kernel.wave_size == 32 ? 8 : 4);
  }
}

Kernel read_kernel(hsa_executable_symbol_t symbol, const Device& device, uint32_t id) {
  Kernel kernel;
  kernel.id = id;
  kernel.object = symbol_info<uint64_t>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
  kernel.symbol.resize(symbol_info<uint32_t>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH));
  hsa().core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, kernel.symbol.data());
  kernel.symbol.resize(std::strlen(kernel.symbol.c_str()));
  kernel.lds_bytes = symbol_info<uint32_t>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE);
  kernel.scratch_bytes = symbol_info<uint32_t>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE);
  read_registers(device, kernel);
  return kernel;
}

}  // namespace

void Executables::save(hsa_executable_t executable) {
  const auto all = loaded_code_objects(executable);
  const std::lock_guard lock(mutex_);
  auto& known = codes_[executable.handle];
  for (const hsa_loaded_code_object_t loaded : all) {
    if (known.count(loaded.handle) == 0) known.emplace(loaded.handle, read_code(loaded, ++last_code_id_));
  }
}

Executables::Codes Executables::freeze(hsa_executable_t executable, const Device& device) {
  const std::lock_guard lock(mutex_);
  Codes codes;
  for (const auto& [handle, code] : codes_[executable.handle]) {
    if (code->agent == device.agent.handle && code->size != 0) codes.push_back(code);
  }
  if (codes.empty()) return codes;
  for (const hsa_executable_symbol_t symbol : agent_symbols(executable, device.agent)) {
    if (symbol_info<hsa_symbol_kind_t>(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE) != HSA_SYMBOL_KIND_KERNEL) continue;
    Kernel kernel = read_kernel(symbol, device, ++last_kernel_id_);
    const auto owner = std::find_if(codes.begin(), codes.end(), [&](const auto& code) { return code->holds(kernel.object); });
    if (owner != codes.end()) (*owner)->kernels.push_back(std::move(kernel));
  }
  for (const auto& code : codes) {
    std::sort(code->kernels.begin(), code->kernels.end(), [](const Kernel& a, const Kernel& b) { return a.object < b.object; });
  }
  return codes;
}

Executables::Codes Executables::remove(hsa_executable_t executable) {
  const std::lock_guard lock(mutex_);
  Codes codes;
  if (auto node = codes_.extract(executable.handle)) {
    for (auto& [handle, code] : node.mapped()) codes.push_back(std::move(code));
  }
  return codes;
}

}  // namespace wavelake
