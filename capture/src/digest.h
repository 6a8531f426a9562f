// CRC-32C and SHA-256. They are written out because a library that is loaded into
// every job must not bring a second OpenSSL or zlib with it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavelake {

// kTuned uses the processor's own instructions where it has them.
enum class Path : bool { kPortable, kTuned };

// The checksum is fastest on multiples of this, which fit the first cache, and fetches the next meanwhile.
constexpr size_t kCrcBlock = 12 << 10;

// Continues the checksum crc, which is 0 at the start, over data.
uint32_t crc32c(uint32_t crc, std::string_view data, Path path = Path::kTuned);

using Sha256 = std::array<uint8_t, 32>;

Sha256 sha256(std::string_view data, Path path = Path::kTuned);

// Returns the bytes of a plain value.
template <typename Plain>
std::string_view bytes_of(const Plain& value) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && std::has_unique_object_representations_v<Plain>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string hex(std::string_view bytes);

}  // namespace wavelake
