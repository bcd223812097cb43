//! What every command has in common: help, typos, pipes, JSON and finding the workspace.

mod finding;
mod help;
mod json;
mod supplied;
