//! Bounds on what a scan keeps, so that its memory does not grow with the log.

/// Gaps, components, services and infra targets kept, each.
pub(super) const ENTRIES: usize = 256;
/// Rejected and normalised lines kept as examples, per kind.
pub(super) const SAMPLES: usize = 3;
/// Distinct unknown keys kept, per kind.
pub(super) const NAMES: usize = 16;
/// Open fences tracked inside one another.
pub(super) const FENCE_DEPTH: usize = 8;

/// A longer id is rejected.
pub(super) const NAME_BYTES: usize = 128;
/// A longer example line is cut.
pub(super) const SAMPLE_BYTES: usize = 512;
/// The longest detail that a marker keeps. A longer one is cut.
pub const DETAIL_BYTES: usize = 2048;
/// A longer list is rejected.
pub(super) const VALUE_BYTES: usize = 32 * 1024;
