#pragma once

// The cost model's constants, fitted together to timings of the variants on H100s and H200s.
// Times are in nanoseconds. A "line" is 128 bytes of an operand, a "sum" one element of a tile, and
// an "effort" a cost over that of the usual line or byte. A "cold" product reads from memory.
namespace matdyno::cuda::hopper::cost {

// The arithmetic of one k-block on one SM.
constexpr double ns_per_sum = 0.0142;
constexpr double promotion_ns = 50.7;
constexpr double promotion_ns_per_col = 1.34;
constexpr double block_scales_ns = 58.6;
constexpr double narrow_scales_ns = 119;  ///< The same in a narrow tile.
constexpr double lone_turned_ns = 80.7;   ///< With one warpgroup.
constexpr double promoted_turned_ns = 49.6;
constexpr double ns_per_turned_line = 1.2;
constexpr double mma_ns_per_sum = 0.0608;
constexpr double mma_ns_per_line = 0.243;
constexpr double mma_block_ns = 17.2;
constexpr double fma_ns_per_sum = 0.142;
constexpr double fma_read_ns = 299;  ///< Reading the operands from shared memory.
constexpr double fma_ns_per_turned_line = 0.564;
constexpr double fma_conflict_factor = 1.07;  ///< Three quads of columns share register banks.
constexpr double half_empty_share =
    0.56;  ///< Of the time, where half of the tile lies outside the output.

// Its loads.
constexpr double ns_per_received_line = 0.701;
constexpr double ns_per_received_turned_line = 0.985;
constexpr double ns_per_fetched_line = 0.624;
constexpr double straddling_effort = 0.766;  ///< For a line in two cache lines.
constexpr double ragged_effort = 1.53;       ///< For one that starts within a sector.
constexpr double zero_effort = 3.11;         ///< For one that TMA fills with zeros.
constexpr double pairing_loss_ns = 9;        ///< See `Estimate::pairing_ns`.
constexpr double shortest_block_ns = 129;
constexpr double l2_latency_ns = 513;
constexpr double memory_latency_ns = 674;
constexpr double layer_latency_ns = 382;
constexpr double short_ring_factor = 1.05;  ///< Of three stages, two are being multiplied.

// A tile's way out.
constexpr double store_ns_per_byte = 0.00813;
constexpr double store_ns_per_chunk = 107;
constexpr double transposed_ns_per_byte = 0.0159;
constexpr double direct_ns_per_byte = 0.0178;
constexpr double mma_store_ns_per_byte = 0.0205;
constexpr double lane_ns_per_col = 4.72;
constexpr double lane_ns_per_chunk = 209;
constexpr double lane_ns_per_sum = 0.0875;
constexpr double wide_lane_ns_per_byte = 0.0292;
constexpr double ragged_store_effort = 1.78;
constexpr double inside_store_share =
    0.883;  ///< What is saved of the part beyond the output's edge.

// From one tile to the next. Stores are slower there, so their shares can pass one.
constexpr double tile_ns = 301;
constexpr double lone_tile_ns = 341;  ///< Of a promoted tile with one warpgroup.
constexpr double tile_ns_per_col = 0.841;
constexpr double mma_tile_ns = 373;
constexpr double fma_tile_ns = 135;
constexpr double layer_tile_ns = 864;
constexpr double short_layer_tile_ns = 622;
constexpr double activation_ns_per_col = 3.21;
constexpr double late_activation_ns_per_col = 2.59;
constexpr double deferred_store_share = 1.11;
constexpr double half_deferred_store_share = 0.809;
constexpr double undeferred_store_share = 1.24;
constexpr double promoted_store_share = 1.56;
constexpr double handed_store_share = 1.12;
constexpr double unstaged_store_share = 1.1;
constexpr double wide_store_share = 1.2;
constexpr double lagged_store_share = 0.562;
constexpr double shortest_tile_ns = 378;
constexpr double overlapped_store_factor = 1.39;  ///< Where stores, not arithmetic, set the pace.

// The clock falls as power rises, so work anywhere on the chip slows everything.
constexpr double promoted_power_ns_per_sum = 0.000991;
constexpr double power_ns_per_read_line = 0.219;
constexpr double cold_power_ns_per_read_line = 0.339;
constexpr double power_ns_per_served_line = 0.233;
constexpr double power_ns_per_fetched_line = 0.0616;
constexpr double merging = 7.5;  ///< What each further reader of a line saves.
constexpr double multicast_effort = 0.096;

// Device memory.
constexpr double memory_efficiency = 0.973;
constexpr double ring_effort = 0.363;    ///< Divided by the stages.
constexpr double octet_effort = 0.0651;  ///< Clusters of eight wait for their slowest load.
constexpr double cold_share_of_imbalance = 0.194;
constexpr double wide_share_of_imbalance = 0.118;
constexpr double cold_ns_per_doubling = 0.716;  ///< Of the clusters that read a line.
constexpr double tail_edge_ns = 1.46;
constexpr double cold_ns_per_reread_line = 0.359;
constexpr double write_effort = 1.01;
constexpr double ragged_write_effort = 1.22;
constexpr double late_write_share =
    0.462;  ///< Of the last tiles, which L2 writes back after the launch.
constexpr double tail_prefetch_gain_ns = 220;
constexpr double layer_prefetch_gain_ns = 376;
constexpr double split_prefetch_gain_ns = 911;

// Once in a launch.
constexpr double launch_ns = 730;
constexpr double cold_launch_ns = 1290;
constexpr double first_ns_per_line = 1.65;  ///< All SMs ask for their first k-block at once.
constexpr double cold_first_ns_per_line = 0.866;
constexpr double cluster_ns = 26;
constexpr double layer_cluster_ns = 130;
constexpr double wide_start_ns = 322;
constexpr double late_start_ns = 370;
constexpr double lean_slowdown = 0.0288;         ///< Of blocks that land on one SM.
constexpr double crowded_lean_slowdown = 0.165;  ///< Where a launch has further kernels.
constexpr double last_block_share = 1.24;  ///< Of a k-block's arithmetic, which no load hides.
constexpr double last_layer_share = 0.798;
constexpr double first_wide_block_share = 0.41;  ///< Of its loads, which no arithmetic hides.
constexpr double long_way_ns = 210;              ///< Its code is not in the instruction cache.

// Adding the shares of k.
constexpr double handover_ns = 804;
constexpr double handover_ns_per_byte = 0.0149;
constexpr double exchange_ns = 227;
constexpr double exchange_ns_per_byte = 0.00774;
constexpr double join_ns = 287;
constexpr double join_ns_per_part = 53.4;
constexpr double join_ns_per_byte = 0.0431;
constexpr double reduce_ns = 1180;
constexpr double reduce_ns_per_byte = 0.000483;
constexpr double layer_reduce_ns = 636;
constexpr double late_reduce_ns = 1600;  ///< If its blocks find no free registers.

// Copying an operand.
constexpr double repack_ns = 1710;
constexpr double repack_effort = 1.14;
constexpr double transpose_ns = 4940;
constexpr double transpose_ns_per_patch = 1.95;
constexpr double transpose_effort = 1.56;

}  // namespace matdyno::cuda::hopper::cost
