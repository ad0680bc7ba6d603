//! Runs the command on projects that the tests write.

mod command_line;
mod gpu;
mod inside;
mod layouts;
mod marking;
mod own_marks;
mod processes;
mod project;
mod running;
mod settings;
