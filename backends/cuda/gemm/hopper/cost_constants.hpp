#pragma once

// The cost model's constants, fitted together to timings of the variants on H100s and H200s.
// Times are in nanoseconds. A "line" is 128 bytes of an operand, a "sum" one element of a tile, and
// an "effort" a cost over that of the usual line or byte. A "cold" product reads from memory.
namespace matdyno::cuda::hopper::cost {

// The arithmetic of one k-block on one SM.
constexpr double ns_per_sum = 0.0137;
constexpr double promotion_ns = 18.3;
constexpr double promotion_ns_per_col = 1.63;
constexpr double block_scales_ns = 26;
constexpr double narrow_scales_ns = 95.8;  ///< The same in a narrow tile.
constexpr double turned_ns = 19.7;
constexpr double lone_turned_ns = 87.4;  ///< With one warpgroup.
constexpr double promoted_turned_ns = 57.9;
constexpr double ns_per_turned_line = 1.4;
constexpr double mma_ns_per_sum = 0.0615;
constexpr double mma_ns_per_line = 0.17;
constexpr double mma_block_ns = 21.2;
constexpr double fma_ns_per_sum = 0.141;
constexpr double fma_read_ns = 289;  ///< Reading the operands from shared memory.
constexpr double fma_ns_per_turned_line = 0.506;
constexpr double fma_conflict_factor = 1.06;  ///< Three quads of columns share register banks.
constexpr double half_empty_share =
    0.56;  ///< Of the time, where half of the tile lies outside the output.

// Its loads.
constexpr double ns_per_received_line = 0.754;
constexpr double ns_per_fetched_line = 0.765;
constexpr double straddling_effort = 0.391;  ///< For a line in two cache lines.
constexpr double ragged_effort = 1.04;       ///< For one that starts within a sector.
constexpr double zero_effort = 2.59;         ///< For one that TMA fills with zeros.
constexpr double pairing_loss_ns = 28.7;     ///< See `Estimate::pairing_ns`.
constexpr double cold_pairing_loss_ns = 12.5;
constexpr double shortest_block_ns = 102;
constexpr double l2_latency_ns = 460;
constexpr double memory_latency_ns = 687;

// A tile's way out.
constexpr double store_ns_per_byte = 0.00851;
constexpr double store_ns_per_chunk = 101;
constexpr double transposed_ns_per_byte = 0.0149;
constexpr double direct_ns_per_byte = 0.0138;
constexpr double mma_store_ns_per_byte = 0.021;
constexpr double lane_ns_per_col = 12.3;
constexpr double lane_ns_per_sum = 0.0633;
constexpr double wide_lane_ns_per_byte = 0.03;
constexpr double ragged_store_effort = 1.71;
constexpr double inside_store_share =
    0.883;  ///< What is saved of the part beyond the output's edge.

// From one tile to the next. Stores are slower there, so their shares can pass one.
constexpr double tile_ns = 434;
constexpr double wide_tile_ns = 410;
constexpr double layer_tile_ns = 405;
constexpr double activation_ns_per_col = 3.87;
constexpr double late_activation_ns_per_col = 1.95;
constexpr double deferred_store_share = 0.947;
constexpr double half_deferred_store_share = 0.766;
constexpr double undeferred_store_share = 1.35;
constexpr double unstaged_store_share = 1.37;
constexpr double wide_store_share = 1.19;
constexpr double lagged_store_share = 0.571;
constexpr double shortest_tile_ns = 571;
constexpr double overlapped_store_factor = 1.6;  ///< Where stores, not arithmetic, set the pace.

// The clock falls as power rises, so work anywhere on the chip slows everything.
constexpr double promoted_power_ns_per_sum = 0.000845;
constexpr double power_ns_per_read_line = 0.238;
constexpr double cold_power_ns_per_read_line = 0.364;
constexpr double power_ns_per_served_line = 0.133;

// L2 serves all SMs, and more slowly where few of them share each line of operands that crowd it.
constexpr double l2_ns_per_line = 1.28;
constexpr double merging = 0.0237;  ///< What each further reader of a line saves.
constexpr double multicast_effort = 1.02;
constexpr double l2_many_readers = 74.6;
constexpr double l2_crowding = 0.366;

// Device memory.
constexpr double memory_efficiency = 0.909;
constexpr double cold_share_of_imbalance = 0.149;
constexpr double cold_ns_per_doubling = 0.533;  ///< Of the clusters that read a line.
constexpr double cold_ns_per_straddling_line = 0.332;
constexpr double edge_ns_per_line = 0.231;  ///< For lines that neighbouring panels share.
constexpr double tail_edge_ns = 0.525;
constexpr double cold_ns_per_reread_line = 0.205;
constexpr double write_effort = 1.06;
constexpr double ragged_write_effort = 0.995;
constexpr double late_write_share =
    0.462;  ///< Of the last tiles, which L2 writes back after the launch.
constexpr double prefetch_gain_ns = 222;
constexpr double long_prefetch_gain_ns = 834;  ///< After a launch that ends by adding shares.

// Once in a launch.
constexpr double launch_ns = 779;
constexpr double cold_launch_ns = 1420;
constexpr double first_ns_per_line = 2.28;  ///< All SMs ask for their first k-block at once.
constexpr double cold_first_ns_per_line = 1.91;
constexpr double cluster_ns = 30.2;
constexpr double wide_start_ns = 322;
constexpr double late_start_ns = 327;
constexpr double lean_slowdown = 0.0652;   ///< Of blocks that land on one SM.
constexpr double last_block_share = 1.12;  ///< Of a k-block's arithmetic, which no load hides.
constexpr double last_layer_share = 1.72;

// Adding the shares of k.
constexpr double tail_ns = 375;
constexpr double handover_ns = 613;
constexpr double handover_ns_per_byte = 0.0155;
constexpr double exchange_ns = 178;
constexpr double exchange_ns_per_byte = 0.00911;
constexpr double join_ns = 282;
constexpr double join_ns_per_part = 58.8;
constexpr double join_ns_per_byte = 0.044;
constexpr double reduce_ns = 1380;
constexpr double reduce_ns_per_byte = 0.000491;
constexpr double late_reduce_ns = 1660;  ///< If its blocks find no free registers.

// Copying an operand.
constexpr double repack_ns = 1610;
constexpr double repack_effort = 1.17;
constexpr double transpose_ns = 5020;
constexpr double transpose_ns_per_patch = 0.984;
constexpr double transpose_effort = 1.6;

}  // namespace matdyno::cuda::hopper::cost
