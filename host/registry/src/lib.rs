//! Sources, versions, the lockfile and signatures of wave's plugins.
