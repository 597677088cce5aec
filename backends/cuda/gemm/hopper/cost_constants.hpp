#pragma once

// The cost model's constants, fitted together to timings of the variants on H100s and H200s.
// Times are in nanoseconds. A "line" is 128 bytes of an operand, a "sum" one element of a tile, and
// an "effort" a cost over that of the usual line or byte. A "cold" product reads from memory.
namespace matdyno::cuda::hopper::cost {

// The arithmetic of one k-block on one SM.
constexpr double ns_per_sum = 0.0145;
constexpr double promotion_ns = 42.6;
constexpr double promotion_ns_per_col = 1.5;
constexpr double block_scales_ns = 56.8;
constexpr double narrow_scales_ns = 123;  ///< The same in a narrow tile.
constexpr double lone_turned_ns = 84.4;   ///< With one warpgroup.
constexpr double promoted_turned_ns = 54;
constexpr double ns_per_turned_line = 1.19;
constexpr double mma_ns_per_sum = 0.0606;
constexpr double mma_ns_per_line = 0.238;
constexpr double mma_block_ns = 18.1;
constexpr double fma_ns_per_sum = 0.141;
constexpr double fma_read_ns = 300;  ///< Reading the operands from shared memory.
constexpr double fma_ns_per_turned_line = 0.559;
constexpr double fma_conflict_factor = 1.07;  ///< Three quads of columns share register banks.
constexpr double half_empty_share =
    0.56;  ///< Of the time, where half of the tile lies outside the output.

// Its loads.
constexpr double ns_per_received_line = 0.732;
constexpr double ns_per_received_turned_line = 1;
constexpr double ns_per_fetched_line = 0.671;
constexpr double straddling_effort = 0.661;  ///< For a line in two cache lines.
constexpr double ragged_effort = 1.47;       ///< For one that starts within a sector.
constexpr double zero_effort = 3;            ///< For one that TMA fills with zeros.
constexpr double shortest_block_ns = 127;
constexpr double l2_latency_ns = 518;
constexpr double memory_latency_ns = 660;
constexpr double layer_latency_ns = 348;
constexpr double short_ring_factor = 1.05;  ///< Of three stages, two are being multiplied.

// A tile's way out.
constexpr double store_ns_per_byte = 0.00868;
constexpr double store_ns_per_chunk = 113;
constexpr double transposed_ns_per_byte = 0.0168;
constexpr double direct_ns_per_byte = 0.0187;
constexpr double mma_store_ns_per_byte = 0.0211;
constexpr double lane_ns_per_col = 4.64;
constexpr double lane_ns_per_chunk = 228;
constexpr double lane_ns_per_sum = 0.0991;
constexpr double wide_lane_ns_per_byte = 0.0306;
constexpr double ragged_store_effort = 1.77;
constexpr double inside_store_share =
    0.883;  ///< What is saved of the part beyond the output's edge.

// From one tile to the next. Stores are slower there, so their shares can pass one.
constexpr double tile_ns = 300;
constexpr double tile_ns_per_col = 0.787;
constexpr double mma_tile_ns = 368;
constexpr double fma_tile_ns = 127;
constexpr double layer_tile_ns = 633;
constexpr double activation_ns_per_col = 3.04;
constexpr double late_activation_ns_per_col = 0.287;
constexpr double deferred_store_share = 1.03;
constexpr double half_deferred_store_share = 0.741;
constexpr double undeferred_store_share = 1.17;
constexpr double promoted_store_share = 1.49;
constexpr double handed_store_share = 1.08;
constexpr double unstaged_store_share = 1.01;
constexpr double wide_store_share = 1.14;
constexpr double lagged_store_share = 0.546;
constexpr double shortest_tile_ns = 420;
constexpr double overlapped_store_factor = 1.25;  ///< Where stores, not arithmetic, set the pace.

// The clock falls as power rises, so work anywhere on the chip slows everything.
constexpr double promoted_power_ns_per_sum = 0.000618;
constexpr double power_ns_per_read_line = 0.202;
constexpr double cold_power_ns_per_read_line = 0.333;
constexpr double power_ns_per_served_line = 0.246;
constexpr double power_ns_per_fetched_line = 0.0668;
constexpr double merging = 2.17;  ///< What each further reader of a line saves.
constexpr double multicast_effort = 0.157;

// Device memory.
constexpr double memory_efficiency = 0.961;
constexpr double ring_effort = 0.309;    ///< Divided by the stages.
constexpr double octet_effort = 0.0278;  ///< Clusters of eight wait for their slowest load.
constexpr double cold_share_of_imbalance = 0.202;
constexpr double wide_share_of_imbalance = 0.115;
constexpr double cold_ns_per_doubling = 0.672;  ///< Of the clusters that read a line.
constexpr double tail_edge_ns = 1.59;
constexpr double cold_ns_per_reread_line = 0.348;
constexpr double write_effort = 1.03;
constexpr double ragged_write_effort = 1.19;
constexpr double late_write_share =
    0.462;  ///< Of the last tiles, which L2 writes back after the launch.
constexpr double tail_prefetch_gain_ns = 175;
constexpr double split_prefetch_gain_ns = 758;

// Once in a launch.
constexpr double launch_ns = 730;
constexpr double cold_launch_ns = 1310;
constexpr double first_ns_per_line = 1.65;  ///< All SMs ask for their first k-block at once.
constexpr double cold_first_ns_per_line = 0.8;
constexpr double cluster_ns = 28.9;
constexpr double layer_cluster_ns = 157;
constexpr double wide_start_ns = 318;
constexpr double late_start_ns = 357;
constexpr double lean_slowdown = 0.036;          ///< Of blocks that land on one SM.
constexpr double crowded_lean_slowdown = 0.165;  ///< Where a launch has further kernels.
constexpr double last_block_share = 0.969;  ///< Of a k-block's arithmetic, which no load hides.
constexpr double last_layer_share = 1.56;
constexpr double long_way_ns = 198;  ///< Its code is not in the instruction cache.

// Adding the shares of k.
constexpr double handover_ns = 707;
constexpr double handover_ns_per_byte = 0.0163;
constexpr double exchange_ns = 222;
constexpr double exchange_ns_per_byte = 0.00747;
constexpr double join_ns = 254;
constexpr double join_ns_per_part = 54.4;
constexpr double join_ns_per_byte = 0.0439;
constexpr double reduce_ns = 1170;
constexpr double reduce_ns_per_byte = 0.000501;
constexpr double late_reduce_ns = 1640;  ///< If its blocks find no free registers.

// Copying an operand.
constexpr double repack_ns = 1690;
constexpr double repack_effort = 1.12;
constexpr double transpose_ns = 4920;
constexpr double transpose_ns_per_patch = 1.96;
constexpr double transpose_effort = 1.53;

}  // namespace matdyno::cuda::hopper::cost
