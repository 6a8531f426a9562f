// Executables of one code object each, and the loader extension.
#include <sys/mman.h>

#include "machine.h"

namespace standin {
namespace {

constexpr uint64_t kFirstAddress = 0x7f00'0000'0000;
constexpr uint64_t kLoadSize = 0x10000;
constexpr std::array<const char*, kKernelKinds> kKernelNames = {"gemm", "softmax", "copy"};

struct Reader {
  const char* bytes;
  size_t size;
  uint32_t variant;
};

struct Executable {
  hsa_agent_t agent{};
  Reader file{};
  uint64_t base = 0;
  std::string uri;
  std::atomic<bool> frozen{false};
};

struct Memory {
  std::mutex mutex;
  // Each GPU has the same addresses, to catch a tool that mixes them up.
  std::map<std::pair<uint32_t, uint64_t>, Executable*> loaded;
};

Memory& memory() {
  static auto* const all = new Memory;
  return *all;
}

Executable& executable_at(uint64_t handle) {
  enter();
  return *object_at<Executable>(handle);
}

hsa_status_t load_agent_code(hsa_executable_t handle, hsa_agent_t agent, hsa_code_object_reader_t reader,
                             const char* /*options*/, hsa_loaded_code_object_t* /*loaded*/) {
  Executable& executable = executable_at(handle.handle);
  executable.agent = agent;
  executable.file = *object_at<Reader>(reader.handle);
  executable.uri = "memory://1#offset=0x1000&size=" + std::to_string(executable.file.size) +
                   "&variant=" + std::to_string(executable.file.variant);
  const std::lock_guard lock(memory().mutex);
  executable.base = kFirstAddress;
  while (!memory().loaded.emplace(std::pair(gpu_of(agent).index, executable.base), &executable).second)
    executable.base += kLoadSize;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t code_object_info(hsa_loaded_code_object_t loaded, hsa_ven_amd_loader_loaded_code_object_info_t attribute,
                              void* out) {
  const Executable& executable = executable_at(loaded.handle);
  switch (attribute) {
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT: return answer(out, executable.agent);
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE:
      return answer<uint32_t>(out, number("storage", HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY));
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE: return answer(out, executable.file.bytes);
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE:
      return answer<uint64_t>(out, executable.file.size);
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE: return answer(out, executable.base);
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE: return answer(out, kLoadSize);
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH: return answer<uint32_t>(out, executable.uri.size());
    case HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI:
      executable.uri.copy(static_cast<char*>(out), executable.uri.size());
      break;
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
  return HSA_STATUS_SUCCESS;
}

// A symbol's handle is its executable's plus its kind. The one after the kernels is a variable.
hsa_status_t executable_symbol_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t attribute, void* out) {
  const uint64_t kind = symbol.handle % 8;
  const Executable& executable = executable_at(symbol.handle - kind);
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_TYPE)
    return answer(out, kind < kKernelKinds ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
  require(kind < kKernelKinds && executable.frozen, "only the kernels of a frozen executable have kernel attributes");
  const std::string plain = kKernelNames.at(kind) + option("name_infix") + "_" + std::to_string(executable.file.variant);
  const std::string name = "_Z" + std::to_string(plain.size()) + plain + "Pf.kd";
  switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: return answer<uint32_t>(out, name.size());
    case HSA_EXECUTABLE_SYMBOL_INFO_NAME: name.copy(static_cast<char*>(out), name.size()); break;
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: return answer(out, LoadedCode{{}, executable.base}.kernel_object(kind));
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: return answer<uint32_t>(out, 4096);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: return answer<uint32_t>(out, 16);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t loader_table(uint16_t extension, uint16_t major, size_t size, void* out) {
  enter();
  if (extension != HSA_EXTENSION_AMD_LOADER || major != 1) return HSA_STATUS_ERROR;
  hsa_ven_amd_loader_1_03_pfn_t table{};
  table.hsa_ven_amd_loader_loaded_code_object_get_info = code_object_info;
  table.hsa_ven_amd_loader_executable_iterate_loaded_code_objects =
      [](hsa_executable_t executable, hsa_status_t (*visit)(hsa_executable_t, hsa_loaded_code_object_t, void*), void* data) {
        return visit(executable, {executable.handle}, data);
      };
  table.hsa_ven_amd_loader_query_host_address = [](const void*, const void** host) {
    // 24 vector and 8 accumulation registers, and 48 scalar ones.
    static const std::array<uint32_t, 16> descriptor = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5, 3 | (4 << 6), 0, 0, 0};
    *host = descriptor.data();
    return HSA_STATUS_SUCCESS;
  };
  std::memcpy(out, &table, std::min(size, sizeof table));
  return HSA_STATUS_SUCCESS;
}

}  // namespace

LoadedCode load_code(hsa_agent_t agent, uint32_t variant, size_t size) {
  char* bytes = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(bytes != MAP_FAILED, "no memory for code");
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i * 131 + (i >> 8) + variant);
  const Reader reader{bytes, size, variant};
  auto* executable = new Executable;
  const hsa_executable_t handle{reinterpret_cast<uint64_t>(executable)};
  check(api().hsa_executable_load_agent_code_object_fn(handle, agent, {reinterpret_cast<uint64_t>(&reader)}, nullptr, nullptr));
  munmap(bytes, size);
  check(api().hsa_executable_freeze_fn(handle, nullptr));
  return {handle, executable->base};
}

KernelPlace find_kernel(const Gpu& gpu, uint64_t kernel_object) {
  const std::lock_guard lock(memory().mutex);
  const auto found = memory().loaded.find({gpu.index, kernel_object / kLoadSize * kLoadSize});
  require(found != memory().loaded.end(), "a dispatch must name loaded code");
  const LoadedCode code{{}, found->second->base};
  return {code.base, static_cast<uint32_t>((kernel_object - code.kernel_object(0)) / 64 + 1) * kKernelSize,
          found->second->file.variant};
}

void install_loader(HsaApiTableContainer& tables) {
  tables.core.hsa_system_get_major_extension_table_fn = loader_table;
  tables.core.hsa_executable_load_agent_code_object_fn = load_agent_code;
  tables.core.hsa_executable_symbol_get_info_fn = executable_symbol_info;
  tables.core.hsa_executable_freeze_fn = [](hsa_executable_t handle, const char*) {
    executable_at(handle.handle).frozen = true;
    return HSA_STATUS_SUCCESS;
  };
  tables.core.hsa_executable_destroy_fn = [](hsa_executable_t handle) {
    const std::unique_ptr<Executable> executable(&executable_at(handle.handle));
    const std::lock_guard lock(memory().mutex);
    memory().loaded.erase({gpu_of(executable->agent).index, executable->base});
    return HSA_STATUS_SUCCESS;
  };
  tables.core.hsa_executable_iterate_agent_symbols_fn =
      [](hsa_executable_t handle, hsa_agent_t agent,
         hsa_status_t (*visit)(hsa_executable_t, hsa_agent_t, hsa_executable_symbol_t, void*), void* data) {
        if (executable_at(handle.handle).agent.handle != agent.handle) return HSA_STATUS_SUCCESS;
        for (const uint64_t kind : {kCopy, kKernelKinds, kGemm, kSoftmax}) visit(handle, agent, {handle.handle + kind}, data);
        return HSA_STATUS_SUCCESS;
      };
}

}  // namespace standin
