// What the kernels in backends/gpu/mem need of an AMD GPU.

using namespace matdyno::gpu::mem;
using Pair = Vector<Word, 2>;

template <typename Value>
using InLds = Value __attribute__((address_space(3)))*;
template <typename Value>
using InMemory = Value __attribute__((address_space(1)))*;

// These kernels have no other LDS, so their dynamic part starts at address 0.
__device__ inline uint4* shared_image() {
  extern __shared__ uint4 arena[];
  return arena + image_origin / sizeof(uint4);
}

__device__ inline void publish_image() {}

// A vector of one element is no operand of inline assembly.
template <int count>
struct Words {
  using Type = Vector<unsigned, count>;
};
template <>
struct Words<1> {
  using Type = unsigned;
};

// Volatile, or the compiler would narrow a load to the register that is used, and merge stores.
template <int count, bool is_store>
struct LdsAccess {
  static constexpr int registers = count;

  __device__ static void issue(unsigned* words, unsigned address, unsigned) {
    using Value = typename Words<count>::Type;
    const auto place = (InLds<volatile Value>)address;
    Value value;
    __builtin_memcpy(&value, words, sizeof value);
    if constexpr (is_store) {
      *place = value;
    } else {
      // Were the last load's other registers free, another chain would take them and wait for it.
      asm volatile("" ::"v"(value));
      value = *place;
      __builtin_memcpy(words, &value, sizeof value);
    }
    keep_order();
  }
};

// In a vector register: an address that all lanes share would be read through the scalar cache.
__device__ inline Word load_link(Word address) {
  asm volatile("" : "+v"(address));
  return *(InMemory<const Word>)address;
}

// A set is divided only when it is far larger than the L1s, so no load needs to go past them.
template <bool through_l1>
struct Load {
  const void* memory;
  __device__ Pair operator()(Word index) const { return static_cast<const Pair*>(memory)[index]; }
};

struct Store {
  void* memory;
  __device__ void operator()(Word index, Pair value) const {
    static_cast<Pair*>(memory)[index] = value;
  }
};

__device__ inline Word warp_sum(Word sum) {
#pragma unroll
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    sum += __shfl_xor(sum, distance, lanes);
  return sum;
}
