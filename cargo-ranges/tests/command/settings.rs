//! Cargo's settings apply as they do under plain Cargo, wherever they come from.

use crate::project::{Printed, Project};
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn add_wrapper(project: &Project) -> std::path::PathBuf {
    let wrapper =
        project.file("wrapper", "#!/bin/sh\nexec \"$@\" --cfg=by_wrapper\n").0.join("wrapper");
    fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
    wrapper
}

#[test]
fn the_users_wrapper_and_flags_apply() {
    let project = Project::new("flagged", "");
    project.file("src/main.rs", "#[cfg(all(by_flags, by_wrapper))] fn main() WORK");
    project.file("build.rs", "#[cfg(all(by_flags, by_wrapper))] fn main() {}");
    project.file(".cargo/config.toml", "build.rustflags = ['--cfg=by_flags']");
    let printed =
        Printed::of(project.command("run").env("RUSTC_WRAPPER", add_wrapper(&project)), 0);
    assert_eq!(printed.functions(), ["main"]);
}

#[test]
fn settings_on_the_command_line_reach_build_scripts_doctests_and_stacks() {
    let project = Project::new("configured", "");
    project.file("build.rs", "#[cfg(all(by_flags, by_wrapper))] fn main() {}").file(
        "src/lib.rs",
        "/// ```\n/// assert!(cfg!(for_docs)); configured::work();\n/// ```\npub fn work() WORK
        #[test] fn large_frame() { std::hint::black_box(&[1_u8; 24 << 20].map(|byte| byte)[0]); }",
    );
    add_wrapper(&project);
    project.file(
        "settings/more.toml",
        "env.RUST_MIN_STACK = '200000000'\n[build]\nrustc-wrapper = './wrapper'\nrustflags = ['--cfg=by_flags']\nrustdocflags = ['--cfg=for_docs']",
    );
    assert_eq!(
        project.ranges("test --config settings/more.toml").functions(),
        ["large_frame", "work"]
    );
}

#[test]
fn a_target_in_the_configuration_keeps_the_flags_from_build_scripts() {
    let project = Project::new("targeted", "");
    project
        .file("build.rs", "#[cfg(not(by_flags))] fn main() {}")
        .file("src/main.rs", "#[cfg(by_flags)] fn main() WORK");
    let version = Printed::of(&mut project.cargo("-vV"), 0).out;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    project
        .file("more.toml", &format!("[build]\ntarget = '{host}'\nrustflags = ['--cfg=by_flags']"));
    assert_eq!(project.ranges("run --config more.toml").functions(), ["main"]);
}

#[test]
fn a_crate_whose_arguments_come_in_a_file_is_marked() {
    let features = String::from_iter(
        (0..3500).map(|n| format!("one_icon_of_a_very_large_set_of_icons_{n} = []\n")),
    );
    let project = Project::new("wordy", &format!("[features]\n{features}"));
    project.file("src/main.rs", "fn main() WORK");
    assert_eq!(project.ranges("run").functions(), ["main"]);
}

#[test]
fn a_configuration_in_the_temporary_folder_is_not_obeyed() {
    let project = Project::new("wary", "");
    project.file("src/main.rs", "fn main() WORK");
    project.file("temporary/.cargo/config.toml", "[build]\nrustc-wrapper = 'no such program'");
    let mut command = project.command("run");
    let printed = Printed::of(command.env("TMPDIR", project.0.join("temporary")), 0);
    assert_eq!(printed.tree(), ["wary::main 1"]);
}

#[test]
fn another_project_needs_no_new_runtime_for_its_flags_or_its_profile() {
    let project = Project::new("second", "[profile.release]\npanic = 'abort'\nlto = true");
    project.file("src/main.rs", "fn main() WORK").ranges("run");
    let printed = Printed::of(
        project.command("run --release").env("RUSTFLAGS", "--cfg other -Clink-arg=-s"),
        0,
    );
    assert!(
        printed.functions() == ["main"] && !printed.err.contains("building the runtime"),
        "{}",
        printed.err
    );
}
