#include "digest.h"

#include <algorithm>
#include <cstring>

#include "background.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace wavelake {
namespace {

constexpr uint32_t crc_times_x(uint32_t value) { return (value >> 1) ^ ((value & 1) * 0x82f63b78); }

constexpr std::array<uint32_t, 256> kCrcTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t i = 0; i < table.size(); ++i) {
    table[i] = i;
    for (int bit = 0; bit < 8; ++bit) table[i] = crc_times_x(table[i]);
  }
  return table;
}();

using ShaState = std::array<uint32_t, 8>;

constexpr size_t kShaBlock = 64;
constexpr ShaState kShaStart = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
constexpr std::array<uint32_t, 64> kShaRounds = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98, 0x12835b01,
    0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc,
    0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
    0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08,
    0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208,
    0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

constexpr uint32_t rotate(uint32_t word, int bits) { return (word >> bits) | (word << (32 - bits)); }

void sha_block_portable(ShaState& state, const char* block) {
  std::array<uint32_t, 64> w{};
  std::memcpy(w.data(), block, kShaBlock);
  for (size_t i = 0; i < 16; ++i) w[i] = __builtin_bswap32(w[i]);
  for (size_t i = 16; i < w.size(); ++i) {
    w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ (w[i - 15] >> 3)) + w[i - 7] +
           (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ (w[i - 2] >> 10));
  }
  ShaState next = state;
  for (size_t i = 0; i < w.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = next;
    const uint32_t t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + kShaRounds[i] + w[i];
    const uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    next = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += next[i];
}

#ifdef __x86_64__

// Multiplies two polynomials modulo the checksum's, with x^0 in the top bit.
constexpr uint32_t crc_multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = crc_times_x(b)) product ^= (a >> 31) * b;
  return product;
}

constexpr size_t kCacheLine = 64;

// A checksum that is multiplied by kLaneShift has been carried over a lane of zeros.
constexpr size_t kLane = kCrcBlock / 3;
constexpr uint32_t kLaneShift = [] {
  uint32_t power = 1U << 30;
  for (size_t bits = 1; bits < 8 * kLane; bits *= 2) power = crc_multiply(power, power);
  return power;
}();

__attribute__((target("sse4.2"))) uint64_t crc_word(uint64_t crc, const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return _mm_crc32_u64(crc, word);
}

// Consumes the whole words of data. The instruction takes three cycles, so three lanes run at once.
__attribute__((target("sse4.2"))) uint32_t crc_words(uint64_t crc, std::string_view& data) {
  for (; data.size() >= 3 * kLane; data.remove_prefix(3 * kLane)) {
    uint64_t second = 0;
    uint64_t third = 0;
    // The lanes are too short for the processor to see a stream, so the next three are fetched by hand.
    // A prefetch past the end of the data is harmless.
    const char* next = data.data() + 3 * kLane;
    for (size_t line = 0; line < kLane; line += kCacheLine) {
      for (size_t i = 0; i < 3; ++i) __builtin_prefetch(next + 3 * line + i * kCacheLine, 0, 2);
#pragma GCC unroll 8
      for (size_t word = 0; word < kCacheLine; word += 8) {
        const char* at = &data[line + word];
        crc = crc_word(crc, at);
        second = crc_word(second, at + kLane);
        third = crc_word(third, at + 2 * kLane);
      }
    }
    crc = crc_multiply(kLaneShift, crc_multiply(kLaneShift, crc) ^ second) ^ third;
  }
  for (; data.size() >= 8; data.remove_prefix(8)) crc = crc_word(crc, &data.front());
  return static_cast<uint32_t>(crc);
}

__m128i load_vector(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }

__attribute__((target("sha,sse4.1"))) void sha_block_tuned(ShaState& state, const char* block) {
  const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  const __m128i dcba = _mm_shuffle_epi32(load_vector(state.data()), 0x1b);
  const __m128i hgfe = _mm_shuffle_epi32(load_vector(&state[4]), 0x1b);
  __m128i abef = _mm_unpackhi_epi64(hgfe, dcba);
  __m128i cdgh = _mm_unpacklo_epi64(hgfe, dcba);
  __m128i w0 = _mm_shuffle_epi8(load_vector(block), big_endian);
  __m128i w1 = _mm_shuffle_epi8(load_vector(block + 16), big_endian);
  __m128i w2 = _mm_shuffle_epi8(load_vector(block + 32), big_endian);
  __m128i w3 = _mm_shuffle_epi8(load_vector(block + 48), big_endian);
  for (size_t round = 0; round < kShaRounds.size(); round += 4) {
    const __m128i input = _mm_add_epi32(w0, load_vector(&kShaRounds[round]));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(input, 0x0e));
    const __m128i w4 = _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8(w3, w2, 4)), w3);
    w0 = w1;
    w1 = w2;
    w2 = w3;
    w3 = w4;
  }
  const __m128i low = _mm_shuffle_epi32(_mm_add_epi32(dcba, _mm_unpackhi_epi64(cdgh, abef)), 0x1b);
  const __m128i high = _mm_shuffle_epi32(_mm_add_epi32(hgfe, _mm_unpacklo_epi64(cdgh, abef)), 0x1b);
  std::memcpy(state.data(), &low, sizeof low);
  std::memcpy(&state[4], &high, sizeof high);
}

bool has_sha_instructions() {
  unsigned features = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 && (features & bit_SHA) != 0;
}

#endif

void sha_blocks(ShaState& state, std::string_view blocks, [[maybe_unused]] Path path) {
  auto* step = sha_block_portable;
#ifdef __x86_64__
  static const bool tuned = has_sha_instructions();
  if (tuned && path == Path::kTuned) step = sha_block_tuned;
#endif
  for (size_t at = 0; at < blocks.size(); at += kShaBlock) {
    step(state, &blocks[at]);
    if (at % (1 << 20) == 0) report_progress();
  }
}

}  // namespace

uint32_t crc32c(uint32_t crc, std::string_view data, [[maybe_unused]] Path path) {
  crc = ~crc;
#ifdef __x86_64__
  if (path == Path::kTuned && __builtin_cpu_supports("sse4.2")) crc = crc_words(crc, data);
#endif
  for (const char c : data) crc = (crc >> 8) ^ kCrcTable[(crc ^ static_cast<uint8_t>(c)) & 0xff];
  return ~crc;
}

Sha256 sha256(std::string_view data, Path path) {
  const size_t whole = data.size() / kShaBlock * kShaBlock;
  const uint64_t bits = __builtin_bswap64(data.size() * 8);
  std::string tail = std::string(data.substr(whole)) + '\x80';
  tail.append((2 * kShaBlock - tail.size() - sizeof bits) % kShaBlock, '\0').append(bytes_of(bits));

  ShaState state = kShaStart;
  sha_blocks(state, data.substr(0, whole), path);
  sha_blocks(state, tail, path);
  for (uint32_t& word : state) word = __builtin_bswap32(word);
  Sha256 sum{};
  std::memcpy(sum.data(), state.data(), sum.size());
  return sum;
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    text += kDigits[static_cast<uint8_t>(c) >> 4];
    text += kDigits[c & 0xf];
  }
  return text;
}

}  // namespace wavelake
