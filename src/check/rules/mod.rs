//! The rules. Each file has one `check`, which the table lists.

pub mod bad_exec_restore;
pub mod changed_flag_source;
pub mod exec_not_restored;
pub mod inactive_threads;
pub mod missing_vsetvli;
pub mod missing_wait;
pub mod not_checked;
pub mod stale_kill;
pub mod store_in_whole_wave;
pub mod temporal_divergence;
pub mod undef_flag_missing;
pub mod undefined_lane;
pub mod whole_wave_move;

/// More faults of one rule in one stage tell nothing new, and following them would cost much.
pub const MOST_FAULTS_OF_A_RULE: usize = 200;

/// A rule may find several faults on one line, of which one is kept.
const MOST_CANDIDATES_OF_A_RULE: usize = 4 * MOST_FAULTS_OF_A_RULE;
