//! Rebuilds the crate when an embedded file is added or removed, which `include_dir!` cannot see.

fn main() {
    println!("cargo::rerun-if-changed=sdk");
    println!("cargo::rerun-if-changed=templates");
}
