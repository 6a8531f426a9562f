// Writes the JSON of a chunk's stream and metadata sections.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavelake {

// An object under construction. Keys are trusted, and values are escaped.
class JsonObject {
 public:
  // Adds the first limit bytes of value, unless it is empty.
  JsonObject& text(std::string_view key, std::string_view value, size_t limit = 256);
  JsonObject& number(std::string_view key, uint64_t value) { return raw(key, std::to_string(value)); }
  JsonObject& raw(std::string_view key, std::string_view json);
  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace wavelake
