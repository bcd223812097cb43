//! The starter skills and role prompts embedded in wave.
