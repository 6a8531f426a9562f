// The API tables, and the loading of tools.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "machine.h"

namespace standin {
namespace {

constexpr int kBreachStatus = 70;

std::atomic<pid_t> running_in{0};
std::atomic<bool> in_child{false};
CoreApiTable job_api;
std::vector<void*>& tools() {
  static auto* const list = new std::vector<void*>;
  return *list;
}

std::map<std::string, std::string>& options() {
  static auto* const map = new std::map<std::string, std::string>;
  return *map;
}

// Gives a table the major and the size that the options ask for, and puts it before a
// page that cannot be read. Entries of a longer table are not to be called or changed.
template <typename Table>
Table* publish(const std::string& name, Table table) {
  const size_t size = sizeof table + number(name + "_extra", 0) - number(name + "_cut", 0);
  table.version.major_id = number(name + "_major", table.version.major_id);
  table.version.minor_id = size;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  char* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(pages != MAP_FAILED && size <= page && mprotect(pages + page, page, PROT_NONE) == 0, "no memory for a table");
  char* start = pages + page - size;
  std::memset(start, 0xa5, size);
  std::memcpy(start, &table, std::min(size, sizeof table));
  return reinterpret_cast<Table*>(start);
}

// Splits HSA_TOOLS_LIB as ROCr does: at spaces, but for quoted and escaped ones.
std::vector<std::string> tool_names() {
  const char* variable = secure_getenv("HSA_TOOLS_LIB");
  std::vector<std::string> names(1);
  bool quoted = false;
  for (const char* c = variable != nullptr ? variable : ""; *c != '\0'; ++c) {
    if (*c == '\\' && c[1] != '\0') {
      names.back() += *++c;
    } else if (*c == '"' || (*c == ' ' && !quoted)) {
      if (*c == ' ' || quoted) names.emplace_back();
      quoted = *c == '"' && !quoted;
    } else {
      names.back() += *c;
    }
  }
  names.erase(std::remove(names.begin(), names.end(), ""), names.end());
  return names;
}

void load_tools(HsaApiTable* root, const CoreApiTable* core) {
  // As where rocprofiler-register is installed.
  const char* allowed = secure_getenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS");
  if (allowed == nullptr || std::string(allowed) == "0") return;
  for (const std::string& name : tool_names()) {
    void* tool = dlopen(name.c_str(), RTLD_LAZY);
    if (tool == nullptr) breach("cannot load the tool " + name);
    using OnLoad = bool (*)(HsaApiTable*, uint64_t, uint64_t, const char* const*);
    const auto on_load = reinterpret_cast<OnLoad>(dlsym(tool, "OnLoad"));
    require(on_load != nullptr, "a tool must export OnLoad");
    const std::string before(reinterpret_cast<const char*>(core), core->version.minor_id);
    if (on_load(root, root->version.major_id, 0, nullptr)) {
      tools().push_back(tool);
    } else {
      require(before.compare(0, before.size(), reinterpret_cast<const char*>(core), before.size()) == 0,
              "a tool that fails to load is closed, and must leave no hook");
      dlclose(tool);
    }
  }
}

}  // namespace

bool set_option(const std::string& argument) {
  const size_t equals = argument.find('=');
  if (equals != std::string::npos) options()[argument.substr(0, equals)] = argument.substr(equals + 1);
  return equals != std::string::npos;
}

std::string option(const std::string& key, const std::string& fallback) {
  const auto found = options().find(key);
  return found != options().end() ? found->second : fallback;
}

uint64_t number(const std::string& key, uint64_t fallback) {
  const std::string text = option(key);
  return text.empty() ? fallback : std::stoull(text);
}

void breach(const std::string& rule) {
  std::cerr << "stand-in: breach: " + rule + "\n";
  _exit(kBreachStatus);
}

void enter() {
  require(!in_child, "the child of a fork must not call the runtime");
  require(running_in != 0, "nothing may call the runtime after its shutdown");
}

const CoreApiTable& api() { return job_api; }

void init() {
  pthread_atfork(nullptr, nullptr, [] { in_child = true; });
  running_in = getpid();
  HsaApiTableContainer tables;
  for (const auto& [table, size] :
       std::initializer_list<std::pair<void*, size_t>>{{&tables.core, sizeof tables.core},
                                                       {&tables.amd_ext, sizeof tables.amd_ext},
                                                       {&tables.pc_sampling_ext, sizeof tables.pc_sampling_ext}}) {
    std::memset(static_cast<char*>(table) + sizeof(ApiTableVersion), 0, size - sizeof(ApiTableVersion));
  }
  for (const auto install : {install_agents, install_signals, install_queues, install_loader, install_sampling})
    install(tables);
  for (Gpu& gpu : gpus()) start_processor(gpu);

  HsaApiTable root{};
  root.version = tables.root.version;
  CoreApiTable* core = root.core_ = publish("core", tables.core);
  root.amd_ext_ = publish("amd", tables.amd_ext);
  root.pc_sampling_ext_ = number("no_pcs", 0) != 0 ? nullptr : publish("pcs", tables.pc_sampling_ext);
  load_tools(publish("root", root), core);
  job_api = tables.core;
  std::memcpy(&job_api, core, std::min<size_t>(sizeof job_api, core->version.minor_id));
}

void shut_down() {
  for (auto tool = tools().rbegin(); tool != tools().rend(); ++tool) {
    if (const auto on_unload = reinterpret_cast<void (*)()>(dlsym(*tool, "OnUnload"))) on_unload();
  }
  require(sampling_gpus() == 0, "a tool must end its sessions before the shutdown");
  for (Gpu& gpu : gpus()) stop_processor(gpu);
  running_in = 0;
  for (void* tool : tools()) dlclose(tool);
  tools().clear();
}

void report() {
  if (in_child) return;
  require(sampling_gpus() == 0, "a tool must end its sessions before the process exits");
  std::string line;
  for (const Gpu& gpu : gpus()) {
    line += line.empty() ? "[{" : ",{";
    const std::initializer_list<std::pair<const char*, uint64_t>> counts = {{"Gemm", gpu.kernel_samples[kGemm]},
                                                                            {"Softmax", gpu.kernel_samples[kSoftmax]},
                                                                            {"Copy", gpu.kernel_samples[kCopy]},
                                                                            {"Own", gpu.own_samples},
                                                                            {"Invalid", gpu.invalid_samples},
                                                                            {"Lost", gpu.lost},
                                                                            {"Dispatches", gpu.dispatches},
                                                                            {"Laps", gpu.laps},
                                                                            {"Retries", gpu.retries},
                                                                            {"Sessions", gpu.sessions},
                                                                            {"Flushes", gpu.flushes}};
    for (const auto& [name, count] : counts) line += "\"" + std::string(name) + "\":" + std::to_string(count) + ",";
    line += R"("Target":")" + gpu.target + "\"}";
  }
  std::cout << line << "]\n" << std::flush;
}

}  // namespace standin
