#pragma once

// The cost model's constants, fitted together to timings of the variants on H100s and H200s.
// Times are in nanoseconds. A "line" is 128 bytes of an operand, a "sum" one element of a tile, and
// an "effort" a cost over that of the usual line or byte. A "cold" product reads from memory.
namespace matdyno::cuda::hopper::cost {

// The arithmetic of one k-block on one SM.
constexpr double ns_per_sum = 0.0145;
constexpr double promotion_ns = 25.2;
constexpr double promotion_ns_per_col = 1.46;
constexpr double block_scales_ns = 17;
constexpr double narrow_scales_ns = 91.9;       ///< The same in a narrow tile.
constexpr double overlapped_chain_share = 0.9;  ///< See `overlaps_promotion`.
constexpr double lone_turned_ns = 62.7;         ///< With one warpgroup.
constexpr double promoted_turned_ns = 50.4;
constexpr double ns_per_turned_line = 1.08;
constexpr double mma_ns_per_sum = 0.0586;
constexpr double mma_ns_per_line = 0.233;
constexpr double mma_block_ns = 18.1;
constexpr double fma_ns_per_sum = 0.135;
constexpr double fma_read_ns = 271;  ///< Reading the operands from shared memory.
constexpr double fma_ns_per_turned_line = 0.7;
constexpr double fma_conflict_factor = 1.08;  ///< Three quads of columns share register banks.
constexpr double half_empty_share =
    0.559;  ///< Of the time, where half of the tile lies outside the output.

// Its loads.
constexpr double ns_per_received_line = 0.85;
constexpr double ns_per_received_turned_line = 1.04;
constexpr double ns_per_fetched_line = 0.806;
constexpr double straddling_effort = 0.704;  ///< For a line in two cache lines.
constexpr double ragged_effort = 1.14;       ///< For one that starts within a sector.
constexpr double zero_effort = 3.82;         ///< For one that TMA fills with zeros.
constexpr double panel_zero_effort = 0.787;
constexpr double pairing_loss_ns = 19.1;  ///< See `Estimate::pairing_ns`.
constexpr double shortest_block_ns = 108;
constexpr double l2_latency_ns = 544;
constexpr double memory_latency_ns = 688;
constexpr double layer_latency_ns = 165;
constexpr double short_ring_factor = 1.08;  ///< Of three stages, two are being multiplied.

// A tile's way out.
constexpr double store_ns_per_byte = 0.00844;
constexpr double store_ns_per_chunk = 99.5;
constexpr double transposed_ns_per_byte = 0.0179;
constexpr double direct_ns_per_byte = 0.0167;
constexpr double mma_store_ns_per_byte = 0.0236;
constexpr double lane_ns_per_col = 7.06;
constexpr double lane_ns_per_chunk = 194;
constexpr double lane_ns_per_sum = 0.113;
constexpr double transposed_lane_factor = 0.818;
constexpr double wide_lane_ns_per_byte = 0.042;
constexpr double ragged_store_effort = 1.57;
constexpr double inside_store_share =
    0.684;  ///< What is saved of the part beyond the output's edge.

// From one tile to the next. Stores are slower there, so their shares can pass one.
constexpr double tile_ns = 336;
constexpr double lone_tile_ns = 202;  ///< Of a promoted tile with one warpgroup.
constexpr double tile_ns_per_col = 1.22;
constexpr double mma_tile_ns = 438;
constexpr double fma_tile_ns = 115;
constexpr double layer_tile_ns = 846;
constexpr double short_layer_tile_ns = 523;
constexpr double narrow_scaled_tile_ns = 420;  ///< With block scales, up to 64 columns.
constexpr double scale_ns_per_col = 1.13;
constexpr double activation_ns_per_col = 2.78;
constexpr double late_activation_ns_per_col = 3.93;
constexpr double deferred_store_share = 0.923;
constexpr double half_deferred_store_share = 0.756;
constexpr double undeferred_store_share = 1.02;
constexpr double promoted_store_share = 1.51;
constexpr double handed_store_share = 1.1;
constexpr double unstaged_store_share = 1.16;
constexpr double wide_store_share = 0.795;
constexpr double lagged_store_share = 0.494;
constexpr double shortest_tile_ns = 535;
constexpr double overlapped_store_factor = 1.2;  ///< Where stores, not arithmetic, set the pace.

// The clock falls as power rises, so work anywhere on the chip slows everything.
constexpr double promoted_power_ns_per_sum = 0.00146;
constexpr double power_ns_per_read_line = 0.194;
constexpr double cold_power_ns_per_read_line = 0.399;
constexpr double second_read_effort = 0.2;  ///< Of rows that a second instruction reads again.
constexpr double power_ns_per_served_line = 0.285;
constexpr double joined_power_ns_per_served_line = 0.376;  ///< Neighbours are then at different k.
constexpr double power_ns_per_fetched_line = 0.0463;
constexpr double merging = 5.63;  ///< What each further reader of a line saves.
constexpr double multicast_effort = 0.108;

// Device memory.
constexpr double memory_efficiency = 1.11;
constexpr double kept_share_of_l2 = 0.152;
constexpr double spill_factor = 2.73;  ///< The share that misses, for each further L2 of operands.
constexpr double ring_effort = 0.803;  ///< Divided by the stages.
constexpr double octet_effort = 0.0488;  ///< Clusters of eight wait for their slowest load.
constexpr double cold_share_of_imbalance = 0.253;
constexpr double wide_share_of_imbalance = 0.125;
constexpr double cold_ns_per_doubling = 1.29;  ///< Of the clusters that read a line.
constexpr double tail_edge_ns = 1.38;
constexpr double cold_ns_per_reread_line = 0.385;
constexpr double write_effort = 0.957;
constexpr double straddling_write_effort = 0.192;  ///< With a tile of 128×256.
constexpr double ragged_write_effort = 1.47;
constexpr double late_write_share =
    0.63;  ///< Of the last tiles, which L2 writes back after the launch.
constexpr double tail_prefetch_gain_ns = 290;
constexpr double layer_prefetch_gain_ns = 355;
constexpr double split_prefetch_gain_ns = 492;

// Once in a launch.
constexpr double launch_ns = 876;
constexpr double cold_launch_ns = 761;
constexpr double first_ns_per_line = 1.57;  ///< All SMs ask for their first k-block at once.
constexpr double cold_first_ns_per_line = 0.898;
constexpr double cluster_ns = 22.3;
constexpr double layer_cluster_ns = 133;
constexpr double wide_start_ns = 387;
constexpr double start_ns_per_block = 1.8;
constexpr double late_start_ns = 235;
constexpr double cold_late_start_ns = 370;
constexpr double lean_slowdown = 0.0223;         ///< Of blocks that land on one SM.
constexpr double crowded_lean_slowdown = 0.191;  ///< Where a launch has further kernels.
constexpr double last_block_share = 1.18;  ///< Of a k-block's arithmetic, which no load hides.
constexpr double last_layer_share = 0.975;
constexpr double first_wide_block_share = 0.508;  ///< Of its loads, which no arithmetic hides.
constexpr double long_way_ns = 378;               ///< Its code is not in the instruction cache.

// Adding the shares of k.
constexpr double handover_ns = 803;
constexpr double handover_ns_per_byte = 0.0148;
constexpr double exchange_ns = 244;
constexpr double exchange_ns_per_byte = 0.00883;
constexpr double join_ns = 296;
constexpr double join_ns_per_block = 42.1;
constexpr double join_ns_per_byte = 0.047;
constexpr double reduce_ns = 1200;
constexpr double reduce_ns_per_byte = 0.0006;
constexpr double layer_reduce_ns = 564;
constexpr double late_reduce_ns = 1740;  ///< If its blocks find no free registers.

// Copying an operand.
constexpr double repack_ns = 1690;
constexpr double repack_effort = 1.28;
constexpr double transpose_ns = 5330;
constexpr double transpose_ns_per_patch = 1.69;
constexpr double transpose_effort = 1.33;

}  // namespace matdyno::cuda::hopper::cost
