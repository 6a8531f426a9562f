#include "json.h"

#include <array>
#include <cstdio>

namespace wavelake {

JsonObject& JsonObject::text(std::string_view key, std::string_view value, size_t limit) {
  if (value.empty()) return *this;
  std::string quoted = "\"";
  for (const char c : value.substr(0, limit)) {
    if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\') {
      std::array<char, 8> escape{};
      quoted.append(escape.data(), std::snprintf(escape.data(), escape.size(), "\\u%04x", c));
    } else {
      quoted += c;
    }
  }
  return raw(key, quoted + '"');
}

JsonObject& JsonObject::raw(std::string_view key, std::string_view json) {
  members_.append(members_.empty() ? "\"" : ",\"").append(key).append("\":").append(json);
  return *this;
}

}  // namespace wavelake
